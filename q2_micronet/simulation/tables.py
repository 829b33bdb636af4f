"""A simulated study: table, taxonomy and true network."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from q2_micronet.arrays import Floats, generator
from q2_micronet.network import Network
from q2_micronet.prepare.tables import AnyTable, Table
from q2_micronet.prepare.taxonomy import labels
from q2_micronet.simulation import graphs, models
from q2_micronet.simulation.settings import Simulation
from q2_micronet.solvers.regression import correlation

_NODES_PER_GROUP = {"p__Phylum": 16, "c__Class": 8, "o__Order": 4, "f__Family": 2}


def strengths_of(plan: Simulation) -> Floats:
    if plan.min_strength > plan.max_strength:
        raise ValueError("min_strength is above max_strength. Swap them.")
    strength, rng = (plan.min_strength, plan.max_strength), generator(plan.random_seed, 0)
    return graphs.graph(plan.graph, plan.n_features, rng, strength, plan.width, plan.density)


def simulate(
    template: AnyTable | None = None, **settings: Any
) -> tuple[pd.DataFrame, pd.Series, Network]:
    """A table with samples in rows, its taxonomy, and the true network."""
    plan = Simulation(**settings)
    strengths = strengths_of(plan)
    if plan.model.startswith("hurdle-"):
        _refuse_template(template, plan)
        rng = generator(plan.random_seed, 1)
        hurdle = models.hurdle_parameters(strengths, plan.model.removeprefix("hurdle-"), rng)
        logs = models.hurdle_sample(hurdle, plan.n_samples, rng)
        values = plan.depth * models.proportions(np.exp(logs) * (logs != 0))
        # The three matrices may disagree in sign; the one that compares like with like decides.
        weights = np.where(hurdle.k != 0, -correlation(hurdle.k), correlation(hurdle.g))
    else:
        precision = graphs.precision(strengths)
        values = _gaussian_table(plan, precision, template, group=0)
        weights = -correlation(precision)
    return _study(plan, values, strengths, weights, {"weight": "The true partial correlation."})


def simulate_groups(
    template: AnyTable | None = None,
    rewiring: float = 0.1,
    n_comparison: int | None = None,
    depth_ratio: float = 1.0,
    **settings: Any,
) -> tuple[pd.DataFrame, pd.Series, Network, pd.Series]:
    """As `simulate`, for two groups whose graphs differ; also gives each sample's group."""
    plan = Simulation(**settings)
    if plan.model.startswith("hurdle-"):
        raise ValueError("Two groups need a Gaussian model. Use realistic or logistic-normal.")
    before = strengths_of(plan)
    after = graphs.rewired(before, rewiring, generator(plan.random_seed, 3))
    second = replace(plan, n_samples=n_comparison or plan.n_samples)
    precisions = graphs.precision(before, after), graphs.precision(after, before)
    blocks = [
        _gaussian_table(plan, precisions[0], template, 0),
        _gaussian_table(second, precisions[1], template, 1, depth_ratio),
    ]
    weights = np.clip(correlation(precisions[0]) - correlation(precisions[1]), -1, 1)
    model = {"weight": "The true change in partial correlation.", "differential": True}
    table, taxonomy, truth = _study(plan, np.vstack(blocks), before, weights, model)
    groups = np.repeat(["control", "treated"], [len(block) for block in blocks])
    return table, taxonomy, truth, pd.Series(groups, table.index, name="group")


def _gaussian_table(
    plan: Simulation,
    precision: Floats,
    template: AnyTable | None,
    group: int,
    depth_ratio: float = 1.0,
) -> Floats:
    # The features' own properties come from a stream that both groups share.
    shared, rng = generator(plan.random_seed, 2), generator(plan.random_seed, 1, group)
    n, p = plan.n_samples, plan.n_features
    latent = models.gaussian_sample(precision, n, rng)
    if plan.model == "logistic-normal":
        _refuse_template(template, plan)
        return plan.depth * models.proportions(np.exp(latent + shared.uniform(-0.5, 0.5, p)))
    scores = latent / np.sqrt(np.diag(np.linalg.inv(precision)))
    if template is None:
        abundances = models.Marginals.draw(p, plan.absence, shared).abundances(scores)
        depths = plan.depth * rng.lognormal(0, plan.depth_spread, n)
    else:
        shares, real_depths = _template(template, p)
        abundances = models.template_abundances(shared.permutation(shares, axis=1), scores)
        depths = rng.choice(real_depths, n)
    return models.sequence(abundances, depth_ratio * depths, rng)


def _template(template: AnyTable, p: int) -> tuple[Floats, Floats]:
    """The proportions of a real table's p most prevalent features, and their reads per sample."""
    counts = Table.read(template).counts()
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
    plan: Simulation, values: Floats, strengths: Floats, weights: Floats, model: dict[str, Any]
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
    truth = Network.build(
        nodes,
        pd.DataFrame(edges).assign(weight=weights[first, second]),
        {"method": "truth", "simulation": asdict(plan), **model},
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
