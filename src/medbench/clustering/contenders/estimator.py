"""A class in scikit-learn's manner, or an instance of one, which is cloned for each call."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np
lazy from sklearn.base import clone

from medbench.bench.importing import parameters_of, signature_of, source_files, target_of
from medbench.bench.measuring.runner import ContenderFault, Runner
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.contenders.job import Job
from medbench.clustering.contenders.runner import ClusteringRunner

K_NAMES = ("n_clusters", "n_medoids", "k", "n_components")
SYNONYMS = {"l1": "manhattan", "cityblock": "manhattan", "l2": "euclidean"}
EUCLIDEAN = ("euclidean", "sqeuclidean")  # what an estimator with no say in the matter uses


class EstimatorRunner(ClusteringRunner):
    def load(self) -> Runner:
        return self.adopt(target_of(self.contender))

    def adopt(self, target: Any) -> Runner:
        self._target = target
        self._is_instance = hasattr(target, "fit") and not inspect.isclass(target)
        if not hasattr(target, "fit"):
            raise ContenderFault(
                "it has no fit method; to call it on inputs of your own, give --input"
            )
        self._accepted = [*(target.get_params() if self._is_instance else parameters_of(target))]
        named = self.contender.k_parameter
        self._k_parameter = self._parameter(*K_NAMES) if named == K_NAMES[0] else named
        self._seed_parameter, self._metric_parameter = (
            self._parameter("random_state"),
            self._parameter("metric"),
        )
        self._chosen_metric = self.contender.options.get(self._metric_parameter)
        if self._is_instance and self._metric_parameter and not self._chosen_metric:
            self._chosen_metric = _set_by_hand(target, self._metric_parameter)
        self._check(self.metric)
        return self

    def _parameter(self, *names: str) -> str:
        """The first that it has. In a Pipeline, the last step's."""
        found = (
            key for name in names for key in self._accepted[::-1] if key.split("__")[-1] == name
        )
        return next(found, "")

    def _check(self, metric: str) -> None:
        chosen = SYNONYMS.get(str(self._chosen_metric), self._chosen_metric)
        if chosen not in (None, "precomputed", SYNONYMS.get(metric, metric)):
            raise ContenderFault(
                f"its metric is {chosen}, but it would be scored by the study's, {metric}"
            )
        if not (self._metric_parameter or metric in EUCLIDEAN or self.contender.needs_matrix):
            raise ContenderFault(f"it has no metric parameter, so it cannot honour {metric}")
        if self._metric_parameter and metric != "euclidean" and (refusal := self._refusal(metric)):
            raise ContenderFault(f"it cannot honour the metric {metric}: {refusal}")

    def _refusal(self, metric: str) -> ValueError | None:
        """Only fitting shows which metrics go with its other settings."""
        points, rng = np.random.default_rng(0).random((64, 2)), np.random.default_rng(0)
        name = "precomputed" if self.takes_matrix else metric
        data = np.abs(points[:, :1] - points[:, 0]) if name == "precomputed" else points
        with suppress(Exception):  # any other failure is for the trials to record
            try:
                self.solve(Job(data, 2, 0, name, 1), rng)
            except ValueError as error:
                return error if "metric" in str(error).lower() else None
        return None

    @property
    def takes_matrix(self) -> bool:
        return (
            self.contender.needs_matrix
            or self._chosen_metric == "precomputed"
            or self.metric == "gower"
        )

    def source_files(self) -> list[str]:
        return source_files(self._target)

    def solve(self, job: Job, rng: np.random.Generator) -> Clustering:
        settings: dict[str, Any] = {self._k_parameter: job.k}
        settings |= {
            self._seed_parameter: int(rng.integers(2**31)),
            self._metric_parameter: job.metric,
        }
        settings.pop("", None)
        model = self._built(settings | self.contender.options)
        model.fit(job.data)
        passes: Any = getattr(model, "n_iter_", None)
        return Clustering(
            labels=model.labels_ if hasattr(model, "labels_") else model.predict(job.data),
            medoids=getattr(model, "medoid_indices_", None),
            iterations=passes if np.ndim(passes) == 0 else None,
        )

    def _built(self, settings: dict[str, Any]) -> Any:
        if not self._is_instance:
            return self._target(**settings)
        return clone(self._target).set_params(**settings)


def _set_by_hand(instance: Any, parameter: str) -> Any:
    """An instance's value for the parameter, unless that is its class's default."""
    step, _, name = parameter.rpartition("__")
    owner = instance.get_params()[step] if step else instance
    default = signature_of(type(owner)).parameters[name].default
    return None if (value := getattr(owner, name)) == default else value
