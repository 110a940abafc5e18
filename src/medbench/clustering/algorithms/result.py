"""What an algorithm returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(kw_only=True)
class Clustering:
    """A partition, and what it took to find it. A plug-in need only set `labels` or `medoids`.

    `operations` counts dissimilarities computed or read, and `iterate_operations` is the part
    spent in the improving loop. `relaxation` is the linear program's value, for `lp-rounding`.
    """

    labels: Any = None
    medoids: Any = None
    cost: float | None = None
    iterations: int | None = None
    converged: bool | None = None
    operations: int | None = None
    iterate_operations: int | None = None
    distance_seconds: float | None = None
    init_seconds: float | None = None
    iterate_seconds: float | None = None
    relaxation: float | None = None
