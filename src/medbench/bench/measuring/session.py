"""The work of a worker process: load a contender, warm it up, time it, score it, measure_memory it.

The kernels are imported where they are used, since a worker that only counts has no use for them
and under Valgrind Numba takes many seconds to import.
"""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from medbench.bench import fingerprints
from medbench.bench.measuring import memory, timing
from medbench.bench.measuring.counting import instructions_of
from medbench.bench.measuring.task import Entry, Stage, Task
from medbench.bench.schema import Cell, Row
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.checking import medoids_in, partition_of, reported, significant
from medbench.clustering.contenders.runner import ContenderFault, Job, Runner, runner_for
from medbench.clustering.datasets.instance import Instance, Source, draw

PREPARING = Stage("preparing", 600)  # a step of medbench's own, such as compiling or scoring
IMPORT_SECONDS = 60
NUDGE = 2.0**-20  # survives a cast to float32


class Session:
    """`announce` tells the supervisor what comes next and how long it may take."""

    def __init__(self, announce: Callable[[Stage], None]) -> None:
        self._announce = announce
        self._sources: dict[str, Source] = {}
        self._contenders: dict[tuple[str, str], Runner] = {}
        self._warm: set[tuple[object, ...]] = set()
        self._settings: set[Cell] = set()  # that have been measured, at any n
        self._shown: Counter[int] = Counter()  # how often each instance has been handed over
        self._last: tuple[tuple[object, ...], Instance] | None = None
        self._paging = timing.Paging()
        self._floor = 0  # resident bytes, without any call's
        self._kept = 0  # bytes that earlier calls have not given back

    def keep(self, dataset: str, source: Source) -> Row:
        self._sources[dataset] = source
        return {}

    def load(self, entry: Entry, metric: str) -> Row:
        self._contender(entry, metric)
        return {}

    def bound(self, task: Task) -> Row:
        from medbench.clustering.algorithms.dispatch import bound

        self._announce(Stage("the lower bound", max(PREPARING.seconds, task.timeout)))
        value = bound(self._instance(task).data, task.at.k, task.metric, task.threads)
        return {"lower_bound": significant(value, 12)}

    def measure(self, task: Task) -> Row:
        from medbench.clustering.kernels import jit

        contender = self._contender(task.entry, task.metric)
        self._announce(PREPARING)
        if task.steadies_allocator:
            memory.steady_allocator()
        needed = contender.admit(task.at.n, task.metric)
        self._warm_up(task, contender, partial(self._lap, contender))
        instance = self._instance(task)
        contender.inspect(self._job(task, instance))
        watched = contender.allocates_natively and task.measures_memory
        if not task.steadies_allocator:
            memory.wake_memory(max(needed, task.expected_bytes))
        # What a steady allocator has kept from large n must not pass for the need of a new k or d.
        is_new = task.steadies_allocator and task.at._replace(n=0) not in self._settings
        self._settings.add(task.at._replace(n=0))
        before = memory.resident(trimmed=watched or is_new)
        if watched and not task.steadies_allocator:
            memory.refill_heap(task.expected_bytes)
        memory.forget_peak()
        # A steady allocator keeps what earlier calls freed, so their starting point stands.
        self._floor = before if not (task.steadies_allocator and self._floor) else self._floor

        def once() -> timing.Lap:
            job, kernels = self._unseen(contender, task, instance), jit.compiled()
            lap = self._lap(contender, job, Stage("the call", task.timeout))
            return lap if jit.compiled() == kernels else once()  # the warm-up missed a path

        # Only a built-in's matrix is known to be all the new memory of a call.
        touched = 0 if contender.allocates_natively or task.steadies_allocator else needed
        attempt = partial(self._paging.watch, once, touched)
        lap = timing.time_call(attempt, contender.in_process, task.patience)
        row: Row = {
            "footprint": max(0, memory.peak_resident() - self._floor) + 2 * instance.data.nbytes
        }
        self._announce(Stage("scoring", max(PREPARING.seconds, task.timeout)))
        if watched:
            returned = np.asarray(lap.result.labels).nbytes
            self._kept = max(0, self._kept + memory.resident(trimmed=True) - before - returned)
        return row | _times(lap) | _scores(task, instance, lap.result)

    def measure_memory(self, task: Task) -> Row:
        contender = self._contender(task.entry, task.metric)
        with contender.prepared(self._unseen(contender, task, self._instance(task))) as call:
            self._announce(Stage("measuring memory", task.timeout))
            if contender.allocates_natively:
                return {"peak_bytes": memory.native_peak(call, self._kept)}
            return {"peak_bytes": memory.traced_peak(call)}

    def warm_up(self, task: Task) -> Row:
        """For a worker under Valgrind: its imports and first call, before counting slows them."""

        def first_call(job: Job, stage: Stage) -> None:
            with contender.prepared(job._replace(without_kernels=True)) as call:
                call()

        self._warm_up(task, contender := self._contender(task.entry, task.metric), first_call)
        return {}

    def count(self, task: Task) -> Row:
        self.warm_up(task)
        contender = self._contender(task.entry, task.metric)
        job = self._unseen(contender, task, self._instance(task))._replace(without_kernels=True)
        with contender.prepared(job) as call:
            return {"instructions": instructions_of(call)}

    def _contender(self, entry: Entry, metric: str) -> Runner:
        known = self._contenders.get((entry.name, metric))
        if known and known.in_process:  # a command's script is read again at every call
            return known
        self._announce(Stage("loading", IMPORT_SECONDS))
        if fingerprints.fingerprint(entry.entrant) != entry.fingerprint:
            raise ContenderFault("its code is not what it was when the run began")
        if not entry.entrant.is_builtin:
            os.chdir(entry.entrant.home)
        self._contenders[entry.name, metric] = loaded = runner_for(entry.entrant).load(metric)
        return loaded

    def _instance(self, task: Task) -> Instance:
        key = task.dataset, task.at, task.data_seed
        if not self._last or self._last[0] != key:
            self._last = None  # make room first
            self._last = key, draw(self._sources[task.dataset], task.at, task.data_seed)
        return self._last[1]

    def _job(self, task: Task, instance: Instance) -> Job:
        return Job(instance.data, task.at.k, task.start_seed, task.metric, task.threads)

    def _unseen(self, contender: Runner, task: Task, instance: Instance) -> Job:
        """Data that foreign code has met before is scaled by a hair, so that no cache knows it."""
        job = self._job(task, instance)
        if not (contender.is_foreign and contender.in_process):
            return job
        shown = self._shown[key := hash(job.data.flat[:: 1 + job.data.size // 64].tobytes())]
        self._shown[key] += 1
        scale = 1 - shown * NUDGE if task.metric == "gower" else 1 + shown * NUDGE
        return job._replace(data=job.data * scale) if shown else job

    def _warm_up(self, task: Task, contender: Runner, call: Callable[[Job, Stage], object]) -> None:
        """One call on another instance, so that no contender can remember its answer."""
        at, stage = task.at, Stage("the warm-up call", task.timeout + task.grace, is_warm_up=True)
        if not contender.is_foreign:  # it may use other kernels at another k or d
            at, stage = at._replace(n=min(at.n, 64), k=min(at.k, 10)), PREPARING
        key = task.entry.name, task.dataset, task.metric, contender.is_foreign or at._replace(n=0)
        if key not in self._warm and contender.in_process:
            instance = draw(self._sources[task.dataset], at, task.data_seed + 1)
            call(self._job(task, instance)._replace(k=at.k), stage)
            self._announce(PREPARING)
            self._warm.add(key)

    def _lap(self, contender: Runner, job: Job, stage: Stage) -> timing.Lap:
        """One call. A result with medoids alone also pays for assigning the points."""
        if stage.is_warm_up and contender.takes_matrix(job.metric):
            _compile_matrix(job)
        with contender.prepared(job) as call:
            self._announce(stage)
            lap = timing.lap(call)
        if lap.result.labels is not None:
            return lap
        self._announce(PREPARING)
        return timing.then(lap, timing.lap(partial(_assigned, lap.result, job)))


def _compile_matrix(job: Job) -> None:
    """On medbench's time, not the contender's."""
    from medbench.clustering.kernels.matrix import store_matrix
    from medbench.clustering.kernels.rows import rows_of
    from medbench.clustering.kernels.work import Work

    with Work() as work:
        store_matrix(rows_of(job.data, job.metric), work)


def _assigned(result: Clustering, job: Job) -> Clustering:
    from medbench.clustering.kernels.nearest import assign
    from medbench.clustering.kernels.rows import rows_of
    from medbench.clustering.kernels.work import Work

    medoids = medoids_in(result, len(job.data))
    assert medoids is not None
    with Work(job.threads) as work:
        labels, _ = assign(rows_of(job.data, job.metric), medoids, work)
    counted = None if result.operations is None else result.operations + work.operations
    own = {name: getattr(result, name) for name in vars(Clustering())}  # without a command's clock
    return replace(Clustering(**own), labels=labels, operations=counted)


def _times(lap: timing.Lap) -> Row:
    """A disturbed call's wait for a processor is taken out."""
    seconds = max(lap.seconds - lap.waited, 0.01 * lap.seconds) if lap.is_disturbed else lap.seconds
    return {
        "seconds": significant(seconds),
        "cpu_seconds": lap.cpu_seconds and significant(lap.cpu_seconds),
        "disturbed": lap.is_disturbed,
        "probe_seconds": significant(timing.probe(), 3),
    }


def _scores(task: Task, instance: Instance, result: Clustering) -> Row:
    from medbench.clustering.scores import Case, score

    partition, row = partition_of(result, task.at.n), reported(result)
    if task.quality:
        case = Case(instance, partition, task.at.k, task.metric)
        row |= score(case, skipped=() if task.silhouette else ("silhouette",))
    if task.keep_labels:
        row["labels"] = partition.labels.tolist()
    if task.keep_points:
        shown = np.nan_to_num(instance.data[:, :2])
        row["points"] = [[significant(x) for x in point] for point in shown]
        row["truth"] = None if instance.truth is None else instance.truth.tolist()
    return row
