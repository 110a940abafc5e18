"""What is found about a claim."""

import math
from dataclasses import dataclass, field

import pandas as pd

from medbench.bench.judging.growth import Growth
from medbench.bench.judging.slopes import Slope
from medbench.bench.schema import Direction, Verdict
from medbench.bench.study.statistics import Interval

SEVERITY = {"refuted": 0, "inconclusive": 1, "supported": 2}


class Undecidable(Exception):
    """The rows cannot speak to the claim; the message says why."""


@dataclass(frozen=True)
class Curve:
    """One measure as some variables double, with the other axes held."""

    direction: Direction
    measure: str
    rows: pd.DataFrame
    slope: Slope

    @property
    def sizes(self) -> pd.Series:
        return self.rows[self.direction[0]]

    @property
    def name(self) -> str:
        names = " and ".join(self.direction)
        return f"{names} together" if len(self.direction) > 1 else names

    @property
    def span(self) -> str:
        return ", ".join(
            f"{v} = {self.rows[v].min():,} to {self.rows[v].max():,}" for v in self.direction
        )


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    interval: Interval = field(default=Interval(math.nan, math.nan, math.nan))
    notes: tuple[str, ...] = ()
    evidence: pd.Series | None = None  # by size for an exponent, else one value per instance
    growth: Growth | None = None
    curves: tuple[Curve, ...] = ()  # for an order
