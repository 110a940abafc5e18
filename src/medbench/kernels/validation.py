"""Refuse values that would give a wrong answer, naming the first cell at fault."""

import numpy as np

from medbench.errors import InputError, TooLarge
from medbench.kernels.jit import kernel, reduction
from medbench.kernels.lanes import prefetch
from medbench.kernels.matrix import flip
from medbench.kernels.metrics import METRICS
from medbench.kernels.rows import frozen, rows_of

ROUNDING = 1e-6  # relative; a matrix that went through float32 is still symmetric and metric
# By the size of a float. Squares and their sums must stay finite, and must not vanish.
LARGEST = {8: 1e140, 4: 1e15}
SMALLEST = {8: 1e-140, 4: 1e-15}
# Forgiven in a matrix, as a share of its typical entry. 1 - cos and |a|² + |b|² - 2ab leave a few
# units in the last place, and a square root of that leaves far more.
DUST = {8: 1e-5, 4: 4e-3}
TRIANGLE_LIMIT = 4000
TILE = 128
SOUND, DUSTY, FAULTY = range(3)


def checked(data: np.ndarray, metric: str) -> np.ndarray:
    """The data, or a copy that is safe to use: in float64, or with its dust swept off."""
    if metric == "precomputed":
        return _checked_matrix(data)
    if metric == "gower":  # its encoding has seen to that
        return data
    if (data := in_safe_precision(data)).itemsize == 8 and _outside(_flat(data), LARGEST[8]):
        _refuse(data, ~(np.abs(data) <= LARGEST[8]), "a coordinate", -LARGEST[8])
    if METRICS[metric].on_directions and not (directed := data.any(axis=1)).all():
        raise InputError(f"row {directed.argmin()} is all zeros, so it has no cosine distance")
    return data


def in_safe_precision(points: np.ndarray) -> np.ndarray:
    is_risky = points.itemsize == 4 and _outside(_flat(points), np.float32(LARGEST[4]))
    return points.astype(float) if is_risky else points


def may_vanish(points: np.ndarray, cost: float) -> bool:
    """Whether the cost is so small that differences whose squares vanished could have decided it."""
    if cost > (smallest := SMALLEST[points.itemsize]) * len(points):
        return False
    return bool(((points != 0) & (np.abs(points) < smallest * 1e6)).any())


def _flat(data: np.ndarray) -> np.ndarray:
    return frozen(data.ravel("K"))


@kernel
def _outside(values: np.ndarray, limit: float) -> bool:
    found = False
    for at in range(len(values)):
        found |= not abs(values[at]) <= limit
    return found


def _refuse(data: np.ndarray, is_bad: np.ndarray, what: str, least: float, top: int = 0) -> None:
    i, j = np.unravel_index(is_bad.argmax(), is_bad.shape)
    hint = "; the metric gower takes missing values" * bool(np.isnan(data[top + i, j]) and least)
    raise InputError(
        f"cell ({top + i}, {j}) is {data[top + i, j]}: {what} must be finite, from {least:g} to {LARGEST[8]:g}{hint}"
    )


def _checked_matrix(data: np.ndarray) -> np.ndarray:
    largest = LARGEST[8] if data.itemsize == 8 else 3e38
    state, dust = _scan(
        frozen(data.T if data.flags.f_contiguous else data), DUST[data.itemsize], largest
    )
    if state == DUSTY:
        data = np.maximum(data, 0)
        np.fill_diagonal(data, 0)
    if state != FAULTY:
        return data
    for i, row in enumerate(data):
        if (is_bad := ~((row >= -dust) & (row <= largest))).any():
            _refuse(data, is_bad[None], "a dissimilarity", 0, i)
    for i, row in enumerate(data):
        if row[i] > dust:
            raise InputError(f"cell ({i}, {i}) is {row[i]}: the diagonal must be zero")
        if (differs := abs(row - data[:, i]) > ROUNDING * row + dust).any():
            j = differs.argmax()
            raise InputError(
                f"the matrix is not symmetric: cell ({i}, {j}) is {data[i, j]} "
                f"but cell ({j}, {i}) is {data[j, i]}"
            )
    return data


@kernel
def _scan(matrix: np.ndarray, share: float, largest: float) -> tuple[int, float]:
    """One pass, in which each tile meets its mirror image. Returns the state, and the dust allowed."""
    n, real = len(matrix), matrix.dtype.type
    dust, state = share * _typical(matrix), SOUND
    for i in range(n):
        state = max(
            state, SOUND if matrix[i, i] == 0 else DUSTY if matrix[i, i] <= dust else FAULTY
        )
    mirror, line = np.empty((min(n, TILE), min(n, TILE) + 8), matrix.dtype), 64 // matrix.itemsize
    for top in range(0, n, TILE):
        height = min(TILE, n - top)
        for left in range(top, n, TILE):
            width = min(TILE, n - left)
            flip(matrix, left, top, width, height, mirror, np.int64(0), np.int64(0))
            for i in range(height):
                for ahead in range(0, TILE if left + TILE < n else 0, line):  # the next two tiles
                    prefetch(matrix, (top + i) * n + left + TILE + ahead)
                    prefetch(matrix, (left + TILE + i) * n + top + ahead)
                own = matrix[top + i, left : left + width]
                state = max(
                    state, _compare(own, mirror[i], real(ROUNDING), real(dust), real(largest))
                )
    return state, dust


@kernel
def _typical(matrix: np.ndarray) -> float:
    """The median of a few entries above zero, which no outlier can inflate."""
    n, sample, count = len(matrix), np.empty(15), 0
    for at in range(15):
        i = at * n // 15
        value = matrix[i, (i + 1 + at * 7919 % max(n - 1, 1)) % n]
        if value > 0:
            place, count = count, count + 1
            while place and sample[place - 1] > value:
                sample[place], place = sample[place - 1], place - 1
            sample[place] = value
    return sample[count // 2] if count else 0.0


@reduction
def _compare(
    own: np.ndarray, mirrored: np.ndarray, rounding: float, dust: float, largest: float
) -> int:
    sound = harmless = True
    for j in range(len(own)):
        a, b = own[j], mirrored[j]
        harmless &= (abs(a - b) <= rounding * a + dust) & (a <= largest) & (a >= -dust)
        sound &= min(a, b) >= 0
    return FAULTY if not harmless else SOUND if sound else DUSTY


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
