"""The entries of citations.bib, as plain text."""

import re
import unicodedata
from functools import cache
from importlib.resources import files

_ACCENTS = {"~": "\u0303", '"': "\u0308", "`": "\u0300", "'": "\u0301"}


@cache
def _entries() -> dict[str, dict[str, str]]:
    text = (files("q2_micronet") / "citations.bib").read_text(encoding="utf-8")
    text = re.sub(r"\{\\(.)(\w)\}", lambda found: found[2] + _ACCENTS[found[1]], text)
    entries = re.findall(r"@\w+\{(\w+),\n(.*?)\n\}", unicodedata.normalize("NFC", text), re.DOTALL)
    return {
        key: {
            name: re.sub("[{}]", "", value) for name, value in re.findall(r"(\w+) = \{(.*)\}", body)
        }
        for key, body in entries
    }


def cited(key: str) -> str:
    """'Ha et al. 2020'."""
    entry = _entries()[key]
    surnames = [author.partition(",")[0] for author in entry["author"].split(" and ")]
    return (
        f"{' and '.join(surnames) if len(surnames) < 3 else surnames[0] + ' et al.'} "
        f"{entry['year']}"
    )


def reference(key: str) -> str:
    entry = _entries()[key]
    place = " ".join(filter(None, (entry["journal"], entry.get("volume"))))
    pages = f": {entry['pages'].replace('--', '-')}" if "pages" in entry else ""
    doi = f" doi:{entry['doi']}" if "doi" in entry else ""
    authors = entry["author"].replace(" and ", "; ")
    return f"{authors} ({entry['year']}). {entry['title']}. {place}{pages}.{doi}"
