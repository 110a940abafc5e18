"""What all contenders that cluster have in common: their instances, and their scores."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from medbench.bench.measuring.runner import ContenderFault, Purpose, Runner
from medbench.bench.measuring.task import Task
from medbench.bench.measuring.timing import Call, Lap, Timing, significant
from medbench.bench.schema import Cell, Row
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.checking import partition_of, reported
from medbench.clustering.contenders.job import Job, assigned, distance_matrix, plus
from medbench.clustering.datasets.instance import Instance, draw, shared_instance
from medbench.clustering.kernels.memory import require_matrix
lazy from medbench.clustering.scores import Case, score  # it needs Numba

if TYPE_CHECKING:
    from medbench.clustering.inputs import ClusteringInputs
    from medbench.clustering.study import ClusteringContender

NUDGE = 2.0**-20  # survives a cast to float32
_times_shown: Counter[int] = Counter()  # each instance, to this worker's contender


class ClusteringRunner(Runner):
    def __init__(self, contender: ClusteringContender, inputs: ClusteringInputs) -> None:
        self.contender, self.inputs, self.metric = contender, inputs, inputs.metric

    def solve(self, job: Job, rng: np.random.Generator) -> object:
        """For one in this process: labels or a Clustering. The job's data is its own to change."""
        raise NotImplementedError

    @property
    def takes_matrix(self) -> bool:
        return self.contender.needs_matrix

    def admit(self, at: Cell) -> int:
        if not self.takes_matrix:
            return 0
        require_matrix(at.size)
        return 8 * at.size**2

    def hold_input(self, task: Task) -> int:
        return 2 * self._instance(task).data.nbytes  # each call gets a copy

    @contextmanager
    def prepared(self, task: Task, purpose: Purpose) -> Iterator[Call]:
        job = self._job_for(task, purpose)
        if self.metric == "gower" and task.is_under_valgrind:
            raise ContenderFault("gower's matrix would take minutes to compile")
        if purpose == "warm-up" and self.takes_matrix and job.uses_kernels:
            distance_matrix(job)  # compiling it is on medbench's time, not the contender's
        own, rng = job._replace(data=self._unseen_copy(job.data)), np.random.default_rng(job.seed)
        solve = self._after_matrix if self.takes_matrix else self.solve
        yield lambda: _computed(solve(own, rng))

    def completion(self, task: Task, purpose: Purpose, lap: Lap) -> Call | None:
        """Time runs from points to labels, so medoids alone also pay for assigning the points."""
        if lap.result is None or lap.result.labels is not None:
            return None
        return partial(assigned, lap.result, self._job_for(task, purpose))

    def compiled_count(self) -> int:
        jit = sys.modules.get("medbench.clustering.kernels.jit")  # importing it would import Numba
        return jit.compiled() if jit else 0

    def result_bytes(self, result: Clustering) -> int:
        return np.asarray(result.labels).nbytes

    def scores(self, task: Task, timing: Timing) -> Row:
        phases = {
            name: seconds
            for name, seconds in vars(timing.typical.result).items()
            if name.endswith("_seconds")
        }
        result, instance = replace(timing.first.result, **phases), self._instance(task)
        partition, row = partition_of(result, task.at.size), reported(result)
        if self.inputs.quality:
            case = Case(instance, partition, task.at["k"], self.metric)
            row |= score(case, skipped=() if self.inputs.silhouette else ("silhouette",))
        if self.inputs.is_pictured:
            row["labels"] = partition.labels.tolist()
        if self.inputs.is_pictured and task.replicate == 0:
            shown = np.nan_to_num(instance.data[:, :2])
            row["points"] = [[significant(x) for x in point] for point in shown]
            row["truth"] = None if instance.truth is None else instance.truth.tolist()
        return row

    def warm_up_cell(self, at: Cell) -> Cell:
        return at

    def _instance(self, task: Task) -> Instance:
        return shared_instance(self.inputs.source, task.at, task.input_seed)

    def _job_for(self, task: Task, purpose: Purpose) -> Job:
        if purpose == "warm-up":  # on another instance, so that it cannot remember the answer
            at = self.warm_up_cell(task.at)
            data = draw(self.inputs.source, at, task.input_seed + 1).data
        else:
            at, data = task.at, self._instance(task).data
        uses_kernels = (self.inputs.quality or self.takes_matrix) and not task.is_under_valgrind
        return Job(data, at["k"], task.start_seed, self.metric, task.threads, uses_kernels)

    def _unseen_copy(self, data: np.ndarray) -> np.ndarray:
        """Data that foreign code has met before is scaled by 1 + 2⁻²⁰, so no cache knows it."""
        if not self.is_foreign:
            return data.copy()
        key = hash(data.flat[:: 1 + data.size // 64].tobytes())
        shown = _times_shown[key]
        _times_shown[key] += 1
        # Gower's codes must stay within 1 of one another.
        return data * (1 - shown * NUDGE if self.metric == "gower" else 1 + shown * NUDGE)

    def _after_matrix(self, job: Job, rng: np.random.Generator) -> Clustering:
        matrix, spent = distance_matrix(job)
        result = _computed(self.solve(job._replace(data=matrix, metric="precomputed"), rng))
        operations = plus(result.operations, spent.operations)
        return replace(result, operations=operations, distance_seconds=spent.distance_seconds)


def _computed(returned: Any) -> Clustering:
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
