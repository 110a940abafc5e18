"""One of medbench's own algorithms."""

from functools import cached_property

import numpy as np

from medbench.clustering.algorithms.catalogue import ALGORITHMS, Algorithm, look_up
from medbench.clustering.contenders.runner import Job, Runner
from medbench.errors import InputError


class Kind(Runner):
    is_foreign = False

    @cached_property
    def _method(self) -> Algorithm:
        return ALGORITHMS[str(self.entrant.target)]

    def validate(self, metric: str) -> None:
        options = self.entrant.options
        look_up(str(self.entrant.target), metric, options)
        if self.entrant.needs_matrix:
            raise InputError("needs_matrix goes with a function or an estimator")
        if not isinstance(options.get("init", ""), str):
            raise InputError("in a study init is a method's name, since rows are shuffled")
        if options.get("matrix", True) is None:
            raise InputError("in a study matrix is true or false")

    def load(self, metric: str) -> Runner:
        from medbench.clustering.algorithms import dispatch  # only a worker needs Numba

        self._dispatch = dispatch
        return self

    @property
    def allocates_natively(self) -> bool:
        return bool(self._method.solver_limit)

    def admit(self, n: int, metric: str) -> int:
        return self._dispatch.admit(self._method, n, metric, self.entrant.options)

    def inspect(self, job: Job) -> None:
        self._dispatch.check_metric(self._method, job.data, job.metric)

    def solve(self, job: Job, rng: np.random.Generator) -> object:
        return self._dispatch.run(
            self._method, job.data, job.k, job.metric, rng, job.threads, self.entrant.options
        )[0]
