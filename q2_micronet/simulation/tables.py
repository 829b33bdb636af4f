"""A simulated study: table, taxonomy and true network."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from q2_micronet.arrays import Floats, generator
from q2_micronet.network import SAMPLE_COLUMNS, Inventory, Network
from q2_micronet.prepare.labels import labels
from q2_micronet.prepare.scale import Scale
from q2_micronet.prepare.tables import AnyTable, Table
from q2_micronet.record import Record
from q2_micronet.settings.simulation import Rewiring, Simulation
from q2_micronet.simulation import graphs, models
from q2_micronet.simulation.designs import designed_scores
from q2_micronet.solvers.regression import correlation

_NODES_PER_GROUP = {"p__Phylum": 16, "c__Class": 8, "o__Order": 4, "f__Family": 2}
#: The standard deviation of a species' log growth rate from sample to sample.
_GROWTH_SPREAD = 0.4


def strengths_of(plan: Simulation) -> Floats:
    strength, rng = (plan.min_strength, plan.max_strength), generator(plan.random_seed, 0)
    return graphs.graph(plan.graph, plan.n_features, rng, strength, plan.width, plan.density)


def simulate(
    template: AnyTable | None = None,
    *,
    n_samples: int = Simulation.n_samples,
    n_features: int = Simulation.n_features,
    graph: str = Simulation.graph,
    model: str = Simulation.model,
    min_strength: float = Simulation.min_strength,
    max_strength: float = Simulation.max_strength,
    width: int | None = Simulation.width,
    density: float | None = Simulation.density,
    depth: int = Simulation.depth,
    depth_spread: float = Simulation.depth_spread,
    absence: float = Simulation.absence,
    spread: float | None = Simulation.spread,
    n_subjects: int | None = Simulation.n_subjects,
    subject_share: float = Simulation.subject_share,
    memory: float = Simulation.memory,
    n_habitats: int | None = Simulation.n_habitats,
    habitat_shift: float = Simulation.habitat_shift,
    gradient: float = Simulation.gradient,
    random_seed: int = Simulation.random_seed,
) -> tuple[pd.DataFrame, pd.Series, Network]:
    """A table with samples in rows, its taxonomy, and the true network.

    `sample_metadata(network)` gives the samples' subject, time, habitat and ph.

    Args:
        template: A real table whose most prevalent features and depths are imitated.
        n_samples: How many samples.
        n_features: How many features.
        graph: The shape of the true network; 'none' gives pure noise.
        model: 'realistic' read counts, 'logistic-normal' proportions, 'lotka-volterra' steady
            states, or a 'hurdle-' model.
        min_strength: The weakest edge, in the precision matrix.
        max_strength: The strongest edge.
        width: A band's reach, or the number of nearest neighbours.
        density: The chance of an edge in a random graph, or within a block.
        depth: The median number of reads in a sample.
        depth_spread: The standard deviation of log depth.
        absence: The mean share of samples from which a feature is truly absent.
        spread: The standard deviation of log abundance; by default, 1 to 1.7 by feature.
        n_subjects: How many subjects share the samples; by default, none is sampled twice.
        subject_share: The mean share of a feature's variance that lies between subjects.
        memory: The mean correlation of a subject's successive samples; 0 gives no time.
        n_habitats: How many habitats or batches the samples fall into.
        habitat_shift: How far a habitat moves each feature, in standard deviations.
        gradient: How strongly each feature prefers its own pH; 0 gives no gradient.
        random_seed: The same seed gives the same study.
    """
    plan = Simulation.among(locals())
    strengths = strengths_of(plan)
    if plan.model.startswith("hurdle-"):
        _refuse_template(template, plan)
        rng = generator(plan.random_seed, 1)
        hurdle = models.hurdle_parameters(strengths, plan.model.removeprefix("hurdle-"), rng)
        logs = models.hurdle_sample(hurdle, plan.n_samples, rng)
        values = plan.depth * models.proportions(np.exp(logs) * (logs != 0))
        metadata = pd.DataFrame(index=range(plan.n_samples))
        # The three matrices may disagree in sign; the one that compares like with like decides.
        weights = np.where(hurdle.k != 0, -correlation(hurdle.k), correlation(hurdle.g))
    else:
        precision = graphs.precision(strengths)
        values, metadata = _table(plan, precision, template, group=0)
        weights = -correlation(precision)
    return _study(
        plan, values, metadata, strengths, weights, Record("truth", "The true partial correlation.")
    )


def simulate_groups(
    template: AnyTable | None = None,
    rewiring: float = Rewiring.rewiring,
    n_comparison: int | None = Rewiring.n_comparison,
    depth_ratio: float = Rewiring.depth_ratio,
    *,
    n_samples: int = Simulation.n_samples,
    n_features: int = Simulation.n_features,
    graph: str = Simulation.graph,
    model: str = Simulation.model,
    min_strength: float = Simulation.min_strength,
    max_strength: float = Simulation.max_strength,
    width: int | None = Simulation.width,
    density: float | None = Simulation.density,
    depth: int = Simulation.depth,
    depth_spread: float = Simulation.depth_spread,
    absence: float = Simulation.absence,
    spread: float | None = Simulation.spread,
    n_subjects: int | None = Simulation.n_subjects,
    subject_share: float = Simulation.subject_share,
    memory: float = Simulation.memory,
    n_habitats: int | None = Simulation.n_habitats,
    habitat_shift: float = Simulation.habitat_shift,
    gradient: float = Simulation.gradient,
    random_seed: int = Simulation.random_seed,
) -> tuple[pd.DataFrame, pd.Series, Network, pd.Series]:
    """As `simulate`, for two groups whose graphs differ; also gives each sample's group.

    Args:
        rewiring: The share of edges that move; 0 gives identical groups.
        n_comparison: Samples in the treated group; `n_samples` by default.
        depth_ratio: How many times deeper the treated group is read.
    """
    plan, change = Simulation.among(locals()), Rewiring(rewiring, n_comparison, depth_ratio)
    if plan.model.startswith("hurdle-"):
        raise ValueError("Two groups cannot follow a hurdle model. Use realistic.")
    before = strengths_of(plan)
    after = graphs.rewired(before, change.rewiring, generator(plan.random_seed, 3))
    second = replace(plan, n_samples=change.n_comparison or plan.n_samples)
    precisions = graphs.precision(before, after), graphs.precision(after, before)
    (first, controls), (other, treated) = [
        _table(plan, precisions[0], template, 0),
        _table(second, precisions[1], template, 1, change.depth_ratio),
    ]
    weights = (correlation(precisions[0]) - correlation(precisions[1])) / 2
    record = Record("truth", "Half the true change in partial correlation.", differential=True)
    if plan.n_subjects:
        treated["subject"] = treated["subject"].str.replace("subject", "treated")
    metadata = pd.concat([controls.assign(group="control"), treated.assign(group="treated")])
    values = np.vstack([first, other])
    table, taxonomy, truth = _study(plan, values, metadata, before, weights, record)
    return table, taxonomy, truth, metadata["group"].set_axis(table.index)


def _table(
    plan: Simulation,
    precision: Floats,
    template: AnyTable | None,
    group: int,
    depth_ratio: float = 1.0,
) -> tuple[Floats, pd.DataFrame]:
    """One group's values and metadata."""
    # The features' own properties come from streams that both groups share.
    shared, rng = generator(plan.random_seed, 2), generator(plan.random_seed, 1, group)
    n, p = plan.n_samples, plan.n_features
    dynamic = plan.model == "lotka-volterra"
    source = np.eye(p) if dynamic else precision  # growth rates vary independently
    spreads = np.sqrt(np.diag(np.linalg.inv(source)))
    scores, metadata = designed_scores(
        plan,
        lambda rows: models.gaussian_sample(source, rows, rng) / spreads,
        generator(plan.random_seed, 4),
        generator(plan.random_seed, 5, group),
    )
    if plan.model != "realistic":
        _refuse_template(template, plan)
    if plan.model == "logistic-normal":
        logs = scores * spreads + shared.uniform(-0.5, 0.5, p)
        return plan.depth * models.proportions(np.exp(logs)), metadata
    if template is not None:
        shares, depths = _template(template, p)
        abundances = models.template_abundances(shared.permutation(shares, axis=1), scores)
        return models.sequence(abundances, depth_ratio * rng.choice(depths, n), rng), metadata
    marginals = models.Marginals.draw(p, plan.absence, shared)
    if dynamic:
        growth, pool = np.exp(_GROWTH_SPREAD * scores), rng.random((n, p)) >= marginals.absence
        abundances = np.exp(marginals.mean) * models.steady_states(precision, growth, pool)
    else:
        spread = marginals.spread if plan.spread is None else np.full(p, plan.spread)
        abundances = marginals._replace(spread=spread).abundances(scores)
    depths = depth_ratio * (plan.depth * rng.lognormal(0, plan.depth_spread, n))
    return models.sequence(abundances, depths, rng), metadata


def _template(template: AnyTable, p: int) -> tuple[Floats, Floats]:
    """The proportions of a real table's p most prevalent features, and their reads per sample."""
    values = Table.read(template).values
    counts = Scale.of(values).reads(values)
    prevalence = counts.getnnz(axis=0)
    if (available := np.count_nonzero(prevalence)) < p:
        raise ValueError(
            f"The template has {available:,} features with reads, and n_features is {p:,}. "
            "Lower n_features."
        )
    kept = counts[:, np.argsort(-prevalence, kind="stable")[:p]].toarray()
    kept = kept[kept.any(axis=1)]
    return models.proportions(kept), kept.sum(axis=1)


def _refuse_template(template: AnyTable | None, plan: Simulation) -> None:
    if template is not None:
        raise ValueError(f"The {plan.model} model cannot follow a template. Use realistic.")


def _study(
    plan: Simulation,
    values: Floats,
    metadata: pd.DataFrame,
    strengths: Floats,
    weights: Floats,
    record: Record,
) -> tuple[pd.DataFrame, pd.Series, Network]:
    features, samples = _ids("F", plan.n_features), _ids("S", len(values))
    taxonomy = pd.Series(_lineages(strengths), features.rename("Feature ID"), name="Taxon")
    nodes = pd.DataFrame(
        {
            "label": labels(list(features), list(taxonomy)),
            "taxon": taxonomy,
            "prevalence": (values > 0).mean(axis=0),
            "mean_abundance": models.proportions(values).mean(axis=0),
        }
    )
    first, second = np.nonzero(np.triu(weights, 1))
    edges = {"source": features[first], "target": features[second]}
    listed = pd.DataFrame(dict(zip(SAMPLE_COLUMNS, (samples, True, ""))))
    truth = Network.build(
        nodes,
        pd.DataFrame(edges).assign(weight=weights[first, second]),
        replace(record, others={"simulation": asdict(plan)}),
        Inventory(listed.join(metadata.reset_index(drop=True))),
    )
    return pd.DataFrame(values, samples, features), taxonomy, truth


def _ids(letter: str, count: int) -> pd.Index:
    return pd.Index([f"{letter}{number:0{len(str(count))}}" for number in range(1, count + 1)])


def _lineages(strengths: Floats) -> list[str]:
    """Made-up lineages in which linked features tend to be related, as in real networks."""
    order = reverse_cuthill_mckee(sparse.csr_matrix(strengths), symmetric_mode=True)
    return [
        "; ".join(
            [
                "k__Bacteria",
                *(f"{rank}{place // size + 1}" for rank, size in _NODES_PER_GROUP.items()),
                f"g__Genus{feature + 1}",
            ]
        )
        for feature, place in enumerate(np.argsort(order))
    ]
