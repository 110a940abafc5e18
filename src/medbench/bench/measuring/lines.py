"""What each line of Python costs in one call: its runs, its memory or its time."""

import gc
import threading
import tracemalloc
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from time import perf_counter, thread_time
from typing import Any

from medbench.bench.measuring import callgrind, memory
from medbench.bench.measuring.timing import Call
from medbench.bench.measuring.tracing import Place, follow, follow_own_lines, key_of, site_at
from medbench.bench.sites import Site

# The lines of one function that are followed: about a second's worth, natively or under Valgrind.
MOST_GAUGED_LINES, MOST_COUNTED_LINES = 200_000, 20_000


def runs_by_line(call: Call, own_files: Collection[str]) -> dict[str, Site]:
    runs: dict[Place, int] = defaultdict(int)

    def count(place: Any) -> None:
        runs[place] += 1

    follow(call, own_files, count, None)
    return _sites(runs, sum(runs.values()))


def bytes_by_line(call: Call, own_files: Collection[str]) -> dict[str, Site]:
    """While tracemalloc is on. The shares are of the peak, and several lines may have all of it."""
    ledger = _Ledger()
    follow(call, own_files, ledger.move_to, ledger.move_to)
    return _sites(ledger.most, ledger.peak)


class _Ledger:
    """A line holds what it allocates. What is freed is taken to be the newest that is held.

    So the lines never hold more than the call does, and one that outgrows a claim refutes it.
    """

    def __init__(self) -> None:
        self.most: dict[Place, int] = {}
        self.peak = 0
        self._held: Counter[Place] = Counter()
        self._total = 0
        self._allocations: list[tuple[Place, int]] = []
        self._place: Place | None = None
        self._before = 0

    def move_to(self, place: Place | None) -> None:
        now, highest = tracemalloc.get_traced_memory()
        if self._place:
            self._charge(self._place, now - self._before, highest - self._before)
        self._place = place
        tracemalloc.reset_peak()
        self._before = tracemalloc.get_traced_memory()[0]  # the ledger's own growth is left out

    def _charge(self, place: Place, change: int, rise: int) -> None:
        self.most[place] = max(self.most.get(place, 0), self._held[place] + rise)
        self.peak = max(self.peak, self._total + rise)
        if change > 0:
            self._hold(place, change)
        while change < 0 and self._allocations:
            owner, amount = self._allocations.pop()
            self._held[owner] -= amount
            self._total -= amount
            change += amount
            if change > 0:
                self._hold(owner, change)

    def _hold(self, place: Place, amount: int) -> None:
        self._allocations.append((place, amount))
        self._held[place] += amount
        self._total += amount


def seconds_by_line(call: Call, own_files: Collection[str]) -> dict[str, Site]:
    """Of the user's own lines. It is processor time, unless the call mostly waits.

    The time on the wall would charge a thread's work to the line that joins it too.
    """
    (processor, wall), threads = _by_own_line(call, own_files, [thread_time, perf_counter])
    waits = threads == 1 and 2 * sum(processor.values()) < sum(wall.values())
    seconds = wall if waits else processor
    return _sites(seconds, sum(seconds.values()))


def resident_by_line(call: Call, own_files: Collection[str]) -> dict[str, Site]:
    """What each of the user's own lines adds to the resident set, while the heap keeps it all.

    This sees native memory, but cannot tell one thread's from another's.
    """
    memory.resident(trimmed=True)
    (grown,), threads = _by_own_line(call, own_files, [memory.resident])
    return _sites(grown, sum(grown.values())) if threads == 1 else {}


def _by_own_line(
    call: Call, own_files: Collection[str], gauges: list[Callable[[], float]]
) -> tuple[list[dict[Place, float]], int]:
    """How far each gauge rose while each line ran, and in how many threads they ran."""
    rises: list[dict[Place, float]] = [defaultdict(float) for _ in gauges]
    last: dict[int, tuple[Place | None, list[float]]] = {}  # by thread

    def move_to(place: Place | None) -> None:
        left, readings = last.get(threading.get_ident(), (None, []))
        if left:
            for rise, gauge, before in zip(rises, gauges, readings, strict=True):
                rise[left] += gauge() - before
        last[threading.get_ident()] = place, [gauge() for gauge in gauges]

    gc.disable()  # a collection is charged to whichever line sets it off
    try:
        follow_own_lines(call, own_files, move_to, MOST_GAUGED_LINES)
    finally:
        gc.enable()
    return rises, len(last)


def count_without(call: Call, own_files: Collection[str], left_out: set[str]) -> dict[str, Site]:
    """Under Valgrind: stop counting while the lines with these keys run. Returns all that ran."""
    is_left_out: dict[Place, bool] = {}
    state = threading.local()  # Callgrind's switch is each thread's own

    def move_to(place: Place | None) -> None:
        if place and place not in is_left_out:
            is_left_out[place] = key_of(site_at(place)) in left_out
        is_off = bool(place and is_left_out[place])
        if is_off != getattr(state, "is_off", False):
            state.is_off = is_off
            callgrind.toggle_counting()

    callgrind.count(lambda: follow_own_lines(call, own_files, move_to, MOST_COUNTED_LINES))
    return _sites(dict.fromkeys(is_left_out, 1), len(is_left_out))


def _sites(values: Mapping[Place, float], total: float) -> dict[str, Site]:
    sites: dict[str, Site] = {}
    for place, value in list(values.items()):  # a thread may still be adding to them
        if value > 0 and total > 0:
            key = key_of(site := site_at(place))
            value += sites[key].value if key in sites else 0  # a comprehension shares its line
            sites[key] = site._replace(value=value, share=min(1, value / total))
    return sites
