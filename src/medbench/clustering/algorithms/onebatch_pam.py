"""OneBatchPAM (de Mathelin et al. 2025): FasterPAM among all n candidates, priced on one sample.

Each point of the sample is weighted by how many of all the points are nearest to it.
"""

import numpy as np

from medbench.clustering.algorithms.fasterpam import Search
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.algorithms.seeding import Init, choose_start
from medbench.clustering.kernels.batch import Batch
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.rows import DistanceRows
from medbench.clustering.kernels.work import Work


def solve(
    rows: DistanceRows,
    k: int,
    rng: np.random.Generator,
    work: Work,
    init: Init = "random",
    max_iter: int = 1000,
    batch_size: int | None = None,
) -> Clustering:
    n, medoids = rows.n, choose_start(init, rows, k, rng, work)
    size = min(n, batch_size or max(2 * k, int(100 * np.log(k * n + 1))))  # the paper's rule
    with work.distances:
        batch = Batch(rows, np.sort(rng.choice(n, size, replace=False)), work)
    with work.passes:
        search = Search(medoids, batch.weighted(medoids), n, max_iter)
        while search.goes_on:
            search.try_candidates(*batch.block_with(search.turn % n), work)
        labels, _ = assign(rows, medoids, work)
    return search.result(labels)
