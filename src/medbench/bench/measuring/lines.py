"""What each line of Python costs in one call: its runs, its time or its resident memory."""

import gc
import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from operator import add
from time import perf_counter, thread_time
from typing import Any

from medbench.bench.measuring import callgrind, memory
from medbench.bench.measuring.timing import Call
from medbench.bench.measuring.tracing import (
    Place,
    follow,
    follow_own_lines,
    key_of,
    site_at,
    sites_of,
)
from medbench.bench.sites import Site

# The lines of one function that are followed. Timing one takes microseconds, and reading the
# resident set or tracing under Valgrind a hundred times as long.
MOST_TIMED_LINES, MOST_SLOW_LINES = 200_000, 5000


def runs_by_line(call: Call, own_files: Collection[str]) -> dict[str, Site]:
    runs: dict[Place, int] = defaultdict(int)

    def count(place: Any) -> None:
        runs[place] += 1

    follow(call, own_files, count, None)
    return sites_of(runs, sum(runs.values()))


def seconds_by_line(call: Call, own_files: Collection[str]) -> dict[str, Site]:
    """Of the user's own lines. It is processor time, unless the call mostly waits.

    The time on the wall would charge a thread's work to the line that joins it too.
    """
    (processor, wall), threads = _by_own_line(
        call, own_files, [thread_time, perf_counter], add, MOST_TIMED_LINES
    )
    waits = threads == 1 and 2 * sum(processor.values()) < sum(wall.values())
    seconds = wall if waits else processor
    return sites_of(_of_lines(seconds), sum(seconds.values()))


def resident_by_line(call: Call, own_files: Collection[str]) -> dict[str, Site]:
    """The most that one run of each of the user's lines adds to the resident set.

    This sees native memory, but cannot tell one thread's from another's. Runs are not summed,
    since in a loop a temporary may extend the heap while another line's result fills it.
    """
    before = memory.resident(trimmed=True)  # the heap keeps all that is freed from here on
    (grown,), threads = _by_own_line(call, own_files, [memory.resident], max, MOST_SLOW_LINES)
    return sites_of(_of_lines(grown), memory.resident() - before) if threads == 1 else {}


def _of_lines(rises: dict[Place | None, float]) -> dict[Place, float]:
    return {place: rise for place, rise in rises.copy().items() if place}


def _by_own_line(
    call: Call,
    own_files: Collection[str],
    gauges: list[Callable[[], float]],
    combine: Callable[[float, float], float],
    most_lines: int,
) -> tuple[list[dict[Place | None, float]], int]:
    """How far each gauge rose while each line ran, and in how many threads they ran.

    The place None has the rest, such as the work of a lazy result.
    """
    rises: list[dict[Place | None, float]] = [defaultdict(float) for _ in gauges]
    last: dict[int, tuple[Place | None, list[float]]] = {}  # by thread

    def move_to(place: Place | None) -> None:
        if earlier := last.get(threading.get_ident()):
            left, readings = earlier
            for rise, gauge, before in zip(rises, gauges, readings, strict=True):
                rise[left] = combine(rise[left], gauge() - before)
        last[threading.get_ident()] = place, [gauge() for gauge in gauges]

    gc.disable()  # a collection is charged to whichever line sets it off
    try:
        follow_own_lines(call, own_files, move_to, most_lines)
        move_to(None)
    finally:
        gc.enable()
    return rises, len(last)


class _Switch(threading.local):
    """Callgrind's, which is each thread's own."""

    is_off = False


def count_without(call: Call, own_files: Collection[str], left_out: set[str]) -> dict[str, Site]:
    """Under Valgrind: stop counting while the lines with these keys run. Returns all that ran.

    The tracing is counted too. Switching aside, it costs the same whichever lines are left out.
    """
    is_left_out: dict[Place, bool] = {}
    switch = _Switch()

    def move_to(place: Place | None) -> None:
        if place and place not in is_left_out:
            is_left_out[place] = key_of(site_at(place)) in left_out
        is_off = bool(place and is_left_out[place])
        if is_off != switch.is_off:
            switch.is_off = is_off
            callgrind.toggle_counting()

    callgrind.count(lambda: follow_own_lines(call, own_files, move_to, MOST_SLOW_LINES))
    return sites_of(dict.fromkeys(is_left_out, 1), len(is_left_out))
