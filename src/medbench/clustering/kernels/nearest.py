"""Each point's nearest medoid, and its distance to its own. Ties go to the lowest index."""

import numpy as np

from medbench.clustering.kernels.centres import Labeller
from medbench.clustering.kernels.distances import between
from medbench.clustering.kernels.jit import helper, kernel
from medbench.clustering.kernels.matrix import suits_products
from medbench.clustering.kernels.metrics import GOWER
from medbench.clustering.kernels.rows import BY_POINT, DistanceRows, segment
from medbench.clustering.kernels.simd import borrowed
from medbench.clustering.kernels.work import Work

BLOCK = 1024  # points handled together, so that their working arrays stay in cache


@helper
def _keep_nearer(
    distances: np.ndarray, nearest: np.ndarray, labels: np.ndarray, label: int
) -> None:
    """Take in one more centre, whose label is above all so far.

    The label is written as a maximum. Writing it only where it changes would be a masked store,
    which some processors do slowly.
    """
    for j in range(len(distances)):
        distance, best = distances[j], nearest[j]
        labels[j] = max(labels[j], label if distance < best else 0)
        nearest[j] = min(distance, best)


@helper
def _reset(nearest: np.ndarray, labels: np.ndarray) -> None:
    for j in range(len(nearest)):
        nearest[j], labels[j] = np.inf, 0


@kernel
def keep_nearer(distances: np.ndarray, nearest: np.ndarray, labels: np.ndarray, label: int) -> None:
    _keep_nearer(distances, nearest, labels, label)


@kernel
def _assign(
    rows: DistanceRows,
    medoids: np.ndarray,
    labels: np.ndarray,
    nearest: np.ndarray,
    first: int,
    last: int,
) -> int:
    rows = borrowed(rows)
    block = 32 if rows.storage == BY_POINT else BLOCK
    buffer = np.empty(block, nearest.dtype)
    for start in range(first, last, block):
        stop = min(start + block, last)
        _reset(nearest[start:stop], labels[start:stop])
        for slot in range(len(medoids)):
            distances = segment(rows, medoids[slot], start, buffer[: stop - start])
            _keep_nearer(distances, nearest[start:stop], labels[start:stop], slot)
    for slot in range(len(medoids)):
        if first <= medoids[slot] < last:
            labels[medoids[slot]] = slot
    return (last - first) * len(medoids)


def assign(rows: DistanceRows, medoids: np.ndarray, work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest medoid and its distance. A medoid is always in its own cluster."""
    n, k = rows.n, len(medoids)
    labels = np.empty(n, np.int64)
    if k < 3 or not suits_products(rows):
        nearest = np.empty(n, rows.values.dtype)
        work.share(_assign, n, n * k, rows, medoids, labels, nearest)
        return labels, nearest
    places = rows.points[medoids]
    Labeller(rows.points, places, work).relabel(places, labels)
    labels[medoids] = np.arange(k)
    return labels, to_own(rows, labels, medoids).astype(rows.values.dtype, copy=False)


@kernel
def to_places(points: np.ndarray, labels: np.ndarray, places: np.ndarray, fold: int) -> np.ndarray:
    """Each point's distance to the place of its label. The places are float64, so this is too."""
    points, places, distances = borrowed(points), borrowed(places), np.empty(len(labels))
    for j in range(len(labels)):
        distances[j] = between(points[j], places[labels[j]], fold)
    return distances


@kernel
def _looked_up(rows: DistanceRows, labels: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    rows = borrowed(rows)
    distances, one = np.empty(len(labels)), np.empty(1, rows.values.dtype)
    for j in range(len(labels)):
        distances[j] = segment(rows, medoids[labels[j]], j, one)[0]
    return distances


def to_own(rows: DistanceRows, labels: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    """Each point's distance to the medoid of its label, in float64."""
    if rows.has_points and rows.fold != GOWER:
        return to_places(rows.points, labels, rows.points[medoids].astype(float), rows.fold)
    return _looked_up(rows, labels, medoids)
