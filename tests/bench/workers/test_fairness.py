"""Contenders that are easily measured or scored wrongly."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans

import medbench
from medbench import InputError
from medbench.clustering.contenders import runner
from medbench.clustering.contenders.job import Job, assigned


def test_random_labels_are_not_as_good_as_pam(race, cases):
    claim = {"statistic": "ratio", "metric": "cost", "baseline": "ours", "at_most": 1.02}
    rows = race(
        {"ours": {"builtin": "pam"}, "coin": {"function": f"{cases}/unfair.py:coin"}},
        claims={"close": claim},
        tables={"data": {"wide": {"generator": "blobs", "dimensions": 64, "side": 1}}},
        data="wide",
        sizes=300,
        replicates=5,
        gap=True,
    )
    assert (rows.cost["coin"].to_numpy() > rows.cost["ours"].to_numpy()).all()
    assert (rows.gap > 0).all()
    assert race.last.verdicts.verdict[0] != "supported"


def test_memory_does_not_climb_with_the_replicates(race, cases):
    stripes = {"stripes": {"function": f"{cases}/unfair.py:stripes"}}
    rows = race(stripes, sizes=[2000, 8000, 32_000], replicates=8, memory=True, quality=False)
    by_size = rows.groupby("n").peak_bytes
    assert (by_size.max() < 1.2 * by_size.min()).all()
    fits = race.last.fits.set_index("metric")
    assert fits.exponent["peak_bytes"] == pytest.approx(1, abs=0.1)


def test_no_input_is_shown_twice_and_medoids_alone_pay_for_assigning(race):
    seen = set()

    def remembers(data, k, rng):
        assert data.tobytes() not in seen
        seen.add(data.tobytes())
        return np.arange(len(data)) % k

    def medoids_alone(data, k, rng):
        return medbench.Clustering(medoids=range(k), operations=0)

    contenders = {"remembers": remembers, "medoids": medoids_alone}
    rows = race(contenders, data="iris", sizes=150, replicates=3, memory=True)
    assert set(rows.status) == {"ok"}
    assert rows.peak_bytes.notna().all()
    assert set(rows.operations["medoids"]) == {150 * 3}


def test_estimators_get_the_metric(race):
    pytest.importorskip("kmedoids")

    def by_hand(data, k, rng):
        model = AgglomerativeClustering(k, metric="precomputed", linkage="average")
        return model.fit_predict(cdist(data, data, "cosine"))

    average = {"estimator": "sklearn.cluster.AgglomerativeClustering"}
    average["options"] = {"linkage": "average"}
    contenders = {"average": average, "by hand": by_hand, "ours": {"builtin": "pam"}}
    contenders |= {"matrix": average | {"needs_matrix": True}}
    rust = {"function": "kmedoids:KMedoids", "options": {"method": "pam", "init": "build"}}
    rows = race(contenders | {"rust": rust}, metric="cosine")
    assert rows.cost["average"] == rows.cost["by hand"] == rows.cost["matrix"]
    assert rows.cost["rust"] == pytest.approx(rows.cost["ours"])


@pytest.mark.parametrize("estimator", [KMeans, AgglomerativeClustering(linkage="ward")])
def test_an_estimator_that_cannot_honour_the_metric_is_refused(race, estimator):
    with pytest.raises(InputError, match="cannot honour"):
        race({"theirs": estimator}, metric="cosine")


def test_density_methods_are_measured(race):
    rows = race({"few": DBSCAN(eps=0.8), "many": DBSCAN(eps=0.2, min_samples=2)}, sizes=300)
    assert set(rows.status) == {"ok"}
    assert (rows.noise_share > 0).all()
    assert rows.clusters["few"] <= 3 < rows.clusters["many"]
    assert rows.cost.isna().tolist() == (rows.clusters > 3).tolist()


def test_d_is_an_axis(race):
    def counts_cells(data, k, rng):
        return medbench.Clustering(labels=np.arange(len(data)) % k, operations=data.size)

    claim = {"metric": "operations", "order": "Θ(d)"}
    rows = race({"mine": counts_cells}, {"c": claim}, d=[2, 4, 8, 16], replicates=3)
    assert (rows.operations == 60 * rows.d).all()
    assert race.last.verdicts.verdict[0] == "supported"


def test_lazy_labels_are_computed_within_the_call():
    class Later:
        def __array__(self, dtype=None, copy=None):
            return np.arange(3)

    for lazy in (Later(), iter(range(3)), medbench.Clustering(labels=Later())):
        assert type(runner._computed(lazy).labels) is np.ndarray


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "mahalanobis"])
def test_points_are_assigned_alike_with_and_without_the_kernels(metric):
    points, found = np.random.default_rng(0).normal(size=(900, 3)), medbench.Clustering()
    found.medoids, found.operations = np.arange(100), 0
    one, other = (assigned(found, Job(points, 100, 0, metric, 1, uses)) for uses in (True, False))
    assert np.array_equal(one.labels, other.labels)
    assert one.operations == other.operations == 90_000
