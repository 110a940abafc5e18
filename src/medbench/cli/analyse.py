"""The commands that read measurements. None of them runs a study's code."""

import json
import math
import sys
from pathlib import Path

import click

import medbench
from medbench.bench.schema import SLOWER
from medbench.cli.options import HEADER, NAMES
from medbench.errors import InputError
from medbench.report.text import plain
lazy from medbench.api.fitting import fit_file
lazy from medbench.report import run_tables
lazy from medbench.report.console import make_console, say, show
lazy from medbench.report.terminal import show_verdicts

FOLDER = click.argument("folder", metavar="[DIR]", type=Path, required=False)


@click.command()
@FOLDER
@click.option("--format", "extension", type=click.Choice(["png", "svg", "pdf"]), default="png")
def plot(folder: Path | None, extension: str) -> None:
    """Write figures, tables and report.html. DIR defaults to the latest run."""
    report = medbench.load(folder).plot(extension)
    click.echo(plain(f"Wrote {report}, with figures/ and tables/ beside it."))


@click.command()
@FOLDER
def check(folder: Path | None) -> None:
    """Exit 1 unless each claim has its expected verdict."""
    run, console = medbench.load(folder), make_console()
    expected = run.verdicts.dropna(subset="expected")
    if expected.empty:
        raise InputError(
            f"no claim in {run.folder} has an expected verdict to check; set `expected` in a "
            "study, or for an audit use its own exit status"
        )
    wrong = list(expected.claim[expected.verdict != expected.expected])
    show_verdicts(console, run)
    summary = f"{len(expected) - len(wrong)} of {len(expected)} verdicts are as expected"
    say(console, summary + (f"; not {', '.join(wrong)}." if wrong else "."))
    sys.exit(1 if wrong else 0)


@click.command()
@click.argument("file", type=Path)
@click.option("--x", metavar="COLUMN", help="The sizes; usually n.")
@click.option("--y", metavar="COLUMN", help="The measurements; usually seconds.")
@click.option("--by", type=NAMES, metavar="A,B", help="Fit each value of these columns apart.")
@click.option("--counts", is_flag=True, help="The measurements are exact counts, not times.")
@HEADER
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def fit(
    file: Path,
    x: str | None,
    y: str | None,
    by: list[str] | None,
    counts: bool,
    header: bool | None,
    as_json: bool,
) -> None:
    """Fit exponents to a table of timings, or to hyperfine's or Google Benchmark's output."""
    found = fit_file(file, x, y, by or [], counts, header)
    if not as_json:
        return show(make_console(), run_tables.timings(*found))
    records = [
        {"group": group} | vars(each) | {"formula": each.formula(found.x)}
        for group, each in found.fits.items()
    ]
    unbounded = (math.inf, -math.inf)  # JSON has no infinity
    finite = [{key: None if v in unbounded else v for key, v in r.items()} for r in records]
    click.echo(json.dumps(finite, indent=2))
    for note in found.notes:
        click.echo(plain(note), err=True)


@click.command()
@click.argument("old", type=Path)
@click.argument("new", type=Path)
@click.option(
    "--threshold",
    type=click.FloatRange(min=1),
    default=SLOWER,
    show_default=True,
    help="The ratio of time, operations or instructions that counts as a regression.",
)
def compare(old: Path, new: Path, threshold: float) -> None:
    """Compare two runs, and exit 1 on a regression."""
    changes, notes = medbench.load(old).compare(medbench.load(new), threshold)
    console, regressions = make_console(), sum(c.outcome == "regression" for c in changes)
    show(console, run_tables.changes(changes, notes))
    say(console, f"Regressions: {regressions or 'none'}.")
    sys.exit(1 if regressions else 0)
