"""Each way of installing gives a whole plugin, even where nothing can be written."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# One worker runs them all, so that the solver is compiled for one folder, once.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("install")]

CHECKOUT = Path(__file__).resolve().parents[1]
#: Root writes anywhere, unless it gives up the capability to.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]

ANALYSIS = """
import json, os, pathlib, tempfile
import q2_micronet
from qiime2.plugins import micronet

table, taxonomy, _ = micronet.actions.simulate()
quickest = {"method": "partial_correlation", "n_replicates": 4}  # to compile
network, *pages = micronet.actions.core_analysis(table=table, taxonomy=taxonomy, **quickest)
folder = pathlib.Path(tempfile.mkdtemp())
network.export_data(folder / "network")
for number, page in enumerate(pages):
    page.export_data(folder / f"page-{number}")
package = os.path.dirname(q2_micronet.__file__)
print(json.dumps({
    "package": package,
    "writable": [os.access(path, os.W_OK) for path in (package, os.environ["HOME"])],
    "citations": [key for key, _ in network.citations.items() if "micronet:" in key],
    "folder": str(folder),
}))
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """Holds a git repository of the working tree, and its sdist and the wheel built from that."""
    work = tmp_path_factory.mktemp("install")
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    listed = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    )
    for name in filter(None, listed.split("\0")):
        if (CHECKOUT / name).exists():
            (work / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, work / "source" / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Copy"]):
        run(*git, *step, cwd=work / "source")
    run(sys.executable, "-m", "build", "--outdir", work / "dist", "source", cwd=work)
    (work / "home").mkdir(mode=0o555)
    (work / "tmp").mkdir()
    return work


@pytest.fixture
def site(work, request):
    """A read-only install. Its dependencies are those of the running environment."""
    route, site = request.param, work / "site"
    source = f"git+{(work / 'source').as_uri()}" if route == "git" else next(work.glob(route))
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source, cwd=work)
    for module in site.rglob("*.py"):
        os.utime(module, (1e9, 1e9))  # numba reuses code only for a file of the same date
    run("chmod", "-R", "a-w", site, cwd=work)
    yield site
    run("chmod", "-R", "u+w", site, cwd=work)
    shutil.rmtree(site)


def analyse(site, processes):
    """Run core_analysis in so many processes at once, as a user with no writable home."""
    work = site.parent
    inherited = ("NUMBA_CACHE_DIR", "MPLCONFIGDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    environment |= {"PYTHONPATH": str(site), "HOME": f"{work}/home", "TMPDIR": f"{work}/tmp"}
    command = [*(OBEYING_PERMISSIONS if os.geteuid() == 0 else []), sys.executable, "-c", ANALYSIS]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    started = [
        subprocess.Popen(command, cwd=work / "home", env=environment, **options)
        for _ in range(processes)
    ]
    outputs = [process.communicate() for process in started]
    assert [process.returncode for process in started] == [0] * processes, outputs
    return [json.loads(out.splitlines()[-1]) | {"log": log} for out, log in outputs]


def package_files(root):
    files = (root / "q2_micronet").rglob("*")
    return {
        file.relative_to(root): file.read_bytes()
        for file in files
        if file.is_file() and "__pycache__" not in file.parts
    }


@pytest.mark.parametrize("site", ["dist/*.whl"], indirect=True)
def test_two_processes_compile_at_once_and_leave_a_cache_that_works(site):
    for cache in (site.parent / "tmp").glob("q2-micronet-*"):
        shutil.rmtree(cache)
    results = [*analyse(site, 2), *analyse(site, 1)]
    assert ["Compiling" in result["log"] for result in results] == [True, True, False]
    edges = {Path(result["folder"], "network/edges.tsv").read_text() for result in results}
    assert len(edges) == 1


@pytest.mark.parametrize("site", ["dist/*.whl", "dist/*.tar.gz", "git"], indirect=True)
def test_a_read_only_install_runs_core_analysis_with_citations_and_pages(site):
    assert package_files(site) == package_files(site.parent / "source")
    (result,) = analyse(site, 1)
    assert result["package"] == str(site / "q2_micronet")
    assert result["writable"] == [False, False]
    assert any("method:partial_correlation" in key for key in result["citations"])
    assert len(Path(result["folder"], "network/edges.tsv").read_text().splitlines()) > 1
    pages = list(Path(result["folder"]).glob("page-*/index.html"))
    assert len(pages) == 3
    for page in pages:
        assets = re.findall(r'<(?:script|link)\b[^>]*\b(?:src|href)="([^":]+)"', page.read_text())
        assert assets
        assert all((page.parent / asset).stat().st_size for asset in assets)
