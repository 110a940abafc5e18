"""Programs whose order shows in their totals, if the machine lets it."""

import numpy as np
from known import all_pairs, known, labels, nearest, spin


@known("O(n^2)", "O(n)")
def start_up(data, k, rng):
    """Behind a fixed cost."""
    spin(3_000_000)
    all_pairs(data[::4, 0].copy())  # culprit
    return labels(data, k)


@known("O(n^2)", "O(n)")
def two_terms(data, k, rng):
    """Behind a slow linear step."""
    spin(600 * len(data))
    all_pairs(data[::2, 0].copy())  # culprit
    return labels(data, k)


@known("O(n)", "Θ(n^2)")
def dictionary(data, k, rng):
    """It leaves the caches."""
    keys = rng.integers(0, 1 << 60, 64 * len(data)).tolist()
    seen = dict.fromkeys(keys, 1)
    sum(seen[key] for key in reversed(keys))
    return labels(data, k)


@known("O(n^2)", "O(n log n)")
def temporaries(data, k, rng):
    """The allocator changes its method."""
    np.abs(data[:, None, 0] - data[:, 0]).sum()  # culprit
    return labels(data, k)


@known("O(n^2)", "O(n)", "memory")
def square_temporary(data, k, rng):
    return temporaries(data, k, rng)  # culprit


@known("O(nk)", "O(k √n)")
def one_assignment(data, k, rng):
    return nearest(data, data[:k])  # culprit


@known("O(n)", "O(log n)")
def scattered_reads(data, k, rng):
    order = rng.permutation(len(data))  # culprit
    for _ in range(8):
        order = order[order]  # culprit
    return order % k  # culprit


@known("O(n^3)", "O(n^2)")
def matrix_product(data, k, rng):
    """BLAS grows more efficient."""
    gram = data @ data.T.copy()
    return (gram @ gram).argmax(axis=1) % k  # culprit


@known("O(n^2)", "O(n)")
def list_membership(data, k, rng):
    seen = []
    for value in data[:, 0].tolist():
        if value not in seen:  # culprit
            seen.append(value)
    return labels(data, k)


@known("O(n^2)", "O(n)")
def repeated_append(data, k, rng):
    found = np.empty(0, int)
    for point in data:
        found = np.append(found, int(point[0] > 3))  # culprit
    return found


@known("O(nk^2)", "O(nk)")
def greedy_from_scratch(data, k, rng):
    """Each new centre recomputes the distances to all the earlier ones."""
    for count in range(1, k + 1):
        found = nearest(data, data[:count])  # culprit
    return found


@known("O(nd^2)", "O(nd)")
def column_pairs(data, k, rng):
    np.einsum("ij,ik->jk", data, data)  # culprit
    return labels(data, k)


@known("O(nk)", "Θ(nk^2)")
def python_loops(data, k, rng):
    centres = data[:k].tolist()
    return [
        min(range(k), key=lambda c: abs(x - centres[c][0]) + abs(y - centres[c][1]))
        for x, y in data.tolist()
    ]


@known("O(n^1.5)", "O(n)")
def root_n_landmarks(data, k, rng):
    x, best = data[:, 0].copy(), np.full(len(data), np.inf)
    for landmark in x[: int(len(x) ** 0.5)]:
        np.minimum(best, np.abs(x - landmark), out=best)  # culprit
    return labels(data, k)


@known("O(n)", "Θ(n^2)", "memory")
def pairs_in_strips(data, k, rng):
    all_pairs(data[:, 0].copy())
    return labels(data, k)


@known("O(n^2 k)", "O(n^2 + nk)")
def pairs_for_each_centre(data, k, rng):
    for _ in range(k):
        all_pairs(data[::4, 0].copy())  # culprit
    return labels(data, k)


@known("O(n^2)", "O(n)")
def late_fallback(data, k, rng):
    """It changes method beyond where counts reach."""
    spin(40 * len(data))
    if len(data) > 20_000:
        all_pairs(data[:, 0].copy())  # culprit
    return labels(data, k)


@known("O(n)", "Θ(n^2)")
def capped_sample(data, k, rng):
    """Quadratic in a sample, which stops growing."""
    all_pairs(data[:2000, 0].copy())
    return nearest(data, data[:k])  # culprit


@known("O(n^2)", "O(n log n)")
def sklearn_ward(data, k, rng):
    from sklearn.cluster import AgglomerativeClustering

    return AgglomerativeClustering(k).fit_predict(data)  # culprit


@known("O(nkd)", "O(kd √n)")
def sklearn_kmeans(data, k, rng):
    from sklearn.cluster import KMeans

    return KMeans(k, init=data[:k], n_init=1, max_iter=3).fit_predict(data)  # culprit


@known("O(n^2)", "O(n)")
def sklearn_silhouette(data, k, rng):
    from sklearn.metrics import silhouette_score

    silhouette_score(data, labels(data, k))  # culprit
    return labels(data, k)


@known("O(n log n)", "Θ(n^2)")
def numpy_argsort(data, k, rng):
    return np.argsort(data[:, 0], kind="stable") % k


@known("O(n log n)", "O(√n)")
def scipy_tree(data, k, rng):
    from scipy.spatial import KDTree

    return KDTree(data).query(data, 2)[1][:, 1] % k  # culprit


@known("O(n^2)", "O(n log n)", "memory")
def scipy_linkage(data, k, rng):  # culprit
    from scipy.cluster.hierarchy import linkage

    linkage(data, "average")  # culprit
    return labels(data, k)
