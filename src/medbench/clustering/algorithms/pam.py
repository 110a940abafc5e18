"""PAM (Kaufman and Rousseeuw 1990): make the best of all swaps, until none helps."""

import numpy as np

from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import Init, choose_start
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.pricing import (
    first_lowest,
    improves,
    nearest_without,
    non_medoids,
    price,
)
from medbench.clustering.kernels.rows import DistanceRows, copy_rows
from medbench.clustering.kernels.work import Work


def solve(
    rows: DistanceRows,
    k: int,
    rng: np.random.Generator,
    work: Work,
    init: Init = "build",
    swap: str = "all",
    max_iter: int = 1000,
) -> Clustering:
    medoids = choose_start(init, rows, k, rng, work)
    with work.passes:
        passes, converged = 0, False
        while passes < max_iter and not converged:
            passes += 1
            converged = not _make_best_swap(rows, medoids, swap, work)
        labels, _ = assign(rows, medoids, work)
    return Clustering(labels=labels, medoids=medoids, iterations=passes, converged=converged)


def _make_best_swap(rows: DistanceRows, medoids: np.ndarray, swap: str, work: Work) -> bool:
    """Price every (medoid, candidate) exchange: k(n-k) swaps at O(n) each."""
    candidates = non_medoids(rows.n, medoids)
    if not len(candidates):
        return False
    without, cost = nearest_without(copy_rows(rows, medoids, work))
    if swap == "all":
        costs = price(rows, candidates, without, work)
    else:
        costs = np.full((len(candidates), len(medoids)), np.inf)
        clusters = assign(rows, medoids, work)[0][candidates]
        for slot in range(len(medoids)):
            own = clusters == slot
            costs[own, slot] = price(rows, candidates[own], without[slot : slot + 1], work)[:, 0]
    best, slot = divmod(first_lowest(costs.ravel()), len(medoids))
    if not improves(costs[best, slot], cost):
        return False
    medoids[slot] = candidates[best]
    return True
