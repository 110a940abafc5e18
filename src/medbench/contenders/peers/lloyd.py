"""scikit-learn's KMeans, from the same start and with the same stopping rule as `kmeans`."""

import numpy as np
from sklearn import config_context
from sklearn.cluster import KMeans

from medbench.clustering.algorithms.result import Clustering


def kmeans(points: np.ndarray, k: int, rng: np.random.Generator) -> Clustering:
    start = points[rng.choice(len(points), k, replace=False)]
    with config_context(assume_finite=True, skip_parameter_validation=True):
        model = KMeans(k, init=start, n_init=1, max_iter=1000, tol=0, copy_x=False).fit(points)
    return Clustering(labels=model.labels_, iterations=model.n_iter_)
