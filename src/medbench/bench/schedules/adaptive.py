"""`sizes = "auto"`: choose each trial from the rows so far, within a budget of time and memory.

Every choice follows from the rows and the clock, so a resumed run takes up where it stopped.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from medbench.bench.judging.grid import grid_of
from medbench.bench.judging.orders import SUPPORT_MARGIN
from medbench.bench.judging.verdicts import judge
from medbench.bench.plan import Plan
from medbench.bench.schedules.ladders import Ladder, Ladders
from medbench.bench.schedules.measured_cells import MeasuredCells
from medbench.bench.schedules.schedule import Clock, Schedule
from medbench.bench.schema import FEWEST_SIZES, Cell, Row, Trial
from medbench.bench.store.log import frame_of
from medbench.bench.study.model import DEFAULT_BUDGET
from medbench.bench.workers.executor import Allowance, SteppingExecutor

SMALL_SIZE = 1024  # below this, code may fail merely because its input is too small
MOST_HELD_SIZE = 2**15  # at which another variable is swept
MOST_COUNTED_HELD_SIZE = 1024  # the same, under Valgrind
MEMORY_MARGIN = 0.75  # of the worker's limit, since a forecast of memory may fall short
COUNTING_SHARE = 0.35  # of the budget
VALGRIND_SLOWDOWN = 60  # until a count shows better


class CountingStep(NamedTuple):
    cost: float  # seconds needed for its ladder to say anything new
    algorithm: str
    at: Cell


class AdaptiveSchedule(Schedule):
    """One experiment. Its budget runs from `began`, or else from when it starts."""

    def __init__(
        self,
        plan: Plan,
        name: str,
        executor: SteppingExecutor,
        earlier: list[Row],
        clock: Clock,
        free_bytes: float,
        began: float | None = None,
    ) -> None:
        self._study, self._name, self._inputs = plan.study, name, plan.inputs[name]
        self._schema, self._experiment = plan.study.row_schema, plan.study.experiments[name]
        self._executor, self._clock, self._began = executor, clock, began
        self._claims, self._directions = plan.study.claims_on(name), plan.study.directions(name)
        own_rows = [row for row in earlier if row["experiment"] == name]
        self._measured = MeasuredCells(self._schema, own_rows)
        self._spent_earlier = sum(row.get("spent", 0) for row in own_rows)
        self._whole_budget = self._experiment.budget or DEFAULT_BUDGET
        # Starting Python and writing the report come out of the budget too.
        self._reserve = min(3.5, 0.3 * self._whole_budget)
        self._budget = self._whole_budget - self._reserve
        self._most_bytes = min(MEMORY_MARGIN * self._experiment.sizing.most_bytes, free_bytes / 3)
        self._ladders = Ladders(self._schema, self._experiment, self._inputs)
        self._size_ladders = [
            self._ladders.in_size(algorithm, setting)
            for algorithm in self._experiment.algorithms
            for setting in self._experiment.cells(self._schema, [0])
        ]
        self._cheap = self._budget / len(self._size_ladders) / 100  # seconds of a cheap trial
        self._was_refuted_early = False

    @property
    def description(self) -> str:
        return f"up to {self._whole_budget:g} s"

    def progress(self) -> tuple[float, str]:
        words = f"trial {len(self._measured.rows):,}, at most {max(self._left, 0):.0f} s left"
        return 1 - self._left / self._budget, words

    def endings(self) -> dict[str, list[str]]:
        if self._was_refuted_early:
            return {self._name: ["every claim was refuted"]}
        out_of_time = "the next size would not fit in the budget"
        endings = [self._obstacle(ladder) or out_of_time for ladder in self._size_ladders]
        return {self._name: list(dict.fromkeys(endings))}

    @property
    def _left(self) -> float:
        elapsed = 0 if self._began is None else self._clock() - self._began
        return self._budget - self._spent_earlier - elapsed

    def run(self) -> Iterator[Row]:
        if self._began is None:
            self._began = self._clock()
        for row in self._climb(self._size_ladders, lambda cost: cost <= self._cheap):
            yield row
            if self._experiment.instructions and row["status"] == "ok":
                self._executor.prepare_to_count(self._schema.trial_of(row))
        yield from self._sweep_other_variables()
        yield from self._replicate(2)
        yield from self._count()
        yield from self._climb_until_refuted()
        # The first call at a size pays for new pages, so it takes three to show the noise.
        replicates = self._experiment.replicates
        yield from self._replicate(min(3, replicates) if self._was_refuted_early else replicates)

    def _sweep_other_variables(self) -> Iterator[Row]:
        sides = [
            side
            for ladder in self._size_ladders
            for side in self._side_ladders(ladder, self._held_size(ladder))
        ]
        limit = 3 * self._cheap * len(self._size_ladders) / max(1, len(sides))
        yield from self._climb(sides, lambda cost: cost <= limit)
        suspects = list(filter(self._outgrows_its_claim, sides))
        yield from self._climb(suspects, lambda cost: cost <= 10 * self._cheap / len(suspects))
        for side in sides:
            # Growth in k may be within O(n), as k ≤ n. Its top cell at half the size will tell.
            variable, *others = side.direction
            climbed = self._measured.climbed(side)
            if climbed and not others and self._schema.axes[variable].is_within_size:
                halved = climbed[-1].with_size(climbed[-1].size // 2)
                yield from self._climb([side._replace(cells=[halved])], lambda _: True)

    def _climb_until_refuted(self) -> Iterator[Row]:
        """Looking after every size is repeated testing, so it takes two refutations running."""
        was_refuted = self._is_refuted()
        for row in self._climb(self._size_ladders, self._leaves_time_to_replicate):
            yield row
            is_refuted = self._is_refuted()
            if was_refuted and is_refuted:
                self._was_refuted_early = True
                return
            was_refuted = is_refuted

    def _side_ladders(self, ladder: Ladder, held_size: int) -> list[Ladder]:
        start = ladder.cells[0].with_size(held_size)
        if start != next(self._experiment.cells(self._schema, [held_size])):
            return []  # they would only repeat those of the first setting
        return [
            self._ladders.in_other_variable(ladder.algorithm, direction, start)
            for direction in self._directions
            if direction != ladder.direction
        ]

    def _held_size(self, ladder: Ladder) -> int:
        """The largest size at which a call is still brief, so that another variable can grow."""
        times = {
            cell.size: self._measured.least(ladder.algorithm, cell, "seconds")
            for cell in self._measured.climbed(ladder)
            if cell.size <= MOST_HELD_SIZE
        }
        brief = min(times.values(), default=0) + self._cheap / 40
        least = self._inputs.least_held_size
        fitting = [size for size in times if times[size] <= brief or size <= least]
        return max(fitting, default=ladder.cells[0].size)

    def _obstacle(self, ladder: Ladder) -> str | None:
        """Why the ladder has no next step, time aside."""
        for cell in ladder.cells:
            if not (rows := self._measured.at(ladder.algorithm, cell)):
                is_too_large = self._measured.next_footprint(ladder) > self._most_bytes
                return "the next size would take too much memory" if is_too_large else None
            may_be_too_small = cell.size < SMALL_SIZE and self._schema.size in ladder.direction
            for row in rows:
                raised = row["status"] == "error" and not row.get("out_of_memory")
                if row["status"] != "ok" and not (raised and may_be_too_small):
                    return f"a trial at {self._schema.size} = {cell.size:,} did not finish"
        return self._ladders.ending

    def _climb(self, ladders: list[Ladder], affordable: Callable[[float], bool]) -> Iterator[Row]:
        """Always the cheapest next step, so that all the ladders reach about the same time."""
        while climbing := [ladder for ladder in ladders if not self._obstacle(ladder)]:
            ladder = min(climbing, key=self._measured.next_cost)
            cost = self._measured.next_cost(ladder)
            if self._measured.rows and not (affordable(cost) and cost < self._left):
                return
            cell = next(at for at in ladder.cells if not self._measured.at(ladder.algorithm, at))
            yield self._trial(ladder.algorithm, cell, cost, self._measures_memory(ladder))

    def _outgrows_its_claim(self, ladder: Ladder) -> bool:
        """Whether its last step was steeper than claimed, which one or two more would confirm."""
        cells = self._measured.climbed(ladder)[-2:]
        if len(cells) < 2:
            return False
        before, last = (self._measured.least(ladder.algorithm, at, "seconds") for at in cells)
        degrees = [
            claim.formula.degree(ladder.direction)
            for claim in self._claims
            if claim.formula and ladder.direction in claim.directions
        ]
        return math.log2(last / before) > min(degrees, default=math.inf) + SUPPORT_MARGIN

    def _leaves_time_to_replicate(self, cost: float) -> bool:
        """For a second replicate of this step, and of every other."""
        lone = self._measured.with_replicates(1)
        owed = sum(self._measured.least(algorithm, at, "timing_spent") for algorithm, at in lone)
        return 2 * cost + owed < self._left

    def _replicate(self, count: int) -> Iterator[Row]:
        """Round after round over all the sizes, so that drift cannot pass for growth."""
        for done in range(1, count):
            for algorithm, cell in list(self._measured.with_replicates(done)):
                cost = self._measured.least(algorithm, cell, "timing_spent")
                if 1.1 * cost < self._left:
                    yield self._trial(algorithm, cell, cost)

    def _count(self) -> Iterator[Row]:
        """One more replicate of the smaller sizes, with its instructions counted."""
        ladders = [
            ladder
            for ladder in self._size_ladders
            if self._experiment.instructions
            and self._executor.can_count(self._name, ladder.algorithm)
            and self._measured.climbed(ladder)
        ]
        for ladder in ladders.copy():
            held_size = min(MOST_COUNTED_HELD_SIZE, self._held_size(ladder))
            ladders += self._side_ladders(ladder, held_size)
        counted = sum(row["spent"] for row in self._measured.rows if "instructions" in row)
        left_at_end = self._left - COUNTING_SHARE * self._budget + counted
        while steps := [step for ladder in ladders if (step := self._next_count(ladder))]:
            step, allowed = min(steps, key=lambda step: step.cost), self._left - max(left_at_end, 0)
            if step.cost > allowed:
                break
            within = min(allowed + 3 * self._cheap, self._left)
            yield (row := self._trial(step.algorithm, step.at, step.cost, counting_seconds=within))
            if "instructions" not in row:
                ladders = [ladder for ladder in ladders if ladder.algorithm != step.algorithm]
        self._executor.stop_counting()

    def _next_count(self, ladder: Ladder) -> CountingStep | None:
        done = []
        for cell in ladder.cells:
            rows = self._measured.at(ladder.algorithm, cell)
            if counted := [row for row in rows if "instructions" in row]:
                done.append(counted[0])
            elif all(row["status"] == "ok" for row in rows):
                break
        else:
            return None
        # Only a side ladder, which is counted at a smaller size, goes where nothing was timed.
        if not rows and not (done and ladder.direction != (self._schema.size,)):
            return None
        if len(done) > 1:  # the very first count also paid for starting Valgrind
            cost = done[-1]["spent"] * max(1.5, done[-1]["instructions"] / done[-2]["instructions"])
        else:
            cost = VALGRIND_SLOWDOWN * (rows or done)[0]["seconds"]
        return CountingStep(cost * max(1, FEWEST_SIZES + 1 - len(done)), ladder.algorithm, cell)

    def _is_refuted(self) -> bool:
        """Not on brief calls alone: code may change its method at a size not yet reached."""
        for ladder in self._size_ladders:
            cells = self._measured.climbed(ladder)
            longest = self._measured.least(ladder.algorithm, cells[-1], "seconds") if cells else 0
            if longest <= self._cheap and not self._obstacle(ladder):
                return False
        grid = grid_of(self._schema, frame_of(self._study, self._measured.rows))
        verdicts = {judge(claim, self._study, grid).verdict for claim in self._claims}
        return verdicts == {"refuted"}

    def _measures_memory(self, ladder: Ladder) -> bool:
        """Tracing memory slows Python code twentyfold, so it stops once it has grown slow."""
        claims = [claim for claim in self._claims if claim.measured.nature == "memory"]
        is_wanted = (
            ladder.direction == (self._schema.size,)
            or not self._claims
            or any(set(ladder.direction) <= claim.swept for claim in claims)
        )
        if not (self._experiment.memory and is_wanted):
            return False
        cells = self._measured.climbed(ladder)
        if not cells or cells[-1] == ladder.cells[0]:
            return True
        last = self._measured.at(ladder.algorithm, cells[-1])[0]
        limit = self._cheap * (2 if claims else 0.3)
        return "peak_bytes" in last and last["spent"] - last["timing_spent"] < limit

    def _trial(
        self,
        algorithm: str,
        cell: Cell,
        expected_cost: float,
        measures_memory: bool = False,
        counting_seconds: float = 0,
    ) -> Row:
        """It may use the reserve. The first gets half the budget, however long loading took."""
        left, is_first = max(self._left, 0), not self._measured.rows
        timing = max(left + self._reserve, self._whole_budget / 2 if is_first else 0)
        allowance = Allowance(
            timing=timing,
            memory=min(10 * self._cheap, left) if measures_memory else 0,
            instructions=counting_seconds,
            # A maker may never return when it is asked for the impossible, such as too many edges.
            making=timing if is_first else max(4 * expected_cost, 10 * self._cheap),
            patience=self._cheap / 4,
            keeps_heap=True,
        )
        replicate = len(self._measured.at(algorithm, cell))
        row = self._executor.measure(Trial(self._name, algorithm, cell, replicate), allowance)
        self._measured.add(row)
        return row
