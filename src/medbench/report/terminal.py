"""A run's results, in a terminal."""

from rich.console import Console
from rich.text import Text

from medbench.bench.store.stored_run import StoredRun
from medbench.errors import failure_lines
from medbench.report import run_tables
from medbench.report.console import COLOURS, say, show
from medbench.report.paragraph import heading, paragraph
from medbench.report.text import plain


def show_results(console: Console, run: StoredRun) -> None:
    _show_measurements(console, run)
    show_verdicts(console, run)


def show_audit(console: Console, run: StoredRun) -> None:
    """Away from a terminal each paragraph is one line."""
    _show_measurements(console, run)
    for name, finding in run.findings.items():
        words = Text(plain(paragraph(run, name)))
        opening = len(plain(heading(run, name)))
        words.stylize("bold", 0, opening)
        words.stylize(COLOURS[finding.verdict], opening - len(finding.verdict), opening)
        console.print()
        console.print(words, soft_wrap=not console.is_terminal)


def _show_measurements(console: Console, run: StoredRun) -> None:
    for table in (*run_tables.summaries(run), run_tables.left_out(run)):
        show(console, table)
    errors = run.logged[run.logged.status == "error"].dropna(
        subset=["traceback", "stderr"], how="all"
    )
    if len(errors):
        first, size = errors.iloc[0].dropna(), run.schema.size
        place = f"{first.algorithm} at {size} = {first[size]:,}"
        say(console, f"\nThe first failure, {place} (trials.jsonl has them all):")
        for line in failure_lines(first.get("traceback"), first.get("stderr")):
            say(console, f"  {line}")


def show_verdicts(console: Console, run: StoredRun) -> None:
    table = run_tables.verdicts(run)
    if console.width < 120 and "says" in table.columns:
        table.columns.remove("says")
        table.rows = [[f"{name}: {says}", *rest] for name, says, *rest in table.rows]
    show(console, table)
