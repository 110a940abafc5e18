"""Park and Jun (2009): alternate "medoid of each cluster" and "assign" while the cost falls."""

import numpy as np

from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import Init, choose_start
from medbench.clustering.kernels.medoids import Scores, medoids_of
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.pricing import improves, total
from medbench.clustering.kernels.rows import DistanceRows
from medbench.clustering.kernels.work import Work


def solve(
    rows: DistanceRows,
    k: int,
    rng: np.random.Generator,
    work: Work,
    init: Init = "park-jun",
    max_iter: int = 1000,
) -> Clustering:
    return alternate(rows, choose_start(init, rows, k, rng, work), None, max_iter, work)


def alternate(
    rows: DistanceRows, medoids: np.ndarray, scores: Scores | None, max_iter: int, work: Work
) -> Clustering:
    with work.passes:
        labels, nearest = assign(rows, medoids, work)
        passes, converged, cost = 0, False, total(nearest)
        while passes < max_iter and not converged:
            medoids = medoids_of(rows, labels, len(medoids), work, scores)
            labels, nearest = assign(rows, medoids, work)
            passes, before, cost = passes + 1, cost, total(nearest)
            converged = not improves(cost, before)
    return Clustering(labels=labels, medoids=medoids, iterations=passes, converged=converged)
