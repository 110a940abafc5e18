"""The table of metrics. It imports no kernel, so reading it is quick."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from medbench.errors import InputError

# How a kernel folds the differences between two points' coordinates into one number.
EUCLIDEAN, SQEUCLIDEAN, MANHATTAN, GOWER = range(4)
Pairwise = Callable[[np.ndarray, np.ndarray], float]


class Metric(NamedTuple):
    fold: int | None = None  # None: SciPy computes the whole matrix
    is_true: bool = False  # it obeys the triangle inequality
    is_squared: bool = False  # it is the square of a Euclidean distance
    on_directions: bool = False  # points are scaled to one length first
    scipy_name: str = ""


METRICS = {
    "euclidean": Metric(EUCLIDEAN, is_true=True),
    "sqeuclidean": Metric(SQEUCLIDEAN, is_squared=True),
    "manhattan": Metric(MANHATTAN, is_true=True, scipy_name="cityblock"),
    "cosine": Metric(SQEUCLIDEAN, is_squared=True, on_directions=True),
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
    from scipy.spatial.distance import pdist, squareform

    name = metric if callable(metric) else METRICS[metric].scipy_name or metric
    try:
        matrix = squareform(pdist(points, name))
    except (ValueError, np.linalg.LinAlgError) as error:
        raise InputError(f"the metric cannot be computed on this data: {error}") from None
    if not (matrix.min() >= 0 and matrix.max() < np.inf):
        i, j = np.argwhere(~((matrix >= 0) & (matrix < np.inf)))[0]
        raise InputError(f"the metric gives {matrix[i, j]} between rows {i} and {j}")
    return matrix
