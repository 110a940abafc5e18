"""Data of a fixed size, from which smaller instances are subsampled."""

import hashlib
from dataclasses import dataclass

import numpy as np
lazy from sklearn import datasets  # slow to import, and most studies never need it

lazy from medbench.clustering.datasets.points import to_points  # it needs Numba


@dataclass(frozen=True)
class Dataset:
    values: np.ndarray
    labels: np.ndarray | None = None
    summary: str = ""  # what was read and what was left out
    is_matrix: bool = False
    k: int | None = None  # where the data names it
    whole: bool = False  # an instance in its own right, not subsampled unless the user asks

    @property
    def axes(self) -> dict[str, float | None]:
        """Those that it can vary beyond n and k, with their defaults."""
        return {} if self.is_matrix else {"d": None}

    def digest(self) -> str:
        digest = hashlib.sha256(repr(self.values.shape).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()[:16]

    def doubling_sizes(self, smallest: int) -> list[int]:
        """Up to the row count, from few enough rows for a quadratic method."""
        rows = len(self.values)
        halves = [] if self.whole else [rows >> step for step in range(30, 0, -1)]
        return [*(n for n in halves if n >= max(smallest, min(rows // 32, 200))), rows]


def bundled(name: str, metric: str) -> Dataset:
    table, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    summary = f"{len(table):,} rows, {table.shape[1]} columns"
    # A metric of "precomputed" is refused later, once the data is known to hold points.
    return Dataset(
        to_points(table, "euclidean" if metric == "precomputed" else metric), labels, summary
    )
