"""The explorer in a browser: what it shows, finds and saves."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browsing import opened
from graph_examples import planted
from playwright.sync_api import expect
from studies import STRONG, run, study

from q2_micronet import explain_edges, infer, sample_metadata, simulate, topology
from q2_micronet.prepare.labels import labels
from q2_micronet.report.explore import explore
from q2_micronet.settings.analyses import Figure

pytestmark = pytest.mark.browser

#: Names that begin, end or hold each other.
GENERA = (
    ["Parabacteroides"] * 2
    + ["Bacteroides"] * 22
    + ["Bilophila", "Desulfovibrio", "Clostridium_XlVa"]
)


@cache
def example():
    net = topology(planted(60, 70))
    families = dict.fromkeys(GENERA[-3:-1], "Desulfovibrionaceae")
    taxa = [f"k__B; p__P; c__C; o__O; f__{families.get(own, 'Fam')}; g__{own}" for own in GENERA]
    taxa += list(net.nodes["taxon"][len(taxa) :])
    dropped = pd.DataFrame([["x1", "k__B; g__Fusobacterium", "t", 0.1, "rare (min_prevalence)"]])
    inventory = replace(
        net.inventory, dropped=dropped.set_axis(net.inventory.dropped.columns, axis=1)
    )
    nodes = net.nodes.assign(taxon=taxa, label=labels(list(net.nodes.index), taxa))
    return replace(net, nodes=nodes, inventory=inventory)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    explore(path := tmp_path_factory.mktemp("explorer"), example())
    return path


@pytest.fixture
def page(tab, folder):
    with opened(tab, folder):
        yield tab


def n_edges(page):
    paths = page.locator(".stage .edges").evaluate_all(
        "(all) => all.map((p) => p.getAttribute('d'))"
    )
    return "".join(paths).count("M")


def centre(page, node):
    page.locator(".stage").scroll_into_view_if_needed()
    box = page.locator(f".node[data-node='{node}']").bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def select(page, query):
    page.get_by_label("Search").fill(query)
    page.get_by_label("Search").press("Enter")


def test_filters_change_the_edges_nodes_sizes_and_lists(page):
    edges = example().edges
    assert n_edges(page) == 70
    page.get_by_label("Sign", exact=True).select_option("positive")
    page.get_by_label("Absolute weight").fill("0.2")
    page.get_by_label("Stability").fill("0.8")
    left = example().but(edges=edges.query("weight >= 0.2 and stability >= 0.8"))
    degree = left.nodes["degree"].to_numpy()
    assert n_edges(page) == len(left.edges) > 0
    radii = dict(
        page.locator(".node").evaluate_all(
            "(all) => all.map((n) => [+n.dataset.node, n.r.baseVal.value])"
        )
    )
    assert set(radii) == set(np.flatnonzero(degree))
    assert len({(degree[node], radius) for node, radius in radii.items()}) == len(set(degree)) - 1
    assert page.locator("aside td").nth(1).inner_text() == str(degree.max())
    assert set(page.locator(".labels text").all_text_contents()) <= set(
        left.nodes["label"][degree > 0]
    )
    page.get_by_label("Isolated nodes").check()
    assert page.locator(".node").count() == 60


def test_the_saved_figure_is_the_filtered_screen(page):
    page.get_by_label("Stability").fill("0.8")
    page.get_by_label("Node colour").select_option("module")
    downloads = []
    page.on("download", save := lambda download: downloads.append(download))
    with page.expect_download(lambda own: own.suggested_filename.endswith(".png")):
        page.get_by_text("Save figure").click()
    page.remove_listener("download", save)
    vector, pixels = (own.path() for own in downloads)
    saved = ElementTree.parse(vector).getroot()
    shown = ElementTree.fromstring(
        page.evaluate(
            "new XMLSerializer().serializeToString(document.querySelector('.drawing svg'))"
        )
    )
    assert list(map(ElementTree.tostring, saved)) == list(map(ElementTree.tostring, shown))
    stable = (example().edges["stability"] >= 0.8).sum()
    assert sum(own.get("d").count("M") for own in saved.findall(".//{*}path")) == stable
    assert f"{stable} of 70 edges (stability ≥ 0.80)" in " ".join(saved.itertext())
    assert "Node colour: module" in saved.itertext() and saved.get("width") == "180mm"
    assert saved.find(".//{*}g[@class='halos']").get("stroke") == "#ffffff"
    assert int.from_bytes(pixels.read_bytes()[16:20], "big") == round(180 / 25.4 * 600)


def test_the_page_opens_as_its_print_files_show(tab, tmp_path):
    explore(tmp_path, example(), figure=Figure("module", "phylum", "prevalence", 0.7, 0, 120))
    printed = [
        text.text for text in ElementTree.parse(tmp_path / "network.svg").findall(".//{*}text")
    ]
    with opened(tab, tmp_path):
        assert " ".join(tab.locator(".drawing text").all_text_contents()) == " ".join(printed)


def test_labels_neither_collide_nor_are_cut_off(page):
    boxes = page.locator(".labels text").evaluate_all(
        "(all) => all.map((t) => { const b = t.getBBox(); return [b.x, b.y + 2, b.x + b.width, b.y "
        "+ b.height - 2]; })"
    )
    size = [float(page.locator(".panel").get_attribute(side)) for side in ("width", "height")]
    assert len(boxes) > 15 and np.min(boxes) >= 0 and (np.max(boxes, axis=0)[2:] <= size).all()
    assert all(
        a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        for a, b in combinations(boxes, 2)
    )


@pytest.mark.parametrize(
    ("query", "label"),
    [
        ("Bacteroides 2", "Bacteroides 2"),
        ("desulfovibrio ", "Desulfovibrio"),
        ("Clostridium XlVa", "Clostridium_XlVa"),
        ("f25", "Desulfovibrio"),
    ],
)
def test_enter_selects_the_node_that_was_named(page, query, label):
    select(page, query)
    expect(page.locator("aside h3")).to_have_text(label)


@pytest.mark.parametrize(
    ("query", "words"),
    [("Fusobacterium", "such as x1, rare (min_prevalence)"), ("Dorea", "None of the 1 dropped")],
)
def test_a_search_says_what_was_dropped(page, query, words):
    page.get_by_label("Search").fill(query)
    expect(page.locator("aside")).to_contain_text(words)


def test_a_search_moves_the_view_and_one_button_brings_it_back(page):
    node = example().nodes["degree"].argmax()
    before = centre(page, node)
    page.get_by_label("Search").fill(f"f{node}")
    assert np.abs(centre(page, node) - before).max() > 5
    page.mouse.move(*centre(page, node))
    page.mouse.wheel(0, -300)
    page.get_by_text("Whole view").click()
    assert centre(page, node) == pytest.approx(before, abs=1)
    expect(page.get_by_label("Search")).to_have_value("")


def test_clicking_selects_nodes_before_edges_and_filters_the_tables(page):
    net = example()
    node = net.nodes["degree"].argmax()
    page.mouse.click(*centre(page, node))
    expect(page.locator("aside h3")).to_have_text(net.nodes["label"].iloc[node])
    assert page.locator("aside th").all_text_contents() == [
        "Neighbour",
        "weight",
        "stability",
        "driver",
    ]
    near = net.pairs[(net.pairs == node).any(axis=1)].sum(axis=1) - node
    assert sorted(page.locator("aside td:first-child").all_text_contents()) == sorted(
        net.nodes["label"].iloc[near]
    )
    assert page.locator(".table", has_text="edges.tsv").locator("tbody tr").count() == len(near)
    page.mouse.click(*(centre(page, node) + centre(page, near[0])) / 2)
    expect(page.locator("aside")).to_contain_text("driver: ")


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("Fam ", lambda nodes: nodes["taxon"].str.contains("f__Fam")),
        ("Bacteroides 2", lambda nodes: nodes["label"] == "Bacteroides 2"),
    ],
)
def test_a_table_is_filtered_by_lineage_or_by_one_label_and_stays_put(page, query, matches):
    net, table = example(), page.locator(".table", has_text="edges.tsv")
    box, height = table.get_by_label("Filter rows"), table.bounding_box()["height"]
    box.fill(query)
    count = matches(net.nodes).to_numpy()[net.pairs].any(axis=1).sum()
    expect(table.locator(".controls")).to_contain_text(f"of {count}Only")
    assert table.bounding_box()["height"] >= height
    assert box.bounding_box()["y"] < table.locator("table").bounding_box()["y"]


def test_tables_sort_and_page(page):
    table = page.locator(".table", has_text="edges.tsv")
    table.get_by_role("button", name="weight", exact=True).click()
    table.get_by_text("Next").click()
    expected = [f"{weight:.3f}" for weight in sorted(example().edges["weight"])[15:30]]
    assert table.locator("td:nth-child(3)").all_text_contents() == expected


def test_the_summed_view_counts_the_edges_within_each_group(page):
    net = example()
    page.get_by_label("Sum by").select_option("module")
    within = (net.nodes["module"].to_numpy()[net.pairs] == "M1").all(axis=1).sum()
    assert f"M1 ({within})" in page.locator(".labels text").all_text_contents()


@pytest.mark.parametrize(
    ("estimator", "title"),
    [("differential_edges", "by group"), ("dcdtr", "by group"), ("meta_analysis", "by cohort")],
)
def test_an_edge_shows_its_weight_in_each_group(tab, estimator, title, tmp_path):
    net = run(estimator, study()[0])
    edge = net.edges.query(
        "source == 'F07' and target == 'F14'" if net.is_differential else "n_studies == 2"
    ).iloc[0]
    explore(tmp_path, net)
    with opened(tab, tmp_path):
        select(tab, edge["source"])
        tab.locator("aside tr", has_text=edge["target"]).locator(".edge").click()
        expect(tab.locator("aside")).to_contain_text(f"{title}, with 95% intervals")
        drawn = tab.evaluate("document.querySelector('aside .plot').data[0].x")
    own = edge.filter(regex="^(weight_control|weight_treated|reference_weight|comparison_weight)$")
    assert drawn[:2] == pytest.approx(list(own)[:2])


def test_environment_nodes_have_their_own_shape_and_curves(tab, tmp_path):
    table, _, truth = simulate(n_samples=200, n_features=18, gradient=1, **STRONG)
    metadata = sample_metadata(truth)
    net = infer(table, metadata=metadata, environment=["ph"])
    explore(tmp_path / "node", net)
    with opened(tab, tmp_path / "node"):
        assert tab.locator("polygon.node").count() == 1
        select(tab, "ph")
        tab.locator("aside .edge").first.click()
        expect(tab.locator("aside")).to_contain_text("by ph, with its 95% band")

    net = explain_edges(infer(table), [table], metadata)
    count = (net.edges["explained_by"] == "ph").sum()
    explore(tmp_path / "explained", net)
    with opened(tab, tmp_path / "explained"):
        expect(tab.locator(".headline")).to_contain_text(
            f"ph accounts for {count} of {len(net.edges)}"
        )
        tab.get_by_label("Explained by").select_option("ph")
        assert n_edges(tab) == count > 0
