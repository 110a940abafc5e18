"""How good a partition is, however it was made. A label below zero marks noise."""

from functools import partial
from typing import NamedTuple

import numpy as np

from medbench.clustering.algorithms.trimed import mean_distances
from medbench.clustering.kernels.centres import add_points
from medbench.clustering.kernels.matrix import SampleDistances
from medbench.clustering.kernels.medoids import medoids_of
from medbench.clustering.kernels.metrics import EUCLIDEAN, MANHATTAN, SQEUCLIDEAN
from medbench.clustering.kernels.nearest import assign, to_own, to_places
from medbench.clustering.kernels.rows import DistanceRows, among, frozen
from medbench.clustering.kernels.work import Work

MOST_POINTS = 999_999  # in a search for medoids
MOST_EFFORT = 1e11  # differences of coordinates in that search: about half a minute
WHOLE_SILHOUETTE = 10_000  # points; beyond this it is sampled
JUDGED, REFERENCES = 4000, 20_000  # a sampled silhouette errs by about 0.005


def own_medoids(rows: DistanceRows, labels: np.ndarray) -> np.ndarray | None:
    """Each cluster's medoid, or None where that is too slow."""
    if len(kept := np.flatnonzero(labels >= 0)) < len(labels):
        medoids = own_medoids(among(rows, kept), labels[kept])
        return None if medoids is None else kept[medoids]
    sizes, d = np.bincount(labels).astype(float), rows.points.shape[1] if rows.has_points else 1
    if rows.has_points and rows.fold == SQEUCLIDEAN:  # the point nearest to the mean
        order = np.lexsort((to_means(rows.points, labels), labels))
        return order[(sizes.cumsum() - sizes).astype(int)]
    # In few dimensions the triangle inequality rules out most points unseen.
    eliminates = (
        rows.has_points and rows.fold in (EUCLIDEAN, MANHATTAN) and d <= 3 and sizes.max() > 1000
    )
    effort = d * (20 * sizes**1.5 if eliminates else sizes**2 / 2).sum()
    if effort > MOST_EFFORT or rows.n > MOST_POINTS:
        return None
    scores = partial(mean_distances, np.random.default_rng(0)) if eliminates else None
    return medoids_of(rows, labels, len(sizes), Work(), scores)


def to_medoids(rows: DistanceRows, labels: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    """Noise pays the distance to its nearest medoid, so that leaving a point out saves nothing."""
    if labels.min() < 0:
        with Work() as work:
            labels = np.where(labels < 0, assign(rows, medoids, work)[0], labels)
    return to_own(rows, labels, medoids)


def to_means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Likewise, to the mean of each cluster."""
    points, is_noise = frozen(points), labels < 0
    sums = np.zeros((labels.max() + 2, points.shape[1] + 1))
    add_points(points, labels % len(sums) if is_noise.any() else labels, sums)
    means = sums[:-1, :-1] / sums[:-1, -1:]
    distances = to_places(points, labels, means, EUCLIDEAN)
    if is_noise.any():
        strays = points[is_noise]
        distances[is_noise] = np.min(
            [np.linalg.norm(strays - mean, axis=1) for mean in means], axis=0
        )
    return distances


class Silhouette(NamedTuple):
    value: float
    sample: int | None  # the points judged, if not all


def silhouette(rows: DistanceRows, labels: np.ndarray) -> Silhouette | None:
    """Rousseeuw's mean silhouette, where noise and lone points score 0. It needs two clusters."""
    references = judged = np.flatnonzero(labels >= 0)
    share, is_sampled = len(judged) / rows.n, len(judged) > WHOLE_SILHOUETTE
    if is_sampled:
        references = np.random.default_rng(0).permutation(references)[:REFERENCES]
        judged = references[:JUDGED]
    references = references[np.argsort(labels[references], kind="stable")]
    names, starts, sizes = np.unique(labels[references], return_index=True, return_counts=True)
    if len(names) < 2:
        return None
    total = 0.0
    with Work() as work:
        to_sample = SampleDistances(rows, references, work)
        for block in np.array_split(judged, 1 + len(judged) // 128):
            sums = np.add.reduceat(to_sample.measure(block), starts, axis=1).astype(float)
            each, own = np.arange(len(block)), names.searchsorted(labels[block])
            within = sums[each, own] / np.maximum(sizes[own] - 1, 1)
            sums[each, own] = np.inf
            nearest = (sums / sizes).min(axis=1)
            larger = np.maximum(within, nearest)
            total += ((nearest - within) / np.where(larger > 0, larger, 1))[sizes[own] > 1].sum()
    return Silhouette(float(share * total / len(judged)), len(judged) if is_sampled else None)
