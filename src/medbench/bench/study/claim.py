"""A claim: a statistic over rows, and the range or order that its author gives for it."""

import math
from typing import Any, Self

from pydantic import Field, PrivateAttr, model_validator

from medbench.bench.schema import Direction, Measure, Schema, Verdict
from medbench.bench.study.base import Model, Names
from medbench.bench.study.order import Order
from medbench.bench.study.order_text import parse
from medbench.bench.study.statistics import STATISTICS
from medbench.errors import InputError, unknown

Setting = dict[str, int | float | str]  # a part of an experiment's grid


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


class Claim(Range):
    """With several experiments, algorithms or settings, it must hold for each."""

    text: str = ""
    source: str = ""
    experiment: Names | None = None  # may be left out when the study has only one
    algorithm: Names | None = None  # all of the experiment's, if left out
    statistic: str = "order"
    measure: str = Field(alias="metric")
    order: str | None = None
    variable: str = ""  # of an exponent; the size, if left out
    baseline: str | None = None
    where: Setting = {}
    control: Setting | None = None
    counting: Range | None = None
    expected: Verdict | None = None
    _schema: Schema = PrivateAttr()
    _formula: Order | None = PrivateAttr(default=None)
    _unreadable: str = PrivateAttr(default="")

    @model_validator(mode="after")
    def _fits_its_statistic(self) -> Self:
        if self.statistic not in STATISTICS:
            raise unknown("statistic", self.statistic, STATISTICS)
        statistic, has_order = STATISTICS[self.statistic], self.order is not None
        if (self.statistic == "order") != has_order:
            raise ValueError("give either an order, or a statistic and a range")
        if has_order and not self.is_open:
            raise ValueError("an order takes no range")
        if (self.is_open and not has_order) or (self.counting and self.counting.is_open):
            raise ValueError("give a range: at_least, above, at_most or below")
        if statistic.is_paired and not (self.baseline or self.control):
            raise ValueError(f"a {self.statistic} needs a baseline algorithm or a control setting")
        if self.control and not statistic.is_paired:
            raise ValueError("control goes with a difference or a ratio")
        if self.control and not self.control.keys() <= self.where.keys():
            raise ValueError("where must set what control changes")
        if self.baseline and not statistic.contrast:
            raise ValueError("baseline goes with a difference, a ratio or a share")
        if statistic.is_counted != (self.counting is not None):
            raise ValueError(
                "a share, and only a share, needs counting = { below = … } or the like"
            )
        return self

    def read_with(self, schema: Schema, grows_in_size: bool) -> Self:
        """A copy whose names mean the measures and variables of its study's problem."""
        variable = self.variable or schema.size
        if self.measure not in schema.measures:
            raise unknown("metric", self.measure, schema.measures)
        if variable not in schema.variables:
            raise unknown("variable", variable, schema.variables)
        where = _checked(self.where, schema)
        control = _checked(self.control, schema) if self.control else None
        claim = self.model_copy(update={"variable": variable, "where": where, "control": control})
        claim._schema = schema
        if self.order is not None:
            judges_size = grows_in_size and schema.size not in where
            try:
                claim._formula = parse(self.order, schema, judges_size)
            except InputError as error:
                claim._unreadable = str(error)
        if fixed := sorted(claim.swept & where.keys()):
            raise ValueError(f"an {self.statistic} in {fixed[0]} cannot fix {fixed[0]}")
        return claim

    @property
    def formula(self) -> Order | None:
        return self._formula

    @property
    def unreadable(self) -> str:
        """Why its order cannot be read. A new study is refused, but a stored run must open."""
        return self._unreadable

    @property
    def measured(self) -> Measure:
        return self._schema.measures[self.measure]

    @property
    def directions(self) -> list[Direction]:
        """Those in which it is about growth."""
        if self.formula:
            return self.formula.directions
        return [] if STATISTICS[self.statistic].summarise else [(self.variable,)]

    @property
    def swept(self) -> set[str]:
        return {name for direction in self.directions for name in direction}

    @property
    def wording(self) -> str:
        return self.text or f"{self.statistic_text()}: {self.range_text()}"

    def range_text(self) -> str:
        return self.order or super().range_text()

    def statistic_text(self) -> str:
        text = f"{self.statistic} of {self.measured.title}"
        if self.counting:
            text = f"share of runs with {self.measured.title} {self.counting.range_text()}"
        elif self.statistic == "exponent":
            text += f" in {self.variable}"
        subject = " and ".join(self.algorithm or [])
        if self.baseline:
            sign = "−" if STATISTICS[self.statistic].contrast == "-" else "/"
            subject += f" {sign} {self.baseline}"
        if subject:
            text += f", {subject}"
        if self.where:
            text += f" at {_words(self.where)}"
        if self.control:
            text += f" against {_words(self.control)}"
        return text


def _checked(setting: Setting, schema: Schema) -> Setting:
    """In the order and the types of the axes. The size may also be "smallest" or "largest"."""
    for name in setting:
        if name not in schema.axes:
            raise unknown("axis", name, schema.axes)
    checked: Setting = {}
    for name in (name for name in schema.axes if name in setting):
        level, kind = setting[name], schema.axes[name].type
        if name == schema.size and level in ("smallest", "largest"):
            checked[name] = level
        elif isinstance(level, str) or kind(level) != level:
            raise ValueError(f"{name} cannot be {level!r}")
        else:
            checked[name] = kind(level)
    return checked


def _words(setting: Setting) -> str:
    return ", ".join(f"{name} = {level}" for name, level in setting.items())
