"""What an experiment with automatic sizes has measured so far, and what that forecasts."""

from itertools import pairwise
from statistics import geometric_mean
from typing import Literal

from medbench.bench.schedules.ladders import Ladder
from medbench.bench.schema import Cell, Row, Schema

Probe = Literal["time", "memory", "bytes", "lines", "loops"]  # what a trial is for; each has a time
PROBES: dict[str, Probe] = {  # that count each witness
    "lines": "lines",
    "bytes": "bytes",
    "loops": "loops",
    "calls": "loops",
    "instructions": "loops",
}
LEAST_GROWTH, MOST_GROWTH = 2, 16  # forecast for one step: the input at least doubles
SLOWDOWNS: dict[Probe, float] = {"time": 0, "memory": 5, "bytes": 5, "lines": 5, "loops": 60}


def has_result(row: Row, probe: Probe) -> bool:
    if probe == "memory":
        return row.get("peak_bytes") is not None or bool(row.get("memory_unknown"))
    return probe == "time" or probe in (row.get("by_site") or {})


def is_leap_out_of_time(row: Row) -> bool:
    return row.get("leap_outcome") == "cut off" and not row.get("out_of_memory")


class MeasuredCells:
    def __init__(self, schema: Schema, rows: list[Row]) -> None:
        self._schema = schema
        self._by_cell: dict[tuple[str, Cell], list[Row]] = {}
        self.rows: list[Row] = []
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        self._by_cell.setdefault((row["algorithm"], self._schema.trial_of(row).at), []).append(row)

    def at(self, algorithm: str, cell: Cell, probe: Probe = "time") -> list[Row]:
        rows = self._by_cell.get((algorithm, cell), [])
        return [row for row in rows if probe in ("time", row.get("trial_probe"))]

    def cell_of(self, in_grid: Row) -> Cell:
        """For a row of a grid, in which an axis that is not set reads 0."""
        cells = (cell for _, cell in self._by_cell)
        return next(
            at for at in cells if all(at.get(a, 0) == in_grid[a] for a in self._schema.axes)
        )

    def is_ok(self, algorithm: str, cell: Cell) -> bool:
        """Whether it has been measured, and never failed."""
        rows = self.at(algorithm, cell)
        return bool(rows) and all(row["status"] == "ok" for row in rows)

    def least(self, algorithm: str, cell: Cell, column: str) -> float:
        return min(row.get(column) or 0 for row in self.at(algorithm, cell))

    def climbed(self, ladder: Ladder, probe: Probe = "time") -> list[Cell]:
        return [
            cell
            for cell in ladder.cells
            if self.is_ok(ladder.algorithm, cell) and self.at(ladder.algorithm, cell, probe)
        ]

    def footprint(self, ladder: Ladder, cell: Cell) -> float:
        """The bytes that a trial should take."""
        return self._next(self._below(ladder, cell, "footprint"))

    def cost(self, ladder: Ladder, cell: Cell, probe: Probe) -> float:
        """The seconds that a trial should take."""
        if self.at(ladder.algorithm, cell):
            timing, call = (
                self.least(ladder.algorithm, cell, c) for c in ("timing_spent", "seconds")
            )
        else:
            timing, call = self._timing(ladder, cell)
        lower = [at for at in self.climbed(ladder, probe) if ladder.is_below(at, cell)][-2:]
        if probe == "time" or len(lower) < 2:  # the very first may have paid for starting up
            return timing + SLOWDOWNS[probe] * call
        rows = [self.at(ladder.algorithm, at, probe)[0] for at in lower]
        before, last = (row["spent"] - row["timing_spent"] for row in rows)
        if probe == "memory" and last > MOST_GROWTH * before:  # a new worker: a step, not a rate
            return timing + LEAST_GROWTH * last + SLOWDOWNS[probe] * call
        return timing + self._next([before, last])

    def _timing(self, ladder: Ladder, cell: Cell) -> tuple[float, float]:
        """Of the whole timing, and of one call. Making inputs may grow unlike the calls."""
        calls, making, whole = (
            self._below(ladder, cell, column)
            for column in ("seconds", "preparing_spent", "timing_spent")
        )
        if len(calls) < 2:  # the very first trial also paid for starting the worker
            return self._next(calls) + self._next(making), self._next(calls)
        repeats = max(whole[-1] - making[-1], 0) / calls[-1]
        return self._next(calls) * repeats + self._next(making), self._next(calls)

    def _below(self, ladder: Ladder, cell: Cell, column: str) -> list[float]:
        cells = [at for at in self.climbed(ladder) if ladder.is_below(at, cell)]
        return [self.least(ladder.algorithm, at, column) for at in cells[-3:]]

    @staticmethod
    def _next(values: list[float]) -> float:
        """It grows as in its last step, or as in the last two if that one was a jump."""
        ratios = [after / before for before, after in pairwise(values) if before > 0]
        growth = ratios[-1] if ratios else LEAST_GROWTH
        if growth > MOST_GROWTH:
            growth = geometric_mean([max(ratio, LEAST_GROWTH) for ratio in ratios])
        return values[-1] * min(max(LEAST_GROWTH, growth), MOST_GROWTH) if values else 0.0
