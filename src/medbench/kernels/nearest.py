"""Each point's nearest centre. Ties go to the lowest index."""

import numpy as np

from medbench.kernels.distances import between
from medbench.kernels.jit import helper, kernel, reduction
from medbench.kernels.matrix import PRODUCTS_FROM, suits_products
from medbench.kernels.metrics import GOWER, SQEUCLIDEAN
from medbench.kernels.rows import BY_POINT, Rows, frozen, segment, to_points
from medbench.kernels.work import Work, stripes

BLOCK = 1024  # points handled together, so that their working arrays stay in cache
FEW = 6  # up to this many centres, BLAS spends longer packing the points than using them


@helper
def _keep_nearer(
    distances: np.ndarray, nearest: np.ndarray, labels: np.ndarray, label: int
) -> None:
    """Take in one more centre, whose label is above all so far.

    The label is written as a maximum. Writing it only where it changes would be a masked store,
    which some processors do slowly.
    """
    for j in range(len(distances)):
        distance, best = distances[j], nearest[j]
        labels[j] = max(labels[j], label if distance < best else 0)
        nearest[j] = min(distance, best)


@helper
def _reset(nearest: np.ndarray, labels: np.ndarray) -> None:
    for j in range(len(nearest)):
        nearest[j], labels[j] = np.inf, 0


@kernel
def take_in(distances: np.ndarray, nearest: np.ndarray, labels: np.ndarray, label: int) -> None:
    _keep_nearer(distances, nearest, labels, label)


@kernel
def _assign(
    rows: Rows, medoids: np.ndarray, labels: np.ndarray, nearest: np.ndarray, first: int, last: int
) -> int:
    block = 32 if rows.storage == BY_POINT else BLOCK
    buffer = np.empty(block, nearest.dtype)
    for start in range(first, last, block):
        stop = min(start + block, last)
        _reset(nearest[start:stop], labels[start:stop])
        for slot in range(len(medoids)):
            distances = segment(rows, medoids[slot], start, buffer[: stop - start])
            _keep_nearer(distances, nearest[start:stop], labels[start:stop], slot)
    for slot in range(len(medoids)):
        if first <= medoids[slot] < last:
            labels[medoids[slot]] = slot
    return (last - first) * len(medoids)


def assign(rows: Rows, medoids: np.ndarray, work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest medoid and its distance. A medoid is always in its own cluster."""
    n, k = rows.n, len(medoids)
    labels = np.empty(n, np.int64)
    if k <= FEW or not suits_products(rows):
        nearest = np.empty(n, rows.values.dtype)
        work.share(_assign, n, n * k, rows, medoids, labels, nearest)
        return labels, nearest
    centres = Centres(rows, rows.points[medoids], work)
    work.map(
        lambda start: centres.label(start, labels[start : start + centres.block]),
        range(0, n, centres.block),
    )
    work.operations += n * k
    labels[medoids] = np.arange(k)
    return labels, to_own(rows, labels, medoids).astype(rows.values.dtype, copy=False)


class Centres:
    """Places to which points are assigned by Euclidean distance, a block at a time."""

    def __init__(self, rows: Rows, places: np.ndarray, work: Work) -> None:
        self._rows, self._work = Rows(*rows[:4], SQEUCLIDEAN, rows.n), work
        self._places = frozen(places.astype(rows.values.dtype, copy=False))
        k, d = places.shape
        self._by_products = k > FEW and d >= PRODUCTS_FROM
        self.block = max(256, 2**16 // (d + k * self._by_products))
        if self._by_products:
            work.use_blas()
            # With c' = c - o for any origin o, |x - c|² is c'·(c + o) - 2c'·x, plus a part in x alone.
            origin = self._places.mean(axis=0, dtype=float)
            self._centred = (self._places - origin).astype(self._places.dtype)
            self._offsets = np.vecdot(self._centred, self._places + origin).astype(
                self._places.dtype
            )
            self._reach = float(np.linalg.norm(origin))
            radius = np.sqrt(np.vecdot(self._centred, self._centred).max())
            self._rounding = float(8 * np.sqrt(d) * np.finfo(self._places.dtype).eps * radius)
            self._reach += float(radius)

    def gather(self, labels: np.ndarray) -> tuple[np.ndarray, int]:
        """Relabel every point. Returns each cluster's `add_points`, and how many labels changed."""
        (k, d), n = self._places.shape, len(labels)
        starts = range(0, n, self.block)
        count = min(len(starts), stripes(n // k // 8))

        def stripe(number: int) -> tuple[np.ndarray, int]:
            sums, changed = np.zeros((k, d + 1)), 0
            for start in starts[number::count]:  # each block is added while it is still in cache
                own = labels[start : start + self.block]
                changed += self.label(start, own)
                add_points(self._rows.points[start : start + self.block], own, sums)
            return sums, changed

        self._work.operations += n * k
        sums, changes = zip(*self._work.map(stripe, range(count)), strict=True)
        return sum(sums[1:], sums[0]), sum(changes)

    def label(self, start: int, labels: np.ndarray) -> int:
        """Set the labels of the points from `start` on. Returns how many changed."""
        if not self._by_products:
            return _by_subtraction(self._rows, self._places, start, labels)
        points = self._rows.points[start : start + len(labels)]
        products = self._centred @ points.T
        return _by_products(
            points, self._places, products, self._offsets, self._rounding, self._reach, labels
        )


@kernel
def _by_subtraction(rows: Rows, places: np.ndarray, first: int, labels: np.ndarray) -> int:
    block, changed = max(4, 2**11 // places.shape[1]) if rows.storage == BY_POINT else BLOCK // 2, 0
    buffer, nearest, found = (
        np.empty(block, places.dtype),
        np.empty(block, places.dtype),
        np.empty(block, np.int64),
    )
    for start in range(0, len(labels), block):
        own = labels[start : start + block]
        _reset(nearest, found)
        for label in range(len(places)):
            to_points(places[label], rows, first + start, buffer[: len(own)])
            _keep_nearer(buffer[: len(own)], nearest, found, label)
        changed += _relabel(own, found)
    return changed


@helper
def _relabel(labels: np.ndarray, found: np.ndarray) -> int:
    changed = 0
    for j in range(len(labels)):
        changed += labels[j] != found[j]
        labels[j] = found[j]
    return changed


@reduction
def _length(point: np.ndarray) -> float:
    total = point[0] * np.float32(0)
    for axis in range(len(point)):
        total += point[axis] * point[axis]
    return np.sqrt(total)


@kernel
def _by_products(
    points: np.ndarray,
    places: np.ndarray,
    products: np.ndarray,
    offsets: np.ndarray,
    rounding: float,
    reach: float,
    labels: np.ndarray,
) -> int:
    """Any centre within rounding of the best is measured directly."""
    count = len(points)
    best, second, found = (
        np.empty(count, points.dtype),
        np.empty(count, points.dtype),
        np.empty(count, np.int32),
    )
    _reset(best, found)
    _reset(second, found)
    for label in range(len(places)):
        scores, offset, mark = products[label], offsets[label], np.int32(label)
        for j in range(count):
            score, lowest = offset - (scores[j] + scores[j]), best[j]
            found[j] = max(found[j], mark if score < lowest else np.int32(0))
            second[j], best[j] = min(second[j], max(score, lowest)), min(score, lowest)
    for j in range(count):
        limit, nearest = best[j] + rounding * (_length(points[j]) + reach), np.inf
        for label in range(len(places) if second[j] <= limit else 0):
            if offsets[label] - 2 * products[label, j] <= limit:
                distance = between(points[j], places[label], SQEUCLIDEAN)
                if distance < nearest:
                    nearest, found[j] = distance, label
    return _relabel(labels, found)


@kernel
def add_points(points: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    """Add each point to its label's row of `sums`, whose last entry counts them."""
    d = points.shape[1]
    for j in range(len(labels)):
        label = np.uint64(labels[j])
        if d == 2:
            sums[label, 0] += points[j, 0]
            sums[label, 1] += points[j, 1]
        else:
            for axis in range(d):
                sums[label, axis] += points[j, axis]
        sums[label, np.uint64(d)] += 1


@kernel
def to_places(points: np.ndarray, labels: np.ndarray, places: np.ndarray, fold: int) -> np.ndarray:
    """Each point's distance to the place of its label. The places are float64, so this is too."""
    distances = np.empty(len(labels))
    for j in range(len(labels)):
        distances[j] = between(points[j], places[labels[j]], fold)
    return distances


@kernel
def _looked_up(rows: Rows, labels: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    distances, one = np.empty(len(labels)), np.empty(1, rows.values.dtype)
    for j in range(len(labels)):
        distances[j] = segment(rows, medoids[labels[j]], j, one)[0]
    return distances


def to_own(rows: Rows, labels: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    """Each point's distance to the medoid of its label, in float64."""
    if rows.has_points and rows.fold != GOWER:
        return to_places(rows.points, labels, rows.points[medoids].astype(float), rows.fold)
    return _looked_up(rows, labels, medoids)
