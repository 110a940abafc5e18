"""Before a verdict that rests on growth is accepted: find its line, and see if the growth stops.

Code that works on a sample of at most 20,000 points is quadratic until then. So one call is made at
a size where it could not finish if the growth went on. If it does finish, the method has changed.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from medbench.bench.judging.finding import Finding, Judged
from medbench.bench.judging.thresholds import LOOP_TURN, MARGIN
from medbench.bench.schedules.budget import Budget
from medbench.bench.schedules.climbing import Climber, Step
from medbench.bench.schedules.ladders import Ladder, Ladders
from medbench.bench.schedules.measured_cells import PROBES, Probe
from medbench.bench.schema import Cell, Row, steps_along
from medbench.bench.sites import MEMORY, TIME, Search, search_label

# Shares of a curve's budget:
LEAP = 1 / 5  # for the call of a leap. A cap on the work is seen if the capped call is shorter.
FAR_COUNT = 1 / 8  # for one count of a term that is too faint to leap after
SEARCH = 1 / 4
TELLING = {
    TIME: 0.1,
    MEMORY: 2**23,
}  # seconds or bytes of a call, beside which tracing it is little
OVERSHOOT = 4  # a leap should need this many times its time, so that half its size needs it all

Cost = Callable[[float], float]  # the least that a term costs at a size, if it goes on


class Follower:
    def __init__(self, climber: Climber, ladders: Ladders, budget: Budget) -> None:
        self._climber, self._measured = climber, climber.measured
        self._ladders, self._budget = ladders, budget

    def follow(self, algorithm: str, finding: Finding) -> Iterator[Row]:
        """The trials of the next thing to be done about a finding, if anything is."""
        before = len(self._measured.rows)
        for part in finding.parts[:1] if finding.verdict == "refuted" else finding.parts:
            first = part.evidence.total.cells.iloc[0]
            ladder = self._ladders.through(algorithm, part.direction, self._measured.cell_of(first))
            tasks = [self._confirm, self._leap]
            if part.ground == "outgrows" and not finding.where:
                tasks.insert(1, self._search)  # before a leap ends the worker
            for task in tasks:
                yield from task(part, ladder)
                if len(self._measured.rows) > before:
                    return

    def _confirm(self, part: Judged, ladder: Ladder) -> Iterator[Row]:
        """A lone time may have been slowed. A faint term is counted as far as it can be."""
        if part.rests_on_total and part.evidence.total.measured.nature == "time":
            yield from self._climber.replicate([ladder], 2, self._budget.left / 4)
        elif part.terms and not (self._has_leapt(ladder) or self._leap_cell(part, ladder)):
            tally = part.terms[0].tally
            if probe := PROBES.get(tally.witness):
                first = self._measured.cell_of(tally.cells.iloc[0])
                counted = self._ladders.through(ladder.algorithm, ladder.direction, first)
                limit = min(FAR_COUNT * self._budget.of_one, self._budget.left / 4)
                yield from self._climber.climb([counted], probe, lambda step: step.cost <= limit)

    def _search(self, part: Judged, ladder: Ladder) -> Iterator[Row]:
        """For the line of its most telling loop, and failing that for the line of its total."""
        own = (row for row in self._measured.rows if row["algorithm"] == ladder.algorithm)
        label = partial(search_label, direction=part.direction, degree=part.degree)
        labels = (row["line_search"] for row in own if row.get("line_search"))
        done = {each.removesuffix(label("")) for each in labels if each.endswith(label(""))}
        loop = next((term for term in part.terms if term.tally.witness == "loops"), None)
        total = part.evidence.total
        key: str = total.measured.nature
        if loop and done <= TELLING.keys():
            key, cells = loop.key, loop.tally.cells
            place = _first_steep(loop.tally.sizes, loop.values, part.degree, least=0)
        elif part.rests_on_total and key in TELLING.keys() - done:
            cells, place = total.cells, _first_steep(*total.levels, part.degree, TELLING[key])
        else:
            return
        smaller, larger = (self._measured.cell_of(cells.iloc[at]) for at in (place - 1, place))
        cost = self._measured.cost(ladder, larger, "time")
        if 3 * cost < self._budget.left:
            growth = steps_along(ladder.direction, larger) / steps_along(ladder.direction, smaller)
            search = Search(key, label(key), smaller, growth**part.degree)
            within = min(SEARCH * self._budget.of_one + 2 * cost, self._budget.left - cost)
            yield self._climber.trial(Step(cost, ladder, larger), search=search, searching=within)

    def _leap(self, part: Judged, ladder: Ladder) -> Iterator[Row]:
        if not (cell := self._leap_cell(part, ladder)):
            return
        probe: Probe = "memory" if part.evidence.total.measured.nature == "memory" else "time"
        seconds, most_bytes = self._leap_seconds(part), self._budget.most_bytes
        step = Step(seconds, ladder, cell, probe)
        yield (row := self._climber.trial(step, leap=seconds, most_bytes=most_bytes))
        below = ladder.cells[ladder.cells.index(cell) - 1]
        if row["status"] == "ok" and not self._measured.at(ladder.algorithm, below, probe):
            yield self._climber.trial(step._replace(cell=below))  # for the latest slope

    def _has_leapt(self, ladder: Ladder) -> bool:
        """And been cut off, so that the growth is known to go on."""
        rows = (row for at in ladder.cells for row in self._measured.at(ladder.algorithm, at))
        return any(row.get("leap_outcome") == "cut off" for row in rows)

    def _leap_seconds(self, part: Judged) -> float:
        """If it finishes, there must be time for half the size too, and for their memory."""
        calls = 4 if part.evidence.total.measured.nature == "memory" else 2
        return min(LEAP * self._budget.of_one, self._budget.left / calls)

    def _leap_cell(self, part: Judged, ladder: Ladder) -> Cell | None:
        """Far enough for all the growth that was seen, or failing that for the total's."""
        total, seconds = part.evidence.total, self._leap_seconds(part)
        climbed = self._measured.climbed(ladder)
        beyond = ladder.cells[ladder.cells.index(climbed[-1]) + 1 :]
        has_failed = any(self._measured.at(ladder.algorithm, cell) for cell in beyond)
        if has_failed or seconds < self._measured.least(ladder.algorithm, climbed[-1], "seconds"):
            return None
        is_memory = total.measured.nature == "memory"
        target = self._budget.most_bytes if is_memory else OVERSHOOT * seconds
        of_total: list[Cost] = []
        if part.rests_on_total:
            unit = LOOP_TURN if total.measured.nature == "count" else 1
            of_total.append(lambda size: unit * float(total.growth.predict(size)))
        for costs in ([*of_total, *(term.least_cost for term in part.terms[:1])], of_total):
            for cell in beyond if costs else ():
                size = steps_along(ladder.direction, cell)
                if min(cost(size) for cost in costs) >= target or cell == beyond[-1]:
                    if self._rest_fits(ladder, cell, seconds):
                        return cell
                    break
        return None

    def _rest_fits(self, ladder: Ladder, cell: Cell, seconds: float) -> bool:
        """Whether the call could finish at all, were its time and memory linear in its input."""

        def volume(at: Cell) -> float:
            return math.prod(at[name] for name in set(ladder.direction))

        def scaled(column: str) -> float:
            return volume(cell) * min(
                self._measured.least(ladder.algorithm, at, column) / volume(at)
                for at in self._measured.climbed(ladder)
            )

        return scaled("timing_spent") <= seconds and scaled("footprint") <= self._budget.most_bytes


def _first_steep(sizes: np.ndarray, values: np.ndarray, degree: float, least: float) -> int:
    """The quickest step to search in: the first of the steep ones that end the curve."""
    place, steep = len(values) - 1, np.diff(np.log(sizes)) * (degree + 3 * MARGIN)
    while place > 1 and values[place - 1] >= least and values[place - 2] > 0:
        if np.log(values[place - 1] / values[place - 2]) < steep[place - 2]:
            break
        place -= 1
    return place
