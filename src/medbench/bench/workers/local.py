"""Run trials on this machine, one at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from time import monotonic

from medbench.bench.forecast import Forecast
from medbench.bench.machine import cores, machine
from medbench.bench.measuring.counting import has_valgrind
from medbench.bench.measuring.memory import KEEPS_MEMORY
from medbench.bench.measuring.task import Cause, Failure, Reply, Task
from medbench.bench.plan import Plan
from medbench.bench.schema import Row, Status, Trial
from medbench.bench.store.log import COSTS
from medbench.bench.workers.executor import Allowance, SteppingExecutor
from medbench.bench.workers.failures import loading_error, loading_seconds, row_of
from medbench.bench.workers.supervisor import Worker
from medbench.errors import MachineFault

GRACE = 5.0  # seconds
STATUSES: dict[Cause, Status] = {
    "timeout": "timeout",
    "slow start": "timeout",
    "slow input": "skipped",
    "too large": "skipped",
}


class LocalExecutor(SteppingExecutor):
    """Built-in algorithms share a worker. Any other has its own, and spoils no other's rows."""

    def __init__(self, plan: Plan, heartbeat: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._plan, self._study, self._heartbeat = plan, plan.study, heartbeat
        self._schema, self._machine = plan.study.row_schema, machine()["id"]
        self._runners = {
            (name, algorithm): plan.inputs[name].runner(plan.contenders[algorithm])
            for name, experiment in plan.study.experiments.items()
            for algorithm in experiment.algorithms
        }
        self._workers: dict[str | None, Worker] = {}  # the shared one is under None
        self._counters: dict[str, Worker] = {}  # those under Valgrind
        self._absent: dict[str, str] = {}  # the reason, by algorithm
        self._timed_out_at: dict[Trial, int] = {}  # the least size, by curve
        self._uncountable_from: dict[Trial, int] = {}
        self._slow_starters: set[str] = set()
        self._references: dict[tuple[object, ...], Row] = {}
        self._first_tasks: dict[tuple[str, str], Task] = {}  # that finished
        self._footprints = Forecast(self._schema, "footprint")

    def close(self) -> None:
        self.stop_counting()
        for worker in self._workers.values():
            worker.stop()

    def check_contenders(self) -> None:
        """One that cannot be loaded is bad input, unless the study says how to install it."""
        for (name, algorithm), runner in self._runners.items():
            if not runner.is_foreign:
                continue
            experiment, contender = self._study.experiments[name], self._plan.contenders[algorithm]
            reply = self._worker(name, algorithm).ask(
                "load",
                *(name, algorithm, contender),
                within=loading_seconds(experiment.budget),
                most_bytes=experiment.sizing.most_bytes,
            )
            if reply.failure and not self._note_absence(algorithm, reply.failure):
                raise loading_error(algorithm, reply.failure, contender.home)

    def can_count(self, experiment: str, algorithm: str) -> bool:
        runner = self._runners[experiment, algorithm]
        return runner.is_foreign and runner.is_in_process and has_valgrind()

    def prepare_to_count(self, trial: Trial) -> None:
        """Valgrind takes many seconds over a library's imports, so a spare core makes a start."""
        has_spare_core = cores() > self._study.threads and not self._counters
        if has_spare_core and self.can_count(trial.experiment, trial.algorithm):
            worker, task = self._counter(trial.algorithm), self._task(trial, Allowance())
            task = replace(task, is_under_valgrind=True)
            worker.in_background(partial(self._ask, worker, "warm_up", task))

    def stop_counting(self) -> None:
        while self._counters:
            self._counters.popitem()[1].stop()

    def run(self, trials: list[Trial], earlier: Iterable[Row]) -> Iterator[Row]:
        for row in earlier:
            self._learn(row)
        for trial in trials:
            experiment, timeout = self._study.experiments[trial.experiment], self._study.timeout
            # Tracing memory slows Python several times over, and Valgrind a hundred times.
            allowance = Allowance(
                memory=3 * timeout if experiment.memory else 0,
                instructions=10 * timeout if experiment.instructions else 0,
            )
            row = self.measure(trial, allowance)
            yield {key: row[key] for key in row if key not in COSTS}

    def measure(self, trial: Trial, allowance: Allowance) -> Row:
        began, inputs = monotonic(), self._plan.inputs[trial.experiment]
        task = self._task(trial, allowance)
        row = trial.row() | {"dataset": inputs.name} | self._timed(trial, task, allowance.timing)
        row["timing_spent"] = round(monotonic() - began, 4)
        if not (self._study.experiments[trial.experiment].memory and row.get("peak_bytes")):
            row.pop("peak_bytes", None)  # only a command's comes with its time
        if row["status"] == "ok":
            self._first_tasks.setdefault((trial.experiment, trial.algorithm), task)
            row |= self._memory(task, allowance.memory)
            row |= self._instructions(trial, task, allowance.instructions)
            row |= inputs.against_reference(trial, row, partial(self._reference, task))
        self._learn(row)
        return row | {"machine": self._machine, "spent": round(monotonic() - began, 4)}

    def _timed(self, trial: Trial, task: Task, within: float) -> Row:
        if trial.algorithm in self._absent:
            return {"status": "skipped", "reason": self._absent[trial.algorithm]}
        if trial.at.size > (smaller := self._timed_out_at.get(trial.curve, math.inf)):
            reason = f"it timed out at {self._schema.size} = {smaller:,}"
            return {"status": "skipped", "reason": reason}
        worker = self._worker(trial.experiment, trial.algorithm)
        reply = self._ask(worker, "measure_time", task, within)
        if worker.was_frozen:  # as by a laptop's sleep, which sends no signal
            reply = self._ask(worker, "measure_time", task, within)
        if not (failure := reply.failure):
            return {"status": "ok"} | reply.values
        if self._note_absence(trial.algorithm, failure):
            return {"status": "skipped", "reason": self._absent[trial.algorithm]}
        if failure.cause == "slow start":
            self._slow_starters.add(trial.algorithm)
        return {"status": STATUSES.get(failure.cause, "error")} | row_of(
            failure, task.contender.home
        )

    def _memory(self, task: Task, within: float) -> Row:
        """A failure to measure memory or instructions does not undo the trial."""
        if not (within and self._runners[task.experiment, task.algorithm].is_in_process):
            return {}
        worker, end = self._worker(task.experiment, task.algorithm), monotonic() + within
        task = replace(task, timeout=within)
        row = self._ask(worker, "measure_memory", task, within).values
        if row.get("memory_unknown") != KEEPS_MEMORY:
            return row
        worker.stop()  # a new one keeps nothing but what the first, small call leaves
        first = self._first_tasks[task.experiment, task.algorithm]
        if self._ask(worker, "warm_up", first, end - monotonic()).failure:
            return row
        return self._ask(worker, "measure_memory", task, end - monotonic()).values or row

    def _instructions(self, trial: Trial, task: Task, within: float) -> Row:
        is_in_reach = trial.at.size < self._uncountable_from.get(trial.curve, math.inf)
        if not (within and is_in_reach and self.can_count(trial.experiment, trial.algorithm)):
            return {}
        worker, end, row = self._counter(trial.algorithm), monotonic() + within, {}
        self._pause_all_but(worker)
        if worker.is_free(within):  # Valgrind may still be starting
            task = replace(task, is_under_valgrind=True)
            row = self._ask(worker, "count_instructions", task, end - monotonic()).values
        if not row:
            self._uncountable_from[trial.curve] = trial.at.size
        return row

    def _reference(self, task: Task) -> Row:
        key = task.experiment, task.at, task.input_seed
        if key not in self._references:
            self._references[key] = self._ask(self._named(None), "measure_reference", task).values
        return self._references[key]

    def _task(self, trial: Trial, allowance: Allowance) -> Task:
        input_seed, start_seed = self._plan.inputs[trial.experiment].seeds(self._study.seed, trial)
        return Task(
            **trial._asdict(),
            contender=self._plan.contenders[trial.algorithm],
            input_seed=input_seed,
            start_seed=start_seed,
            threads=self._study.threads,
            timeout=self._study.timeout,
            grace=0 if trial.algorithm in self._slow_starters else GRACE,
            making_seconds=allowance.making,
            patience=allowance.patience,
            keeps_heap=allowance.keeps_heap,
            measures_memory=bool(allowance.memory),
            expected_bytes=int(self._footprints.of(trial)),
        )

    def _ask(self, worker: Worker, method: str, task: Task, within: float = math.inf) -> Reply:
        most_bytes = self._study.experiments[task.experiment].sizing.most_bytes
        reply = worker.ask(method, task, within=within, most_bytes=most_bytes)
        if reply.failure and reply.failure.cause == "machine":
            raise MachineFault(reply.failure.reason)
        return reply

    def _worker(self, experiment: str, algorithm: str) -> Worker:
        has_its_own = self._runners[experiment, algorithm].allocates_natively
        return self._named(algorithm if has_its_own else None)

    def _named(self, name: str | None) -> Worker:
        """With every other worker paused."""
        if name not in self._workers:
            self._workers[name] = Worker(self._plan.inputs, self._study.threads, self._heartbeat)
        self._pause_all_but(self._workers[name])
        return self._workers[name]

    def _counter(self, algorithm: str) -> Worker:
        if algorithm not in self._counters:
            worker = Worker(self._plan.inputs, 1, self._heartbeat, is_under_valgrind=True)
            self._counters[algorithm] = worker
        return self._counters[algorithm]

    def _pause_all_but(self, active: Worker) -> None:
        for worker in (*self._workers.values(), *self._counters.values()):
            if worker is not active:
                worker.pause()

    def _note_absence(self, algorithm: str, failure: Failure) -> bool:
        install = self._plan.contenders[algorithm].install
        if failure.cause == "not installed" and install:
            self._absent[algorithm] = f"{failure.reason}; to install it: {install}"
        return algorithm in self._absent

    def _learn(self, row: Row) -> None:
        self._footprints.add(row)
        if row["status"] == "timeout":
            trial = self._schema.trial_of(row)
            smallest = self._timed_out_at.get(trial.curve, trial.at.size)
            self._timed_out_at[trial.curve] = min(trial.at.size, smallest)
