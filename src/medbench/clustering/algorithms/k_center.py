"""Farthest-first traversal (Gonzalez 1985): within 2x of the best maximum distance."""

import numpy as np

from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.kernels.nearest import keep_nearer
from medbench.clustering.kernels.rows import DistanceRows, copy_rows
from medbench.clustering.kernels.work import Work


def solve(rows: DistanceRows, k: int, rng: np.random.Generator, work: Work) -> Clustering:
    with work.passes:
        medoids, labels = np.empty(k, np.int64), np.zeros(rows.n, np.int64)
        nearest = np.full(rows.n, np.inf, rows.values.dtype)
        for slot in range(k):
            centre = medoids[slot] = nearest.argmax() if slot else rng.integers(rows.n)
            keep_nearer(copy_rows(rows, medoids[slot : slot + 1], work)[0], nearest, labels, slot)
            labels[centre], nearest[centre] = slot, -1.0  # never chosen twice, even among equals
    return Clustering(labels=labels, medoids=medoids, iterations=k, converged=True)
