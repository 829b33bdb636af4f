"""Every page, written from any one network."""

import numpy as np
import pandas as pd
from graph_examples import HOSTILE, differential, network, planted

from q2_micronet.analysis.filtering import filter_edges
from q2_micronet.analysis.permutation_test import PermutationTest
from q2_micronet.analysis.topology import topology
from q2_micronet.messages import note
from q2_micronet.report.assortativity import assortativity
from q2_micronet.report.compare import compare
from q2_micronet.report.differential_test import differential_test
from q2_micronet.report.evaluate import evaluate
from q2_micronet.report.explore import explore
from q2_micronet.report.robustness import robustness
from q2_micronet.report.stability import stability


def imported():
    net = network("ab bc- de", isolated="z", notes=(note("import", "Read from a file."),))
    return net.but(edges=net.edges.assign(stability=[1, 0.5, 0.2]))


NETWORKS = {
    "no edges": lambda: topology(planted(12, 0)),
    "one edge": lambda: topology(planted(5, 1)),
    "imported": imported,
    "60 nodes": lambda: topology(planted(60, 70)),
    "hostile differential": lambda: topology(
        differential(planted(10, 14, ids=HOSTILE), *HOSTILE[:2])
    ),
    "2,000 nodes": lambda: topology(planted(2_000, 10_000)),
}


def two_networks(net):
    """Named after nodes, so that awkward IDs make awkward names."""
    return dict(zip(net.nodes.index, [net, filter_edges(net, sign="positive")]))


def permutation_result(net):
    random, networks = np.random.default_rng(0), two_networks(net)
    names = pd.Index(["network", "density", "clustering", "modularity", "positive_share"])
    statistics = pd.DataFrame(random.random((5, 4)), names.rename("statistic"))
    statistics.columns = ["reference", "comparison", "difference", "p_value"]
    statistics.loc["clustering"] = statistics.iloc[0, :2] = np.nan
    p_values = random.integers(1, 100, len(net.nodes)) / 100
    nodes = net.nodes[["label"]].assign(
        reference_degree=1, comparison_degree=2, difference=1 - p_values, p_value=p_values
    )
    return PermutationTest(
        networks=networks,
        statistics=statistics,
        null=pd.DataFrame(random.random((99, 5)), columns=names).assign(modularity=np.nan),
        nodes=nodes.assign(q_value=p_values),
        permutations=99,
        smallest_p=0.01,
        alpha=0.05,
        notes=[note("design", "Shuffled within batches.")],
    )


PAGES = {
    "explore": explore,
    "stability": stability,
    "assortativity": lambda folder, net: assortativity(folder, net, permutations=999),
    "robustness": lambda folder, net: robustness(folder, net, n_removals=3, n_nulls=5),
    "compare": lambda folder, net: compare(folder, two_networks(net)),
    "evaluate": lambda folder, net: evaluate(folder, two_networks(net), net),
    "differential_test": lambda folder, net: differential_test(folder, permutation_result(net)),
}
