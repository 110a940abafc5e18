import numpy as np
import pytest
from sklearn import metrics

from medbench import Clustering
from medbench.bench.measuring.runner import ContenderFault
from medbench.clustering.checking import partition_of, reported
from medbench.clustering.datasets.instance import Instance
from medbench.clustering.scores import Case, score

LINE = Instance(np.array([[0.0], [1], [3], [10], [11]]), np.array([0, 0, 0, 1, 1]))


def scores(result, instance=LINE, k=2, metric="euclidean"):
    partition = partition_of(result, len(instance.data))
    return reported(result) | score(Case(instance, partition, k, metric))


@pytest.mark.parametrize(
    "result",
    [
        Clustering(medoids=[1, 3], labels=[0, 0, 0, 1, 1], cost=0.0),
        Clustering(medoids=[3, 1], labels=[7, 7, 7, 9, 9]),
        Clustering(labels=[1.0, 1, 1, 0, 0]),
    ],
)
def test_one_clustering_has_one_cost_however_it_is_given(result):
    found = scores(result)
    assert (found["cost"], found["ari"], found["rand"]) == (4, 1, 1)


def test_more_clusters_buy_no_cost_and_noise_saves_nothing():
    shattered = scores(Clustering(labels=[0, 1, 2, 3, 4]))
    assert (shattered["cost"], shattered["clusters"]) == (None, 5)
    assert "more than k" in shattered["reason"]
    noisy = scores(Clustering(labels=[-1, 0, -1, 1, -1]))
    assert (noisy["cost"], noisy["clusters"], noisy["noise_share"]) == (4, 2, 0.6)
    assert noisy["ari"] <= 0


def test_medoids_that_are_too_slow_leave_the_cost_empty_and_say_so(monkeypatch):
    monkeypatch.setattr("medbench.clustering.algorithms.quality.MOST_POINTS", 4)
    found = scores(Clustering(labels=[0, 0, 0, 1, 1]))
    assert found["cost"] is None
    assert "too slow" in found["reason"]


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
@pytest.mark.parametrize(("n", "d"), [(50, 40), (3300, 2)])
def test_scores_match_scikit_learn_and_brute_force(metric, n, d):
    rng = np.random.default_rng(0)
    data, truth = rng.normal(size=(n, d)), rng.integers(0, 4, n)
    labels, matrix = (
        np.digitize(data[:, 0], [-0.5, 0.5]),
        metrics.pairwise_distances(data, metric=metric),
    )
    found = scores(Clustering(labels=labels), Instance(data, truth), 3, metric)
    expected = {
        "cost": sum(matrix[labels == c][:, labels == c].sum(axis=0).min() for c in range(3)),
        "rand": metrics.rand_score(truth, labels),
        "ari": metrics.adjusted_rand_score(truth, labels),
        "silhouette": metrics.silhouette_score(matrix, labels, metric="precomputed"),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=2e-6)


def test_a_large_silhouette_is_sampled_and_says_so():
    data = np.random.default_rng(0).normal(size=(12_000, 2))
    found = scores(Clustering(labels=data[:, 0] > 0), Instance(data, None))
    assert found["silhouette"] == pytest.approx(
        metrics.silhouette_score(data, data[:, 0] > 0), abs=0.01
    )
    assert "sample of 4,000" in found["reason"]


@pytest.mark.parametrize(
    "fields",
    [
        {"labels": None},
        {"medoids": [1, 1]},
        {"medoids": [1, 5]},
        {"medoids": [-1, 0]},
        {"medoids": [0.5, 1]},
        {"labels": [0, 1]},
        {"labels": [0, 1, -2, 1, 1]},
        {"labels": [0, 0, np.nan, 1, 1]},
        {"labels": "hello"},
        {"medoids": [0, 3], "operations": -1},
        {"medoids": [0, 3], "iterations": "many"},
    ],
)
def test_nonsense_is_refused(fields):
    with pytest.raises(ContenderFault):
        scores(Clustering(**{"labels": [0, 0, 0, 1, 1]} | fields))
