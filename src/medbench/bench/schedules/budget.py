"""The time and memory that an experiment with automatic sizes may use."""

from medbench.bench.schedules.schedule import Clock
from medbench.bench.study.model import DEFAULT_BUDGET, Experiment

MEMORY_MARGIN = 0.75  # of the worker's limit, since a forecast of memory may fall short


class Budget:
    """It runs from `began`, or else from when it is started."""

    def __init__(
        self,
        experiment: Experiment,
        curves: int,
        spent: float,
        free_bytes: float,
        clock: Clock,
        began: float | None,
    ) -> None:
        self._spent, self._clock, self._began = spent, clock, began
        self.whole = experiment.budget or DEFAULT_BUDGET
        self.of_one = self.whole / curves  # each algorithm and setting has an equal part
        self.reserve = min(3.5, 0.2 * self.whole)  # for starting Python and writing the report
        self.most_bytes = min(MEMORY_MARGIN * experiment.sizing.most_bytes, free_bytes / 3)

    def start(self) -> None:
        if self._began is None:
            self._began = self._clock()

    @property
    def left(self) -> float:
        elapsed = 0 if self._began is None else self._clock() - self._began
        return self.whole - self.reserve - self._spent - elapsed
