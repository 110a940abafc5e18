"""Peak memory of one untimed call, beyond its input. Unknown is better than understated."""

import ctypes
import re
import resource
import sys
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from medbench.bench.free_memory import available_bytes
from medbench.bench.measuring.task import Task
from medbench.bench.schema import Cell

RESET_PEAK, STATUS = Path("/proc/self/clear_refs"), Path("/proc/self/status")
RETAINED_BYTES = 2**23  # between calls; beyond this, a later call may work in them unseen
PAGE_NOISE = 2**18  # the resident set moves by this much for no reason of the call's
WITH_RECORDS = 16  # times the traced bytes: a block of 16 has a record of up to some 200
FRAGMENTATION = 4  # times its peak, that a call may spread over in a heap that is never trimmed
KEEPS_MEMORY = "the code keeps memory between calls, and may work in it unseen"
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4
_TRIM, _TUNE = (
    getattr(ctypes.CDLL(None), name, lambda *_: None) for name in ("malloc_trim", "mallopt")
)


def warm_allocator() -> None:
    """Put glibc in the state that it reaches by itself once a 32 MB block has been freed.

    Until then, what a temporary costs depends on the calls that happened to come before.
    """
    _TUNE(M_MMAP_THRESHOLD, 2**25)
    _TUNE(M_TRIM_THRESHOLD, 2**26)


def keep_freed_memory() -> None:
    """Have glibc keep freed memory for the rest of a call.

    Left alone it starts, at some size, to hand each temporary back to the system and fault it in
    again. That step can be tenfold, and says nothing about the code's order.
    """
    _TUNE(M_MMAP_MAX, 0)
    _TUNE(M_TRIM_THRESHOLD, -1)


def wake_memory(count: int) -> None:
    """Touch this many bytes and free them.

    A virtual machine hands idle pages back to its host, and touching them again is several times
    slower. Without this, whichever algorithm came first at a size would pay for the others.
    """
    if count > 2**23:
        with suppress(MemoryError):
            np.ones(min(count, available_bytes() // 2) // 8)


def refill_heap(count: int) -> None:
    """Give glibc back the free pages that a process which repeats a call would still have.

    Without them every call faults its temporaries in anew, which costs small sizes most, since
    only large blocks get huge pages. A curve would then look flatter than it is.
    """
    with suppress(MemoryError):
        _ = [np.ones(min(count // 3, 2**24) // 8) for _ in range(3)]


class Heap:
    """Puts the allocator in one state before each trial, and watches what the calls do to it."""

    def __init__(self) -> None:
        self._setting: Cell | None = None  # of the last trial, at any size
        self._floor = 0  # resident bytes, without any call's
        self._peak = 0  # resident bytes, before the system's record was last reset
        self.retained_bytes = 0  # that earlier calls have not given back
        self.most_taken: Counter[Cell] = Counter()  # bytes, by any call that was watched
        self.imported: list[str] = []  # the modules that such calls have imported

    def prepare(self, task: Task, needed: int, is_watched: bool) -> int:
        """Returns the resident bytes. `is_watched` says that memory is measured from them."""
        setting = task.at.with_size(0)
        if task.keeps_heap:
            # What was kept from a large size must not pass for the need of another setting.
            before = resident(trimmed=is_watched or setting != self._setting)
            # What earlier calls freed is still there, so their starting point stands.
            self._floor = self._floor or before
        else:
            wake_memory(max(needed, task.expected_bytes))
            self._floor = before = resident(trimmed=is_watched)
            if is_watched:
                refill_heap(task.expected_bytes)
        self._setting, self._peak = setting, 0
        forget_peak()
        return before

    @contextmanager
    def watching(self, at: Cell) -> Iterator[None]:
        """Around one timed call, once its input is made."""
        self._peak, before = max(self._peak, peak_resident()), resident()
        known = set(sys.modules)
        forget_peak()
        yield
        self.note_taken(at, peak_resident() - before)
        self.imported += [name for name in list(sys.modules) if name not in known]

    def note_taken(self, at: Cell, count: int) -> None:
        self.most_taken[at] = max(self.most_taken[at], count)

    def growth(self) -> int:
        """The most that the trial's calls have taken."""
        return max(0, max(self._peak, peak_resident()) - self._floor)

    def note_retained(self, since: int) -> int:
        """The growth from `since`, which would be resident if the calls had given all back."""
        grown = resident(trimmed=True) - since
        self.retained_bytes = max(0, self.retained_bytes + grown)
        return grown


@contextmanager
def tracing(frames: int = 1) -> Iterator[None]:
    """It must begin before the input is made, or resizing the input would count as new memory."""
    tracemalloc.start(frames)
    try:
        yield
    finally:
        tracemalloc.stop()


def traced_peak(call: Callable[[], object]) -> int:
    """While `tracing`. Exact for Python, NumPy and Numba, and blind to C's malloc."""
    before = tracemalloc.get_traced_memory()[0]
    tracemalloc.reset_peak()
    call()
    return tracemalloc.get_traced_memory()[1] - before


class Peak(NamedTuple):
    traced: int = 0
    resident: int = 0  # its growth
    records: int = 0  # tracemalloc's own, of the input; it rebuilds their table as they are freed
    unknown: str = ""  # why it could not be measured

    @property
    def bytes(self) -> int:
        return self.resident if self.resident > self.traced + PAGE_NOISE else self.traced

    @property
    def written(self) -> int | None:
        """Memory that is only reserved is not resident. A little cannot be told from none."""
        return self.resident if self.resident > PAGE_NOISE else None

    @property
    def could_be_the_tracers(self) -> bool:
        """Whether tracemalloc's own records could be what the resident set has in excess."""
        return self.traced < self.bytes < WITH_RECORDS * self.traced + self.records


def native_peak(call: Callable[[], object], retained: int = 0, taken: int = 0) -> Peak:
    """Watches the resident set too, for code that allocates outside Python.

    Earlier calls have kept `retained` bytes, and one at this size took `taken`.
    """
    before, children = resident(trimmed=True), _children_faults()
    if not forget_peak():
        return Peak(unknown="measuring it needs Linux")
    records = tracemalloc.get_tracemalloc_memory()
    peak = Peak(traced_peak(call), peak_resident() - before, records)
    if _children_faults() != children or psutil.Process().children():
        return Peak(unknown="the code starts other processes, whose memory is not seen")
    skipped_its_setup = taken > max(FRAGMENTATION * peak.bytes, RETAINED_BYTES)
    if skipped_its_setup or retained > max(peak.bytes, RETAINED_BYTES):
        return Peak(unknown=KEEPS_MEMORY)
    return peak


def resident(trimmed: bool = False) -> int:
    if trimmed:
        _TRIM(0)  # freed pages that malloc keeps could be reused without the resident set growing
        if arrow := sys.modules.get(
            "pyarrow"
        ):  # it has an allocator of its own, and pandas uses it
            arrow.default_memory_pool().release_unused()
    return psutil.Process().memory_info().rss


def forget_peak() -> bool:
    try:
        return bool(RESET_PEAK.write_bytes(b"5"))
    except OSError:
        return False


def peak_resident() -> int:
    found = STATUS.exists() and re.search(rb"VmHWM:\s*(\d+)", STATUS.read_bytes())
    return 1024 * int(found[1]) if found else resident()


def _children_faults() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
