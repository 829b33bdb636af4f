"""Installed as `qiime2.py` beside the rachis wheel, which lacks the conda distribution's alias."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class Alias:
    """Imports `qiime2.x` as the very module `rachis.x`, so that no class exists twice."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.startswith("qiime2.") else None

    def create_module(self, spec: ModuleSpec) -> None:
        """The default module will do, as it is replaced."""

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace("qiime2", "rachis", 1))


sys.meta_path.insert(0, Alias())
sys.modules[__name__] = importlib.import_module("rachis")
