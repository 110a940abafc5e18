"""Run trials on this machine, one at a time. Each leaves one row, whatever happens to it."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from time import monotonic
from typing import NamedTuple, Self

from pydantic import JsonValue

from medbench.bench.machine import cores, machine
from medbench.bench.measuring.counting import has_valgrind
from medbench.bench.measuring.task import Entry, Failure, Reply, Task
from medbench.bench.plan import Plan
from medbench.bench.schedules.forecast import Forecast
from medbench.bench.schema import BOUND_LIMIT, Row, Status, Trial
from medbench.bench.workers.supervisor import Worker
from medbench.clustering.checking import gap_of
from medbench.clustering.contenders.runner import runner_for
from medbench.clustering.datasets.instance import seed_of
from medbench.errors import InputError, MachineFault
from medbench.files import encodable, without_folders

GRACE = 5.0  # seconds
STATUS: dict[str, Status] = {"timeout": "timeout", "slow start": "timeout", "too large": "skipped"}


class Allowance(NamedTuple):
    """Seconds for each part of a trial, under a budget. Zero leaves the part out."""

    timing: float
    weighing: float
    counting: float
    patience: float  # a disturbed call is repeated if it is shorter than this


class LocalExecutor:
    """Built-in algorithms share a worker. Any other has its own, and spoils no other's rows."""

    def __init__(self, plan: Plan, heartbeat: Callable[[], None] = lambda: None) -> None:
        self._plan, self._heartbeat = plan, heartbeat
        self._machine = machine()["id"]
        self.machines: dict[str, dict[str, JsonValue]] = {}  # other than this one
        self._kinds = {name: runner_for(entry.entrant) for name, entry in plan.entries.items()}
        self._workers: dict[tuple[str | None, bool], Worker] = {}
        self._absent: dict[str, str] = {}
        self._timed_out: dict[Trial, int] = {}
        self._uncountable: dict[Trial, int] = {}
        self._slow_starters: set[str] = set()
        self._bounds: dict[tuple[object, ...], float | None] = {}
        self._starting = False
        self._footprints = Forecast("footprint")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_counting()
        for worker in self._workers.values():
            worker.stop()

    def prepare_to_count(self, trial: Trial) -> None:
        """Valgrind takes many seconds over a library's imports, so a spare core makes a start."""
        key = trial.algorithm, True
        if (
            self.can_count(trial.algorithm)
            and cores() > self._plan.study.threads
            and not self._starting
        ):
            task = self._task(trial, Allowance(0, 0, 0, 0))
            worker = self._workers.setdefault(key, Worker(1, self._heartbeat, counts=True))
            worker.in_background(lambda: self._converse(worker, "warm_up", task, math.inf))
            self._starting = True

    def stop_counting(self) -> None:
        self._starting = False
        for key in [key for key in self._workers if key[1]]:
            self._workers.pop(key).stop()

    def check_contenders(self) -> None:
        """One that cannot be loaded is bad input, unless the study says how to install it."""
        for experiment in self._plan.study.experiments.values():
            for name in experiment.algorithms:
                entry = self._plan.entries[name]
                if self._kinds[name].is_foreign:
                    failure = self._worker(entry).ask("load", entry, experiment.metric).failure
                    if failure and not self._note_absence(entry, failure):
                        raise InputError(f"cannot load {name}: {failure.reason}")

    def can_count(self, algorithm: str) -> bool:
        kind = self._kinds[algorithm]
        return kind.is_foreign and kind.in_process and has_valgrind()

    def run(self, trials: list[Trial], earlier: Iterable[Row]) -> Iterator[Row]:
        """Run them in the order given, which should be the plan's."""
        for row in earlier:
            self._learn(row)
        for trial in trials:
            study = self._plan.study
            experiment = study.experiments[trial.experiment]
            # Tracing memory slows Python several times over, and Valgrind a hundred times.
            weighing = 3 * study.timeout * experiment.memory
            counting = 10 * study.timeout * bool(experiment.instructions)
            row = self.measure(trial, Allowance(math.inf, weighing, counting, math.inf))
            yield {
                key: row[key] for key in row if key not in ("spent", "timing_spent", "footprint")
            }

    def measure(self, trial: Trial, allowance: Allowance) -> Row:
        began = monotonic()
        task = self._task(trial, allowance)
        row = self._timed(trial, task, allowance.timing)
        row["timing_spent"] = round(monotonic() - began, 4)
        if row["status"] == "ok":
            row |= self._extras(trial, task, allowance) | self._gap(trial, task, row.get("cost"))
        row = trial.row() | {"dataset": task.dataset} | row | {"machine": self._machine}
        self._learn(row)
        return row | {"spent": round(monotonic() - began, 4)}

    def _timed(self, trial: Trial, task: Task, within: float) -> Row:
        if trial.algorithm in self._absent:
            return {"status": "skipped", "reason": self._absent[trial.algorithm]}
        if trial.at.n > (smaller := self._timed_out.get(trial.curve, math.inf)):
            return {"status": "skipped", "reason": f"it timed out at n = {smaller:,}"}
        reply = self._ask(task.entry, "measure", task, within)
        if self._worker(task.entry).was_frozen:  # as by a laptop's sleep, which sends no signal
            reply = self._ask(task.entry, "measure", task, within)
        if not (failure := reply.failure):
            return {"status": "ok"} | reply.values
        if self._note_absence(task.entry, failure):
            return self._timed(trial, task, within)
        if failure.cause == "slow start":
            self._slow_starters.add(trial.algorithm)

        def portable(text: str | None) -> str | None:
            return text and encodable(without_folders(text, task.entry.entrant.home))[-4000:]

        return {
            "status": STATUS.get(failure.cause, "error"),
            "reason": portable(" ".join(failure.reason[:2000].split()))[:300],  # type: ignore[index]
            "traceback": portable(failure.traceback),
            "stderr": portable(failure.stderr),
        }

    def _extras(self, trial: Trial, task: Task, allowance: Allowance) -> Row:
        """Memory and instructions. A failure to get one does not undo the trial."""
        row: Row = {}
        if allowance.weighing and self._kinds[trial.algorithm].in_process:
            row |= self._ask(
                task.entry, "measure_memory", replace(task, timeout=allowance.weighing)
            ).values
        within_reach = trial.at.n < self._uncountable.get(trial.curve, math.inf)
        if allowance.counting and within_reach and self.can_count(trial.algorithm):
            row |= self._ask(task.entry, "count", task, allowance.counting).values
            if "instructions" not in row:
                self._uncountable[trial.curve] = trial.at.n
        return row

    def _gap(self, trial: Trial, task: Task, cost: float | None) -> Row:
        wanted = self._plan.study.experiments[trial.experiment].gap and trial.at.n <= BOUND_LIMIT
        if not wanted or cost is None:
            return {}
        if (instance := (task.data_seed, task.at, task.metric)) not in self._bounds:
            self._bounds[instance] = self._ask(None, "bound", task).values.get("lower_bound")
        if (bound := self._bounds[instance]) is None:
            return {}
        return {"lower_bound": bound, "gap": gap_of(cost, bound)}

    def _task(self, trial: Trial, allowance: Allowance) -> Task:
        study, at = self._plan.study, trial.at
        experiment = study.experiments[trial.experiment]
        cell = study.seed, self._plan.identities[experiment.data], at.noise, at.n
        return Task(
            entry=self._plan.entries[trial.algorithm],
            dataset=experiment.data,
            metric=experiment.metric,
            at=at,
            data_seed=seed_of(*cell, 0 if experiment.picture else trial.replicate),
            start_seed=seed_of(*cell, trial.replicate, "start"),
            threads=study.threads,
            timeout=study.timeout,
            grace=0 if trial.algorithm in self._slow_starters else GRACE,
            patience=allowance.patience,
            measures_memory=bool(allowance.weighing),
            steadies_allocator=experiment.is_auto,
            expected_bytes=int(self._footprints.of(trial)),
            quality=experiment.quality,
            silhouette=bool(experiment.silhouette),
            keep_labels=bool(experiment.picture),
            keep_points=bool(experiment.picture) and trial.replicate == 0,
        )

    def _ask(self, entry: Entry | None, method: str, task: Task, within: float = math.inf) -> Reply:
        worker, end = self._worker(entry, counts=method == "count"), monotonic() + within
        if not worker.is_free(within):
            return Reply(failure=Failure("timeout", "the budget ran out while Valgrind started"))
        reply = self._converse(worker, method, task, end - monotonic())
        if reply.failure and reply.failure.cause == "machine":
            raise MachineFault(reply.failure.reason)
        return reply

    def _converse(self, worker: Worker, method: str, task: Task, within: float) -> Reply:
        end = monotonic() + within
        reply = worker.provide(task.dataset, self._plan.sources[task.dataset], within)
        return reply if reply.failure else worker.ask(method, task, within=end - monotonic())

    def _worker(self, entry: Entry | None, counts: bool = False) -> Worker:
        key = entry.name if entry and self._kinds[entry.name].allocates_natively else None, counts
        for other, worker in self._workers.items():
            if other != key:
                worker.pause()
        if key not in self._workers:
            self._workers[key] = Worker(self._plan.study.threads, self._heartbeat, counts)
        return self._workers[key]

    def _note_absence(self, entry: Entry, failure: Failure) -> bool:
        if failure.cause == "not installed" and entry.entrant.install:
            self._absent[entry.name] = f"{failure.reason}; to install it: {entry.entrant.install}"
        return entry.name in self._absent

    def _learn(self, row: Row) -> None:
        self._footprints.add(row)
        if row["status"] == "timeout":
            trial = Trial.of(row)
            self._timed_out[trial.curve] = min(
                trial.at.n, self._timed_out.get(trial.curve, trial.at.n)
            )
