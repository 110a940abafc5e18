"""What a worker is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from medbench.bench.schema import Cell, Row
from medbench.bench.study.contender import Contender

STDERR_TAIL = 2000  # characters of it that a failure keeps


@dataclass(frozen=True, kw_only=True)
class Task:
    experiment: str
    algorithm: str
    contender: Contender
    at: Cell
    replicate: int
    input_seed: int
    start_seed: int  # for the contender's own random choices
    threads: int
    timeout: float
    grace: float  # extra seconds for a contender's first call, which may compile
    making_seconds: float  # allowed for the user's code to make one input
    patience: float  # a disturbed call is repeated if it is shorter than this
    keeps_heap: bool  # whether freed memory stays with the allocator
    measures_memory: bool
    expected_bytes: int
    most_bytes: float  # that the worker and its children may hold
    is_under_valgrind: bool = False


class Stage(NamedTuple):
    """What a worker does next, and how long that may take."""

    name: str
    seconds: float
    overrun: Cause = "timeout"  # the cause to give if it takes longer
    is_ours: bool = False  # medbench's own work, such as compiling, which no budget cuts short


PREPARING = Stage("preparing", 600, is_ours=True)
LOADING = Stage("loading", 60)

Cause = Literal[
    "contender",
    "timeout",
    "slow start",
    "slow input",
    "too large",
    "out of memory",
    "not installed",
    "machine",
]


@dataclass(frozen=True)
class Failure:
    cause: Cause
    reason: str
    traceback: str | None = None
    stderr: str | None = None


@dataclass(frozen=True)
class Reply:
    values: Row = field(default_factory=dict)
    failure: Failure | None = None
