"""A verdict on anyone's code: `medbench.audit`. An audit is a study that is written for you."""

import os
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from medbench.api.execution import command_line, execute
from medbench.api.run_folder import Run
from medbench.bench.judging.finding import SEVERITY
from medbench.bench.schema import Verdict
from medbench.bench.study.contender import name_of
from medbench.bench.study.load import Content, load_study
from medbench.report import terminal
from medbench.report.progress import Progress


@dataclass(frozen=True, repr=False)
class Audit:
    """Printing one shows the evidence."""

    run: Run
    report: Path

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """Of the claims `time` and `memory`, where they were made."""
        return {name: finding.verdict for name, finding in self.run.results.findings.items()}

    @property
    def verdict(self) -> Verdict | None:
        """The least favourable one, or None if nothing was claimed."""
        return min(self.verdicts.values(), key=SEVERITY.__getitem__, default=None)

    def __repr__(self) -> str:
        return terminal.as_text(self.show)

    def show(self, console: terminal.Console) -> None:
        terminal.show_audit(console, self.run.results, self.run.record)
        terminal.say(console, f"\nReport: {self.report}")


def audit(
    contender: object,
    time: str | None = None,
    memory: str | None = None,
    budget: float = 60,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    progress: bool = False,
    **settings: Any,
) -> Audit:
    """Judge orders such as "O(nk)" within `budget` seconds, or with no claim, find the order.

    `contender` is a built-in's name, "file.py:name", a function, or an estimator or its class.
    `settings` are those of `medbench.run`, such as `metric`, `seed` and `label_column`.
    """
    began = monotonic()
    orders = {"time": (time, "seconds"), "memory": (memory, "peak_bytes")}
    claims = {
        claim: {"text": f"Its {claim} is {order}", "metric": measure, "order": order}
        for claim, (order, measure) in orders.items()
        if order is not None
    }
    flags = {"time": time, "memory": memory, "budget": budget, "data": data} | settings
    command = command_line("audit", _name(contender), **flags)
    run = execute(
        load_study(audit_study(contender, claims, budget), data=data, **settings),
        out,
        command,
        Progress(progress),
        began,
    )
    return Audit(run, run.plot())


def audit_study(contender: object, claims: Content, budget: float) -> Content:
    experiment = {"algorithms": [contender], "sizes": "auto", "budget": budget, "quality": False}
    return {
        "title": f"Audit of {Path(_name(contender)).name}",
        "timeout": max(60, budget) if isinstance(budget, int | float) else 60,
        "experiments": {"audit": experiment | ({} if claims else {"sweep": ["k"]})},
        "claims": claims,
    }


def _name(contender: object) -> str:
    return contender if isinstance(contender, str) else name_of(contender)
