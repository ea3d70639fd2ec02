"""Loads a file of workloads."""

import re
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any


def load(source: Path) -> dict[str, Any]:
    """The file becomes a real module, since Dynamo imports a function's module by its name."""
    # The prefix keeps a file such as fla.py from hiding the package of that name.
    name = "duel_workloads_" + re.sub(r"\W", "_", source.stem)
    loader = SourceFileLoader(name, str(source))
    module = sys.modules[name] = module_from_spec(ModuleSpec(name, loader))
    module.__file__ = str(source)
    loader.exec_module(module)
    workloads: dict[str, Any] = module.WORKLOADS
    return workloads
