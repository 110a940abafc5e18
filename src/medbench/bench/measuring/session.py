"""The work of a worker process: load a contender, warm it up, time it, and measure it further."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from time import perf_counter
from typing import Any

from medbench.bench import fingerprints
from medbench.bench.measuring import callgrind, children, line_memory, lines, memory, timing
from medbench.bench.measuring.extents import extents_at
from medbench.bench.measuring.runner import ContenderFault, Purpose, Runner
from medbench.bench.measuring.task import LOADING, PREPARING, Stage, Task
from medbench.bench.measuring.timing import Call, Lap, significant
from medbench.bench.problem import Inputs
from medbench.bench.schema import Row
from medbench.bench.sites import MEMORY, TIME, Site
from medbench.bench.study.contender import Contender

METERS = {
    "lines": lines.runs_by_line,
    "bytes": line_memory.bytes_by_line,
    TIME: lines.seconds_by_line,
    MEMORY: lines.resident_by_line,
}


class Session:
    """Each public method is a request. `announce` tells the supervisor what comes next."""

    def __init__(self, inputs: Mapping[str, Inputs], announce: Callable[[Stage], None]) -> None:
        self._inputs, self._announce = inputs, announce
        self._runners: dict[tuple[str, str], Runner] = {}
        self._warm: set[Hashable] = set()
        self._heap, self._paging = memory.Heap(), timing.Paging()
        self._preparing_seconds = 0.0  # in the current trial
        self._has_scored = False

    def inspect(self, function: Callable[..., Row], *arguments: Any) -> Row:
        """Call a function of medbench's own that imports the user's code."""
        self._announce(LOADING)
        return function(*arguments)

    def load(self, experiment: str, algorithm: str, contender: Contender) -> Row:
        self._runner(experiment, algorithm, contender)
        return {}

    def measure_reference(self, task: Task) -> Row:
        self._announce(Stage("measuring the input", max(PREPARING.seconds, task.timeout)))
        return self._inputs[task.experiment].measure_reference(task)

    def measure_time(self, task: Task) -> Row:
        runner = self._runner_of(task)
        self._announce(PREPARING)
        if task.keeps_heap:
            memory.keep_freed_memory()
        needed = runner.admit(task.at)
        self._warm_up(runner, task)
        input_bytes = runner.hold_input(task)
        is_watched = runner.allocates_natively and runner.is_in_process and task.measures_memory
        before = self._heap.prepare(task, needed, is_watched)
        self._preparing_seconds = 0.0

        def once() -> Lap:
            compiled = runner.compiled_count()
            # Watching slows a brief call, and only the first at a size could set anything up.
            watch = is_watched and task.at not in self._heap.most_taken
            lap = self._lap(runner, task, "time", Stage("the call", task.timeout), watch)
            return lap if runner.compiled_count() == compiled else once()

        # Only a built-in's matrix is known to be all the new memory of a call.
        touched = 0 if runner.allocates_natively or task.keeps_heap else needed
        attempt = partial(self._paging.watch, once, touched)
        timed = timing.time_call(attempt, runner.is_in_process, task.patience)
        row = _times(timed.typical) | {
            "footprint": self._heap.growth() + input_bytes + (timed.typical.peak_bytes or 0),
            "peak_bytes": timed.typical.peak_bytes,
            "preparing_spent": round(self._preparing_seconds, 4),
        }
        limit = max(PREPARING.seconds, task.timeout)
        self._announce(Stage("scoring", limit, is_ours=not self._has_scored))  # it may compile
        self._has_scored = True
        if is_watched:
            self._heap.note_retained(since=before + runner.result_bytes(timed.first.result))
        return row | runner.scores(task, timed)

    def measure_memory(self, task: Task) -> Row:
        runner = self._runner_of(task)
        before = memory.resident(trimmed=True) if runner.allocates_natively else 0
        stage = Stage("measuring memory", task.timeout)
        with memory.tracing(), self._prepared(runner, task, "memory") as call:
            self._announce(stage)
            if not runner.allocates_natively:
                return {"peak_bytes": memory.traced_peak(call)}
            peak = memory.native_peak(
                call, self._heap.retained_bytes, self._heap.most_taken[task.at]
            )
        del call  # it holds its input
        kept = self._heap.note_retained(since=before)
        if peak.unknown:
            return {"memory_unknown": peak.unknown}
        # Code that kept much might skip its setting up in another call.
        if peak.could_be_the_tracers and kept <= memory.RETAINED_BYTES:
            with self._prepared(runner, task, "memory") as call:
                self._announce(stage)
                untraced = memory.native_peak(call)
            del call
            self._heap.note_retained(since=before + kept)
            if not untraced.unknown:  # it may have worked in the little that was kept
                peak = peak._replace(resident=min(peak.resident, untraced.resident + max(kept, 0)))
        self._heap.note_taken(task.at, peak.bytes)
        return {"peak_bytes": peak.bytes, "written_bytes": peak.written}

    def list_imports(self, task: Task) -> Row:
        return {"modules": self._heap.imported}

    def warm_up(self, task: Task, modules: Sequence[str] = ()) -> Row:
        """For a worker that times nothing first: its imports, and one call to set things up.

        The `modules` are those that only larger calls import, which is no part of their work.
        """
        self._warm_up(self._runner_of(task), task)
        self._heap.imported += modules
        for name in modules:
            self._announce(LOADING)
            with suppress(Exception):  # an import that failed may have left its parts behind
                import_module(name)
        return {}

    def measure_lines(self, task: Task, meter: str) -> Row:
        """The sites that one of `METERS` finds, under its name."""
        runner = self._runner_of(task)
        self._warm_up(runner, task)
        tracing = memory.tracing(line_memory.FRAMES) if meter == "bytes" else nullcontext()
        with tracing, self._prepared(runner, task, "lines") as call:
            self._announce(Stage("tracing its lines", task.timeout))
            return {meter: METERS[meter](call, runner.source_files())}

    def measure_extents(self, task: Task, site: Site) -> Row:
        runner = self._runner_of(task)
        runner.admit(task.at)
        with self._prepared(runner, task, "lines") as call:
            self._announce(Stage("tracing its lines", task.timeout))
            return {"extents": extents_at(call, runner.source_files(), site)}

    def count_instructions(self, task: Task, left_out: set[str] | None) -> Row:
        """Callgrind's dumps. With lines to leave out, even none, it also says which lines ran."""
        runner, row = self._runner_of(task), {}
        if runner.is_in_process:
            self._warm_up(runner, task)
        with self._prepared(runner, task, "instructions") as call:
            if not runner.is_in_process:
                callgrind.take_dumps()  # of any earlier call that failed
                call()
            elif left_out is None:
                callgrind.count(call)
            else:
                row["lines"] = lines.count_without(call, runner.source_files(), left_out)
        return row | {"dumps": callgrind.take_dumps()}

    def _runner_of(self, task: Task) -> Runner:
        return self._runner(task.experiment, task.algorithm, task.contender)

    def _runner(self, experiment: str, algorithm: str, contender: Contender) -> Runner:
        known = self._runners.get((experiment, algorithm))
        if known and known.is_in_process:  # a command's script is read again at every call
            return known
        inputs = self._inputs[experiment]
        self._announce(PREPARING if contender.is_builtin else LOADING)
        for code in filter(None, [contender, inputs.maker]):
            if fingerprints.fingerprint(code) != code.fingerprint:
                raise ContenderFault("its code is not what it was when the run began")
        if not contender.is_builtin:
            os.chdir(contender.home)
        self._runners[experiment, algorithm] = known or inputs.runner(contender).load()
        return self._runners[experiment, algorithm]

    def _warm_up(self, runner: Runner, task: Task) -> None:
        key = task.experiment, task.algorithm, runner.warm_up_group(task.at)
        if key not in self._warm:
            if task.is_under_valgrind:
                children.fork_without_a_server()
            theirs = Stage("the warm-up call", task.timeout + task.grace, overrun="slow start")
            self._lap(runner, task, "warm-up", theirs if runner.is_foreign else PREPARING)
            self._announce(PREPARING)
            self._warm.add(key)

    @contextmanager
    def _prepared(self, runner: Runner, task: Task, purpose: Purpose) -> Iterator[Call]:
        if stage := runner.preparation(task):
            self._announce(stage)
        began = perf_counter()
        with runner.prepared(task, purpose) as call:
            self._preparing_seconds += perf_counter() - began
            yield call

    def _lap(
        self, runner: Runner, task: Task, purpose: Purpose, stage: Stage, is_watched: bool = False
    ) -> Lap:
        """One call, and whatever its result is charged for."""
        with self._prepared(runner, task, purpose) as call:
            self._announce(stage)
            with self._heap.watching(task.at) if is_watched else nullcontext():
                lap = timing.lap(call)
        if completion := runner.completion(task, purpose, lap):
            self._announce(PREPARING)
            return lap.then(timing.lap(completion))
        return lap


def _times(lap: Lap) -> Row:
    """A disturbed call's wait for a processor is taken out."""
    seconds = max(lap.seconds - lap.waited, 0.01 * lap.seconds) if lap.is_disturbed else lap.seconds
    return {
        "seconds": significant(seconds),
        "cpu_seconds": lap.cpu_seconds and significant(lap.cpu_seconds),
        "disturbed": lap.is_disturbed,
        "probe_seconds": significant(timing.probe(), 3),
    }
