"""Each point's nearest place by Euclidean distance, where the places need not be points."""

import numpy as np

from medbench.clustering.kernels.distances import between
from medbench.clustering.kernels.jit import helper, kernel, reduction
from medbench.clustering.kernels.metrics import SQEUCLIDEAN
from medbench.clustering.kernels.rows import frozen
from medbench.clustering.kernels.simd import PACK_BYTES, nearest_places
from medbench.clustering.kernels.work import Work, stripes

FEW = 12  # up to this many places, preparing the points for BLAS takes longer than it saves
PACKED_BYTES = 160  # of one point, up to which subtracting in registers beats BLAS


class Labeller:
    """For k places that may move about those that it is first shown."""

    def __init__(self, points: np.ndarray, places: np.ndarray, work: Work) -> None:
        self._points, self._work, (k, d) = points, work, places.shape
        narrow = PACKED_BYTES * (2 if 3 < k <= 2 * FEW else 1)  # found by timing all three ways
        self._is_packed = d * points.itemsize <= narrow and (k > 3 or d < 16)
        self._screens = k > FEW and not self._is_packed
        self._block = max(512, 2**16 // (d + k if self._screens else d))
        if self._screens:
            # BLAS ranks the places in float32, about their own middle and on their own scale.
            work.use_blas()
            self._origin = places.mean(axis=0, dtype=float).astype(points.dtype)
            reach = np.abs(places - self._origin).max()
            self._scale = points.dtype.type(1 / reach if reach > 1e-30 else 1)
            self._centred: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def relabel(
        self, places: np.ndarray, labels: np.ndarray, iterating: bool = False
    ) -> tuple[np.ndarray, int]:
        """Returns each cluster's `add_points`, if iterating, and how many labels changed."""
        (k, d), n = places.shape, len(labels)
        places, starts = (
            frozen(places.astype(self._points.dtype, copy=False)),
            range(0, n, self._block),
        )
        count = min(len(starts), stripes(n // k // 8 if iterating else n))
        if self._screens:
            centres, lengths = _centred(places, self._origin, self._scale)

        def label(start: int, points: np.ndarray, own: np.ndarray) -> int:
            if not self._screens:
                return (_in_packs if self._is_packed else _point_by_point)(points, places, own)
            block = self._centred.get(start) or _centred(points, self._origin, self._scale)
            if iterating:
                self._centred[start] = block
            return _screened(points, places, centres @ block[0].T, lengths, block[1], own)

        def stripe(number: int) -> tuple[np.ndarray, int]:
            sums, changed = np.zeros((k if iterating else 0, d + 1)), 0
            for start in starts[number::count]:  # each block is added while it is still in cache
                points, own = (
                    self._points[start : start + self._block],
                    labels[start : start + self._block],
                )
                changed += label(start, points, own)
                if iterating:
                    add_points(points, own, sums)
            return sums, changed

        self._work.operations += n * k
        sums, changes = zip(*self._work.map(stripe, range(count)), strict=True)
        return sum(sums[1:], sums[0]), sum(changes)


@kernel
def _in_packs(points: np.ndarray, places: np.ndarray, labels: np.ndarray) -> int:
    d, lanes, changed = points.shape[1], PACK_BYTES // points.itemsize, 0
    pack, found = np.zeros((d, lanes), points.dtype), np.empty(lanes, np.int64)
    for start in range(0, len(points), lanes):
        first, count = np.uint64(start), np.uint64(min(lanes, len(points) - start))
        for axis in range(d):
            for lane in range(count):
                pack[axis, lane] = points[first + lane, axis]
        nearest_places(pack, places, found)
        for lane in range(count):
            changed += labels[first + lane] != found[lane]
            labels[first + lane] = found[lane]
    return changed


@kernel
def _point_by_point(points: np.ndarray, places: np.ndarray, labels: np.ndarray) -> int:
    last, changed = len(places) - 1, 0
    for j in range(len(points)):
        nearest, found = np.inf, 0
        for first in range(0, len(places), 3):
            three = _to_three(
                points[j], places[first], places[min(first + 1, last)], places[min(first + 2, last)]
            )
            for lane in range(min(3, len(places) - first)):
                nearest, found = (
                    min(three[lane], nearest),
                    first + lane if three[lane] < nearest else found,
                )
        changed += labels[j] != found
        labels[j] = found
    return changed


@reduction
def _to_three(
    point: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray
) -> tuple[float, float, float]:
    """Squared distances, which share each load of the point."""
    to_a = to_b = to_c = point[0] * np.float32(0)
    for axis in range(len(point)):
        to_a += (point[axis] - a[axis]) * (point[axis] - a[axis])
        to_b += (point[axis] - b[axis]) * (point[axis] - b[axis])
        to_c += (point[axis] - c[axis]) * (point[axis] - c[axis])
    return to_a, to_b, to_c


@kernel
def _centred(points: np.ndarray, origin: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    centred, lengths = np.empty(points.shape, np.float32), np.empty(len(points), np.float32)
    for j in range(len(points)):
        for axis in range(len(origin)):
            centred[j, axis] = (points[j, axis] - origin[axis]) * scale
        lengths[j] = _length(centred[j])
    return centred, lengths


@reduction
def _length(point: np.ndarray) -> float:
    total = np.float32(0)
    for axis in range(len(point)):
        total += point[axis] * point[axis]
    return np.sqrt(total)


@kernel
def _screened(
    points: np.ndarray,
    places: np.ndarray,
    products: np.ndarray,
    radii: np.ndarray,
    lengths: np.ndarray,
    labels: np.ndarray,
) -> int:
    """|c|²/2 - c·x ranks the places. Any within rounding of the best is measured directly."""
    count, radius, changed = len(points), 0.0, 0
    best, second, found = (
        np.empty(count, np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.int32),
    )
    halves = radii * radii * np.float32(0.5)
    for j in range(count):
        best[j], second[j], found[j] = np.inf, np.inf, 0
    for label in range(len(places)):
        _rank(products[label], halves[label], np.int32(label), best, second, found)
        radius = max(radius, radii[label])
    # Rounding errors add up about as the root of their number; this allows several times that.
    rounding = 2.0**-23 * (8 + np.sqrt(points.shape[1])) * radius
    for j in range(count):
        limit, nearest = best[j] + rounding * (lengths[j] + radius), np.inf
        for label in range(
            0 if second[j] > limit else len(places)
        ):  # an overflow measures them all
            if not halves[label] - products[label, j] > limit:
                distance = between(points[j], places[label], SQEUCLIDEAN)
                if distance < nearest:
                    nearest, found[j] = distance, label
        changed += labels[j] != found[j]
        labels[j] = found[j]
    return changed


@helper
def _rank(
    products: np.ndarray,
    half: float,
    label: np.int32,
    best: np.ndarray,
    second: np.ndarray,
    found: np.ndarray,
) -> None:
    for j in range(len(products)):
        score, lowest = half - products[j], best[j]
        found[j] = max(found[j], label if score < lowest else np.int32(0))
        second[j], best[j] = min(second[j], max(score, lowest)), min(score, lowest)


@kernel
def add_points(points: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    """Add each point to its label's row of `sums`, whose last entry counts them."""
    k, d = len(sums), points.shape[1]
    if d == 2 and 8 * k < len(labels):
        # Four sets of sums take turns, so that an addition seldom waits for the last.
        turns = np.zeros((4 * k, 4))
        for j in range(len(labels)):
            row = np.uint64(4 * labels[j] + (j & 3))
            turns[row, 0] += points[j, 0]
            turns[row, 1] += points[j, 1]
            turns[row, 2] += 1
        for turn in range(4 * k):
            for axis in range(3):
                sums[turn // 4, axis] += turns[turn, axis]
        return
    for j in range(len(labels)):
        label = np.uint64(labels[j])
        for axis in range(d):
            sums[label, axis] += points[j, axis]
        sums[label, np.uint64(d)] += 1
