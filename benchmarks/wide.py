"""`medbench.cluster`, with its defaults, against the fastest peer over many shapes of input.

One thread and the same start. Calls are interleaved and each side keeps its best time. A peer gets
its faster memory order, and the faster of SciPy's and scikit-learn's matrices. A shortcut is
another method that reaches the same answer: Elkan's k-means, or FastPAM1. The shapes are drawn
from --seed, so a new seed gives shapes that nothing was tuned on.
"""

import argparse
import time
import warnings
from functools import partial
from typing import NamedTuple

import kmedoids
import numpy as np
import pandas as pd
from onebatch import OneBatchPAM
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import pairwise_distances
from threadpoolctl import threadpool_limits

import medbench
from medbench.bench.schema import Cell
from medbench.clustering.datasets.generators import Blobs, Table5

SIZES = {
    "kmeans": (150, 300_000),
    "fasterpam": (150, 12_000),
    "park-jun": (150, 12_000),
    "pam": (150, 2500),
    "onebatch-pam": (2000, 100_000),
}
PEERS = {
    "fasterpam": partial(kmedoids.fasterpam, n_cpu=1),
    "park-jun": kmedoids.alternating,
    "pam": kmedoids.pam,
}
METRICS = ["euclidean", "euclidean", "sqeuclidean", "manhattan", "cosine"]


class Shape(NamedTuple):
    algorithm: str
    data: str
    n: int
    d: int
    k: int
    dtype: str
    metric: str

    @property
    def effort(self):
        """Roughly the peer's seconds, to keep the whole run short."""
        n, d, k = self.n, self.d, self.k
        per_pair = d * (5e-10 if self.metric == "manhattan" else 4e-11) + 8e-9
        return {
            "kmeans": 60 * n * (k + 10) * (d + 10) * 4e-11,
            "onebatch-pam": 1500 * n * per_pair,
            "pam": n * n * (k * k * 8e-9 + per_pair),
        }.get(self.algorithm, n * n * per_pair * (1 + d / 300))


def shapes(count, rng):
    def between(low, high):
        return round(np.exp(rng.uniform(np.log(low), np.log(high))))

    found = []
    while len(found) < count:
        algorithm = list(SIZES)[len(found) % len(SIZES)]
        data = rng.choice(["blobs", "table5", "digits"], p=[0.75, 0.17, 0.08])
        n, d = between(*SIZES[algorithm]), min(784, between(2, 1000))
        n, d = {"digits": (1797, 64), "table5": (n, 2)}.get(data, (n, d))
        metrics = {"kmeans": ["euclidean"], "onebatch-pam": METRICS}
        metric = rng.choice(metrics.get(algorithm, METRICS + ["precomputed"] * 3))
        shape = Shape(
            algorithm, data, n, d, between(3, 400), rng.choice(["float32", "float64"]), metric
        )
        if shape.k <= n / 8 and shape.effort < 1.5:
            found.append(shape)
    return found


def race(*calls):
    """Each call's best time and its result. Brief calls get more rounds."""
    best, results, began = [np.inf] * len(calls), [None] * len(calls), time.perf_counter()
    for round_ in range(200):
        if (spent := time.perf_counter() - began) > 0.3 and round_ >= (3 if spent < 2 else 2):
            break
        for position, call in enumerate(calls):
            if best[position] < 3 * min(best[1:] or best) or position == 0 or round_ == 0:
                results[position], start = None, time.perf_counter()
                results[position] = call()
                best[position] = min(best[position], time.perf_counter() - start)
    return best, results


def points_of(shape, rng):
    if shape.data == "digits":
        return load_digits().data.astype(shape.dtype)
    at = Cell(n=shape.n, k=shape.k, d=shape.d, noise=0.1)
    source = Table5() if shape.data == "table5" else Blobs(side=rng.choice([2, 6, 20]))
    return rng.permutation(source.draw(at, rng)[0]).astype(shape.dtype)


def contest(shape, rng):
    """Our seconds, the peer's, the shortcut's, and our cost over the peer's."""
    algorithm, _, n, d, k, dtype, metric = shape
    points, start = points_of(shape, rng), rng.choice(n, k, replace=False)
    data = pairwise_distances(points) if metric == "precomputed" else points
    ours = partial(medbench.cluster, data, k, algorithm, metric, init=start)
    medbench.cluster(points[:99], 9, algorithm)  # most of the compiling
    if algorithm == "kmeans":
        settings = {"init": points[start], "n_init": 1, "tol": 0, "max_iter": 1000}
        theirs = [
            partial(KMeans(k, algorithm=a, **settings).fit, points) for a in ("lloyd", "elkan")
        ]
        (own, peer, shortcut), (result, other, _) = race(ours, *theirs)
        cost = np.linalg.norm(points - other.cluster_centers_[other.labels_], axis=1).sum(
            dtype=float
        )
        return own, peer, shortcut, result.cost / cost
    if algorithm == "onebatch-pam":  # it takes no start, and its README gives it float32
        model, single = OneBatchPAM(k, distance=metric, random_state=0), points.astype(np.float32)
        (own, peer), (result, _) = race(ours, lambda: (model.fit(single), model.predict(single)))
        cost = pairwise_distances(points, points[model.medoid_indices_], metric).min(axis=1).sum()
        return own, peer, np.nan, result.cost / cost
    matrix, makers = data, []
    if metric != "precomputed":
        makers = [partial(pairwise_distances, points, metric=metric)]
        if metric == "manhattan" or d < 32:
            makers.append(
                lambda: squareform(pdist(points, metric.replace("manhattan", "cityblock")))
            )
        matrix = makers[0]().astype(dtype, copy=False)

    def solvers(peer):
        return [lambda m=m: peer(m, start.copy(), max_iter=1000) for m in (matrix, matrix.T)]

    (own, *solving), (result, other, _) = race(ours, *solvers(PEERS[algorithm]))
    making = min(race(int, *makers)[0][1:]) if makers else 0
    shortcut = min(race(int, *solvers(kmedoids.fastpam1))[0][1:]) if algorithm == "pam" else np.nan
    return own, making + min(solving), making + shortcut, result.cost / other.loss


def summary(cells):
    def geometric(ratios):
        return np.exp(np.log(ratios).mean())

    groups = [*cells.groupby("algorithm"), ("in the plane", cells[cells.d == 2]), ("all", cells)]
    lines = [
        "| algorithm | cells | geometric mean | worst | under 1× | with shortcuts | cost ratio |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    for name, part in groups:
        shortcuts = geometric(np.fmin(part.ratio, part.shortcut_ratio))
        lines.append(
            f"| {name} | {len(part)} | {geometric(part.ratio):.1f}× | {part.ratio.min():.2f}× "
            f"| {(part.ratio < 1).sum()} | {shortcuts:.1f}× | {geometric(part.cost):.4f} |"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cells", type=int, default=150)
    parser.add_argument("--only", choices=SIZES)
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for number, shape in enumerate(shapes(options.cells, np.random.default_rng(options.seed))):
            if options.only in (None, shape.algorithm):
                own, peer, shortcut, cost = contest(
                    shape, np.random.default_rng([options.seed, number])
                )
                rows.append(
                    shape._asdict()
                    | {
                        "ms": 1e3 * own,
                        "ratio": peer / own,
                        "shortcut_ratio": shortcut / own,
                        "cost": cost,
                    }
                )
                print(
                    *shape,
                    f"{1e3 * own:.3g} ms, {peer / own:.2f}× ({shortcut / own:.2f}×)",
                    f"cost {cost:.4f}",
                    flush=True,
                )
    cells = pd.DataFrame(rows)
    print(
        f"\n{summary(cells)}\n\nUnder 1×:\n{cells[cells.ratio < 1].round(2).to_string(index=False)}"
    )
