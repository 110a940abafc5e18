"""The trials of one experiment with automatic sizes: each is the next cell of some ladder."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from medbench.bench.schedules.budget import Budget
from medbench.bench.schedules.ladders import Ladder
from medbench.bench.schedules.measured_cells import (
    MeasuredCells,
    Probe,
    has_result,
    is_leap_out_of_time,
)
from medbench.bench.schema import Cell, Row, Schema, Trial
from medbench.bench.sites import direction_label
from medbench.bench.study.sizing import OUT_OF_TIME
from medbench.bench.workers.executor import Allowance, SteppingExecutor

SMALL_SIZE = 1024  # below this, code may fail merely because its input is too small
ALLOWANCES: dict[Probe, str] = {
    "memory": "memory",
    "bytes": "bytes_by_line",
    "lines": "lines",
    "loops": "instructions",
}


class Step(NamedTuple):
    cost: float  # seconds, as forecast
    ladder: Ladder
    cell: Cell
    probe: Probe = "time"


class Climber:
    def __init__(
        self,
        name: str,
        schema: Schema,
        executor: SteppingExecutor,
        budget: Budget,
        earlier: list[Row],
        watches_memory: bool,
    ) -> None:
        self._name, self._schema, self._executor, self._budget = name, schema, executor, budget
        self._watches_memory = watches_memory
        self.measured = MeasuredCells(schema, earlier)

    def climb(
        self, ladders: list[Ladder], probe: Probe, affordable: Callable[[Step], bool]
    ) -> Iterator[Row]:
        while step := self.cheapest(ladders, probe, affordable):
            yield self.trial(step)

    def cheapest(
        self, ladders: list[Ladder], probe: Probe, affordable: Callable[[Step], bool]
    ) -> Step | None:
        """Of the next steps, so that all the ladders reach about the same time."""
        steps = [step for ladder in ladders if (step := self._next_step(ladder, probe))]
        if self.measured.rows:
            steps = [s for s in steps if affordable(s) and s.cost < self._budget.left]
        return min(steps, key=lambda step: step.cost, default=None)

    def replicate(self, ladders: list[Ladder], most: int, most_cost: float) -> Iterator[Row]:
        """One more at every size, and not several at one, so that drift cannot pass for growth."""
        for ladder in ladders:
            for cell in self.measured.climbed(ladder):
                cost = self.measured.cost(ladder, cell, "time")
                is_due = len(self.measured.at(ladder.algorithm, cell)) < most
                if is_due and cost <= min(most_cost, self._budget.left / 1.1):
                    yield self.trial(Step(cost, ladder, cell))

    def obstacle(self, ladder: Ladder) -> str | None:
        """Why the ladder has no further size, time aside."""
        return found if isinstance(found := self._next_cell(ladder, "time"), str) else None

    def _next_step(self, ladder: Ladder, probe: Probe) -> Step | None:
        if gap := self._highest_gap(ladder, probe):
            return gap
        if isinstance(found := self._next_cell(ladder, probe), str):
            return None
        return Step(self.measured.cost(ladder, found, probe), ladder, found, probe)

    def _highest_gap(self, ladder: Ladder, probe: Probe) -> Step | None:
        """A cell that was passed over, as by a leap. It is forecast at half of the one above."""
        algorithm, measured = ladder.algorithm, self.measured
        climbed = measured.climbed(ladder, probe)
        for cell, above in reversed(list(pairwise(ladder.cells))):
            has_failed = measured.at(algorithm, cell) and not measured.is_ok(algorithm, cell)
            if above in climbed and cell not in climbed and not has_failed:
                column = "timing_spent" if probe == "time" else "spent"
                cost = min(row[column] for row in measured.at(algorithm, above, probe)) / 2
                return Step(cost, ladder, cell, probe)
        return None

    def _next_cell(self, ladder: Ladder, probe: Probe) -> Cell | str:
        """Or why there is none."""
        size, climbed = self._schema.size, self.measured.climbed(ladder, probe)
        for cell in ladder.cells[ladder.cells.index(climbed[-1]) if climbed else 0 :]:
            if not (rows := self.measured.at(ladder.algorithm, cell)):
                is_too_large = self.measured.footprint(ladder, cell) > self._budget.most_bytes
                return "the next size would take too much memory" if is_too_large else cell
            may_be_too_small = cell.size < SMALL_SIZE and size in ladder.direction
            if any(map(is_leap_out_of_time, rows)):
                return OUT_OF_TIME
            for row in rows:
                raised = row["status"] == "error" and not row.get("out_of_memory")
                if row["status"] != "ok" and not (raised and may_be_too_small):
                    return f"at {size} = {cell.size:,}, {row['reason']}"
            if self.measured.is_ok(ladder.algorithm, cell):
                if not (probed := self.measured.at(ladder.algorithm, cell, probe)):
                    return cell
                if not has_result(probed[0], probe):
                    return f"it could not be measured at {size} = {cell.size:,}"
        return ladder.ending

    def trial(self, step: Step, **more: Any) -> Row:
        """It may use the reserve. The first gets half the budget, however long loading took."""
        budget, algorithm, probe = self._budget, step.ladder.algorithm, step.probe
        left, is_first = max(budget.left, 0), not self.measured.rows
        timing = max(left + budget.reserve, budget.whole / 2 if is_first else 0)
        if probe != "time":  # a forecast may be far out, and then the rest is kept for others
            after_leap = left - more.get("leap", 0)
            more[ALLOWANCES[probe]] = min(after_leap, max(4 * step.cost, budget.of_one / 2))
        allowance = Allowance(
            timing=timing,
            # A maker may never return when it is asked for the impossible, such as too many edges.
            making=timing if is_first else max(4 * step.cost, budget.of_one / 10),
            patience=budget.of_one / 400,
            keeps_heap=True,
            watches_memory=self._watches_memory,
            **more,
        )
        replicate = len(self.measured.at(algorithm, step.cell))
        row = self._executor.measure(Trial(self._name, algorithm, step.cell, replicate), allowance)
        if allowance.cap_search:  # even if the trial failed, so that it is not sought again
            row["cap_search"] = direction_label(allowance.cap_search.direction)
        self.measured.add(row := row | {"trial_probe": probe})
        return row
