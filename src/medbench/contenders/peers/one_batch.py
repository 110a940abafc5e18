"""OneBatchPAM (de Mathelin et al., AAAI 2025), from the `onebatch` package."""

import numpy as np
from onebatch import OneBatchPAM

from medbench.clustering.algorithms.result import Clustering


def cluster(points: np.ndarray, k: int, rng: np.random.Generator, metric: str) -> Clustering:
    """Its `labels_` cover only the batch, so it cannot run as a plain estimator.

    Its `n_iter_` counts from 0.
    """
    model = OneBatchPAM(k, distance=metric, random_state=int(rng.integers(2**31)))
    points = points.astype(np.float32)  # as its README does
    model.fit(points)
    labels = model.predict(points)
    return Clustering(labels=labels, medoids=model.medoid_indices_, iterations=model.n_iter_ + 1)
