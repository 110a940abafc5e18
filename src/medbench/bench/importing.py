"""Fetch the Python object that a study names."""

import inspect
import pickle
import sys
from functools import reduce
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from medbench.bench.study.contender import Contender, is_code
from medbench.clustering.contenders.runner import ContenderFault, NotInstalled


def target_of(entrant: Contender) -> Any:
    sys.dont_write_bytecode = True  # a cached copy can outlive a quick edit
    module, name = entrant.location
    try:
        if entrant.pickled:
            return pickle.loads(entrant.pickled)
        imported = _import(module, entrant.home)
    except ModuleNotFoundError as error:
        raise NotInstalled(f"{error.name} is not installed") from None
    try:
        target = reduce(getattr, name.split("."), imported)
    except AttributeError:
        raise ContenderFault(f"{module} has no {name!r}") from None
    if not is_code(target):
        raise ContenderFault(f"{name} in {module} is not a function or a class")
    return target


def parameters_of(target: Any) -> set[str]:
    try:
        return set(inspect.signature(target).parameters)
    except (TypeError, ValueError):  # written in C
        return set()


def _import(module: str, home: Path) -> ModuleType:
    if not module.endswith(".py"):
        sys.path.insert(0, str(home))
        return import_module(module)
    path = home / module
    spec = util.spec_from_file_location(path.stem, path)
    if not (path.is_file() and spec and spec.loader):
        raise ContenderFault(f"there is no file {module}")
    sys.path.insert(0, str(path.parent))
    imported = util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, imported)  # pickle and dataclasses look it up there
    spec.loader.exec_module(imported)
    return imported
