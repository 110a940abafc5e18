"""A run as one frame, with a row for every planned trial and the derived measures."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from medbench.bench.schema import Measure, Schema, Trial


def grid_of(schema: Schema, trials: pd.DataFrame, unfinished: Iterable[Trial] = ()) -> pd.DataFrame:
    """A trial that has not run has the status `missing`. An axis that is not set reads 0."""
    absent = [trial.row() | {"status": "missing", "reason": "not run yet"} for trial in unfinished]
    grid = trials
    if absent:
        blank = pd.DataFrame(absent).reindex(columns=trials.columns).astype(trials.dtypes)
        grid = pd.concat([trials, blank], ignore_index=True)
    grid = grid.fillna(dict.fromkeys(schema.axes, 0))
    grid = grid.astype({name: axis.type for name, axis in schema.axes.items()})
    derived = {name: each.derive for name, each in schema.measures.items() if each.derive}
    return grid.assign(**derived)


def select(grid: pd.DataFrame, /, **wanted: object) -> pd.DataFrame:
    for column, value in wanted.items():
        grid = grid[grid[column] == value]
    return grid


def parts(rows: pd.DataFrame, axes: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows at each setting of these axes, with the words that tell it from the others."""
    varying = [axis for axis in axes if rows[axis].nunique() > 1]
    for values, part in rows.groupby(varying) if varying else [((), rows)]:
        yield ", ".join(f"{a} = {v:.10g}" for a, v in zip(varying, values, strict=True)), part


def _in_its_cell(schema: Schema, rows: pd.DataFrame, flags: pd.Series, how: str) -> pd.Series:
    cell = [rows[column] for column in ("experiment", "algorithm", *schema.axes)]
    return flags.groupby(cell).transform(how).astype(bool)


def usable(schema: Schema, grid: pd.DataFrame) -> pd.DataFrame:
    """Rows of cells in which nothing failed. Keeping only survivors would flatten a curve."""
    failed = ~grid.status.isin(["ok", "missing"])
    return grid[(grid.status == "ok") & ~_in_its_cell(schema, grid, failed, "any")]


def measured(schema: Schema, rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """For a growth curve: whole cells above zero, and disturbed times only if none is calm."""
    if schema.measures[measure].nature == "memory":
        rows = _above_unknown_memory(schema, rows)
        # A call that frees its input as it goes has a true peak of zero, which has no logarithm.
        rows = rows.assign(**{measure: rows[measure].clip(lower=1)})
    if schema.measures[measure].sampled:
        rows = rows[rows[measure].notna()]
    rows = rows[_in_its_cell(schema, rows, rows[measure] > 0, "all")]
    if schema.measures[measure].nature == "time" and (disturbed := rows.disturbed == 1).any():
        return rows[~disturbed | _in_its_cell(schema, rows, disturbed, "all")]
    return rows


def _above_unknown_memory(schema: Schema, rows: pd.DataFrame) -> pd.DataFrame:
    """Whatever hid an algorithm's memory in one cell may have hidden some in the smaller ones."""
    unknown = rows.loc[rows.memory_unknown.notna(), ["algorithm", *schema.variables]]
    for algorithm, *levels in unknown.drop_duplicates().itertuples(index=False):
        is_smaller = (rows[schema.variables] <= levels).all(axis=1)
        rows = rows[~(is_smaller & (rows.algorithm == algorithm))]
    return rows


def mixed_machines(rows: pd.DataFrame, measure: Measure) -> np.ndarray | None:
    """Each row's machine, where the measure is a time and the rows come from several."""
    if measure.nature == "time" and rows.machine.nunique() > 1:
        return rows.machine.fillna("").to_numpy(str)
    return None


def largest_shared(rows: pd.DataFrame, size: str) -> int | None:
    """The largest size that every algorithm in the rows reached."""
    reached = rows.groupby(size).algorithm.nunique()
    shared = reached.index[reached == rows.algorithm.nunique()]
    return int(shared.max()) if len(shared) else None


def omissions(grid: pd.DataFrame, size: str) -> pd.DataFrame:
    """The trials that gave no measurement or lack one, gathered by cause."""
    lacks = (grid.status != "ok") | grid.reason.notna()
    failed = grid[lacks & grid.leap_outcome.isna()].fillna(
        {"reason": ""}
    )  # a leap is meant to fail
    groups = failed.groupby(["experiment", "algorithm", "status", "reason"], sort=False)[size]
    return groups.agg(trials="size", smallest="min", largest="max").reset_index()
