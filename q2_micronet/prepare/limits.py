"""Refuse a table that is too large, before the memory is spent on it."""

import os
import resource
from pathlib import Path

import psutil

from q2_micronet.settings.methods import Method

#: For the search for structure and for compiled code; and per cell, for whitening.
_FIXED_BYTES, _WHITENING_BYTES = 250_000_000, 130
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_REMEDY = "Raise min_prevalence, or set level to sum features by taxonomy."


def bytes_needed(
    shape: tuple[int, ...], method: Method, threads: int = 1, whitened: bool = False
) -> int:
    """For one fit of so many samples by features."""
    (n, p), size = shape, method.own_size
    per_cell = size.per_cell + _WHITENING_BYTES * whitened
    return _FIXED_BYTES + p * (p * (size.per_pair + size.per_thread * threads) + n * per_cell)


def check_size(
    shape: tuple[int, ...], method: Method, threads: int = 1, whitened: bool = False
) -> None:
    if shape[1] > (most := method.own_size.max_features):
        raise ValueError(
            f"{shape[1]:,} features remain, and {method.name} takes at most {most:,}. {_REMEDY}"
        )
    if (needed := bytes_needed(shape, method, threads, whitened)) > (allowed := memory_allowed()):
        fewer = " Fewer threads need less." * (threads > 1 and method.own_size.per_thread > 0)
        raise ValueError(
            f"{shape[1]:,} features need about {needed / 1e9:.1f} GB in {method.name}, and "
            f"this process may use {allowed / 1e9:.1f} GB. {_REMEDY}{fewer}"
        )


def memory_allowed() -> int:
    """The least of the machine's memory, its container's limit and the process's."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(text))
    if (addresses := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0:
        # Libraries and threads reserve addresses that they never fill.
        own = psutil.Process().memory_info()
        limits.append(max(addresses - (own.vms - own.rss), 0))
    return min(limits)
