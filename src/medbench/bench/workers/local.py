"""Run trials on this machine, one at a time."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic

from medbench.bench.forecast import Forecast
from medbench.bench.machine import machine
from medbench.bench.measuring.callgrind import has_valgrind
from medbench.bench.measuring.memory import KEEPS_MEMORY
from medbench.bench.measuring.task import Cause, Failure, Task
from medbench.bench.plan import Plan
from medbench.bench.schema import Row, Status, Trial, lead_of
from medbench.bench.store.log import COSTS
from medbench.bench.workers.caps import last_cap
from medbench.bench.workers.executor import Allowance, SteppingExecutor
from medbench.bench.workers.failures import loading_error, loading_seconds, row_of
from medbench.bench.workers.pool import Pool
from medbench.bench.workers.profiler import Profiler

GRACE = 5.0  # seconds
CUT_OFF = re.compile(r"the call took|it reached .* during the call|\w*MemoryError")
STATUSES: dict[Cause, Status] = {
    "timeout": "timeout",
    "slow start": "timeout",
    "slow input": "skipped",
    "too large": "skipped",
}


class LocalExecutor(SteppingExecutor):
    def __init__(self, plan: Plan, heartbeat: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._plan, self._study = plan, plan.study
        self._schema, self._machine = plan.study.row_schema, machine()["id"]
        self._pool = Pool(plan, heartbeat)
        self._profiler = Profiler(self._pool)
        self._absent: dict[str, str] = {}  # the reason, by algorithm
        self._timed_out_at: dict[Trial, int] = {}  # the least size, by curve
        self._slow_starters: set[str] = set()
        self._references: dict[tuple[object, ...], Row] = {}
        self._first_tasks: dict[tuple[str, str], Task] = {}  # that finished
        self._footprints = Forecast(self._schema, "footprint")

    def close(self) -> None:
        self._pool.close()

    def check_contenders(self) -> None:
        """One that cannot be loaded is bad input, unless the study says how to install it."""
        for (name, algorithm), runner in self._pool.runners.items():
            if not runner.is_foreign:
                continue
            experiment, contender = self._study.experiments[name], self._plan.contenders[algorithm]
            reply = self._pool.worker(name, algorithm).ask(
                "load",
                *(name, algorithm, contender),
                within=loading_seconds(experiment.budget),
                most_bytes=experiment.sizing.most_bytes,
            )
            if reply.failure and not self._note_absence(algorithm, reply.failure):
                raise loading_error(algorithm, reply.failure, contender.home)

    def prepare_to_count(self, trial: Trial) -> None:
        self._profiler.start_counter(self._task(trial, Allowance()))

    def stop_counting(self) -> None:
        self._pool.stop_counters()

    def run(self, trials: list[Trial], earlier: Iterable[Row]) -> Iterator[Row]:
        for row in earlier:
            self._learn(row)
        for trial in trials:
            experiment, timeout = self._study.experiments[trial.experiment], self._study.timeout
            # Tracing slows Python several times over, and Valgrind a hundred times.
            counting = 10 * timeout if experiment.instructions else 0
            allowance = Allowance(
                memory=3 * timeout if experiment.memory else 0,
                instructions=counting,
                lines=0 if trial.replicate else counting,
            )
            row = self.measure(trial, allowance)
            if trial.replicate:  # one set of sites for each cell is enough
                row.pop("by_site", None)
            yield {key: row[key] for key in row if key not in COSTS}

    def measure(self, trial: Trial, allowance: Allowance) -> Row:
        began, inputs = monotonic(), self._plan.inputs[trial.experiment]
        task = self._task(trial, allowance)
        self.doing = f"{trial.algorithm} at {self._schema.describe(trial.at)}{_purpose(allowance)}"
        timed = self._leap if allowance.leap else self._timed
        row = trial.row() | {"dataset": inputs.name} | timed(trial, task, allowance.timing)
        row["timing_spent"] = round(monotonic() - began, 4)
        if not (self._study.experiments[trial.experiment].memory and row.get("peak_bytes")):
            row.pop("peak_bytes", None)  # only a command's comes with its time
        if row["status"] == "ok":
            self._first_tasks.setdefault((trial.experiment, trial.algorithm), task)
            row |= self._memory(task, allowance.memory)
            row = self._profiler.measure(trial, task, allowance) | row
            row |= self._located(trial, task, allowance) | self._cap(trial, allowance)
            row |= inputs.against_reference(trial, row, partial(self._reference, task))
        self._learn(row)
        return row | {"machine": self._machine, "spent": round(monotonic() - began, 4)}

    def _timed(self, trial: Trial, task: Task, within: float) -> Row:
        if trial.algorithm in self._absent:
            return {"status": "skipped", "reason": self._absent[trial.algorithm]}
        if trial.at.size > (smaller := self._timed_out_at.get(trial.curve, math.inf)):
            reason = f"it timed out at {self._schema.size} = {smaller:,}"
            return {"status": "skipped", "reason": reason}
        worker = self._pool.worker(trial.experiment, trial.algorithm)
        reply = self._pool.ask(worker, "measure_time", task, within)
        if worker.was_frozen:  # as by a laptop's sleep, which sends no signal
            reply = self._pool.ask(worker, "measure_time", task, within)
        if not (failure := reply.failure):
            return {"status": "ok"} | reply.values
        if self._note_absence(trial.algorithm, failure):
            return {"status": "skipped", "reason": self._absent[trial.algorithm]}
        if failure.cause == "slow start":
            self._slow_starters.add(trial.algorithm)
        return {"status": STATUSES.get(failure.cause, "error")} | row_of(
            failure, task.contender.home
        )

    def _leap(self, trial: Trial, task: Task, within: float) -> Row:
        """It is expected to fail, so that is nobody's fault."""
        end = monotonic() + within
        self._warm_up_small(task, within)
        row = self._timed(trial, task, end - monotonic())
        if row["status"] == "ok":
            return row | {"leap_outcome": "finished"}
        # Only a call that is itself too slow or too large shows that the growth goes on.
        is_too_large = row["status"] == "skipped" and "memory" in row["reason"]
        outcome = "cut off" if is_too_large or CUT_OFF.match(row["reason"]) else "failed"
        return {
            "status": "skipped",
            "leap_outcome": outcome,
            "reason": row["reason"],
            "out_of_memory": is_too_large or row.get("out_of_memory"),
        }

    def _warm_up_small(self, task: Task, within: float, modules: Sequence[str] = ()) -> bool:
        """A new worker would otherwise warm up at this task's size."""
        first = self._first_tasks.get((task.experiment, task.algorithm), task)
        worker = self._pool.worker(task.experiment, task.algorithm)
        return not self._pool.ask(worker, "warm_up", first, within, modules).failure

    def _memory(self, task: Task, within: float) -> Row:
        """A failure to measure memory does not undo the trial."""
        if not (within and self._pool.runners[task.experiment, task.algorithm].is_in_process):
            return {}
        worker, end = self._pool.worker(task.experiment, task.algorithm), monotonic() + within
        task = replace(task, timeout=within)
        row = self._pool.ask(worker, "measure_memory", task, within).values
        if row.get("memory_unknown") != KEEPS_MEMORY:
            return row
        modules = self._pool.ask(worker, "list_imports", task).values.get("modules", [])
        worker.stop()  # a new one keeps nothing but what the first, small call leaves
        if not self._warm_up_small(task, end - monotonic(), modules):
            return row
        return self._pool.ask(worker, "measure_memory", task, end - monotonic()).values or row

    def _located(self, trial: Trial, task: Task, allowance: Allowance) -> Row:
        if not (search := allowance.search):
            return {}
        smaller = self._task(trial._replace(at=search.smaller), allowance)
        site = self._profiler.locate(search, (smaller, task), allowance.searching)
        return {"line_search": search.label, "by_site": site and {"located": {search.label: site}}}

    def _cap(self, trial: Trial, allowance: Allowance) -> Row:
        if not (search := allowance.cap_search):
            return {}
        tasks = [self._task(trial._replace(at=cell), allowance) for cell in search.cells]
        if not (cap := last_cap(self._profiler.extents(search.site, tasks, allowance.searching))):
            return {}
        return {
            "cap": f"{cap.name} stops growing at {cap.extent:,}",
            "cap_shows_at": search.cells[cap.shows_at][lead_of(search.direction)],
        }

    def _reference(self, task: Task) -> Row:
        key = task.experiment, task.at, task.input_seed
        if key not in self._references:
            reply = self._pool.ask(self._pool.named(None), "measure_reference", task)
            self._references[key] = reply.values
        return self._references[key]

    def _task(self, trial: Trial, allowance: Allowance) -> Task:
        input_seed, start_seed = self._plan.inputs[trial.experiment].seeds(self._study.seed, trial)
        sizing = self._study.experiments[trial.experiment].sizing
        return Task(
            **trial._asdict(),
            contender=self._plan.contenders[trial.algorithm],
            input_seed=input_seed,
            start_seed=start_seed,
            threads=self._study.threads,
            timeout=min(allowance.leap or math.inf, self._study.timeout),
            grace=0 if trial.algorithm in self._slow_starters else GRACE,
            making_seconds=allowance.making,
            patience=allowance.patience,
            keeps_heap=allowance.keeps_heap,
            measures_memory=bool(allowance.memory) or allowance.watches_memory,
            expected_bytes=int(self._footprints.of(trial)),
            most_bytes=min(allowance.most_bytes, sizing.most_bytes),
        )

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


def _purpose(allowance: Allowance) -> str:
    if allowance.leap:
        return f", a leap of up to {allowance.leap:.0f} s"
    if allowance.search:
        return ", seeking the line"
    if allowance.cap_search:
        return ", seeking a cap"
    return ", under Valgrind" if allowance.instructions and has_valgrind() else ""
