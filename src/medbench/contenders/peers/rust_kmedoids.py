"""The `kmedoids` package. Each function takes the distance matrix, which medbench computes.

It reads a matrix up to four times faster in one memory order than in the other. The matrix is
symmetric, so `transposed` changes the order for nothing.
"""

import kmedoids
import numpy as np

from medbench.clustering.algorithms.result import Clustering

MAX_ITER = 1000  # the same as the built-in algorithms


def pam(
    matrix: np.ndarray, k: int, rng: np.random.Generator, transposed: bool = False
) -> Clustering:
    found = kmedoids.pam(matrix.T if transposed else matrix, k, MAX_ITER, init="build")
    return _clustering(found)


def fastpam1(
    matrix: np.ndarray, k: int, rng: np.random.Generator, transposed: bool = False
) -> Clustering:
    """PAM's very swaps, found in O(n²) a pass."""
    found = kmedoids.fastpam1(matrix.T if transposed else matrix, k, MAX_ITER, init="build")
    return _clustering(found)


def alternating(
    matrix: np.ndarray, k: int, rng: np.random.Generator, transposed: bool = False
) -> Clustering:
    start = rng.choice(len(matrix), k, replace=False)  # the built-in init="random"
    return _clustering(kmedoids.alternating(matrix.T if transposed else matrix, start, MAX_ITER))


def fasterpam(
    matrix: np.ndarray, k: int, rng: np.random.Generator, threads: int, transposed: bool = False
) -> Clustering:
    start = rng.choice(len(matrix), k, replace=False)
    matrix = matrix.T if transposed else matrix
    # On threads it shuffles the candidates, by NumPy's global generator unless it has a seed.
    seed = int(rng.integers(2**31)) if threads > 1 else None
    return _clustering(
        kmedoids.fasterpam(matrix, start, MAX_ITER, random_state=seed, n_cpu=threads)
    )


def _clustering(found: kmedoids.KMedoidsResult) -> Clustering:
    return Clustering(labels=found.labels, medoids=found.medoids, iterations=found.n_iter)
