"""Each kernel against its peer at the peer's best, and against one plain pass over the matrix.

One thread, the same start, Table 5 data. Calls are interleaved, each side keeps its best time on
an instance, and the peer gets whichever of its variants is fastest. Run with `make peers`.
"""

import time
from functools import partial

import kmedoids
import numba
import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances
from threadpoolctl import threadpool_limits

import medbench
from medbench.kernels.rows import rows_of, store
from medbench.kernels.work import Work
from medbench.study.statistics import geometric_mean
from medbench.datasets.generators import Table5

INSTANCES, ROUNDS = 5, 3


def race(*calls):
    """Each call's best time and its result."""
    best, results = [np.inf] * len(calls), [None] * len(calls)
    for _ in range(ROUNDS):
        for position, call in enumerate(calls):
            results[position] = None
            began = time.perf_counter()
            results[position] = call()
            best[position] = min(best[position], time.perf_counter() - began)
    return best, results


@numba.njit(fastmath=True)
def plain_pass(values):
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total


def table5(n, rng):
    return rng.permutation(Table5().draw(n, 3, 0.1, rng)[0])


def medoid_race(algorithm, peer, k, rng):
    points = table5(3000, rng)
    matrix, start = cdist(points, points), rng.choice(len(points), k, replace=False)
    ours = partial(medbench.cluster, matrix, k, metric="precomputed", validate=False)
    if algorithm == "build":
        ours = partial(ours, "pam", max_iter=0)
        theirs = [partial(peer, layout, k) for layout in (matrix, matrix.T)]
    else:
        ours = partial(ours, algorithm, init=start)
        theirs = [lambda m=m: peer(m, start.copy(), max_iter=1000) for m in (matrix, matrix.T)]
    (own, *peers, limit), (result, other, *_) = race(
        ours, *theirs, partial(plain_pass, matrix.ravel())
    )
    assert np.isclose(result.cost, other.loss), "the two sides found different answers"
    return own, min(peers), own / (result.iterations or k) / limit


def kmeans_race(k, rng):
    points = table5(300_000, rng)
    start = rng.choice(len(points), k, replace=False)
    ours = partial(medbench.cluster, points, k, "kmeans", init=start, validate=False)
    settings = {"init": points[start], "n_init": 1, "tol": 0, "max_iter": 1000}
    theirs = [partial(KMeans(k, algorithm=a, **settings).fit, points) for a in ("lloyd", "elkan")]
    (own, *peers), (result, other, _) = race(ours, *theirs)
    assert (result.labels == other.labels_).all(), "the two sides found different answers"
    return own, min(peers), np.nan


def matrix_race(dimensions, rng):
    points = table5(3000, rng) if dimensions == 2 else rng.normal(size=(3000, dimensions))
    (own, *peers), (result, other, *_) = race(
        lambda: store(rows_of(points, "euclidean"), Work()).values,
        lambda: cdist(points, points),
        lambda: squareform(pdist(points)),
        lambda: pairwise_distances(points),
    )
    assert np.allclose(result, other), "the two sides found different answers"
    return own, min(peers), np.nan


def thread_race(algorithm, n, k, options, rng):
    call = partial(medbench.cluster, table5(n, rng), k, algorithm, validate=False, **options)
    (two, one), _ = race(partial(call, threads=2), call)
    return two, one, np.nan


def contests():
    fasterpam = partial(kmedoids.fasterpam, n_cpu=1)
    for title, algorithm, name, peer, ks in [
        ("PAM swap", "pam", "pam", kmedoids.pam, (3, 10)),
        ("PAM BUILD", "build", "pam_build", kmedoids.pam_build, (3, 10)),
        ("Park–Jun loop", "park-jun", "alternating", kmedoids.alternating, (3, 10)),
        ("FasterPAM", "fasterpam", "fasterpam", fasterpam, (3, 10, 100)),
    ]:
        for k in ks:
            yield f"{title}, k = {k}", f"kmedoids.{name}", partial(medoid_race, algorithm, peer, k)
    for k in (3, 10):
        yield f"k-means, k = {k}", "scikit-learn", partial(kmeans_race, k)
    for d in (2, 64):
        yield f"distance matrix, d = {d}", "SciPy or scikit-learn", partial(matrix_race, d)
    for algorithm in ("pam", "fasterpam", "park-jun"):
        contest = partial(thread_race, algorithm, 12_000, 3, {"matrix": False})
        yield f"{algorithm}, no matrix, 2 threads", "itself on 1 thread", contest


if __name__ == "__main__":
    print("| work | against | ours (ms) | theirs (ms) | ratio (95% interval) | plain passes |")
    print("|---|---|--:|--:|--:|--:|", flush=True)
    with threadpool_limits(1):
        for title, peer, contest in contests():
            runs = [contest(np.random.default_rng(seed)) for seed in range(INSTANCES)]
            own, other, passes = np.array(runs).T
            ratio = "{:.1f}× ({:.1f}–{:.1f})".format(*geometric_mean(other / own))
            times = f"{1e3 * np.median(own):.1f} | {1e3 * np.median(other):.1f}"
            limit = "" if np.isnan(passes).any() else f"{np.median(passes):.1f}"
            print(f"| {title} | {peer} | {times} | {ratio} | {limit} |", flush=True)
