"""The k-median program for HiGHS: y_i opens candidate i, and x_ij serves point j from it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from medbench.clustering.algorithms.seeding import build
from medbench.clustering.kernels.rows import stored
from medbench.clustering.kernels.work import Work

INFEASIBLE = 2


class Solution(NamedTuple):
    opened: np.ndarray  # y; empty if there is no solution, or none yet
    costs: np.ndarray  # of serving each point
    optimal: bool  # or proved to have no solution


def solve_model(
    matrix: np.ndarray,
    k: int,
    *,
    is_integral: bool,
    weights: np.ndarray | None = None,
    forced: np.ndarray | None = None,
    allowed: np.ndarray | None = None,
    good_cost: float | None = None,
    time_limit: float = np.inf,
) -> Solution:
    """Minimise the weighted cost with k rows of `matrix` open, the `forced` ones among them.

    `allowed` marks the assignments that may be used.
    """
    m, n = matrix.shape
    candidate, point = np.nonzero(np.ones((m, n), bool) if allowed is None else allowed)
    pairs, lengths = np.arange(len(point)), matrix[candidate, point]
    ones = np.ones(len(pairs))
    blocks = [
        [np.ones((1, m)), None],  # k candidates are open
        [
            None,
            sparse.coo_array((ones, (point, pairs)), (n, len(pairs))),
        ],  # each point is served once
        [
            sparse.coo_array((-ones, (pairs, candidate)), (len(pairs), m)),
            sparse.eye_array(len(pairs)),
        ],  # by an open one
    ]
    floor = np.zeros(m + len(pairs))
    floor[[] if forced is None else forced] = 1
    # The solver's tolerances are absolute, so make a good solution cost about a million.
    unit = (
        good_cost
        or matrix[build(stored(matrix), k, Work())].min(axis=0).sum()
        or matrix[matrix > 0].min(initial=np.inf)
    )
    prices = np.minimum(lengths / unit * 1e6, 1e15) * (1 if weights is None else weights[point])
    result = milp(
        np.concatenate([np.zeros(m), prices]),
        constraints=LinearConstraint(
            sparse.block_array(blocks, format="csc"),
            np.concatenate([[k], np.ones(n), -np.inf * ones]),
            np.concatenate([[k], np.ones(n), 0 * ones]),
        ),
        integrality=np.repeat([int(is_integral), 0], [m, len(pairs)]),
        bounds=Bounds(floor, 1),
        options={"mip_rel_gap": 0, "time_limit": time_limit},
    )
    if result.x is None:
        return Solution(np.empty(0), np.empty(0), result.status == INFEASIBLE)
    values = result.x.clip(0, 1)
    return Solution(values[:m], np.bincount(point, values[m:] * lengths, n), result.success)
