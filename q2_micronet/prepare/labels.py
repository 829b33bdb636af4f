"""Short, readable and unique names for nodes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from q2_micronet.prepare.taxonomy import RANKS, STRATUM, UNCLASSIFIED, bare_names, rank_of, split

#: Classified as far as the database goes, but no use as a label.
_NAMELESS = re.compile(
    r"uncultured|(?:unidentified|unknown)[ _]|incertae[ _]sedis|ambiguous_taxa|sp\.?$"
    r"|.*(?:metagenome|_noname|_(?:phy|cls|ord|fam|gen)_incertae_sedis)$",
    re.IGNORECASE,
)
#: The prefixes of codes below the species: MetaPhlAn's genome bins, and UNITE's hypotheses.
_CODES = ("t", "sh")
_LONGEST = 40


def labels(ids: Sequence[str], taxa: Sequence[str]) -> list[str]:
    """The deepest real name, told apart by its code, by its parent, or by a number."""
    choices = [_choices(id_, taxon) for id_, taxon in zip(ids, taxa)]
    meanings = Counter(short for short, _ in set(choices))
    chosen = [short if meanings[short] == 1 else full for short, full in choices]
    uses, taken = Counter(chosen), set(chosen)
    numbers: Counter[str] = Counter()
    for position, label in enumerate(chosen):
        if uses[label] > 1:
            while chosen[position] in taken:
                numbers[label] += 1
                chosen[position] = f"{label} {numbers[label]}"
            taken.add(chosen[position])
    return chosen


def _choices(id_: str, taxon: str) -> tuple[str, str]:
    """A label, and a longer one for when another lineage has the same."""
    if not taxon:
        stratum = STRATUM.fullmatch(id_)
        label = _shorten(stratum[1] if stratum else id_)
        return label, f"{label} ({_shorten(stratum[2].split('__')[-1])})" if stratum else label
    levels = split(taxon)
    code = (
        bare_names([levels.pop()])[0] if len(levels) > 1 and rank_of(levels[-1]) in _CODES else ""
    )
    bare = bare_names(levels)
    named = [name for name, _ in groupby(filter(None, map(_real_name, bare)))]
    if not named:
        return "Unassigned", "Unassigned"
    name, is_species = named.pop(), len(levels) >= len(RANKS) or rank_of(levels[-1]) == "s"
    if name[0].islower() and named and is_species:
        name = f"{named.pop()} {name}"  # a bare epithet
    elif id_ == taxon and bare[-1] != name:
        name = f"{'unclassified' if UNCLASSIFIED.match(bare[-1]) else 'uncultured'} {name}"
    name, detail = _shorten(name), code or "".join(named[-1:])
    return name, f"{name} ({_shorten(detail)})" if detail else name


def _real_name(name: str) -> str:
    """Of Escherichia_unclassified, Escherichia."""
    if match := UNCLASSIFIED.match(name):
        return _real_name(stem) if (stem := match[1] or match[2]) else ""
    return "" if _NAMELESS.match(name) else name


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
