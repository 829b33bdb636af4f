"""A folder of its own for each worker, and the browser."""

import os
import shutil
import tempfile

import pytest

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


def pytest_configure(config):
    """QIIME 2 keeps one cache in TMPDIR, and a process that tidies it can take another's files."""
    if hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        os.environ["TMPDIR"] = tempfile.tempdir = folder.name
        config.own_tmp = folder  # It is removed at exit, after QIIME 2 has finished with it.


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield (own := playwright.chromium.launch(executable_path=chromium, args=QUIET.split()))
        own.close()


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(viewport={"width": 1400, "height": 1400}, offline=True)
