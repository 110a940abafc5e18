"""A Python function of (data, k, rng)."""

import inspect
from copy import deepcopy

import numpy as np

from medbench.bench.importing import parameters_of, require_arguments, source_files, target_of
from medbench.bench.measuring.runner import ContenderFault, Runner
from medbench.clustering.contenders.estimator import EstimatorRunner
from medbench.clustering.contenders.job import Job
from medbench.clustering.contenders.runner import ClusteringRunner
from medbench.errors import InputError


class FunctionRunner(ClusteringRunner):
    def validate(self) -> None:
        if not (self.contender.pickled or ":" in self.contender.target):
            raise InputError("a function is written file.py:name or package.module:name")

    def load(self) -> Runner:
        self._function = target_of(self.contender)
        if inspect.isclass(self._function) or hasattr(self._function, "fit"):
            return EstimatorRunner(self.contender, self.inputs).adopt(self._function)
        if self.metric == "gower" and not self.contender.needs_matrix:
            raise ContenderFault(
                "under gower it needs needs_matrix = true, since the rows are not numbers"
            )
        self._settings = parameters_of(self._function) & {"metric", "threads"}
        how = "without --input a function is called with (data, k, rng)"
        keywords = dict.fromkeys([*self._settings, *self.contender.options])
        require_arguments(self._function, ["data", "k", "rng"], keywords, how)
        return self

    def source_files(self) -> list[str]:
        return source_files(self._function)

    def solve(self, job: Job, rng: np.random.Generator) -> object:
        settings = {name: getattr(job, name) for name in self._settings}
        return self._function(job.data, job.k, rng, **settings | deepcopy(self.contender.options))
