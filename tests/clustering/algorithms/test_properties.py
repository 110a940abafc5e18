import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import medbench
from medbench.bench.schema import Cell
from medbench.clustering.algorithms import lp_rounding
from medbench.clustering.algorithms.k_median_model import solve_model
from medbench.clustering.datasets.generators import Star, Table5
from medbench.clustering.kernels.matrix import store_matrix
from medbench.clustering.kernels.rows import copy_rows, rows_of
from medbench.clustering.kernels.work import Work


def instance(seed, n):
    """Every third one lies on a small lattice, so that ties and duplicates abound."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n, 2 + seed % 4)) if seed % 3 else rng.integers(0, 4, (n, 2))
    return points, cdist(points, points), 1 + seed % 5


def cost_of(matrix, medoids):
    return matrix[list(medoids)].min(axis=0).sum()


@pytest.mark.parametrize("seed", range(20))
def test_against_brute_force(seed):
    points, matrix, k = instance(seed, 12)
    choices = [list(each) for each in combinations(range(12), k)]
    optimum = min(cost_of(matrix, each) for each in choices)
    assert medbench.cluster(points, k, "exact").cost == pytest.approx(optimum)
    assert medbench.lower_bound(points, k) <= optimum
    radius = min(matrix[each].min(axis=0).max() for each in choices)
    centres = medbench.cluster(points, k, "k-center").medoids
    assert matrix[centres].min(axis=0).max() <= 2 * radius + 1e-12


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("algorithm", ["pam", "fasterpam"])
def test_no_single_swap_improves(algorithm, seed):
    points, matrix, k = instance(seed, 140)
    result = medbench.cluster(points, 2 * k, algorithm, seed=seed)
    for slot in range(2 * k):
        rest = matrix[np.delete(result.medoids, slot)].min(axis=0)
        assert np.minimum(matrix, rest).sum(axis=1).min() >= result.cost - 1e-8


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("swap", ["all", "cluster"])
def test_pam_ends_on_the_true_medoids_of_its_clusters(swap, seed):
    points, matrix, k = instance(seed, 80)
    result = medbench.cluster(points, k, init="random", swap=swap)
    for label, medoid in enumerate(result.medoids):
        own = result.labels == label
        assert matrix[medoid, own].sum() == pytest.approx(matrix[own][:, own].sum(axis=1).min())


@pytest.mark.parametrize("seed", range(12))
def test_trimed_finds_the_same_medoids_as_park_jun(seed):
    points, _, k = instance(seed, 400)
    both = [
        medbench.cluster(points, k, a, init="random", seed=seed) for a in ("trimed", "park-jun")
    ]
    assert both[0].medoids.tolist() == both[1].medoids.tolist()


def test_trimed_grows_as_n_to_the_one_and_a_half():
    rng, sizes = np.random.default_rng(0), np.tile(1000 * 2 ** np.arange(5), 4)
    counts = [medbench.cluster(rng.normal(size=(n, 2)), 1, "trimed").operations for n in sizes]
    assert medbench.fit_growth(sizes, counts, nature="count").exponent == pytest.approx(
        1.5, abs=0.1
    )


@pytest.mark.parametrize("k", [3, 12])
@pytest.mark.parametrize(
    "algorithm", ["pam", "fasterpam", "park-jun", "kmeans", "clara", "trimed", "onebatch-pam"]
)
def test_threads_and_the_matrix_change_no_result(algorithm, k):
    points, _ = Table5().draw(Cell(n=1500, k=3, noise=0.1), np.random.default_rng(0))
    usual = medbench.cluster(points, k, algorithm)
    threaded = medbench.cluster(points, k, algorithm, threads=3)
    assert (threaded.operations, threaded.cost) == (usual.operations, usual.cost)
    assert np.array_equal(threaded.labels, usual.labels)
    if algorithm in ("pam", "fasterpam", "park-jun"):
        free = medbench.cluster(points, k, algorithm, matrix=False)
        assert free.medoids.tolist() == usual.medoids.tolist()
        assert free.iterations == usual.iterations


@pytest.mark.parametrize(
    ("algorithm", "options", "matrices"),
    [(name, {}, 1.1) for name in ("pam", "park-jun")]
    + [(name, {"matrix": False}, 0) for name in ("pam", "park-jun", "fasterpam")]
    + [(name, {}, 0) for name in ("kmeans", "clara", "trimed")],
)
def test_peak_memory(algorithm, options, matrices):
    n, k = 3000, 3
    points, _ = Table5().draw(Cell(n=n, k=k, noise=0.1), np.random.default_rng(0))
    medbench.cluster(points, k, algorithm, **options)
    tracemalloc.start()
    medbench.cluster(points, k, algorithm, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= matrices * 8 * n * n + 100 * n * k


def test_the_matrix_is_dropped_when_it_would_not_fit(monkeypatch):
    points = np.random.default_rng(0).normal(size=(2100, 2))
    expected = medbench.cluster(points, 3, "park-jun", matrix=False).operations
    monkeypatch.setattr("medbench.clustering.kernels.memory.available_bytes", lambda: 10**6)
    assert medbench.cluster(points, 3, "park-jun").operations == expected


def test_each_step_of_lp_rounding_keeps_its_promise():
    fractional = 0
    for seed in range(25):
        points, k = np.random.default_rng(seed).normal(size=(40, 10)), 3 + seed % 6
        matrix = cdist(points, points)
        relaxed = solve_model(matrix, k, is_integral=False)
        costs = relaxed.costs
        fractional += not np.allclose(relaxed.opened, relaxed.opened.round(), atol=1e-6)
        kept, weights = lp_rounding.consolidate(matrix, costs, Work())
        assert len(kept) <= 2 * k
        assert weights.sum() == 40
        assert (matrix[kept].min(axis=0) <= 4 * costs + 1e-9).all()
        result = medbench.cluster(points, k, "lp-rounding")
        assert len(set(result.medoids)) == k
        assert result.relaxation - 1e-6 <= result.cost <= 20 / 3 * result.relaxation
    assert fractional


@pytest.mark.parametrize("seed", range(10))
def test_rounding_halves_costs_at_most_four_thirds(seed):
    rng, k = np.random.default_rng(seed), 5
    points = rng.normal(size=(6 + seed % 5, 2))
    between, weights = cdist(points, points), rng.integers(1, 9, len(points)).astype(float)
    whole = lp_rounding.whole_centres(between, weights, k)
    opened = lp_rounding.open_halves(between, weights, whole, k)
    halves = np.delete(weights * np.sort(between)[:, 1], whole).sum() / 2
    assert len(opened) == k
    assert set(whole) <= set(opened)
    assert weights @ between[opened].min(axis=0) <= 4 / 3 * halves + 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_on_a_star_the_rounding_steps_run_and_bad_medoids_break_the_bound(seed, monkeypatch):
    points, _ = Star().draw(Cell(n=64, k=6), np.random.default_rng(seed))
    calls, real = [], lp_rounding.open_halves
    monkeypatch.setattr(lp_rounding, "open_halves", lambda *a: calls.append(a) or real(*a))
    result, matrix = medbench.cluster(points, 6, "lp-rounding"), cdist(points, points)
    assert calls
    assert result.relaxation < result.cost <= 20 / 3 * result.relaxation
    assert cost_of(matrix, matrix.sum(axis=1).argsort()[-6:]) > 20 / 3 * result.relaxation


def test_a_solver_that_stops_early_returns_its_best_and_is_not_called_optimal():
    points = np.random.default_rng(0).normal(size=(400, 10))
    result = medbench.cluster(points, 8, "exact", time_limit=1e-12)
    assert result.converged is False
    assert len(set(result.medoids)) == 8
    assert result.cost == pytest.approx(cost_of(cdist(points, points), result.medoids))
    with pytest.raises(medbench.InputError, match="limit is n = 10,000"):
        medbench.cluster(np.arange(10_001), 2, "exact")


@pytest.mark.parametrize("seed", range(6))
def test_exact_agrees_with_the_whole_integer_program(seed):
    points, k = np.random.default_rng(seed).normal(size=(36, 12)), 2 + seed
    matrix = cdist(points, points)
    opened = np.flatnonzero(solve_model(matrix, k, is_integral=True).opened > 0.5)
    assert medbench.cluster(points, k, "exact").cost == pytest.approx(cost_of(matrix, opened))


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-11), (np.float32, 1e-4)])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("dimensions", [2, 5, 19, 64, 300])
def test_distances_keep_their_accuracy_far_from_the_origin(metric, dimensions, dtype, error):
    points = (1e3 + np.random.default_rng(0).normal(size=(601, dimensions))).astype(dtype)
    points[1] = points[0] + 1e-3  # a near-duplicate, which BLAS alone would blur
    rows = rows_of(points, metric)
    expected = cdist(points, points, metric.replace("manhattan", "cityblock"))
    with Work() as work:
        for found in (store_matrix(rows, work).values, copy_rows(rows, np.arange(601), work)):
            assert found.dtype == dtype
            np.testing.assert_allclose(found, expected, rtol=error)


@pytest.mark.parametrize("seed", range(5))
def test_float32_against_brute_force(seed):
    points, matrix, k = instance(seed, 12)
    optimum = min(cost_of(matrix, each) for each in combinations(range(12), k))
    assert medbench.cluster(points.astype("f"), k, "exact").cost == pytest.approx(optimum, 1e-5)


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "euclidean"])
def test_the_matrix_does_not_change_a_k_means_plus_plus_start(metric):
    points = np.random.default_rng(0).normal(size=(80, 3))
    for seed in range(20):
        stored, free = (
            medbench.cluster(points, 5, "pam", metric, "k-means++", seed, max_iter=0, matrix=matrix)
            for matrix in (True, False)
        )
        assert stored.medoids.tolist() == free.medoids.tolist()


def test_onebatch_pam_is_near_fasterpam_in_a_fraction_of_the_operations():
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 8, (10, 20))[rng.integers(0, 10, 6000)] + rng.normal(size=(6000, 20))
    batch, whole = (medbench.cluster(points, 10, name) for name in ("onebatch-pam", "fasterpam"))
    assert batch.cost <= 1.01 * whole.cost
    assert batch.operations < whole.operations / 3


@pytest.mark.parametrize(("scale", "apart"), [(1, 1e9), (1e-60, 50), (1e60, 50)])
def test_onebatch_keeps_its_accuracy_in_many_dimensions(scale, apart):
    points = np.random.default_rng(0).normal(size=(200, 20))
    points[:100] += apart
    points, start = scale * points, [0, 1, 100, 101]
    whole = medbench.cluster(points, 4, "onebatch-pam", init=start, batch_size=200)
    assert set(whole.medoids) == set(medbench.cluster(points, 4, "fasterpam", init=start).medoids)
