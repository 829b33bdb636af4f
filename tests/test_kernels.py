"""Compiled code survives Ctrl-C and a damaged cache."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from studies import STRONG, every_estimator, run

from q2_micronet import simulate_groups

PROGRAM = """
import numpy as np
from q2_micronet.solvers.lasso import dot
print(dot(np.ones(3), np.ones(3)))
"""


@every_estimator
def test_ctrl_c_raises_keyboard_interrupt(estimator):
    table, _, _, groups = simulate_groups(n_samples=200, n_features=30, **STRONG)
    run(estimator, table, groups.to_frame())
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for delay in (0.01, 0.02, 0.03, 0.05):
            end = time.monotonic() + 20
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT]).start()
                while time.monotonic() < end:
                    run(estimator, table, groups.to_frame())
    finally:
        signal.signal(signal.SIGINT, usual)


def test_a_damaged_or_unwritable_cache_costs_only_a_compile(tmp_path):
    def compiles(before=""):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", before + PROGRAM]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.stdout == "3.0\n", done.stderr
        return "Compiling" in done.stderr

    assert compiles("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))")
    assert compiles()
    for pattern, kept in (("*.nbi", 0), ("*.nbc", 100)):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:kept])
        assert compiles()
    assert not compiles()
