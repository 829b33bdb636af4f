"""Lineages in the spellings of Greengenes, SILVA, GTDB, UNITE, PR2, mothur and MetaPhlAn."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from q2_micronet.messages import counted, listed

_PREFIX = re.compile(r"^(?:D_\d+|[A-Za-z]{0,2})__")
_CONFIDENCE = re.compile(r"\(\d{1,3}(?:\.\d+)?\)$")
_UNCLASSIFIED = re.compile(
    r"(?:unassigned|unclassified|unidentified|unknown|na|nan|)$|unclassified[ _]|.*_unclassified$",
    re.IGNORECASE,
)
#: Classified as far as the database goes, but no use as a label.
_NAMELESS = re.compile(
    r"uncultured|incertae[ _]sedis|ambiguous_taxa|sp\.?$|.*metagenome$", re.IGNORECASE
)
_RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
_LONGEST_LABEL = 40


def split(taxon: str) -> list[str]:
    """A lineage's levels with their rank prefixes, as `qiime taxa collapse` counts them."""
    levels = re.split(r";|\|(?=[a-z]__)", taxon.strip().removesuffix(";"))
    return [_CONFIDENCE.sub("", level.strip()) for level in levels]


def names(taxon: str) -> list[str]:
    """A lineage's names without prefixes; an unclassified level is ''."""
    bare = (_PREFIX.sub("", level).strip() for level in split(taxon))
    return ["" if _UNCLASSIFIED.match(name) else name for name in bare]


def are_lineages(ids: Sequence[str]) -> bool:
    """Whether feature IDs are those of a collapsed table. Some may be just 'Unassigned'."""
    marked = (id_ for id_ in ids if ";" in id_ or "__" in id_)
    return 2 * sum(len(split(id_)) > 1 or bool(_PREFIX.match(id_)) for id_ in marked) > len(ids)


def known(features: Sequence[str], taxonomy: pd.Series | None) -> list[str]:
    """Each feature's lineage: from the taxonomy, else from its ID, else ''."""
    if taxonomy is None or not features:
        return list(features) if are_lineages(features) else [""] * len(features)
    lineages = dict(zip(taxonomy.index.astype(str), taxonomy.fillna("").astype(str)))
    return [lineages.get(feature, "") for feature in features]


def look_up(features: Sequence[str], taxonomy: pd.Series | None) -> list[str]:
    """As `known`, but a taxonomy must list every feature."""
    listing = set(features if taxonomy is None else taxonomy.index.astype(str))
    if missing := [feature for feature in features if feature not in listing]:
        raise ValueError(
            f"The taxonomy lacks {counted(len(missing), 'feature')}: {listed(missing)}. Give the "
            "taxonomy made for this table, or none if the feature IDs are already lineages."
        )
    return known(features, taxonomy)


def collapse(taxa: Sequence[str], level: int) -> list[str]:
    """Each lineage cut or padded to `level`: the feature IDs that `qiime taxa collapse` gives."""
    levels = {taxon: split(taxon or "Unassigned") for taxon in set(taxa)}
    deepest = max(map(len, levels.values()), default=level)
    if level > deepest:
        raise ValueError(
            f"level is {level}, but the taxonomy has only {counted(deepest, 'level')}. Lower level."
        )
    cut = {taxon: ";".join((parts + ["__"] * level)[:level]) for taxon, parts in levels.items()}
    return [cut[taxon] for taxon in taxa]


def labels(ids: Sequence[str], taxa: Sequence[str]) -> list[str]:
    """Short, readable and unique: the deepest name, told apart by its parent or by a number."""
    choices = [_label_choices(id_, taxon) for id_, taxon in zip(ids, taxa)]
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


def _label_choices(id_: str, taxon: str) -> tuple[str, str]:
    """A label, and a longer one for when another lineage has the same."""
    lineage = names(taxon)
    named = [name for name in lineage if name and not _NAMELESS.match(name)]
    if not named:
        label = "Unassigned" if taxon else _shorten(id_)
        return label, label
    name = named.pop()
    if name[0].islower() and named and len(lineage) >= len(_RANKS):
        name = f"{named.pop()} {name}"  # a bare species epithet
    elif lineage[-1] != name and len(lineage) > 1 and id_ == taxon:
        name = f"{'uncultured' if lineage[-1] else 'unclassified'} {name}"
    name = _shorten(name)
    return name, f"{name} ({_shorten(named[-1])})" if named else name


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def groups_by_level(taxa: pd.Series) -> pd.DataFrame:
    """One column per level, from 1: the whole lineage down to it, or None where unclassified."""
    lineages = [names(taxon) for taxon in taxa]
    levels = {
        level: [
            ";".join(lineage[:level]) if any(lineage[level - 1 : level]) else None
            for lineage in lineages
        ]
        for level in range(1, max(map(len, lineages), default=0) + 1)
    }
    return pd.DataFrame(levels, index=taxa.index, dtype=object).dropna(axis=1, how="all")


def rank_name(taxa: pd.Series, level: int) -> str:
    """The rank of a level, from the prefixes if there are any; PR2's ranks go by number."""
    lineages = [split(taxon) for taxon in taxa]
    prefixes = Counter(parts[level - 1][:3] for parts in lineages if len(parts) >= level)
    by_prefix = {f"{rank[0]}__": rank for rank in ("domain", *_RANKS)}
    for prefix, _ in prefixes.most_common():
        if prefix in by_prefix:
            return by_prefix[prefix]
    linnaean = level <= len(_RANKS) and all(
        len(parts) <= len(_RANKS) and parts[0] != "Eukaryota" for parts in lineages
    )
    return _RANKS[level - 1] if linnaean else f"level {level}"
