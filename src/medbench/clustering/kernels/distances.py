"""Distances by direct subtraction, which stays accurate between near-duplicates."""

import numpy as np

from medbench.clustering.kernels.jit import helper, kernel, reduction
from medbench.clustering.kernels.metrics import EUCLIDEAN, GOWER, MANHATTAN
from medbench.clustering.kernels.simd import multiply_add


@reduction
def between(one: np.ndarray, other: np.ndarray, fold: int) -> float:
    """Two points, in the finer of their precisions. Its lanes run along the coordinates."""
    total = (one[0] - other[0]) * np.float32(0)
    if fold == MANHATTAN:
        for axis in range(len(one)):
            total += abs(one[axis] - other[axis])
        return total
    for axis in range(len(one)):
        total += (one[axis] - other[axis]) * (one[axis] - other[axis])
    return np.sqrt(total) if fold == EUCLIDEAN else total


@helper
def _add(total: float, difference: float, absolute: bool) -> float:
    return total + abs(difference) if absolute else multiply_add(difference, difference, total)


@helper
def to_columns(
    origin: np.ndarray, columns: np.ndarray, start: int, fold: int, out: np.ndarray
) -> None:
    """Set out[j] to the distance from `origin` to column start + j. Its lanes run along j."""
    if fold == GOWER:
        return _gower(origin, columns, start, out)
    absolute, root, zero = fold == MANHATTAN, fold == EUCLIDEAN, out.dtype.type(0)
    offset, count = np.uint64(start), np.uint64(len(out))  # unsigned: no test for negative indices
    if len(columns) == 2:  # the plane needs one pass, not four
        x, y = origin[0], origin[1]
        for j in range(count):
            total = _add(
                _add(zero, columns[0, offset + j] - x, absolute),
                columns[1, offset + j] - y,
                absolute,
            )
            out[j] = np.sqrt(total) if root else total
        return None
    for j in range(count):
        out[j] = zero
    whole = len(columns) - len(columns) % 4
    for first in range(0, whole, 4):  # four coordinates for each load and store of `out`
        four = origin[first], origin[first + 1], origin[first + 2], origin[first + 3]
        for j in range(count):
            total = out[j]
            for axis in range(4):
                total = _add(
                    total, columns[np.uint64(first + axis), offset + j] - four[axis], absolute
                )
            out[j] = total
    for axis in range(whole, len(columns)):
        x = origin[axis]
        for j in range(count):
            out[j] = _add(out[j], columns[np.uint64(axis), offset + j] - x, absolute)
    for j in range(count if root else np.uint64(0)):
        out[j] = np.sqrt(out[j])
    return None


@helper
def _gower(origin: np.ndarray, columns: np.ndarray, start: int, out: np.ndarray) -> None:
    """Numbers span 0 to 1 and categories are whole codes, so capping a difference at 1 serves both.

    Each column that both rows have also adds `mark`, so one sum carries the count of them too.
    """
    offset, count, mark = np.uint64(start), np.uint64(len(out)), len(columns) + 1.0
    for j in range(count):
        out[j] = 0.0
    for axis in range(len(columns)):
        x = origin[axis]
        for j in range(count):
            difference = abs(columns[axis, offset + j] - x)  # NaN where either is missing
            out[j] += mark + min(difference, 1.0) if difference >= 0 else 0.0
    for j in range(count):
        shared = np.floor(out[j] / mark)
        out[j] = (out[j] - shared * mark) / shared if shared else 1.0


@reduction
def squared_length(point: np.ndarray) -> float:
    total = 0.0
    for axis in range(len(point)):
        total += np.float64(point[axis]) * point[axis]
    return total


@kernel
def directions(points: np.ndarray) -> np.ndarray:
    """Scaled so that a squared distance is 1 - cos, in a form that never cancels."""
    scaled = np.empty(points.shape, points.dtype)
    for i in range(len(points)):
        point, out, unit = points[i], scaled[i], 1.0
        square = squared_length(point)
        if square < 1e-200:  # its squares are vanishing
            unit = 1e200 if square else 1e300
            square = 0.0
            for axis in range(len(point)):
                square += min(abs(point[axis]) * unit, 1e150) ** 2
        factor = 1 / np.sqrt(2 * square)
        for axis in range(len(point)):
            out[axis] = point[axis] * unit * factor
    return scaled
