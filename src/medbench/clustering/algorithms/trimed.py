"""trimed (Newling and Fleuret 2017): exact medoids, with most points ruled out unseen."""

from functools import partial

import numpy as np

from medbench.clustering.algorithms.park_jun import alternate
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import Init, choose_start
from medbench.clustering.kernels.jit import kernel
from medbench.clustering.kernels.pricing import added_up
from medbench.clustering.kernels.rows import DistanceRows, segment
from medbench.clustering.kernels.validation import ROUNDING
from medbench.clustering.kernels.work import Work


def solve(
    rows: DistanceRows,
    k: int,
    rng: np.random.Generator,
    work: Work,
    init: Init = "k-means++",
    max_iter: int = 1000,
) -> Clustering:
    start = choose_start(init, rows, k, rng, work)
    return alternate(rows, start, partial(mean_distances, rng), max_iter, work)


def mean_distances(
    rng: np.random.Generator, rows: DistanceRows, bounds: np.ndarray, work: Work
) -> np.ndarray:
    """Infinite for the points that were ruled out."""
    # The expected cost rests on visiting each cluster's points in random order.
    visits = np.concatenate([rng.permutation(size) for size in np.diff(bounds)])
    means = np.full(rows.n, np.inf)
    work.share(_eliminate, len(bounds) - 1, int(rows.n**1.5), rows, bounds, visits, means)
    return means


@kernel
def _eliminate(
    rows: DistanceRows,
    bounds: np.ndarray,
    visits: np.ndarray,
    means: np.ndarray,
    first: int,
    last: int,
) -> int:
    """Fill in the mean distance of every point that might be its cluster's medoid."""
    operations = 0
    for cluster in range(first, last):
        start, stop = bounds[cluster], bounds[cluster + 1]
        floors, best = np.zeros(stop - start), np.inf
        buffer = np.empty(stop - start, rows.values.dtype)
        for i in visits[start:stop]:
            if floors[i] > best:
                continue
            distances = segment(rows, start + i, start, buffer)
            operations += len(distances)
            mean = means[start + i] = added_up(distances) / len(distances)
            best = min(best, mean)
            for j in range(len(floors)):
                # The slack keeps ties in play, and covers a matrix that was stored rounded.
                slack = ROUNDING * (mean + distances[j])
                floors[j] = max(floors[j], abs(mean - distances[j]) - slack)
    return operations
