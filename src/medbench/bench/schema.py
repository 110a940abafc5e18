"""Every axis and measure, declared once. The store, claims, fits, tables and figures read this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_type_hints

if TYPE_CHECKING:  # the command reads this module at start-up
    import pandas as pd

Status = Literal["ok", "timeout", "skipped", "error"]
Verdict = Literal["supported", "refuted", "inconclusive"]
Nature = Literal["time", "memory", "count"]  # decides how much drift a growth fit allows for
Row = dict[str, Any]  # a line of trials.jsonl
LARGEST = 100_000_000  # on any axis
BOUND_LIMIT = 20_000  # n, for a gap; `lower_bound` itself takes any


@dataclass(frozen=True)
class Axis:
    title: str
    key: str  # in a study, and as a flag
    type: type = int  # a count from 1, which an order may name, or a share from 0 to 1


class Cell(NamedTuple):
    """A point of an experiment's grid. None leaves an axis as the data has it."""

    n: Annotated[int, Axis("points", "sizes")]
    k: Annotated[int, Axis("clusters", "k")]
    d: Annotated[int | None, Axis("dimensions", "d")] = None
    noise: Annotated[float | None, Axis("share of noise", "noise", float)] = None


AXES: dict[str, Axis] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Cell, include_extras=True).items()
}
VARIABLES = [name for name, axis in AXES.items() if axis.type is int]


class Trial(NamedTuple):
    experiment: str
    algorithm: str
    at: Cell
    replicate: int

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Trial":
        at = Cell._make(map(row.get, AXES))
        return cls(row["experiment"], row["algorithm"], at, row["replicate"])

    def row(self) -> Row:
        names = {"experiment": self.experiment, "algorithm": self.algorithm}
        return names | self.at._asdict() | {"replicate": self.replicate}

    @property
    def curve(self) -> "Trial":
        """What trials that differ only in n and replicate have in common."""
        return self._replace(at=self.at._replace(n=0), replicate=0)


TRIAL = ["experiment", "algorithm", *AXES, "replicate"]


@dataclass(frozen=True)
class Measure:
    title: str
    type: type = float
    unit: str = ""
    better: Literal["lower", "higher"] | None = "lower"
    nature: Nature = "count"
    fitted: bool = False  # it gets a growth curve
    sampled: bool = False  # it may be too dear to take in every replicate
    reported: bool = False  # it is the contender's own word
    tolerance: float | None = None  # a worsening that `compare` flags: a ratio, if lower is better
    derive: "Callable[[pd.DataFrame], pd.Series] | None" = None  # from the others; not stored

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


def _time(title: str, **rest: Any) -> Measure:
    return Measure(title, unit="s", nature="time", **rest)


def _over(top: str, bottom: str) -> "Callable[[pd.DataFrame], pd.Series]":
    return lambda rows: rows[top] / rows[bottom].where(rows[bottom] > 0)


SLOWER = 1.3  # the tolerance for effort, which `compare --threshold` replaces
MEASURES = {
    "seconds": _time("time", fitted=True, tolerance=SLOWER),
    "cpu_seconds": _time("processor time"),
    "distance_seconds": _time("time on distances", reported=True),
    "init_seconds": _time("time on the start", reported=True),
    "iterate_seconds": _time("time in passes", reported=True),
    "iterations": Measure("passes", int, fitted=True, reported=True),
    "converged": Measure("convergence", bool, better="higher", reported=True),
    "operations": Measure("operations", int, fitted=True, reported=True, tolerance=SLOWER),
    "iterate_operations": Measure("operations in passes", int, reported=True),
    "peak_bytes": Measure("peak memory", int, "bytes", nature="memory", fitted=True, sampled=True),
    "cost": Measure("cost", tolerance=1.01),
    "rand": Measure("Rand index", better="higher"),
    "ari": Measure("adjusted Rand index", better="higher", tolerance=0.02),
    "lower_bound": Measure("lower bound", better=None),
    "gap": Measure("gap to the optimum"),
    "squared_cost": Measure("squared cost"),
    "relaxation": Measure("relaxation", better=None, reported=True),
    "silhouette": Measure("silhouette", better="higher"),
    "clusters": Measure("clusters found", int, better=None),
    "noise_share": Measure("share called noise", better=None),
    "instructions": Measure("instructions", int, fitted=True, sampled=True, tolerance=SLOWER),
    "disturbed": Measure("disturbance", bool),
    "probe_seconds": _time("time of a fixed probe"),
    "seconds_per_iteration": _time(
        "time per pass", fitted=True, derive=_over("iterate_seconds", "iterations")
    ),
    "operations_per_iteration": Measure(
        "operations per pass", fitted=True, derive=_over("iterate_operations", "iterations")
    ),
    "cost_over_relaxation": Measure("cost ÷ relaxation", derive=_over("cost", "relaxation")),
}
STORED = {name: measure for name, measure in MEASURES.items() if not measure.derive}
