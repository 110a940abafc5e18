"""Row i of the dissimilarities, whether it is stored or computed on demand."""

from typing import Any, NamedTuple

import numpy as np

from medbench.clustering.kernels.distances import between, directions, to_columns
from medbench.clustering.kernels.jit import helper, kernel
from medbench.clustering.kernels.metrics import GOWER, METRICS, scipy_matrix
from medbench.clustering.kernels.simd import borrowed, per_line, prefetch
from medbench.clustering.kernels.work import Work

MATRIX, PART_OF_MATRIX, BY_COLUMN, BY_POINT = range(4)
NO_FOLD = -1
WIDE = 64  # coordinates; from here one point fills the lanes, and a copy by column no longer pays
_ALL = np.empty(0, np.int64)


class DistanceRows(NamedTuple):
    """One type for every source of rows, so that each kernel is compiled once a precision."""

    values: np.ndarray  # the matrix, or the coordinates by column
    points: np.ndarray  # the coordinates by point, unless there is a matrix
    members: np.ndarray  # the part, for PART_OF_MATRIX
    storage: int
    fold: int  # how a distance is, or was, computed
    n: int  # the length of a row

    @property
    def has_points(self) -> bool:
        return self.storage >= BY_COLUMN


def frozen(values: np.ndarray) -> np.ndarray:
    """Contiguous and read-only: Numba would compile again for any other kind of array."""
    if not (values.flags.c_contiguous and values.flags.aligned):
        values = values.copy()
    values = values.view()
    values.flags.writeable = False
    return values


def stored(matrix: np.ndarray, fold: int = NO_FOLD) -> DistanceRows:
    matrix = frozen(matrix)
    return DistanceRows(matrix, matrix, _ALL, MATRIX, fold, matrix.shape[1])


def computed(points: np.ndarray, fold: int) -> DistanceRows:
    points = frozen(points)
    if points.shape[1] >= WIDE and fold != GOWER:
        return DistanceRows(points, points, _ALL, BY_POINT, fold, len(points))
    return DistanceRows(frozen(points.T), points, _ALL, BY_COLUMN, fold, len(points))


def rows_of(data: np.ndarray, metric: str) -> DistanceRows:
    """Wrap points or a matrix. No distance is computed yet, unless only SciPy can compute them."""
    if metric == "precomputed":
        return stored(data.T if data.flags.f_contiguous else data)
    how = METRICS[metric]
    if how.fold is None:
        return stored(scipy_matrix(data, metric))
    return computed(directions(frozen(data)) if how.on_directions else data, how.fold)


def among(rows: DistanceRows, members: np.ndarray) -> DistanceRows:
    """The dissimilarities among some of the points, in the order given."""
    if rows.has_points:
        return computed(rows.points.take(members, axis=0), rows.fold)
    members = members if rows.storage == MATRIX else rows.members[members]
    return DistanceRows(rows.values, rows.points, members, PART_OF_MATRIX, rows.fold, len(members))


@helper
def to_points(origin: np.ndarray, rows: DistanceRows, start: int, out: np.ndarray) -> None:
    """From any place to the points from `start` on."""
    if rows.storage == BY_COLUMN:
        to_columns(origin, rows.values, start, rows.fold, out)
    else:
        for j in range(len(out)):
            out[j] = between(origin, rows.points[start + j], rows.fold)


@kernel
def segment(rows: DistanceRows, i: int, start: Any, buffer: np.ndarray) -> np.ndarray:
    """Row i from column `start`, as long as `buffer`, which may be used to hold it.

    Pass a constant `start` as np.int64: a literal would compile all this once more.
    """
    if rows.storage == MATRIX:
        return borrowed(rows.values[i, start : start + len(buffer)])
    if rows.storage == PART_OF_MATRIX:
        _gather(rows, i, start, buffer)
    else:
        to_points(rows.points[i], rows, start, buffer)
    return borrowed(buffer)


@helper
def _gather(rows: DistanceRows, i: int, start: int, out: np.ndarray) -> None:
    whole, members = rows.values[rows.members[i]], rows.members[start:]
    following = rows.values[rows.members[min(i + 1, rows.n - 1)]]
    for j in range(len(out)):
        out[j] = whole[np.uint64(members[j])]
        prefetch(following, members[j])  # scattered reads defeat the processor's own guess


@helper
def fetch_next_row(row: np.ndarray, start: int, stop: int) -> None:
    """In a stored matrix the next row follows this one. Elsewhere this is harmless."""
    for at in range(start, stop, per_line(row)):
        prefetch(row, len(row) + at)


@kernel
def _copy_rows(
    rows: DistanceRows, points: np.ndarray, out: np.ndarray, first: int, last: int
) -> int:
    for position in range(first, last):
        target = out[position]
        source = segment(rows, points[position], np.int64(0), target)
        if rows.storage == MATRIX:
            for j in range(len(target)):
                target[j] = source[j]
    return (last - first) * rows.n


def copy_rows(rows: DistanceRows, points: np.ndarray, work: Work) -> np.ndarray:
    """The rows of the given points, as a new array."""
    out = np.empty((len(points), rows.n), rows.values.dtype)
    work.share(_copy_rows, len(points), out.size, rows, points, out)
    return out
