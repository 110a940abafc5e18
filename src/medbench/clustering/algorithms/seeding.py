"""Ways to choose the k starting points."""

import numpy as np

from medbench.clustering.kernels.jit import kernel
from medbench.clustering.kernels.metrics import SQEUCLIDEAN
from medbench.clustering.kernels.pricing import added_up, first_lowest, non_medoids, price
from medbench.clustering.kernels.rows import DistanceRows, copy_rows, segment
from medbench.clustering.kernels.work import Work, stripes

Init = str | np.ndarray


def choose_start(
    init: Init, rows: DistanceRows, k: int, rng: np.random.Generator, work: Work
) -> np.ndarray:
    with work.start:
        if not isinstance(init, str):
            return init.astype(np.int64)
        if init == "build":
            return build(rows, k, work)
        if init == "park-jun":
            return most_central(rows, k, work)
        if init == "k-means++":
            return plus_plus(rows, k, rng, work)
        return rng.choice(rows.n, k, replace=False)


def build(rows: DistanceRows, k: int, work: Work, given: np.ndarray | None = None) -> np.ndarray:
    """PAM's BUILD: add the point that lowers the cost most, until there are k."""
    medoids, nearest = np.empty(0, np.int64), np.full((1, rows.n), np.inf, rows.values.dtype)
    if given is not None:
        medoids, nearest = given, copy_rows(rows, given, work).min(axis=0, keepdims=True)
    while len(medoids) < k:
        candidates = non_medoids(rows.n, medoids)
        best = first_lowest(price(rows, candidates, nearest, work).ravel())
        medoids = np.concatenate((medoids, candidates[best : best + 1]))
        np.minimum(nearest, copy_rows(rows, medoids[-1:], work), out=nearest)
    return medoids


@kernel
def _add_shares(rows: DistanceRows, shares: np.ndarray, first: int, last: int) -> int:
    buffer, operations = np.empty(rows.n, rows.values.dtype), 0
    for stripe in range(first, last):
        share = shares[stripe]
        for i in range(rows.n * stripe // len(shares), rows.n * (stripe + 1) // len(shares)):
            distances = segment(rows, i, np.int64(0), buffer)
            row_sum = added_up(distances)
            weight = 1 / row_sum if row_sum > 0 else 0.0
            for j in range(rows.n):
                share[j] += weight * distances[j]
            operations += 2 * len(distances)
    return operations


def most_central(rows: DistanceRows, k: int, work: Work) -> np.ndarray:
    """Park and Jun's start: the k smallest v_j = sum over i of d_ij / (sum over l of d_il)."""
    shares = np.zeros((stripes(rows.n), rows.n))
    work.share(_add_shares, len(shares), rows.n**2, rows, shares)
    v, medoids = shares.sum(axis=0), np.empty(k, np.int64)
    for slot in range(k):
        medoids[slot] = first_lowest(v)
        v[medoids[slot]] = np.inf
    return medoids


def plus_plus(rows: DistanceRows, k: int, rng: np.random.Generator, work: Work) -> np.ndarray:
    """k-means++: draw each point in proportion to its squared distance from those so far."""
    chosen, nearest = np.empty(k, np.int64), np.full(rows.n, np.inf)
    chosen[0] = rng.integers(rows.n)
    for slot in range(1, k):
        np.minimum(nearest, copy_rows(rows, chosen[slot - 1 : slot], work)[0], out=nearest)
        nearest[chosen[slot - 1]] = 0
        weights = np.cumsum(nearest if rows.fold == SQEUCLIDEAN else nearest * nearest)
        if weights[-1] > 0:
            chosen[slot] = weights.searchsorted(rng.random() * weights[-1], side="right")
        else:  # only duplicates of chosen points are left
            chosen[slot] = rng.choice(non_medoids(rows.n, chosen[:slot]))
    return chosen
