"""What an experiment with automatic sizes has measured so far, and what that forecasts."""

from collections.abc import Iterator

from medbench.bench.schedules.ladders import Ladder
from medbench.bench.schema import Cell, Row, Schema

LEAST_GROWTH, MOST_GROWTH = 2, 16  # forecast for one step: the input at least doubles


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

    def at(self, algorithm: str, cell: Cell) -> list[Row]:
        return self._by_cell.get((algorithm, cell), [])

    def is_ok(self, algorithm: str, cell: Cell) -> bool:
        """Whether it has been measured, and never failed."""
        rows = self.at(algorithm, cell)
        return bool(rows) and all(row["status"] == "ok" for row in rows)

    def with_replicates(self, count: int) -> Iterator[tuple[str, Cell]]:
        for (algorithm, cell), rows in self._by_cell.items():
            if len(rows) == count and self.is_ok(algorithm, cell):
                yield algorithm, cell

    def least(self, algorithm: str, cell: Cell, column: str) -> float:
        return min(row.get(column) or 0 for row in self.at(algorithm, cell))

    def climbed(self, ladder: Ladder) -> list[Cell]:
        return [cell for cell in ladder.cells if self.is_ok(ladder.algorithm, cell)]

    def next_footprint(self, ladder: Ladder) -> float:
        """The bytes that the ladder's next step should take."""
        return self._last(ladder, "footprint") * self._growth(ladder, "footprint")

    def next_cost(self, ladder: Ladder) -> float:
        """The seconds that its next step should take. Making inputs may grow unlike the calls."""
        preparing, calls = self._last(ladder, "preparing_spent"), self._last(ladder, "seconds")
        if len(self.climbed(ladder)) > 1:  # the very first trial also paid for starting the worker
            calls = max(self._last(ladder, "timing_spent") - preparing, 0)
        next_preparing = preparing * self._growth(ladder, "preparing_spent")
        return calls * self._growth(ladder, "seconds") + next_preparing

    def _last(self, ladder: Ladder, column: str) -> float:
        cells = self.climbed(ladder)
        return self.least(ladder.algorithm, cells[-1], column) if cells else 0.0

    def _growth(self, ladder: Ladder, column: str) -> float:
        values = [self.least(ladder.algorithm, cell, column) for cell in self.climbed(ladder)[-2:]]
        if len(values) < 2 or not values[0]:
            return LEAST_GROWTH
        return min(max(LEAST_GROWTH, values[1] / values[0]), MOST_GROWTH)
