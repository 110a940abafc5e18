"""A growth fit for every curve of a run, and what can be read off the fits."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from medbench.bench.judging.curves import Curve
from medbench.bench.judging.grid import measured, usable
from medbench.bench.judging.growth import Growth, with_note_on_n_log_n
from medbench.bench.schema import Schema
from medbench.bench.study.model import Study

FEWEST_TO_FIT = 3  # sizes
LEADING_COLUMNS = ("experiment", "algorithm", "metric", "variable", "exponent", "low", "high")
TRAILING_COLUMNS = ("smallest", "largest", "formula", "poor_fit", "notes")  # of fits.csv


@dataclass(frozen=True)
class Fit:
    experiment: str
    algorithm: str
    measure: str
    variable: str
    held: dict[str, float]  # the other axes
    smallest: int
    largest: int
    growth: Growth


def fit_rows(schema: Schema, rows: pd.DataFrame, measure: str, variable: str) -> Growth | None:
    """None unless three sizes have the measure. `rows` are `measured` ones."""
    if rows[variable].nunique() < FEWEST_TO_FIT:
        return None
    curve = Curve(schema, (variable,), measure, rows)
    return with_note_on_n_log_n(curve.growth, variable, curve.levels[0][-1])


def fits_of(study: Study, grid: pd.DataFrame) -> list[Fit]:
    schema, fits = study.row_schema, []
    rows = usable(schema, grid)
    fitted = [name for name, measure in schema.measures.items() if measure.fitted]
    for variable in (name for name in schema.variables if rows[name].nunique() >= FEWEST_TO_FIT):
        others = schema.other_axes(variable)
        curves = rows.groupby(["experiment", "algorithm", *others], sort=False)
        for (experiment, algorithm, *levels), curve in curves:
            fewest = max(FEWEST_TO_FIT, study.experiments[experiment].sizing.fewest_sizes)
            if curve[variable].nunique() < fewest:
                continue
            held = dict(zip(others, levels, strict=True))
            for measure in (name for name in fitted if curve[name].any()):
                part = measured(schema, curve, measure)
                if growth := fit_rows(schema, part, measure, variable):
                    span = int(part[variable].min()), int(part[variable].max())
                    fits.append(Fit(experiment, algorithm, measure, variable, held, *span, growth))
    return fits


def find(fits: list[Fit], **wanted: object) -> list[Fit]:
    return [fit for fit in fits if all(getattr(fit, key) == wanted[key] for key in wanted)]


def fits_frame(schema: Schema, fits: list[Fit]) -> pd.DataFrame:
    def level(fit: Fit, axis: str) -> float | None:
        is_unset = axis in schema.variables and not fit.held.get(axis)
        return None if is_unset else fit.held[axis]

    rows = [
        (
            *(fit.experiment, fit.algorithm, fit.measure, fit.variable),
            *(fit.growth.exponent, fit.growth.low, fit.growth.high),
            *(level(fit, axis) for axis in schema.axes),
            *(fit.smallest, fit.largest, fit.growth.formula(fit.variable)),
            *(fit.growth.poor_fit, "; ".join(fit.growth.notes)),
        )
        for fit in fits
    ]
    frame = pd.DataFrame(rows, columns=[*LEADING_COLUMNS, *schema.axes, *TRAILING_COLUMNS])
    frame = frame.astype(dict.fromkeys(schema.variables, "Int64"))
    return frame.round(dict.fromkeys(["exponent", "low", "high"], 4))


def crossings(fits: list[Fit]) -> Iterator[tuple[Fit, Fit, float]]:
    """For each crossing among the fitted sizes: the lower after it, the other, and where."""
    for one, other in combinations(fits, 2):
        low, high = (
            max(one.growth.fitted_from, other.growth.fitted_from),
            min(one.largest, other.largest),
        )
        sizes = np.geomspace(low, max(low, high), 2000)
        ahead = one.growth.predict(sizes) < other.growth.predict(sizes)
        for at in np.flatnonzero(ahead[1:] != ahead[:-1]):
            yield (other, one, sizes[at]) if ahead[at] else (one, other, sizes[at])
