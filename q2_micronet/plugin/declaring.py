"""Register ordinary functions as actions.

A function's signature gives its views and defaults, and its docstring its title and description.
Each argument's type and help come from `arguments.SHARED` by name, unless the action has its own.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from qiime2.plugin import Citations, Plugin
from qiime2.sdk.util import is_semantic_type

from q2_micronet.plugin.arguments import SHARED, Argument
from q2_micronet.plugin.examples import usage

Function = TypeVar("Function", bound=Callable[..., Any])

_CITATIONS = Citations.load("citations.bib", package="q2_micronet")
_FIRST_ARGUMENT = {"output_dir": "visualizers", "ctx": "pipelines"}


class _Declaration(NamedTuple):
    function: Callable[..., Any]
    outputs: Mapping[str, Argument]
    own: Mapping[str, Argument]
    citations: Sequence[str]
    example: Mapping[str, Any] | None
    limit: str


class Actions:
    """The actions of one module."""

    def __init__(self) -> None:
        self._declared: list[_Declaration] = []

    def add(
        self,
        outputs: Mapping[str, Argument] | None = None,
        own: Mapping[str, Argument] | None = None,
        citations: Sequence[str] = (),
        example: Mapping[str, Any] | None = None,
        limit: str = "",
    ) -> Callable[[Function], Function]:
        """`example` holds the arguments of a usage example; `limit` ends the description."""

        def declare(function: Function) -> Function:
            parts = outputs or {}, own or {}, citations, example, limit
            self._declared.append(_Declaration(function, *parts))
            return function

        return declare

    def register(self, plugin: Plugin) -> None:
        for declaration in self._declared:
            _register(plugin, declaration)


def _register(plugin: Plugin, action: _Declaration) -> None:
    name, names = action.function.__name__, list(inspect.signature(action.function).parameters)
    kind = _FIRST_ARGUMENT.get(names[0], "methods")
    arguments = {n: action.own.get(n) or SHARED[n] for n in names if n not in _FIRST_ARGUMENT}
    inputs = {n: own for n, own in arguments.items() if is_semantic_type(own.type)}
    parts = {"input": inputs, "parameter": {n: a for n, a in arguments.items() if n not in inputs}}
    if action.outputs:
        parts["output"] = dict(action.outputs)
    entries: dict[str, Any] = {}
    for part, members in parts.items():
        entries[f"{part}s"] = {n: own.type for n, own in members.items()}
        entries[f"{part}_descriptions"] = {n: own.help for n, own in members.items()}
    if action.example is not None:
        outputs = list(action.outputs) or ["visualization"]
        entries["examples"] = {name: usage(name, action.example, outputs)}
    annotations = action.function.__annotations__
    if get_origin(annotations.get("return")) is tuple:  # QIIME 2 wants (A, B) for tuple[A, B].
        annotations["return"] = get_args(annotations["return"])
    title, _, description = (action.function.__doc__ or name).partition("\n")
    getattr(plugin, kind).register_function(
        function=action.function,
        name=title.removesuffix("."),
        description=" ".join([*description.split(), *action.limit.split()]),
        citations=[_CITATIONS[key] for key in action.citations],
        **entries,
    )
