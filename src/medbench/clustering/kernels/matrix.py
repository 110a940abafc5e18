"""Many distances at once: the whole matrix, or a block between two sets of points."""

import numpy as np

from medbench.clustering.kernels.distances import between
from medbench.clustering.kernels.jit import kernel
from medbench.clustering.kernels.metrics import EUCLIDEAN, SQEUCLIDEAN
from medbench.clustering.kernels.rows import (
    MATRIX,
    DistanceRows,
    among,
    copy_rows,
    frozen,
    stored,
    to_points,
)
from medbench.clustering.kernels.simd import SQUARE, borrowed, flip_square
from medbench.clustering.kernels.work import Work

PRODUCTS_FROM = 16  # coordinates; below this, subtracting beats BLAS and the pass that follows it
MIRROR_FROM = 5  # coordinates; below this, computing a distance twice beats copying it
TILE = 384
# |a|² + |b|² - 2ab errs by a few units in the last place of the lengths. A result below this share
# of them is computed again directly, which keeps about 12 digits in float64 and 4 in float32.
CANCELS = {8: 2.0**-10, 4: 2.0**-8}


def suits_products(rows: DistanceRows) -> bool:
    euclidean = rows.fold in (EUCLIDEAN, SQEUCLIDEAN)
    return rows.has_points and euclidean and rows.points.shape[1] >= PRODUCTS_FROM


def middle_of(points: np.ndarray) -> np.ndarray:
    """A centre made of the data's own values, so that whole numbers stay exact about it."""
    sample = points[:: 1 + len(points) // 15]
    return np.sort(sample, axis=0)[len(sample) // 2]


class Targets:
    """Fixed points, made ready to be measured to. `dtype` is the distances', if not the points'."""

    def __init__(self, rows: DistanceRows, work: Work, dtype: np.dtype | None = None) -> None:
        self._rows, self._by_products = rows, suits_products(rows)
        self._dtype = dtype or rows.values.dtype
        if self._by_products:
            work.use_blas()
            self._middle = middle_of(rows.points)
            self._centred, self._lengths = self._centre(rows.points)

    def _centre(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centred = np.subtract(points, self._middle, out=np.empty(points.shape, self._dtype))
        return centred, np.vecdot(centred, centred)

    def fill(
        self, origins: np.ndarray | slice, out: np.ndarray, top: int, left: int, right: int
    ) -> None:
        """Set out[top + i, j] for each origin i, and each target j from `left` to `right`.

        The origins are points, or a slice of the targets.
        """
        points = self._rows.points[origins] if isinstance(origins, slice) else frozen(origins)
        if not self._by_products:
            return _subtract(points, self._rows, out, top, left, right)
        own = isinstance(origins, slice)
        centred, lengths = (
            (self._centred[origins], self._lengths[origins]) if own else self._centre(points)
        )
        np.matmul(
            centred, self._centred[left:right].T, out=out[top : top + len(points), left:right]
        )
        share = out.dtype.type(CANCELS[out.itemsize])
        return _from_products(
            points, lengths, self._rows, self._lengths, share, out, top, left, right
        )


class SampleDistances:
    """Measures from any of the points to a fixed sample of them."""

    def __init__(
        self, rows: DistanceRows, sample: np.ndarray, work: Work, is_rough: bool = False
    ) -> None:
        """Rough distances are float32 where that halves the work of BLAS and cannot overflow."""
        self._rows, self._sample, self.dtype = rows, sample, rows.values.dtype
        if is_rough and suits_products(rows) and 1e-9 < np.ptp(rows.points) < 1e12:
            self.dtype = np.dtype(np.float32)
        self._targets = Targets(among(rows, sample), work, self.dtype) if rows.has_points else None

    def measure(self, points: np.ndarray | slice, out: np.ndarray | None = None) -> np.ndarray:
        origins = self._rows.points[points]
        if out is None:
            out = np.empty((len(origins), len(self._sample)), self.dtype)
        if not self._targets:
            return origins.take(self._sample, axis=1, out=out, mode="clip")
        self._targets.fill(origins, out, 0, 0, len(self._sample))
        return out


@kernel
def _subtract(
    origins: np.ndarray, rows: DistanceRows, out: np.ndarray, top: int, left: int, right: int
) -> None:
    rows = borrowed(rows)
    strip = max(16, 2**12 // origins.shape[1] // 16 * 16)  # of targets, kept in the nearest cache
    for start in range(left, right, strip):
        for i in range(len(origins)):
            to_points(origins[i], rows, start, out[top + i, start : min(start + strip, right)])


@kernel
def _from_products(
    origins: np.ndarray,
    lengths: np.ndarray,
    rows: DistanceRows,
    targets: np.ndarray,
    share: float,
    out: np.ndarray,
    top: int,
    left: int,
    right: int,
) -> None:
    root, others = rows.fold == EUCLIDEAN, targets[left:right]
    for i in range(len(origins)):
        line, own, doubts = out[top + i, left:right], lengths[i], np.int32(0)
        for j in range(len(line)):
            both = own + others[j]
            square = both - (line[j] + line[j])
            is_sound = square > share * both
            line[j] = (np.sqrt(square) if root else square) if is_sound else -share
            doubts = np.int32(doubts | (not is_sound))
        for j in range(len(line) if doubts else 0):
            if line[j] < 0:
                line[j] = between(origins[i], rows.points[left + j], rows.fold)


@kernel
def _mirror(out: np.ndarray, top: int, left: int, right: int) -> None:
    """Copy a tile above the diagonal to its place below."""
    n, whole = len(out), right - (right - left) % SQUARE
    for j in range(left, whole, SQUARE):
        for i in range(top, top + TILE, SQUARE):
            flip_square(out, i * n + j, j * n + i, n)
    for j in range(whole, right):
        for i in range(top, top + TILE):
            out[j, i] = out[i, j]


def store_matrix(rows: DistanceRows, work: Work) -> DistanceRows:
    """Compute the whole matrix, unless it is there already."""
    if rows.storage == MATRIX:
        return rows
    if not rows.has_points or rows.points.shape[1] < MIRROR_FROM:
        return stored(copy_rows(rows, np.arange(rows.n), work), rows.fold)
    n, targets = rows.n, Targets(rows, work)
    out = np.empty((n, n), rows.values.dtype)

    def fill_strip(top: int) -> None:
        for left in range(top, n, TILE):
            right = min(left + TILE, n)
            targets.fill(slice(top, top + TILE), out, top, left, right)
            if left > top:
                _mirror(out, top, left, right)

    work.map(fill_strip, range(0, n, TILE))
    work.operations += n * (n - 1) // 2
    return stored(out, rows.fold)
