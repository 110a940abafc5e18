"""`sizes = "auto"`: choose each trial from the rows so far, within a budget of time and memory.

It works in rounds, each of which allows longer calls than the last, and it stops as soon as every
claim is settled. Every choice follows from the rows and the clock, so a resumed run takes up where
it stopped.
"""

import math
from collections.abc import Iterator
from typing import Literal

from medbench.bench.judging.finding import Judged
from medbench.bench.judging.thresholds import COUNTED_SIZES
from medbench.bench.plan import Plan
from medbench.bench.schedules.agenda import Agenda
from medbench.bench.schedules.budget import Budget
from medbench.bench.schedules.climbing import Climber, Step
from medbench.bench.schedules.following import Follower
from medbench.bench.schedules.ladders import Ladder, Ladders
from medbench.bench.schedules.measured_cells import Probe
from medbench.bench.schedules.schedule import Clock, Schedule
from medbench.bench.schema import Direction, Row, lead_of
from medbench.bench.study.sizing import NOT_NEEDED, OTHERS_OUT_OF_TIME, OUT_OF_TIME
from medbench.bench.workers.executor import SteppingExecutor

# Shares of a curve's budget, for one trial:
FIRST_LIMIT = 1 / 400
REACH = 1 / 40  # the size goes this far before any support, to see a late change of method
FAR_REACH, FAR_SIZE = 1 / 10, 2**16  # and up to this size, this far
SIDE_REACH = 1 / 100  # and any other variable, this far
FAR_SIZE_FOR_LOOPS = 1024  # by which libraries have begun to use their code for large arrays
FIRST_COUNTS = 1 / 3  # for the counts that a verdict cannot do without, together
FIRST_LINES = 1 / 20  # for those of lines, which cannot vouch
FIRST_COUNTED_SIZE = 2**14  # sites are counted beyond it only if something is in doubt
BRIEF = 1 / 4000  # for the call at which another variable starts to grow
LONGER = 3  # times the last round's limit; a trial that measures sites has the next round's
MOST_HELD_SIZE = 2**15  # at which another variable is swept
SITES_HELD_BELOW = 16  # times smaller and briefer, since counting them is slow

Along = Literal["size", "sides"]  # the size alone, or the other directions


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
        self._name, self._executor, self._inputs = name, executor, plan.inputs[name]
        self._schema, self._experiment = plan.study.row_schema, plan.study.experiments[name]
        self._ladders = Ladders(self._schema, self._experiment, self._inputs)
        self._size_ladders = [
            self._ladders.in_size(algorithm, setting)
            for algorithm in self._experiment.algorithms
            for setting in self._experiment.cells(self._schema, [0])
        ]
        rows = [row for row in earlier if row["experiment"] == name]
        spent, curves = sum(row.get("spent", 0) for row in rows), len(self._size_ladders)
        self._budget = Budget(self._experiment, curves, spent, free_bytes, clock, began)
        on_memory = any(claim.measure == "peak_bytes" for claim in plan.study.claims_on(name))
        self._climber = Climber(name, self._schema, executor, self._budget, rows, on_memory)
        self._measured = self._climber.measured
        self._agenda = Agenda(plan, name, self._measured.rows)
        self._follower = Follower(self._climber, self._ladders, self._budget)
        self._held_sizes: dict[tuple[str, bool], int] = {}
        self._round = 0

    @property
    def description(self) -> str:
        return f"up to {self._budget.whole:g} s"

    def progress(self) -> tuple[float, str]:
        left = max(self._budget.left, 0)
        words = f"trial {len(self._measured.rows) + 1:,}, at most {left:.0f} s left"
        return 1 - left / self._budget.whole, words

    def endings(self) -> dict[str, list[str]]:
        def is_held_up_by_time(along: Along) -> bool:
            ladders = [*self._open_ladders("time", along), *self._open_ladders("memory", along)]
            return not all(map(self._climber.obstacle, ladders))

        otherwise = OUT_OF_TIME if is_held_up_by_time("size") else NOT_NEEDED
        endings = [self._climber.obstacle(ladder) or otherwise for ladder in self._size_ladders]
        if is_held_up_by_time("sides") and OUT_OF_TIME not in endings:
            endings.append(OTHERS_OUT_OF_TIME)
        return {self._name: list(dict.fromkeys(endings))}

    def run(self) -> Iterator[Row]:
        self._budget.start()
        while not self._agenda.is_done:
            before = len(self._measured.rows)
            is_last = (
                self._limit >= min(self._budget.left, self._budget.of_one)
                and self._round >= self._experiment.replicates
            )
            for phase in self._phases():
                for row in phase:
                    yield row
                    self._prepare_to_count(row)
                yield from self._settle(have_all_looked=bool(self._round))
            yield from self._settle(have_all_looked=True)
            if is_last and len(self._measured.rows) == before:
                break
            self._round += 1
        self._executor.stop_counting()

    @property
    def _limit(self) -> float:
        """On a trial's seconds, in this round."""
        return min(FIRST_LIMIT * LONGER ** min(self._round, 9), 1) * self._budget.of_one

    def _phases(self) -> Iterator[Iterator[Row]]:
        """The quickest ways to a refutation come first, and Valgrind starts meanwhile.

        Memory goes before time, since a call might work unseen in what an earlier one kept.
        """
        along: Along
        if self._round:  # a doubt about a site is settled most quickly by its next count
            for along in ("size", "sides"):
                yield self._climb(["lines", "loops"], along)
        for along in ("size", "sides"):
            yield self._climb(["memory", "bytes", "time", "lines"], along)
            yield self._replicate(along)
            if not self._round:
                yield self._reach(["memory", "time"], along)
        for along in ("size", "sides"):
            yield self._climb(["loops"], along)
        if not self._round:
            yield self._see_which_lines_run()

    def _is_within_limit(self, step: Step) -> bool:
        return step.cost <= min(self._limit, self._budget.left / 2)  # half is for a replicate

    def _is_within_reach(self, step: Step) -> bool:
        share = SIDE_REACH
        if step.ladder.direction == (self._schema.size,):
            share = FAR_REACH if step.cell.size <= FAR_SIZE else REACH
        return step.cost <= min(share * self._budget.of_one, self._budget.left / 3)

    def _is_worth_counting(self, step: Step) -> bool:
        """The first few sizes are of use only together, and are worth more of the budget."""
        lacking = COUNTED_SIZES + 1 - len(self._measured.climbed(step.ladder, step.probe))
        share = FIRST_LINES if step.probe == "lines" else FIRST_COUNTS
        available = min(self._budget.of_one, self._budget.left)
        if lacking > 0 and lacking * step.cost <= share * available:
            return True
        if self._round and self._agenda.is_in_doubt(step.ladder, step.probe):
            return step.cost <= FIRST_COUNTS * available
        if not self._round and step.cell[lead_of(step.ladder.direction)] > FIRST_COUNTED_SIZE:
            return False
        limit = LONGER * self._limit
        if step.probe != "lines" and step.ladder.direction == (self._schema.size,):
            share = FAR_REACH if step.cell.size <= FAR_SIZE_FOR_LOOPS else REACH
            limit = max(limit, share * self._budget.of_one)
        return step.cost <= min(limit, self._budget.left / 4)

    def _climb(self, probes: list[Probe], along: Along) -> Iterator[Row]:
        for probe in probes:
            is_total = probe in ("time", "memory")
            affordable = self._is_within_limit if is_total else self._is_worth_counting
            # Each trial may close a ladder.
            while step := self._climber.cheapest(
                self._open_ladders(probe, along), probe, affordable
            ):
                yield self._climber.trial(step)

    def _replicate(self, along: Along) -> Iterator[Row]:
        ladders = self._open_ladders("time", along)
        if self._round:
            ladders = [each for each in ladders if self._agenda.is_noise_in_the_way(each.algorithm)]
        most = min(self._round + 2, self._experiment.replicates)
        is_late = self._limit >= self._budget.left / 2  # until then, larger sizes have first call
        most_cost = self._limit if is_late or not self._round else self._limit / LONGER
        yield from self._climber.replicate(ladders, most, most_cost)

    def _see_which_lines_run(self) -> Iterator[Row]:
        """At a size far beyond the counts, which cannot vouch for a line that they never saw."""
        for ladder in self._open_ladders("lines", "size"):
            steps = (
                Step(self._measured.cost(ladder, cell, "time"), ladder, cell)
                for cell in self._measured.climbed(ladder)
            )
            limit = min(SIDE_REACH * self._budget.of_one, self._budget.left / 6)
            quick = [step for step in steps if step.cost <= limit]
            if quick and self._measured.climbed(ladder, "loops"):
                yield self._climber.trial(quick[-1], time_by_line=5 * limit)

    def _reach(self, probes: list[Probe], along: Along) -> Iterator[Row]:
        for probe in probes:
            ladders = [
                ladder
                for ladder in self._open_ladders(probe, along, all_claimed=True)
                if self._agenda.directions(ladder.algorithm, probe, all_claimed=True)
            ]
            for row in self._climber.climb(ladders, probe, self._is_within_reach):
                yield row
                orders = self._agenda.open_orders()
                if orders and all(self._agenda.finding(*each).is_outgrown for each in orders):
                    return

    def _prepare_to_count(self, row: Row) -> None:
        is_early = not self._round and row["status"] == "ok"
        if is_early and self._agenda.directions(row["algorithm"], "loops", all_claimed=True):
            self._executor.prepare_to_count(self._schema.trial_of(row))

    def _settle(self, have_all_looked: bool) -> Iterator[Row]:
        """Accept each verdict that still stands once it has been followed up.

        Growth that is seen is there. That none is seen counts only when every witness has looked.
        """
        for algorithm, claim in self._agenda.open_orders():
            while True:
                finding = self._agenda.finding(algorithm, claim)
                if not (
                    finding.is_outgrown or (have_all_looked and finding.verdict != "inconclusive")
                ):
                    break
                before = len(self._measured.rows)
                if not finding.is_outgrown:
                    # Memory has no replicates, so a cost that was paid once may have held it back.
                    yield from self._reach(["memory"], "size")
                if len(self._measured.rows) == before:
                    yield from self._follower.follow(algorithm, finding)
                if len(self._measured.rows) == before and finding.is_outgrown and not finding.where:
                    yield from self._count_sites_of(algorithm, finding.parts[0])
                if len(self._measured.rows) == before:
                    self._agenda.settle(algorithm, claim)
                    break

    def _count_sites_of(self, algorithm: str, part: Judged) -> Iterator[Row]:
        """The total has refuted a claim without them, but they may name the line."""
        if not part.rests_on_total:
            return
        probe: Probe = "bytes" if part.evidence.total.measured.nature == "memory" else "loops"
        along: Along = "size" if part.direction == (self._schema.size,) else "sides"
        ladders = self._open_ladders(probe, along, all_claimed=True)
        own = [it for it in ladders if (it.algorithm, it.direction) == (algorithm, part.direction)]

        def is_needed(step: Step) -> bool:
            is_lacking = len(self._measured.climbed(step.ladder, probe)) <= COUNTED_SIZES
            is_brief = step.cost <= min(FAR_REACH * self._budget.of_one, self._budget.left / 2)
            return self._is_worth_counting(step) or (is_lacking and is_brief)

        yield from self._climber.climb(own, probe, is_needed)

    def _open_ladders(self, probe: Probe, along: Along, all_claimed: bool = False) -> list[Ladder]:
        """Those that could settle a claim. In the first round, or if asked, all that it names."""
        ladders, agenda = [], self._agenda
        for ladder in (each for each in self._size_ladders if agenda.is_open(each.algorithm)):
            directions = agenda.directions(ladder.algorithm, probe, all_claimed or not self._round)
            # Whatever the claims, the tables show time and memory at the first sizes.
            is_for_tables = not self._round and probe in ("time", "memory")
            if along == "sides":
                ladders += self._side_ladders(ladder, directions, probe)
            elif ladder.direction in directions or (
                is_for_tables and agenda.can_take(ladder.algorithm, probe)
            ):
                ladders.append(ladder)
        return ladders

    def _side_ladders(
        self, ladder: Ladder, directions: list[Direction], probe: Probe
    ) -> list[Ladder]:
        sides = [direction for direction in directions if direction != ladder.direction]
        first_setting = next(self._experiment.cells(self._schema, [ladder.cells[0].size]))
        if not sides or ladder.cells[0] != first_setting:  # others would only repeat its ladders
            return []
        start = ladder.cells[0].with_size(self._held_size(ladder, probe not in ("time", "memory")))
        return [self._ladders.in_other_variable(ladder.algorithm, each, start) for each in sides]

    def _held_size(self, ladder: Ladder, is_for_sites: bool) -> int:
        """The largest size at which a call is still brief, so that another variable can grow."""
        key, divisor = (ladder.algorithm, is_for_sites), SITES_HELD_BELOW if is_for_sites else 1
        if key not in self._held_sizes:
            times = {
                cell.size: self._measured.at(ladder.algorithm, cell)[0]["seconds"]
                for cell in self._measured.climbed(ladder)
                if cell.size <= MOST_HELD_SIZE / divisor
            }
            brief = min(times.values(), default=0) + BRIEF * self._budget.of_one / divisor
            least = self._inputs.least_held_size / math.sqrt(divisor)
            fitting = [size for size in times if times[size] <= brief or size <= least]
            self._held_sizes[key] = max(fitting, default=ladder.cells[0].size)
        return self._held_sizes[key]
