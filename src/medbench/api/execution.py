"""Run a study: `medbench.run`."""

import os
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from medbench.api.run_folder import Run, load
from medbench.bench import store
from medbench.bench.judging.grid import grid_of
from medbench.bench.judging.verdicts import judge
from medbench.bench.plan import Plan, make_plan
from medbench.bench.schedules.adaptive import AdaptiveSchedule
from medbench.bench.schedules.forecast import Workload
from medbench.bench.schema import Row
from medbench.bench.study.load import Described, load_study
from medbench.bench.study.model import Study
from medbench.bench.workers.local import LocalExecutor
from medbench.errors import InputError, MachineFault
from medbench.files import without_paths
from medbench.report.progress import Progress
from medbench.tables.write import write_table

if TYPE_CHECKING:
    from medbench.bench.workers.dask import DaskExecutor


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
    `settings` are the command's flags, such as `sizes=[300, 600]` or `algorithms=[mine]`.
    """
    began = monotonic()
    loaded = load_study(study, **settings)
    command = "" if isinstance(study, dict) else _command(study, settings)
    return execute(loaded, out, command, Progress(progress), began, scheduler, share_machines)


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
    is_repeatable = not any(entry.entrant.pickled for entry in plan.entries.values())
    facts = plan.facts().model_copy(update={"command": command * is_repeatable})
    if scheduler:
        facts.machine = {"id": "cluster", "shared": share_machines}
    for name, data in facts.data.items():
        progress.say(f"{name}: {data.read}")
    with _sweep(plan, scheduler, share_machines) as sweep:
        sweep.check_contenders()
        if scheduler and not sweep.machines:
            progress.say("Waiting up to 10 minutes for the cluster to have a worker.")
        folder = Path(out) if out else store.folder_for(facts)
        with store.recording(folder, facts) as recorder:
            try:
                with progress:
                    for row in _rows(plan, sweep, recorder, progress, began):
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
    plan: Plan,
    sweep: "LocalExecutor | DaskExecutor",
    recorder: store.Recorder,
    progress: Progress,
    began: float,
) -> Iterator[Row]:
    before = recorder.before
    earlier, trials = before.rows(), plan.ordered(before.unfinished())
    work = (
        [f"{len(trials):,} trial{'s' * (len(trials) != 1)}"]
        if trials or not before.still_growing()
        else []
    )
    work += [f"up to {plan.study.experiments[name].budget:g} s" for name in before.still_growing()]
    resumed = f", after {len(earlier):,} already done" if earlier else ""
    progress.say(f"{plan.study.title}: {' and '.join(work)} into {before.folder}{resumed}")
    workload = Workload(trials, monotonic)
    for row in sweep.run(trials, earlier):
        if sweep.machines:
            known = {machine["id"]: machine for machine in recorder.facts.workers}
            recorder.note(workers=list((known | sweep.machines).values()))
        yield row
        workload.add(row)
        progress.show(row, workload.report)
    for name in before.still_growing():
        assert isinstance(sweep, LocalExecutor)
        began = monotonic() if trials or recorder.facts.finished else began
        growing = AdaptiveSchedule(
            plan, name, sweep, earlier, monotonic, began, partial(_all_refuted, plan.study, name)
        )
        for row in growing.run():
            yield row
            progress.show(row, growing.report)
        recorder.note(finished=recorder.facts.finished | {name: growing.endings})


def _all_refuted(study: Study, experiment: str, rows: list[Row]) -> bool:
    claims, grid = study.claims_on(experiment), grid_of(store.frame_of(rows))
    return bool(claims) and all(judge(claim, study, grid).verdict == "refuted" for claim in claims)


def _sweep(
    plan: Plan, scheduler: str | None, share_machines: bool
) -> "LocalExecutor | DaskExecutor":
    if not scheduler:
        if share_machines:
            raise InputError("--share-machines goes with --scheduler")
        return LocalExecutor(plan)
    try:
        from medbench.bench.workers.dask import DaskExecutor
    except ModuleNotFoundError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    return DaskExecutor(plan, scheduler, share_machines)


def _command(study: object, settings: dict[str, Any]) -> str:
    return command_line("run", *([str(study)] if study else []), **settings)


def command_line(*arguments: str, **flags: Any) -> str:
    """The command that repeats a run, on any machine and into a new folder."""
    words = ["medbench", *without_paths(list(arguments))]
    for name, value in flags.items():
        flag = f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
        if isinstance(value, bool):
            words.append(flag)
        elif value is not None:
            items = value if isinstance(value, list | tuple | range) else [value]
            words += [flag, ",".join(without_paths([*map(str, items)]))]
    return shlex.join(words)
