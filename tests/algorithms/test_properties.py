import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import medbench
from medbench.algorithms import lp_rounding
from medbench.algorithms.k_median_model import solve_model
from medbench.datasets.generators import Table5
from medbench.kernels.rows import rows_of, store, table
from medbench.kernels.work import Work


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
    assert medbench.fit_growth(sizes, counts).exponent == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize("k", [3, 12])
@pytest.mark.parametrize("algorithm", ["pam", "fasterpam", "park-jun", "kmeans", "clara", "trimed"])
def test_threads_and_the_matrix_change_no_result(algorithm, k):
    points, _ = Table5().draw(1500, 3, 0.1, np.random.default_rng(0))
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
    points, _ = Table5().draw(n, k, 0.1, np.random.default_rng(0))
    medbench.cluster(points, k, algorithm, **options)
    tracemalloc.start()
    medbench.cluster(points, k, algorithm, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= matrices * 8 * n * n + 100 * n * k


def test_the_matrix_is_dropped_when_it_would_not_fit(monkeypatch):
    points = np.random.default_rng(0).normal(size=(2100, 2))
    expected = medbench.cluster(points, 3, "park-jun", matrix=False).operations
    monkeypatch.setattr("medbench.kernels.memory.available_bytes", lambda: 10**6)
    assert medbench.cluster(points, 3, "park-jun").operations == expected


def test_each_step_of_lp_rounding_keeps_its_promise():
    fractional = 0
    for seed in range(25):
        points, k = np.random.default_rng(seed).normal(size=(40, 10)), 3 + seed % 6
        matrix = cdist(points, points)
        relaxed = solve_model(matrix, k, integral=False)
        costs = (relaxed.served * matrix).sum(axis=1)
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


def test_a_solver_that_stops_early_is_not_called_optimal():
    points = np.random.default_rng(0).normal(size=(150, 10))
    try:
        converged = medbench.cluster(points, 8, "exact", time_limit=0.001).converged
    except RuntimeError:
        converged = False
    assert not converged
    with pytest.raises(medbench.InputError, match="limit is n = 500"):
        medbench.cluster(np.arange(501), 2, "exact")


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("dimensions", [2, 5, 19, 64])
def test_stored_and_computed_rows_are_the_same_numbers(metric, dimensions):
    points = 1e6 + np.random.default_rng(0).normal(size=(601, dimensions))
    points[1] = points[0] + 1e-7  # a near-duplicate far from the origin, which BLAS would blur
    rows = rows_of(points, metric)
    stored = store(rows, Work()).values
    assert np.array_equal(stored, table(rows, np.arange(601), Work()))
    expected = cdist(points, points, metric.replace("manhattan", "cityblock"))
    np.testing.assert_allclose(stored, expected, rtol=1e-13)
