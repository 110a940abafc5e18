"""CLARA (Kaufman and Rousseeuw 1990): PAM on small samples, judged on all the points."""

import numpy as np

from medbench.clustering.algorithms import pam
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import Init
from medbench.clustering.kernels.matrix import store_matrix
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.pricing import improves, total
from medbench.clustering.kernels.rows import DistanceRows, among
from medbench.clustering.kernels.work import Work


def solve(
    rows: DistanceRows,
    k: int,
    rng: np.random.Generator,
    work: Work,
    init: Init = "build",
    samples: int = 5,
    max_iter: int = 1000,
) -> Clustering:
    size = min(rows.n, 40 + 2 * k)
    given = not isinstance(init, str)
    best = Clustering(medoids=init if given else np.empty(0, np.int64))
    lowest, passes, converged = np.inf, 0, True
    for _ in range(samples):
        with work.distances:
            sample = _draw(rows.n, size, best.medoids, rng)
            matrix = store_matrix(among(rows, sample), work)
        start = sample.searchsorted(best.medoids) if given else init
        found = pam.solve(matrix, k, rng, work, init=start, max_iter=max_iter)
        passes, converged = passes + (found.iterations or 0), converged and bool(found.converged)
        with work.passes:
            medoids = sample[found.medoids]
            labels, nearest = assign(rows, medoids, work)
            if improves(cost := total(nearest), lowest):
                lowest, best = cost, Clustering(labels=labels, medoids=medoids)
    best.iterations, best.converged = passes, converged
    return best


def _draw(n: int, size: int, kept: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A sorted sample that includes `kept`."""
    drawn = [*kept.tolist(), *rng.choice(n, size, replace=False).tolist()]
    return np.sort(list(dict.fromkeys(drawn))[:size])
