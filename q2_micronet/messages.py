"""Notes stored with a network, and the wording that notes and errors share."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

#: The step that a note describes. Running a step again replaces its notes.
NoteKind = Literal[
    "samples",
    "features",
    "input",
    "design",
    "structure",
    "fit",
    "import",
    "consensus",
    "filter",
    "resampling",
    "topology",
    "page",
]
_EXAMPLES = 10


@dataclass(frozen=True)
class Note:
    """One thing that the user should know. It never names a sample."""

    kind: NoteKind
    message: str
    #: How many samples, features or replicates it concerns, and the first few features.
    count: int = 0
    ids: tuple[str, ...] = ()


def note(kind: NoteKind, message: str, features: Collection[object] = ()) -> Note:
    return Note(kind, message, len(features), tuple(map(str, islice(features, _EXAMPLES))))


def counted(number: int, noun: str) -> str:
    """'1 sample', '1,200 samples'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object], limit: int = 5) -> str:
    """The first few items, quoted, and how many more there are."""
    names = [repr(str(item)) for item in items]
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
