"""A Lagrangian lower bound on the cost of any k medoids.

Give each point j a price p_j and let row i save sum(max(0, p_j - d_ij)). No k medoids cost less
than the sum of the prices minus the k largest savings. That holds for any prices, so the search
for good ones affects only how tight the bound is.
"""

import numpy as np

from medbench.algorithms import fasterpam
from medbench.kernels.jit import kernel
from medbench.kernels.nearest import assign
from medbench.kernels.pricing import MARGIN, price
from medbench.kernels.rows import Rows, segment
from medbench.kernels.work import Work

STEPS = 1500
PATIENCE = 25  # steps without a better bound before the step length is halved
SHORTEST = 1e-4
CLOSE_ENOUGH = 1e-6


def lagrangian_bound(rows: Rows, k: int, work: Work) -> float:
    medoids = fasterpam.solve(rows, k, np.random.default_rng(0), work).medoids
    prices = assign(rows, medoids, work)[1].astype(float)
    ascent, target = Ascent(rows, k, np.arange(rows.n), prices, work), prices.sum()
    for _ in range(STEPS):
        if not ascent.step(target) or ascent.bound >= target * (1 - CLOSE_ENOUGH):
            break
    return max(ascent.bound, 0.0)


class Ascent:
    """Subgradient ascent over some candidates, of which the first `forced` must be chosen."""

    def __init__(
        self,
        rows: Rows,
        k: int,
        candidates: np.ndarray,
        prices: np.ndarray,
        work: Work,
        forced: int = 0,
        patience: int = PATIENCE,
    ) -> None:
        self._rows, self._k, self._work = rows, k, work
        self.candidates, self.forced, self._patience = candidates, forced, patience
        self.bound, self.best_prices, self._prices = -np.inf, prices, prices.copy()
        self.chosen = np.arange(k)  # places among the candidates
        self.popularity = np.zeros(len(candidates))  # how often each has been chosen of late
        self._ceilings, self._direction = np.full(len(candidates), np.inf), np.zeros(rows.n)
        self._length, self._stalled = 1.0, 0

    def savings(self, places: np.ndarray | slice, prices: np.ndarray) -> np.ndarray:
        return (
            prices.sum()
            - price(self._rows, self.candidates[places], prices[None], self._work)[:, 0]
        )

    def bound_from(self, prices: np.ndarray, savings: np.ndarray) -> float:
        # Every term is at most the sum of the prices, which bounds the rounding error.
        return float(prices.sum() * (1 - (self._k + 1) * MARGIN) - savings.sum())

    def keep(self, is_kept: np.ndarray) -> None:
        """Drop the other candidates."""
        self.candidates, self.popularity = self.candidates[is_kept], self.popularity[is_kept]
        self._ceilings, self.chosen = np.full(len(self.candidates), np.inf), np.arange(self._k)

    def step(self, target: float) -> bool:
        """Aim at the cost of a good solution. False once there is no more to gain."""
        self._choose()
        bound = self.bound_from(self._prices, self._ceilings[self.chosen])
        self._stalled += 1
        if bound > self.bound:
            self.bound, self.best_prices, self._stalled = bound, self._prices.copy(), 0
        elif self._stalled == self._patience:
            self._length, self._stalled = self._length / 2, 0
        self.popularity *= 0.95
        self.popularity[self.chosen] += 0.05
        reach = self._length * (target - bound)
        rise = _move(self._rows, self.candidates[self.chosen], self._prices, self._direction, reach)
        self._ceilings += max(rise, 0)
        return rise >= 0 and self._length > SHORTEST

    def _choose(self) -> None:
        """The k candidates that save most.

        A saving rises by no more than the prices did, so `ceilings` bounds each from above, and
        only candidates that could overtake the last step's choice are read again.
        """
        ceilings, forced = self._ceilings, self.forced
        ceilings[self.chosen] = self.savings(self.chosen, self._prices)
        if forced < self._k:
            rivals = forced + np.flatnonzero(
                ceilings[forced:] >= ceilings[self.chosen[forced:]].min()
            )
            ceilings[rivals] = self.savings(rivals, self._prices)
            self.chosen[forced:] = rivals[
                np.argsort(-ceilings[rivals], kind="stable")[: self._k - forced]
            ]


@kernel
def _move(
    rows: Rows, medoids: np.ndarray, prices: np.ndarray, direction: np.ndarray, reach: float
) -> float:
    """Raise the price of unserved points, and lower it for those served twice. Returns the total rise."""
    buffer, norm, rise = np.empty(rows.n, rows.values.dtype), 0.0, 0.0
    for j in range(rows.n):
        direction[j] = 0.7 * direction[j] + 0.3  # averaging damps the zigzag
    for medoid in medoids:
        distances = segment(rows, medoid, np.int64(0), buffer)
        for j in range(rows.n):
            direction[j] -= 0.3 * (distances[j] < prices[j])
    for j in range(rows.n):
        norm += direction[j] * direction[j]
    if norm < 1e-12:
        return -1.0
    for j in range(rows.n):
        moved = max(prices[j] + reach / norm * direction[j], 0.0)
        rise, prices[j] = rise + max(moved - prices[j], 0.0), moved
    return rise
