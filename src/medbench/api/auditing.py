"""A verdict on anyone's code: `medbench.audit`. An audit is a study that is written for you."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import pandas as pd
from rich.console import Console

from medbench.api.execution import command_line, execute
from medbench.api.problems import load_study
from medbench.api.run_folder import Run
from medbench.bench.judging.finding import SEVERITY
from medbench.bench.loading import plain_copy
from medbench.bench.schema import Verdict
from medbench.bench.study.base import Content
from medbench.bench.study.contender import command_name, name_of
from medbench.bench.study.model import Study
from medbench.errors import CodeError, InputError
from medbench.report import terminal
from medbench.report.console import as_text, say
from medbench.report.progress import Progress

EXPERIMENT = "audit"


@dataclass(frozen=True, repr=False)
class Audit:
    """Printing one shows the evidence."""

    run: Run
    report: Path

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """Of the claims `time` and `memory`, where they were made."""
        return {name: finding.verdict for name, finding in self.run.findings.items()}

    @property
    def verdict(self) -> Verdict | None:
        """The least favourable one, or None if nothing was claimed."""
        return _least_favourable(self.run)

    @property
    def where(self) -> str | None:
        """The line that refutes a claim, such as "mine.py:14 in mismatches", if it is known."""
        return next(filter(None, (finding.where for finding in self.run.findings.values())), None)

    @property
    def is_undecided(self) -> bool:
        """Whether a claim is inconclusive or, with no claim, no order was found."""
        if self.verdict is None:
            return not any(self.run.orders(EXPERIMENT))
        return self.verdict == "inconclusive"

    def check(self) -> None:
        """Raise AssertionError with the evidence, unless every claim is supported."""
        __tracebackhide__ = True  # pytest shows the caller's line
        if self.verdict is None:
            raise AssertionError(
                "nothing was claimed, so there is nothing to check; give time or memory"
            )
        if self.verdict != "supported":
            claims = self.run.study.claims
            failed = [
                f"{name} {claims[name].order} is {verdict}"
                for name, verdict in self.verdicts.items()
                if verdict != "supported"
            ]
            raise AssertionError(f"{', and '.join(failed)}\n\n{self!r}")

    def __repr__(self) -> str:
        return as_text(self.show)

    def show(self, console: Console) -> None:
        terminal.show_audit(console, self.run)
        say(console, f"\nReport: {self.report}")


def audit(
    contender: object = None,
    time: str | None = None,
    memory: str | None = None,
    budget: float = 60,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    input: str | Callable[..., Any] | None = None,
    command: str | Sequence[str] | None = None,
    progress: bool = False,
    **settings: Any,
) -> Audit:
    """Judge orders such as "O(nk)" within `budget` seconds, or with no claim, find the order.

    `contender` is a built-in's name, "file.py:name", a function, or an estimator or its class.
    With `input`, a function that makes its arguments, it is any callable. `command` is a program
    to audit in its place. `settings` are those of `medbench.run`, such as `metric` and `seed`.

    Raises CodeError if the code cannot be run.
    """
    began = monotonic()
    if contender is None and command is None:
        raise InputError("name what to audit: a function, an algorithm or a --command")
    if contender is not None and command is not None:
        raise InputError(
            "an audit takes a contender or a --command, not both; quote the whole command"
        )
    orders = {"time": (time, "seconds"), "memory": (memory, "peak_bytes")}
    claims = {
        claim: {"text": f"Its {claim} is {order}", "metric": measure, "order": order}
        for claim, (order, measure) in orders.items()
        if order is not None
    }
    entry = contender if command is None else {"command": plain_copy(command)}
    flags = {"command": command, "input": input, "time": time, "memory": memory, "budget": budget}
    named = [_name(entry)] if command is None else []
    line = command_line("audit", *named, **flags, data=data, **settings)
    with Progress(progress) as shown:
        study = load_study(audit_study(entry, claims, budget, input), data=data, **settings)
        run = execute(study if claims else _sweeping(study), out, line, shown, began)
    _require_that_it_ran(run)
    return Audit(run, run.plot())


def audit_study(entry: object, claims: Content, budget: float, maker: object = None) -> Content:
    experiment = {"algorithms": [entry], "sizes": "auto", "budget": budget}
    name = _name(entry)
    return {
        "title": f"Audit of {name if isinstance(entry, dict) else Path(name).name}",
        "timeout": max(60, budget) if isinstance(budget, int | float) else 60,
        "experiments": {
            EXPERIMENT: experiment | ({"quality": False} if maker is None else {"input": maker})
        },
        "claims": claims,
    }


def _name(entry: object) -> str:
    if isinstance(entry, dict):
        return command_name(entry["command"])
    return os.fspath(entry) if isinstance(entry, str | os.PathLike) else name_of(entry)


def _sweeping(study: Study) -> Study:
    """With no claim to name the variables, the usual ones grow."""
    experiment = study.experiments[EXPERIMENT]
    if not (study.automatic_experiments() and experiment.usual_sweep):
        return study
    sweeping = experiment.model_copy(update={"sweep": experiment.usual_sweep})
    return study.changed(experiments={EXPERIMENT: sweeping})


def _least_favourable(run: Run) -> Verdict | None:
    verdicts = [finding.verdict for finding in run.findings.values()]
    return min(verdicts, key=SEVERITY.__getitem__, default=None)


def _require_that_it_ran(run: Run) -> None:
    if len(failures := _blocking_failures(run)):
        row = failures.iloc[0].dropna()
        cause = f"{row.algorithm} cannot be run at {run.schema.describe(row)}: {row.reason}"
        if row.status != "error" and "budget" in row.reason:
            cause += "; if it is only slow, raise --budget"
        raise CodeError.of(cause, row.get("traceback"), row.get("stderr"))


def _blocking_failures(run: Run) -> pd.DataFrame:
    """Those that stand in the way of a verdict, and are the code's own fault.

    Code may fail until its input is large enough, and any code meets medbench's limits on time and
    memory at some size. Another variable may be grown past what makes sense, such as more edges
    than a graph can have. A refutation stands whatever else happened.
    """
    schema, verdict = run.schema, _least_favourable(run)
    trials, working_sizes = run.logged, run.rows_of(EXPERIMENT)[schema.size]
    sizes = trials[schema.size]
    if working_sizes.empty:  # the failure at the largest size is the least likely to be due to size
        failed = trials[trials.status != "ok"]
        return failed.sort_values(schema.size, ascending=False, kind="stable")
    if verdict == "refuted":
        return trials[:0]
    raised = (trials.status == "error") & trials.out_of_memory.isna()
    is_blocking = raised & (sizes >= working_sizes.min())
    if verdict != "inconclusive":
        others = run.grid[schema.other_axes(schema.size)]
        is_blocking &= (others == others.iloc[0]).all(axis=1)  # as in the first trial
    return trials[is_blocking]
