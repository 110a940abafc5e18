"""What a worker is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from medbench.bench.schema import Cell, Row
from medbench.bench.study.contender import Contender


@dataclass(frozen=True)
class Entry:
    """A contender, with the fingerprint that its code had when the run began."""

    name: str
    entrant: Contender
    fingerprint: str


@dataclass(frozen=True)
class Task:
    entry: Entry
    dataset: str
    metric: str
    at: Cell
    data_seed: int
    start_seed: int
    threads: int
    timeout: float
    grace: float  # extra seconds for a contender's first call, which may compile
    patience: float  # a disturbed call is repeated if it is shorter than this
    steadies_allocator: bool
    measures_memory: bool
    expected_bytes: int
    quality: bool
    silhouette: bool
    keep_labels: bool
    keep_points: bool


class Stage(NamedTuple):
    """What a worker does next, and how long that may take."""

    name: str
    seconds: float
    is_warm_up: bool = False


@dataclass(frozen=True)
class Failure:
    cause: Literal["contender", "timeout", "slow start", "too large", "not installed", "machine"]
    reason: str
    traceback: str | None = None
    stderr: str | None = None


@dataclass(frozen=True)
class Reply:
    values: Row = field(default_factory=dict)
    failure: Failure | None = None
