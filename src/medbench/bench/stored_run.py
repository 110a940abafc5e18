"""Everything that is worked out from a run's rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from medbench.bench.judging.finding import Curve, Finding
from medbench.bench.judging.fits import Fit, fewest_sizes, find, fits_of
from medbench.bench.judging.grid import other_axes, parts, select, usable
from medbench.bench.judging.orders import curves_of
from medbench.bench.judging.verdicts import findings_of
from medbench.bench.schema import VARIABLES
from medbench.bench.study.model import Study


class Slice(NamedTuple):
    """The rows of one experiment along one variable, with the other axes held."""

    name: str  # the experiment's, with whatever tells this slice from its others
    variable: str
    rows: pd.DataFrame
    fits: list[Fit]

    def growth_of(self, algorithm: str, measure: str) -> Fit | None:
        return next(iter(find(self.fits, algorithm=algorithm, measure=measure)), None)


@dataclass(frozen=True)
class Results:
    study: Study
    grid: pd.DataFrame
    unfinished: tuple[str, ...] = ()  # experiments whose automatic sizes were cut short

    @cached_property
    def fits(self) -> list[Fit]:
        return fits_of(self.study, self.grid)

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return findings_of(self.study, self.grid, self.unfinished)

    @cached_property
    def _usable(self) -> pd.DataFrame:
        return usable(self.grid)

    def rows_of(self, experiment: str) -> pd.DataFrame:
        """Its usable rows, with the algorithms in the study's order."""
        order = self.study.experiments[experiment].algorithms
        rows = select(self._usable, experiment=experiment)
        return rows.sort_values(
            "algorithm", key=lambda names: names.map(order.index), kind="stable"
        )

    def slices(self, experiment: str, variable: str) -> Iterator[Slice]:
        """Along n, every one. Along another variable, those at the largest n where it varies."""
        rows, is_auto = self.rows_of(experiment), self.study.experiments[experiment].is_auto
        least = fewest_sizes(self.study, experiment) if is_auto else 1 if variable == "n" else 2
        rows = rows[rows.groupby(other_axes(variable))[variable].transform("nunique") >= least]
        rows = rows if variable == "n" else select(rows, n=rows.n.max())
        for setting, part in parts(rows, other_axes(variable)) if len(rows) else ():
            held = {axis: part[axis].iloc[0] for axis in other_axes(variable)}
            fits = find(self.fits, experiment=experiment, variable=variable, held=held)
            yield Slice(", ".join(filter(None, [experiment, setting])), variable, part, fits)

    def orders(self, experiment: str) -> Iterator[tuple[str, Curve]]:
        """Each algorithm's slope at the largest sizes, in each variable that was swept."""
        for algorithm, rows in self.rows_of(experiment).groupby("algorithm", sort=False):
            for measure in ("seconds", "instructions", "operations", "peak_bytes"):
                for variable in VARIABLES:
                    yield from ((algorithm, each) for each in curves_of(rows, measure, (variable,)))
