"""How steeply a measure grows at its largest sizes, with no model of the curve.

A measure is a fixed cost, plus work times the cost of a unit of work. That unit cost drifts with
size, and mostly upwards. So the exponent is bounded below by a rise too great for drift, and
bounded above by the slope at the largest sizes, once the work has been seen to dominate.
"""

from typing import NamedTuple

import numpy as np

from medbench.bench.judging.levels import Levels


class Drift(NamedTuple):
    rise: float  # the factor by which the unit cost may go up, over all the sizes
    fall: float  # and down
    steady: float  # what it may add to the slope in each of four doublings running
    noise: float  # the least error of a level, on a log scale
    hides_growth: bool = False  # a flat stretch says nothing about larger sizes


DRIFTS = {
    # Leaving the caches costs a dictionary 4-5 times, within three doublings. Libraries such as
    # BLAS grow more efficient, but little of that is left at the largest sizes.
    "time": Drift(rise=8, fall=1.3, steady=0.45, noise=0.02, hides_growth=True),
    # The wait for a processor is taken out, but a neighbour also shares caches and the core.
    "disturbed time": Drift(rise=12, fall=1.3, steady=0.55, noise=0.04, hides_growth=True),
    # Containers double as they fill, and the resident set moves by whole pages.
    "memory": Drift(rise=3, fall=1, steady=0.25, noise=0.01),
    # Code takes slower paths on larger inputs, such as a general one in place of a special case.
    "count": Drift(rise=2, fall=1, steady=0.15, noise=0.0),
}
DOMINANT = 4  # the work dominates once a measure is this many times its fixed cost
MANY = 10  # replicates, beyond which the best of them is a freak and their middle is steady
PLATEAU = 0.25  # a slope below this is the fixed cost alone
LAST_STEP = 0.1  # one doubling is noisier than two, so its slope is discounted by this


class Slope(NamedTuple):
    estimate: float  # over the last two doublings, without the fixed cost
    low: float
    high: float
    is_flat: bool  # the work was not seen to dominate


def slope_of(levels: Levels, nature: str) -> Slope:
    drift, x = DRIFTS[nature], np.log(levels.sizes)
    steps = max(2, round((x[-1] - x[0]) / np.log(2)))
    width = (x[-1] - x[0]) / steps
    logs, noise = _typical(levels, drift)
    values = np.exp(np.interp(np.linspace(x[0], x[-1], steps + 1), x, logs))
    error = 2 * noise * np.sqrt(2)  # of the difference between two levels, at about 95%
    fixed = _fixed_cost(values, width)
    is_flat = bool(values[-1] < DOMINANT * fixed)
    # A rise too small to stand clear of the fixed cost has no slope of its own.
    work = values - fixed if values[-3:].min() > 1.25 * fixed else values
    two, one = _over(work, 2, width), _over(work, 1, width)
    # A slope is too low only if the level that it starts from was slowed. That is a third as
    # likely of three levels as of one, but the third may lie below a step.
    top, doubt = max(two, one - LAST_STEP), error / (2 * width)
    high = min(top + doubt, max(top, _over(work, 3, width)) + doubt / 3)
    span = max(np.log(values[-1] / max(fixed, values[0])) / max(two, 1), 2 * width)
    high += np.log(drift.fall) / span
    before, last = np.diff(values[-3:])
    if is_flat and not drift.hides_growth and last > (error + 0.01) * values[-1]:
        # An exact measure shows how its work grows even under a fixed cost: in its differences.
        high = max(high, np.log(last / max(before, 0.001 * values[-1])) / width)
    low = min(_least(values, width, drift, error), two - doubt)
    return Slope(float(two), float(low), float(high), is_flat)


def _over(work: np.ndarray, steps: int, width: float) -> float:
    """The slope over the last steps; infinite if they start where no work is seen."""
    if len(work) <= steps or work[-1 - steps] <= 0:
        return np.inf
    return np.log(max(work[-1] / work[-1 - steps], 1e-9)) / (steps * width)


def _typical(levels: Levels, drift: Drift) -> tuple[np.ndarray, float]:
    """The level of each size, and the error of those at the largest sizes."""
    if not levels.freedom:
        return levels.logs, max(2 * drift.noise, _roughness(levels))
    if not drift.hides_growth or levels.weights.max() > MANY:
        error = np.sqrt(levels.scatter / levels.freedom * np.mean(1 / levels.weights[-3:]))
        return levels.logs, max(drift.noise, error)
    # A machine only ever adds time, often for seconds on end, so the best replicate is the truest.
    best, second = levels.lowest[levels.weights > 1][-4:].T
    return levels.lowest[:, 0], max(drift.noise, float(np.median(second - best)))


def _roughness(levels: Levels) -> float:
    """The noise of lone values, as from random starts: how far each is from its neighbours' curve.

    Fourth differences ignore a smooth bend, and their median ignores one step.
    """
    ratios, bumps = np.diff(np.log(levels.sizes)), np.diff(levels.logs, 4)
    if len(bumps) < 3 or np.ptp(ratios) > 0.1:
        return 0.0
    return float(1.4826 * np.median(np.abs(bumps)) / np.sqrt(70))


def _fixed_cost(values: np.ndarray, width: float) -> float:
    """What is left of the first level, if the rise to the middle one grew as the top does."""
    middle, top = len(values) // 2, max(np.log(values[-1] / values[-3]) / (2 * width), 1e-6)
    first_work = (values[middle] - values[0]) / np.expm1(min(top * middle * width, 700))
    return (
        float(np.clip(values[0] - first_work, 0, values.min())) if top > PLATEAU else values.min()
    )


def _least(values: np.ndarray, width: float, drift: Drift, error: float) -> float:
    """The least exponent that drift leaves possible. A fixed cost can only make it too low."""
    above = values > 1.4 * values.min()
    has_plateau = np.log(values[1] / values[0]) / width < PLATEAU or (~above).sum() > 2
    if has_plateau and above[-3:].all():
        values = values[np.flatnonzero(~above)[-1] + 1 :] - values.min()
    logs = np.log(values)
    slopes, least = np.diff(logs) / width, -np.inf
    for count in range(2, len(slopes) + 1):
        # One step may be the allocator's or a change of method, of any height, so the steepest
        # counts as no steeper than the next.
        last = np.sort(slopes[-count:])
        rise = width * (last[:-1].sum() + last[-2])
        least = max(least, (rise - np.log(drift.rise) - error) / (count * width))
    # Drift comes in steps. A step may fill three doublings, but then thinly, so the lesser half of
    # the slopes is what counts.
    for doublings, allowance in ((3, 1.6 * drift.steady), (4, drift.steady)):
        if len(slopes) >= (count := int(np.ceil(doublings * np.log(2) / width - 0.3))):
            least = max(least, np.sort(slopes[-count:])[: count // 2].mean() - allowance)
    return min(least, slopes[-2:].mean())


class Hidden(NamedTuple):
    power: float
    share: float  # of the count at the largest size
    is_sure: bool = True


def hidden_term(levels: Levels, degree: float, sure: bool = True) -> Hidden | None:
    """A term above n^degree in an exact count, however small it still is.

    Differences between sizes in a constant ratio cancel the fixed cost, and a second difference
    cancels n^degree. What remains must grow as one power twice running, which noise does not.
    With `sure=False`, once is enough.
    """
    sizes, counts = levels.sizes[-5:], np.exp(levels.logs[-5:])
    ratio = sizes[1] / sizes[0]
    if len(sizes) < 5 or not np.allclose(sizes[1:] / sizes[:-1], ratio, rtol=1e-6):
        return None
    rises = np.diff(counts)
    left = rises[1:] - ratio**degree * rises[:-1]
    # Two things leave a remainder that is no term: the allocator, up to 1e-4 of the count, and a
    # step down in the cost of a unit, after which the remainder is negative and then positive.
    if left[-1] < max(1e-4 * counts[-1], -2 * left[-2]):
        return None
    powers = np.diff(np.log(left.clip(1e-9 * counts[-1]))) / np.log(ratio)
    steady = left.min() > 0 and np.ptp(powers) < 0.3 and degree + 0.4 < powers.min()
    if not steady and (sure or powers[-1] < degree + 0.5):
        return None
    power = float(powers[-1]) if steady else degree + 1
    return Hidden(
        power,
        left[-1] / ((1 - ratio**-power) * (1 - ratio ** (degree - power))) / counts[-1],
        bool(steady),
    )
