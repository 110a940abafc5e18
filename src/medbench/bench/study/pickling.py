"""Send the user's code to a worker as an object."""

import annotationlib
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType, FunctionType, LazyImportType
from typing import Any, TypeAliasType

import cloudpickle


def pickled(target: object, by_value: str | None) -> bytes:
    """The module `by_value` goes along: a worker may be unable to import it, as under pytest."""
    with ExitStack() as stack, io.BytesIO() as file:
        if by_value and by_value not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[by_value])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[by_value])
        _Pickler(file).dump(target)
        return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which a verdict needs
            return _code_in_file, (*self.dispatch_table[CodeType](value), value.co_filename)
        if isinstance(value, LazyImportType):  # a function's global that it has not used yet
            return _reduce_lazy_import(value)
        if isinstance(value, annotationlib.ForwardRef):  # it holds all its module's globals
            return annotationlib.ForwardRef, (value.__forward_arg__,)
        if isinstance(value, TypeAliasType) and value.__module__ == "__main__":
            return annotationlib.ForwardRef, (value.__name__,)  # a worker could not import it
        if isinstance(value, FunctionType) and not _can_evaluate_annotations(value):
            with _annotations_as_text(value):
                return super().reducer_override(value)
        return super().reducer_override(value)


def _can_evaluate_annotations(function: FunctionType) -> bool:
    try:
        annotationlib.get_annotations(function)
    except Exception:  # they are the user's own expressions
        return False
    return not function.__type_params__  # their bounds are evaluated later still


@contextmanager
def _annotations_as_text(function: FunctionType) -> Iterator[None]:
    """cloudpickle would evaluate them, and they may mean something to a type checker alone."""
    annotate = function.__annotate__
    function.__annotations__ = annotationlib.get_annotations(
        function, format=annotationlib.Format.STRING
    )
    try:
        yield
    finally:
        function.__annotate__ = annotate


def _reduce_lazy_import(pending: LazyImportType) -> Any:
    name = repr(pending).split("'")[1]  # it has no attribute for this
    package = f"{name.partition('.')[0]}."
    submodules = sorted({name, *(each for each in sys.lazy_modules if each.startswith(package))})
    try:
        return _with_lazy_submodules, (pending.resolve(), submodules)
    except Exception:  # the call may never use it
        return _import_lazily, (name,)


def _import_lazily(name: str) -> object:
    names: dict[str, object] = {}
    exec(f"lazy import {name}", names)  # it is allowed only at the top of a module
    return names[name.partition(".")[0]]


def _with_lazy_submodules(imported: object, names: list[str]) -> object:
    """`lazy import a.b` gives the package a, which must know to fetch b."""
    for name in names:
        _import_lazily(name)
    return imported


def _code_in_file(make: Callable[..., CodeType], arguments: tuple[Any], file: str) -> CodeType:
    return make(*arguments).replace(co_filename=file)
