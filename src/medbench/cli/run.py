"""The commands that measure: `medbench run` and `medbench audit`."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

import medbench
from medbench.cli.options import ANY_CODE, GRID, NAMES, OUT, SETTINGS
lazy from medbench.report.console import make_console, say
lazy from medbench.report.terminal import show_results


@click.command()
@click.argument("study", required=False)
@OUT
@click.option("--algorithms", type=NAMES, metavar="A,B", help="Names, or file.py:function.")
@ANY_CODE
@GRID
@click.option("--budget", type=float, metavar="SECONDS", help="For --sizes auto; usually 60.")
@click.option("--replicates", type=int, help="Fresh instances at each size.")
@click.option("--timeout", type=float, metavar="SECONDS", help="For one call; usually 60.")
@SETTINGS
@click.option("--gap", is_flag=True, default=None, help="Bound each cost's gap to the optimum.")
@click.option("--experiments", type=NAMES, metavar="A,B", help="Only these, with their claims.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--share-machines", is_flag=True, help="Let Dask workers on one machine overlap.")
def run(study: str | None, out: Path | None, **flags: Any) -> None:
    """Run a study: a TOML file or a bundled name.

    With no STUDY it runs `paper`, or, given grid flags, one experiment with no claims.
    With STUDY, the flags override it.
    """
    done, console = medbench.run(study, out, progress=True, **flags), make_console()
    say(console, f"Done. For figures and the report: medbench plot {shlex.quote(str(done.folder))}")
    show_results(console, done)
    sys.exit(0 if done.failures.empty else 1)


@click.command()
@click.argument("contender", required=False)
@ANY_CODE
@click.option("--time", metavar="ORDER", help='The claimed order of its time, such as "O(nk)".')
@click.option("--memory", metavar="ORDER", help="The claimed order of its peak memory.")
@click.option("--budget", type=float, default=60, show_default=True, metavar="SECONDS")
@OUT
@SETTINGS
def audit(contender: str | None, **flags: Any) -> None:
    """Judge claims about how code grows, or find its order.

    CONTENDER is a built-in's name, file.py:function or package.module:Class. It is called with
    (data, k, rng), or with whatever --input makes. For a program, give --command in its place.

    It exits 0 if every claim is supported, 1 if any is refuted, 3 if it is undecided, and 2 if
    the code cannot be run.
    """
    result = medbench.audit(contender, progress=True, **flags)
    result.show(make_console())
    if result.verdict == "refuted":
        sys.exit(1)
    sys.exit(3 if result.is_undecided else 0)
