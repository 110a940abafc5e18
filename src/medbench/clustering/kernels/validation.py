"""Refuse values that would give a wrong answer, naming the first cell at fault."""

import numpy as np

from medbench.clustering.kernels.jit import helper, kernel, reduction
from medbench.clustering.kernels.metrics import METRICS
from medbench.clustering.kernels.rows import fetch_next_row, frozen, rows_of
from medbench.errors import InputError, TooLarge

ROUNDING = 1e-6  # relative; a matrix that went through float32 is still symmetric and metric
# By the size of a float. Squares and their sums must stay finite, and must not vanish.
LARGEST = {8: 1e140, 4: 1e15}
SMALLEST = {8: 1e-140, 4: 1e-15}
# Forgiven in a matrix, as a share of its typical entry. 1 - cos and |a|² + |b|² - 2ab leave a few
# units in the last place, and a square root of that leaves far more.
MATRIX_TOLERANCE = {8: 1e-5, 4: 4e-3}
TRIANGLE_LIMIT = 4000
_BITS = {8: np.uint64, 4: np.uint32}
# As unsigned bits, anything negative, huge or NaN starts with these or higher.
_TOP = {8: int(np.float64(LARGEST[8]).view(np.uint64)) >> 32, 4: 0x7F800000}


class BadValue(InputError):
    """The message counts rows and columns from 0."""


def checked(data: np.ndarray, metric: str) -> np.ndarray:
    """The data, or a copy that is safe to use: in float64, or without its rounding errors."""
    if metric == "precomputed":
        return _checked_matrix(data)
    if (data := in_safe_precision(data)).itemsize == 8 and _outside(_flat(data), LARGEST[8]):
        _refuse(data, ~(np.abs(data) <= LARGEST[8]), "a coordinate", -LARGEST[8])
    if METRICS[metric].on_directions and not (directed := data.any(axis=1)).all():
        raise BadValue(f"row {directed.argmin()} is all zeros, so it has no cosine distance")
    return data


def in_safe_precision(points: np.ndarray) -> np.ndarray:
    is_risky = points.itemsize == 4 and _outside(_flat(points), np.float32(LARGEST[4]))
    return points.astype(float) if is_risky else points


def may_vanish(points: np.ndarray, cost: float) -> bool:
    """Whether the cost is so small that differences whose squares vanish could decide it."""
    if cost > (smallest := SMALLEST[points.itemsize]) * len(points):
        return False
    return bool(((points != 0) & (np.abs(points) < smallest * 1e6)).any())


def _flat(data: np.ndarray) -> np.ndarray:
    return frozen(data.ravel("K"))


@kernel
def _outside(values: np.ndarray, limit: float | np.floating) -> bool:
    found = False
    for at in range(len(values)):
        found |= not abs(values[at]) <= limit
    return found


def _refuse(data: np.ndarray, is_bad: np.ndarray, what: str, least: float, top: int = 0) -> None:
    i, j = np.unravel_index(is_bad.argmax(), is_bad.shape)
    is_missing_coordinate = np.isnan(data[top + i, j]) and least < 0
    hint = "; the metric gower takes missing values" if is_missing_coordinate else ""
    raise BadValue(
        f"cell ({top + i}, {j}) is {data[top + i, j]}: {what} must be finite, "
        f"from {least:g} to {LARGEST[8]:g}{hint}"
    )


def _checked_matrix(data: np.ndarray) -> np.ndarray:
    matrix = frozen(data.T if data.flags.f_contiguous else data)
    is_suspect = np.empty(len(data), np.bool_)
    if not _mark_suspects(matrix.view(_BITS[data.itemsize]), _TOP[data.itemsize], is_suspect):
        return data
    sample = np.abs(data[:: 1 + len(data) // 40, :: 1 + len(data) // 41])
    tolerance = (
        MATRIX_TOLERANCE[data.itemsize] * np.median(sample[sample > 0]) if (sample > 0).any() else 0
    )
    blocks = np.array_split(np.flatnonzero(is_suspect), 1 + is_suspect.sum() // 64)
    has_negatives = False
    for block in blocks:
        rows = data[block]
        if (
            is_bad := ~((rows >= -np.nan_to_num(tolerance)) & (rows.astype(float) <= LARGEST[8]))
        ).any():
            i = is_bad.any(axis=1).argmax()
            _refuse(data, is_bad[i : i + 1], "a dissimilarity", 0, block[i])
        has_negatives |= rows.min() < 0
    for block in blocks:
        differs = abs(data[block] - data[:, block].T) > ROUNDING * data[block] + tolerance
        differs[np.arange(len(block)), block] = data[block, block] > tolerance
        if differs.any():
            place, j = np.argwhere(differs)[0]
            if (i := block[place]) == j:
                raise BadValue(f"cell ({i}, {i}) is {data[i, i]}: the diagonal must be zero")
            raise BadValue(
                f"the matrix is not symmetric: cell ({i}, {j}) is {data[i, j]} "
                f"but cell ({j}, {i}) is {data[j, i]}"
            )
    if has_negatives or data.diagonal().any():
        data = np.maximum(data, 0)
        np.fill_diagonal(data, 0)
    return data


@kernel
def _mark_suspects(bits: np.ndarray, top: int, is_suspect: np.ndarray) -> bool:
    """Mark each row that is out of range, or unlike its column, in one pass at memory speed.

    Comparing cell with cell would read the columns across the grain. So each row and each column
    gets a checksum, of the leading 32 bits of its floats times random odd numbers. One wrong cell
    always changes it, and several hide one another once in billions.
    """
    n, found = len(bits), False
    factors, sums, state = np.empty(n, np.uint32), np.empty((2, n), np.uint32), np.uint64(0)
    for j in range(n):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's
        factors[j], sums[1, j] = (state >> np.uint64(32)) | np.uint64(1), 0
    for i in range(n):
        sums[0, i], highest = _add_row(bits[i], factors, factors[i], sums[1])
        is_suspect[i] = highest >= top or bits[i, i] != 0
    for i in range(n):
        is_suspect[i] |= sums[0, i] != sums[1, i]
        found |= is_suspect[i]
    return found


@helper
def _add_row(
    row: np.ndarray, factors: np.ndarray, own: int, columns: np.ndarray
) -> tuple[np.uint32, np.uint32]:
    total = highest = np.uint32(0)
    shift = np.uint64(np.iinfo(row.dtype).bits - 32)
    for start in range(0, len(row), 256):
        fetch_next_row(row, start, start + 256)
        for j in range(np.uint64(start), np.uint64(min(start + 256, len(row)))):
            leading = np.uint32(row[j] >> shift)
            mixed = np.uint32(leading ^ (leading >> np.uint32(15)))
            highest, total = max(highest, leading), np.uint32(total + mixed * factors[j])
            columns[j] += mixed * own
    return total, highest


def check_triangles(data: np.ndarray) -> None:
    """Test every triangle of a precomputed matrix."""
    if len(data) > TRIANGLE_LIMIT:
        raise TooLarge(
            f"the triangle inequality is only checked up to n = {TRIANGLE_LIMIT:,}, "
            f"and this matrix has n = {len(data):,}"
        )
    i, j = _first_shortcut(rows_of(data, "precomputed").values)
    if i >= 0:
        via = (data[i] + data[j]).argmin()
        raise InputError(
            f"the matrix is not a true metric: cell ({i}, {j}) is {data[i, j]:g}, but through "
            f"point {via} it is {data[i, via] + data[j, via]:g}, against the triangle inequality"
        )


@kernel
def _first_shortcut(matrix: np.ndarray) -> tuple[int, int]:
    for band in range(0, len(matrix), 16):  # sixteen rows stay in cache while the rest go by
        for j in range(band, len(matrix)):
            for i in range(band, min(band + 16, j)):
                if _shortcuts(matrix[i], matrix[j], matrix[i, j] * (1 - ROUNDING)):
                    return i, j
    return -1, -1


@reduction
def _shortcuts(from_i: np.ndarray, from_j: np.ndarray, direct: float) -> int:
    count = 0
    for via in range(len(from_i)):
        count += from_i[via] + from_j[via] < direct
    return count
