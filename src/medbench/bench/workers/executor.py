"""What a schedule may ask of whatever runs its trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from pydantic import JsonValue

from medbench.bench.schema import Row, Trial
from medbench.bench.sites import CapSearch, Search


class Allowance(NamedTuple):
    """Seconds for each part of a trial. Zero leaves a part out."""

    timing: float = math.inf
    memory: float = 0
    instructions: float = 0  # with the loops among them
    lines: float = 0
    bytes_by_line: float = 0
    time_by_line: float = 0
    searching: float = 0
    search: Search | None = None
    cap_search: CapSearch | None = None
    leap: float = 0  # for the call of a trial that is not expected to finish
    making: float = math.inf  # for the user's code to make one input
    patience: float = math.inf  # a disturbed call is repeated if it is shorter than this
    keeps_heap: bool = False  # whether freed memory stays with the allocator
    watches_memory: bool = False  # for later trials: whether to note what the calls keep
    most_bytes: float = math.inf


class Executor(ABC):
    """Each trial leaves one row, whatever happens to it."""

    def __init__(self) -> None:
        self.machines: dict[str, dict[str, JsonValue]] = {}  # by id; those other than this one
        self.doing = ""  # the latest trial, in words

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def check_contenders(self) -> None:
        """Raise InputError for any that cannot be loaded."""

    @abstractmethod
    def run(self, trials: list[Trial], earlier: Iterable[Row]) -> Iterator[Row]:
        """Listed trials, in the order given. `earlier` are the rows that the run already has."""


class SteppingExecutor(Executor):
    """It also takes trials one at a time, so that each can be chosen from the last."""

    @abstractmethod
    def measure(self, trial: Trial, allowance: Allowance) -> Row:
        """The row also says what the trial cost: `spent`, `timing_spent` and `footprint`."""

    def prepare_to_count(self, trial: Trial) -> None:
        """Counting will be asked for later."""

    def stop_counting(self) -> None:
        """No more counting will be asked for."""
