"""Reduce the replicates at each size to one level, without being led by spikes."""

import numpy as np


def levels_of(
    sizes: np.ndarray, values: np.ndarray, nature: str, machines: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct sizes, and the level of each: the median, or for times the lower quartile.

    A machine only ever adds time, often for seconds on end. Of up to four, the best is taken.
    """
    distinct, group = np.unique(sizes, return_inverse=True)
    logs = np.log(values)
    if machines is not None:
        logs = _equalised(logs, group, np.unique(machines, return_inverse=True)[1])
    if nature != "time":
        return distinct, np.exp(_medians(logs, group))
    ordered, starts, counts = _in_groups(logs, group)
    return distinct, np.exp(ordered[starts + (counts - 1) // 4])


def _in_groups(values: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values sorted within their groups, where each group starts, and its length."""
    counts = np.bincount(group)
    return values[np.lexsort((values, group))], counts.cumsum() - counts, counts


def _medians(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    ordered, starts, counts = _in_groups(values, group)
    return (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2


def _equalised(logs: np.ndarray, group: np.ndarray, machine: np.ndarray) -> np.ndarray:
    """Take out each machine's constant factor, by median polish."""
    speeds = np.zeros(machine.max() + 1)
    for _ in range(10):
        speeds = _medians(logs - _medians(logs - speeds[machine], group)[group], machine)
    return logs - speeds[machine] + speeds[machine].mean()
