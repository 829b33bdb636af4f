"""The plugin. Every `qiime` command imports this, so nothing here may load numba or plotting."""

from qiime2.plugin import Plugin

from q2_micronet import __version__
from q2_micronet.plugin import (
    estimators,
    groups,
    networks,
    pages,
    pipelines,
    simulation,
    steps,
    types,
)

plugin = Plugin(
    name="micronet",
    version=__version__,
    website="https://library.qiime2.org",
    package="q2_micronet",
    short_description="Infer, test and explore microbial association networks.",
    description=(
        "Infers which microbes go together from a feature table, allowing for compositions, "
        "zeros and sequencing depth. Start with core-analysis."
    ),
)

types.register(plugin)
for part in (estimators, groups, steps, pipelines, networks, pages, simulation):
    part.ACTIONS.register(plugin)
