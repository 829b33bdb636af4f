"""Refuse a table that is too large, before any memory is spent on it."""

import os
import resource
from pathlib import Path

from q2_micronet.settings.methods import Method

_BYTES_PER_CELL = 80
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def bytes_needed(n_samples: int, n_features: int, method: Method, threads: int) -> int:
    return n_features * (method.bytes_per_pair * n_features + _BYTES_PER_CELL * n_samples)


def check_size(n_samples: int, n_features: int, method: Method) -> None:
    remedy = "Raise min_prevalence, or set level to sum features by taxonomy."
    if n_features > method.max_features:
        raise ValueError(
            f"{n_features:,} features remain, and {method.name} takes at most "
            f"{method.max_features:,}. {remedy}"
        )
    needed = n_features * (method.bytes_per_pair * n_features + _BYTES_PER_CELL * n_samples)
    if needed > (allowed := _memory_allowed()):
        raise ValueError(
            f"{n_features:,} features need about {needed / 1e9:.1f} GB in {method.name}, and "
            f"this process may use {allowed / 1e9:.1f} GB. {remedy}"
        )


def _memory_allowed() -> int:
    """The least of the machine's memory, the process's limit and its container's."""
    limits = [
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
    ]
    if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(text))
    return min(limit for limit in limits if limit > 0)
