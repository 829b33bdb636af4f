"""The decorator that every kernel uses, and where the compiled code is kept."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    # Reordering lets sums use vector instructions; infinities and NaNs keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the result on disk."""
    try:
        return cast(Function, numba.njit(**_OPTIONS)(function))
    except RuntimeError:
        # Neither the install nor the home folder is writable.
        numba.config.CACHE_DIR = _private_folder()  # type: ignore[attr-defined]
        return cast(Function, numba.njit(**_OPTIONS)(function))


def _private_folder() -> str:
    """Cached code is executed, so it must be in a folder that no other user can write to."""
    folder = Path(tempfile.gettempdir(), f"q2-micronet-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    private = status.st_uid == os.getuid() and not status.st_mode & 0o077
    return str(folder) if private else tempfile.mkdtemp(prefix="q2-micronet-")


class _Announcer(event.Listener):
    """Explains the one slow call."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("q2_micronet")
        if ours and not self.announced:
            self.announced = True
            print("Compiling the solver: up to 30 s, on first use only.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        """Nothing more to say."""


event.register("numba:compile", _Announcer())
