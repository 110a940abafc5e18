"""A run folder, opened: `medbench.load`."""

import os
from functools import cached_property
from pathlib import Path

import pandas as pd

from medbench.bench import store
from medbench.bench.judging import compare
from medbench.bench.judging.fits import fits_frame
from medbench.bench.judging.grid import grid_of
from medbench.bench.judging.verdicts import verdicts_frame
from medbench.bench.stored_run import Results
from medbench.errors import InputError
from medbench.report import terminal
from medbench.tables.write import write_table


class Run:
    """`trials`, `fits` and `verdicts` are DataFrames, as in the folder's CSV files."""

    def __init__(self, record: store.Record) -> None:
        self.record, self.folder, self.study = record, record.folder, record.study

    @cached_property
    def results(self) -> Results:
        grid = grid_of(self.record.trials, self.record.unfinished())
        return Results(self.study, grid, tuple(self.record.still_growing()))

    @cached_property
    def trials(self) -> pd.DataFrame:
        return store.trials_table(self.record)

    @cached_property
    def fits(self) -> pd.DataFrame:
        return fits_frame(self.results.fits)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        return verdicts_frame(self.study, self.results.findings)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The trials that ended in error, each with its traceback and the end of its stderr."""
        trials = self.record.trials
        return trials.loc[trials.status == "error", [*store.KEYS, "traceback", "stderr"]]

    def save(self) -> None:
        for name in ("trials", "fits", "verdicts"):
            write_table(self.folder / f"{name}.csv", getattr(self, name))

    def plot(self, format: str = "png") -> Path:
        """Write figures/, tables/ and report.html. Returns the report's path."""
        from medbench.report.publish import publish

        self.save()
        return publish(self.results, self.record, format)

    def compare(self, new: "Run", threshold: float) -> tuple[list[compare.Change], list[str]]:
        """What changed from this run to a new one, and notes on what was not compared."""
        pairs = compare.paired(self.results.grid, new.results.grid)
        for name in pairs.experiment.unique():
            if self._inputs(name) != new._inputs(name):
                raise InputError(
                    f"experiment {name} has other data, labels, metric or seed in the two runs"
                )
        changes, notes = compare.compare(pairs, threshold, self.study.threads == new.study.threads)
        if unmatched := (self.record.trials.status == "ok").sum() - len(pairs):
            notes.append(f"{unmatched} trials of the old run are not in the new one.")
        return changes, notes

    def _inputs(self, name: str) -> tuple[object, ...]:
        experiment = self.study.experiments[name]
        read = self.record.facts.data.get(experiment.data)
        data = (
            (read.values, read.labels)
            if read
            else self.study.data.get(experiment.data, experiment.data)
        )
        return self.study.seed, experiment.metric, data

    def __repr__(self) -> str:
        return (
            terminal.as_text(
                lambda console: terminal.show_results(console, self.results, self.record)
            )
            + f"\nIn {self.folder}"
        )


def load(folder: str | os.PathLike[str] | None = None) -> Run:
    """Open a run folder, by default the latest under results/. None of its code is run."""
    return Run(store.read(Path(folder) if folder else store.latest()))
