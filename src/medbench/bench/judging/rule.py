"""The rule for one bound of an order, along one direction."""

from dataclasses import replace

import numpy as np
import pandas as pd

from medbench.bench.judging import thresholds
from medbench.bench.judging.culprit import most_telling
from medbench.bench.judging.curves import Curve
from medbench.bench.judging.evidence import Evidence, Formula
from medbench.bench.judging.finding import Judged
from medbench.bench.judging.growth import Growth
from medbench.bench.judging.terms import RIVAL
from medbench.bench.schema import Direction, steps_along
from medbench.bench.study.order import Order


def at_most(order: Order, evidence: Evidence, spare: float = 0) -> Judged:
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
    limit = ceiling + thresholds.MARGIN
    if _leaves_no_room(total, next_term, limit):
        return Judged("supported", "keeps to it", evidence, degree)
    return _keeps_below(
        evidence, degree, limit, next_term / _largest_hidden_share(total.growth, degree)
    )


def at_least(order: Order, evidence: Evidence) -> Judged:
    """It holds if the nearest order below it is outgrown, and fails if that one is kept to."""
    total, growth = evidence.total, evidence.total.growth
    sizes, values = total.levels[0], order.value(total.cells).to_numpy()
    # A term of a sum that does not lead yet asks for no growth.
    here = np.log(values[-1] / values[-2]) / np.log(sizes[-1] / sizes[-2])
    degree = min(order.degree(total.direction), here)
    lower = degree - RIVAL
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
    units = order.powers(total.cells.iloc[-1])
    below = _keeps_below(evidence, degree, floor - gain, units)
    if below.verdict == "supported":
        return replace(below, verdict="refuted", ground="falls short")
    return below


def _largest_hidden_share(growth: Growth, degree: float) -> float:
    """Of the largest call, for a term one power higher.

    With the share s, and g powers above the rest, it raises the last slope by −log₂(1 − s + s/2^g).
    Lower terms may have taken as much from that slope as its bound allows for.
    """
    is_flat = np.isinf(growth.high)  # so the rest is a fixed cost
    slope, rest = (growth.last_slope, 0) if is_flat else (growth.high, degree)
    gap, slack = degree + 1 - rest, thresholds.LOWER_TERMS
    unexplained = min(max(slope - rest, slack) + slack, gap)
    return (1 - 2**-unexplained) / (1 - 2**-gap)


def _leaves_no_room(total: Curve, units: float, limit: float) -> bool:
    """Whether the whole call costs less than the cheapest `units` do, and looks within the limit.

    Such a term is then absent whatever the noise, so the bounds on the slope are not needed.
    """
    return total.growth.steepest_slope <= limit and _is_cheaper_than(total, units)


def _is_cheaper_than(total: Curve, units: float) -> bool:
    """Whether the largest call costs less than the cheapest `units` do. Counts have no cheapest."""
    return bool(total.levels[1][-1] <= thresholds.CHEAPEST.get(total.measured.nature, 0) * units)


def _keeps_below(evidence: Evidence, degree: float, limit: float, units: float) -> Judged:
    """Supported if the total's exponent is within the limit, and no term could hide.

    None could if the whole call costs less than the cheapest `units` do.
    """
    total, growth = evidence.total, evidence.total.growth
    sizes, levels = total.levels
    nature, latest = total.measured.nature, growth.steepest_slope
    if nature == "time" and evidence.has_counted_the_work:
        # Counts saw the work. Time need only show no change of method at the sizes beyond.
        # A step in unit cost may add to its slope, once that is passing: a new term's only rises.
        before, last = np.diff(np.log(levels[-3:])) / np.diff(np.log(sizes[-3:]))
        counted_to = max(tally.sizes[-1] for tally in evidence.tallies if tally.witness != "lines")
        is_rising = counted_to < sizes[-1] and last > before and growth.last_slope > limit
        has_power, is_within = True, latest <= limit + thresholds.MARGIN and not is_rising
    else:
        is_exact = nature == "count" or evidence.has_counted("bytes")
        has_power = is_exact or _is_cheaper_than(total, units)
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
