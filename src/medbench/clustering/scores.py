"""The quality of a partition. Each measure is one function, the same for every contender."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from medbench.bench.measuring.timing import significant
from medbench.bench.schema import Row
from medbench.clustering.algorithms import quality
from medbench.clustering.checking import NOISE, Partition
from medbench.clustering.datasets.generators import UNLABELLED
from medbench.clustering.datasets.instance import Instance
from medbench.clustering.kernels.rows import DistanceRows, rows_of


@dataclass
class Case:
    instance: Instance
    partition: Partition
    k: int
    metric: str
    notes: list[str] = field(default_factory=list)

    @cached_property
    def rows(self) -> DistanceRows:
        return rows_of(self.instance.data, self.metric)

    @cached_property
    def is_comparable(self) -> bool:
        """More clusters cost less, so their cost cannot stand beside the cost of k."""
        if not 0 < (found := self.partition.clusters) <= self.k:
            self.notes.append(f"no cost: it found {'more than k' if found else 'no'} clusters")
        return 0 < found <= self.k

    @cached_property
    def medoids(self) -> np.ndarray | None:
        labels, medoids, _ = self.partition
        if medoids is None and (medoids := quality.own_medoids(self.rows, labels)) is None:
            self.notes.append("no cost: finding the medoids of clusters this large is too slow")
        return medoids

    @cached_property
    def to_medoids(self) -> np.ndarray | None:
        if not self.is_comparable or self.medoids is None:
            return None
        return quality.to_medoids(self.rows, self.partition.labels, self.medoids)

    @cached_property
    def pairs(self) -> tuple[float, float, float, float] | None:
        """Pairs of points: in all, and together in both, in the truth and in the result."""
        if (truth := self.instance.truth) is None:
            return None
        truth, labels = truth[truth != UNLABELLED], self.partition.labels[truth != UNLABELLED]
        grouped = labels != NOISE  # points called noise are together with nothing
        both = truth[grouped] * (labels.max(initial=0) + 1) + labels[grouped]
        counts = (
            len(truth),
            np.unique(both, return_counts=True)[1],
            np.bincount(truth),
            np.bincount(labels[grouped]),
        )
        every, shared, true, found = (float(np.sum(each * (each - 1.0))) for each in counts)
        return (every, shared, true, found) if every else None


def _cost(case: Case) -> float | None:
    return None if case.to_medoids is None else significant(case.to_medoids.sum(), 12)


def _squared_cost(case: Case) -> float | None:
    """k-means' own objective where there are means, whoever made the clusters."""
    distances = case.to_medoids
    if case.metric == "euclidean" and case.is_comparable:
        distances = quality.to_means(case.instance.data, case.partition.labels)
    return None if distances is None else significant(distances @ distances, 9)


def _rand(case: Case) -> float | None:
    if not case.pairs:
        return None
    every, shared, true, found = case.pairs
    return round(1 - (true + found - 2 * shared) / every, 6)


def _ari(case: Case) -> float | None:
    if not case.pairs:
        return None
    every, shared, true, found = case.pairs
    chance = true * found / every
    best = (true + found) / 2
    return 1.0 if shared == best else round((shared - chance) / (best - chance), 6)


def _silhouette(case: Case) -> float | None:
    found = quality.silhouette(case.rows, case.partition.labels)
    if found and found.sample:
        case.notes.append(f"the silhouette is from a sample of {found.sample:,} points")
    return round(found.value, 6) if found else None


SCORES: dict[str, Callable[[Case], float | None]] = {
    "cost": _cost,
    "squared_cost": _squared_cost,
    "rand": _rand,
    "ari": _ari,
    "silhouette": _silhouette,
    "clusters": lambda case: case.partition.clusters,
    "noise_share": lambda case: round(float(np.mean(case.partition.labels == NOISE)), 6),
}


def score(case: Case, skipped: Iterable[str] = ()) -> Row:
    row: Row = {name: SCORES[name](case) for name in SCORES if name not in skipped}
    return row | {"reason": "; ".join(case.notes) or None}
