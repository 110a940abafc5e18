"""The one model of growth: a straight line on log-log axes, through the largest sizes.

Nobody knows from which size a curve has settled, so a line is fitted to every *tail*: the last
three doublings, the last four, and so on. Each gives an interval for the slope from its own
scatter, which is wide if the curve has a step or a bend there. The tightest ends are the bounds.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from medbench.bench.judging import thresholds
from medbench.bench.schema import FEWEST_SIZES

DOUBLING = np.log(2)
ROUNDING = 0.01  # of a size's logarithm, as when 1,797 is halved


class Line(NamedTuple):
    """Each field has one value for each curve. It is NaN for a curve with a gap in this tail."""

    slope: np.ndarray
    height: np.ndarray  # at the largest size
    error: np.ndarray  # the standard error of the slope
    misses: np.ndarray  # for each size too


class Bounds(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    recent: np.ndarray  # the slope of the shortest tail
    last: np.ndarray  # the slope over the last doubling


def tails(x: np.ndarray) -> list[int]:
    """Where each starts, the shortest first. `x` are the logarithms of the sizes."""
    spans = np.arange(np.log(thresholds.LEAST_SPAN), x[-1] - x[0], DOUBLING)
    starts = np.minimum(_last_before(x, spans), max(0, len(x) - FEWEST_SIZES))
    return sorted({0, *starts.tolist()}, reverse=True)


def a_doubling_apart(x: np.ndarray) -> np.ndarray:
    """The places of the last size and of others below it. A slope between closer ones is noise."""
    places = [len(x) - 1]
    while x[places[0]] - x[0] >= DOUBLING - ROUNDING:
        places.insert(0, int(_last_before(x[: places[0] + 1], DOUBLING)))
    return np.array(places)


def _last_before(x: np.ndarray, spans: np.ndarray | float) -> np.ndarray:
    return np.maximum(x.searchsorted(x[-1] - spans + ROUNDING) - 1, 0)


def line(
    x: np.ndarray, logs: np.ndarray, weights: np.ndarray, noise: np.ndarray | float = 0
) -> Line:
    """By weighted least squares. The last axis of `logs` and `weights` runs over the sizes.

    The scatter is taken to be at least the `noise`, where that is known from elsewhere.
    """

    def mean(values: np.ndarray) -> np.ndarray:
        return (weights * values).sum(axis=-1, keepdims=True) / weights.sum(axis=-1, keepdims=True)

    across, up = x - mean(x), logs - mean(logs)
    slope = mean(across * up) / mean(across**2)
    misses = (up - slope * across) * np.sqrt(weights)
    variance = np.maximum((misses**2).sum(axis=-1) / max(len(x) - 2, 1), np.square(noise))
    error = np.sqrt(variance / (weights * across**2).sum(axis=-1))
    return Line(slope[..., 0], (mean(logs) + slope * across[..., -1:])[..., 0], error, misses)


def bounds(
    x: np.ndarray,
    logs: np.ndarray,
    chance: float,
    weights: np.ndarray | None = None,
    drift: float = 1,
    steady_drift: float = 0,
    noise: np.ndarray | float = 0,
) -> Bounds:
    """On the slope of each curve, which needs three sizes.

    Drift may have raised a curve by the factor `drift`, and its slope by `steady_drift`. A long
    tail says little of a curve that has just turned, so the bounds also hold the latest slopes.
    """
    weights = np.ones(len(x)) if weights is None else weights
    lows, highs, slopes = [], [], []
    for start in tails(x):
        fit = line(x[start:], logs[..., start:], weights[start:], noise)
        half_width = fit.error * special.stdtrit(len(x) - start - 2, 1 - chance / 2)
        drifted = min(steady_drift, np.log(drift) / (x[-1] - x[start]))
        lows.append(fit.slope - half_width - drifted)
        highs.append(fit.slope + half_width)
        slopes.append(fit.slope)
    start = min(int(_last_before(x, DOUBLING)), len(x) - 2)
    recent, last = slopes[0], line(x[start:], logs[..., start:], weights[start:]).slope
    low = np.minimum(np.fmax.reduce(lows), np.minimum(recent, last))
    high = np.maximum(np.fmin.reduce(highs), np.maximum(recent, last))
    return Bounds(low, high, recent, last)
