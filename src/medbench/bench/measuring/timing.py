"""Time a call from points to labels, and notice when the machine got in its way."""

import math
import resource
import signal
import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from time import perf_counter, process_time, thread_time
from typing import NamedTuple

import numpy as np

from medbench.bench.machine import cores, run_delay
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.contenders.runner import Call, SelfTimed

ENOUGH = 0.001  # seconds; a shorter call is repeated
MOST_CALLS = 5
ATTEMPTS = 3  # at an undisturbed call
TOLERATED = 0.1  # of a call's time, spent waiting; quiet machines lose a few per cent
THREAD = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)
_pauses = 0


def notice_pauses() -> None:
    """For a worker: count each time that it is stopped and continued."""

    def count(*_: object) -> None:
        global _pauses
        _pauses += 1

    signal.signal(signal.SIGCONT, count)


class Lap(NamedTuple):
    result: Clustering
    seconds: float
    cpu_seconds: float | None
    waited: float  # for a processor; infinite if the process was stopped

    @property
    def is_disturbed(self) -> bool:
        return self.waited > TOLERATED * self.seconds


def lap(call: Call) -> Lap:
    pauses, delay, naps = _pauses, run_delay(), resource.getrusage(THREAD).ru_nvcsw
    cpu, own, began = process_time(), thread_time(), perf_counter()
    result = call()
    seconds, own, cpu = perf_counter() - began, thread_time() - own, process_time() - cpu
    # A thread that never gave way of its own accord lost all the time in which it did not run.
    napped = resource.getrusage(THREAD).ru_nvcsw != naps
    waited = min(run_delay() - delay if napped else math.inf, max(0.0, seconds - own))
    if cpu > 0.9 * cores() * seconds:  # its own threads filled the machine
        waited = 0.0
    stopped = 0 if _pauses == pauses else math.inf
    if isinstance(result, SelfTimed):
        return Lap(result, result.seconds, None, result.waited + stopped)
    return Lap(result, seconds, cpu, waited + stopped)


class Paging:
    """Notices a call whose fresh pages were dear, as when a virtual machine's host had them."""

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


def then(first: Lap, second: Lap) -> Lap:
    cpu = None if first.cpu_seconds is None else first.cpu_seconds + (second.cpu_seconds or 0)
    return Lap(second.result, first.seconds + second.seconds, cpu, first.waited + second.waited)


def time_call(once: Callable[[], Lap], repeats_short: bool, patience: float) -> Lap:
    """The first call's result, with the median time of the undisturbed ones.

    If all were disturbed it is the one that waited least.
    """
    laps, calm = [], []
    while True:
        laps.append(once())
        calm += [] if laps[-1].is_disturbed else laps[-1:]
        short = sum(each.seconds for each in calm) < ENOUGH and len(calm) < MOST_CALLS
        if calm and not (repeats_short and short):
            break
        spoilt = [each for each in laps if each.is_disturbed and each.waited < math.inf]
        if len(spoilt) >= ATTEMPTS or (spoilt and laps[-1].seconds > patience):
            break
    calm.sort(key=lambda each: each.seconds)
    typical = calm[(len(calm) - 1) // 2] if calm else min(laps, key=lambda each: each.waited)
    phases = {
        name: value for name, value in vars(typical.result).items() if name.endswith("_seconds")
    }
    return typical._replace(result=replace(laps[0].result, **phases))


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
