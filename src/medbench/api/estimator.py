"""`medbench.KMedoids`, for scikit-learn."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from medbench.api.clustering import cluster
from medbench.clustering.algorithms.catalogue import ALGORITHMS
from medbench.clustering.datasets.gower import GowerCode
from medbench.clustering.datasets.points import to_points
from medbench.clustering.kernels.matrix import Targets
from medbench.clustering.kernels.metrics import METRICS, Pairwise, scale_of
from medbench.clustering.kernels.rows import rows_of
from medbench.clustering.kernels.work import Work
from medbench.errors import InputError


class KMedoids(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator):
    """k-medoids, with the algorithms, metrics and starts of `medbench.cluster`.

    After `fit` it has `labels_`, `medoid_indices_`, `cluster_centers_` (None for a precomputed
    matrix), `inertia_` (the summed distance to the medoids) and `n_iter_`.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        algorithm: str = "fasterpam",
        metric: str | Pairwise = "euclidean",
        init: Any = None,
        max_iter: int = 1000,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        threads: int = 1,
    ) -> None:
        self.n_clusters, self.algorithm = n_clusters, algorithm
        self.metric, self.init = metric, init
        self.max_iter, self.random_state, self.threads = max_iter, random_state, threads

    def fit(self, X: Any, y: object = None) -> Self:
        X, seed = self._validated(X, reset=True), self.random_state
        if self.algorithm == "kmeans":
            raise InputError("kmeans has no medoids; use medbench.cluster or scikit-learn's KMeans")
        if isinstance(self.n_clusters, Integral) and int(self.n_clusters) > len(X):
            raise InputError(f"n_samples={len(X)} should be >= n_clusters={self.n_clusters}")
        if not isinstance(seed, Integral | np.random.Generator):
            seed = check_random_state(seed).randint(2**31)
        iterates = self.algorithm in ALGORITHMS and "max_iter" in ALGORITHMS[self.algorithm].options
        options: dict[str, Any] = {"max_iter": self.max_iter} if iterates else {}
        how = self.algorithm, self.metric, self.init, seed, self.threads
        result = cluster(X, self.n_clusters, *how, **options)
        self.labels_, self.medoid_indices_ = result.labels, result.medoids
        self.inertia_, self.n_iter_ = result.cost, result.iterations
        self._n_features_out = len(result.medoids)
        rows = getattr(X, "iloc", X)
        self.cluster_centers_: Any = None if self.metric == "precomputed" else rows[result.medoids]
        # These metrics take their scale from the data, and new points must get the same one.
        self._code = GowerCode(X) if self.metric == "gower" else None
        self._scale = scale_of(X, self.metric)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Each row's distance to each medoid."""
        check_is_fitted(self)
        X, centres = self._validated(X, reset=False), self.cluster_centers_
        if self.metric == "precomputed":
            return X[:, self.medoid_indices_]
        if callable(self.metric) or METRICS[self.metric].fold is None:
            return cdist(X, centres, self.metric, **self._scale)
        if self._code:
            X = self._code.encode(X)
            points = np.concatenate([self._code.encode(centres), X])
        else:
            points = to_points(np.concatenate([centres, X]), self.metric)
        out = np.empty((len(X), len(centres)), points.dtype)
        with Work() as work:
            targets = Targets(rows_of(points[: len(centres)], self.metric), work)
            targets.fill(
                rows_of(points[len(centres) :], self.metric).points, out, 0, 0, len(centres)
            )
        return out.astype(X.dtype, copy=False)

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.transform(X)).argmin(axis=1)

    def score(self, X: Any, y: object = None) -> float:
        """The summed distance to the nearest medoids, negated so that higher is better."""
        return -float(np.asarray(self.transform(X)).min(axis=1).sum(dtype=float))

    def _validated(self, X: Any, reset: bool) -> Any:
        if self.metric == "gower":
            X = X if hasattr(X, "iloc") else np.asarray(X, dtype=object)
            return validate_data(self, X, reset=reset, skip_check_array=True)
        X = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32])
        if self.metric == "precomputed" and X.min() < -1e-3 * X.max():  # less is rounding
            check_non_negative(X, "KMedoids")
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = tags.input_tags.categorical = self.metric == "gower"
        return tags
