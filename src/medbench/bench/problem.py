"""How a problem plugs in. It names its variables, makes inputs of given sizes, and scores results.

Clustering is one problem. A user's `--input` function is another, with no score.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from medbench.bench.measuring.runner import Runner
from medbench.bench.measuring.task import Task
from medbench.bench.schema import LARGEST, Cell, Direction, Row, Trial
from medbench.bench.study.base import Content
from medbench.bench.study.contender import Code
from medbench.bench.study.model import Study

if TYPE_CHECKING:  # workers import this module
    import pandas as pd

FIRST_SIZE = 16  # of automatic sizes: small enough to show the fixed cost


class DataFacts(BaseModel):
    """What run.json keeps of a file of data."""

    values: str  # a digest
    labels: str | None
    read: str  # what was read, in words


@dataclass(frozen=True, kw_only=True)
class Inputs(ABC):
    """The inputs of one experiment. Each worker gets a copy."""

    name: str  # in the column `dataset`
    maker: Code | None = None  # the user's code that makes them, if any does

    @abstractmethod
    def runner(self, contender: Any) -> Runner:
        """For one of the study's contenders, not yet loaded."""

    @abstractmethod
    def seeds(self, study_seed: int, trial: Trial) -> tuple[int, int]:
        """Of the input, and of the contender's own random choices."""

    def facts(self) -> DataFacts | None:
        return None

    def against_reference(self, trial: Trial, row: Row, reference: Callable[[], Row]) -> Row:
        """Further measures of a finished trial. `reference` fetches `measure_reference`'s."""
        return {}

    def measure_reference(self, task: Task) -> Row:
        """In a worker: measures of the input itself, which are taken once for all contenders."""
        return {}

    # The rest guides automatic sizes.

    def first_size(self, at: Cell, direction: Direction) -> int:
        """Where to start doubling the size, alone or in step with another variable."""
        return FIRST_SIZE

    def doubling_sizes(self, at: Cell) -> list[int]:
        first = self.first_size(at, ())
        return [first << step for step in range((LARGEST // first).bit_length())]

    def largest(self, variable: str) -> int:
        return LARGEST

    @property
    def least_held_size(self) -> int:
        """At which to sweep another variable, however slow the calls there are."""
        return FIRST_SIZE

    @property
    def end_of_sizes(self) -> str:
        """Why there is no size beyond `doubling_sizes`."""
        return f"the limit on any size is {LARGEST:,}"


class Problem(ABC):
    """How a study of one problem is read and fitted to its inputs."""

    study_type: type[Study]
    flags: tuple[str, ...] = ()  # its own, besides those for its axes

    @abstractmethod
    def declare(self, content: Content, experiment: Content, home: Path) -> None:
        """Spell out in `content` what the experiment names in short. `home` is for its paths."""

    def override(self, content: Content, experiment: Content, flags: Content) -> None:
        """Apply its own flags to an experiment, once the common flags are in it."""
        experiment |= {name: flags[name] for name in self.flags if name in flags}

    @abstractmethod
    def fitted(self, study: Any) -> tuple[Study, dict[str, Inputs]]:
        """The study with all its defaults filled in, and the inputs of each experiment."""

    def upgraded(
        self, format_version: int, study: Any, trials: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """An old run's trials in today's terms, and the columns that trials.csv keeps as stored."""
        return trials, trials[[]]


ProblemOf = Callable[[Content], Problem]  # tells from a study's content which problem it is about


def seed_of(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:16])
