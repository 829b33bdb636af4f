"""Which of another program's edge columns is the weight, and where its sign is."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from q2_micronet.arrays import Floats
from q2_micronet.files.checks import Place, as_numbers
from q2_micronet.files.delimited import kind_of
from q2_micronet.messages import listed

Columns = Mapping[str, Any]

#: The usual names. The first that a file has is the weight, unless it has lost its sign.
_NAMES = ("weight", "weights", "value", "association", "asso", "correlation", "cor", "rho")
#: Words in other names for a weight, and words that make a column something else.
_WORDS = {*_NAMES[3:], "r", "corr", "pcor", "spearman", "pearson", "kendall", "tau", "sparcc"}
_WORDS |= {"coef", "coefficient", "estimate", "strength", "score"}
_OTHER_WORDS = {"p", "q", "pval", "qval", "pvalue", "qvalue", "padj", "fdr", "se", "weight"}
#: A column of 1 and -1 holds signs only under one of these names.
_SIGN_NAMES = ("sign", "signs", "direction", "type", "edge_type", "interaction", "label", "pn")
_POSITIVE = r"\+|\+?1(?:\.0*)?|pp?|pos(?:itive)?\b.*|co.?(?:presence|occurr?ence)"
_NEGATIVE = r"[-\N{MINUS SIGN}](?:1(?:\.0*)?)?|np?|neg(?:ative)?\b.*|(?:mutual|co)?.?exclusion"


def signed_weights(columns: Columns, place: Place) -> tuple[Floats, str | None, list[str]]:
    """The weights, the column that they replace, and a sentence for each thing that was assumed."""
    others = {name: own for name, own in columns.items() if name not in ("source", "target")}
    signs = {name: found for name in others if (found := _signs(name, others[name])) is not None}
    worded = {name for name in signs if kind_of(others[name]) == "text"}
    name = _weight_column({n: own for n, own in others.items() if n not in worded}, place)
    weights = (
        np.ones(len(columns["source"])) if name is None else as_numbers(others[name], name, place)
    )
    said = (
        []
        if name is None or name.lower() == "weight"
        else [f"The column {name!r} was taken as the weight."]
    )
    signs.pop(name or "", None)

    for source, own in signs.items():
        if not (weights < 0).any() and (own < 0).any():
            weights = weights * np.where(own < 0, -1, 1)
            said.append(f"The signs were taken from the column {source!r}.")
        for row in np.flatnonzero(
            (np.sign(weights) != own) & (np.abs(weights) > 0) & (own < 0).any()
        ):
            raise ValueError(
                f"{place(int(row))}: {source} is {str(others[source][row])!r}, which is not the "
                "sign that the other columns give. Correct it, or remove that column."
            )
    if not (signs or (weights < 0).any()):
        _check_no_hidden_sign(others)
        if name is None:
            said.append("No weights were given: every edge has weight 1, and no known sign.")
    return weights, name, said


def _weight_column(columns: Columns, place: Place) -> str | None:
    spelled = {name.lower(): name for name in columns}
    usual = next((spelled[name] for name in _NAMES if name in spelled), None)
    if usual is not None and (as_numbers(columns[usual], usual, place) < 0).any():
        return usual
    numeric = {
        name: as_numbers(own, name, place)
        for name, own in columns.items()
        if name == usual or _meant_as_numbers(name, own)
    }
    signed = [name for name, own in numeric.items() if (own < 0).any()]
    named = [name for name in numeric if name != usual and _sounds_like_a_weight(name)]
    sized = [name for name in signed if _is_weight_sized(numeric[name])]
    if usual is not None and len(np.unique(numeric[usual])) > 1:
        twins = [
            own for own in signed if np.allclose(np.abs(numeric[own]), numeric[usual], atol=1e-6)
        ]
        rivals = twins[:1] or [usual, *(name for name in named if name in sized)]
    else:  # A weight that never varies only says that there is an edge.
        rivals = (
            [name for name in named if name in signed] or sized or ([usual] if usual else named)
        )
    if len({numeric[name].tobytes() for name in rivals}) > 1:
        raise ValueError(
            f"The columns {listed(rivals)} could each be the weight. Keep one of them, or name the "
            "signed one 'weight'."
        )
    return next(iter(rivals), None)


def _meant_as_numbers(name: str, values: Any) -> bool:
    """One bad cell turns a column into text, which must not hide its signs."""
    if kind_of(values) != "text":
        return kind_of(values) != "boolean"
    look = r".*\d.*" if _sounds_like_a_weight(name) else r"-0?\.\d+"
    return any(re.fullmatch(look, str(value)) for value in values)


def _sounds_like_a_weight(name: str) -> bool:
    words = set(re.findall("[a-z]+", re.sub("([a-z])([A-Z])", r"\1 \2", name).lower()))
    return bool(words & _WORDS) and not words & _OTHER_WORDS


def _is_weight_sized(values: Floats) -> bool:
    """From -1 to 1, and not just those two."""
    return bool(np.nanmax(np.abs(values)) <= 1 and (np.abs(values) % 1 > 0).any())


def _signs(name: str, values: Any) -> Floats | None:
    """1, -1, or 0 for a blank; None unless the column holds signs."""
    if kind_of(values) == "boolean":
        word = re.fullmatch(r"(?:is.?)?(?:(pos)(?:itive)?|neg(?:ative)?)", name, re.IGNORECASE)
        return (
            np.where([own is True or own is np.True_ for own in values], 1, -1)
            * (1 if word[1] else -1)
            if word
            else None
        )
    if kind_of(values) != "text" and name.lower() not in _SIGN_NAMES:
        return None
    meanings = {"": 0, "nan": 0, "<NA>": 0}
    for text in set(map(str, values)) - meanings.keys():
        negative = re.fullmatch(_NEGATIVE, text.strip(), re.IGNORECASE)
        if not (negative or re.fullmatch(_POSITIVE, text.strip(), re.IGNORECASE)):
            return None
        meanings[text] = -1 if negative else 1
    signs = np.array([meanings[str(value)] for value in values])
    return signs if signs.any() else None


def _check_no_hidden_sign(columns: Columns) -> None:
    for name, values in columns.items():
        kinds = sorted(set(map(str, values)))
        if re.fullmatch("sign|colou?r", name, re.IGNORECASE) and (
            len(kinds) == 2 or (len(kinds) > 2 and name.lower() == "sign")
        ):
            raise ValueError(
                f"No weight is negative, and the column {name!r} holds {listed(kinds)}, which may "
                "stand for signs. Give signed weights, write + and - in that column, or remove it."
            )
