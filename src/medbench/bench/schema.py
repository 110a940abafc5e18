"""The columns of a trial's row. A problem declares its axes and measures once, in a `Schema`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:  # the command reads this module at start-up
    import pandas as pd

Status = Literal["ok", "timeout", "skipped", "error"]
Verdict = Literal["supported", "refuted", "inconclusive"]
Nature = Literal["time", "memory", "count"]  # decides how much drift a growth fit allows for
Row = dict[str, Any]  # a line of trials.jsonl
# The variables that double at each step. One that is named twice doubles twice, so along
# ("n", "n", "k") n grows as k².
Direction = tuple[str, ...]
LARGEST = 100_000_000  # on any axis
FEWEST_SIZES = 4  # for a verdict on growth
SLOWER = 1.3  # the tolerance for effort, which `compare --threshold` replaces


@dataclass(frozen=True)
class Axis:
    """A dimension of an experiment's grid. One of whole numbers is a variable of orders."""

    title: str
    key: str  # in a study, and as a flag
    type: type = int  # int for a count from 1, or float for a share from 0 to 1
    first: int = 2  # where automatic sizes start it, if nothing else sets it
    times_below_size: int = 0  # automatic sizes keep it this far below the first variable
    is_within_size: bool = False  # it can never exceed the first variable, as k cannot exceed n


@dataclass(frozen=True)
class Measure:
    title: str
    type: type = float
    unit: str = ""
    better: Literal["lower", "higher"] | None = "lower"
    nature: Nature = "count"
    fitted: bool = False  # it gets a growth curve, a column of the growth table and a figure
    is_detail: bool = False  # its curve is listed in the report's details alone
    figure: str = ""  # the name of its figure, if not its title
    is_per_pass: bool = False
    sampled: bool = False  # it may be too slow to take in every replicate
    reported: bool = False  # it is the contender's own word
    tolerance: float | None = None  # a worsening that `compare` flags: a ratio, if lower is better
    lapse: str = ""  # for a flag: what `compare` calls the trials in which it has come on
    counted_by: str | None = None  # for a time: the contender's own count of the same work
    writes: str | None = None  # for a time: the memory that is written within it
    blind_to: tuple[str, ...] = ()  # for a count: variables whose work it leaves out
    derive: Callable[[pd.DataFrame], pd.Series] | None = None  # from the others; not stored

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def corroborated_by(self) -> list[str]:
        """The measures that can show a time's growth to be work and not drift, the best first."""
        return [name for name in (self.counted_by, self.writes) if name]


def time_measure(title: str, **rest: Any) -> Measure:
    return Measure(title, unit="s", nature="time", **rest)


COMMON_MEASURES = {  # of every problem
    "seconds": time_measure("time", fitted=True, tolerance=SLOWER, writes="written_bytes"),
    "cpu_seconds": time_measure("processor time", writes="written_bytes"),
    "peak_bytes": Measure(
        "peak memory", int, "bytes", nature="memory", fitted=True, figure="memory", sampled=True
    ),
    "instructions": Measure("instructions", int, fitted=True, sampled=True, tolerance=SLOWER),
    "disturbed": Measure("disturbance", bool),
    "probe_seconds": time_measure("time of a fixed probe"),
    "written_bytes": Measure("written memory", int, "bytes", nature="memory", sampled=True),
}


def lead_of(direction: Direction) -> str:
    """The variable in which growth along it is told: the slowest, and the last of equals."""
    return min(reversed(direction), key=direction.count)


def steps_along(direction: Direction, at: Any) -> Any:
    """A size that doubles at each step, for a cell or for each row of a frame."""
    lead = lead_of(direction)
    return at[lead] ** (1 / direction.count(lead))


class Cell(Mapping[str, Any]):
    """A point of an experiment's grid: the level of each axis that is set, the size first."""

    __slots__ = ("_levels",)

    def __init__(self, /, **levels: Any) -> None:
        self._levels = {name: level for name, level in levels.items() if level is not None}

    def __getitem__(self, axis: str) -> Any:
        return self._levels[axis]

    def __iter__(self) -> Iterator[str]:
        return iter(self._levels)

    def __len__(self) -> int:
        return len(self._levels)

    def __hash__(self) -> int:
        return hash(frozenset(self._levels.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and self._levels == other._levels

    def __repr__(self) -> str:
        return f"Cell(**{self._levels})"

    @property
    def size(self) -> int:
        return next(iter(self._levels.values()))

    def replace(self, /, **levels: Any) -> Cell:
        return Cell(**self._levels | levels)

    def with_size(self, size: int) -> Cell:
        return self.replace(**{next(iter(self._levels)): size})


class Trial(NamedTuple):
    experiment: str
    algorithm: str
    at: Cell
    replicate: int

    def row(self) -> Row:
        names = {"experiment": self.experiment, "algorithm": self.algorithm}
        return {**names, **self.at, "replicate": self.replicate}

    @property
    def curve(self) -> Trial:
        """What trials that differ only in size and replicate have in common."""
        return self._replace(at=self.at.with_size(0), replicate=0)


@dataclass(frozen=True)
class Schema:
    """The store, claims, fits, tables and figures all read this."""

    axes: Mapping[str, Axis]  # the first is the size, such as n
    measures: Mapping[str, Measure]
    passes: str | None = None  # the measure that counts the passes of an improving loop

    @cached_property
    def size(self) -> str:
        return next(iter(self.axes))

    @cached_property
    def variables(self) -> list[str]:
        return [name for name, axis in self.axes.items() if axis.type is int]

    @cached_property
    def stored_measures(self) -> dict[str, Measure]:
        return {name: measure for name, measure in self.measures.items() if not measure.derive}

    @property
    def growth_measures(self) -> list[str]:
        """Those that the growth table and the figures show."""
        return [name for name, each in self.measures.items() if each.fitted and not each.is_detail]

    @property
    def instance_columns(self) -> list[str]:
        """What the algorithms of an experiment have in common."""
        return [*self.axes, "replicate"]

    @property
    def trial_columns(self) -> list[str]:
        return ["experiment", "algorithm", *self.instance_columns]

    def other_axes(self, *names: str) -> list[str]:
        return [name for name in self.axes if name not in names]

    def trial_of(self, row: Mapping[str, Any]) -> Trial:
        at = Cell(**{name: row.get(name) for name in self.axes})
        return Trial(row["experiment"], row["algorithm"], at, row["replicate"])

    def describe(self, at: Mapping[str, Any]) -> str:
        """Such as "n = 1,024, k = 3", for a cell or a row."""
        return ", ".join(f"{name} = {at[name]:,.0f}" for name in self.variables if at.get(name))
