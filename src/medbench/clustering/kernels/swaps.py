"""FasterPAM's cache of each point's two nearest medoids, from which one scan prices k swaps."""

from typing import NamedTuple

import numpy as np

from medbench.clustering.kernels.jit import helper, kernel, reduction
from medbench.clustering.kernels.rows import fetch_next_row
from medbench.clustering.kernels.simd import WIDTH, below, lowest_bit

FEW = 4  # up to this many medoids, each one's sum has a vector register of its own


class SwapCache(NamedTuple):
    to_medoids: np.ndarray  # k x n
    labels: np.ndarray
    nearest: np.ndarray
    second: np.ndarray
    removal: np.ndarray  # what the cost would rise by without each medoid


@kernel
def new_swap_cache(to_medoids: np.ndarray) -> tuple[np.ndarray, ...]:
    k, n = to_medoids.shape
    labels, nearest, second = (
        np.empty(n, np.int32),
        np.empty(n, to_medoids.dtype),
        np.empty(n, to_medoids.dtype),
    )
    for j in range(n):
        labels[j], nearest[j], second[j] = 0, np.inf, np.inf
    for slot in range(k):
        for j in range(n):
            distance, best = to_medoids[slot, j], nearest[j]
            labels[j] = max(labels[j], np.int32(slot if distance < best else 0))
            nearest[j], second[j] = min(best, distance), min(second[j], max(best, distance))
    removal = np.empty(k)
    _total_removals(SwapCache(to_medoids, labels, nearest, second, removal))
    return to_medoids, labels, nearest, second, removal


@helper
def price_swaps(
    distances: np.ndarray, cache: SwapCache, changes: np.ndarray, near: np.ndarray
) -> float:
    """Swapping in this row for medoid m changes the cost by changes[m] plus the returned part."""
    if len(cache.removal) <= FEW:
        return _price_few(distances, cache, changes)
    # Only a point nearer to the candidate than to its second medoid alters the cost of a removal.
    labels, nearest, second, shared = cache.labels, cache.nearest, cache.second, 0.0
    for slot in range(len(cache.removal)):
        changes[slot] = cache.removal[slot]
    for at in range(_find_below(distances, second, near)):
        j = near[at]
        distance, best = np.float64(distances[j]), np.float64(nearest[j])
        shared += min(distance - best, 0.0)
        changes[np.uint32(labels[j])] += max(distance, best) - second[j]
    return shared


@reduction
def _price_few(distances: np.ndarray, cache: SwapCache, changes: np.ndarray) -> float:
    labels, nearest, second = cache.labels, cache.nearest, cache.second
    shared = a = b = c = d = 0.0
    for start in range(0, len(distances), 256):
        fetch_next_row(distances, start, start + 256)
        for j in range(np.uint64(start), np.uint64(min(start + 256, len(distances)))):
            change = np.float64(min(distances[j], second[j])) - nearest[j]
            # As a float the label is as wide as the loss, which spares widening four masks.
            loss, label = max(change, 0.0), labels[j] + 0.5
            shared += min(change, 0.0)
            a += loss if label < 1 else 0.0
            b += loss if label == 1.5 else 0.0
            c += loss if label == 2.5 else 0.0
            d += loss if label > 3 else 0.0
    changes[0], changes[1], changes[2], changes[3] = a, b, c, d
    return shared


@helper
def _find_below(distances: np.ndarray, limits: np.ndarray, found: np.ndarray) -> int:
    count, whole = 0, len(distances) - len(distances) % WIDTH
    for start in range(0, whole, WIDTH):
        fetch_next_row(distances, start, start + WIDTH)
        mask = below(distances, limits, start)
        while mask:
            found[np.uint64(count)] = start + lowest_bit(mask)
            count, mask = count + 1, mask & (mask - 1)
    for j in range(np.uint64(whole), np.uint64(len(distances))):
        found[np.uint64(count)] = j
        count += distances[j] < limits[j]
    return count


@reduction
def count_below(values: np.ndarray, limit: float) -> int:
    count = 0
    for at in range(len(values)):
        count += values[at] < limit
    return count


@reduction
def cost_after(distances: np.ndarray, cache: SwapCache, slot: int) -> float:
    labels, nearest, second, cost = cache.labels, cache.nearest, cache.second, 0.0
    for j in range(len(distances)):
        kept, fallback = nearest[j], second[j]
        cost += min(distances[j], fallback if labels[j] == slot else kept)
    return cost


@helper
def enter_swap(distances: np.ndarray, cache: SwapCache, slot: int, near: np.ndarray) -> int:
    """Returns the dissimilarities read."""
    to_medoids, labels, nearest, second, _ = cache
    leaving, lost = to_medoids[slot], 0
    for j in range(len(distances)):  # the points that lose one of their two nearest medoids
        near[np.uint64(lost)] = j
        lost += leaving[j] <= second[j]
    for j in range(len(distances)):
        distance, best = distances[j], nearest[j]
        leaving[j] = distance
        labels[j] += (slot - labels[j]) * (distance < best)  # an `if` would be a masked store
        nearest[j], second[j] = min(best, distance), min(second[j], max(best, distance))
    for at in range(lost):
        labels[near[at]], nearest[near[at]], second[near[at]] = 0, np.inf, np.inf
    for other in range(len(to_medoids)):
        row = to_medoids[other]
        for at in range(lost):
            j = near[at]
            distance, best = row[j], nearest[j]
            labels[j] = max(labels[j], other if distance < best else 0)
            nearest[j], second[j] = min(best, distance), min(second[j], max(best, distance))
    _total_removals(cache)
    return len(distances) + lost * len(to_medoids)


@helper
def _total_removals(cache: SwapCache) -> None:
    _, labels, nearest, second, removal = cache
    for slot in range(len(removal)):
        removal[slot] = 0.0
    for j in range(len(labels) if len(removal) > FEW else 0):
        removal[np.uint32(labels[j])] += np.float64(second[j]) - nearest[j]
