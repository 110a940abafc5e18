"""Reduce the replicates at each size to one level, without being led by spikes."""

import numpy as np


def levels_of(
    sizes: np.ndarray, values: np.ndarray, nature: str, machines: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct sizes, and the level of each.

    A time's is the lower quartile, since a machine only ever adds time, often for seconds on end.
    Memory's is a trimmed mean: its instances may differ severalfold, and a median of few then
    jumps about. A count's is the median, since rare long runs give it a heavy tail.
    """
    distinct, group = np.unique(sizes, return_inverse=True)
    logs = np.log(values)
    if machines is not None:
        logs = _equalised(logs, group, np.unique(machines, return_inverse=True)[1])
    if nature == "memory":
        return distinct, np.exp(_trimmed_means(logs, group))
    if nature == "count":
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


def _trimmed_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Without a fifth at each end, as is usual. Of up to four values, that is the median."""
    ordered, starts, counts = _in_groups(values, group)
    cuts = np.rint(counts / 5).astype(int)
    group = np.sort(group)
    rank = np.arange(len(ordered)) - starts[group]
    is_kept = (cuts[group] <= rank) & (rank < (counts - cuts)[group])
    return np.bincount(group[is_kept], ordered[is_kept]) / (counts - 2 * cuts)


def _equalised(logs: np.ndarray, group: np.ndarray, machine: np.ndarray) -> np.ndarray:
    """Take out each machine's constant factor, by median polish."""
    speeds = np.zeros(machine.max() + 1)
    for _ in range(10):
        speeds = _medians(logs - _medians(logs - speeds[machine], group)[group], machine)
    return logs - speeds[machine] + speeds[machine].mean()
