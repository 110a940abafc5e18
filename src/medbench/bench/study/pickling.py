"""Send the user's code to a worker as an object."""

import annotationlib
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType, FunctionType, LazyImportType
from typing import Any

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
            return _itself, (value.resolve(),)
        if isinstance(value, annotationlib.ForwardRef):  # it holds all its module's globals
            return annotationlib.ForwardRef, (value.__forward_arg__,)
        try:
            return super().reducer_override(value)
        except NameError:  # an annotation names what only a type checker imports
            if not isinstance(value, FunctionType):
                raise
            with _annotations_as_text(value):
                return super().reducer_override(value)


@contextmanager
def _annotations_as_text(function: FunctionType) -> Iterator[None]:
    annotate = function.__annotate__
    function.__annotations__ = annotationlib.get_annotations(
        function, format=annotationlib.Format.STRING
    )
    try:
        yield
    finally:
        function.__annotate__ = annotate


def _itself(value: object) -> object:
    return value


def _code_in_file(make: Callable[..., CodeType], arguments: tuple[Any], file: str) -> CodeType:
    return make(*arguments).replace(co_filename=file)
