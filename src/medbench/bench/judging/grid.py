"""A run as one frame, with a row for every planned trial and the derived measures."""

from collections.abc import Iterable, Iterator

import pandas as pd

from medbench.bench.schema import AXES, MEASURES, Trial

CELL = ["experiment", "algorithm", *AXES]
INSTANCE = [*AXES, "replicate"]  # what the algorithms of an experiment have in common


def grid_of(trials: pd.DataFrame, unfinished: Iterable[Trial] = ()) -> pd.DataFrame:
    """A trial that has not run has the status `missing`. An axis that is not set reads 0."""
    absent = [trial.row() | {"status": "missing", "reason": "not run yet"} for trial in unfinished]
    grid = trials
    if absent:
        blank = pd.DataFrame(absent).reindex(columns=trials.columns).astype(trials.dtypes)
        grid = pd.concat([trials, blank], ignore_index=True)
    grid = grid.fillna(dict.fromkeys(AXES, 0)).astype({name: AXES[name].type for name in AXES})
    # Format 1 measured some costs from means. Only those that mean what they mean now are kept.
    grid = grid.assign(
        cost=grid.cost.mask(grid.centres.isin(["means", "unknown"])),
        squared_cost=grid.squared_cost.mask(grid.centres.isin(["medoids", "unknown"])),
    )
    return grid.assign(**{name: each.derive for name, each in MEASURES.items() if each.derive})


def select(grid: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    for column, value in wanted.items():
        grid = grid[grid[column] == value]
    return grid


def other_axes(*axes: str) -> list[str]:
    return [name for name in AXES if name not in axes]


def parts(rows: pd.DataFrame, axes: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows at each setting of these axes, with the words that tell it from the others."""
    varying = [axis for axis in axes if rows[axis].nunique() > 1]
    for values, part in rows.groupby(varying) if varying else [((), rows)]:
        yield ", ".join(f"{a} = {v:.10g}" for a, v in zip(varying, values, strict=True)), part


def _in_its_cell(rows: pd.DataFrame, flags: pd.Series, how: str) -> pd.Series:
    return flags.groupby([rows[column] for column in CELL]).transform(how).astype(bool)


def usable(grid: pd.DataFrame) -> pd.DataFrame:
    """Rows of cells in which nothing failed. Keeping only survivors would flatten a curve."""
    failed = ~grid.status.isin(["ok", "missing"])
    return grid[(grid.status == "ok") & ~_in_its_cell(grid, failed, "any")]


def measured(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """For a growth curve: whole cells above zero, and disturbed times only if none is calm."""
    if MEASURES[measure].sampled:
        rows = rows[rows[measure].notna()]
    rows = rows[_in_its_cell(rows, rows[measure] > 0, "all")]
    if MEASURES[measure].nature == "time" and (disturbed := rows.disturbed == 1).any():
        return rows[~disturbed | _in_its_cell(rows, disturbed, "all")]
    return rows


def nature_of(rows: pd.DataFrame, measure: str) -> str:
    nature = MEASURES[measure].nature
    return "disturbed time" if nature == "time" and (rows.disturbed == 1).any() else nature


def largest_shared(rows: pd.DataFrame) -> int | None:
    """The largest n that every algorithm in the rows reached."""
    reached = rows.groupby("n").algorithm.nunique()
    shared = reached.index[reached == rows.algorithm.nunique()]
    return int(shared.max()) if len(shared) else None


def omissions(grid: pd.DataFrame) -> pd.DataFrame:
    """The trials that gave no measurement or lack one, gathered by cause."""
    failed = grid[(grid.status != "ok") | grid.reason.notna()].fillna({"reason": ""})
    groups = failed.groupby(["experiment", "algorithm", "status", "reason"], sort=False).n
    return groups.agg(trials="size", smallest="min", largest="max").reset_index()
