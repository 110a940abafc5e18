"""Growth fits for anyone's timings: `medbench fit`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from medbench.bench.judging.growth import Growth, fit_growth
from medbench.bench.judging.mixtures import are_several
from medbench.clustering.schema import MEASURES
from medbench.errors import InputError
from medbench.tables.sheet import Sheet
from medbench.tables.timings import families, read_timings


class Fitted(NamedTuple):
    fits: dict[str | None, Growth]  # by curve; a lone one with no name is under None
    x: str
    y: str
    notes: list[str]


def fit_file(
    path: Path, x: str | None, y: str | None, by: list[str], counts: bool, header: bool | None
) -> Fitted:
    rows, x, y, sheet = read_timings(path, x, y, by, header)
    nature = "count" if counts else MEASURES[y.lower()].nature if y.lower() in MEASURES else "time"
    notes = []
    for axis, title in (("x", x), ("y", y)):
        is_usable = np.isfinite(rows[axis]) & (rows[axis] > 0)
        if bad := list(dict.fromkeys(rows["where"][~is_usable])):
            more = f" and {len(bad) - 5:,} more" if len(bad) > 5 else ""
            notes.append(
                f"Left out, for want of a number above zero as {title}: {', '.join(bad[:5])}{more}."
            )
        rows = rows[is_usable]
    fits = {}
    for curve, own in rows.groupby("curve", sort=False):
        if sheet:
            notes += _pooled(sheet, own, by, [sheet.find(title) for title in (x, y, *by)])
        try:
            fits[curve or None] = fit_growth(own.x, own.y, nature=nature, variable=x)
        except InputError as error:
            notes.append(f"Left out {curve or path.name}: {error}.")
    if not fits:
        raise InputError(f"{path.name} has no curve to fit. {' '.join(notes[:3])}")
    return Fitted(fits, x, y, list(dict.fromkeys(notes)))


def _pooled(sheet: Sheet, rows: pd.DataFrame, by: list[str], used: list[int]) -> list[str]:
    """Refuse to fit one curve through unlike groups. Names that were pooled get a note."""
    notes = []
    for column in (
        j for j in sheet.cells if j not in used and sheet.title(j).lower() not in MEASURES
    ):
        title, groups = sheet.title(column), sheet.words(column)[rows.index].fillna("")
        if is_text := column not in sheet.parsed:
            groups = families(groups, rows.x, "n")[0] if groups.nunique() < 10_000 else groups
        is_curve = rows.x.groupby(groups).transform("nunique") >= 3
        if groups[is_curve].nunique() < 2 or not (is_text or is_curve.mean() > 0.8):
            continue
        advice = f"--by {','.join([*by, title])}"
        shares_sizes = groups[is_curve].groupby(rows.x).nunique().max() > 1
        if are_several(rows, groups) or (is_text and not shares_sizes):
            raise InputError(f"{sheet.file} mixes several curves; tell them apart with {advice}")
        notes.append(
            f"The values of {title} give alike curves, and are pooled; {advice} fits each."
        )
    return notes
