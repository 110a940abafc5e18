"""Plain uses of Python's, NumPy's, SciPy's and scikit-learn's own algorithms."""

import bisect
import heapq
import time

import numpy as np
from known import known, labels


@known("O(n^2)", "O(n)")
def queue_as_list(data, k, rng):
    """Each pop moves the rest of the list."""
    waiting, found = data[:, 0].tolist(), []
    while waiting:
        found.append(int(waiting.pop(0) > 3))  # culprit
    return found


@known("O(n^2)", "O(n log n)")
def sorted_insertion(data, k, rng):
    ordered = []
    for value in data[:, 1].tolist():
        bisect.insort(ordered, value)  # culprit
    return labels(data, k)


@known("O(n log n)", "Θ(n^2)")
def heap_order(data, k, rng):
    heap = [(x, i) for i, x in enumerate(data[:, 0].tolist())]
    heapq.heapify(heap)
    return [heapq.heappop(heap)[1] % k for _ in range(len(data))]


@known("O(n)", "O(√n)")
def waits_for_a_service(data, k, rng):
    time.sleep(0.05)
    return [int(x * x + y * y > 20) for x, y in data.tolist()]  # culprit


@known("O(nkd)", "O(nk + nd)", "memory")
def broadcast_differences(data, k, rng):
    return ((data[:, None] - data[:k]) ** 2).sum(axis=2).argmin(axis=1)  # culprit


@known("O(nd^2)", "O(nd)")
def leave_a_column_out(data, k, rng):
    for column in range(data.shape[1]):
        np.abs(np.delete(data, column, axis=1)).sum()  # culprit
    return labels(data, k)


@known("O(nk^2)", "O(nk)")
def leave_a_centre_out(data, k, rng):
    distances = np.abs(data[:k, :1] - data[:, 0])
    for centre in range(k):
        np.delete(distances, centre, axis=0).min(axis=0).sum()  # culprit
    return distances.argmin(axis=0)


@known("O(n^3)", "O(n^2)")
def numpy_eigenvectors(data, k, rng):
    affinity = np.exp(-np.abs(data[:, :1] - data[:, 0]))
    return np.abs(np.linalg.eigh(affinity)[1][:, -k:]).argmax(axis=1)  # culprit


@known("O(n^2)", "O(n^1.5)")
def scipy_distances(data, k, rng):
    from scipy.spatial.distance import cdist

    return cdist(data, data).argmax(axis=1) % k  # culprit


@known("O(n log n)", "Θ(n^2)")
def scipy_delaunay(data, k, rng):
    from scipy.spatial import Delaunay

    Delaunay(data)
    return labels(data, k)


@known("O(nk)", "O(n + k)")
def sklearn_mixture(data, k, rng):
    from sklearn.mixture import GaussianMixture

    model = GaussianMixture(k, max_iter=3, tol=0, init_params="random_from_data", random_state=0)
    return model.fit_predict(data)  # culprit


@known("O(n^2)", "O(n log n)")
def sklearn_brute_neighbours(data, k, rng):
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=3, algorithm="brute").fit(data)
    return search.kneighbors(return_distance=False)[:, 0] % k  # culprit


@known("O(n^2)", "O(n)", "memory")
def sklearn_dbscan(data, k, rng):
    """A fixed radius holds a fixed share of the points."""
    from sklearn.cluster import DBSCAN

    return DBSCAN(eps=0.5).fit_predict(data)  # culprit


@known("O(n^2)", "O(n)")
def sklearn_single_linkage(data, k, rng):
    from sklearn.cluster import AgglomerativeClustering

    return AgglomerativeClustering(k, linkage="single").fit_predict(data)  # culprit
