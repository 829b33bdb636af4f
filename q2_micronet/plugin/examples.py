"""Usage examples, on one tiny simulated study. Galaxy runs each as a test."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache, partial
from typing import Any

import qiime2

import q2_micronet as library


class Sample(Enum):
    """Stands for a piece of the example study."""

    TABLE = "table"
    TAXONOMY = "taxonomy"
    METADATA = "metadata"
    NETWORK = "network"
    NETWORKS = "networks"
    TRUTH = "truth"


@cache
def _study() -> Any:
    return library.simulate_groups(n_samples=60, n_features=12, graph="band")


def _network(estimator: str, stable: bool = False) -> qiime2.Artifact:
    table, taxonomy, *_ = _study()
    network = library.infer(table, taxonomy=taxonomy, estimator=estimator)
    if stable:
        network = library.bootstrap(network, [table], n_replicates=10)
    return qiime2.Artifact.import_data("MicrobialNetwork", network)


def _make(sample: Sample) -> Any:
    table, taxonomy, _, groups = _study()
    if sample is Sample.TABLE:
        return qiime2.Artifact.import_data("FeatureTable[Frequency]", table)
    if sample is Sample.TAXONOMY:
        return qiime2.Artifact.import_data("FeatureData[Taxonomy]", taxonomy)
    if sample is Sample.METADATA:
        return qiime2.Metadata(groups.rename_axis("sample-id").to_frame())
    if sample is Sample.NETWORK:
        return _network("partial_correlation", stable=True)
    if sample is Sample.NETWORKS:
        names = ("partial_correlation", "spiec_easi")
        return qiime2.sdk.ResultCollection({name: _network(name) for name in names})
    truth = library.simulate(n_features=12, graph="band")[2]
    return qiime2.Artifact.import_data("MicrobialNetwork", truth)


def usage(action: str, arguments: Mapping[str, Any], outputs: Sequence[str]) -> Callable[..., None]:
    """An example that runs one action, with each `Sample` replaced by the real thing."""

    def example(use: Any) -> None:
        makers = {Sample.METADATA: use.init_metadata, Sample.NETWORKS: use.init_artifact_collection}
        inputs = {
            name: makers.get(value, use.init_artifact)(value.value, partial(_make, value))
            if isinstance(value, Sample)
            else value
            for name, value in arguments.items()
        }
        use.action(
            use.UsageAction("micronet", action),
            use.UsageInputs(**inputs),
            use.UsageOutputNames(**{name: f"{action}_{name}" for name in outputs}),
        )

    return example
