"""Read a maker's signature, and call it. This runs the user's code, so it happens in a worker."""

import ast
import hashlib
import inspect
import itertools
import os
import random
import textwrap
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from numbers import Real
from types import CodeType
from typing import Any

import numpy as np

from medbench.bench.importing import signature_of, target_of
from medbench.bench.measuring.runner import ContenderFault
from medbench.bench.schema import LARGEST, Cell, Row
from medbench.bench.study.contender import Code, name_of

RNG = "rng"
ENDLESS = (itertools.count, itertools.cycle, itertools.repeat)


def describe_code(code: Code, reserved: Collection[str]) -> Row:
    os.chdir(code.home)
    return describe(target_of(code), reserved)


def describe(function: Callable[..., Any], reserved: Collection[str]) -> Row:
    """The fields of a `Maker`.

    A parameter is left to its default if it has a `reserved` name, or if the default shows that it
    counts nothing, as a fraction or a word does.
    """
    variables: list[str] = []
    required, defaults = [], {}
    for each in _parameters(function):
        may_count = each.default is each.empty or each.default is None or _is_whole(each.default)
        if each.name == RNG or not may_count:
            continue
        if each.name in reserved:
            if each.default is each.empty or not variables:
                raise ContenderFault(
                    f"medbench uses the name {each.name} itself; rename that parameter"
                )
            continue
        variables.append(each.name)
        if each.default is each.empty:
            required.append(each.name)
        elif _is_whole(each.default) and 0 < each.default <= LARGEST:
            defaults[each.name] = int(each.default)
    if not variables:
        raise ContenderFault(
            "it needs a parameter for the size, as in def make(n, rng), and its signature is "
            f"({', '.join(map(str, signature_of(function).parameters.values()))})"
        )
    digest = hashlib.sha256(_source(function).encode()).hexdigest()[:16]
    return {"variables": variables, "required": required, "defaults": defaults, "digest": digest}


def make(function: Callable[..., Any], at: Cell, seed: int) -> Any:
    """The global generators are seeded too, for a maker that draws from them."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    given, by_place, by_name = {**at, RNG: np.random.default_rng(seed)}, [], {}
    for each in _parameters(function):
        if each.kind is each.POSITIONAL_ONLY:
            by_place.append(given.get(each.name, each.default))
        elif each.name in given:
            by_name[each.name] = given[each.name]
    return function(*by_place, **by_name)


def defaults_of(function: Callable[..., Any]) -> Row:
    return {
        each.name: each.default for each in _parameters(function) if each.default is not each.empty
    }


def arguments_of(made: Any) -> list[Any]:
    """A tuple is spread."""
    return [*map(_without_pending_work, made if isinstance(made, tuple) else [made])]


def _without_pending_work(made: Any) -> Any:
    """A generator, a `map` or the like is run now, or its work would be charged to the target.

    Other iterators, such as files, have methods that the target may need.
    """
    is_plain = isinstance(made, Iterator) and type(made).__module__ in ("builtins", "itertools")
    return iter(list(made)) if is_plain and not isinstance(made, ENDLESS) else made


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        parameters = signature_of(function).parameters.values()
    except TypeError, ValueError:
        raise ContenderFault("its parameters cannot be read; wrap it in a function") from None
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _is_whole(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer()


def _source(function: Callable[..., Any]) -> str:
    """Without comments or layout. It is only the name where there is no definition to read."""
    if isinstance(function, partial):
        bound = [*function.args, *function.keywords.items()]
        return _source(function.func) + repr([each for each in bound if " at 0x" not in repr(each)])
    if name_of(function) != "lambda":  # a lambda's line may hold other code too
        with suppress(OSError, TypeError, SyntaxError):
            return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    code = getattr(function, "__code__", None)
    return _compiled_form(code) if code else name_of(function)


def _compiled_form(code: CodeType) -> str:
    constants = [
        _compiled_form(each) if isinstance(each, CodeType) else each for each in code.co_consts
    ]
    return repr((code.co_code, code.co_names, constants))
