import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import medbench
from medbench.bench.schema import Cell
from medbench.clustering.datasets.dataset import Dataset
from medbench.clustering.datasets.generators import GENERATORS, Table5
from medbench.clustering.datasets.instance import draw


@pytest.mark.parametrize("name", GENERATORS)
def test_any_n_works_and_the_seed_decides(name):
    one, same, other = (
        draw(GENERATORS[name], Cell(n=101, k=3, noise=0.1), seed) for seed in (0, 0, 1)
    )
    assert len(one.data) == len(one.truth) == 101
    assert np.array_equal(one.data, same.data)
    assert not np.array_equal(one.data, other.data)
    assert (np.diff(one.truth) < 0).any()


def test_table5_noise_replaces_part_of_the_last_cluster():
    points, labels = Table5().draw(Cell(n=90_000, k=3, noise=0.4), np.random.default_rng(0))
    clusters = [points[labels == label] for label in range(3)]
    assert np.ravel([c.mean(axis=0) for c in clusters]) == pytest.approx(
        [0, 0, 6, -1, 6, 2], abs=0.03
    )
    mixed = np.sqrt(0.6 * 0.5**2 + 0.4 * 2**2)
    assert [c[:, 0].std() for c in clusters] == pytest.approx([1.5, 0.5, mixed], rel=0.02)


@pytest.mark.parametrize(
    ("algorithm", "mean", "deviation"),
    [("kmeans", 0.784, 0.22), ("pam", 0.917, 0.02), ("park-jun", 0.902, 0.09)],
)
def test_table6_at_20_percent_noise(algorithm, mean, deviation):
    instances = [draw(Table5(), Cell(n=360, k=3, noise=0.2), seed) for seed in range(200)]
    scores = [
        adjusted_rand_score(truth, medbench.cluster(data, 3, algorithm).labels)
        for data, truth in instances
    ]
    assert np.mean(scores) == pytest.approx(mean, abs=3.5 * deviation / np.sqrt(200))


def test_a_matrix_is_subsampled_on_both_axes():
    line = np.arange(30.0)
    data, truth = draw(Dataset(abs(line - line[:, None]), line, is_matrix=True), Cell(n=9, k=2), 0)
    assert np.array_equal(data, abs(truth - truth[:, None]))
