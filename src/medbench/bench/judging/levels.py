"""Reduce replicates to one level per size, on a log scale, without being led by spikes."""

from typing import NamedTuple

import numpy as np

HUBER = 1.5  # a replicate counts as at most this many deviations away
MOST_LEVELS = 64  # more sizes than this say nothing new about one exponent


class Levels(NamedTuple):
    sizes: np.ndarray
    logs: np.ndarray
    weights: np.ndarray  # replicates at each size
    scatter: float  # sum of squares within sizes, scaled to the precision of `logs`
    freedom: int  # its degrees of freedom
    lowest: np.ndarray  # the two lowest replicates at each size; the same one twice if it is alone

    def without_largest(self) -> "Levels":
        return self._replace(sizes=self.sizes[:-1], logs=self.logs[:-1], weights=self.weights[:-1])


def levels_of(sizes: np.ndarray, values: np.ndarray, machines: np.ndarray | None) -> Levels:
    """Huber's estimate at each size, with one scale for all sizes."""
    sizes, values = _binned(sizes, values)
    distinct, group, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    logs, freedom = np.log(values), len(values) - len(distinct)
    if machines is not None:
        machine = np.unique(machines, return_inverse=True)[1]
        logs, freedom = _equalise(logs, group, machine), max(0, freedom - machine.max())
    centres = _medians(logs, group)
    ordered, starts = logs[np.lexsort((logs, group))], counts.cumsum() - counts
    lowest = ordered[np.column_stack([starts, np.where(counts > 1, starts + 1, starts)])]
    limit = HUBER * _scale(logs, group, centres)
    if not limit > 0:
        return Levels(distinct, centres, counts, 0.0, freedom, lowest)
    for _ in range(20):
        centres += np.bincount(group, (logs - centres[group]).clip(-limit, limit)) / counts
    residuals = (logs - centres[group])[counts[group] > 1]
    unclipped = max(np.mean(np.abs(residuals) < limit), 0.25)
    scatter = np.sum(residuals.clip(-limit, limit) ** 2) / unclipped**2
    return Levels(distinct, centres, counts, float(scatter), freedom, lowest)


def _binned(sizes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slide each value along the curve to the middle of its bin of sizes."""
    if len(np.unique(sizes)) <= MOST_LEVELS:
        return sizes, values
    x, y = np.log(sizes), np.log(values)
    edges = np.linspace(x.min(), x.max(), MOST_LEVELS + 1)[1:-1]
    group = np.unique(np.digitize(x, edges), return_inverse=True)[1]
    if group.max() < 2:  # a few far sizes squeeze the rest together, so share them out by rank
        group = np.unique(x, return_inverse=True)[1] * MOST_LEVELS // len(np.unique(x))
    middles = _medians(x, group)
    slopes = np.gradient(_medians(y, group), middles)
    return np.exp(middles)[group], np.exp(y - slopes[group] * (x - middles[group]))


def _medians(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    bounds = np.cumsum(np.bincount(group))
    ordered, starts = values[np.lexsort((values, group))], np.r_[0, bounds[:-1]]
    return (ordered[(starts + bounds - 1) // 2] + ordered[(starts + bounds) // 2]) / 2


def _scale(logs: np.ndarray, group: np.ndarray, centres: np.ndarray) -> float:
    """The noise, from differences between replicates. The floor serves counts, which often tie."""
    order = np.argsort(group, kind="stable")
    differences = np.diff(logs[order])[np.diff(group[order]) == 0]
    if not len(differences):
        return 0.0
    typical = 1.4826 * np.median(np.abs(differences)) / np.sqrt(2)
    return max(typical, 0.25 * np.sqrt(np.mean((logs - centres[group]) ** 2)))


def _equalise(logs: np.ndarray, group: np.ndarray, machine: np.ndarray) -> np.ndarray:
    """Take out each machine's constant factor, by median polish."""
    speeds = np.zeros(machine.max() + 1)
    for _ in range(10):
        speeds = _medians(logs - _medians(logs - speeds[machine], group)[group], machine)
    return logs - speeds[machine] + speeds[machine].mean()
