"""Judge an order of growth, along each direction in which it could fail."""

from dataclasses import replace

import numpy as np
import pandas as pd

from medbench.bench.judging import reasons, thresholds
from medbench.bench.judging.culprit import culprit_of, most_telling
from medbench.bench.judging.curves import Curve, curves_of
from medbench.bench.judging.evidence import Evidence, Formula, Term, evidence_along
from medbench.bench.judging.finding import SEVERITY, Finding, Judged
from medbench.bench.judging.growth import Growth, end_of_steep_growth
from medbench.bench.schema import Direction, Schema, lead_of, steps_along
from medbench.bench.study.order import Order
from medbench.bench.study.statistics import Interval


def judge_order(
    schema: Schema, order: Order, measure: str, rows: pd.DataFrame, count: str | None
) -> Finding:
    """`count` names a measure that counts the same work as a time."""
    for name in order.subtracted - {schema.size}:
        rows = rows[rows[schema.size] >= thresholds.LEAST_SPAN * rows[name]]
    finding = _judge_rows(schema, order, measure, rows, count)
    rests_on_growth = finding.is_outgrown or (finding.verdict == "supported" and order.bounds_below)
    stops: dict[str, float] = {}
    if rests_on_growth or finding.verdict == "inconclusive":
        stops = _where_growth_stopped(order, measure, rows)
    if stops:  # the smaller sizes show another method, whatever their witnesses say
        later = rows[(rows[list(stops)] >= pd.Series(stops)).all(axis=1)]
        finding = _judge_rows(schema, order, measure, later, count)
    if finding.is_outgrown:
        finding = replace(finding, culprit=culprit_of(finding.parts[0], rows))
    return replace(finding, notes=tuple(reasons.of_order(order, measure, finding, stops)))


def _judge_rows(
    schema: Schema, order: Order, measure: str, rows: pd.DataFrame, count: str | None
) -> Finding:
    judged: dict[Direction, list[Judged]] = {}

    def along(direction: Direction) -> list[Judged]:
        if direction not in judged:
            found = evidence_along(schema, rows, measure, count, direction, order.variables)
            judged[direction] = [_judge_case(order, each, rows) for each in found]
        return judged[direction]

    unseen = []
    for direction in order.directions:
        alone = order.stand_ins(direction)
        if set(alone) <= set(order.directions) and alone:  # they give the power, and this looks on
            judged[direction] = [part for part in along(direction) if part.ground != "no power"]
        elif not along(direction):
            unseen += [each for each in alone or [direction] if not along(each)]
    parts = [part for each in judged.values() for part in each]
    parts.sort(key=_gravity)
    finding = Finding("inconclusive", parts=tuple(parts), unseen=tuple(dict.fromkeys(unseen)))
    if not parts:
        return finding
    verdict = "inconclusive" if unseen and parts[0].verdict == "supported" else parts[0].verdict
    return replace(finding, verdict=verdict, interval=_interval(parts[0]))


def _where_growth_stopped(order: Order, measure: str, rows: pd.DataFrame) -> dict[str, float]:
    """For each variable in which the total outgrew the order, and then levelled off."""
    stops = {}
    for name in order.variables:
        degree = order.degree((name,))
        if order.bounds_below:  # then it is a stop at the next order down that matters
            degree -= 1
        by_case = curves_of(order.schema, rows, measure, (name,), order.variables)
        for fullest, *_ in by_case.values():
            if size := end_of_steep_growth(*fullest.levels, fullest.growth, degree):
                stops[name] = size
    return stops


def _judge_case(order: Order, evidence: Evidence, rows: pd.DataFrame) -> Judged:
    """By its fullest curve, unless another outgrows the order."""
    fullest = _judge(order, evidence, rows)
    others = (_judge(order, each, rows) for each in evidence.beside if fullest.ground != "outgrows")
    return next((part for part in others if part.ground == "outgrows"), fullest)


def _judge(order: Order, evidence: Evidence, rows: pd.DataFrame) -> Judged:
    sides = []
    if order.bounds_above:
        above = _at_most(order, evidence)
        if above.verdict == "refuted" and (spare := _spare(order, evidence.total, rows)):
            above = _at_most(order, evidence, spare)
        if above.verdict == "refuted" and _passes_explain(order, evidence):
            above = replace(above, verdict="inconclusive", ground="passes")
        sides.append(above)
    if order.bounds_below:  # first, since its support rests on growth that might stop
        sides.insert(0, _at_least(order, evidence))
    return min(sides, key=_gravity)


def _gravity(part: Judged) -> tuple[int, bool]:
    return SEVERITY[part.verdict], part.ground != "outgrows"


def _at_most(order: Order, evidence: Evidence, spare: float = 0) -> Judged:
    total = evidence.total
    degree = order.degree(total.direction) + spare
    formula = _formula(order, total.direction, degree)
    terms = most_telling(evidence.terms_above(degree, formula))
    sure = tuple(term for term in terms if term.is_sure)
    ceiling = degree + _slope_of_logs(order, total)
    outgrows = total.growth.low > ceiling + thresholds.MARGIN
    if outgrows or sure:
        return Judged("refuted", "outgrows", evidence, degree, sure, outgrows)
    if terms:
        return Judged("inconclusive", "doubtful site", evidence, degree, tuple(terms))
    top = total.cells.iloc[-1]
    next_term = order.powers(top) * min(top[name] for name in total.direction)
    # A term one power higher, with the share s, raises the last slope by −log₂(1 − s/2).
    # Lower terms may have taken as much from that slope as its bound allows for.
    slack = thresholds.LOWER_TERMS
    unexplained = min(max(total.growth.high - degree, slack) + slack, 1)
    largest_share = 2 * (1 - 2**-unexplained)
    return _keeps_below(evidence, degree, ceiling + thresholds.MARGIN, next_term / largest_share)


def _at_least(order: Order, evidence: Evidence) -> Judged:
    """It holds if the nearest order below it is outgrown, and fails if that one is kept to."""
    total, growth = evidence.total, evidence.total.growth
    sizes, values = total.levels[0], order.value(total.cells).to_numpy()
    # A term of a sum that does not lead yet asks for no growth.
    here = np.log(values[-1] / values[-2]) / np.log(sizes[-1] / sizes[-2])
    degree = min(order.degree(total.direction), here)
    lower = degree - 2 * thresholds.MARGIN
    terms = most_telling(evidence.terms_above(lower, _formula(order, total.direction, lower)))
    sure = tuple(term for term in terms if term.is_sure)
    # Drift keeps a time's lower bound well below its exponent, so that need only clear a power.
    floor = degree - thresholds.MARGIN
    reaches = (
        min(growth.exponent, growth.last_slope) > floor and growth.low > lower - thresholds.MARGIN
    )
    if reaches or sure:
        return Judged("supported", "keeps to it", evidence, degree, sure, reaches)
    if terms:
        return Judged("inconclusive", "doubtful site", evidence, degree, tuple(terms))
    # Libraries such as BLAS grow more efficient with size, which lowers a time's slope.
    gain = thresholds.STEADY_DRIFT if total.measured.nature == "time" else 0
    below = _keeps_below(evidence, degree, floor - gain, order.powers(total.cells.iloc[-1]))
    if below.verdict == "supported":
        return replace(below, verdict="refuted", ground="falls short")
    return below


def _keeps_below(evidence: Evidence, degree: float, limit: float, units: float) -> Judged:
    """Supported if the total's exponent is within the limit, and no term could hide.

    None could if the whole call costs less than the cheapest `units` do.
    """
    total, growth = evidence.total, evidence.total.growth
    sizes, levels = total.levels
    nature, latest = total.measured.nature, max(growth.exponent, growth.last_slope)
    if nature == "time" and evidence.has_counted_the_work:
        # Counts saw the work. Time need only show no change of method at the sizes beyond.
        # A step in unit cost may add to its slope, once that is passing: a new term's only rises.
        before, last = np.diff(np.log(levels[-3:])) / np.diff(np.log(sizes[-3:]))
        counted_to = max(tally.sizes[-1] for tally in evidence.tallies if tally.witness != "lines")
        is_rising = counted_to < sizes[-1] and last > before and growth.last_slope > limit
        has_power, is_within = True, latest <= limit + thresholds.MARGIN and not is_rising
    else:
        is_exact = nature == "count" or evidence.has_counted("bytes")
        has_power = is_exact or thresholds.CHEAPEST[nature] * units >= levels[-1]
        is_within = (growth.high if np.isfinite(growth.high) else latest) <= limit
    if has_power and is_within:
        return Judged("supported", "keeps to it", evidence, degree)
    return Judged("inconclusive", "no power" if is_within else "unsteady", evidence, degree)


def _formula(order: Order, direction: Direction, degree: float) -> Formula:
    """One power along the direction, with the order's logarithms, scaled to the order's value."""

    def values(cells: pd.DataFrame) -> np.ndarray:
        sizes = steps_along(direction, cells).to_numpy()
        shape = sizes**degree * np.asarray(order.logs(direction, cells))
        shortfall = sizes[-1] ** min(0, degree - order.degree(direction))  # of a lower rival
        return shape / shape[-1] * order.value(cells).iloc[-1] * shortfall

    return values


def _slope_of_logs(order: Order, curve: Curve) -> float:
    """What the order's logarithms add to its exponent at the largest sizes."""
    cells, sizes = curve.cells[-2:], curve.levels[0]
    logs = np.broadcast_to(order.logs(curve.direction, cells), 2)
    return float(np.log(logs[1] / logs[0]) / np.log(sizes[-1] / sizes[-2]))


def _spare(order: Order, curve: Curve, rows: pd.DataFrame) -> float:
    """k ≤ n, so k² is within O(nk): where k grows alone, it may have the powers that n leaves."""
    schema, (variable, *others) = curve.schema, curve.direction
    if others or variable not in order.within_size:
        return 0.0
    size, at_top = (schema.size,), rows[rows[variable] == curve.rows[variable].max()]
    for candidates in (at_top, rows):
        by_case = curves_of(schema, candidates, curve.measure, size, order.variables)
        for in_size, *_ in by_case.values():
            return max(0.0, round(order.degree(size) - in_size.growth.exponent))
    return 0.0


def _passes_explain(order: Order, evidence: Evidence) -> bool:
    """Passes depend on the data and most code caps them, so their slow rise proves nothing."""
    total, passes = evidence.total, evidence.total.schema.passes
    if not passes or total.measure == passes or total.measured.is_per_pass:
        return False
    frames = total.rows, *(tally.cells for tally in evidence.tallies)
    if not all((rows[passes] > 0).all() for rows in frames):
        return False
    is_slow = replace(total, measure=passes).growth.exponent < 1 - thresholds.MARGIN
    return is_slow and _at_most(order, evidence.per_pass(passes)).verdict != "refuted"


def _interval(part: Judged) -> Interval:
    found: Term | Growth = part.evidence.total.growth
    if part.terms and part.terms[0].is_sure and not part.rests_on_total:
        found = part.terms[0]
    pace = part.direction.count(lead_of(part.direction))
    return Interval(*(float(each) / pace for each in (found.exponent, found.low, found.high)))
