"""What a trial is likely to take, from the trials before it on its curve."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable

from medbench.bench.schema import Row, Trial

HARNESS = 0.003  # seconds that any trial costs, for its data and scores


class Forecast:
    def __init__(self, column: str) -> None:
        self._column = column
        self._seen: dict[Trial, dict[int, float]] = defaultdict(dict)

    def add(self, row: Row) -> None:
        trial = Trial.of(row)
        self._seen[trial.curve][trial.at.n] = row.get(self._column) or 0.0

    def of(self, trial: Trial) -> float:
        """It goes on as it last grew, but at most as n²."""
        seen = sorted(pair for pair in self._seen[trial.curve].items() if pair[0] <= trial.at.n)
        if not seen:
            return 0.0
        (before, earlier), (last, latest) = seen[-2:][0], seen[-1]
        slope = (
            math.log(latest / earlier, last / before) if before < last and earlier * latest else 1
        )
        return latest * (trial.at.n / last) ** min(max(slope, 0), 2)


class Workload:
    """How much of a list of trials is done, with each weighed by its likely time."""

    def __init__(self, trials: list[Trial], clock: Callable[[], float]) -> None:
        self._clock = clock
        self._left = Counter(trial._replace(replicate=0) for trial in trials)
        self._seconds, self._total = Forecast("seconds"), len(trials)
        self._done, self._began = 0.0, 0.0

    def add(self, row: Row) -> None:
        self._began = self._began or self._clock()  # starting up says nothing about the pace
        self._left[Trial.of(row)._replace(replicate=0)] -= 1
        self._seconds.add(row)
        self._done += HARNESS + (row.get("seconds") or 0.0)

    def left(self) -> float:
        return sum(count * (HARNESS + self._seconds.of(cell)) for cell, count in self._left.items())

    def report(self) -> tuple[float, str]:
        """The share that is done, and that in words."""
        left, elapsed = self.left(), self._clock() - self._began
        words = f"{self._total - self._left.total():,}/{self._total:,} trials"
        if elapsed > 5:
            seconds = math.ceil(left * elapsed / self._done)
            words += f", about {seconds // 60}:{seconds % 60:02} left"
        return self._done / (self._done + left), words
