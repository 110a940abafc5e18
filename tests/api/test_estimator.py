import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import medbench
from medbench import KMedoids

IRIS = load_iris().data


def customers(n, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"age": rng.integers(18, 80, n), "spend": rng.lognormal(3, 1, n)}
    columns |= {"city": rng.choice(["Oslo", "Lima", "Pune"], n), "member": rng.random(n) < 0.4}
    frame = pd.DataFrame(columns)
    return frame.assign(
        **{name: frame[name].mask(rng.random(n) < 0.2) for name in ("spend", "city")}
    )


def test_it_passes_scikit_learns_checks():
    results = check_estimator(KMedoids(n_clusters=3), on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev"])
def test_in_a_pipeline(metric):
    pipeline = make_pipeline(StandardScaler(), KMedoids(3, metric=metric, random_state=0)).fit(IRIS)
    scaled, model = pipeline[0].transform(IRIS), pipeline[-1]
    distances = cdist(scaled, scaled[model.medoid_indices_], metric)
    np.testing.assert_allclose(pipeline.transform(IRIS), distances, atol=1e-12)
    assert np.array_equal(model.cluster_centers_, scaled[model.medoid_indices_])
    assert np.array_equal(pipeline.predict(IRIS), model.labels_)
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum())


def test_gower_scales_new_rows_as_it_did_the_old():
    frame = customers(200)
    model = KMedoids(4, metric="gower", random_state=0).fit(frame)
    assert np.array_equal(model.transform(frame[:5]), model.transform(frame)[:5])
    assert model.inertia_ == pytest.approx(-model.score(frame))
    free = medbench.cluster(frame, 4, "fasterpam", "gower", matrix=False)
    assert free.cost == pytest.approx(model.inertia_)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_gower_agrees_with_daisy(tmp_path):
    frame = customers(40)
    frame.to_csv(tmp_path / "in.csv", index=False)
    script = """x <- read.csv("in.csv", na.strings = "", stringsAsFactors = TRUE)
        write.csv(as.matrix(cluster::daisy(x, "gower")), "out.csv", row.names = FALSE)"""
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True)
    model = KMedoids(40, metric="gower").fit(frame)
    expected = pd.read_csv(tmp_path / "out.csv").to_numpy()[:, model.medoid_indices_]
    np.testing.assert_allclose(model.transform(frame), expected, atol=1e-12)
