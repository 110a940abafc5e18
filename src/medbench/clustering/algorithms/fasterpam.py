"""FasterPAM (Schubert and Rousseeuw 2021): one scan prices a candidate against every medoid."""

import numpy as np

from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import Init, choose_start
from medbench.clustering.kernels.jit import kernel
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.pricing import MARGIN, added_up, first_lowest, improves
from medbench.clustering.kernels.rows import DistanceRows, copy_rows, segment
from medbench.clustering.kernels.simd import borrowed
from medbench.clustering.kernels.swaps import (
    FEW,
    SwapCache,
    cost_after,
    count_below,
    enter_swap,
    new_swap_cache,
    price_swaps,
)
from medbench.clustering.kernels.work import LARGEST_SHARE, SMALLEST_SHARE, Work


def solve(
    rows: DistanceRows,
    k: int,
    rng: np.random.Generator,
    work: Work,
    init: Init = "random",
    max_iter: int = 1000,
) -> Clustering:
    medoids = choose_start(init, rows, k, rng, work)
    with work.passes:
        search = Search(medoids, copy_rows(rows, medoids, work), rows.n, max_iter)
        while search.goes_on:
            search.try_candidates(rows, 0, work)
        labels, _ = assign(rows, medoids, work)
    return search.result(labels)


class Search:
    """Candidates come round in turn, until a whole round since the last swap brings nothing."""

    def __init__(self, medoids: np.ndarray, to_medoids: np.ndarray, n: int, max_iter: int) -> None:
        self._medoids, self._cache = medoids, SwapCache(*new_swap_cache(to_medoids))
        self._n, self._last_turn = n, max_iter * n
        self.turn, self._stop = 0, n

    @property
    def goes_on(self) -> bool:
        return self.turn < self._stop and self.turn < self._last_turn

    def try_candidates(self, rows: DistanceRows, first: int, work: Work) -> None:
        """Take some turns. `rows` holds the rows of the candidates from `first` on."""
        count = len(rows.points) if len(rows.points) < self._n else self._last_turn
        end = min(self._last_turn, self.turn - self.turn % self._n + first + count)
        step = 16 + (LARGEST_SHARE if work.threads == 1 else 10 * SMALLEST_SHARE) // rows.n

        def take_turns(start: int, may_swap: bool) -> tuple[int, int, int]:
            turns = start, min(start + step, end), self._stop, self._n, first
            return _take_turns(rows, self._medoids, self._cache, *turns, may_swap)

        if work.threads > 1 and self._stop - self.turn < self._n - step // 2:
            # Swaps have grown scarce, so threads look ahead. What they price beyond the first
            # improving candidate is dropped uncounted: neither results nor counts depend on them.
            starts = range(self.turn, min(end, self._stop), step)[: work.threads]
            for start, (turn, _, operations) in zip(
                starts, work.map(lambda at: take_turns(at, False), starts), strict=True
            ):
                self.turn, work.operations = turn, work.operations + operations
                if turn < start + step:
                    break
            else:
                return
        self.turn, self._stop, operations = take_turns(self.turn, True)
        work.operations += operations

    def result(self, labels: np.ndarray) -> Clustering:
        passes, converged = -(-self.turn // self._n), self.turn >= self._stop
        return Clustering(
            labels=labels, medoids=self._medoids, iterations=passes, converged=converged
        )


@kernel
def _take_turns(
    rows: DistanceRows,
    medoids: np.ndarray,
    cache: SwapCache,
    turn: int,
    end: int,
    stop: int,
    n: int,
    first: int,
    may_swap: bool,
) -> tuple[int, int, int]:
    """Make each improving swap at once, or halt before it. Returns turn, stop and operations."""
    rows, cache = borrowed(rows), borrowed(cache)
    k, cost, operations = len(medoids), added_up(cache.nearest), 0
    buffer, near = np.empty(rows.n, rows.values.dtype), np.empty(rows.n + 1, np.uint32)
    changes, is_medoid = np.empty(max(k, FEW)), np.zeros(n, np.bool_)
    for medoid in medoids:
        is_medoid[medoid] = True
    while turn < min(end, stop):
        candidate, turn = turn % n, turn + 1
        if is_medoid[candidate]:
            continue
        distances = segment(rows, candidate - first, np.int64(0), buffer)
        shared = price_swaps(distances, cache, changes, near)
        if not count_below(changes[:k], -MARGIN * cost - shared):
            operations += rows.n
            continue
        if not may_swap:
            return turn - 1, stop, operations
        for slot in range(k):
            changes[slot] = max(0.0, cost + shared + changes[slot])
        slot = first_lowest(changes[:k])
        operations += 2 * rows.n
        # Gains and losses can cancel badly, so a plain sum has the last word.
        if improves(cost_after(distances, cache, slot), cost):
            is_medoid[medoids[slot]], is_medoid[candidate], medoids[slot] = False, True, candidate
            operations += enter_swap(distances, cache, slot, near)
            cost, stop = added_up(cache.nearest), turn - 1 + n
    return turn, stop, operations
