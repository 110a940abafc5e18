"""Run a study: `medbench.run`."""

import os
import shlex
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from medbench.api.problems import Described, load_study, make_plan, problem_of
from medbench.api.run_folder import Run, load
from medbench.bench.free_memory import available_bytes
from medbench.bench.plan import Plan
from medbench.bench.schedules.adaptive import AdaptiveSchedule
from medbench.bench.schedules.listed import ListedSchedule
from medbench.bench.schedules.schedule import Schedule
from medbench.bench.schema import Row
from medbench.bench.store.recording import Recorder, recording
from medbench.bench.store.stored_run import StoredRun
from medbench.bench.study.contender import command_name
from medbench.bench.study.model import Study
from medbench.bench.workers.executor import Executor, SteppingExecutor
from medbench.bench.workers.local import LocalExecutor
from medbench.errors import InputError, MachineFault
from medbench.files import without_paths
from medbench.report.progress import Progress
from medbench.tables.write import write_table


def run(
    study: Described = None,
    out: str | os.PathLike[str] | None = None,
    *,
    scheduler: str | None = None,
    share_machines: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Run a study: a bundled name, a path, or a dict shaped like the TOML.

    `out` is the run folder, by default a new one under results/; an unfinished one is resumed.
    `settings` are the command's flags, such as `sizes=[300, 600]`, `algorithms=[mine]` or
    `input=make`.
    """
    began = monotonic()
    loaded = load_study(study, **settings)
    command = ""
    if not isinstance(study, Mapping):
        command = command_line("run", *([str(study)] if study else []), **settings)
    with Progress(progress) as shown:
        return execute(loaded, out, command, shown, began, scheduler, share_machines)


def execute(
    study: Study,
    out: str | os.PathLike[str] | None,
    command: str,
    progress: Progress,
    began: float,
    scheduler: str | None = None,
    share_machines: bool = False,
) -> Run:
    plan = make_plan(study)
    facts = plan.facts()
    if not any(code.pickled for code in plan.users_code().values()):  # no command names an object
        facts.command = command
    if scheduler:
        facts.machine = {"id": "cluster", "shared": share_machines}
    for name, data in facts.data.items():
        progress.say(f"{name}: {data.read}")
    if study.automatic_experiments() and (theirs := plan.users_code()):
        progress.step(f"Loading {' and '.join(theirs)}.", announce=True)
    with _executor(plan, scheduler, share_machines, progress) as executor:
        executor.check_contenders()
        if scheduler and not executor.machines:
            progress.say("Waiting up to 10 minutes for the cluster to have a worker.")
        with recording(Path(out) if out else None, facts, problem_of) as recorder:
            folder = recorder.before.folder
            try:
                for row in _rows(plan, executor, recorder, progress, began):
                    recorder.append(row)
                finished = load(folder)
                finished.save()
            except KeyboardInterrupt:
                write_table(folder / "trials.csv", trials := load(folder).trials)
                progress.say(f"{len(trials):,} trials are saved; the same command resumes.")
                raise
            except (OSError, MachineFault) as error:
                raise MachineFault(
                    f"{getattr(error, 'strerror', None) or error}; finished trials are saved in "
                    f"{folder}, and the same command resumes"
                ) from None
    return finished


def _rows(
    plan: Plan, executor: Executor, recorder: Recorder, progress: Progress, began: float
) -> Iterator[Row]:
    before, earlier = recorder.before, recorder.before.rows()
    schedules = _schedules(plan, executor, before, earlier, began)
    if not schedules:
        progress.say(f"{before.folder} holds this run, finished, so nothing is measured again.")
        return
    work = " and ".join(schedule.description for schedule in schedules)
    resumed = f", after {len(earlier):,} already done" if earlier else ""
    progress.say(f"{plan.study.title}: {work} into {before.folder}{resumed}")
    for schedule in schedules:
        progress.follow(partial(_state, schedule, executor))
        for row in schedule.run():
            if executor.machines:
                known = {machine["id"]: machine for machine in recorder.facts.workers}
                recorder.note(workers=list((known | executor.machines).values()))
            yield row
            progress.refresh()
        recorder.note(finished=recorder.facts.finished | schedule.endings())


def _state(schedule: Schedule, executor: Executor) -> tuple[float, str]:
    share, words = schedule.progress()
    return share, f"{words}: {executor.doing}" if executor.doing else words


def _schedules(
    plan: Plan, executor: Executor, before: StoredRun, earlier: list[Row], began: float
) -> list[Schedule]:
    """All the listed trials together, then each experiment that chooses its own sizes."""
    schedules: list[Schedule] = []
    if trials := before.unfinished_trials():
        schedules.append(ListedSchedule(plan.study, trials, executor, earlier, monotonic))
    for name in before.unfinished_experiments():
        assert isinstance(executor, SteppingExecutor)
        start = None if schedules else began  # the first budget also pays for loading the study
        schedules.append(
            AdaptiveSchedule(plan, name, executor, earlier, monotonic, available_bytes(), start)
        )
    return schedules


def _executor(
    plan: Plan, scheduler: str | None, share_machines: bool, progress: Progress
) -> Executor:
    if not scheduler:
        if share_machines:
            raise InputError("--share-machines goes with --scheduler")
        return LocalExecutor(plan, progress.refresh)
    try:
        from medbench.bench.workers.dask import DaskExecutor
    except ModuleNotFoundError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    return DaskExecutor(plan, scheduler, share_machines)


def command_line(*arguments: str, **flags: Any) -> str:
    """The command that repeats a run, on any machine and into a new folder."""
    words = ["medbench", *without_paths(list(arguments))]
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        if value is None:
            continue
        if isinstance(value, bool):
            words.append(flag if value else f"--no-{flag[2:]}")
        elif name == "command":
            words += [
                flag,
                command_name(value if isinstance(value, str) else shlex.join(map(str, value))),
            ]
        elif isinstance(value, Mapping):
            for variable, levels in value.items():
                words += [flag, f"{variable}={_commas(levels)}"]
        else:
            words += [flag, _commas(value)]
    return shlex.join(words)


def _commas(value: object) -> str:
    items = value if isinstance(value, list | tuple | range) else [value]
    return ",".join(without_paths([*map(str, items)]))
