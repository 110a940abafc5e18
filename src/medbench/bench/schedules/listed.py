"""Listed sizes: every trial is known beforehand."""

import math
from collections import Counter
from collections.abc import Iterator

from medbench.bench.forecast import Forecast
from medbench.bench.problem import seed_of
from medbench.bench.schedules.schedule import Clock, Schedule
from medbench.bench.schema import Row, Trial
from medbench.bench.study.model import Study
from medbench.bench.workers.executor import Executor

OVERHEAD = 0.003  # seconds that any trial costs, for its input and scores


class ListedSchedule(Schedule):
    def __init__(
        self,
        study: Study,
        trials: list[Trial],
        executor: Executor,
        earlier: list[Row],
        clock: Clock,
    ) -> None:
        self._executor, self._earlier, self._clock = executor, earlier, clock
        self._schema, self._trials = study.row_schema, in_running_order(study, trials)
        self._waiting = Counter(trial._replace(replicate=0) for trial in trials)
        self._seconds = Forecast(self._schema, "seconds")
        self._seconds_done = 0.0
        self._began: float | None = None

    @property
    def description(self) -> str:
        return "1 trial" if len(self._trials) == 1 else f"{len(self._trials):,} trials"

    def run(self) -> Iterator[Row]:
        for row in self._executor.run(self._trials, self._earlier):
            if self._began is None:  # starting up says nothing about the pace
                self._began = self._clock()
            self._waiting[self._schema.trial_of(row)._replace(replicate=0)] -= 1
            self._seconds.add(row)
            self._seconds_done += OVERHEAD + (row.get("seconds") or 0.0)
            yield row

    def progress(self) -> tuple[float, str]:
        """Each trial is weighed by its likely time."""
        left = sum(
            count * (OVERHEAD + self._seconds.of(trial)) for trial, count in self._waiting.items()
        )
        words = f"{len(self._trials) - self._waiting.total():,}/{len(self._trials):,} trials"
        if self._began is not None and (elapsed := self._clock() - self._began) > 5:
            minutes, seconds = divmod(math.ceil(left * elapsed / self._seconds_done), 60)
            words += f", about {minutes}:{seconds:02} left"
        return self._seconds_done / (self._seconds_done + left), words


def in_running_order(study: Study, trials: list[Trial]) -> list[Trial]:
    """Replicates outermost and algorithms shuffled, so that drift cannot pass for growth."""
    rank = {name: place for place, name in enumerate(study.experiments)}

    def place(trial: Trial) -> tuple[object, ...]:
        size_last = tuple(trial.at.values())[::-1]
        return trial.replicate, rank[trial.experiment], size_last, seed_of(study.seed, trial)

    return sorted(trials, key=place)
