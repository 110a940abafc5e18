"""The further calls of a trial that measure it site by site. None of them undoes the trial."""

import math
import re
from dataclasses import replace
from functools import partial
from time import monotonic

from medbench.bench.machine import cores
from medbench.bench.measuring.callgrind import has_valgrind
from medbench.bench.measuring.loops import read_dumps
from medbench.bench.measuring.task import Failure, Reply, Task
from medbench.bench.schema import Row, Trial
from medbench.bench.sites import MEMORY, NO_COUNT, NO_VALGRIND, TIME, Search, Site
from medbench.bench.workers import locating
from medbench.bench.workers.executor import Allowance
from medbench.bench.workers.failures import row_of
from medbench.bench.workers.pool import Pool


class _Unfinished(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Profiler:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._uncountable: dict[Trial, tuple[int, Row]] = {}  # by curve: from which size, and why

    def start_counter(self, task: Task) -> None:
        """Valgrind takes many seconds over a library's imports, so a spare core makes a start."""
        runner, pool = self._pool.runners[task.experiment, task.algorithm], self._pool
        has_spare_core = cores() > task.threads and not pool.counters
        if has_spare_core and runner.is_foreign and runner.is_in_process and has_valgrind():
            worker = pool.counter(task.experiment, task.algorithm)
            worker.in_background(partial(pool.ask, worker, "warm_up", _counted(task)))

    def measure(self, trial: Trial, task: Task, allowance: Allowance) -> Row:
        runner = self._pool.runners[task.experiment, task.algorithm]
        row: Row = {}
        sites: Row = {}
        if allowance.instructions and runner.is_foreign:
            row = self._instructions(trial, task, allowance.instructions)
            sites = row.pop("by_site", {})
        meters = {
            "lines": allowance.lines,
            "bytes": allowance.bytes_by_line,
            TIME: allowance.time_by_line,
        }
        for witness, within in meters.items():
            if within and runner.is_foreign and runner.is_in_process:
                sites |= self._by_line(task, witness, within).values
        return row | {"by_site": {name: found for name, found in sites.items() if found} or None}

    def locate(self, search: Search, tasks: tuple[Task, Task], within: float) -> Site | None:
        """`tasks` are those of the search's smaller cell, and of the larger."""
        end = monotonic() + within

        def by_line(task: Task) -> dict[str, Site]:
            return _values(self._by_line(task, search.key, end - monotonic()))[search.key]

        def count(left_out: set[str]) -> tuple[locating.Pair, dict[str, Site]]:
            smaller, larger = (self._count(task, end - monotonic(), left_out) for task in tasks)
            loops = (read_dumps(each["dumps"])[1]["loops"] for each in (smaller, larger))
            return (next(loops), next(loops)), larger["lines"]

        if not self._pool.runners[tasks[0].experiment, tasks[0].algorithm].is_in_process:
            return None
        try:
            if search.key in (TIME, MEMORY):
                return locating.line_of_total(search, (by_line(tasks[0]), by_line(tasks[1])))
            return locating.line_of_loop(search, count)
        except _Unfinished:
            return None

    def extents(self, site: Site, tasks: list[Task], within: float) -> list[dict[str, int]]:
        """Of the variables at a site, in as many of the tasks as there is time for."""
        if not self._pool.runners[tasks[0].experiment, tasks[0].algorithm].is_in_process:
            return []
        worker = self._pool.worker(tasks[0].experiment, tasks[0].algorithm)
        found, end = [], monotonic() + within
        for task in tasks:
            began = monotonic()
            reply = self._pool.ask(worker, "measure_extents", task, end - began, site)
            if not reply.values.get("extents"):
                break
            found.append(reply.values["extents"])
            if 2 * (monotonic() - began) > end - monotonic():
                break
        worker.stop()  # a call that was broken off may have left anything half done
        return found

    def _by_line(self, task: Task, meter: str, within: float) -> Reply:
        worker = self._pool.worker(task.experiment, task.algorithm)
        return self._pool.ask(worker, "measure_lines", replace(task, timeout=within), within, meter)

    def _instructions(self, trial: Trial, task: Task, within: float) -> Row:
        if not has_valgrind():
            return {"count_unknown": NO_VALGRIND}
        smallest, why = self._uncountable.get(trial.curve, (math.inf, {}))
        if trial.at.size >= smallest:
            return dict(why)
        try:
            total, sites = read_dumps(self._count(task, within)["dumps"])
            if not total:
                raise _Unfinished(Failure("contender", "Valgrind counted nothing"))
        except _Unfinished as error:
            why = _why_uncounted(error.failure, task)
            self._uncountable[trial.curve] = trial.at.size, why
            return dict(why)
        return {"instructions": total, "by_site": sites}

    def _count(self, task: Task, within: float, left_out: set[str] | None = None) -> Row:
        worker, end = self._pool.counter(task.experiment, task.algorithm), monotonic() + within
        self._pool.pause_all_but(worker)
        if not worker.is_free(within):
            raise _Unfinished(Failure("timeout", "the budget ran out while Valgrind was starting"))
        left = end - monotonic()
        return _values(self._pool.ask(worker, "count_instructions", _counted(task), left, left_out))


def _counted(task: Task) -> Task:
    return replace(task, is_under_valgrind=True, threads=1)


def _values(reply: Reply) -> Row:
    if reply.failure:
        raise _Unfinished(reply.failure)
    return reply.values


def _why_uncounted(failure: Failure, task: Task) -> Row:
    """Running out of time is no fault, so it is only logged. Anything else is the row's reason."""
    if failure.cause == "timeout":
        return {"count_unknown": failure.reason}
    said = f"{failure.reason}\n{failure.stderr or ''}"
    if re.search(r"unhandled instruction|Unrecognised instruction|Illegal instruction", said):
        cause = "it uses an instruction that Valgrind lacks, such as AVX-512's under -march=native"
    elif complaint := re.search(r"valgrind: +(.+)", said):
        cause = f"Valgrind said: {complaint[1]}"
    else:
        cause = f"under Valgrind, {failure.reason}"
    cause = row_of(Failure("contender", cause), task.contender.home)["reason"]
    return {"count_unknown": cause, "reason": f"{NO_COUNT}: {cause}"}
