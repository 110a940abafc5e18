"""Time a call, and notice when the machine got in its way."""

import math
import resource
import signal
import statistics
from collections.abc import Callable
from functools import cache
from time import perf_counter, process_time, thread_time
from typing import Any, NamedTuple

import numpy as np

from medbench.bench.machine import cores, machine_delay, run_delay
from medbench.bench.measuring.children import working_children

Call = Callable[[], Any]  # one that returns a Lap has measured itself
SHORT_CALL = 0.001  # seconds; a shorter call is repeated
MOST_CALLS = 5
ATTEMPTS = 3  # at an undisturbed call
TOLERATED_WAIT = 0.1  # of a call's time, spent waiting; quiet machines lose a few per cent
THREAD = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)
_pauses = 0


def notice_pauses() -> None:
    """For a worker: count each time that it is stopped and continued."""

    def count(*_: object) -> None:
        global _pauses
        _pauses += 1

    signal.signal(signal.SIGCONT, count)


class Lap(NamedTuple):
    """One timed call."""

    result: Any
    seconds: float
    cpu_seconds: float | None
    waited: float  # for a processor; infinite if the process was stopped
    peak_bytes: int | None = None  # of a call that had a process of its own

    @property
    def is_disturbed(self) -> bool:
        return self.waited > TOLERATED_WAIT * self.seconds

    def excusing_its_own_threads(self) -> Lap:
        """If they filled the machine, they were waiting for one another."""
        fills_machine = (self.cpu_seconds or 0) > 0.9 * cores() * self.seconds
        return self._replace(waited=0.0) if fills_machine else self

    def then(self, second: Lap) -> Lap:
        cpu = None if self.cpu_seconds is None else self.cpu_seconds + (second.cpu_seconds or 0)
        seconds, waited = self.seconds + second.seconds, self.waited + second.waited
        return Lap(second.result, seconds, cpu, waited, self.peak_bytes)


class Timing(NamedTuple):
    """The calls of one trial."""

    first: Lap  # whose result is scored
    typical: Lap  # whose time is recorded


def lap(call: Call) -> Lap:
    pauses, delay, sleeps = _pauses, run_delay(), resource.getrusage(THREAD).ru_nvcsw
    stalled, helpers = machine_delay(), _helpers_usage()
    cpu, own, began = process_time(), thread_time(), perf_counter()
    result = call()
    seconds, own, cpu = perf_counter() - began, thread_time() - own, process_time() - cpu
    if isinstance(result, Lap):
        timed = result
    else:
        # A thread that never gave way of its own accord lost all the time in which it did not run.
        waited = max(0.0, seconds - own)
        if resource.getrusage(THREAD).ru_nvcsw != sleeps:
            in_children, displaced = (_helpers_usage() - helpers).tolist()
            theirs = helpers_wait(seconds - cpu - in_children, displaced, machine_delay() - stalled)
            if theirs and working_children():  # the time may well be theirs
                theirs = 0
            waited = min(waited, max(run_delay() - delay, theirs))
        timed = Lap(result, seconds, cpu, waited).excusing_its_own_threads()
    return timed if _pauses == pauses else timed._replace(waited=math.inf)


def helpers_wait(idle: float, displaced: float, stalled: float) -> float:
    """How long a call's other threads and its children waited for a processor.

    Their own records end with them. But if they were ever `displaced`, then the call's `idle` time
    was waiting, as far as the machine was `stalled` meanwhile.
    """
    return max(0.0, min(idle, stalled)) if displaced > 0 else 0.0


def _helpers_usage() -> np.ndarray:
    """The seconds of the children that have ended, and how often any helper was displaced."""
    process, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    displaced = process.ru_nivcsw + children.ru_nivcsw - resource.getrusage(THREAD).ru_nivcsw
    return np.array([children.ru_utime + children.ru_stime, displaced])


class Paging:
    """Notices a call whose new pages came slowly, as when a virtual machine's host had them."""

    LEAST_BYTES = 2**28  # below this, the system's time is too coarse to tell

    def __init__(self) -> None:
        self._rates: list[float] = []

    def watch(self, call: Callable[[], Lap], touched: int) -> Lap:
        """For a call that touches this many new bytes. The excess counts as waiting."""
        began = system_seconds()
        lap = call()
        if touched < self.LEAST_BYTES:
            return lap
        spent = system_seconds() - began
        self._rates.append(spent / touched)
        usual = touched * statistics.median_low(self._rates)
        return lap._replace(waited=lap.waited + spent - usual) if spent > 2 * usual else lap


def system_seconds() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_stime


def time_call(once: Callable[[], Lap], repeats_short: bool, patience: float) -> Timing:
    """The typical call is the median of the undisturbed ones, or else the one that waited least."""
    laps, calm = [], []
    while True:
        laps.append(once())
        if not laps[-1].is_disturbed:
            calm.append(laps[-1])
        is_short = sum(each.seconds for each in calm) < SHORT_CALL and len(calm) < MOST_CALLS
        if calm and not (repeats_short and is_short):
            break
        spoilt = [each for each in laps if each.is_disturbed and each.waited < math.inf]
        if len(spoilt) >= ATTEMPTS or (spoilt and laps[-1].seconds > patience):
            break
    calm.sort(key=lambda each: each.seconds)
    typical = calm[(len(calm) - 1) // 2] if calm else min(laps, key=lambda each: each.waited)
    return Timing(laps[0], typical)


def significant(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")


@cache
def _probe_data() -> np.ndarray:
    return np.random.default_rng(0).random(8192)


def probe() -> float:
    """Seconds for a fixed piece of work, which tell a slower machine from slower code."""
    best, data = math.inf, _probe_data()
    for _ in range(2):
        began = perf_counter()
        sum(range(1000)), np.sort(data)
        best = min(best, perf_counter() - began)
    return best
