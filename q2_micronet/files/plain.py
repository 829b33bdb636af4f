"""Dataclasses to and from the lists and dicts that JSON holds, by their type annotations."""

from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

_fields = cache(get_type_hints)


def to_plain(value: Any) -> Any:
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {name: to_plain(entry) for name, entry in value.items()}
    return [to_plain(entry) for entry in value] if isinstance(value, tuple | list) else value


def from_plain(kind: Any, value: Any) -> Any:
    """Raises ValueError unless the value has exactly the form of `kind`."""
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    outer, inner = get_origin(kind), get_args(kind)
    if outer is UnionType and inner[1] is NoneType:
        return None if value is None else from_plain(inner[0], value)
    if outer is tuple and isinstance(value, list):
        return tuple(from_plain(inner[0], entry) for entry in value)
    if (outer is Literal and value in inner) or outer is type(value):
        return value
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        fields = _fields(kind)
        try:
            return kind(**{name: from_plain(fields[name], entry) for name, entry in value.items()})
        except (KeyError, TypeError) as error:
            raise ValueError(f"These are not the fields of {kind.__name__}.") from error
    raise ValueError(f"{value!r} is not of the type {kind}.")
