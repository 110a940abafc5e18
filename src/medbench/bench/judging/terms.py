"""Find, among many exact curves, those that hold a term above a formula.

A count has no drift, so its differences can be trusted. The first difference of a curve is rid of
its fixed cost, and the second of the formula's own growth. What is left is any higher term, however
faint it still is. Each of the three is given the same test.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medbench.bench.judging import thresholds
from medbench.bench.judging.slopes import bounds
from medbench.bench.schema import FEWEST_SIZES

RIVAL = 2 * thresholds.MARGIN  # the excess of the nearest rival order


class Outgrowth(NamedTuple):
    curve: int  # its place among the curves
    excess: float  # of its exponent over the formula's
    low: float
    high: float
    amount: float  # of the term alone, at the largest size
    is_sure: bool  # otherwise it may be noise, or code that has only begun to be used


def outgrowing(
    sizes: np.ndarray, values: np.ndarray, formula: np.ndarray, busy: float
) -> list[Outgrowth]:
    """`values` has a row for each curve. A term is sure only from the amount `busy`."""
    if len(sizes) < FEWEST_SIZES:
        return []
    x, found = np.log(sizes), dict[int, Outgrowth]()
    steep = dict(_gaining(x, values / formula))  # those too noisy or too new to be sure of
    noise = _randomness(x, values)
    steep |= dict(_leaning(x, values, formula, noise))
    degree = np.log(formula[-1] / formula[-2]) / (x[-1] - x[-2])
    for order, (at, ratios) in enumerate(_differences(x, values, formula)):
        logs = np.log(np.where(ratios > 0, ratios, np.nan))
        if order:  # the differences of a random count are all noise
            logs[noise > 0] = np.nan
        low, high, excess, _ = bounds(at, logs, thresholds.SITE_MISS_CHANCE, noise=noise)
        for curve in np.flatnonzero(low > thresholds.MARGIN).tolist():
            # Each difference multiplied the term by its exponent at the time.
            factor = np.prod([max(degree + excess[curve], excess[curve]), excess[curve]][:order])
            rest = np.exp(excess[curve] * (x[-1] - at[-1]))
            amount = min(values[curve, -1], ratios[curve, -1] * rest * formula[-1] / factor)
            term = Outgrowth(curve, excess[curve], low[curve], high[curve], amount, amount >= busy)
            # A later difference is the purer measure of a term.
            if term.is_sure or not (curve in found and found[curve].is_sure):
                found[curve] = term
        for curve in np.flatnonzero(bounds(at, logs, thresholds.MISS_CHANCE).low > RIVAL).tolist():
            steep[curve] = float(excess[curve])
    for curve, latest in steep.items():
        if curve not in found and values[curve, -1] >= busy:
            latest = min(latest, 1)  # a new site starts steeply
            found[curve] = Outgrowth(curve, latest, -np.inf, np.inf, values[curve, -1], False)
    return list(found.values())


def _differences(
    x: np.ndarray, values: np.ndarray, formula: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each as a ratio to the formula, with the logarithms of the sizes that it belongs to."""
    yield x, values / formula
    middles = (x[1:] + x[:-1]) / 2
    first = np.diff(values) / np.diff(x) / np.sqrt(formula[1:] * formula[:-1])
    if len(middles) >= FEWEST_SIZES:
        yield middles, first
    if len(middles) > FEWEST_SIZES:
        yield (middles[1:] + middles[:-1]) / 2, np.diff(first) / np.diff(middles)


def _randomness(x: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The scatter of each curve that fits no smooth law, as from random starts, and else 0.

    Four of its sizes may line up by chance, and must not pass for exact. The scatter comes from
    the changes in its slope, whose median ignores an onset or a step. The slope of a smooth
    curve changes too, but only in one way.
    """
    slopes = np.diff(np.log(np.where(values > 0, values, np.nan))) / np.diff(x)
    bends = np.diff(slopes) * np.diff(x)[1:]
    typical = np.ma.median(np.ma.masked_invalid(np.abs(bends)), axis=1).filled(0)
    scatter = 1.4826 * typical / np.sqrt(6)  # as the deviation of one level, not of a bend
    wavers = (bends < 0).any(axis=1) & (bends > 0).any(axis=1)
    return np.where(wavers & (scatter > thresholds.POOR_FIT), scatter, 0)


def _leaning(
    x: np.ndarray, values: np.ndarray, formula: np.ndarray, noise: np.ndarray
) -> Iterator[tuple[int, float]]:
    """Random curves whose typical slope, over all their sizes, is nearer to a higher order's.

    Where most of the work is random, as from restarts, that is the rival's. Otherwise it is the
    next power's, and they must still be rising, since an allocator's paths wander and take steps.
    """
    random = np.flatnonzero((noise > 0) & (values > 0).all(axis=1))
    logs, (lower, upper) = np.log(values[random] / formula), np.triu_indices(len(x), 1)
    slopes = np.median((logs[:, upper] - logs[:, lower]) / (x[upper] - x[lower]), axis=1)
    leans = slopes > thresholds.MARGIN
    if 2 * values[random, -1].sum() <= values[:, -1].sum():
        recent = (logs[:, -1] - logs[:, -FEWEST_SIZES]) / (x[-1] - x[-FEWEST_SIZES])
        leans = (slopes > RIVAL) & (recent > thresholds.MARGIN)
    yield from zip(random[leans].tolist(), slopes[leans].tolist(), strict=True)


def _gaining(x: np.ndarray, ratios: np.ndarray) -> Iterator[tuple[int, float]]:
    """Curves whose last two steps were as steep as the rival's, with the lesser of them.

    The ratio of a logarithm, or of code that starts at some size, rises no faster than before.
    """
    widths, latest = np.diff(x[-3:]), ratios[:, -3:]
    slopes = np.diff(np.log(np.where(latest > 0, latest, np.nan))) / widths
    rises = np.diff(latest) / widths
    is_gaining = (slopes > RIVAL).all(axis=1) & (rises[:, 1] > 2**thresholds.MARGIN * rises[:, 0])
    for curve in np.flatnonzero(is_gaining).tolist():
        yield curve, float(slopes[curve].min())
