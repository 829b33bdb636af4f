"""Pipelines only wire actions together. `resampling` declares their arguments."""

import copyreg
from pathlib import Path

import biom

from q2_micronet.network import Network
from q2_micronet.plugin.calling import plain
from q2_micronet.plugin.estimators import ESTIMATORS


def _action(ctx, name):
    if getattr(ctx, "parallel", False):
        from qiime2.core.path import ProvenancePath

        # QIIME 2 2024 sends the pipeline's provenance folder to each worker as an object that
        # deletes it when collected, which ends the run at random. Send only its name.
        copyreg.pickle(ProvenancePath, lambda path: (Path, (str(path),)))
    return ctx.get_action("micronet", name)


def _finished(results):
    """Wait for an action that Parsl may be running. Only real inputs let a rerun reuse a step."""
    return results._result() if hasattr(results, "_result") else results


def _fan_out(ctx, count, batch_size, **arguments):
    """Refit `count` replicates in batches. Every batch is submitted before any is waited for."""
    refit = _action(ctx, "_refit")
    submitted = [
        refit(first=first, last=min(first + batch_size, count) - 1, **arguments)
        for first in range(0, count, batch_size)
    ]
    return [_finished(results).batch for results in submitted]


def bootstrap(ctx, n_replicates, batch_size, **arguments):
    from q2_micronet.analysis.resampling import Refitter

    network, tables = arguments["network"], [arguments["table"]]
    tables += plain(arguments["extra_tables"] or {}).values()
    # Refuse a wrong table or column here, before any worker starts.
    Refitter.of(
        network.view(Network),
        [table.view(biom.Table) for table in tables],
        plain(arguments["metadata"]),
        arguments["subject_column"],
    )
    batches = _fan_out(ctx, n_replicates, batch_size, **arguments)
    (stable,) = _action(ctx, "_add_stability")(network, batches, arguments["resampling"])
    return stable


def differential_test(ctx, batch_size, n_threads, **arguments):
    (plan,) = _finished(_action(ctx, "_plan_test")(**arguments))
    source = {name: arguments[name] for name in ("table", "extra_tables", "random_seed")}
    batches = _fan_out(
        ctx,
        arguments["permutations"] + 1,
        batch_size,
        network=plan,
        resampling="permutation",
        n_threads=n_threads,
        **source,
    )
    (page,) = _action(ctx, "_report_test")(plan, batches)
    return page


def core_analysis(ctx, method, variant, n_replicates, resampling, batch_size, **arguments):
    from q2_micronet.recipe import Recipe

    subject_column, seed = arguments.pop("subject_column"), arguments["random_seed"]
    rule = None if arguments["selection"] == "ebic" else arguments["selection"]
    variant = (
        Recipe(method, variant, selection=rule, penalty=arguments["penalty"]).resolved().variant
    )
    declared = next(action.arguments for action in ESTIMATORS if action.id == method)
    offered = arguments | {"loss": variant, "method": variant}
    own = {
        argument.name: offered[argument.name] for argument in declared if argument.name in offered
    }
    (network,) = _finished(_action(ctx, method)(**own))
    shared = ("table", "extra_tables", "metadata", "random_seed", "n_threads")
    (network,) = _action(ctx, "bootstrap")(
        network=network,
        n_replicates=n_replicates,
        resampling=resampling,
        batch_size=batch_size,
        subject_column=subject_column,
        **{name: arguments[name] for name in shared},
    )
    (network,) = _action(ctx, "topology")(network, random_seed=seed)
    (explorer,) = _action(ctx, "explore")(network, random_seed=seed)
    (stability,) = _action(ctx, "stability")(network)
    (assortativity,) = _action(ctx, "assortativity")(network, random_seed=seed)
    return network, explorer, stability, assortativity
