"""What each witness saw along one direction, and the terms in it that outgrow a formula."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from medbench.bench.judging import thresholds
from medbench.bench.judging.curves import Case, Curve, curves_of, paths
from medbench.bench.judging.terms import outgrowing
from medbench.bench.schema import Direction, Schema, steps_along
from medbench.bench.sites import TIME, Site, Witness

WITNESSES: dict[str, tuple[Witness, ...]] = {  # the sites that speak for each measure
    "seconds": ("lines", "loops", "calls"),
    "cpu_seconds": ("lines", "loops", "calls"),
    "instructions": ("loops", "calls"),
    "peak_bytes": ("bytes",),
}
Formula = Callable[[pd.DataFrame], np.ndarray]  # its value in each of some cells


@dataclass(frozen=True)
class Tally:
    """Exact curves over the same cells: one for each site of a witness, or a count's total."""

    witness: str  # or the name of the count
    cells: pd.DataFrame
    sizes: np.ndarray
    sites: dict[str, Site]  # as they were in the largest cell
    values: np.ndarray  # a row for each site


class Term(NamedTuple):
    """A part of one site's cost."""

    tally: Tally
    key: str
    exponent: float
    low: float
    high: float
    amount: float  # in the largest cell that was counted
    is_sure: bool

    @property
    def site(self) -> Site:
        return self.tally.sites[self.key]

    @property
    def values(self) -> np.ndarray:
        return self.tally.values[list(self.tally.sites).index(self.key)]

    @property
    def share(self) -> float:
        return self.site.share * self.amount / self.site.value

    def least_cost(self, size: float) -> float:
        """In bytes for memory, and otherwise in seconds, if it goes on growing."""
        is_memory = self.tally.witness in ("bytes", "peak_bytes")
        unit = 1 if is_memory else thresholds.LOOP_TURN
        return unit * self.amount * (size / self.tally.sizes[-1]) ** self.exponent


@dataclass(frozen=True)
class Evidence:
    total: Curve
    tallies: tuple[Tally, ...]
    beside: tuple[Evidence, ...] = ()  # the same, at other values of the claim's other variables

    def terms_above(self, degree: float, formula: Formula) -> list[Term]:
        """Those that outgrow a formula of this degree, and were not seen to stop."""
        found = []
        for tally in self.tallies:
            allowed = formula(tally.cells)
            busy, keys = thresholds.BUSY_SITE * allowed[-1], list(tally.sites)
            for each in outgrowing(tally.sizes, tally.values, allowed, busy):
                exponents = degree + each.excess, degree + each.low, degree + each.high
                found.append(Term(tally, keys[each.curve], *exponents, each.amount, each.is_sure))
        growth = self.total.growth
        if growth.last_slope <= degree + thresholds.STEADY_DRIFT:
            return [term for term in found if not self.has_slowed(term)]
        if growth.low > degree + thresholds.MARGIN:  # the total goes on, if not quite as steeply
            return found
        # A steep last step may be noise, so it keeps such a term in doubt and no more.
        return [it._replace(is_sure=False) if self.has_slowed(it) else it for it in found]

    def has_slowed(self, term: Term) -> bool:
        """Had it gone on, it alone would have cost more than a larger call did in all."""
        sizes, levels = self.total.levels
        if self.total.measured.nature == "count" or sizes[-1] <= term.tally.sizes[-1]:
            return False
        return term.least_cost(sizes[-1]) > levels[-1]

    def has_counted(self, *witnesses: str | None) -> bool:
        """Whether any of these saw enough sizes for a higher term to show."""
        counted = (len(each.sizes) for each in self.tallies if each.witness in witnesses)
        return max(counted, default=0) >= thresholds.COUNTED_SIZES

    @property
    def has_counted_the_work(self) -> bool:
        """For a time. Counts speak only for the code that ran while they were taken."""
        has_loops = self.has_counted("loops") and not self.uncounted_lines
        return has_loops or self.has_counted(self.total.measured.counted_by)

    @cached_property
    def uncounted_lines(self) -> list[str]:
        """The user's lines that ran at some size, but not early enough for loops to show growth."""
        loops = next((each for each in self.tallies if each.witness == "loops"), None)
        early: set[str] = set()
        later: dict[str, None] = {}
        for size, sites in zip(self.total.sizes, self.total.rows.by_site, strict=True):
            if loops and isinstance(sites, dict):
                ran = [it.line for name in ("lines", TIME) for it in sites.get(name, {}).values()]
                if size <= loops.sizes[-3]:  # a site is doubted after two steep steps
                    early.update(ran)
                else:
                    later |= dict.fromkeys(ran)
        return [line for line in later if line not in early] if early else []

    def per_pass(self, passes: str) -> Evidence:
        rows, columns = self.total.rows, [self.total.measure, *self.total.measured.corroborated_by]
        total = replace(
            self.total, rows=rows.assign(**{c: rows[c] / rows[passes] for c in columns})
        )
        tallies = (
            replace(each, values=each.values / each.cells[passes].to_numpy(float))
            for each in self.tallies
        )
        return Evidence(total, tuple(tallies))


def evidence_along(
    schema: Schema,
    rows: pd.DataFrame,
    measure: str,
    count: str | None,
    direction: Direction,
    free: tuple[str, ...],
) -> Iterator[Evidence]:
    """For each case. `count` names a measure that counts the same work as a time."""
    tallies: dict[Case, list[Tally]] = {}
    for witness in WITNESSES.get(measure, ()):
        having = rows[[isinstance(sites, dict) and witness in sites for sites in rows.by_site]]
        for case, (part, *_) in (
            paths(schema, having, direction, free).items() if len(having) else ()
        ):
            tallies.setdefault(case, []).append(_of_sites(witness, part, direction))
    if count and not set(direction) & set(schema.measures[count].blind_to):
        for case, (curve, *_) in curves_of(schema, rows, count, direction, free).items():
            tallies.setdefault(case, []).append(_of_total(curve))
    for case, (curve, *others) in curves_of(schema, rows, measure, direction, free).items():
        beside = tuple(Evidence(each, _own_tally(each)) for each in others)
        yield Evidence(curve, (*tallies.get(case, []), *_own_tally(curve)), beside)


def _own_tally(curve: Curve) -> tuple[Tally, ...]:
    return () if curve.measured.nature == "time" else (_of_total(curve),)


def steepest_term(evidence: Evidence) -> Term | None:
    """With no claim: of the sites that surely outgrow the total, the largest with a line."""
    degree, direction = round(2 * evidence.total.growth.exponent) / 2, evidence.total.direction
    terms = evidence.terms_above(degree, lambda at: steps_along(direction, at).to_numpy() ** degree)
    sure = (term for term in terms if term.is_sure and term.key)
    return max(sure, key=lambda term: (bool(term.site.line), term.share), default=None)


def _of_sites(witness: Witness, rows: pd.DataFrame, direction: Direction) -> Tally:
    sizes, firsts = np.unique(steps_along(direction, rows), return_index=True)
    cells = rows.iloc[firsts]
    by_cell: list[dict[str, Site]] = [sites[witness] for sites in cells.by_site]
    values = [[each[key].value if key in each else 0 for each in by_cell] for key in by_cell[-1]]
    return Tally(witness, cells, sizes, by_cell[-1], np.array(values, float))


def _of_total(curve: Curve) -> Tally:
    sizes, levels = curve.levels
    return Tally(curve.measure, curve.cells, sizes, {"": Site(levels[-1], 1)}, levels[None])
