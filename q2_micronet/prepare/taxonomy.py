"""Lineages, as the reference databases and the shotgun profilers spell them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from q2_micronet.messages import counted, listed

PREFIX = re.compile(r"^(D_\d+|[A-Za-z]{0,2})__")
#: HUMAnN's IDs for one organism's part of a pathway or gene family.
STRATUM = re.compile(r"(?![a-z]__)([^|]+)\|(unclassified|[gs]__[^|]*)")
RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
_SINTAX_PREFIX = re.compile(r"^(?:tax=)?([dkpcofgst]):")
_CONFIDENCE = re.compile(r"\(\d{1,3}(?:\.\d+)?\)$")
_TAXID = re.compile(r"_\d+$")
#: Its group is the name that was reached, as in Firmicutes_unclassified.
UNCLASSIFIED = re.compile(
    r"(?:unassigned|unclassified|unidentified|unknown|undef|none|null|n/?a|nan|)$"
    r"|unclassified[ _](.*)|(.*)[ _]unclassified$",
    re.IGNORECASE,
)
_BELOW_KINGDOM = [rank[0] for rank in RANKS[1:]]


def split(taxon: str) -> list[str]:
    """A lineage's levels as they are listed, with any rank prefix in the form g__."""
    text = taxon.strip()
    if text.count('"') == 2 and text[0] == text[-1] == '"':
        text = text[1:-1]
    text = text.removesuffix(";")
    levels = text.split(next((mark for mark in ";|" if mark in text), ","))
    return [_SINTAX_PREFIX.sub(r"\1__", _CONFIDENCE.sub("", level.strip())) for level in levels]


def rank_of(level: str) -> str:
    """Its prefix without the underscores, or ''."""
    return match[1] if (match := PREFIX.match(level)) else ""


def aligned(taxa: Iterable[str]) -> dict[str, list[str]]:
    """Each lineage's levels, so that a rank has the same place in all of them.

    Where it already has, they are as listed, and numbered as `qiime taxa collapse` numbers them.
    """
    lineages = {taxon: split(taxon) for taxon in set(taxa)}
    places = {pair for levels in lineages.values() for pair in enumerate(map(rank_of, levels))}
    n_places = Counter(rank for _, rank in places)
    if all(n_places[rank] <= 1 for rank in _BELOW_KINGDOM):
        return lineages
    ladder = [rank for rank in _BELOW_KINGDOM if n_places[rank]]
    return {taxon: _on_ladder(levels, ladder) for taxon, levels in lineages.items()}


def _on_ladder(levels: list[str], ladder: list[str]) -> list[str]:
    """Ranks that were skipped become blank, and those between two of the ladder's are left out."""
    ranks = [rank_of(level) for level in levels]
    reached = [step for step, rank in enumerate(ladder, 1) if rank in ranks]
    if not reached:
        return levels[:1] if ranks[0] else levels
    by_rank = dict(zip(ranks, levels))
    top = "__" if ranks[0] in ladder else levels[0]
    below = levels[ranks.index(ladder[-1]) + 1 :] if ladder[-1] in ranks else []
    return [top, *(by_rank.get(rank, f"{rank}__") for rank in ladder[: reached[-1]]), *below]


def bare_names(levels: Sequence[str]) -> list[str]:
    """Without prefixes, quotes, or the NCBI number that MIDORI puts after every name."""
    bare = [PREFIX.sub("", level).strip().strip('"') for level in levels]
    given = [name for name in bare if name]
    if len(given) > 1 and all(map(_TAXID.search, given)):
        return [_TAXID.sub("", name) for name in bare]
    return bare


def names(levels: Sequence[str]) -> list[str]:
    """As `bare_names`, with '' for a level that is unclassified."""
    return ["" if UNCLASSIFIED.match(name) else name for name in bare_names(levels)]


def are_lineages(ids: Sequence[str]) -> bool:
    """Whether feature IDs are those of a collapsed table. Some may be just 'Unassigned'."""
    lineages = {id_: split(id_) for id_ in ids if re.search(r"[;|,]|__", id_)}
    marked = [
        id_
        for id_, levels in lineages.items()
        if PREFIX.match(levels[0]) or (len(levels) > 1 and ";" in id_)
    ]
    if 2 * len(marked) > len(ids):
        return True
    # Accessions and chemical names also hold | and commas, but do not share their beginnings.
    tops = [tuple(levels[:2]) for levels in lineages.values() if len(levels) > 2]
    return 2 * len(tops) > len(ids) and 2 * len(set(tops)) <= len(tops)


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


def collapse(taxa: Sequence[str], level: int, where: str = "") -> list[str]:
    """Each lineage cut or padded to `level`: the feature IDs that `qiime taxa collapse` gives."""
    taxa = [taxon or "Unassigned" for taxon in taxa]
    levels = aligned(taxa)
    deepest = max(map(len, levels.values()), default=level)
    if level > deepest:
        raise ValueError(
            f"level is {level}, but the taxonomy{where} has only {counted(deepest, 'level')}. "
            f"Lower level{', or set extra_levels' * bool(where)}."
        )
    cut = {taxon: ";".join((parts + ["__"] * level)[:level]) for taxon, parts in levels.items()}
    return [cut[taxon] for taxon in taxa]


def groups_by_level(taxa: pd.Series) -> pd.DataFrame:
    """One column per level, from 1: the whole lineage down to it, or None where unclassified."""
    by_taxon = {taxon: names(levels) for taxon, levels in aligned(taxa).items()}
    lineages = [by_taxon[taxon] for taxon in taxa]
    levels = {
        level: [
            ";".join(lineage[:level]) if any(lineage[level - 1 : level]) else None
            for lineage in lineages
        ]
        for level in range(1, max(map(len, lineages), default=0) + 1)
    }
    return pd.DataFrame(levels, index=taxa.index, dtype=object).dropna(axis=1, how="all")


def rank_name(taxa: Iterable[str], level: int) -> str:
    """The rank of a level, from the prefixes if there are any; PR2's ranks go by number."""
    lineages = aligned(taxa).values()
    prefixes = Counter(rank_of(parts[level - 1]) for parts in lineages if len(parts) >= level)
    by_prefix = {rank[0]: rank for rank in ("domain", *RANKS)}
    for prefix in sorted(by_prefix.keys() & prefixes.keys(), key=lambda own: (-prefixes[own], own)):
        return by_prefix[prefix]
    linnaean = level <= len(RANKS) and all(
        len(parts) <= len(RANKS) and parts[0] != "Eukaryota" for parts in lineages
    )
    return RANKS[level - 1] if linnaean else f"level {level}"
