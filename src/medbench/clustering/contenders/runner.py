"""What every kind of contender offers, and how a study's entry becomes one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import NamedTuple

import numpy as np

from medbench.bench.study.contender import Contender
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.kernels.memory import require_matrix
from medbench.clustering.kernels.metrics import scipy_matrix

Call = Callable[[], Clustering]


class ContenderFault(Exception):
    """A contender misbehaved; the message is the row's reason."""


class NotInstalled(ContenderFault):
    """A contender's package or program is absent."""


class Job(NamedTuple):
    data: np.ndarray  # read-only
    k: int
    seed: int
    metric: str
    threads: int
    without_kernels: bool = False  # under Valgrind, where compiling them would take minutes


@dataclass(kw_only=True)
class SelfTimed(Clustering):
    """From a contender whose own clock is the only one that leaves out its start-up."""

    seconds: float
    waited: float  # for a processor


class Runner:
    """A kind is a file in `kinds/` with a subclass of this called `Kind`."""

    is_foreign = True  # it may remember, leak or crash, so it gets a worker of its own
    in_process = True  # so it can be warmed up, weighed and counted

    def __init__(self, entrant: Contender) -> None:
        self.entrant = entrant

    def validate(self, metric: str) -> None:
        """Raise InputError for an entry that cannot work. None of its code may run."""

    def load(self, metric: str) -> "Runner":
        """In a worker: make it ready to run. Raises ContenderFault if it cannot honour the metric."""
        raise NotImplementedError

    @property
    def allocates_natively(self) -> bool:
        return True

    def takes_matrix(self, metric: str) -> bool:
        return self.entrant.needs_matrix

    def admit(self, n: int, metric: str) -> int:
        """The bytes that it is sure to need. Raises TooLarge before anything is allocated."""
        if not self.takes_matrix(metric):
            return 0
        require_matrix(n)
        return 8 * n * n

    def inspect(self, job: Job) -> None:
        """Raise InputError for data that it cannot take."""

    def solve(self, job: Job, rng: np.random.Generator) -> object:
        """Labels or a Clustering. The job's data is its own to change."""
        raise NotImplementedError

    @contextmanager
    def prepared(self, job: Job) -> Iterator[Call]:
        """Set-up is off the clock. The call does all the work, and leaves none for later."""
        own, rng = job._replace(data=job.data.copy()), np.random.default_rng(job.seed)
        solve = self._after_matrix if self.takes_matrix(job.metric) else self.solve
        yield lambda: _computed(solve(own, rng))

    def _after_matrix(self, job: Job, rng: np.random.Generator) -> Clustering:
        if job.without_kernels:
            matrix = job.data if job.metric == "precomputed" else scipy_matrix(job.data, job.metric)
            return _computed(self.solve(job._replace(data=matrix, metric="precomputed"), rng))
        from medbench.clustering.kernels.matrix import store_matrix
        from medbench.clustering.kernels.rows import rows_of
        from medbench.clustering.kernels.work import Work

        with Work(job.threads) as work, work.distances:
            matrix = store_matrix(rows_of(job.data, job.metric), work).values
        matrix.setflags(write=True)  # only the kernels want it read-only
        result = _computed(self.solve(job._replace(data=matrix, metric="precomputed"), rng))
        counted = None if result.operations is None else result.operations + work.operations
        return replace(result, operations=counted, distance_seconds=work.distances.seconds)


def _computed(returned: object) -> Clustering:
    """A lazy array or an iterator does its work here."""
    if not isinstance(returned, Clustering):
        returned = Clustering(labels=returned)
    if type(returned.labels) is np.ndarray and type(returned.medoids) in (np.ndarray, type(None)):
        return returned
    return replace(returned, labels=_array(returned.labels), medoids=_array(returned.medoids))


def _array(values: object) -> np.ndarray | None:
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    if values is None:
        return None
    return np.asarray(list(values) if isinstance(values, Iterator) else values)


def runner_for(entrant: Contender) -> Runner:
    return import_module(f"medbench.clustering.contenders.{entrant.kind}").Kind(entrant)
