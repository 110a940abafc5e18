"""Tables of how good the clusterings are."""

from collections.abc import Callable

import pandas as pd

from medbench.bench.judging.grid import select
from medbench.bench.store.stored_run import Slice
from medbench.bench.study import statistics
from medbench.clustering.schema import MEASURES, SCHEMA
from medbench.report import text
from medbench.report.text_table import TextTable

SHOWN_AS_MEANS = [  # any measure of quality that has no column of its own
    name
    for name, each in MEASURES.items()
    if each.better and each.type is float and each.nature == "count" and not each.derive
    if name not in ("cost", "gap", "ari", "rand", "squared_cost") and not each.fitted
]


def score_columns(rows: pd.DataFrame) -> dict[str, list[str]]:
    """By heading, a cell for each algorithm in the rows."""
    algorithms = [own for _, own in rows.groupby("algorithm", sort=False)]

    def means(name: str, digits: int = 3) -> list[str]:
        return [text.number(own[name].mean(skipna=False), digits) for own in algorithms]

    columns = {
        "mean cost": means("cost", 6),
        "mean gap, at most": [
            text.percent_at_most(own.gap.mean(skipna=False)) for own in algorithms
        ],
        "adjusted Rand [95%]": [_ari(own) for own in algorithms],
    }
    columns |= {MEASURES[name].title: means(name) for name in SHOWN_AS_MEANS}
    found_another_k = ((rows.clusters != rows.k) & rows.clusters.notna()).any()
    if found_another_k or rows.noise_share.any():
        for name in ("clusters", "noise_share"):
            columns[MEASURES[name].title] = [text.number(own[name].mean()) for own in algorithms]
    return columns


def costs(part: Slice) -> TextTable:
    def cell(rows: pd.DataFrame) -> str:
        cost = text.number(rows.cost.mean(skipna=False), 6)
        gap = text.percent_at_most(rows.gap.mean(skipna=False))
        return f"{cost} ({gap})" if gap else cost

    gaps = " (and gap to the optimum, at most)" if part.rows.gap.notna().any() else ""
    title = f"{part.name}: mean cost{gaps} at n = {part.rows.n.max():,}"
    return TextTable(
        f"{part.name} cost in {part.variable}", title, *_across(part.rows, part.variable, cell)
    )


def by_noise(name: str, rows: pd.DataFrame) -> TextTable:
    setting = SCHEMA.describe(rows.iloc[0])
    title = f"{name}: mean adjusted Rand index [95% interval], {setting}"
    return TextTable(f"{name} by noise", title, *_across(rows, "noise", _ari))


def _across(
    rows: pd.DataFrame, axis: str, cell: Callable[[pd.DataFrame], str]
) -> tuple[list[str], list[list[str]]]:
    """A row for each level of the axis, and a column for each algorithm."""
    algorithms = list(rows.algorithm.unique())
    body = [
        [
            f"{100 * level:g}%" if axis == "noise" else f"{level:,}",
            *(cell(select(part, algorithm=each)) for each in algorithms),
        ]
        for level, part in rows.groupby(axis)
    ]
    return [axis, *algorithms], body


def _ari(rows: pd.DataFrame) -> str:
    values = rows.ari.dropna().to_numpy()
    if not len(values):
        return ""
    mean = statistics.mean(values)
    return text.interval(mean.estimate, max(mean.low, -1), min(mean.high, 1), 3)
