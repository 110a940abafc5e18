"""All that a run folder holds, and all that is worked out from it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from medbench.bench.judging.evidence import Evidence, evidence_along
from medbench.bench.judging.finding import Finding
from medbench.bench.judging.fits import Fit, find, fits_of
from medbench.bench.judging.grid import grid_of, parts, select, usable
from medbench.bench.judging.verdicts import findings_of
from medbench.bench.problem import ProblemOf
from medbench.bench.schema import Row, Trial
from medbench.bench.store import log
from medbench.bench.store.facts import read_facts


class Slice(NamedTuple):
    """The rows of one experiment along one variable, with the other axes held."""

    name: str  # the experiment's, with whatever tells this slice from its others
    variable: str
    rows: pd.DataFrame
    fits: list[Fit]

    def growth_of(self, algorithm: str, measure: str) -> Fit | None:
        return next(iter(find(self.fits, algorithm=algorithm, measure=measure)), None)


class StoredRun:
    """Opening one reads data only, so a stranger's folder is safe."""

    def __init__(self, folder: Path, problem_of: ProblemOf) -> None:
        self.folder, self.facts = folder, read_facts(folder)
        problem = problem_of(self.facts.study)
        self.study = problem.study_type.validated(self.facts.study)
        self.schema = self.study.row_schema
        self.logged, self._as_stored = problem.upgraded(
            self.facts.format_version, self.study, log.read_trials(folder, self.study)
        )

    def rows(self) -> list[Row]:
        return [row for chunk in log.read_chunks(self.folder, self.study) for row in chunk]

    def unfinished_trials(self) -> list[Trial]:
        """Those that are listed and have no row."""
        keys = self.logged[self.schema.trial_columns].fillna(0)
        done = set(keys.itertuples(index=False, name=None))

        def key(trial: Trial) -> tuple[object, ...]:
            levels = [trial.at.get(axis, 0) for axis in self.schema.axes]
            return trial.experiment, trial.algorithm, *levels, trial.replicate

        return [trial for trial in self.study.trials() if key(trial) not in done]

    def unfinished_experiments(self) -> list[str]:
        """Those with automatic sizes that have not come to their end."""
        automatic = self.study.automatic_experiments()
        return [name for name in automatic if name not in self.facts.finished]

    @property
    def is_finished(self) -> bool:
        return not (self.unfinished_experiments() or (self.grid.status == "missing").any())

    @property
    def endings(self) -> dict[str, list[str]]:
        """For each experiment with automatic sizes, why they ended."""
        automatic = self.study.automatic_experiments()
        return {
            name: self.facts.finished.get(name, ["the run is unfinished"]) for name in automatic
        }

    @cached_property
    def grid(self) -> pd.DataFrame:
        return grid_of(self.schema, self.logged, self.unfinished_trials())

    @cached_property
    def growth_fits(self) -> list[Fit]:
        return fits_of(self.study, self.grid)

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return findings_of(self.study, self.grid, self.facts.finished)

    def trials_table(self) -> pd.DataFrame:
        """As in trials.csv."""
        table = self.logged[log.table_columns(self.schema)].assign(**self._as_stored)
        table = table.drop(columns=self.study.unused_measures())
        types = {name: each.type for name, each in self.schema.stored_measures.items()}
        types |= {name: axis.type for name, axis in self.schema.axes.items()}
        whole = [name for name in table if types.get(name) is int]
        dtypes = {name: "boolean" for name in table if types.get(name) is bool}
        for name in whole:
            is_complete_axis = name in self.schema.axes and table[name].notna().all()
            dtypes[name] = "int64" if is_complete_axis else "Int64"
        return table.round(dict.fromkeys(whole, 0)).infer_objects().astype(dtypes)

    @cached_property
    def _usable(self) -> pd.DataFrame:
        return usable(self.schema, self.grid)

    def rows_of(self, experiment: str) -> pd.DataFrame:
        """Its usable rows, with the algorithms in the study's order."""
        order = self.study.experiments[experiment].algorithms
        rows = select(self._usable, experiment=experiment)
        return rows.sort_values(
            "algorithm", key=lambda names: names.map(order.index), kind="stable"
        )

    def slices(self, experiment: str, variable: str) -> Iterator[Slice]:
        """Along the size, every one. Along another variable, those at its largest size."""
        rows, size = self.rows_of(experiment), self.schema.size
        others = self.schema.other_axes(variable)
        fewest = self.study.experiments[experiment].sizing.fewest_sizes
        levels = rows.groupby(["experiment", *others])[variable].transform("nunique")
        rows = rows[levels >= (fewest if variable == size else max(fewest, 2))]
        if variable != size:
            rows = rows[rows[size] == rows[size].max()]
        for setting, part in parts(rows, others) if len(rows) else ():
            held = {axis: part[axis].iloc[0] for axis in others}
            fits = find(self.growth_fits, experiment=experiment, variable=variable, held=held)
            yield Slice(", ".join(filter(None, [experiment, setting])), variable, part, fits)

    def orders(self, experiment: str) -> Iterator[tuple[str, Evidence]]:
        """Each algorithm's growth, in each variable that was swept alone."""
        schema = self.schema
        for algorithm, rows in self.rows_of(experiment).groupby("algorithm", sort=False):
            for measure, variable in product(schema.growth_measures, schema.variables):
                for found in evidence_along(
                    schema, rows, measure, None, (variable,), (schema.size,)
                ):
                    yield algorithm, found
