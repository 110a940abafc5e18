"""What a kind of contender offers, so that a worker can measure it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import Any, Literal

from medbench.bench.measuring.task import Stage, Task
from medbench.bench.measuring.timing import Call, Lap, Timing
from medbench.bench.schema import Cell, Row

Purpose = Literal["warm-up", "time", "memory", "lines", "instructions"]  # of a call


class ContenderFault(Exception):
    """A contender misbehaved; the message is the row's reason."""


class MakerFault(Exception):
    """The user's code that makes inputs raised the exception that this is raised from."""


class NotInstalled(ContenderFault):
    """A contender's package or program is absent."""


class Runner(ABC):
    """One contender, on the inputs of one experiment."""

    is_foreign = True  # it is not medbench's own, so it may remember, leak or crash
    is_in_process = True  # so its memory and its lines can be traced

    @property
    def allocates_natively(self) -> bool:
        """Whether it may take memory that tracemalloc misses. Those that do not share a worker."""
        return True

    def validate(self) -> None:  # noqa: B027 (most have nothing to check)
        """Raise InputError for a contender that cannot work. None of its code may run."""

    # The rest is called in a worker.

    @abstractmethod
    def load(self) -> Runner:
        """Make it ready to run. Raises ContenderFault if it does not suit the experiment."""

    def source_files(self) -> list[str]:
        """Those whose lines count as the user's own, even if they are a library's."""
        return []

    def admit(self, at: Cell) -> int:
        """The bytes that a call is sure to need. Raises TooLarge before anything is allocated."""
        return 0

    def warm_up_group(self, at: Cell) -> Hashable:
        """Cells with the same answer share one warm-up call."""
        return None

    def hold_input(self, task: Task) -> int:
        """Make the input that the task's calls share, if they do. Returns its bytes."""
        return 0

    def preparation(self, task: Task) -> Stage | None:
        """The stage in which `prepared` is entered, if that is slow enough to need its own."""
        return None

    @abstractmethod
    def prepared(self, task: Task, purpose: Purpose) -> AbstractContextManager[Call]:
        """Set-up is off the clock. The call does all the work, and leaves none for later."""

    def completion(self, task: Task, purpose: Purpose, lap: Lap) -> Call | None:
        """Further work that the result of a call is charged for."""
        return None

    def compiled_count(self) -> int:
        """If a call raises this, its time includes compiling, and it is made again."""
        return 0

    def result_bytes(self, result: Any) -> int:
        return 0

    def scores(self, task: Task, timing: Timing) -> Row:
        """The problem's own measures of a trial. Raises ContenderFault for a senseless result."""
        return {}
