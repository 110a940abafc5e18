"""A Lagrangian lower bound on the cost of any k medoids.

Give each point j a price p_j and let row i save sum(max(0, p_j - d_ij)). No k medoids cost less
than the sum of the prices minus the k largest savings. That holds for any prices, so the search
for good ones affects only how tight the bound is.
"""

import numpy as np

from medbench.clustering.algorithms import fasterpam
from medbench.clustering.kernels.jit import kernel
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.pricing import MARGIN, price, total
from medbench.clustering.kernels.rows import DistanceRows, segment
from medbench.clustering.kernels.work import Work

STEPS = 1500
PATIENCE = 25  # steps without a better bound before the step length is halved
SHORTEST = 1e-4
CLOSE_ENOUGH = 1e-6


def lagrangian_bound(rows: DistanceRows, k: int, work: Work) -> float:
    medoids = fasterpam.solve(rows, k, np.random.default_rng(0), work).medoids
    prices = assign(rows, medoids, work)[1].astype(float)
    ascent, target = (
        Ascent(rows, k, np.arange(rows.n), np.zeros(rows.n, int), prices, work),
        prices.sum(),
    )
    for _ in range(STEPS):
        if not ascent.step(target) or ascent.bound >= target * (1 - CLOSE_ENOUGH):
            break
    return max(ascent.bound, 0.0)


class Ascent:
    """Subgradient ascent over some candidates.

    They may be in groups, numbered from 1, each of which must supply a medoid. Group 0 need not.
    """

    def __init__(
        self,
        rows: DistanceRows,
        k: int,
        candidates: np.ndarray,
        groups: np.ndarray,
        prices: np.ndarray,
        work: Work,
        length: float = 1.0,
    ) -> None:
        self._rows, self._k, self._work = rows, k, work
        self.candidates, self.groups = candidates, groups
        self.bound, self.best_prices, self._prices = -np.inf, prices, prices.copy()
        self.chosen = np.arange(0)  # places among the candidates
        self.popularity = np.zeros(len(candidates))  # how often each has been chosen of late
        self._ceilings, self._direction = np.full(len(candidates), np.inf), np.zeros(rows.n)
        self._length, self._stalled, self._steps = length, 0, 0

    def savings(self, places: np.ndarray | slice, prices: np.ndarray) -> np.ndarray:
        costs = price(self._rows, self.candidates[places], prices[None], self._work)
        return total(prices) - costs[:, 0]

    def keep(self, is_kept: np.ndarray) -> None:
        """Drop the other candidates."""
        self.candidates, self.groups = self.candidates[is_kept], self.groups[is_kept]
        self.popularity, self._ceilings = self.popularity[is_kept], self._ceilings[is_kept]
        self.chosen = np.arange(0)

    def step(self, target: float) -> bool:
        """Aim at the cost of a good solution. False once there is no more to gain."""
        self._choose()
        # Every term is at most the sum of the prices, which bounds the rounding error.
        bound = total(self._prices) * (1 - (self._k + 1) * MARGIN) - total(
            self._ceilings[self.chosen]
        )
        self._stalled, self._steps = self._stalled + 1, self._steps + 1
        if bound > self.bound:
            self.bound, self.best_prices, self._stalled = bound, self._prices.copy(), 0
        elif self._stalled == PATIENCE:
            self._length, self._stalled = self._length / 2, 0
        self.popularity *= 1 - (weight := max(0.03, 1 / self._steps))
        self.popularity[self.chosen] += weight
        reach = self._length * (target - bound)
        rise = _move(self._rows, self.candidates[self.chosen], self._prices, self._direction, reach)
        self._ceilings += max(rise, 0)
        return rise >= 0 and self._length > SHORTEST

    def _choose(self) -> None:
        """A saving rises by no more than the prices did, so `ceilings` bounds each from above.

        Only candidates that could overtake the last step's choice are read again.
        """
        floor = self.savings(self.chosen, self._prices).min() if len(self.chosen) else -np.inf
        rivals = (self._ceilings >= floor - MARGIN * total(self._prices)).nonzero()[0]
        self._ceilings[rivals] = savings = self.savings(rivals, self._prices)
        self.chosen = best_allowed(rivals[(-savings).argsort(kind="stable")], self.groups, self._k)


@kernel
def best_allowed(ranked: np.ndarray, groups: np.ndarray, k: int) -> np.ndarray:
    """The first of each group, then the first of the rest, up to k."""
    chosen, is_met, count = np.empty(k, np.int64), np.zeros(k + 1, np.bool_), 0
    is_spare = np.ones(len(ranked), np.bool_)
    for at, place in enumerate(ranked):
        if groups[place] and not is_met[groups[place]]:
            is_met[groups[place]], is_spare[at] = True, False
            chosen[count], count = place, count + 1
    for at, place in enumerate(ranked):
        if is_spare[at] and count < k:
            chosen[count], count = place, count + 1
    return chosen


@kernel
def _move(
    rows: DistanceRows, medoids: np.ndarray, prices: np.ndarray, direction: np.ndarray, reach: float
) -> float:
    """Unserved points get dearer, and those served twice cheaper. Returns the total rise."""
    buffer, norm, rise = np.empty(rows.n, rows.values.dtype), 0.0, 0.0
    for j in range(rows.n):
        direction[j] = 0.7 * direction[j] + 0.3  # averaging damps the zigzag
    for medoid in medoids:
        distances = segment(rows, medoid, np.int64(0), buffer)
        for j in range(rows.n):
            direction[j] -= 0.3 if distances[j] < prices[j] else 0.0
    for j in range(rows.n):
        norm += direction[j] * direction[j]
    if norm < 1e-12:
        return -1.0
    for j in range(rows.n):
        moved = max(prices[j] + reach / norm * direction[j], 0.0)
        rise, prices[j] = rise + max(moved - prices[j], 0.0), moved
    return rise
