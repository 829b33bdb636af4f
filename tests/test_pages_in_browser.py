"""Pages in headless Chromium, opened from files with the network blocked."""

import shutil
from contextlib import contextmanager
from functools import cache

import pandas as pd
import pytest
from graph_examples import HOSTILE
from page_examples import NETWORKS, PAGES
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
PLOT = "document.querySelector('.stage .plot')"
#: Two frames: a change is drawn in the first.
DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
USE_EVERY_INPUT = f"""async () => {{
  const use = async (input, event) => {{ input.dispatchEvent(new Event(event)); await {DRAWN}; }};
  const large = document.querySelectorAll('.point').length > 1000;
  for (const menu of document.querySelectorAll('select')) {{
    for (let index = large ? 1 : menu.length - 1; index >= 0; index--) {{
      menu.selectedIndex = Math.min(index, menu.length - 1);
      await use(menu, 'change');
    }}
  }}
  for (const input of document.querySelectorAll('input')) {{
    if (input.type === 'checkbox') input.click();
    input.value = input.type === 'range' ? input.max / 2 : 'a';
    await use(input, 'input');
  }}
  for (const choice of ['th button', '.table .controls button', 'aside .link', 'summary']) {{
    document.querySelector(choice)?.click();
    await {DRAWN};
  }}
}}"""


@cache
def example(name):
    return NETWORKS[name]()


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET.split())
        yield browser.new_page(viewport={"width": 1400, "height": 1100}, offline=True)
        browser.close()


@contextmanager
def opened(tab, folder):
    """Fails on any console message, script error, or request for other than a file."""
    problems = []

    def report(problem):
        problems.append(str(problem))

    def block(route):
        report(route.request.url)
        route.abort()

    tab.route(lambda url: not url.startswith("file:"), block)
    tab.on("console", report)
    tab.on("pageerror", report)
    try:
        tab.goto((folder / "index.html").as_uri())
        tab.wait_for_selector("body[data-ready]")
        yield tab
        tab.evaluate(DRAWN)
    finally:
        tab.remove_listener("console", report)
        tab.remove_listener("pageerror", report)
        tab.unroute_all()
        assert problems == []


@pytest.fixture
def explorer(tab, tmp_path):
    net = example("60 nodes")
    metadata = pd.DataFrame({"oxygen": ["aerobe", "anaerobe"] * 30}, index=net.nodes.index)
    PAGES["explore"](tmp_path, net, feature_metadata=metadata)
    with opened(tab, tmp_path):
        yield tab


def drawn(page, expression):
    page.evaluate(DRAWN)
    return page.evaluate(f"{PLOT}.{expression}")


def n_edges(page):
    return "".join(drawn(page, "layout.shapes.map((shape) => shape.path)")).count("M")


def traces(page, kind, field):
    return drawn(page, f"data.filter((t) => t.meta === '{kind}').flatMap((t) => t.{field})")


def point_at(page, x, y):
    """Move the mouse to a place in the drawing."""
    box = page.locator(".stage .nsewdrag").bounding_box()
    (left, right), (low, high) = (drawn(page, f"layout.{axis}axis.range") for axis in "xy")
    pixel = (
        box["x"] + box["width"] * (x - left) / (right - left),
        box["y"] + box["height"] * (high - y) / (high - low),
    )
    page.mouse.move(*pixel)
    return pixel


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("name", NETWORKS)
def test_every_control_of_every_page_works(name, page, tab, tmp_path):
    PAGES[page](tmp_path, example(name))
    with opened(tab, tmp_path):
        expect(tab.locator(".notes")).to_contain_text(example(name).notes[0].message)
        assert tab.locator(".item:empty, .plot:not(:has(svg))").count() == 0
        links = tab.locator("a[download]").evaluate_all("(all) => all.map((a) => a.pathname)")
        assert all((tmp_path / link.split("/")[-1]).exists() for link in links)
        tab.evaluate(USE_EVERY_INPUT)
        assert tab.evaluate("window.injected") is None
        assert tab.locator("img, svg a, b").count() == 0


def test_hostile_names_are_shown_as_they_are(tab, tmp_path):
    PAGES["explore"](tmp_path, example("hostile differential"))
    with opened(tab, tmp_path):
        legend = tab.locator(".stage .legendtext").all_text_contents()
        assert {HOSTILE[1], *HOSTILE[3:6], f"more positive in {HOSTILE[1]}"} <= set(legend)
        assert set(HOSTILE) <= set(tab.locator("td").all_text_contents())


def test_filters_leave_the_right_edges(explorer):
    edges = example("60 nodes").edges
    assert n_edges(explorer) == 70
    explorer.get_by_label("Sign", exact=True).select_option("negative")
    assert n_edges(explorer) == len(edges := edges[edges["weight"] < 0])
    explorer.get_by_label("Absolute weight").fill("0.2")
    assert n_edges(explorer) == len(edges := edges[edges["weight"] <= -0.2])
    explorer.get_by_label("Stability").fill("0.8")
    assert n_edges(explorer) == (edges["stability"] >= 0.8).sum() > 0


def test_menus_and_boxes_change_the_drawing(explorer):
    nodes, legend = example("60 nodes").nodes, explorer.locator(".stage .legend")
    for menu, choice, entry in [
        ("Node colour", "module", "M1"),
        ("Node colour", "oxygen", "anaerobe"),
        ("Edge colour", "driver", "presence"),
    ]:
        explorer.get_by_label(menu).select_option(choice)
        expect(legend).to_contain_text(entry)
    explorer.get_by_label("Node size").select_option("prevalence")
    sizes = pd.Series(*(traces(explorer, "nodes", part) for part in ("marker.size", "customdata")))
    assert sizes.idxmax() == nodes["prevalence"].argmax()
    explorer.get_by_label("Isolated nodes").uncheck()
    assert len(traces(explorer, "nodes", "x")) == (nodes["degree"] > 0).sum() < 60
    assert traces(explorer, "labels", "text")
    explorer.get_by_label("Labels").uncheck()
    assert not traces(explorer, "labels", "text")


def test_search_finds_a_node_and_lists_its_neighbours(explorer):
    net = example("60 nodes")
    explorer.get_by_label("Search").fill("P__NAME3")
    expect(explorer.locator("aside")).to_contain_text("Matches: 10")
    explorer.get_by_label("Search").fill("Species 33")
    explorer.get_by_label("Search").press("Enter")
    neighbours = {end for pair in net.signed_pairs() if "f33" in pair for end in pair} - {"f33"}
    listed = explorer.locator("aside .link").all_text_contents()
    assert sorted(listed) == sorted(net.nodes.loc[list(neighbours), "label"])
    explorer.get_by_text("Clear selection").click()
    expect(explorer.locator("aside")).to_contain_text("Matches: 1")


def test_pointing_names_edges_and_nodes_and_clicking_selects(explorer):
    tooltip = explorer.locator(".stage .hovertext")
    point_at(explorer, *(traces(explorer, "midpoints", axis)[0] for axis in "xy"))
    expect(tooltip).to_contain_text("driver: ")
    x, y, node = (traces(explorer, "nodes", part)[0] for part in ("x", "y", "customdata"))
    label = example("60 nodes").nodes["label"].iloc[node]
    pixel = point_at(explorer, x, y)
    expect(tooltip).to_contain_text(f"{label}phylum")
    explorer.mouse.click(*pixel)
    expect(explorer.locator("aside h3").first).to_have_text(label)


def test_the_view_pans_zooms_and_returns(explorer):
    left, right = drawn(explorer, "layout.xaxis.range")
    x, y = point_at(explorer, (left + right) / 2, sum(drawn(explorer, "layout.yaxis.range")) / 2)
    explorer.mouse.down()
    explorer.mouse.move(x + 100, y, steps=3)
    explorer.mouse.up()
    explorer.wait_for_function(f"{PLOT}.layout.xaxis.range[0] < {left} - 0.5")
    explorer.mouse.wheel(0, -300)
    span = f"{PLOT}.layout.xaxis.range.reduce((low, high) => high - low)"
    explorer.wait_for_function(f"{span} < {right - left} * 0.95")
    explorer.locator(".stage [data-title='Whole network']").click()
    assert drawn(explorer, "layout.xaxis.range") == pytest.approx([left, right], abs=0.05)
    with explorer.expect_download() as download:
        explorer.locator(".stage .modebar-btn").first.click()
    assert download.value.suggested_filename.endswith(".svg")


def test_tables_sort_page_and_filter(explorer):
    table = explorer.locator(".table", has_text="edges.tsv")
    weights, edges = table.locator("td:nth-child(3)"), example("60 nodes").edges
    table.get_by_role("button", name="weight", exact=True).click()
    table.get_by_text("Next").click()
    assert weights.all_text_contents() == [f"{w:.3f}" for w in sorted(edges["weight"])[15:30]]
    table.get_by_label("Filter rows").fill("presence")
    expect(table).to_contain_text(f"of {(edges['driver'] == 'presence').sum()}")
