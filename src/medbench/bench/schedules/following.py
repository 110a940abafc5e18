"""Before a verdict that rests on growth is accepted: find its line, and see if the growth stops.

Code that works on a sample of at most 20,000 points is quadratic until then. So one call is made at
a size where it could not finish if the growth went on. If it does finish, the method has changed.
If it does not, the cap may lie further on, where it shows in the size of the sample alone.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from medbench.bench.judging.evidence import Term
from medbench.bench.judging.finding import Finding, Judged
from medbench.bench.judging.terms import RIVAL
from medbench.bench.judging.thresholds import LEAST_SPAN, MARGIN
from medbench.bench.schedules.budget import Budget
from medbench.bench.schedules.climbing import Climber, Step
from medbench.bench.schedules.ladders import Ladder, Ladders
from medbench.bench.schedules.measured_cells import LEAST_GROWTH, PROBES, Probe, is_leap_out_of_time
from medbench.bench.schema import Cell, Row, lead_of, steps_along
from medbench.bench.sites import (
    MEMORY,
    TIME,
    CapSearch,
    Search,
    Site,
    direction_label,
    search_label,
)

# Shares of a curve's budget:
LEAP = 1 / 5  # for the call of a leap. A cap on the work is seen if the capped call is shorter.
FAR_COUNT = 1 / 8  # for one count of a term that is too faint to leap after
SEARCH = 1 / 2
CAP_SEARCH = 1 / 50  # its calls end where the culprit's work begins

# The seconds or bytes of a call beside which tracing it is little.
TELLING = {TIME: 0.1, MEMORY: 2**23}
FEW_TURNS = 300  # an excess below this may be moved by the tracing itself
OVERSHOOT = 1.5  # a leap should need this many times its time, since a forecast may be too high
WIDER = 4  # times the held size, where that is what keeps another variable from growing on

FollowUp = Callable[[Judged, Ladder], Iterator[Row]]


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
            follow_ups: list[FollowUp] = [self._confirm, self._widen, self._leap]
            if part.ground == "outgrows" and not finding.where:
                follow_ups.insert(2, self._search)  # before a leap ends the worker
            if finding.culprit and finding.culprit.site.line:
                follow_ups.append(partial(self._seek_cap, finding.culprit.site))
            for follow_up in follow_ups:
                yield from follow_up(part, ladder)
                if len(self._measured.rows) > before:
                    return

    def _confirm(self, part: Judged, ladder: Ladder) -> Iterator[Row]:
        """A lone time may have been slowed. What no leap can follow is followed step by step."""
        if part.rests_on_total and part.evidence.total.measured.nature == "time":
            yield from self._climber.replicate([ladder], 2, self._budget.left / 4)
        if self._was_cut_off(ladder) or self._leap_cell(part, ladder):
            return
        if part.rests_on_total:
            yield from islice(self._climb_far(ladder, _probe_of_total(part)), 1)
        elif part.terms and (probe := PROBES.get(part.terms[0].tally.witness)):
            first = self._measured.cell_of(part.terms[0].tally.cells.iloc[0])
            counted = self._ladders.through(ladder.algorithm, ladder.direction, first)
            yield from islice(self._climb_far(counted, probe), 1)

    def _widen(self, part: Judged, ladder: Ladder) -> Iterator[Row]:
        """d stays below n, so at a small n it may end just before its growth does."""
        wider = ladder.cells[0].with_size(WIDER * ladder.cells[0].size)
        other = self._ladders.through(ladder.algorithm, ladder.direction, wider)
        has_ended = self._measured.is_ok(ladder.algorithm, ladder.cells[-1])
        if part.ground == "outgrows" and has_ended and len(other.cells) > len(ladder.cells):
            yield from self._climb_far(other, _probe_of_total(part))

    def _climb_far(self, ladder: Ladder, probe: Probe) -> Iterator[Row]:
        limit = min(FAR_COUNT * self._budget.of_one, self._budget.left / 4)
        yield from self._climber.climb([ladder], probe, lambda step: step.cost <= limit)

    def _search(self, part: Judged, ladder: Ladder) -> Iterator[Row]:
        """For the line of a loop that shows early, and failing that for the line of its total."""
        label = partial(search_label, direction=part.direction, degree=part.degree)
        sought = self._sought(ladder.algorithm, "line_search")
        loops = [term for term in part.terms if term.tally.witness == "loops"]
        total = part.evidence.total
        key: str = total.measured.nature
        if loops and sought.isdisjoint(map(label, loops[0].tally.sites)):
            places = [_first_telling_count(loop, part.degree) for loop in loops]
            loop = loops[places.index(place := min(places))]
            key, cells = loop.key, loop.tally.cells
        elif part.total_is_steep and key in TELLING and label(key) not in sought:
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
        probe = _probe_of_total(part)
        seconds, most_bytes = self._leap_seconds(part), self._budget.most_bytes
        step = Step(seconds, ladder, cell, probe)
        yield (row := self._climber.trial(step, leap=seconds, most_bytes=most_bytes))
        if row["status"] == "ok":
            yield from self._go_on(step, row)

    def _go_on(self, leap: Step, row: Row) -> Iterator[Row]:
        """The sizes that it passed over, and enough beyond it to judge them alone, if as quick."""
        size = partial(steps_along, leap.ladder.direction)

        def is_needed(step: Step) -> bool:
            is_quick = step.cost <= OVERSHOOT * LEAST_GROWTH * row["spent"]
            return is_quick and size(step.cell) <= LEAST_SPAN * size(leap.cell)

        yield from self._climber.climb([leap.ladder], leap.probe, is_needed)

    def _seek_cap(self, site: Site, part: Judged, ladder: Ladder) -> Iterator[Row]:
        """Beyond the sizes at which the growth is known to go on."""
        label, lead = direction_label(part.direction), lead_of(part.direction)
        if self._budget.left <= 0 or label in self._sought(ladder.algorithm, "cap_search"):
            return
        known = sum(cell[lead] < part.seen_to for cell in ladder.cells)  # as a place
        if part.total_is_steep:
            for place, cell in enumerate(ladder.cells):
                if any(map(is_leap_out_of_time, self._measured.at(ladder.algorithm, cell))):
                    known = max(known, place - 1)  # capped at a quarter, it would have finished
        search = CapSearch(site, part.direction, ladder.cells[max(known - 2, 0) :])
        within = min(CAP_SEARCH * self._budget.of_one, self._budget.left)
        step = Step(within, ladder, ladder.cells[0])
        yield self._climber.trial(step, cap_search=search, searching=within)

    def _sought(self, algorithm: str, column: str) -> set[str | None]:
        """The labels of the searches that have been made."""
        return {row.get(column) for row in self._measured.rows if row["algorithm"] == algorithm}

    def _was_cut_off(self, ladder: Ladder) -> bool:
        """In a leap, so that the growth is known to go on."""
        rows = (row for at in ladder.cells for row in self._measured.at(ladder.algorithm, at))
        return any(row.get("leap_outcome") == "cut off" for row in rows)

    def _leap_seconds(self, part: Judged) -> float:
        """If it finishes, there must be time for half the size too, and for their memory."""
        calls = 4 if part.evidence.total.measured.nature == "memory" else 2
        return min(LEAP * self._budget.of_one, self._budget.left / calls)

    def _leap_cell(self, part: Judged, ladder: Ladder) -> Cell | None:
        """The nearest that could not finish. Further on, even work in capped blocks would not."""
        total, seconds = part.evidence.total, self._leap_seconds(part)
        climbed = self._measured.climbed(ladder)
        beyond = ladder.cells[ladder.cells.index(climbed[-1]) + 1 :]
        has_failed = any(self._measured.at(ladder.algorithm, cell) for cell in beyond)
        last_seconds = self._measured.least(ladder.algorithm, climbed[-1], "seconds")
        rests_on_growth = part.rests_on_total or part.terms
        if not (beyond and rests_on_growth) or has_failed or seconds < last_seconds:
            return None
        top = steps_along(ladder.direction, climbed[-1])
        exponent = max([total.growth.exponent, *(term.exponent for term in part.terms[:1])])

        def is_out_of_reach(cell: Cell) -> bool:
            size = steps_along(ladder.direction, cell)
            if total.measured.nature == "memory":
                forecast, limit = float(total.growth.predict(size)), self._budget.most_bytes
            else:
                forecast, limit = last_seconds * (size / top) ** exponent, OVERSHOOT * seconds
            return (forecast if part.total_is_steep else part.terms[0].least_cost(size)) >= limit

        cell = next(filter(is_out_of_reach, beyond), beyond[-1])
        return cell if self._rest_fits(ladder, cell, seconds, part.outgrown_degree) else None

    def _rest_fits(self, ladder: Ladder, cell: Cell, seconds: float, exponent: float) -> bool:
        """Whether the call could finish at all, were its time and memory to grow no faster."""
        direction = ladder.direction

        def scaled(column: str) -> float:
            return min(
                self._measured.least(ladder.algorithm, at, column)
                * (steps_along(direction, cell) / steps_along(direction, at)) ** max(exponent, 1)
                for at in self._measured.climbed(ladder)
            )

        return scaled("timing_spent") <= seconds and scaled("footprint") <= self._budget.most_bytes


def _probe_of_total(part: Judged) -> Probe:
    return "memory" if part.evidence.total.measured.nature == "memory" else "time"


def _first_telling_count(loop: Term, degree: float) -> int:
    """Counts repeat exactly, so the loop's excess need not yet be a large part of it."""
    sizes, values = loop.tally.sizes, loop.values
    excess = values[1:] - (sizes[1:] / sizes[:-1]) ** degree * values[:-1]
    return 1 + _first_steep(sizes[1:], excess, degree, FEW_TURNS)


def _first_steep(sizes: np.ndarray, values: np.ndarray, degree: float, least: float) -> int:
    """The quickest step to search in: the first of the steep ones that end the curve."""
    slope = degree + (MARGIN + RIVAL) / 2  # clear of the margin, and within the rival's reach
    place, steep = len(values) - 1, slope * np.diff(np.log(sizes))
    while place > 1 and values[place - 1] >= least and values[place - 2] > 0:
        rise = np.log(values[place - 1] / values[place - 2])
        is_jump = rise > 2 * np.log(values[-1] / values[-2])  # its line may not run before it
        if rise < steep[place - 2] or is_jump:
            break
        place -= 1
    return place
