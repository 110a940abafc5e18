"""The memory of each line of Python, in one call: what it takes at once, and what it piles up."""

import dis
import sys
import tracemalloc
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import takewhile
from types import CodeType

from medbench.bench.measuring import tracing
from medbench.bench.measuring.timing import Call
from medbench.bench.measuring.tracing import Place, Scope, follow, key_of, site_at, sites_of
from medbench.bench.sites import Site

FRAMES = 32  # that tracemalloc keeps of each block, to reach the user's line from a library's
LEAST_PILE = 1024  # bytes that are worth listing the blocks for, which is slow
NEXT_PILE = 4  # times its last pile, for a function or a loop that ends again and again
MONITOR = 4  # an id for sys.monitoring that is not set aside for a debugger or a profiler
Loop = tuple[CodeType, int]  # with the offset of its instruction


def bytes_by_line(call: Call, own_files: Collection[str]) -> dict[str, Site]:
    """While tracemalloc is on. No site exceeds the peak, and several may have all of it."""
    watch = _Watch()
    with _monitoring(watch.on_branch):
        follow(call, own_files, watch.on_line, watch.on_return)
    sites = sites_of(watch.rises, watch.peak)
    lines = {(s.code.co_filename, at): site_at((s, at)).line for s, at in watch.rises if s.is_own}
    for snapshot, grown in watch.snapshots:
        for site, held in _held(snapshot, lines).items():
            key, held = f"held {key_of(site)}", min(held, grown)  # a resized input is not new
            if held > (sites[key].value if key in sites else 0):
                sites[key] = site._replace(value=held, share=min(1, held / watch.peak))
    return sites


@contextmanager
def _monitoring(on_branch: Callable[[CodeType, int, int], object]) -> Iterator[None]:
    """Tracing lines does not show the end of a comprehension, but the branch out of it does."""
    sys.monitoring.use_tool_id(MONITOR, "medbench")
    try:
        sys.monitoring.register_callback(MONITOR, sys.monitoring.events.BRANCH_RIGHT, on_branch)
        yield
    finally:
        sys.monitoring.free_tool_id(MONITOR)


class _Watch:
    """Only lines that run repeatedly make piles. One is at its highest when the code moves on.

    So the blocks are listed when a line of the user's first runs, and when a `for` loop or a
    function of theirs ends.
    """

    def __init__(self) -> None:
        self.rises: dict[Place, int] = {}  # the most in any one run of a line
        self.snapshots: list[tuple[tracemalloc.Snapshot, int]] = []  # with the call's bytes then
        self.peak = 1
        self._place: Place | None = None
        self._before = self._grown = 0  # traced as the line began; the call's part of that
        self._unlisted = 0  # piled up since the blocks were last listed
        self._at_entry: dict[Scope, int] = {}
        self._listed_piles: dict[Scope | Loop, int] = {}  # the last that each ended with
        self._loops: dict[CodeType, set[int]] = {}  # their offsets

    def on_line(self, place: Place | None) -> None:
        self._end_line()
        if place and place[0].is_own:
            self._at_entry.setdefault(place[0], self._grown)
            if place not in self.rises:
                self._find_loops(place[0].code)
                self._list_blocks()
        self._begin_line(place)

    def on_return(self, caller: Place | None) -> None:
        self._end_line()
        if self._place and (scope := self._place[0]).is_own:
            self._note_pile(scope, self._grown - self._at_entry.pop(scope, self._grown))
        self._begin_line(caller)

    def on_branch(self, code: CodeType, offset: int, _destination: int) -> None:
        if offset in self._loops[code]:
            self._end_line()
            self._note_pile((code, offset), self._unlisted)
            self._begin_line(self._place)

    def _find_loops(self, code: CodeType) -> None:
        if code not in self._loops:
            instructions = dis.get_instructions(code)
            self._loops[code] = {each.offset for each in instructions if each.opname == "FOR_ITER"}
            sys.monitoring.set_local_events(MONITOR, code, sys.monitoring.events.BRANCH_RIGHT)

    def _note_pile(self, owner: Scope | Loop, pile: int) -> None:
        if pile > max(LEAST_PILE, NEXT_PILE * self._listed_piles.get(owner, 0)):
            self._listed_piles[owner] = pile
            self._list_blocks()

    def _list_blocks(self) -> None:
        if self._unlisted > LEAST_PILE:
            self.snapshots.append((tracemalloc.take_snapshot(), self._grown))
            self._unlisted = 0

    def _end_line(self) -> None:
        now, highest = tracemalloc.get_traced_memory()
        if self._place:
            if self._place in self.rises:
                self._unlisted = max(0, self._unlisted + now - self._before)
            rise = highest - self._before
            self.rises[self._place] = max(self.rises.get(self._place, 0), rise)
            self.peak = max(self.peak, self._grown + rise)
            self._grown += now - self._before

    def _begin_line(self, place: Place | None) -> None:
        self._place = place
        tracemalloc.reset_peak()
        self._before = tracemalloc.get_traced_memory()[0]  # so the watch's own growth is left out


def _held(snapshot: tracemalloc.Snapshot, lines: dict[tuple[str, int], str]) -> Counter[Site]:
    """By the user's lines that allocated them. The watch's own blocks are under those lines too."""
    held: Counter[Site] = Counter()
    for blocks in snapshot.statistics("traceback"):
        frames = [(frame.filename, frame.lineno) for frame in reversed(blocks.traceback)]
        own = list(dict.fromkeys(lines[frame] for frame in frames if frame in lines))
        inner = takewhile(lambda frame: frame not in lines, frames)
        if own and not any(file in (__file__, tracing.__file__) for file, _ in inner):
            held[Site(0, 0, own[0], ", ".join(own[1:]))] += blocks.size
    return held
