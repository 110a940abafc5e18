"""A claim: a statistic over rows, and the range or order that its author gives for it."""

import math
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, create_model, model_validator

from medbench.bench.schema import AXES, MEASURES, VARIABLES, Verdict
from medbench.bench.study.order import Order, parse
from medbench.bench.study.statistics import STATISTICS
from medbench.clustering.datasets.spec import Model, Names
from medbench.errors import unknown


class Range(Model):
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if None not in (self.at_least, self.above) or None not in (self.at_most, self.below):
            raise ValueError("give each end of the range once")
        if self.floor > self.ceiling:
            raise ValueError("the range is empty")
        return self

    @property
    def is_open(self) -> bool:
        return (self.floor, self.ceiling) == (-math.inf, math.inf)

    @property
    def floor(self) -> float:
        return next(end for end in (self.at_least, self.above, -math.inf) if end is not None)

    @property
    def ceiling(self) -> float:
        return next(end for end in (self.at_most, self.below, math.inf) if end is not None)

    def clears_floor(self, value: Any) -> Any:
        return value >= self.floor if self.above is None else value > self.floor

    def clears_ceiling(self, value: Any) -> Any:
        return value <= self.ceiling if self.below is None else value < self.ceiling

    def judge(self, low: float, high: float) -> Verdict:
        """The one rule: an interval inside the range supports, and one outside it refutes."""
        if self.clears_floor(low) and self.clears_ceiling(high):
            return "supported"
        if not self.clears_floor(high) or not self.clears_ceiling(low):
            return "refuted"
        return "inconclusive"

    def range_text(self) -> str:
        if self.at_least is not None and self.at_most is not None:
            return f"{self.at_least:g} to {self.at_most:g}".replace("-", "−")
        ends = {"≥": self.at_least, ">": self.above, "≤": self.at_most, "<": self.below}
        return " and ".join(f"{sign} {end:.10g}" for sign, end in ends.items() if end is not None)


_LEVELS: dict[str, Any] = {name: (axis.type | None, None) for name, axis in AXES.items()}


class Setting(create_model("Levels", __base__=Model, **_LEVELS)):  # type: ignore[misc]
    """A part of an experiment's grid."""

    n: int | Literal["smallest", "largest"] | None = None

    def chosen(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def text(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.chosen().items())


class Claim(Range):
    """With several experiments, algorithms or values of k, it must hold for each."""

    text: str = ""
    source: str = ""
    experiment: Names | None = None  # may be left out when the study has only one
    algorithm: Names | None = None  # all of the experiment's, if left out
    statistic: str = "order"
    measure: str = Field(alias="metric")
    order: str | None = None
    variable: str = "n"
    baseline: str | None = None
    where: Setting = Setting()
    control: Setting | None = None
    counting: Range | None = None
    expected: Verdict | None = None

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for kind, name, known in (
            ("statistic", self.statistic, STATISTICS),
            ("metric", self.measure, MEASURES),
            ("variable", self.variable, VARIABLES),
        ):
            if name not in known:
                raise unknown(kind, name, known)
        return self

    @model_validator(mode="after")
    def _fits_its_statistic(self) -> Self:
        statistic, fixed = STATISTICS[self.statistic], self.where.chosen().keys()
        if (self.statistic == "order") != (self.formula is not None):
            raise ValueError("give either an order, or a statistic and a range")
        if self.formula and not self.is_open:
            raise ValueError("an order takes no range")
        if (self.is_open and not self.formula) or (self.counting and self.counting.is_open):
            raise ValueError("give a range: at_least, above, at_most or below")
        if statistic.is_paired and not (self.baseline or self.control):
            raise ValueError(f"a {self.statistic} needs a baseline algorithm or a control setting")
        if self.control and not statistic.is_paired:
            raise ValueError("control goes with a difference or a ratio")
        if self.control and not self.control.chosen().keys() <= fixed:
            raise ValueError("where must set what control changes")
        if self.baseline and not statistic.contrast:
            raise ValueError("baseline goes with a difference, a ratio or a share")
        if statistic.is_counted != (self.counting is not None):
            raise ValueError(
                "a share, and only a share, needs counting = { below = … } or the like"
            )
        for name in self.swept & fixed:
            raise ValueError(f"an {self.statistic} in {name} cannot fix {name}")
        return self

    @cached_property
    def formula(self) -> Order | None:
        return None if self.order is None else parse(self.order)

    @property
    def swept(self) -> set[str]:
        """The variables whose growth it is about."""
        if self.formula:
            return {name for direction in self.formula.directions for name in direction}
        return set() if STATISTICS[self.statistic].summarise else {self.variable}

    @property
    def wording(self) -> str:
        return self.text or f"{self.statistic_text()}: {self.range_text()}"

    def range_text(self) -> str:
        return self.order or super().range_text()

    def statistic_text(self) -> str:
        subject, title = " and ".join(self.algorithm or []), MEASURES[self.measure].title
        if self.baseline:
            subject += (
                f" {'−' if STATISTICS[self.statistic].contrast == '-' else '/'} {self.baseline}"
            )
        text = f"{self.statistic} of {title}"
        if self.counting:
            text = f"share of runs with {title} {self.counting.range_text()}"
        elif self.statistic == "exponent":
            text += f" in {self.variable}"
        where = f" at {self.where.text()}" if self.where.chosen() else ""
        control = f" against {self.control.text()}" if self.control else ""
        return f"{text}{', ' * bool(subject)}{subject}{where}{control}"
