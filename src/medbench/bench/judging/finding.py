"""What is found about a claim."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pandas as pd

from medbench.bench.judging.evidence import Evidence, Term
from medbench.bench.judging.growth import Growth
from medbench.bench.judging.terms import RIVAL
from medbench.bench.schema import Direction, Verdict, lead_of
from medbench.bench.sites import Site
from medbench.bench.study.statistics import Interval

SEVERITY = {"refuted": 0, "inconclusive": 1, "supported": 2}

Ground = Literal[
    "outgrows",  # the total or a site does
    "falls short",
    "keeps to it",
    "passes",  # it outgrows the formula, but only in the number of passes
    "doubtful site",
    "capped",  # it outgrows the formula, but only below a cap on what the culprit works on
    "unsteady",  # the bounds on the total's exponent hold both answers
    "no power",  # a term that would settle it could still hide
]


class Undecidable(Exception):
    """The rows cannot speak to the claim; the message says why."""


@dataclass(frozen=True)
class Judged:
    """An order along one direction."""

    verdict: Verdict
    ground: Ground
    evidence: Evidence
    degree: float  # of the order, along it
    terms: tuple[Term, ...] = ()  # that the verdict rests on or doubts, the most telling first
    rests_on_total: bool = False  # on its growth, which might yet stop
    cap: str = ""  # in words

    @property
    def direction(self) -> Direction:
        return self.evidence.total.direction

    @property
    def outgrown_degree(self) -> float:
        """A refuted upper bound's own, or the one below a lower bound that is supported."""
        return self.degree - 1 if self.ground == "keeps to it" else self.degree

    @property
    def total_is_steep(self) -> bool:
        """Whether it shows the growth, even if only a site is sure of it."""
        latest = self.evidence.total.growth.last_slope
        return self.rests_on_total or latest > self.outgrown_degree + RIVAL

    @property
    def seen_to(self) -> int:
        """The largest value of the direction's lead at which the growth was seen."""
        cells = self.evidence.total.cells if self.total_is_steep else self.terms[0].tally.cells
        return int(cells[lead_of(self.direction)].max())


class Culprit(NamedTuple):
    site: Site  # with all that is known of its place
    term: Term | None  # None if it was found as the greater part of the total

    @property
    def where(self) -> str | None:
        """The user's line or, if the work is under none of theirs, the library's."""
        if self.site.line:
            return self.site.line
        if self.term and self.term.tally.witness in ("lines", "bytes"):
            return self.site.under or None
        return None


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    interval: Interval = field(default=Interval(math.nan, math.nan, math.nan))
    notes: tuple[str, ...] = ()
    evidence: pd.Series | None = None  # by size for an exponent, else one value per instance
    growth: Growth | None = None
    # For an order:
    parts: tuple[Judged, ...] = ()  # the least favourable first
    unseen: tuple[Direction, ...] = ()  # those with too few sizes
    culprit: Culprit | None = None

    @property
    def where(self) -> str | None:
        return self.culprit.where if self.culprit else None

    @property
    def is_outgrown(self) -> bool:
        """Whether it refutes an upper bound."""
        return self.verdict == "refuted" and any(
            part.ground == "outgrows" for part in self.parts[:1]
        )
