"""LP rounding (Charikar, Guha, Tardos and Shmoys 2002): within 6 2/3 of the relaxation.

With L the relaxation's value: moving the points in step 1 costs at most 4L, the half-integral
solution of step 2 at most 2L, and step 3 at most 4/3 of that.
"""

import numpy as np

from medbench.clustering.algorithms.k_median_model import solve_model
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import build
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.rows import DistanceRows, copy_rows
from medbench.clustering.kernels.work import Work


def solve(rows: DistanceRows, k: int, rng: np.random.Generator, work: Work) -> Clustering:
    with work.start:
        matrix = copy_rows(rows, np.arange(rows.n), work).astype(float, copy=False)
        relaxed = solve_model(matrix, k, is_integral=False)
        if not relaxed.optimal:
            raise RuntimeError("the solver stopped before it had solved the relaxation")
        fractional_costs = relaxed.costs
    with work.passes:
        kept, weights = consolidate(matrix, fractional_costs, work)
        if len(kept) > k:
            between = matrix[np.ix_(kept, kept)]
            work.operations += between.size
            kept = kept[open_halves(between, weights, whole_centres(between, weights, k), k)]
        medoids = build(rows, k, work, given=kept)  # any spare centres can only lower the cost
        labels, _ = assign(rows, medoids, work)
    return Clustering(
        labels=labels,
        medoids=medoids,
        iterations=1,
        converged=True,
        relaxation=float(fractional_costs.sum()),
    )


def consolidate(
    matrix: np.ndarray, fractional_costs: np.ndarray, work: Work
) -> tuple[np.ndarray, np.ndarray]:
    """Step 1: merge each point into an earlier kept one within 4 C_j. At most 2k are kept."""
    kept: list[int] = []
    weights = np.zeros(len(matrix))
    for j in np.argsort(fractional_costs, kind="stable"):
        distances = matrix[j, kept]
        work.operations += len(distances)
        if kept and distances.min() <= 4 * fractional_costs[j]:
            weights[kept[distances.argmin()]] += 1
        else:
            kept.append(j)
            weights[j] = 1
    return np.array(kept), weights[kept]


def whole_centres(between: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Step 2: the 2k - n' points dearest to serve from a neighbour. The rest are halves."""
    to_neighbour = np.partition(between, 1, axis=1)[:, 1]
    return np.argsort(-weights * to_neighbour, kind="stable")[: max(0, 2 * k - len(between))]


def open_halves(between: np.ndarray, weights: np.ndarray, whole: np.ndarray, k: int) -> np.ndarray:
    """Step 3: open the best half of the halves, which is no worse than the paper's choice."""
    solution = solve_model(between, k, is_integral=True, weights=weights, forced=whole)
    if not solution.optimal:
        raise RuntimeError("the solver stopped before it had found the best halves")
    return np.flatnonzero(solution.opened > 0.5)
