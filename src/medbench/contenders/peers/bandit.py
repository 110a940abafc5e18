"""BanditPAM (Tiwari et al., NeurIPS 2020), from the `banditpam` package."""

import banditpam
import numpy as np

from medbench.clustering.algorithms.result import Clustering
from medbench.errors import InputError

LOSSES = {"euclidean": "L2", "manhattan": "L1", "cosine": "cos"}


def cluster(
    points: np.ndarray, k: int, rng: np.random.Generator, metric: str, threads: int, cache: bool
) -> Clustering:
    """BUILD counts as one iteration, and every distance as part of some iteration.

    The package files a large share of its distances under "misc", so its swap counter alone would
    understate an iteration.
    """
    if metric not in LOSSES:
        raise InputError(f"BanditPAM takes {', '.join(LOSSES)}, not {metric}")
    banditpam.set_num_threads(threads)
    model = banditpam.KMedoids(k, use_cache=cache, use_perm=cache, parallelize=threads > 1)
    model.seed = int(rng.integers(2**31))
    model.fit(points.astype(np.float32), LOSSES[metric])
    distances = model.getDistanceComputations(True) if threads == 1 else None  # threads race on it
    return Clustering(
        medoids=model.medoids,
        iterations=model.steps + 1,
        operations=distances,
        iterate_operations=distances,
    )
