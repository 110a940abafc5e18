"""The statistics that a claim can be about, each with its 95% interval."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
lazy from scipy import stats  # it takes half a second to import


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def mean(values: np.ndarray) -> Interval:
    """Student's t interval; unbounded for a single value."""
    centre, count = float(np.mean(values)), len(values)
    if count < 2:
        return Interval(centre, -np.inf, np.inf)
    error = np.std(values, ddof=1) / np.sqrt(count)
    return Interval(
        centre, *(centre + error * np.array(stats.t.interval(0.95, count - 1))).tolist()
    )


def geometric_mean(ratios: np.ndarray) -> Interval:
    return Interval(*np.exp(mean(np.log(ratios))).tolist())


def share(hits: np.ndarray) -> Interval:
    """The Clopper-Pearson interval, which stays honest when there are no hits or no misses."""
    test = stats.binomtest(int(hits.sum()), len(hits))
    return Interval(test.statistic, *map(float, test.proportion_ci()))


def spread(values: np.ndarray) -> Interval:
    """The standard deviation, with a seeded bootstrap interval."""
    rng = np.random.default_rng(0)
    found = stats.bootstrap(
        [values], stats.tstd, n_resamples=2000, method="percentile", batch=200, rng=rng
    )
    return Interval(float(stats.tstd(values)), *map(float, found.confidence_interval))


class Statistic(NamedTuple):
    summarise: Callable[[np.ndarray], Interval] | None = None  # None for growth along an axis
    contrast: Literal["-", "/"] | None = None  # how a value is set against a baseline's
    is_paired: bool = False  # it needs a baseline or a control
    is_counted: bool = False  # it summarises whether each value is in the `counting` range


STATISTICS = {
    "order": Statistic(),
    "exponent": Statistic(),
    "mean": Statistic(mean),
    "difference": Statistic(mean, "-", is_paired=True),
    "ratio": Statistic(geometric_mean, "/", is_paired=True),
    "share": Statistic(share, "/", is_counted=True),
    "spread": Statistic(spread),
}
