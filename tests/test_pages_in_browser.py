"""Pages in headless Chromium, opened from files with the network blocked."""

import os
import subprocess
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pandas as pd
import pytest
from browsing import DRAWN, opened
from graph_examples import HOSTILE, network
from page_examples import NETWORKS, PAGES
from playwright.sync_api import expect
from qiime2 import Artifact
from qiime2.plugins import micronet
from qiime_cli import QIIME

from q2_micronet.report.compare import compare

pytestmark = pytest.mark.browser

USE_EVERY_INPUT = f"""async () => {{
  const use = async (input, event) => {{ input.dispatchEvent(new Event(event)); await {DRAWN}; }};
  const large = document.querySelectorAll('.node, .point').length > 1000;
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
  const buttons = ['th button', '.table .controls button', 'aside .link', 'aside .edge'];
  for (const choice of [...buttons, 'summary']) {{
    document.querySelector(choice)?.click();
    await {DRAWN};
  }}
}}"""


@cache
def example(name):
    return NETWORKS[name]()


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
        tab.get_by_label("Edge colour").select_option("sign")
        keys = tab.locator(".stage .keys text").all_text_contents()
        assert {HOSTILE[1], *HOSTILE[3:6], f"more positive in {HOSTILE[1]}"} <= set(keys)
        assert set(HOSTILE) <= set(tab.locator("td").all_text_contents())


def test_a_saved_chart_has_its_title_and_no_bitmap_and_the_table_follows_its_menu(tab, tmp_path):
    PAGES["assortativity"](tmp_path, example("60 nodes"))
    with opened(tab, tmp_path):
        tab.get_by_label("Edges between groups, by").select_option("class")
        table = tab.locator(".table", has_text="mixing.tsv")
        assert set(table.locator("td:first-child").all_text_contents()) == {"class"}
        with tab.expect_download() as download:
            tab.get_by_text("Save SVG").last.click()
    text = download.value.path().read_text()
    assert download.value.suggested_filename == "edges-between-groups-by-class.svg"
    assert "by class" in text and "Observed / expected" in text and "<image" not in text
    mixing = pd.read_csv(tmp_path / "mixing.tsv", sep="\t").query("rank == 'phylum'")
    assert mixing["expected"].sum() <= mixing["edges"].sum() == 70


def test_panels_share_their_search_selection_and_zoom_and_tell_signs_apart(tab, tmp_path):
    compare(tmp_path, {"x": network("ab bc cd"), "y": network("ba cb- de")})
    with opened(tab, tmp_path):
        keys = tab.locator(".stage .keys text").all_text_contents()
        assert keys[:6] == ["signs differ (1)", "shared by all (1)", "only here (1)"] * 2
        tab.get_by_label("Search").fill("b")
        tab.get_by_label("Search").press("Enter")
        rows = tab.locator("aside tbody tr").all_inner_texts()
        assert sorted(row.split() for row in rows) == [
            ["a", "0.500", "0.500"],
            ["c", "0.500", "-0.500"],
        ]
        tab.get_by_text("Zoom in").click()
        places = tab.locator(".panel").evaluate_all(
            "(all) => all.map((own) => [...own.querySelectorAll('.node')].map((n) => n.outerHTML))"
        )
        assert places[0] == places[1]
        expect(tab.locator(".facts")).to_contain_text("edges that all share")


#: Like view.qiime2.org's: the server knows only the viewer, and the worker knows the files.
WORKER = """
addEventListener('activate', (event) => event.waitUntil(clients.claim()));
addEventListener('fetch', (event) => {
  const path = new URL(event.request.url).pathname;
  if (path.startsWith('/view/')) event.respondWith(fetch(path.replace('/view/', '/page/')));
});
"""


class Viewer(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path("/viewer.html" if path.startswith("/view/") else path)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("folder", ["view", "page"], ids=["service worker", "web server"])
def test_downloads_are_the_files_themselves(browser, folder, tmp_path):
    PAGES["explore"](tmp_path / "page", example("one edge"))
    (tmp_path / "worker.js").write_text(WORKER)
    (tmp_path / "viewer.html").write_text(
        "<script>navigator.serviceWorker.register('/worker.js')</script>"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Viewer, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        tab, home = browser.new_page(), f"http://127.0.0.1:{server.server_port}"
        tab.goto(f"{home}/viewer.html")
        tab.wait_for_function("navigator.serviceWorker.controller")
        tab.goto(f"{home}/{folder}/index.html")
        for name in ("network.pdf", "edges.tsv", "methods.txt"):
            with tab.expect_download() as download:
                tab.locator(f"a[href='{name}']").first.click()
            assert download.value.suggested_filename == name
            assert download.value.path().read_bytes() == (tmp_path / "page" / name).read_bytes()
        tab.close()
        server.shutdown()


@pytest.mark.cli
def test_downloads_under_qiime_tools_view(tab, tmp_path):
    network = Artifact.import_data("MicrobialNetwork", example("one edge"))
    micronet.actions.explore(network).visualization.save(tmp_path / "page.qzv")
    # In place of a desktop: the program that would open the page tells where it is.
    (tmp_path / "xdg-open").write_text('#!/bin/sh\necho "$1" >&2\n')
    (tmp_path / "xdg-open").chmod(0o755)
    command = ["env", "DISPLAY=:0", f"PATH={tmp_path}", QIIME, "tools", "view", "page.qzv"]
    terminal, keyboard = os.openpty()
    with subprocess.Popen(command, cwd=tmp_path, stdin=keyboard, stderr=subprocess.PIPE) as viewer:
        try:
            folder = Path(
                next(line for line in viewer.stderr if b"index.html" in line).decode().strip()
            ).parent
            with opened(tab, folder), tab.expect_download() as download:
                tab.locator("a[href='edges.tsv']").first.click()
            assert download.value.path().read_bytes() == (folder / "edges.tsv").read_bytes()
        finally:
            viewer.kill()
            os.close(terminal)
            os.close(keyboard)
