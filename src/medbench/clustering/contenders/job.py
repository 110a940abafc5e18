"""What one call is given, and the work that medbench does for a contender on its clock.

The kernels are imported where they are used. A plain function that is not being scored has no use
for them, and under Valgrind they would take minutes to compile.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.checking import medoids_in
from medbench.clustering.kernels.metrics import scipy_matrix, scipy_nearest
lazy from medbench.clustering.kernels.matrix import store_matrix
lazy from medbench.clustering.kernels.nearest import assign
lazy from medbench.clustering.kernels.rows import rows_of
lazy from medbench.clustering.kernels.work import Work


class Job(NamedTuple):
    data: np.ndarray
    k: int
    seed: int
    metric: str
    threads: int
    uses_kernels: bool = True  # otherwise SciPy does medbench's part


def distance_matrix(job: Job) -> tuple[np.ndarray, Clustering]:
    """The matrix, which may be written to, and the time and operations that it took."""
    if not job.uses_kernels:
        matrix = job.data if job.metric == "precomputed" else scipy_matrix(job.data, job.metric)
        return matrix, Clustering()
    with Work(job.threads) as work, work.distances:
        matrix = store_matrix(rows_of(job.data, job.metric), work).values
    matrix.setflags(write=True)  # only the kernels want it read-only
    return matrix, Clustering(operations=work.operations, distance_seconds=work.distances.seconds)


def assigned(result: Clustering, job: Job) -> Clustering:
    """A result with medoids alone gets its labels."""
    medoids = medoids_in(result, len(job.data))
    assert medoids is not None
    if job.uses_kernels:
        with Work(job.threads) as work:
            labels, _ = assign(rows_of(job.data, job.metric), medoids, work)
    else:
        labels = scipy_nearest(job.data, medoids, job.metric)
    return replace(
        result, labels=labels, operations=plus(result.operations, labels.size * len(medoids))
    )


def plus(reported: int | None, ours: int | None) -> int | None:
    """A contender that reports no count gets none."""
    return None if reported is None else reported + (ours or 0)
