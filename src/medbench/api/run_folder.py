"""A run folder, opened: `medbench.load`."""

import os
from functools import cached_property
from pathlib import Path

import pandas as pd

from medbench.api.problems import problem_of
from medbench.bench.judging import compare
from medbench.bench.judging.fits import fits_frame
from medbench.bench.judging.verdicts import verdicts_frame
from medbench.bench.store.log import key_columns
from medbench.bench.store.recording import latest
from medbench.bench.store.stored_run import StoredRun
from medbench.errors import InputError
from medbench.report import terminal
from medbench.report.console import as_text
from medbench.tables.write import write_table
lazy from medbench.report.publish import publish


class Run(StoredRun):
    """`trials`, `fits` and `verdicts` are DataFrames, as in the folder's CSV files."""

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self.trials_table()

    @cached_property
    def fits(self) -> pd.DataFrame:
        return fits_frame(self.schema, self.growth_fits)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        return verdicts_frame(self.study, self.findings)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The trials that ended in error, each with its traceback and the end of its stderr."""
        columns = [*key_columns(self.schema), "traceback", "stderr"]
        return self.logged.loc[self.logged.status == "error", columns]

    def save(self) -> None:
        for name in ("trials", "fits", "verdicts"):
            write_table(self.folder / f"{name}.csv", getattr(self, name))

    def plot(self, format: str = "png") -> Path:
        """Write figures/, tables/ and report.html. Returns the report's path."""
        self.save()
        return publish(self, format)

    def compare(self, new: Run, threshold: float) -> tuple[list[compare.Change], list[str]]:
        """What changed from this run to a new one, and notes on what was not compared."""
        if type(self.study) is not type(new.study) or self.schema.axes != new.schema.axes:
            raise InputError("the two runs have different kinds of input, or different variables")
        pairs = compare.paired(self.schema, self.grid, new.grid)
        for name in pairs.experiment.unique():
            if self._inputs_identity(name) != new._inputs_identity(name):
                raise InputError(
                    f"experiment {name} has other {self.study.inputs_are} in the two runs"
                )
        same_threads = self.study.threads == new.study.threads
        changes, notes = compare.compare(self.schema, pairs, threshold, same_threads)
        if unmatched := (self.logged.status == "ok").sum() - len(pairs):
            notes.append(f"{unmatched} trials of the old run are not in the new one.")
        return changes, notes

    def _inputs_identity(self, experiment: str) -> tuple[int, object]:
        digests = {name: (data.values, data.labels) for name, data in self.facts.data.items()}
        return self.study.seed, self.study.inputs_identity(experiment, digests)

    def __repr__(self) -> str:
        tables = as_text(lambda console: terminal.show_results(console, self))
        return f"{tables}\nIn {self.folder}"


def load(folder: str | os.PathLike[str] | None = None) -> Run:
    """Open a run folder, by default the latest under results/. None of its code is run."""
    return Run(Path(folder) if folder else latest(), problem_of)
