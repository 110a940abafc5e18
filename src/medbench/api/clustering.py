"""`medbench.cluster` and `medbench.lower_bound`."""

from functools import cached_property
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from medbench.clustering.algorithms import dispatch
from medbench.clustering.algorithms.catalogue import look_up
from medbench.clustering.algorithms.quality import to_means
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.datasets.points import to_points
from medbench.clustering.kernels import validation
from medbench.clustering.kernels.memory import fits, require_matrix
from medbench.clustering.kernels.metrics import (
    EUCLIDEAN,
    METRICS,
    SQEUCLIDEAN,
    Pairwise,
    scipy_matrix,
)
from medbench.clustering.kernels.nearest import to_own
from medbench.clustering.kernels.pricing import total
from medbench.errors import InputError

Seed = int | np.random.Generator | None


def cluster(
    data: Any,
    k: int,
    algorithm: str = "pam",
    metric: str | Pairwise = "euclidean",
    init: str | ArrayLike | None = None,
    seed: Seed = 0,
    threads: int = 1,
    validate: bool = True,
    **options: object,
) -> Clustering:
    """Split the rows of `data` into k clusters.

    `init` is a method's name or k row indices. `metric="precomputed"` takes a square matrix, and
    `metric="gower"` a DataFrame. `validate=False` skips the scan of the input. `pam`, `fasterpam`
    and `park-jun` store the distance matrix if it fits; `matrix=True` or `matrix=False` settles it.
    """
    if init is not None:
        options["init"] = init
    look_up(algorithm, "precomputed" if callable(metric) else metric, options)
    array, name = _points_and_metric(data, metric, validate)
    return cluster_points(array, k, algorithm, name, seed, threads, validate, options)


def lower_bound(data: Any, k: int, metric: str | Pairwise = "euclidean", threads: int = 1) -> float:
    """A cost that no set of k medoids can beat."""
    method = look_up("fasterpam", "precomputed" if callable(metric) else metric, {})
    array, name = _points_and_metric(data, metric, validate=True)
    _check_counts(k, len(array), threads)
    dispatch.admit(method, len(array), name, {"matrix": False})
    bound = dispatch.bound(array, int(k), name, threads)
    exact = array if name == "precomputed" else array.astype(float, copy=False)
    return 0.0 if _may_vanish(exact, name, bound) else bound


def _points_and_metric(data: Any, metric: str | Pairwise, validate: bool) -> tuple[np.ndarray, str]:
    """The array that the kernels take, and the name of its metric."""
    if callable(metric):
        points = np.asarray(data)
        require_matrix(len(points), 12)
        return scipy_matrix(points.reshape(len(points), -1), metric), "precomputed"
    return to_points(data, metric, validate=validate), metric


def cluster_points(
    data: np.ndarray,
    k: int,
    algorithm: str,
    metric: str,
    seed: Seed,
    threads: int,
    validate: bool,
    options: dict[str, object],
) -> Clustering:
    n, method, given = len(data), look_up(algorithm, metric, {}), options.copy()
    _check_counts(k, n, threads)
    if not isinstance(init := options.get("init", ""), str):
        options["init"] = _checked_start(init, k, n)
    if "matrix" in method.options and options.get("matrix") is None:
        options["matrix"] = metric == "precomputed" or fits(data.itemsize * n * n)
    dispatch.admit(method, n, metric, options, data.itemsize)
    if validate:
        dispatch.check_metric(method, data, metric)
    rng = cast(np.random.Generator, _Lazy(seed))
    result, rows = dispatch.run(method, data, int(k), metric, rng, threads, options)
    is_of_means = result.medoids is None
    result.cost = total(
        to_means(rows.points, result.labels)
        if is_of_means
        else to_own(rows, result.labels, result.medoids)
    )
    if not _may_vanish(data, metric, result.cost):
        return result
    if data.itemsize == 4:
        return cluster_points(
            data.astype(float), k, algorithm, metric, seed, threads, validate, given
        )
    raise InputError(
        "the points are too close together for their distances to be squared; scale them up"
    )


def _may_vanish(data: np.ndarray, metric: str, cost: float) -> bool:
    how = METRICS[metric]
    if how.fold not in (EUCLIDEAN, SQEUCLIDEAN) or how.on_directions:
        return False
    return validation.may_vanish(data, cost if how.fold == EUCLIDEAN else cost**0.5)


class _Lazy:
    """A generator that is made on first use, since making one takes longer than a small call."""

    def __init__(self, seed: Seed) -> None:
        self._seed = seed

    @cached_property
    def _rng(self) -> np.random.Generator:
        try:
            return np.random.default_rng(self._seed)
        except TypeError, ValueError:
            raise InputError(
                f"seed must be a whole number from 0 or a Generator, not {self._seed!r}"
            ) from None

    def __getattr__(self, name: str) -> object:
        return getattr(self._rng, name)


def _is_count(value: object) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def _check_counts(k: int, n: int, threads: int) -> None:
    if not (_is_count(k) and 1 <= k <= n):
        raise InputError(f"k must be a whole number from 1 to n = {n}, not {k}")
    if not (_is_count(threads) and threads >= 1):
        raise InputError(f"threads must be a whole number from 1, not {threads}")


def _checked_start(init: object, k: int, n: int) -> np.ndarray:
    start = np.asarray(init)
    rows = set(start.tolist()) if start.shape == (k,) and start.dtype.kind in "iu" else set()
    if not (len(rows) == k and min(rows) >= 0 and max(rows) < n):
        raise InputError(f"init must be a method's name or {k} distinct rows from 0 to {n - 1}")
    return start
