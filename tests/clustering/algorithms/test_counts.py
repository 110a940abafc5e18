"""Plain Python versions that look every dissimilarity up through a counter."""

from itertools import combinations

import numpy as np
import pytest

import medbench

N, K = 23, 3
START = [0, 1, 2]


class Counted:
    def __init__(self, seed):
        self.points = np.random.default_rng(seed).normal(size=(N, 2))
        self.count = 0

    def to(self, i, place):
        self.count += 1
        return float(np.linalg.norm(self.points[i] - place))

    def __call__(self, i, j):
        return self.to(i, self.points[j])

    def table(self, rows):
        return np.array([[self(i, j) for j in range(N)] for i in rows])


@pytest.mark.parametrize("seed", range(4))
def test_kmeans(seed):
    d = Counted(seed)
    centres, labels, before = d.points[START], None, []
    while labels != before:
        before, labels = labels, [np.argmin([d.to(i, c) for c in centres]) for i in range(N)]
        centres = [d.points[np.equal(labels, c)].mean(axis=0) for c in range(K)]
    assert medbench.cluster(d.points, K, "kmeans", init=START).operations == d.count


@pytest.mark.parametrize("seed", range(4))
def test_pam(seed):
    d, medoids = Counted(seed), list(START)
    d.table(range(N))
    while True:
        near = d.table(medoids)
        cost, candidate, slot = min(
            (np.minimum(d.table([c])[0], np.delete(near, slot, 0).min(axis=0)).sum(), c, slot)
            for slot in range(K)
            for c in set(range(N)) - set(medoids)
        )
        if cost >= near.min(axis=0).sum() - 1e-12:
            break
        medoids[slot] = candidate
    d.table(medoids)
    result = medbench.cluster(d.points, K, "pam", init=START)
    assert (result.operations, result.medoids.tolist()) == (d.count, medoids)


@pytest.mark.parametrize("seed", range(4))
def test_park_jun(seed):
    d = Counted(seed)
    d.table(range(N))
    row_sums = d.table(range(N)).sum(axis=1, keepdims=True)
    medoids = np.argsort((d.table(range(N)) / row_sums).sum(axis=0))[:K]
    near, before = d.table(medoids), np.inf
    while (cost := near.min(axis=0).sum()) < before:
        for cluster in range(K):
            sums = dict.fromkeys(np.flatnonzero(near.argmin(axis=0) == cluster), 0.0)
            for i, j in combinations(sums, 2):
                distance = d(i, j)
                sums[i], sums[j] = sums[i] + distance, sums[j] + distance
            medoids[cluster] = min(sums, key=sums.get)
        near, before = d.table(medoids), cost
    result = medbench.cluster(d.points, K, "park-jun")
    assert (result.operations, result.medoids.tolist()) == (d.count, medoids.tolist())


def test_clara_is_pam_on_each_sample_and_one_assignment():
    points = Counted(0).points  # fewer than a sample, so each sample is all of them
    one_sample = medbench.cluster(points, K, "pam").operations + N * K
    assert medbench.cluster(points, K, "clara").operations == 5 * one_sample


@pytest.mark.parametrize("seed", range(6))
def test_fasterpam(seed):
    """Each swap is priced by brute force, off the counter; the reads are those of the paper."""
    d, medoids = Counted(seed), list(START)
    matrix = d.table(range(N))
    d.table(medoids)
    turn, stop = 0, N
    while turn < stop:
        candidate, turn = turn % N, turn + 1
        if candidate in medoids:
            continue
        d.table([candidate])
        near = matrix[medoids]
        costs = [
            np.minimum(matrix[candidate], np.delete(near, s, 0).min(0)).sum() for s in range(K)
        ]
        if min(costs) < near.min(axis=0).sum() - 1e-12:
            slot, stop = int(np.argmin(costs)), turn - 1 + N
            d.table([candidate, candidate])  # to confirm the gain, and to enter it
            medoids[slot] = candidate
            for orphan in np.flatnonzero(near[slot] <= np.sort(near, axis=0)[1]):
                for medoid in medoids:
                    d(medoid, orphan)
    d.table(medoids)
    result = medbench.cluster(d.points, K, "fasterpam", init=START)
    assert (result.operations, result.medoids.tolist()) == (d.count, medoids)
    assert result.iterations == -(-turn // N)


@pytest.mark.parametrize("seed", range(4))
def test_textbook_pam_makes_pams_swaps_at_k_times_the_reads(seed):
    points = Counted(seed).points
    for passes in (1, 2, 1000):
        tuned, literal = (
            medbench.cluster(points, K, name, init=START, max_iter=passes)
            for name in ("pam", "pam-textbook")
        )
        assert literal.medoids.tolist() == tuned.medoids.tolist()
        assert literal.iterations == tuned.iterations
    whole_costs = literal.iterations * (K * (N - K) + 1) + 1
    assert literal.iterate_operations == whole_costs * N * K
