"""Call a function, or run a command, on an input that is made anew for every call."""

import gc
import inspect
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from medbench.bench.importing import require_arguments, source_files, target_of
from medbench.bench.inputs.lazy import finish
from medbench.bench.inputs.maker import arguments_of, defaults_of, make
from medbench.bench.measuring.command import Command
from medbench.bench.measuring.runner import ContenderFault, MakerFault, Purpose, Runner
from medbench.bench.measuring.task import PREPARING, Stage, Task
from medbench.bench.measuring.timing import Call, Timing
from medbench.bench.problem import seed_of
from medbench.bench.schema import Cell, Row
from medbench.bench.study.contender import Code, Contender, is_users_file
from medbench.errors import InputError

# A first call pays for new pages, which has been seen to make it five times as slow, and the
# processor's clock is coarse below a few milliseconds.
REMEMBERED_SPEED_UP, LEAST_TELLING_SECONDS = 20, 0.005


class MadeInputRunner(Runner):
    def __init__(self, contender: Contender, maker: Code, variables: list[str]) -> None:
        self._contender, self._maker_code, self._variables = contender, maker, variables
        self._calls: Counter[tuple[int, Purpose]] = Counter()

    def load(self) -> Runner:
        self._maker = target_of(self._maker_code)
        return self

    def preparation(self, task: Task) -> Stage:
        seconds = min(task.making_seconds, max(PREPARING.seconds, task.timeout))
        return Stage("the making of its input", seconds, overrun="slow input")

    def _next_arguments(self, task: Task, purpose: Purpose) -> list[Any]:
        """Each call has a seed of its own, and every contender meets them in the same order.

        The counts of one trial share a seed, since a search for a line takes their differences.
        """
        key = task.input_seed, purpose
        if purpose != "instructions":
            self._calls[key] += 1
        if hasattr(self._maker, "cache_clear"):  # or it would hand out an input that was changed
            self._maker.cache_clear()
        try:
            return arguments_of(make(self._maker, task.at, seed_of(*key, self._calls[key])))
        except Exception as error:
            raise MakerFault from error


class InputFunctionRunner(MadeInputRunner):
    def validate(self) -> None:
        if not (self._contender.pickled or all(self._contender.location)):
            raise InputError("a function is written file.py:name or package.module:name")

    def load(self) -> Runner:
        self._function = target_of(self._contender)
        if not callable(self._function):
            raise ContenderFault("it cannot be called; with an input, name one of its methods")
        self._first_seconds: dict[Cell, float] = {}
        self._remembered: set[Cell] = set()
        self._caches: list[Any] = []
        return super().load()

    def source_files(self) -> list[str]:
        return source_files(self._function)

    @contextmanager
    def prepared(self, task: Task, purpose: Purpose) -> Iterator[Call]:
        arguments = self._next_arguments(task, purpose)
        options, results = deepcopy(self._contender.options), []
        if purpose == "warm-up":
            how = "its maker returns one value; for several, return a tuple"
            if (count := len(arguments)) != 1:
                how = f"its maker's tuple is spread over {count}; to keep it whole, return (value,)"
            require_arguments(self._function, arguments, options, how)
        misses = {cache: cache.cache_info().misses for cache in self._caches}

        def call() -> None:
            results.append(self._function(*arguments, **options))  # it is freed off the clock
            finish(results[0])

        try:
            yield call
        finally:
            arguments.clear()
            results.clear()
        for cache in self._caches:
            # One that a call adds to depends on the input. Others hold things such as a model.
            if cache.cache_info().misses > misses[cache]:
                cache.cache_clear()
        gc.collect()  # or the inputs of earlier calls pile up, and a later call pays to free them
        if purpose == "warm-up":
            self._caches = _own_caches(self._function)
            gc.freeze()  # all the libraries are in by now, and need not be searched again

    def scores(self, task: Task, timing: Timing) -> Row:
        """None. But a function that remembers an input, and meets it again, cannot be timed."""
        first = self._first_seconds.setdefault(task.at, timing.first.cpu_seconds or 0)
        later = timing.typical.cpu_seconds or 0
        is_suspect = first > max(LEAST_TELLING_SECONDS, REMEMBERED_SPEED_UP * later)
        if is_suspect and self._repeats_its_input(task.at):
            self._remembered.add(task.at)
            if len(self._remembered) > 1:  # once may be a late import, or compiling
                raise ContenderFault(
                    f"it was {first / max(later, 1e-9):,.0f} times as fast on an input that it had "
                    "seen before, so it seems to remember; have the maker draw each input from rng"
                )
        return {}

    def _repeats_its_input(self, at: Cell) -> bool:
        one, other = (arguments_of(make(self._maker, at, seed)) for seed in (0, 1))
        try:
            return pickle.dumps(one) == pickle.dumps(other)
        except Exception:  # pickling runs the user's own methods
            return False


def _own_caches(function: Any) -> list[Any]:
    """The function, and whatever else in the user's own files, that `functools` memoises."""
    memoised = type(lru_cache(print))

    def is_theirs(cache: Any) -> bool:
        code = getattr(inspect.unwrap(cache), "__code__", None)
        return cache is function or bool(code and is_users_file(code.co_filename))

    return [each for each in gc.get_objects() if type(each) is memoised and is_theirs(each)]


class InputCommandRunner(MadeInputRunner):
    is_in_process = False

    def load(self) -> Runner:
        self._command = Command(self._contender, ["{data}"], self._variables)
        self._command.require_program()
        return super().load()

    @contextmanager
    def prepared(self, task: Task, purpose: Purpose) -> Iterator[Call]:
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data")
            if self._command.reads_data:
                data.write_bytes(_as_bytes(self._next_arguments(task, purpose)))
            values = defaults_of(self._maker) | self._contender.options | dict(task.at)
            values |= {"seed": task.start_seed % 2**31, "threads": task.threads}
            yield partial(self._command.run, values | {"data": data}, Path(folder), purpose)


def _as_bytes(arguments: list[Any]) -> bytes | bytearray | memoryview:
    made = arguments[0] if len(arguments) == 1 else tuple(arguments)
    if isinstance(made, str):
        return made.encode(errors="surrogateescape")
    if isinstance(made, bytes | bytearray | memoryview):
        return made
    raise ContenderFault(f"a command's input must be text or bytes, not {type(made).__name__}")
