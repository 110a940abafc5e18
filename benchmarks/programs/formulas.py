"""Capped samples, random restarts, and claims with sums, Θ and Ω."""

import numpy as np
from known import all_pairs, known, labels, nearest, spin


@known(true="O(n)")
def big_sample(data, k, rng):
    """The sample stops growing at 20,000 points."""
    sample = data[:20_000]
    for i in range(0, len(sample), 16):
        np.linalg.norm(sample[i : i + 16, None] - sample, axis=2).sum(axis=1)
    return nearest(data, data[:k])


@known(true="O(n)")
def python_sample(data, k, rng):
    sample = data[:1500, 0].tolist()
    min(sample, key=lambda one: sum(abs(one - other) for other in sample))
    return nearest(data, data[:k])


@known(true="O(nk)")
def restarted_means(data, k, rng):
    """Each start takes up to 15 passes."""
    for _ in range(3):
        centres = data[rng.choice(len(data), k, replace=False)]
        for _ in range(rng.integers(1, 16)):
            found = nearest(data, centres)
            sums = np.stack([np.bincount(found, column, k) for column in data.T], axis=1)
            centres = sums / np.bincount(found, minlength=k).clip(min=1)[:, None]
    return found


@known(false="O(nk)")
def restarted_medoids(data, k, rng):
    for _ in range(rng.integers(1, 6)):
        found = nearest(data, data[rng.choice(len(data), k, replace=False)])
        for label in range(k):
            all_pairs(data[found == label, 0])  # culprit
    return found


@known(true="O(n + k^2)")
def points_then_pairs(data, k, rng):
    np.sin(data).sum()
    spin(k * k)
    return labels(data, k)


@known(false="O(n + k^2)")
def points_times_centres(data, k, rng):
    return nearest(data, data[:k])  # culprit


@known(true="Θ(n^2 + nk)", measure="memory")
def matrix_and_cache(data, k, rng):
    distances = np.abs(data[:, :1] - data[:, 0])
    return distances[:, :k].copy().argmin(axis=1)


@known(true="Ω(n^2)")
def faintly_quadratic(data, k, rng):
    x = data[:, 0].copy()
    for point in x:
        spin(500)
        (x - point).sum()
    return labels(data, k)


@known(false="Θ(nk)")
def only_a_sum(data, k, rng):
    np.sin(data).sum()
    spin(k * k)
    return labels(data, k)


def graph(v, e, rng):
    return v, rng.integers(0, v, (e, 2)).tolist()


@known(true="O(v + e)", input=graph)
def degrees_by_edge(count, edges):
    degrees = [0] * count
    for one, other in edges:
        degrees[one] += 1
        degrees[other] += 1
    return degrees


@known(false="O(v + e)", input=graph)
def degrees_by_vertex(count, edges):
    return [sum(vertex in edge for edge in edges) for vertex in range(count)]  # culprit


def table(n, rng):
    return np.sort(rng.random(n)), rng.random(50)


@known(true="O(log n)", input=table)
def lookups(ordered, wanted):
    return np.searchsorted(ordered, wanted)
