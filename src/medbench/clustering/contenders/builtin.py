"""One of medbench's own algorithms."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from medbench.bench.importing import source_files
from medbench.bench.measuring.runner import Runner
from medbench.bench.measuring.task import Task
from medbench.bench.schema import Cell
from medbench.clustering.algorithms.catalogue import ALGORITHMS, Algorithm, look_up
from medbench.clustering.contenders.job import Job
from medbench.clustering.contenders.runner import ClusteringRunner
from medbench.errors import InputError
lazy from medbench.clustering.algorithms import dispatch  # only a worker needs Numba


class BuiltinRunner(ClusteringRunner):
    is_foreign = False

    @cached_property
    def _method(self) -> Algorithm:
        return ALGORITHMS[str(self.contender.target)]

    @property
    def allocates_natively(self) -> bool:
        return bool(self._method.solver_limit)

    def validate(self) -> None:
        options = self.contender.options
        look_up(str(self.contender.target), self.metric, options)
        if self.contender.needs_matrix:
            raise InputError("needs_matrix goes with a function or an estimator")
        if not isinstance(options.get("init", ""), str):
            raise InputError("in a study init is a method's name, since rows are shuffled")
        if options.get("matrix", True) is None:
            raise InputError("in a study matrix is true or false")

    def load(self) -> Runner:
        self._dispatch = dispatch  # imported here, before any call
        return self

    def source_files(self) -> list[str]:
        return source_files(self._method.solve)

    def admit(self, at: Cell) -> int:
        return self._dispatch.admit(self._method, at.size, self.metric, self.contender.options)

    def warm_up_cell(self, at: Cell) -> Cell:
        """A small one is enough to compile it."""
        return at.replace(n=min(at.size, 64), k=min(at["k"], 10))

    def warm_up_group(self, at: Cell) -> Hashable:
        """It may use other kernels at another k or d."""
        return self.warm_up_cell(at).with_size(0)

    def hold_input(self, task: Task) -> int:
        self._dispatch.check_metric(self._method, self._instance(task).data, self.metric)
        return super().hold_input(task)

    def solve(self, job: Job, rng: np.random.Generator) -> object:
        return self._dispatch.run(
            self._method, job.data, job.k, job.metric, rng, job.threads, self.contender.options
        )[0]
