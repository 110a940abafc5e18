"""The medoid of each cluster: the point whose summed distance to the rest of it is least."""

from collections.abc import Callable

import numpy as np

from medbench.clustering.kernels.jit import kernel, reduction
from medbench.clustering.kernels.pricing import first_lowest
from medbench.clustering.kernels.rows import MATRIX, DistanceRows, among, segment
from medbench.clustering.kernels.simd import borrowed
from medbench.clustering.kernels.work import Work, stripes

# Given the points sorted by cluster and the clusters' bounds, a score that is lowest at each medoid
Scores = Callable[[DistanceRows, np.ndarray, Work], np.ndarray]
FEW = 4  # with this few clusters, sweeping a stored row beats gathering its scattered parts


def medoids_of(
    rows: DistanceRows, labels: np.ndarray, k: int, work: Work, scores: Scores | None = None
) -> np.ndarray:
    """Without `scores`, every pair within a cluster is taken once."""
    n, (order, bounds) = rows.n, sort_by_cluster(labels, k)
    if scores:
        return _lowest_in_each(scores(among(rows, order), bounds, work)[None], order, bounds, True)
    sums, in_place = np.zeros((stripes(n), n)), rows.storage == MATRIX and k <= FEW
    if in_place:
        work.share(_add_pairs_in_place, len(sums), n * n // 2, rows.values, labels, sums)
    else:
        work.share(_add_pairs, len(sums), n * n // k, among(rows, order), bounds, sums)
    return _lowest_in_each(sums, order, bounds, not in_place)


@kernel
def _add_pairs(
    rows: DistanceRows, bounds: np.ndarray, sums: np.ndarray, first: int, last: int
) -> int:
    rows = borrowed(rows)
    buffer, operations = np.empty(rows.n, rows.values.dtype), 0
    for stripe in range(first, last):
        for cluster in range(len(bounds) - 1):
            stop = bounds[cluster + 1]
            for i in range(bounds[cluster] + stripe, stop, len(sums)):
                later = segment(rows, i, i + 1, buffer[: stop - i - 1])
                sums[stripe, i] += _add_and_sum(later, sums[stripe, i + 1 : stop])
                operations += len(later)
    return operations


@reduction
def _add_and_sum(distances: np.ndarray, sums: np.ndarray) -> float:
    result = 0.0
    for j in range(len(distances)):
        result += distances[j]
        sums[j] += distances[j]
    return result


@kernel
def _add_pairs_in_place(
    matrix: np.ndarray, labels: np.ndarray, sums: np.ndarray, first: int, last: int
) -> int:
    n, operations = len(labels), 0
    for stripe in range(first, last):
        totals = sums[stripe]
        for top in range(4 * stripe, n, 4 * len(sums)):
            for i in range(top, min(top + 4, n)):
                for j in range(i + 1, min(top + 4, n)):
                    if labels[i] == labels[j]:
                        totals[i] += matrix[i, j]
                        totals[j] += matrix[i, j]
                        operations += 1
            if top + 4 < n:
                operations += _add_four_rows(matrix, labels, top, totals)
    return operations


@reduction
def _add_four_rows(matrix: np.ndarray, labels: np.ndarray, top: int, totals: np.ndarray) -> int:
    """Pair four points with every later point of their clusters.

    Other points are multiplied by zero, which keeps the loop free of branches.
    """
    rows = matrix[top : top + 4]
    own_a, own_b, own_c, own_d = labels[top], labels[top + 1], labels[top + 2], labels[top + 3]
    sum_a = sum_b = sum_c = sum_d = 0.0
    operations = 0
    for j in range(np.uint64(top + 4), np.uint64(len(labels))):
        label = labels[j]
        a = np.float64(rows[0, j]) * (label == own_a)
        b = np.float64(rows[1, j]) * (label == own_b)
        c = np.float64(rows[2, j]) * (label == own_c)
        d = np.float64(rows[3, j]) * (label == own_d)
        operations += (label == own_a) + (label == own_b) + (label == own_c) + (label == own_d)
        sum_a, sum_b, sum_c, sum_d = sum_a + a, sum_b + b, sum_c + c, sum_d + d
        totals[j] += a + b + c + d
    for lane in range(4):
        totals[top + lane] += (sum_a, sum_b, sum_c, sum_d)[lane]
    return operations


@kernel
def sort_by_cluster(labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    bounds, order = np.zeros(k + 1, np.int64), np.empty(len(labels), np.int64)
    for label in labels:
        bounds[label + 1] += 1
    for cluster in range(k):
        bounds[cluster + 1] += bounds[cluster]
    free = bounds.copy()
    for point, label in enumerate(labels):
        order[free[label]] = point
        free[label] += 1
    return order, bounds


@kernel
def _lowest_in_each(
    sums: np.ndarray, order: np.ndarray, bounds: np.ndarray, is_sorted: bool
) -> np.ndarray:
    """The point of each cluster with the lowest sum over the stripes."""
    scores, lowest = np.empty(len(order)), np.empty(len(bounds) - 1, np.int64)
    for stripe in range(1, len(sums)):
        for j in range(len(order)):
            sums[0, j] += sums[stripe, j]
    for at in range(len(order)):
        scores[at] = sums[0, at if is_sorted else order[at]]
    for cluster in range(len(lowest)):
        lowest[cluster] = order[
            bounds[cluster] + first_lowest(scores[bounds[cluster] : bounds[cluster + 1]])
        ]
    return lowest
