"""Check what a contender returned, without taking its word."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from medbench.bench.measuring.runner import ContenderFault
from medbench.bench.measuring.timing import significant
from medbench.bench.schema import Row
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.schema import MEASURES

NOISE = -1  # the label of a point that a density method leaves out


class Partition(NamedTuple):
    labels: np.ndarray  # from 0 with none unused, or NOISE
    medoids: np.ndarray | None  # by label
    clusters: int


def medoids_in(result: Clustering, n: int) -> np.ndarray | None:
    if result.medoids is None:
        if result.labels is None:
            raise ContenderFault("it returned neither labels nor medoids")
        return None
    medoids = _whole_numbers(result.medoids, "medoids", max(1, np.size(result.medoids)), 0)
    if medoids.max() >= n or len(set(medoids.tolist())) < len(medoids):
        raise ContenderFault(f"the medoids must be distinct rows from 0 to {n - 1}: {medoids}")
    return medoids


def partition_of(result: Clustering, n: int) -> Partition:
    medoids, given = medoids_in(result, n), _whole_numbers(result.labels, "labels", n, NOISE)
    if given.max() > n:
        given = np.unique(np.append(given, NOISE), return_inverse=True)[1][:-1] - 1
    used = np.bincount(given + 1, minlength=1)[1:] > 0
    labels = given if used.all() else np.append(used.cumsum() - 1, NOISE)[given]
    if medoids is None:
        return Partition(labels, None, int(used.sum()))
    if np.array_equal(np.sort(labels[medoids]), np.arange(used.sum())):
        return Partition(labels, medoids[np.argsort(labels[medoids])], len(medoids))
    if len(used) <= len(medoids):  # medoids that coincide may share a label, which then names one
        return Partition(labels, medoids[: len(used)][used], len(medoids))
    raise ContenderFault("the labels do not put each medoid in a cluster of its own")


def _whole_numbers(given: object, what: str, length: int, least: int) -> np.ndarray:
    values = np.asarray(given)
    if values.shape != (length,) or values.dtype.kind not in "biuf":
        found = f"{values.dtype.name} of shape {values.shape}"
        raise ContenderFault(f"the {what} must be {length} whole numbers, not {found}")
    if values.dtype.kind == "f" or not least <= values.min() <= values.max() < 2**62:
        is_whole = (values >= least) & (values < 2**62) & (values == np.floor(values))
        if not is_whole.all():
            bad = values[~is_whole][0]
            raise ContenderFault(f"the {what} must be whole numbers from {least}, not {bad}")
    return values.astype(np.int64, copy=False)


def reported(result: Clustering) -> Row:
    """The measures that only the contender can know."""
    row: Row = {}
    for name, measure in MEASURES.items():
        if not measure.reported or (value := getattr(result, name)) is None:
            continue
        if measure.type is bool:
            if not isinstance(value, bool | np.bool_):
                raise ContenderFault(f"{name} must be true or false, not {value!r}")
            row[name] = bool(value)
        elif not (
            isinstance(value, Real)
            and 0 <= float(value) < (2**63 if measure.type is int else math.inf)
        ):
            raise ContenderFault(f"{name} must be a number from 0, not {value!r}")
        elif measure.type is float:
            row[name] = significant(float(value), 4 if measure.nature == "time" else 12)
        elif value != math.floor(value):
            raise ContenderFault(f"{name} must be a whole number, not {value!r}")
        else:
            row[name] = math.floor(value)
    return row


def gap_of(cost: float, bound: float) -> float | None:
    """None where a bound of zero says nothing about a cost above it."""
    return 0.0 if cost <= bound else significant(cost / bound - 1, 6) if bound > 0 else None
