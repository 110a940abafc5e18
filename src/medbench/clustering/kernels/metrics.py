"""The table of metrics. It imports no kernel, so reading it is quick."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy.spatial.distance import cdist, pdist, squareform

from medbench.errors import InputError

# How a kernel folds the differences between two points' coordinates into one number.
EUCLIDEAN, SQEUCLIDEAN, MANHATTAN, GOWER = range(4)
Pairwise = Callable[[np.ndarray, np.ndarray], float]


class Metric(NamedTuple):
    fold: int | None = None  # None: SciPy computes the whole matrix
    is_true: bool = False  # it obeys the triangle inequality
    on_directions: bool = False  # points are scaled to one length first
    scipy_name: str = ""


METRICS = {
    "euclidean": Metric(EUCLIDEAN, is_true=True),
    "sqeuclidean": Metric(SQEUCLIDEAN),
    "manhattan": Metric(MANHATTAN, is_true=True, scipy_name="cityblock"),
    "cosine": Metric(SQEUCLIDEAN, on_directions=True),
    "gower": Metric(GOWER),
    "precomputed": Metric(is_true=True),  # its triangles are checked where they matter
    "cityblock": Metric(MANHATTAN, is_true=True),
    **dict.fromkeys(
        ("canberra", "chebyshev", "hamming", "jaccard", "jensenshannon", "mahalanobis"),
        Metric(is_true=True),
    ),
    **dict.fromkeys(("minkowski", "seuclidean"), Metric(is_true=True)),
    **dict.fromkeys(
        (
            "braycurtis",
            "correlation",
            "dice",
            "rogerstanimoto",
            "russellrao",
            "sokalsneath",
            "yule",
        ),
        Metric(),
    ),
}


def scipy_matrix(points: np.ndarray, metric: str | Pairwise) -> np.ndarray:
    name = metric if callable(metric) else METRICS[metric].scipy_name or metric
    try:
        matrix = squareform(pdist(points, name))
    except (ValueError, np.linalg.LinAlgError) as error:
        raise InputError(f"the metric cannot be computed on this data: {error}") from None
    if not (matrix.min() >= 0 and matrix.max() < np.inf):
        i, j = np.argwhere(~((matrix >= 0) & (matrix < np.inf)))[0]
        raise InputError(f"the metric gives {matrix[i, j]} between rows {i} and {j}")
    return matrix


def scipy_nearest(data: np.ndarray, medoids: np.ndarray, metric: str) -> np.ndarray:
    """Each point's nearest medoid, with no kernel. A medoid is always in its own cluster."""
    labels, name = np.empty(len(data), np.int64), METRICS[metric].scipy_name or metric
    scale, places = scale_of(data, metric), data[medoids]
    height = 1 + 2**16 // len(medoids)  # of a block that stays in cache
    for top in range(0, len(data), height):
        block = data[top : top + height]
        if metric == "precomputed":
            distances = block[:, medoids]
        else:
            distances = cdist(block, places, name, **scale)
        labels[top : top + height] = distances.argmin(axis=1)
    labels[medoids] = np.arange(len(medoids))
    return labels


def scale_of(points: np.ndarray, metric: str | Pairwise) -> dict[str, np.ndarray]:
    """SciPy's arguments for the metrics that take their scale from the data."""
    if metric == "seuclidean":
        return {"V": points.var(axis=0, ddof=1, dtype=float)}
    if metric == "mahalanobis":
        return {"VI": np.linalg.inv(np.atleast_2d(np.cov(points.T)))}
    return {}
