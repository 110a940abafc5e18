"""`sizes = "auto"`: choose each trial from the rows so far, within a budget of time and memory.

Every choice follows from the rows and the clock, so a resumed run takes up where it stopped.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from medbench.bench.judging.finding import FEWEST_SIZES
from medbench.bench.judging.orders import SUPPORT_MARGIN
from medbench.bench.plan import DEFAULT_BUDGET, Plan
from medbench.bench.schema import LARGEST, MEASURES, Cell, Row, Trial
from medbench.bench.study.order import Direction
from medbench.bench.workers.local import Allowance, LocalExecutor
from medbench.clustering.datasets.dataset import Dataset
from medbench.clustering.datasets.instance import width
from medbench.clustering.kernels.memory import available_bytes

FIRST_N = 16  # small enough to show the fixed cost
HELD_N = 1024  # the least at which to sweep k or d; code may also fail below it for want of points
APART = {"k": 16, "d": 4}  # times below n; the papers' formulas are meant for k far below it
WIDEST = 1024  # k or d
MOST_BYTES = 2**32
COUNTING_SHARE = 0.35  # of the budget
VALGRIND_SLOWS = 60  # times, until a count shows better


class Ladder(NamedTuple):
    algorithm: str
    direction: Direction
    cells: list[Cell]  # each doubles the last


class AdaptiveSchedule:
    """One experiment. `settled` says whether some rows already refute all its claims."""

    def __init__(
        self,
        plan: Plan,
        name: str,
        sweep: LocalExecutor,
        earlier: list[Row],
        clock: Callable[[], float],
        began: float,
        settled: Callable[[list[Row]], bool],
    ) -> None:
        self._name, self._sweep, self._settled = name, sweep, settled
        self._clock = clock
        self._experiment = plan.study.experiments[name]
        self._source = plan.sources[self._experiment.data]
        self._rows = [row for row in earlier if row["experiment"] == name]
        self._at: dict[tuple[str, Cell], list[Row]] = defaultdict(list)
        for row in self._rows:
            self._at[row["algorithm"], Trial.of(row).at].append(row)
        self._began = began - sum(row.get("spent", 0) for row in self._rows)
        # Starting up and writing the report come out of the budget too.
        budget = self._experiment.budget or DEFAULT_BUDGET
        self._budget = budget - min(3.5, 0.3 * budget)
        self._room = min(MOST_BYTES, available_bytes() // 3)
        self._claims = plan.study.claims_on(name)
        self._directions = plan.directions(name)
        self._main = [
            self._ladder(algorithm, ("n",), at._replace(n=_power_of_two(max(FIRST_N, 4 * at.k))))
            for algorithm in self._experiment.algorithms
            for at in self._experiment.cells([0])
        ]
        self._unit = self._budget / len(self._main) / 100  # a cheap trial
        self.endings: list[str] = []

    def report(self) -> tuple[float, str]:
        """The share that is done, and that in words."""
        return (
            1 - self._left / self._budget,
            f"{len(self._rows):,} trials, at most {max(self._left, 0):.0f} s left",
        )

    @property
    def _left(self) -> float:
        return self._budget - (self._clock() - self._began)

    def run(self) -> Iterator[Row]:
        for algorithm, _, cells in self._main if self._experiment.instructions else ():
            self._sweep.prepare_to_count(Trial(self._name, algorithm, cells[0], 0))
        yield from self._climb(self._main, lambda cost: cost <= self._unit)
        sides = [side for main in self._main for side in self._sides(main, self._held_n(main))]
        limit = 3 * self._unit * len(self._main) / max(1, len(sides))
        yield from self._climb(sides, lambda cost: cost <= limit)
        suspects = list(filter(self._outgrows, sides))
        yield from self._climb(suspects, lambda cost: cost <= 10 * self._unit / len(suspects))
        for side in sides:  # whether its growth in k comes with growth in n
            if side.direction == ("k",) and (climbed := self._climbed(side)):
                halved = climbed[-1]._replace(n=climbed[-1].n // 2)
                yield from self._climb(
                    [Ladder(side.algorithm, ("n", "k"), [halved])], lambda _: True
                )
        yield from self._replicate(2)
        yield from self._count()
        # Looking after every size is repeated testing, so one refutation does not end it.
        was_refuted, refuted = self._is_refuted(), False
        for row in self._climb(self._main, self._leaves_room):
            yield row
            is_refuted = self._is_refuted()
            if refuted := was_refuted and is_refuted:
                break
            was_refuted = is_refuted
        # The first call at a size pays for new pages, so it takes three to show the noise.
        replicates = self._experiment.replicates
        yield from self._replicate(min(3, replicates) if refuted else replicates)
        endings = ["every claim was refuted"] if refuted else map(self._ending, self._main)
        self.endings = list(dict.fromkeys(endings))

    def _ladder(self, algorithm: str, direction: Direction, at: Cell) -> Ladder:
        is_fixed = isinstance(self._source, Dataset)
        most = dict.fromkeys(direction, WIDEST)
        most["n"] = len(self._source.values) if isinstance(self._source, Dataset) else LARGEST
        most |= {"d": min(WIDEST, width(self._source))} if is_fixed else {}
        cells = []
        for step in range(30):
            cell = at._replace(**{name: getattr(at, name) << step for name in direction})
            fits = all(getattr(cell, name) <= most[name] for name in {"n", *direction})
            if not fits or any(getattr(cell, v) * APART[v] > cell.n for v in direction if v != "n"):
                break
            cells.append(cell)
        if is_fixed and direction == ("n",):  # it ends on the whole file
            sizes = {max(at.k, most["n"] >> step) for step in range(max(1, len(cells)))}
            cells = [at._replace(n=n) for n in sorted(sizes)]
        return Ladder(algorithm, direction, cells)

    def _sides(self, main: Ladder, held: int) -> Iterator[Ladder]:
        first = main.cells[0]
        if first == next(self._experiment.cells([first.n])):  # the others would only repeat them
            for direction in self._directions:
                n = (
                    _power_of_two(APART["k"] * max(first.k, first.d or 0))
                    if "n" in direction
                    else held
                )
                if direction != ("n",):
                    yield self._ladder(main.algorithm, direction, first._replace(n=n))

    def _held_n(self, main: Ladder) -> int:
        """The largest n at which the work is still brief, so that k or d has room to grow."""
        times = {at.n: self._seconds(main.algorithm, at) for at in self._climbed(main)}
        brief = min(times.values(), default=0) + self._unit / 40
        fitting = [n for n in times if times[n] <= brief or n <= HELD_N]
        return max([n for n in fitting if n <= 2 * APART["k"] * WIDEST], default=main.cells[0].n)

    def _good(self, algorithm: str, at: Cell) -> list[Row]:
        rows = self._at.get((algorithm, at), [])
        return rows if all(row["status"] == "ok" for row in rows) else []

    def _seconds(self, algorithm: str, at: Cell, column: str = "seconds") -> float:
        return min(row.get(column) or 0 for row in self._good(algorithm, at))

    def _climbed(self, ladder: Ladder) -> list[Cell]:
        return [at for at in ladder.cells if self._good(ladder.algorithm, at)]

    def _expected(self, ladder: Ladder, column: str) -> float:
        """At the next step. It at least doubles, as the data does."""
        basis = "seconds" if column == "timing_spent" else column
        last = self._climbed(ladder)[-2:]
        if not last:
            return 0.0
        before, latest = (self._seconds(ladder.algorithm, at, basis) for at in (last[0], last[-1]))
        # The very first trial also paid for starting the worker.
        base = self._seconds(ladder.algorithm, last[-1], column if len(last) > 1 else basis)
        return base * min(max(2, latest / (before or 1)), 16)

    def _obstacle(self, ladder: Ladder) -> str | None:
        for at in ladder.cells:
            if not (rows := self._at.get((ladder.algorithm, at))):
                needs = self._expected(ladder, "footprint")
                return "the next size would take too much memory" if needs > self._room else None
            for row in rows:
                too_small = (
                    row["status"] == "error" and at.n < HELD_N and ladder.direction == ("n",)
                )
                if row["status"] != "ok" and not too_small:
                    return f"a trial at n = {at.n:,} did not finish"
        return (
            "the data has no more rows"
            if isinstance(self._source, Dataset)
            else "n is at its limit"
        )

    def _ending(self, ladder: Ladder) -> str:
        return self._obstacle(ladder) or "the next size would not fit in the budget"

    def _climb(self, ladders: list[Ladder], affordable: Callable[[float], bool]) -> Iterator[Row]:
        """Always the cheapest next step, so that all the ladders reach about the same time."""
        while climbing := [ladder for ladder in ladders if not self._obstacle(ladder)]:
            ladder = min(climbing, key=lambda each: self._expected(each, "timing_spent"))
            cost = self._expected(ladder, "timing_spent")
            if self._rows and not (affordable(cost) and cost < self._left):
                return
            at = next(at for at in ladder.cells if (ladder.algorithm, at) not in self._at)
            yield self._trial(ladder.algorithm, at, self._weighs(ladder))

    def _outgrows(self, ladder: Ladder) -> bool:
        """Whether its last step was steeper than claimed, which one or two more would confirm."""
        times = [self._seconds(ladder.algorithm, at) for at in self._climbed(ladder)[-2:]]
        degrees = [
            claim.formula.degree(ladder.direction)
            for claim in self._claims
            if claim.formula and ladder.direction in claim.formula.directions
        ]
        return (
            len(times) == 2
            and math.log2(times[1] / times[0]) > min(degrees, default=math.inf) + SUPPORT_MARGIN
        )

    def _leaves_room(self, cost: float) -> bool:
        """For a second replicate of this step, and of every other."""
        once = [key for key, rows in self._at.items() if len(rows) == 1 and self._good(*key)]
        return 2 * cost + sum(self._seconds(*key, "timing_spent") for key in once) < self._left

    def _replicate(self, count: int) -> Iterator[Row]:
        """Round after round over all the sizes, so that drift cannot pass for growth."""
        for done in range(1, count):
            for key in [key for key, rows in self._at.items() if len(rows) == done]:
                if self._good(*key) and 1.1 * self._seconds(*key, "timing_spent") < self._left:
                    yield self._trial(*key)

    def _count(self) -> Iterator[Row]:
        """One more replicate of the smaller sizes, with its instructions counted."""
        mains = [main for main in self._main if self._sweep.can_count(main.algorithm)]
        sides = [
            side for main in mains for side in self._sides(main, min(HELD_N, self._held_n(main)))
        ]
        counted = [row for row in self._rows if "instructions" in row]
        end = self._left - COUNTING_SHARE * self._budget + sum(row["spent"] for row in counted)
        ladders = [*mains, *sides] if self._experiment.instructions else []
        while steps := [step for ladder in ladders if (step := self._next_count(ladder))]:
            cost, algorithm, at = min(steps, key=lambda step: step[0])
            if cost > self._left - end:
                break
            yield (row := self._trial(algorithm, at, counting=self._left - end + 3 * self._unit))
            if "instructions" not in row:
                ladders = [ladder for ladder in ladders if ladder.algorithm != algorithm]
        self._sweep.stop_counting()

    def _next_count(self, ladder: Ladder) -> tuple[float, str, Cell] | None:
        """The next cell to count, and the seconds needed for the ladder to say anything new."""
        done = []
        for at in ladder.cells:
            rows = self._at.get((ladder.algorithm, at), [])
            if counted := [row for row in rows if "instructions" in row]:
                done.append(counted[0])
            elif all(row["status"] == "ok" for row in rows):
                break
        else:
            return None
        if not rows and not (done and ladder.direction != ("n",)):
            return None
        if len(done) > 1:  # the very first count also paid for starting Valgrind
            cost = done[-1]["spent"] * max(1.5, done[-1]["instructions"] / done[-2]["instructions"])
        else:
            cost = VALGRIND_SLOWS * (rows or done)[0]["seconds"]
        return cost * max(1, FEWEST_SIZES + 1 - len(done)), ladder.algorithm, at

    def _is_refuted(self) -> bool:
        """Not on brief calls alone: code may change its method at a size not yet reached."""
        tops = [
            self._seconds(main.algorithm, cells[-1]) if (cells := self._climbed(main)) else 0
            for main in self._main
            if not self._obstacle(main)
        ]
        return min(tops, default=math.inf) > self._unit and self._settled(self._rows)

    def _weighs(self, ladder: Ladder) -> bool:
        """Tracing memory slows Python code twentyfold, so it stops once it has grown dear."""
        claims = [claim for claim in self._claims if MEASURES[claim.measure].nature == "memory"]
        wanted = (
            ladder.direction == ("n",)
            or not self._claims
            or any(set(ladder.direction) <= claim.swept for claim in claims)
        )
        last = [
            self._at[ladder.algorithm, at][0]
            for at in self._climbed(ladder)[-1:]
            if at != ladder.cells[0]
        ]
        cheap = all(
            "peak_bytes" in row
            and row["spent"] - row["timing_spent"] < self._unit * (2 if claims else 0.3)
            for row in last
        )
        return self._experiment.memory and wanted and cheap

    def _trial(self, algorithm: str, at: Cell, weighs: bool = False, counting: float = 0) -> Row:
        replicate = len(self._at[algorithm, at])
        allowance = Allowance(
            timing=max(self._left, 0) + 0.1 * self._budget if self._rows else math.inf,
            weighing=max(min(10 * self._unit, self._left), 0) * weighs,
            counting=counting,
            patience=self._unit / 4,
        )
        row = self._sweep.measure(Trial(self._name, algorithm, at, replicate), allowance)
        self._rows.append(row)
        self._at[algorithm, at].append(row)
        return row


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
