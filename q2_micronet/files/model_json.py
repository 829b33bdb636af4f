"""model.json: a network's record as strict JSON, with a version."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, get_type_hints

from q2_micronet.files.delimited import KINDS, fault, read_text
from q2_micronet.files.plain import from_plain, to_plain
from q2_micronet.messages import Note
from q2_micronet.record import Origin, Record

FORMAT_VERSION = 2
#: The entry that gives each TSV file's number of rows and its columns' kinds.
TABLES = "tables"

_ENTRIES = {
    name: kind for name, kind in get_type_hints(Record).items() if name not in ("origin", "others")
}
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*"|(NaN|Infinity)')


def as_model(record: Record) -> dict[str, Any]:
    """The entries of model.json. What a network lacks has none."""
    model = {"format_version": FORMAT_VERSION, "notes": [], "differential": record.differential}
    for name in _ENTRIES:
        if (value := getattr(record, name)) not in (None, (), {}):
            model[name] = to_plain(value)
    if record.origin:
        origin = to_plain(record.origin)
        chosen = record.selection.penalty if record.selection else None
        model["recipe"] = origin.pop("settings") | {"chosen_penalty": chosen} | origin
    return model | {name: entry for name, entry in record.others.items() if name not in model}


def as_record(model: dict[str, Any]) -> Record:
    """From a checked model of the current version. An entry of another form is kept as it is."""
    others, entries = dict(model), {}
    del others["format_version"]
    for name in _ENTRIES.keys() & others.keys():
        with suppress(ValueError):
            entries[name] = from_plain(_ENTRIES[name], others[name])
            del others[name]
    settings = dict(others.get("recipe", {}))
    settings.pop("chosen_penalty", None)
    origin = {name: settings.pop(name) for name in ("sources", "group_network") if name in settings}
    with suppress(ValueError):
        entries["origin"] = from_plain(Origin, origin | {"settings": settings})
        del others["recipe"]
    return Record(**entries, others=others)


def to_json(value: Any) -> str:
    """One line of strict JSON. Arrays become lists; NaN and infinity, which JSON lacks, null."""
    options: dict[str, Any] = {"ensure_ascii": False, "default": lambda array: array.tolist()}
    try:
        return json.dumps(value, allow_nan=False, **options)
    except ValueError:
        return to_json(json.loads(json.dumps(value, **options), parse_constant=lambda _: None))


def write_model(model: dict[str, Any], path: Path) -> None:
    # An entry to a line: `indent` would give every ID a line, and is several times slower.
    entries = ",\n".join(f"  {to_json(name)}: {to_json(value)}" for name, value in model.items())
    path.write_bytes(f"{{\n{entries}\n}}\n".encode())


def read_model(path: Path) -> dict[str, Any]:
    text = read_text(path)
    model = _parse(path, text)

    def refuse(name: str, problem: str) -> ValueError:
        line = text.count("\n", 0, max(text.find(f'"{name}":'), 0)) + 1
        return fault(path, line, f"{name} {problem}")

    version = model.get("format_version") if isinstance(model, dict) else None
    if type(version) is not int or version < 1:
        raise refuse("format_version", f"is missing or no version. Set it to {FORMAT_VERSION}.")
    if version > FORMAT_VERSION:
        raise refuse(
            "format_version",
            f"is {version}, but this q2-micronet reads only up to version {FORMAT_VERSION}. "
            "Upgrade q2-micronet.",
        )
    problem = malformed_entry(model)
    if problem:
        raise refuse(*problem)
    return model


def _parse(path: Path, text: str) -> Any:
    def refuse_constant(name: str) -> None:
        found = next(match for match in _STRING_OR_CONSTANT.finditer(text) if match[1])
        raise json.JSONDecodeError(f"{name} is not allowed", text, found.start())

    try:
        return json.loads(text, parse_constant=refuse_constant)
    except json.JSONDecodeError as error:
        problem = f"this is not valid JSON ({error.msg}). Correct it, or copy the whole file again."
        raise fault(path, error.lineno, problem) from None


def malformed_entry(model: dict[str, Any]) -> tuple[str, str] | None:
    """The first entry that is not of the form that later actions rely on, and its remedy."""
    forms = {
        "method": (isinstance(model.get("method"), str), "the method's name, as text"),
        "weight": (isinstance(model.get("weight", ""), str), "a sentence"),
        "notes": (_are_notes(model), "it as it was exported, or leave it out"),
        "recipe": (isinstance(model.get("recipe", {}), dict), "an object of settings"),
        TABLES: (_are_tables(model.get(TABLES, {})), "it as it was exported, or leave it out"),
    }
    for name, (valid, form) in forms.items():
        if not valid:
            return name, f"is {'malformed' if name in model else 'missing'}. Give {form}."
    return None


def _are_notes(model: dict[str, Any]) -> bool:
    notes = model.get("notes", [])
    try:
        if model["format_version"] == 1:
            return all((type(own["message"]), type(own["ids"])) == (str, list) for own in notes)
        from_plain(tuple[Note, ...], notes)
    except (ValueError, TypeError, KeyError):
        return False
    return True


def _are_tables(tables: Any) -> bool:
    return isinstance(tables, dict) and all(
        isinstance(table, dict)
        and isinstance(table.get("rows"), int)
        and isinstance(table.get("columns"), dict)
        and all(kind in KINDS for kind in table["columns"].values())
        for table in tables.values()
    )
