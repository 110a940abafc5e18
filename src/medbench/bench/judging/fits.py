"""A growth fit for every curve of a run, and what can be read off the fits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from medbench.bench.judging.finding import FEWEST_SIZES
from medbench.bench.judging.grid import measured, nature_of, other_axes, usable
from medbench.bench.judging.growth import Growth, fit_growth
from medbench.bench.schema import AXES, MEASURES, VARIABLES
from medbench.bench.study.model import Study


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


def fit_rows(rows: pd.DataFrame, measure: str, variable: str) -> Growth | None:
    """None unless three sizes have the measure. `rows` are `measured` ones."""
    if rows[variable].nunique() < 3:
        return None
    mixed = MEASURES[measure].nature == "time" and rows.machine.nunique() > 1
    fit = partial(
        fit_growth,
        rows[variable],
        rows[measure],
        machines=rows.machine.fillna("") if mixed else None,
        overhead=measure != "iterations",
        variable=variable,
    )
    growth = fit(nature=nature_of(rows, measure))
    if measure == "seconds" and (rows.operations > 0).all():
        # Growth that the operations show too is not the machine's drift.
        counted = fit_growth(rows[variable], rows.operations, nature="count")
        return replace(growth, low=max(growth.low, min(counted.low, fit(nature="count").low)))
    return growth


def fewest_sizes(study: Study, experiment: str) -> int:
    """Automatic sweeps cross one another, and three crossings are no curve."""
    return FEWEST_SIZES if study.experiments[experiment].is_auto else 3


def fits_of(study: Study, grid: pd.DataFrame) -> list[Fit]:
    fits, rows = [], usable(grid)
    for variable in (name for name in VARIABLES if rows[name].nunique() >= 3):
        curves = rows.groupby(["experiment", "algorithm", *other_axes(variable)], sort=False)
        for (experiment, algorithm, *levels), curve in curves:
            if curve[variable].nunique() < fewest_sizes(study, experiment):
                continue
            held = dict(zip(other_axes(variable), levels, strict=True))
            for measure in (
                name for name in MEASURES if MEASURES[name].fitted and curve[name].any()
            ):
                part = measured(curve, measure)
                if growth := fit_rows(part, measure, variable):
                    span = int(part[variable].min()), int(part[variable].max())
                    fits.append(Fit(experiment, algorithm, measure, variable, held, *span, growth))
    return fits


def find(fits: list[Fit], **wanted: object) -> list[Fit]:
    return [fit for fit in fits if all(getattr(fit, key) == wanted[key] for key in wanted)]


def fits_frame(fits: list[Fit]) -> pd.DataFrame:
    columns = ["experiment", "algorithm", "metric", "variable", "exponent", "low", "high"]
    columns += [*AXES, "smallest", "largest", "formula", "poor_fit", "notes"]
    rows = [
        vars(fit)
        | vars(fit.growth)
        | {axis: level for axis, level in fit.held.items() if level or axis not in VARIABLES}
        | {"metric": fit.measure, "formula": fit.growth.formula(fit.variable)}
        | {"notes": "; ".join(fit.growth.notes)}
        for fit in fits
    ]
    frame = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(VARIABLES, "Int64"))
    return frame.round(dict.fromkeys(["exponent", "low", "high"], 4))


def crossings(fits: list[Fit]) -> Iterator[tuple[Fit, Fit, float]]:
    """Where two curves cross among the measured sizes: the lower after that, the other, and n."""
    for one, other in combinations(fits, 2):
        low, high = max(one.smallest, other.smallest), min(one.largest, other.largest)
        sizes = np.geomspace(low, max(low, high), 2000)
        ahead = one.growth.predict(sizes) < other.growth.predict(sizes)
        for at in np.flatnonzero(ahead[1:] != ahead[:-1]):
            yield (other, one, sizes[at]) if ahead[at] else (one, other, sizes[at])
