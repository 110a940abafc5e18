"""Send the user's code to a worker as an object."""

import io
import sys
from collections.abc import Callable
from contextlib import ExitStack
from types import CodeType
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
    """It keeps the name of each function's file, which cloudpickle drops and a verdict needs."""

    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, CodeType):
            return super().reducer_override(value)
        return _code_in_file, (*self.dispatch_table[CodeType](value), value.co_filename)


def _code_in_file(make: Callable[..., CodeType], arguments: tuple[Any], file: str) -> CodeType:
    return make(*arguments).replace(co_filename=file)
