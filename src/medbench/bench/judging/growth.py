"""Fit overhead + scale * n^exponent, with a 95% interval on the exponent.

The curve is fitted on a log scale. The interval holds every exponent that, with its own best
overhead and scale, fits nearly as well as the best one (a profile F interval). That trusts the
model, which real timings do not follow, so it is then widened to all that `slopes` allows.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from medbench.bench.judging.levels import Levels, levels_of
from medbench.bench.judging.slopes import DRIFTS, hidden_term, slope_of
from medbench.errors import InputError, unknown

STEP = 0.01
EXPONENTS = np.arange(STEP, 8, STEP)
SURE = 0.001  # the chance of taking flat data for growing
POOR = 0.15  # a level this far from the curve, beyond its noise, makes the fit poor
FINEST = 1e-6  # noiseless counts are taken to be this precise


@dataclass(frozen=True)
class Growth:
    """value = overhead + scale * size^exponent, with the exponent in [low, high]."""

    exponent: float
    low: float
    high: float
    overhead: float
    scale: float
    poor_fit: bool = False
    notes: tuple[str, ...] = ()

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

    `nature` is "time", "memory" or "count". A count has no drift, so its interval is tighter.
    `machines` labels each value, so that their unequal speeds are taken out first.
    `overhead=False` fits a plain power, for quantities that have no fixed part.
    """
    if nature not in DRIFTS:
        raise unknown("nature", nature, DRIFTS)
    labels = None if machines is None else np.asarray(machines)
    levels = levels_of(*_checked(sizes, values), labels)
    fit = _widened(_fit(levels, overhead), levels, nature)
    return replace(
        fit, notes=(*fit.notes, *(_n_log_n(fit, levels.sizes) if variable == "n" else ()))
    )


def _widened(fit: Growth, levels: Levels, nature: str) -> Growth:
    slope, drift = slope_of(levels, nature), DRIFTS[nature]
    if nature == "count":
        hidden = hidden_term(levels, np.floor(fit.exponent + 0.25))
        if hidden and hidden.power > fit.high:
            note = f"a term that grows as the power {hidden.power:.1f} is gaining on the rest"
            return replace(fit, high=hidden.power + 0.1, notes=(*fit.notes, note))
        return replace(fit, high=max(fit.high, slope.estimate)) if fit.poor_fit else fit
    low = min(fit.low, max(slope.low, 0))
    if slope.is_flat and drift.hides_growth:
        note = "a fixed cost may hide faster growth; add larger sizes"
        return replace(fit, low=low, high=np.inf, notes=(*fit.notes, note))
    return replace(fit, low=low, high=max(fit.high, slope.high))


def _fit(levels: Levels, overhead: bool) -> Growth:
    line, line_misfit = _line(levels)
    if not overhead or line.high < 0 or line.exponent < 0:
        return _with_notes(_covering_zero(line, levels), levels, line_misfit, parameters=2)
    if not _rises(levels.without_largest()):
        return _unsure(line, levels, line_misfit)
    curve, misfit = _curve(levels)
    return _with_notes(curve, levels, misfit, parameters=3)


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


def _centred(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values - (values @ weights / weights.sum())[..., None]


def _noise(levels: Levels, misfit: float, parameters: int) -> tuple[float, int]:
    """The variance of one replicate and its degrees of freedom.

    Where the curve misses by more than the replicates explain, the misses are the noise.
    """
    spare = len(levels.sizes) - parameters
    if _lacks_fit(levels, misfit, spare, 0.05):
        return misfit / spare, spare
    freedom = levels.freedom + spare
    return max((levels.scatter + misfit) / max(freedom, 1), FINEST**2), freedom


def _lacks_fit(levels: Levels, misfit: float, spare: int, chance: float) -> bool:
    if spare < 1 or not levels.freedom:
        return False
    within = max(levels.scatter / levels.freedom, FINEST**2)
    return special.fdtrc(spare, levels.freedom, misfit / spare / within) < chance


def _allowance(levels: Levels, misfit: float, parameters: int, chance: float = 0.05) -> float:
    """How much worse than the best a fit can be without being ruled out."""
    variance, freedom = _noise(levels, misfit, parameters)
    return variance * special.stdtrit(freedom, 1 - chance / 2) ** 2 if freedom > 0 else np.inf


def _line(levels: Levels, chance: float = 0.05) -> tuple[Growth, float]:
    """A plain power, and its weighted sum of squared misses."""
    weights, log_sizes = levels.weights, np.log(levels.sizes)
    x, y = _centred(log_sizes, weights), _centred(levels.logs, weights)
    slope = float(weights @ (x * y) / (weights @ x**2))
    misfit = float(weights @ (y - slope * x) ** 2)
    half = float(np.sqrt(_allowance(levels, misfit, 2, chance) / (weights @ x**2)))
    scale = float(np.exp(np.average(levels.logs - slope * log_sizes, weights=weights)))
    return Growth(slope, slope - half, slope + half, 0.0, scale), misfit


def _profile(levels: Levels, exponents: np.ndarray, zooms: int) -> tuple[np.ndarray, np.ndarray]:
    """For each exponent, the least misfit and the log of the overhead's share that reaches it."""
    powers = exponents[:, None] * np.log(levels.sizes / levels.sizes[0])
    low, high, each = np.full(len(exponents), -16.0), powers[:, -1] + 16, np.arange(len(exponents))
    for _ in range(zooms):
        shares = np.linspace(low, high, 11, axis=1)
        misses = levels.logs - np.logaddexp(shares[:, :, None], powers[:, None, :])
        misfits = _centred(misses, levels.weights) ** 2 @ levels.weights
        best = misfits.argmin(axis=1)
        low, high = shares[each, np.maximum(best - 1, 0)], shares[each, np.minimum(best + 1, 10)]
    return misfits[each, best], shares[each, best]


def _best(levels: Levels) -> tuple[float, float, float]:
    """The best exponent, its misfit and its log share of overhead."""
    low, high = EXPONENTS[0], EXPONENTS[-1]
    for points in (41, 11, 11, 11, 11, 11, 11):
        exponents = np.linspace(low, high, points)
        misfits, shares = _profile(levels, exponents, zooms=11)
        at = int(misfits.argmin())
        low, high = exponents[max(at - 1, 0)], exponents[min(at + 1, points - 1)]
    return float(exponents[at]), float(misfits[at]), float(shares[at])


def _curve(levels: Levels) -> tuple[Growth, float]:
    exponent, misfit, share = _best(levels)
    worst = misfit + _allowance(levels, misfit, 3)
    plausible = np.append(EXPONENTS[_profile(levels, EXPONENTS, zooms=5)[0] <= worst], exponent)
    low, high = float(plausible.min() - STEP), float(plausible.max() + STEP)
    shape = np.logaddexp(share, exponent * np.log(levels.sizes / levels.sizes[0]))
    height = np.average(levels.logs - shape, weights=levels.weights)
    overhead = float(np.exp(height + share)) if share > -9 else 0.0
    scale = float(np.exp(height - exponent * np.log(levels.sizes[0])))
    return Growth(exponent, low, high if high < EXPONENTS[-1] else np.inf, overhead, scale), misfit


def _rises(levels: Levels) -> bool:
    """Whether the levels surely go up."""
    logs = levels.logs
    if len(logs) > 2 and (np.diff(logs) > np.log(1.4)).all():
        return True  # one spike cannot make a staircase
    if _line(levels, SURE)[0].low > 0:
        return True
    if len(logs) < 3:
        return False
    flat, misfit = levels.weights @ _centred(logs, levels.weights) ** 2, _best(levels)[1]
    return flat - misfit > _allowance(levels, misfit, 3, SURE / 2)


def _covering_zero(line: Growth, levels: Levels) -> Growth:
    """Rule out "flat" only on strong evidence."""
    strict = _line(levels, SURE)[0]
    if strict.low > 0 or strict.high < 0:
        return line
    return replace(line, low=min(line.low, 0.0), high=max(line.high, 0.0))


def _unsure(line: Growth, levels: Levels, line_misfit: float) -> Growth:
    """No growth is seen below the largest size, so the overhead cannot be told from the work."""
    hinted = line.low > 0 and line.exponent > 0.1
    line = replace(line, low=min(line.low, 0.0), high=max(line.high, 0.0))
    if not (hinted or _rises(levels)) and len(levels.sizes) + levels.freedom > 4:
        flat = _with_notes(line, levels, line_misfit, parameters=2)
        note = "no sure growth at these sizes"
        return replace(flat, notes=(note, *flat.notes))
    note = "too little of the growth is seen to pin down an exponent; add larger sizes"
    return replace(line, high=max(line.high, _curve(levels)[0].high), notes=(note,))


def _with_notes(fit: Growth, levels: Levels, misfit: float, parameters: int) -> Growth:
    sizes, logs, notes = levels.sizes, levels.logs, []
    miss = np.abs(logs - np.log(fit.predict(sizes))).max()
    beyond_noise = _lacks_fit(levels, misfit, len(sizes) - parameters, 0.01)
    poor = bool(miss > POOR and beyond_noise if levels.freedom else miss > 2 * POOR)
    if poor:
        last = (logs[-1] - logs[-2]) / np.log(sizes[-1] / sizes[-2])
        notes.append(
            f"a single power fits badly (off by up to {np.expm1(miss):.0%}); "
            f"between the two largest sizes the slope is {last:z.2f}"
        )
    return replace(fit, poor_fit=poor, notes=tuple(notes))


def _n_log_n(fit: Growth, sizes: np.ndarray) -> list[str]:
    if sizes[0] <= 1:
        return []
    looks = 1 + np.log(np.log(sizes[-1]) / np.log(sizes[0])) / np.log(sizes[-1] / sizes[0])
    alike = 0.75 < fit.exponent < looks + 0.25 and fit.low <= looks <= fit.high + 0.03
    return [f"cannot be told from n log n, which looks like n^{looks:.2f} here"] if alike else []
