"""Read a maker's signature, and call it. This runs the user's code, so it happens in a worker."""

import ast
import hashlib
import inspect
import os
import random
import textwrap
from collections.abc import Callable, Collection
from functools import partial
from numbers import Integral
from types import GeneratorType
from typing import Any

import numpy as np

from medbench.bench.importing import target_of
from medbench.bench.measuring.runner import ContenderFault
from medbench.bench.schema import LARGEST, Cell, Row
from medbench.bench.study.contender import Code, name_of

RNG = "rng"


def describe_code(code: Code, reserved: Collection[str]) -> Row:
    os.chdir(code.home)
    return describe(target_of(code), reserved)


def describe(function: Callable[..., Any], reserved: Collection[str]) -> Row:
    """The fields of a `Maker`. A parameter with a `reserved` name is left to its default."""
    variables: list[str] = []
    required, defaults = [], {}
    for each in _parameters(function):
        if each.name == RNG:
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
        elif _is_count(each.default):
            defaults[each.name] = int(each.default)
    if not variables:
        raise ContenderFault("it needs a parameter for the size, as in def make(n, rng)")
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


def arguments_of(made: Any) -> list[Any]:
    """A tuple is spread. A generator is run now, or its work would be charged to the target."""
    parts = made if isinstance(made, tuple) else [made]
    return [iter(list(each)) if isinstance(each, GeneratorType) else each for each in parts]


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise ContenderFault("its parameters cannot be read; wrap it in a function") from None
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and 0 < int(value) <= LARGEST


def _source(function: Callable[..., Any]) -> str:
    """Without comments or layout. It is only the name where there is no definition to read."""
    if isinstance(function, partial):
        bound = [*function.args, *function.keywords.items()]
        return _source(function.func) + repr([each for each in bound if " at 0x" not in repr(each)])
    if name_of(function) == "lambda":  # its line may hold other code too
        return "lambda"
    try:
        return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    except (OSError, TypeError, SyntaxError):
        return name_of(function)
