import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import cosine_similarity

import medbench
from medbench.clustering.algorithms.catalogue import ALGORITHMS

MEDOID_METHODS = [name for name in ALGORITHMS if name != "kmeans"]


@pytest.mark.parametrize(
    ("data", "k", "algorithm", "cost", "medoids", "passes"),
    [
        ("iris", 3, "pam", 98.131155, {7, 78, 112}, None),
        ("iris", 3, "exact", 98.131155, {7, 78, 112}, None),
        ("iris", 3, "park-jun", 98.868573, {7, 99, 147}, 4),
        ("wine", 3, "pam", 16375.889134, {50, 72, 135}, None),
        ("wine", 3, "park-jun", 16412.617082, {17, 65, 85}, 5),
        ("digits", 10, "pam", 51194.699816, None, None),
        ("digits", 10, "park-jun", 55982.716876, None, None),
    ],
)
def test_real_data(data, k, algorithm, cost, medoids, passes):
    result = medbench.cluster(getattr(datasets, f"load_{data}")().data, k, algorithm)
    assert result.cost == pytest.approx(cost, abs=1e-6)
    assert medoids in (None, set(result.medoids))
    assert passes in (None, result.iterations)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("ours", "theirs"), [("pam", "pam"), ("pam", "fastpam1"), ("park-jun", "alternating")]
)
def test_matches_kmedoids_from_the_same_start(ours, theirs, seed, dtype):
    kmedoids = pytest.importorskip("kmedoids")
    rng = np.random.default_rng(seed)
    # Enough points that no cluster is a mere pair: the two libraries break that tie differently.
    points, k = rng.normal(size=(600, 2 + seed**2)).astype(dtype), 2 + seed
    start = rng.choice(600, k, replace=False)
    expected = getattr(kmedoids, theirs)(cdist(points, points), start.copy(), 1000)
    result = medbench.cluster(points, k, ours, init=start)
    assert result.cost == pytest.approx(expected.loss)
    assert set(result.medoids) == set(expected.medoids)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_kmeans_matches_scikit_learn_from_the_same_start(seed, dtype):
    rng = np.random.default_rng(seed)
    given, k = rng.normal(size=(700, 1 + seed**3)).astype(dtype), 2 + seed**2
    points = given.astype(float)
    start = rng.choice(700, k, replace=False)
    expected = KMeans(k, init=points[start], n_init=1, tol=0, max_iter=1000).fit(points)
    result = medbench.cluster(given, k, "kmeans", init=start)
    assert result.labels.tolist() == expected.labels_.tolist()
    assert result.iterations == expected.n_iter_


@pytest.mark.parametrize("dimensions", [1, 2, 3, 9, 64])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
def test_metrics_match_scipy(metric, dimensions):
    points = np.random.default_rng(0).normal(size=(300, dimensions))
    matrix = cdist(points, points, metric.replace("manhattan", "cityblock"))
    result = medbench.cluster(points, 4, metric=metric)
    assert result.cost == pytest.approx(matrix[result.medoids].min(axis=0).sum(), abs=1e-9)
    assert result.cost == pytest.approx(
        medbench.cluster(matrix, 4, metric="precomputed").cost, abs=1e-9
    )


def test_park_jun_stops_where_its_definition_does():
    line = [0, 1, 2, 10, 11, 12, 100]
    assert medbench.cluster(line, 2, "park-jun").cost == 93
    assert medbench.cluster(line, 2, "exact").cost == 30


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("line", [[0, 5, 5, 5, 9], [4, 4, 4, 7, 7], [3, 3, 3, 3]])
def test_duplicates_leave_no_cluster_empty(line, algorithm):
    result = medbench.cluster(line, 3, algorithm)
    assert set(result.labels) == {0, 1, 2}
    assert result.converged
    if algorithm != "kmeans":
        assert result.labels[result.medoids].tolist() == [0, 1, 2]
    if algorithm == "pam":
        assert result.cost == 0


@pytest.mark.parametrize("algorithm", MEDOID_METHODS)
def test_k_at_its_ends(algorithm):
    assert medbench.cluster([0, 1, 3, 10], 4, algorithm).cost == 0
    if algorithm not in ("k-center", "lp-rounding"):
        assert medbench.cluster([0, 1, 3, 10], 1, algorithm).cost == 12
    for k in (0, 5):
        with pytest.raises(medbench.InputError, match="k must be"):
            medbench.cluster([0, 1, 3, 10], k, algorithm)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1.0, 7.0])
def test_a_bad_matrix_names_its_first_bad_cell(value):
    matrix = 1 - np.eye(4)
    matrix[1, 2] = matrix[2, 3] = value
    with pytest.raises(medbench.InputError, match=r"cell \(1, 2\)"):
        medbench.cluster(matrix, 2, metric="precomputed")


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_sums_are_accumulated_in_float64(dtype):
    line = np.array([0] * 50 + [1] * 49 + [2**30], dtype=dtype)
    assert medbench.cluster(line, 1).cost == 49 + 2**30


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(medbench.InputError, match=r"needs 8,000\.0 GB"):
        medbench.cluster(np.arange(1_000_000), 3, matrix=True)


@pytest.mark.parametrize("algorithm", ["trimed", "lp-rounding"])
def test_methods_that_need_a_true_metric_refuse_others(algorithm):
    points = np.array([[1.0, 0], [2, 1], [9, 3]])
    for metric in ("sqeuclidean", "cosine"):
        with pytest.raises(medbench.InputError, match="true metric"):
            medbench.cluster(points, 2, algorithm, metric)
    with pytest.raises(medbench.InputError, match="triangle"):
        medbench.cluster(cdist(points, points, "sqeuclidean"), 2, algorithm, "precomputed")


def test_reaching_max_iter_is_not_convergence():
    points = np.random.default_rng(0).normal(size=(300, 2))
    for algorithm in ("kmeans", "pam", "park-jun", "fasterpam", "trimed", "pam-textbook"):
        result = medbench.cluster(points, 6, algorithm, init="random", max_iter=1)
        assert (result.iterations, result.converged) == (1, False)


LINE = np.array([0, 1, 2, 100, 101, 102])


@pytest.mark.parametrize("algorithm", ["pam", "fasterpam", "kmeans"])
def test_huge_whole_numbers_keep_their_differences(algorithm):
    for data in (LINE + 1_700_000_000_000_000_000, LINE.astype("datetime64[ns]")):
        result = medbench.cluster(data, 2, algorithm, init=[0, 5])
        assert (result.labels.tolist(), result.cost) == ([0, 0, 0, 1, 1, 1], 4)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (LINE * 1e-170, "scale them up"),
        (np.ma.masked_equal(LINE, 2), "row 2 has a masked"),
        (np.array(["2020", "NaT", "2021"], "datetime64[D]"), "row 1 has a masked or missing"),
        (sparse.eye_array(4, format="csr"), "sparse"),
    ],
)
def test_data_that_would_give_a_wrong_answer_is_refused(data, message):
    with pytest.raises(medbench.InputError, match=message):
        medbench.cluster(data, 2)


@pytest.mark.parametrize("scale", [1e-170, 1e-162, 1e-160, 1e-100])
def test_the_bound_holds_at_any_scale(scale):
    assert 0 <= medbench.lower_bound(LINE * scale, 2) <= 4 * scale


def test_tiny_float32_values_are_not_lost():
    assert medbench.cluster((LINE * 1e-30).astype("f"), 2).cost == pytest.approx(4e-30, 1e-5, 0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_in_a_matrix_is_forgiven(dtype):
    points = datasets.load_iris().data.astype(dtype)
    squares = (points**2).sum(axis=1)
    matrices = {
        "cosine": 1 - cosine_similarity(points),
        "sqeuclidean": squares[:, None] - 2 * points @ points.T + squares,
    }
    for metric, matrix in matrices.items():
        cost = medbench.cluster(matrix, 3, metric="precomputed").cost
        assert cost == pytest.approx(medbench.cluster(points, 3, metric=metric).cost, rel=1e-3)


def test_any_scipy_metric_and_a_callable_go_through_the_matrix():
    points = np.random.default_rng(0).normal(size=(40, 4))
    expected = medbench.cluster(cdist(points, points, "chebyshev"), 3, metric="precomputed").cost
    for metric in ("chebyshev", lambda a, b: np.abs(a - b).max()):
        assert medbench.cluster(points, 3, metric=metric).cost == pytest.approx(expected)
