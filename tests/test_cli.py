"""Real tables, provenance, Parsl and interruptions, through the `qiime` command."""

import re
import resource
import shutil
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import pandas as pd
import psutil
import pytest
import shared_data
from qiime2 import Artifact
from qiime_cli import QIIME, invoke, qiime, stored_file, table_artifact, taxonomy_artifact

from q2_micronet.inference import infer
from q2_micronet.network import Network
from q2_micronet.simulation.tables import simulate, simulate_groups

pytestmark = pytest.mark.cli

# The documented config for one machine, whose address is 127.0.0.1.
PARSL = (Path(__file__).parents[1] / "docs/clusters.md").read_text().split("```")[1][len("toml") :]
assert 'address = "127.0.0.1"' in PARSL


def save(name, folder, prefix="", taxonomy=True):
    kind = "RelativeFrequency" if name == "metaphlan" else "Frequency"
    table_artifact(shared_data.table(name), kind).save(folder / f"{prefix}table.qza")
    if taxonomy:
        taxonomy_artifact(shared_data.taxonomy(name)).save(folder / f"{prefix}taxonomy.qza")


def load(path):
    return Artifact.load(path).view(Network)


@pytest.mark.parametrize("name", ["moving-pictures", "atacama", "crc"])
def test_the_main_command_on_real_tables(name, tmp_path):
    if name == "crc":
        save(name, tmp_path)
    else:
        shutil.copytree(shared_data.path(f"data/{name}"), tmp_path, dirs_exist_ok=True)
    printed = qiime(
        "micronet cozine --i-table table.qza --i-taxonomy taxonomy.qza --p-level 6 "
        "--p-n-threads 2 --o-network network.qza --verbose",
        tmp_path,
    )
    assert "100%|" in printed
    assert load(tmp_path / "network.qza").model["convergence"]["converged"]


def test_validation_and_provenance_replay(tmp_path):
    invoke("micronet simulate --p-n-features 12 --p-n-samples 60 --output-dir in", tmp_path)
    invoke(
        "micronet core-analysis --i-table in/table.qza --p-n-replicates 3 --output-dir out",
        tmp_path,
    )
    assert "appears to be valid" in invoke("tools validate out/network.qza", tmp_path)
    invoke("tools replay-provenance --in-fp out/network.qza --out-fp replay.sh", tmp_path)
    assert "qiime micronet core-analysis" in (tmp_path / "replay.sh").read_text()
    invoke("tools replay-citations --in-fp out/network.qza --out-fp cited.bib", tmp_path)
    assert "zero-inflated network estimation" in (tmp_path / "cited.bib").read_text()


def test_too_little_left_is_refused_with_a_remedy(tmp_path):
    table = shared_data.path("data/moving-pictures/collapsed-table.qza")
    printed = invoke(
        f"micronet cozine --i-table {table} --o-network n.qza", tmp_path, succeeds=False
    )
    assert "Only 8 samples can be used; a network needs 10. Add samples." in printed


def test_proportions(tmp_path):
    save("metaphlan", tmp_path, taxonomy=False)
    invoke("micronet cozine --i-table table.qza --o-network network.qza", tmp_path)
    network = load(tmp_path / "network.qza")
    assert len(network.edges) > 50
    assert "Faecalibacterium_prausnitzii" in set(network.nodes["label"])


def test_16s_with_18s(tmp_path):
    save("estuary/16S", tmp_path)
    save("estuary/18S", tmp_path, "18S-")
    invoke(
        "micronet cozine --i-table table.qza --i-taxonomy taxonomy.qza --i-extra-tables "
        "euk:18S-table.qza --i-extra-taxonomies 18S-taxonomy.qza --p-level 6 "
        "--o-network network.qza",
        tmp_path,
    )
    network = load(tmp_path / "network.qza")
    domains = network.nodes["domain"].to_numpy()[network.pairs]
    assert network.model["n_samples"] == 85
    assert (domains[:, 0] != domains[:, 1]).any()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (
            "crc",
            "dx --p-reference normal --p-comparison cancer "
            "--p-covariates Age Gender --p-strata-column Site",
        ),
        (
            "risk",
            "diagnosis --p-reference no --p-comparison CD "
            "--p-level 6 --p-subject-column host_subject_id",
        ),
    ],
)
def test_cases_against_controls(name, options, tmp_path):
    save(name, tmp_path)
    metadata = shared_data.path(f"data/{name}/metadata.tsv")
    invoke(
        f"micronet dcdtr --i-table table.qza --i-taxonomy taxonomy.qza "
        f"--m-metadata-file {metadata} --p-permutations 39 "
        f" --p-group-column {options} --o-network network.qza",
        tmp_path,
    )
    assert load(tmp_path / "network.qza").is_differential


def test_a_table_beyond_the_memory_cap_is_refused(tmp_path):
    table_artifact(pd.DataFrame(2.0, range(20), range(6000)).rename(index=str, columns=str)).save(
        tmp_path / "t.qza"
    )
    printed = qiime(
        "micronet cdtr --i-table t.qza --o-network n.qza",
        tmp_path,
        succeeds=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (5 * 10**9,) * 2),
    )
    assert re.search(r"need about 5.7 GB .* may use [34]\.\d GB. Raise min_prevalence", printed)


@pytest.fixture
def fitted(tmp_path):
    """A folder with a table, its network, and a Parsl config for two local workers."""
    table = simulate(n_samples=300, n_features=60)[0]
    table_artifact(table).save(tmp_path / "table.qza")
    Artifact.import_data("MicrobialNetwork", infer(table)).save(tmp_path / "network.qza")
    (tmp_path / "parsl.toml").write_text(PARSL)
    return tmp_path


def start(command, folder):
    return subprocess.Popen(
        [QIIME, *command.split(), "--verbose"],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        # A background shell hands its children an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


BOOTSTRAP = "micronet bootstrap --i-table table.qza --i-network network.qza"


@pytest.mark.timeout(120)
def test_ctrl_c_stops_long_work(fitted):
    command = (
        f"{BOOTSTRAP} --p-n-replicates 99999 --p-batch-size 99999 --p-n-threads 2 --output-dir o"
    )
    with start(command, fitted) as process:
        try:
            printed = b""
            while b"/99999" not in printed:
                printed += process.stderr.read1()
                assert process.poll() is None, printed
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=30)
        finally:
            process.kill()  # Leaving the block would wait for it.
        assert process.returncode > 0


def finished_batches(cache):
    return {path.parts[-3] for path in cache.glob("data/*/data/replicates.json")}


@pytest.mark.slow
def test_threads_parsl_and_a_resume_after_a_killed_worker_give_the_same_bytes(fitted):
    command = f"{BOOTSTRAP} --p-n-replicates 240 --p-batch-size 20"
    invoke(f"{command} --p-n-threads 2 --o-stable-network threads.qza", fitted)
    invoke("tools cache-create --cache cache", fitted)
    command += " --parallel-config parsl.toml --use-cache cache --o-stable-network parsl.qza"

    with start(command, fitted) as process:
        while len(finished_batches(fitted / "cache")) < 3:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        kill_workers(fitted)
        process.communicate(timeout=300)
    assert process.returncode != 0
    saved = finished_batches(fitted / "cache")

    qiime(command, fitted)
    for name in ("edges.tsv", "nodes.tsv"):
        assert stored_file(fitted / "parsl.qza", name) == stored_file(fitted / "threads.qza", name)
    ancestors = " ".join(zipfile.ZipFile(fitted / "parsl.qza").namelist())
    assert sum(uuid in ancestors for uuid in saved) >= 2


def kill_workers(folder):
    """Kill the workers that run in this test's folder, at a moment when none holds the lock."""
    workers = [
        process
        for process in psutil.process_iter(["cwd", "cmdline"])
        if process.info["cwd"] == str(folder)
        and "--multiprocessing-fork" in process.info["cmdline"]
        and any("llvmlite" in region.path for region in process.memory_maps())
    ]
    assert workers
    free = False
    while not free:
        time.sleep(0.05)
        for worker in workers:
            worker.suspend()
        time.sleep(0.1)
        free = not (folder / "cache/LOCK").exists()
        for worker in workers:
            worker.kill() if free else worker.resume()


@pytest.mark.slow
@pytest.mark.long
def test_the_permutation_test_is_the_same_on_parsl(tmp_path):
    table, _, _, groups = simulate_groups(n_samples=60, n_features=15)
    table_artifact(table).save(tmp_path / "table.qza")
    groups.rename_axis("id").to_csv(tmp_path / "groups.tsv", sep="\t")
    (tmp_path / "parsl.toml").write_text(PARSL)
    command = (
        "micronet differential-test --i-table table.qza --m-metadata-file groups.tsv "
        "--p-group-column group --p-permutations 39 --p-batch-size 10 --o-visualization"
    )
    invoke(f"{command} serial.qzv", tmp_path)
    qiime(f"{command} parsl.qzv --parallel-config parsl.toml", tmp_path)
    for name in ("tests.tsv", "nodes.tsv"):
        assert stored_file(tmp_path / "parsl.qzv", name) == stored_file(
            tmp_path / "serial.qzv", name
        )


@pytest.mark.slow
def test_core_analysis_runs_on_parsl(fitted):
    command = "micronet core-analysis --i-table table.qza --p-n-replicates 6 --p-batch-size 3"
    qiime(f"{command} --parallel-config parsl.toml --output-dir out", fitted)
    assert load(fitted / "out/network.qza").model["resampling"]["succeeded"] == 6
    assert b"plotly" in stored_file(fitted / "out/explorer.qzv", "index.html")
