"""The documentation's commands run as written: every block marked `bash` or `python`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from qiime_cli import invoke

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PATH = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def blocks(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run(command, folder):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | PATH, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_readmes_commands_run_in_a_shell(tmp_path):
    run(["bash", "-ec", "\n".join(code for _, code in blocks(PAGES[0]))], tmp_path)
    assert (tmp_path / "results/explorer.qzv").exists()


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(blocks, PAGES[1:])], ids=lambda page: page.name)
def test_the_manuals_commands_run(page, tmp_path):
    for language, code in blocks(page):
        if language == "python":
            run([sys.executable, "-c", code], tmp_path)
        else:
            for command in code.replace("\\\n", " ").splitlines():
                invoke(command.removeprefix("qiime "), tmp_path)
    assert any(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.slow
@pytest.mark.long
def test_the_papers_experiments_run_in_quick_mode(tmp_path):
    printed = run([sys.executable, ROOT / "benchmarks/reproduce.py", "--quick"], tmp_path)
    for title in ("COZINE figure 2", "COZINE figure 3", "D-trace table 2", "D-trace table 6"):
        assert title in printed
    areas = re.findall(r"\| band-e \| 100 \|(.*)", printed)[0]
    assert min(map(float, re.findall(r" (0\.\d+) ", areas))) > 0.6
