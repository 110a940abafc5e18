"""A Python function of (data, k, rng)."""

import inspect
from copy import deepcopy

import numpy as np

from medbench.bench.importing import parameters_of, target_of
from medbench.clustering.contenders import estimator
from medbench.clustering.contenders.runner import ContenderFault, Job, Runner
from medbench.errors import InputError


class Kind(Runner):
    def validate(self, metric: str) -> None:
        if not (self.entrant.pickled or ":" in self.entrant.target):
            raise InputError("a function is written file.py:name or package.module:name")

    def load(self, metric: str) -> Runner:
        self._function = target_of(self.entrant)
        if inspect.isclass(self._function) or hasattr(self._function, "fit"):
            return estimator.Kind(self.entrant).adopt(self._function, metric)
        if metric == "gower" and not self.entrant.needs_matrix:
            raise ContenderFault(
                "under gower it needs needs_matrix = true, since the rows are not numbers"
            )
        self._accepted = parameters_of(self._function)
        return self

    def solve(self, job: Job, rng: np.random.Generator) -> object:
        offered = {"metric": job.metric, "threads": job.threads}
        settings = {name: offered[name] for name in offered.keys() & self._accepted}
        return self._function(job.data, job.k, rng, **settings | deepcopy(self.entrant.options))
