"""A class in scikit-learn's manner, or an instance of one, which is cloned for each call."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np

from medbench.bench.importing import parameters_of, target_of
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.contenders.runner import ContenderFault, Job, Runner

K_NAMES = ("n_clusters", "n_medoids", "k", "n_components")
SYNONYMS = {"l1": "manhattan", "cityblock": "manhattan", "l2": "euclidean"}
EUCLIDEAN = ("euclidean", "sqeuclidean")  # what an estimator with no say in the matter uses


class Kind(Runner):
    def load(self, metric: str) -> Runner:
        return self.adopt(target_of(self.entrant), metric)

    def adopt(self, target: Any, metric: str) -> Runner:
        self._target = target
        self._is_instance = hasattr(target, "fit") and not inspect.isclass(target)
        self._accepted = [*(target.get_params() if self._is_instance else parameters_of(target))]
        named = self.entrant.k_parameter
        self._k = self._parameter(*K_NAMES) if named == K_NAMES[0] else named
        self._seed, self._metric = self._parameter("random_state"), self._parameter("metric")
        self._chosen = self.entrant.options.get(self._metric)
        if self._is_instance and self._metric and not self._chosen:
            self._chosen = _set_by_hand(target, self._metric)
        self._check(metric)
        return self

    def _parameter(self, *names: str) -> str:
        """The first that it has. In a Pipeline, the last step's."""
        found = (
            key for name in names for key in self._accepted[::-1] if key.split("__")[-1] == name
        )
        return next(found, "")

    def _check(self, metric: str) -> None:
        chosen = SYNONYMS.get(str(self._chosen), self._chosen)
        if chosen not in (None, "precomputed", SYNONYMS.get(metric, metric)):
            raise ContenderFault(
                f"its metric is {chosen}, but it would be scored by the study's, {metric}"
            )
        if not (self._metric or metric in EUCLIDEAN or self.entrant.needs_matrix):
            raise ContenderFault(f"it has no metric parameter, so it cannot honour {metric}")
        if self._metric and metric != "euclidean" and (refusal := self._refusal(metric)):
            raise ContenderFault(f"it cannot honour the metric {metric}: {refusal}")

    def _refusal(self, metric: str) -> ValueError | None:
        """Only fitting shows which metrics go with its other settings."""
        points, rng = np.random.default_rng(0).random((64, 2)), np.random.default_rng(0)
        name = "precomputed" if self.takes_matrix(metric) else metric
        data = np.abs(points[:, :1] - points[:, 0]) if name == "precomputed" else points
        with suppress(Exception):  # any other failure is for the trials to record
            try:
                self.solve(Job(data, 2, 0, name, 1), rng)
            except ValueError as error:
                return error if "metric" in str(error).lower() else None
        return None

    def takes_matrix(self, metric: str) -> bool:
        return self.entrant.needs_matrix or self._chosen == "precomputed" or metric == "gower"

    def solve(self, job: Job, rng: np.random.Generator) -> Clustering:
        settings: dict[str, Any] = {self._k: job.k}
        settings |= {self._seed: int(rng.integers(2**31)), self._metric: job.metric}
        settings.pop("", None)
        model = self._built(settings | self.entrant.options)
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
        from sklearn.base import clone

        return clone(self._target).set_params(**settings)


def _set_by_hand(instance: Any, parameter: str) -> Any:
    """An instance's value for the parameter, unless that is its class's default."""
    step, _, name = parameter.rpartition("__")
    owner = instance.get_params()[step] if step else instance
    default = inspect.signature(type(owner)).parameters[name].default
    return None if (value := getattr(owner, name)) == default else value
