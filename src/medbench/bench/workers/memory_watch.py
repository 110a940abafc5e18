"""Notice a worker that takes too much memory, before the machine does."""

from collections.abc import Callable
from contextlib import suppress

import psutil

from medbench.bench.free_memory import free_bytes

FASTEST_FILL = 2e10  # bytes a second; one core that zeroes huge pages reaches about half of this
SHORTEST_WAIT, LONGEST_WAIT = 0.002, 0.2  # seconds between looks
SPARE = 0.1  # of the machine's free memory, which a worker may not take


class MemoryWatch:
    """It looks as often as is needed to catch the fastest growth short of the limit.

    A limit on address space would be exact, but it fails programs that reserve far more than they
    touch, such as Java's and Go's, and it does not add up a family of processes.
    """

    def __init__(self, reaper_pid: int, clock: Callable[[], float]) -> None:
        self._pid, self._clock, self._next_look = reaper_pid, clock, 0.0

    @property
    def wait(self) -> float:
        """Seconds until the next look is due."""
        return max(SHORTEST_WAIT, self._next_look - self._clock())

    def broken_limit(self, most_bytes: float) -> float | None:
        """The limit, if the worker and its children have reached it."""
        if self._clock() < self._next_look:
            return None
        try:
            family = psutil.Process(self._pid).children(recursive=True)
        except psutil.Error:
            family = []
        used = _total(family, lambda process: process.memory_info().rss)
        limit = min(most_bytes, (1 - SPARE) * (used + free_bytes()))
        last_safe = limit - min(FASTEST_FILL * SHORTEST_WAIT, 0.1 * limit)
        if used > last_safe and len(family) > 1:  # forked children share most of their pages
            used = _total(family, _share_of_pages)
        if used > last_safe:
            return limit
        self._next_look = self._clock() + min((last_safe - used) / FASTEST_FILL, LONGEST_WAIT)
        return None


def _share_of_pages(process: psutil.Process) -> int:
    memory = process.memory_full_info()
    return getattr(memory, "pss", memory.rss)


def _total(family: list[psutil.Process], bytes_of: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in family:
        with suppress(psutil.Error):  # it may just have ended
            total += bytes_of(process)
    return total
