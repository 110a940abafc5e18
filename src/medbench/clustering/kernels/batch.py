"""Every point's distances to one sample, weighted, in blocks that need not all fit in memory."""

import numpy as np

from medbench.clustering.kernels.matrix import MIRROR_FROM, SampleDistances
from medbench.clustering.kernels.rows import DistanceRows, stored
from medbench.clustering.kernels.work import Work

KEPT_BYTES = 2**29  # blocks beyond this are computed again in each pass
BLOCK_BYTES = 2**21


class Batch:
    def __init__(self, rows: DistanceRows, sample: np.ndarray, work: Work) -> None:
        self._n, self._work = rows.n, work
        # Rough distances will do, since sampling errs far more.
        self._to_sample = SampleDistances(rows, sample, work, is_rough=True)
        dtype = self._to_sample.dtype
        line = len(sample) * dtype.itemsize
        self._height = min(max(256, BLOCK_BYTES // line), rows.n)
        is_cheap = (
            rows.has_points
            and rows.points.shape[1] < MIRROR_FROM
            and rows.n * line > 8 * BLOCK_BYTES
        )
        blocks = 0 if is_cheap else KEPT_BYTES // (line * self._height)
        self._kept = np.empty((min(rows.n, blocks * self._height), len(sample)), dtype)

        def votes(first: int) -> np.ndarray:
            span = slice(first, first + self._height)
            block = self._to_sample.measure(
                span, self._kept[span] if first < len(self._kept) else None
            )
            return block.argmin(axis=1)

        nearest: np.ndarray = np.concatenate(work.map(votes, range(0, rows.n, self._height)))
        work.operations += rows.n * len(sample)
        self._weights = np.bincount(nearest, minlength=len(sample)).astype(dtype)
        self._kept *= self._weights
        self._fresh: dict[int, np.ndarray] = {}

    def weighted(self, points: np.ndarray | slice) -> np.ndarray:
        block = self._to_sample.measure(points)
        block *= self._weights
        return block

    def block_with(self, point: int) -> tuple[DistanceRows, int]:
        """The rows of a run of points that includes this one, and the first of them."""
        if point < len(self._kept):
            return stored(self._kept), 0
        first = point - point % self._height
        if first not in self._fresh:
            starts = range(first, self._n, self._height)[: self._work.threads]
            blocks = self._work.map(lambda at: self.weighted(slice(at, at + self._height)), starts)
            self._fresh = dict(zip(starts, blocks, strict=True))
        return stored(self._fresh[first]), first
