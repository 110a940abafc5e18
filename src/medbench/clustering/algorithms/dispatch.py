"""From checked data to a clustering: the part that a trial times."""

import numpy as np

from medbench.clustering.algorithms.catalogue import TRUE_METRICS, Algorithm, Options
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.kernels.matrix import store_matrix
from medbench.clustering.kernels.memory import fits, require_matrix
from medbench.clustering.kernels.metrics import METRICS
from medbench.clustering.kernels.rows import DistanceRows, rows_of
from medbench.clustering.kernels.validation import check_triangles
from medbench.clustering.kernels.work import Work
from medbench.errors import TooLarge
lazy from medbench.clustering.algorithms.bound import lagrangian_bound


def run(
    method: Algorithm,
    data: np.ndarray,
    k: int,
    metric: str,
    rng: np.random.Generator,
    threads: int,
    options: Options,
) -> tuple[Clustering, DistanceRows]:
    """Nothing is checked or scored. The rows are those of the data, without any matrix."""
    passed_on = {name: value for name, value in options.items() if name != "matrix"}
    with Work(threads) as work:
        with work.distances:
            given = rows_of(data, metric)
            rows = store_matrix(given, work) if method.stores_matrix(options) else given
        result = method.solve(rows, k, rng, work, **passed_on)
    result.operations, result.iterate_operations = work.operations, work.passes.operations
    result.distance_seconds, result.init_seconds = work.distances.seconds, work.start.seconds
    result.iterate_seconds = work.passes.seconds
    return result, given


def bound(data: np.ndarray, k: int, metric: str, threads: int) -> float:
    # A bound must hold for the true distances, so they are not rounded to float32.
    rows = rows_of(data if metric == "precomputed" else data.astype(float, copy=False), metric)
    with Work(threads) as work:
        return lagrangian_bound(store_matrix(rows, work) if fits(8 * rows.n**2) else rows, k, work)


def admit(method: Algorithm, n: int, metric: str, options: Options, itemsize: int = 8) -> int:
    """The bytes of the matrix that it will store. Raises TooLarge before anything is allocated."""
    if method.solver_limit and n > method.solver_limit:
        raise TooLarge(
            f"the solver's limit is n = {method.solver_limit:,}, and this input has n = {n:,}"
        )
    if metric == "precomputed":
        return 0
    if METRICS[metric].fold is None:
        itemsize = 12  # SciPy makes one triangle first
    elif not method.stores_matrix(options):
        return 0
    require_matrix(n, itemsize)
    return itemsize * n * n


def check_metric(method: Algorithm, data: np.ndarray, metric: str) -> None:
    if metric == "precomputed" and method.metrics is TRUE_METRICS:
        check_triangles(data)
