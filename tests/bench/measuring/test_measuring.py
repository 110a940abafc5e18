import ctypes
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

import medbench
from medbench import Clustering
from medbench.bench import fingerprints
from medbench.bench.measuring import timing
from medbench.bench.measuring.memory import native_peak
from medbench.bench.measuring.timing import Lap, time_call
from medbench.bench.plan import make_plan
from medbench.bench.schema import Cell, Trial
from medbench.bench.study.contender import Contender
from medbench.bench.study.load import load_study
from medbench.bench.workers.local import Allowance, LocalExecutor
from medbench.clustering.checking import partition_of, reported
from medbench.clustering.contenders.runner import ContenderFault
from medbench.clustering.datasets.instance import Instance
from medbench.clustering.kernels import memory
from medbench.clustering.scores import Case, score

LINE = Instance(np.array([[0.0], [1], [3], [10], [11]]), np.array([0, 0, 0, 1, 1]))


def scores(result, instance=LINE, k=2, metric="euclidean"):
    partition = partition_of(result, len(instance.data))
    return reported(result) | score(Case(instance, partition, k, metric))


@pytest.mark.parametrize(
    ("laps", "calls", "seconds", "is_disturbed"),
    [
        ([(1, 0)], 1, 1, False),
        ([(1e-4, 0), (3e-4, 0), (2e-4, 0), (9e-4, 0)], 4, 2e-4, False),
        ([(2, 1), (9, np.inf), (1, 0)], 3, 1, False),
        ([(3, 2), (2, 1), (4, 3)], 3, 2, True),
    ],
)
def test_short_and_disturbed_calls_are_repeated(laps, calls, seconds, is_disturbed):
    waiting = [Lap(Clustering(), took, took, waited) for took, waited in [*laps, (99, 0)]]
    lap = time_call(lambda: waiting.pop(0), repeats_short=True, patience=np.inf)
    assert (len(laps) + 1 - len(waiting), lap.seconds, lap.is_disturbed) == (
        calls,
        seconds,
        is_disturbed,
    )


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


def test_medoids_that_are_too_dear_leave_the_cost_empty_and_say_so(monkeypatch):
    monkeypatch.setattr("medbench.clustering.algorithms.quality.MOST_POINTS", 4)
    found = scores(Clustering(labels=[0, 0, 0, 1, 1]))
    assert found["cost"] is None
    assert "too dear" in found["reason"]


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


@pytest.mark.skipif(sys.platform != "linux", reason="native memory is read from /proc")
def test_native_memory_is_seen_or_left_empty():
    libc, size = ctypes.CDLL(None), 80_000_000
    libc.malloc.restype = ctypes.c_void_p

    def in_c():
        block = ctypes.c_void_p(libc.malloc(size))
        ctypes.memset(block, 1, size)
        libc.free(block)

    assert native_peak(in_c, kept=0) == pytest.approx(size, rel=0.05)
    assert native_peak(lambda: subprocess.run([sys.executable, "-c", ""]), kept=0) is None
    assert native_peak(np.ones(1000).sum, kept=size) is None


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_either_version_of_cgroups_limits_memory(tmp_path, monkeypatch, membership, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("1000\n")
    (tmp_path / "own").write_text(membership)
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    assert memory.available_bytes() == 0


def test_a_commands_script_is_fingerprinted_and_its_log_is_not(tmp_path):
    contender, prints = Contender(command=["sh", "tool.sh", "log.txt"], home=tmp_path), []
    for name, text in (("tool.sh", "one"), ("log.txt", "called"), ("tool.sh", "two")):
        (tmp_path / name).write_text(text)
        prints.append(fingerprints.fingerprint(contender))
    assert prints[0] == prints[1] != prints[2]


def test_the_fingerprint_follows_a_plug_ins_own_imports(tmp_path):
    (tmp_path / "mine.py").write_text("import helper")
    contender, prints = Contender(function="mine.py:mine", home=tmp_path), []
    for name, text in (("helper", "a = 1"), ("unrelated", ""), ("helper", "a = 2")):
        (tmp_path / f"{name}.py").write_text(text)
        prints.append(fingerprints.fingerprint(contender))
    assert prints[0] == prints[1] != prints[2]


def test_memory_kept_from_a_large_n_is_not_charged_to_the_next_k():
    def ones(data, k, rng):
        np.ones(1000 * len(data))
        return np.zeros(len(data), int)

    experiment = {"algorithms": [ones], "sizes": "auto", "quality": False}
    study = load_study({"experiments": {"a": experiment}})
    with LocalExecutor(make_plan(study)) as sweep:
        _, large, small = (
            sweep.measure(Trial("a", "ones", Cell(n, k, noise=0.1), 0), Allowance(60, 0, 0, 0))
            for n, k in ((100, 3), (20_000, 3), (100, 6))
        )
    assert small["footprint"] < large["footprint"] / 4


def test_a_call_whose_pages_were_dear_is_disturbed(monkeypatch):
    clock = iter([0, 0.1, 1, 1.12, 2, 2.6, 3, 3.4])
    monkeypatch.setattr(timing, "system_seconds", lambda: next(clock))
    paging, lap = timing.Paging(), timing.Lap(medbench.Clustering(), 1.0, 1.0, 0.0)
    laps = [paging.watch(lambda: lap, size) for size in (2**28, 2**28, 2**28, 2**30)]
    assert [each.is_disturbed for each in laps] == [False, False, True, False]
