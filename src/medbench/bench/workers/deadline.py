"""How long one request to a worker may still take."""

from collections.abc import Callable

from medbench.bench.measuring.task import PREPARING, Failure, Stage

FROZEN = 2  # seconds; a wait that overruns by this much means that medbench itself was stopped
LEAST_SHARE = 0.1  # of a wait that always counts, so that a starved worker still times out


class Deadline:
    """The request has a share of the budget, and each of its stages has a limit of its own.

    The budget runs on the clock, except in medbench's own stages. A stage's limit leaves out the
    time in which the worker was stopped or waited for a processor.
    """

    def __init__(
        self, within: float, clock: Callable[[], float], run_delay: Callable[[], float]
    ) -> None:
        self._clock, self._run_delay = clock, run_delay
        self._budget_left, self._last_count = within, clock()
        self.was_frozen = False
        self.enter(PREPARING)

    def enter(self, stage: Stage) -> None:
        self.stage, self._stage_left = stage, stage.seconds
        self._delay: float | None = None

    @property
    def left(self) -> float:
        if self.stage.is_ours:
            return max(self._stage_left, 0)
        return max(min(self._stage_left, self._budget_left), 0)

    def count(self, planned: float, is_waiting: bool) -> None:
        """Take off a wait of at most `planned` seconds, which found no message if `is_waiting`."""
        now = self._clock()
        elapsed, self._last_count = now - self._last_count, now
        self.was_frozen |= elapsed > planned + FROZEN
        if not self.stage.is_ours:
            self._budget_left -= elapsed
        if is_waiting:
            before, self._delay = self._delay, self._run_delay()
            starved = 0 if before is None else max(0, self._delay - before)
            self._stage_left -= max(planned - starved, LEAST_SHARE * planned, 1e-3)

    def failure(self) -> Failure | None:
        if self.left > 0:
            return None
        if self._stage_left <= 0:
            reason = f"{self.stage.name} took over {self.stage.seconds:.3g} s"
        else:
            reason = f"the budget ran out during {self.stage.name}"
        return Failure(self.stage.overrun, reason)
