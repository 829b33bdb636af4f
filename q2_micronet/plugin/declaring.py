"""Build an action's Python signature and its registration from one list of arguments.

QIIME 2 wants each argument's type, view, default and help in four places. Here they stand once.
"""

import linecache
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from qiime2.plugin import Citations, Plugin
from qiime2.sdk.util import is_semantic_type

from q2_micronet.plugin.examples import usage

REQUIRED = object()

_CITATIONS = Citations.load("citations.bib", package="q2_micronet")


@dataclass(frozen=True)
class Argument:
    name: str
    type: Any
    view: Any
    default: Any
    help: str

    def but(self, **changes: Any) -> "Argument":
        return replace(self, **changes)


class Output(NamedTuple):
    name: str
    type: Any
    view: Any
    help: str


@dataclass(frozen=True)
class Action:
    """A method, unless `kind` says otherwise. `run` takes the arguments by keyword."""

    id: str
    run: Callable[..., Any]
    title: str
    description: str
    arguments: Sequence[Argument]
    outputs: Sequence[Output] = ()
    kind: str = "method"
    citations: Sequence[str] = ()
    #: The arguments of its usage example; see `examples.usage`. Hidden actions have none.
    example: Mapping[str, Any] | None = None

    def register(self, plugin: Plugin) -> None:
        inputs = [argument for argument in self.arguments if is_semantic_type(argument.type)]
        parameters = [a for a in self.arguments if not is_semantic_type(a.type)]
        entries: dict[str, Any] = {
            "inputs": {argument.name: argument.type for argument in inputs},
            "parameters": {argument.name: argument.type for argument in parameters},
            "input_descriptions": {argument.name: argument.help for argument in inputs},
            "parameter_descriptions": {argument.name: argument.help for argument in parameters},
            "citations": [_CITATIONS[key] for key in self.citations],
        }
        if self.kind != "visualizer":
            entries["outputs"] = [(output.name, output.type) for output in self.outputs]
            entries["output_descriptions"] = {output.name: output.help for output in self.outputs}
        if self.example is not None:
            names = [output.name for output in self.outputs] or ["visualization"]
            entries["examples"] = {self.id: usage(self.id, self.example, names)}
        getattr(plugin, f"{self.kind}s").register_function(
            function=self._function(), name=self.title, description=self.description, **entries
        )

    def _function(self) -> Callable[..., Any]:
        """A function with real parameters, since the framework rewrites their signature."""
        first = {"method": [], "visualizer": ["output_dir"], "pipeline": ["ctx"]}[self.kind]
        arguments = sorted(self.arguments, key=lambda argument: argument.default is not REQUIRED)
        names = [argument.name for argument in arguments]
        passed = ", ".join(first + [f"{name}={name}" for name in names])
        source = f"def {self.id}({', '.join(first + names)}):\n    return run({passed})\n"
        origin = f"<micronet {self.id}>"
        linecache.cache[origin] = len(source), None, source.splitlines(keepends=True), origin
        scope: dict[str, Any] = {"run": self.run}
        exec(compile(source, origin, "exec"), scope)
        function = scope.pop(self.id)
        function.__module__ = __name__
        function.__defaults__ = tuple(a.default for a in arguments if a.default is not REQUIRED)
        if self.kind != "pipeline":
            views = tuple(output.view for output in self.outputs)
            function.__annotations__ = {
                **dict.fromkeys(first, str),
                **{argument.name: argument.view for argument in arguments},
                "return": views[0] if len(views) == 1 else views or None,
            }
        return function
