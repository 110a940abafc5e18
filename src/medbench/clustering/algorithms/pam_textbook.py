"""PAM as textbooks list its steps: for each swap, the whole assignment and cost again."""

import numpy as np

from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import Init, choose_start
from medbench.clustering.kernels.jit import kernel
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.pricing import first_lowest, improves, non_medoids
from medbench.clustering.kernels.rows import DistanceRows
from medbench.clustering.kernels.work import Work


def solve(
    rows: DistanceRows,
    k: int,
    rng: np.random.Generator,
    work: Work,
    init: Init = "random",
    max_iter: int = 1000,
) -> Clustering:
    n, matrix, medoids = rows.n, rows.values, choose_start(init, rows, k, rng, work)
    with work.passes:
        passes, converged = 0, False
        while passes < max_iter and not converged:
            passes, candidates, costs = passes + 1, non_medoids(n, medoids), np.empty((n - k, k))
            work.share(_try_swaps, n - k, costs.size * n * k, matrix, medoids, candidates, costs)
            work.operations += n * k
            best, slot = divmod(first_lowest(costs.ravel()), k)
            converged = n == k or not improves(costs[best, slot], _cost(matrix, medoids))
            if not converged:
                medoids[slot] = candidates[best]
        labels, _ = assign(rows, medoids, work)
    return Clustering(labels=labels, medoids=medoids, iterations=passes, converged=converged)


@kernel
def _try_swaps(
    matrix: np.ndarray,
    medoids: np.ndarray,
    candidates: np.ndarray,
    costs: np.ndarray,
    first: int,
    last: int,
) -> int:
    swapped, k = medoids.copy(), len(medoids)
    for at in range(first, last):
        for slot in range(k):
            swapped[slot] = candidates[at]
            costs[at, slot] = _cost(matrix, swapped)
            swapped[slot] = medoids[slot]
    return (last - first) * k * len(matrix) * k


@kernel
def _cost(matrix: np.ndarray, medoids: np.ndarray) -> float:
    cost = 0.0
    for point in range(len(matrix)):
        nearest = np.inf
        for medoid in medoids:
            nearest = min(nearest, matrix[medoid, point])
        cost += nearest
    return cost
