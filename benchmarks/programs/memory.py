"""Memory that hides under a larger, slower-growing part, and the innocent twins."""

import numpy as np
from known import known, labels, spin


@known(false="O(n)", measure="memory")
def faint_memory(data, k, rng):
    features = np.ones((len(data), 4096))
    linked = np.ones((len(data) // 4, len(data) // 4), bool)  # culprit
    return (labels(data, k) + int(features[0, 0]) + linked[0, 0]) % k


@known(true="O(n)", measure="memory")
def wide_features(data, k, rng):
    features = np.ones((len(data), 4096))
    linked = np.ones((len(data), 16), bool)
    return (labels(data, k) + int(features[0, 0]) + linked[0, 0]) % k


@known(false="O(n)", measure="memory")
def workspace(data, k, rng):
    buffer = np.ones(8_000_000)
    spin(1000 * len(data))
    square = np.ones((len(data), len(data) // 8), bool)  # culprit
    return labels(data, k) + 0 * (buffer.size + square.size)


@known(true="O(n)", measure="memory")
def workspace_alone(data, k, rng):
    buffer = np.ones(8_000_000)
    for point in data:
        distances = np.abs(data[:, 0] - point[0])
        del distances
    return labels(data, k) + 0 * buffer.size


@known(false="O(n)", measure="memory")
def kept_histories(data, k, rng):
    embeddings, histories = [], []
    for i in range(len(data)):
        embeddings.append(np.ones(2048))
        histories.append(np.zeros(i, bool))  # culprit
    return labels(data, k)


@known(true="O(n)", measure="memory")
def kept_windows(data, k, rng):
    embeddings, histories = [], []
    for i in range(len(data)):
        embeddings.append(np.ones(2048))
        histories.append(np.zeros(min(i, 64), bool))
    return labels(data, k)


@known(true="O(n)", measure="memory")
def sampled_matrix(data, k, rng):
    sample = data[:4000, 0]
    np.abs(sample[:, None] - sample).sum()
    return labels(data, k)


@known(false="O(nk)", measure="memory")
def all_swaps_at_once(data, k, rng):
    distances = np.abs(data[:, :1] - data[:k, 0])
    padding = np.ones((len(data), k, 32))
    is_nearer = distances[:, :, None] < distances[:, None, :]  # culprit
    return (is_nearer.sum(axis=(1, 2)) + int(padding[0, 0, 0])) % k
