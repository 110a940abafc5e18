"""What a set of medoids would cost, and when one cost is really below another."""

import numpy as np

from medbench.clustering.kernels.jit import kernel, reduction
from medbench.clustering.kernels.rows import DistanceRows, segment
from medbench.clustering.kernels.simd import borrowed
from medbench.clustering.kernels.work import Work

MARGIN = 1e-12  # reordered sums differ in their last bits; costs this close are a tie


@kernel
def improves(new: float, old: float) -> bool:
    return new < old * (1 - MARGIN)


@kernel
def first_lowest(costs: np.ndarray) -> int:
    """The lowest index among the costs that tie for the minimum."""
    lowest = np.inf
    for cost in costs:
        lowest = min(lowest, cost)
    for index in range(len(costs)):
        if not improves(lowest, costs[index]):
            return index
    return 0


@reduction
def added_up(values: np.ndarray) -> float:
    result = 0.0
    for j in range(len(values)):
        result += values[j]
    return result


@kernel
def total(values: np.ndarray) -> float:
    """In float64, whatever the values are in."""
    return added_up(values)


def non_medoids(n: int, medoids: np.ndarray) -> np.ndarray:
    free = np.ones(n, np.bool_)
    free[medoids] = False
    return free.nonzero()[0]


@reduction
def _four_capped_sums(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, cap: np.ndarray
) -> tuple[float, float, float, float]:
    sum_a = sum_b = sum_c = sum_d = 0.0
    for j in range(len(cap)):
        sum_a += min(a[j], cap[j])
        sum_b += min(b[j], cap[j])
        sum_c += min(c[j], cap[j])
        sum_d += min(d[j], cap[j])
    return sum_a, sum_b, sum_c, sum_d


@kernel
def _price(
    rows: DistanceRows,
    candidates: np.ndarray,
    caps: np.ndarray,
    costs: np.ndarray,
    first: int,
    last: int,
) -> int:
    # Four candidates at a time: each cap is loaded once for all four, and memory feeds
    # four streams faster than one.
    buffers, final, operations = np.empty((4, rows.n), rows.values.dtype), len(candidates) - 1, 0
    rows = borrowed(rows)
    start = np.int64(0)
    for at in range(4 * first, 4 * last, 4):
        a = segment(rows, candidates[at], start, buffers[0])
        b = segment(rows, candidates[min(at + 1, final)], start, buffers[1])
        c = segment(rows, candidates[min(at + 2, final)], start, buffers[2])
        d = segment(rows, candidates[min(at + 3, final)], start, buffers[3])
        for slot in range(len(caps)):
            sums = _four_capped_sums(a, b, c, d, caps[slot])
            for lane in range(min(4, len(candidates) - at)):
                costs[at + lane, slot] = sums[lane]
                operations += rows.n
    return operations


def price(rows: DistanceRows, candidates: np.ndarray, caps: np.ndarray, work: Work) -> np.ndarray:
    """costs[c, m] = sum(min(row of candidate c, caps[m])).

    With a cap that holds each point's distance to some medoids, that is the cost of adding c.
    """
    costs = np.empty((len(candidates), len(caps)))
    groups = (len(candidates) + 3) // 4
    work.share(_price, groups, costs.size * rows.n, rows, candidates, caps, costs)
    return costs


@kernel
def nearest_without(to_medoids: np.ndarray) -> tuple[np.ndarray, float]:
    """Each point's distance to the medoids that remain when one is removed, and the cost now."""
    k, n = to_medoids.shape
    nearest, second = np.empty(n, to_medoids.dtype), np.empty(n, to_medoids.dtype)
    for j in range(n):
        nearest[j] = second[j] = np.inf
    for slot in range(k):
        for j in range(n):
            second[j] = min(second[j], max(nearest[j], to_medoids[slot, j]))
            nearest[j] = min(nearest[j], to_medoids[slot, j])
    without = np.empty((k, n), to_medoids.dtype)
    for slot in range(k):
        for j in range(n):
            without[slot, j] = second[j] if to_medoids[slot, j] == nearest[j] else nearest[j]
    return without, added_up(nearest)
