"""Threads and progress bars."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from threading import Event
from typing import TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before the controller looks for it)
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from q2_micronet.arrays import Ints
from q2_micronet.settings.rules import COUNT

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """How to run work. It never changes a result."""

    threads: int = 1
    progress: bool = False
    interrupted: Event = field(default_factory=Event)

    @classmethod
    def of(cls, n_threads: int | str, progress: bool = False) -> "Workers":
        """`n_threads` as users give it: 'auto' and 0 mean every core this process may use."""
        if n_threads not in ("auto", 0):
            return cls(int(COUNT.checked("n_threads", n_threads)), progress)
        affinity = getattr(os, "sched_getaffinity", None)
        return cls(len(affinity(0)) if affinity else os.cpu_count() or 1, progress)

    @property
    def nested(self) -> "Workers":
        """For work inside one item of `map`: serial, quiet, and stopped along with its parent."""
        return replace(self, threads=1, progress=False)

    def check(self) -> None:
        """Only the main thread hears Ctrl-C; long loops on other threads call this."""
        if self.interrupted.is_set():
            raise KeyboardInterrupt

    def track(
        self, items: Iterable[Item], label: str | None, total: int | None = None
    ) -> Iterator[Item]:
        if self.progress and label:
            items = tqdm(items, desc=label, total=total)
        for item in items:
            self.check()
            yield item

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
    ) -> list[Result]:
        if self.threads == 1 or len(items) < 2:
            return list(self.track(map(function, items), label, len(items)))
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                return list(self.track(pool.map(function, items), label, len(items)))
            except BaseException:
                self.interrupted.set()
                pool.shutdown(wait=False, cancel_futures=True)
                raise


def chunks(count: int, size: int) -> list[Ints]:
    """The indices below `count`, in runs of at most `size`."""
    return [np.arange(start, min(start + size, count)) for start in range(0, count, size)]


_controller = cache(ThreadpoolController)


def single_threaded_blas() -> AbstractContextManager[object]:
    """BLAS sums in an order that depends on its thread count, so only `Workers` makes threads."""
    return _controller().limit(limits=1, user_api="blas")
