"""Fetch the Python object that a study names."""

import annotationlib
import inspect
import os
import pickle
import sys
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from medbench.bench.measuring.runner import ContenderFault, NotInstalled
from medbench.bench.study.contender import Code, is_code


def target_of(code: Code) -> Any:
    sys.dont_write_bytecode = True  # a cached copy can outlive a quick edit
    module, name = code.location
    try:
        if code.pickled:
            return pickle.loads(code.pickled)
        imported = _import(module, code.home)
    except ModuleNotFoundError as error:
        raise NotInstalled(f"{error.name} is not installed") from None
    try:
        target = reduce(getattr, name.split("."), imported)
    except AttributeError:
        raise ContenderFault(f"{module} has no {name!r}") from None
    if not is_code(target):
        raise ContenderFault(f"{name} in {module} is not a function or a class")
    return target


def source_files(target: Any) -> list[str]:
    """Where a function, a class or an instance's class is written, if that is in Python."""
    target = inspect.unwrap(getattr(target, "func", target))  # a partial, or a decorated function
    if not (inspect.isroutine(target) or inspect.isclass(target)):
        target = type(target)
    try:
        return [inspect.getfile(target)]
    except TypeError, OSError:
        return []


def signature_of(target: Any, follow_wrapped: bool = True) -> inspect.Signature:
    """Its annotations are left as text, since they may name what only a type checker imports."""
    return inspect.signature(
        target, follow_wrapped=follow_wrapped, annotation_format=annotationlib.Format.STRING
    )


def parameters_of(target: Any) -> set[str]:
    try:
        return set(signature_of(target).parameters)
    except TypeError, ValueError:  # written in C
        return set()


def _import(module: str, home: Path) -> ModuleType:
    if not module.endswith(".py"):
        sys.path.insert(0, str(home))
        return import_module(module)
    if not (home / module).is_file():
        raise ContenderFault(f"there is no file {module}")
    return _import_file(Path(os.path.normpath(home / module)))


@cache  # a target and its input's maker must share their file's classes and globals
def _import_file(path: Path) -> ModuleType:
    spec = util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    sys.path.insert(0, str(path.parent))
    known = sys.modules.get(path.stem)
    if known and getattr(known, "__file__", None) == str(path):  # another file has imported it
        return known
    imported = util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, imported)  # pickle and dataclasses look it up there
    try:
        spec.loader.exec_module(imported)
    except BaseException:
        if sys.modules[path.stem] is imported:
            del sys.modules[path.stem]
        raise
    return imported


def require_arguments(
    function: Any, arguments: Sequence[object], options: Mapping[str, object], how: str
) -> None:
    """A call that does not fit the signature has no traceback, so say `how` it is called."""
    try:
        signature = signature_of(function, follow_wrapped=False)
    except TypeError, ValueError:  # written in C
        return
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        names = ", ".join(signature.parameters)
        raise ContenderFault(f"it takes ({names}), but {how}: {error}") from None
