"""The growth of one measure: a fixed cost, plus a power of the size."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from medbench.bench.judging import thresholds
from medbench.bench.judging.levels import levels_of
from medbench.bench.judging.slopes import Bounds, a_doubling_apart, bounds, line, tails
from medbench.bench.judging.terms import outgrowing
from medbench.bench.schema import FEWEST_SIZES
from medbench.errors import InputError, unknown

WORK_SHARES = np.geomspace(1, 1e-6, 600)  # those tried, for what is not fixed of the least level
MOST_LEVELS = 256  # on which the fixed cost is sought; more say nothing new about one number


@dataclass(frozen=True)
class Growth:
    """value = overhead + scale * size^exponent, from the size `fitted_from` to the largest.

    `low` and `high` bound the exponent. They allow for noise and drift, at no exact level.
    """

    exponent: float
    low: float
    high: float
    overhead: float
    scale: float
    poor_fit: bool = False
    notes: tuple[str, ...] = ()
    fitted_from: float = 0
    last_slope: float = 0  # over the last doubling

    @property
    def steepest_slope(self) -> float:
        """Of the fitted tail and the last doubling."""
        return max(self.exponent, self.last_slope)

    def predict(self, sizes: ArrayLike) -> np.ndarray:
        return self.overhead + self.scale * np.asarray(sizes, dtype=float) ** self.exponent

    def formula(self, variable: str = "n") -> str:
        power = f"{self.scale:.3g}·{variable}^{self.exponent:z.2f}"
        return f"{self.overhead:.3g} + {power}" if self.overhead else power


def fit_growth(
    sizes: ArrayLike,
    values: ArrayLike,
    *,
    nature: str = "time",
    machines: ArrayLike | None = None,
    overhead: bool = True,
    variable: str = "n",
) -> Growth:
    """Fit the growth of `values` in `sizes`: two flat arrays, where replicates repeat a size.

    `nature` is "time", "memory" or "count". A count has no drift, so its bounds are tighter.
    `machines` labels each value, so that their unequal speeds are taken out first.
    `overhead=False` fits a plain power, for quantities that have no fixed part.
    """
    if nature not in thresholds.DRIFT:
        raise unknown("nature", nature, thresholds.DRIFT)
    labels = None if machines is None else np.asarray(machines)
    sizes, levels = levels_of(*_checked(sizes, values), nature, labels)
    return with_note_on_n_log_n(growth_of(sizes, levels, nature, overhead), variable, sizes[-1])


def growth_of(
    sizes: np.ndarray, levels: np.ndarray, nature: str, overhead: bool = True, pace: int = 1
) -> Growth:
    """`pace` is how many times the input doubles when a size does, which scales the drift."""
    x = np.log(sizes)

    def bounds_above(fixed: float) -> Bounds:
        drifts = thresholds.DRIFT[nature], pace * thresholds.STEADY_DRIFT
        first = end_of_plateau(levels, fixed)
        logs, weights = _work(levels[first:], fixed)
        return bounds(x[first:], logs, thresholds.MISS_CHANCE, weights, *drifts)

    is_flat = levels[-1] < thresholds.SEEN_TO_GROW * levels.min()
    fixed = _fixed_cost(x, levels) if overhead and len(x) >= FEWEST_SIZES else 0.0
    if is_flat and not bounds_above(fixed).low > 0:  # what is left over is noise, and has no slope
        fixed = 0.0
    found = bounds_above(fixed)
    growth = _longest_power(sizes, levels, fixed)
    exponent, low, high = growth.exponent, float(found.low), float(found.high)
    notes = growth.notes
    if nature == "time":
        low, high = max(low, _least_latest_slope(x, levels, pace)), high + thresholds.LOWER_TERMS
    if nature == "time" and is_flat:
        high, notes = np.inf, (*notes, "a fixed cost may hide faster growth; add larger sizes")
    if nature != "time":
        degree = np.floor(exponent + thresholds.MARGIN)
        for term in outgrowing(sizes, levels[None], (sizes / sizes[-1]) ** degree, busy=0):
            if term.is_sure and degree + term.excess > high + thresholds.MARGIN:
                high = degree + term.high
                power = degree + term.excess
                notes += (f"a term that grows as the power {power:.1f} is gaining on the rest",)
    low, high = min(low, exponent), max(high, exponent)
    return replace(growth, low=low, high=high, notes=notes, last_slope=float(found.last))


def _least_latest_slope(x: np.ndarray, times: np.ndarray, pace: int) -> float:
    """A lower bound that a jump upwards does not loosen, as it does a line's.

    Every step of the shortest tail is this steep, and all together are, whatever the drift.
    """
    places = a_doubling_apart(x)
    places = places[places >= tails(x)[0]]
    if len(places) < FEWEST_SIZES:
        return -np.inf
    widths, rises = np.diff(x[places]), np.diff(np.log(times[places]))
    each = (rises / widths).min() - pace * thresholds.STEADY_DRIFT
    return float(min(each, (rises.sum() - np.log(thresholds.DRIFT["time"])) / widths.sum()))


def _work(levels: np.ndarray, fixed: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of what is not fixed, and its weight: noise is in proportion to the whole."""
    work = levels - fixed
    return np.log(work), (work / levels) ** 2


def end_of_plateau(levels: np.ndarray, fixed: float) -> int:
    """Until there, a level is the fixed cost to within noise, and says nothing of the work."""
    level = np.flatnonzero(levels - fixed < thresholds.POOR_FIT * levels)
    return max(0, min(int(level.max(initial=-1)) + 1, len(levels) - FEWEST_SIZES))


def _fixed_cost(x: np.ndarray, levels: np.ndarray) -> float:
    """The one that leaves the straightest line."""
    costs = levels.min() * (1 - WORK_SHARES)
    some = slice(None, None, 1 + len(x) // MOST_LEVELS)
    fits = line(x[some], *_work(levels[some], costs[:, None]))
    fitted = costs[:, None] + np.exp(
        fits.height[:, None] + np.outer(fits.slope, x[some] - x[some][-1])
    )
    return float(costs[(np.log(fitted / levels[some]) ** 2).sum(axis=1).argmin()])


def _longest_power(sizes: np.ndarray, levels: np.ndarray, fixed: float) -> Growth:
    """Through the longest tail that it fits, or else the shortest."""
    first = end_of_plateau(levels, fixed)
    x, (logs, weights) = np.log(sizes[first:]), _work(levels[first:], fixed)
    chosen = None
    for start in tails(x):
        fit = line(x[start:], logs[start:], weights[start:])

        miss = np.sqrt(np.mean(fit.misses**2))
        if chosen is None or miss <= thresholds.POOR_FIT:
            chosen = start, fit, miss
    assert chosen
    start, fit, miss = chosen
    exponent = float(fit.slope)
    if start:  # otherwise the fixed cost fits the plateau too
        start += first
    scale = float(np.exp(np.clip(fit.height - exponent * x[-1], -700, 700)))
    notes: tuple[str, ...] = ()
    if miss > thresholds.POOR_FIT:
        notes = ("a single power fits badly, even at the largest sizes",)
    elif start:
        notes = (f"a single power fits only the sizes from {sizes[start]:,.10g}",)
    return Growth(
        exponent,
        low=exponent,
        high=exponent,
        overhead=fixed,
        scale=scale,
        poor_fit=bool(notes),
        notes=notes,
        fitted_from=float(sizes[start]),
    )


def _checked(sizes: ArrayLike, values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    try:
        sizes, values = np.asarray(sizes, dtype=float), np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"sizes and values must be numbers: {error}") from None
    if sizes.ndim != 1 or sizes.shape != values.shape:
        raise InputError("sizes and values must be two flat arrays of the same length")
    for name, array in (("size", sizes), ("value", values)):
        if len(bad := array[~(np.isfinite(array) & (array > 0))]):
            raise InputError(f"every {name} must be positive and finite, not {bad[0]:g}")
    if (distinct := len(np.unique(sizes))) < 3:
        raise InputError(f"a growth fit needs at least 3 different sizes, not {distinct}")
    return sizes, values


def with_note_on_n_log_n(growth: Growth, variable: str, largest: float) -> Growth:
    first = growth.fitted_from
    if variable != "n" or first <= 1 or abs(growth.exponent - 1) > thresholds.MARGIN:
        return growth
    looks = 1 + np.log(np.log(largest) / np.log(first)) / np.log(largest / first)
    if not growth.low <= looks <= growth.high:
        return growth
    note = f"cannot be told from n log n, which looks like n^{looks:.2f} here"
    return replace(growth, notes=(*growth.notes, note))
