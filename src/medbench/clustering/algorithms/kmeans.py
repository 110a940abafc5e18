"""k-means (Forgy 1965, Lloyd 1982): assign and average until no label changes."""

import numpy as np

from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import Init, choose_start
from medbench.clustering.kernels.centres import Labeller
from medbench.clustering.kernels.metrics import SQEUCLIDEAN
from medbench.clustering.kernels.nearest import to_places
from medbench.clustering.kernels.pricing import improves
from medbench.clustering.kernels.rows import DistanceRows
from medbench.clustering.kernels.work import Work


def solve(
    rows: DistanceRows,
    k: int,
    rng: np.random.Generator,
    work: Work,
    init: Init = "random",
    max_iter: int = 1000,
) -> Clustering:
    centres = rows.points[choose_start(init, rows, k, rng, work)].astype(float)
    with work.passes:
        labels, passes, converged, scatter = np.full(rows.n, -1), 0, False, np.inf
        labeller = Labeller(rows.points, centres, work)
        while passes < max(max_iter, 1) and not converged:
            totals, changed = labeller.relabel(centres, labels, iterating=True)
            passes, converged = passes + 1, not changed
            if not totals[:, -1].all():
                # With fewer than k distinct points, clusters empty for ever while nothing improves.
                before, scatter = scatter, _reseed(rows.points, centres, labels, totals, work)
                converged = not improves(scatter, before)
            centres = totals[:, :-1] / totals[:, -1:]
    return Clustering(labels=labels, iterations=passes, converged=converged)


def _reseed(
    points: np.ndarray, centres: np.ndarray, labels: np.ndarray, totals: np.ndarray, work: Work
) -> float:
    """Give each empty cluster the point farthest from its centre. Returns the sum of squares."""
    squares = to_places(points, labels, centres, SQEUCLIDEAN)
    work.operations += len(squares)
    for empty in np.flatnonzero(totals[:, -1] == 0):
        point = np.where(totals[labels, -1] > 1, squares, -1.0).argmax()
        totals[empty] = np.append(points[point], 1)
        totals[labels[point]] -= totals[empty]
        labels[point] = empty
    return float(squares.sum())
