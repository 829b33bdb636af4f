"""The base class that QIIME 2 2024.5's own paths need on Python 3.12 and later.

They set themselves up in `__new__`, as pathlib did until 3.11. build-env.sh installs this only
where there is no older Python, as on Debian 13.
"""

from pathlib import PosixPath


class PathOfPython311(PosixPath):
    def __new__(cls, *segments: str) -> "PathOfPython311":
        path = super().__new__(cls)
        PosixPath.__init__(path, *segments)
        return path

    def __init__(self, *arguments: object, **options: object) -> None:
        """`__new__` has done it all."""

    def with_segments(self, *segments: str) -> PosixPath:
        """A derived path must not be another temporary file that deletes itself."""
        return PosixPath(*segments)

    def __enter__(self) -> "PathOfPython311":
        return self
