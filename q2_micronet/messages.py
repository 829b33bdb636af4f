"""Notes stored with a network, and the wording that notes and errors share."""

from collections.abc import Iterable
from typing import TypedDict


class Note(TypedDict):
    """One thing that the user should know, with every sample or feature that it concerns."""

    message: str
    ids: list[str]


def note(message: str, ids: Iterable[object] = ()) -> Note:
    return {"message": message, "ids": [str(id_) for id_ in ids]}


def counted(number: int, noun: str) -> str:
    """'1 sample', '1,200 samples'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object], limit: int = 5) -> str:
    """The first few items, quoted, and how many more there are."""
    names = [repr(str(item)) for item in items]
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
