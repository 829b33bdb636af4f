"""The semantic types, and the one call that registers them with their formats and views."""

from q2_types.feature_table import BIOMV210DirFmt, FeatureTable
from qiime2.plugin import Plugin, SemanticType

from q2_micronet.plugin.formats import (
    FORMATS,
    MicronetDifferentialDirectoryFormat,
    MicronetNetworkDirectoryFormat,
    MicronetReplicatesDirectoryFormat,
)
from q2_micronet.plugin.transformers import register_transformers

MicrobialNetwork = SemanticType("MicrobialNetwork")
DifferentialNetwork = SemanticType("DifferentialNetwork")
MicronetReplicates = SemanticType("MicronetReplicates")
ZeroPreservingCLR = SemanticType("ZeroPreservingCLR", variant_of=FeatureTable.field["content"])


def register(plugin: Plugin) -> None:
    plugin.register_formats(*FORMATS)
    plugin.register_semantic_types(
        MicrobialNetwork, DifferentialNetwork, MicronetReplicates, ZeroPreservingCLR
    )
    plugin.register_artifact_class(
        MicrobialNetwork,
        MicronetNetworkDirectoryFormat,
        description="Signed associations between the features of one set of samples.",
    )
    plugin.register_artifact_class(
        DifferentialNetwork,
        MicronetDifferentialDirectoryFormat,
        description="Changes in association between two groups of samples.",
    )
    plugin.register_artifact_class(
        FeatureTable[ZeroPreservingCLR],
        BIOMV210DirFmt,
        description="Centred log-ratios over each sample's present features, with zeros kept.",
    )
    plugin.register_artifact_class(
        MicronetReplicates,
        MicronetReplicatesDirectoryFormat,
        description="A batch of refits on its way between the steps of a pipeline.",
    )
    register_transformers(plugin)
