"""What a schedule may ask of whatever runs its trials."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from pydantic import JsonValue

from medbench.bench.schema import Row, Trial


class Allowance(NamedTuple):
    """Seconds for each part of a trial. Zero leaves out memory or instructions."""

    timing: float = math.inf
    memory: float = 0
    instructions: float = 0
    making: float = math.inf  # for the user's code to make one input
    patience: float = math.inf  # a disturbed call is repeated if it is shorter than this
    keeps_heap: bool = False  # whether freed memory stays with the allocator


class Executor(ABC):
    """Each trial leaves one row, whatever happens to it."""

    def __init__(self) -> None:
        self.machines: dict[str, dict[str, JsonValue]] = {}  # by id; those other than this one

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

    def can_count(self, experiment: str, algorithm: str) -> bool:
        """Whether its instructions can be counted."""
        return False

    def prepare_to_count(self, trial: Trial) -> None:
        """Counting will be asked for later."""

    def stop_counting(self) -> None:
        """No more counting will be asked for."""
