"""A term that hides under a slow linear step. Each program is followed by its innocent twin."""

import bisect
import heapq
import json
import re
from collections import Counter, deque

import numpy as np
from known import known, labels, spin


@known(false="O(n)")
def grown_frame(data, k, rng):
    import pandas as pd

    frame = pd.DataFrame(data[:1])
    for row in data[1:]:
        frame = pd.concat([frame, pd.DataFrame([row])], ignore_index=True)  # culprit
    return labels(data, k)


@known(true="O(n)")
def gathered_frames(data, k, rng):
    import pandas as pd

    pd.concat([pd.DataFrame([row]) for row in data], ignore_index=True)
    return labels(data, k)


@known(true="O(n)")
def flushed_frames(data, k, rng):
    """The frame is written out every 250 rows, so the copying stops growing."""
    import pandas as pd

    frame = pd.DataFrame(data[:1])
    for row in data[1:]:
        frame = pd.concat([frame, pd.DataFrame([row])], ignore_index=True)
        if len(frame) == 250:
            frame = frame[-1:]
    return labels(data, k)


@known(false="O(n log n)")
def sklearn_optics(data, k, rng):
    from sklearn.cluster import OPTICS

    return OPTICS().fit_predict(data)  # culprit


@known(true="O(n log n)")
def neighbours_one_by_one(data, k, rng):
    from sklearn.neighbors import KDTree

    tree = KDTree(data)
    return [tree.query(point[None], 2)[1][0, 1] % k for point in data]


def records(n, rng):
    return [json.dumps({"id": int(i), "tags": ["a", "b"], "size": 1.5}) for i in rng.permutation(n)]


def _checked(line):
    record = json.loads(line)
    for key in ("id", "tags", "size") * 20:
        re.fullmatch(r"[a-z]+", key)
    return record


@known(false="O(n)", input=records)
def unique_by_list(lines):
    seen = []
    for line in lines:
        record = _checked(line)
        if record["id"] not in seen:  # culprit
            seen.append(record["id"])
    return seen


@known(true="O(n)", input=records)
def unique_by_set(lines):
    seen = set()
    for line in lines:
        record = _checked(line)
        if record["id"] not in seen:
            seen.add(record["id"])
    return seen


@known(false="O(n)", input=records)
def work_list(lines):
    waiting = list(lines)
    while waiting:
        line = waiting.pop(0)  # culprit
        _checked(line)


@known(true="O(n)", input=records)
def work_queue(lines):
    waiting = deque(lines)
    while waiting:
        line = waiting.popleft()
        _checked(line)


@known(false="O(n log n)", input=records)
def kept_sorted(lines):
    ordered = []
    for line in lines:
        number = _checked(line)["id"]
        bisect.insort(ordered, number)  # culprit
    return ordered


@known(true="O(n log n)", input=records)
def kept_in_a_heap(lines):
    heap = []
    for line in lines:
        number = _checked(line)["id"]
        heapq.heappush(heap, number)
    return [heapq.heappop(heap) for _ in lines]


@known(false="O(n)", input=records)
def growing_bytes(lines):
    output = b""
    for line in lines:
        _checked(line)
        output += line.encode()  # culprit
    return output


@known(true="O(n)", input=records)
def growing_bytearray(lines):
    output = bytearray()
    for line in lines:
        _checked(line)
        output += line.encode()
    return output


@known(false="O(n)", input=records)
def progress_by_recount(lines):
    """Every sixteenth record, it counts what is done from the start."""
    done = []
    for place, line in enumerate(lines):
        done.append(_checked(line))
        if place % 16 == 0:
            total = 0
            for record in done:  # culprit
                total += record["size"]  # culprit
    return done


@known(true="O(n)", input=records)
def progress_by_window(lines):
    done = []
    for place, line in enumerate(lines):
        done.append(_checked(line))
        if place % 16 == 0:
            total = 0
            for record in done[-100:]:
                total += record["size"]
    return done


@known(false="O(n)")
def running_mean_from_scratch(data, k, rng):
    x, found = data[:, 0].copy(), []
    for i in range(len(x)):
        spread = np.percentile(x[max(0, i - 8) : i + 1], [25, 75])
        centre = x[: i + 1].mean()  # culprit
        found.append(int(spread[0] > centre))
    return found


@known(true="O(n)")
def running_mean_kept(data, k, rng):
    x, found, total = data[:, 0].copy(), [], 0.0
    for i in range(len(x)):
        spread = np.percentile(x[max(0, i - 8) : i + 1], [25, 75])
        total += x[i]
        found.append(int(spread[0] > total / (i + 1)))
    return found


@known(false="O(n)")
def root_n(data, k, rng):
    spin(40 * len(data))
    spin(int(len(data) ** 1.5) // 20)  # culprit
    return labels(data, k)


@known(false="O(nk)")
def faint_k(data, k, rng):
    x = data[:, 0].copy()
    for _ in range(200 * k):
        np.sin(x)
    for _ in range(k * k):
        x.sum()  # culprit
    return labels(data, k)


@known(false="O(nk)")
def centre_pairs(data, k, rng):
    x = data[:, 0].copy()
    for _ in range(k * k):
        spin(2000)
        x.sum()  # culprit
    return labels(data, k)


@known(true="O(nk)")
def centre_distances(data, k, rng):
    """k² is within O(nk), since k ≤ n."""
    x = data[:, 0].copy()
    for _ in range(5 * k):
        np.sin(x)
    for one in x[:k].tolist():
        min(abs(one - other) for other in x[:k].tolist())
    return labels(data, k)


@known(false="O(nd)")
def scaled_and_decorrelated(data, k, rng):
    for _ in range(20):
        scaled = np.tanh(data)
    for column in scaled.T:
        scaled.T @ column  # culprit
    return labels(data, k)


@known(true="O(nd)")
def scaled_alone(data, k, rng):
    for _ in range(20):
        scaled = np.tanh(data)
    for column in scaled.T:
        column @ column
    return labels(data, k)


def documents(n, length, rng):
    return [[f"w{i}" for i in rng.integers(0, 10**6, length)] for _ in range(n)]


@known(false="O(n length)", input=documents)
def counts_by_scanning(texts):
    for words in texts:
        cleaned = [re.sub(r"\W", "", word).lower() for word in words]
        {word: cleaned.count(word) for word in cleaned}  # culprit


@known(true="O(n length)", input=documents)
def counts_by_counter(texts):
    for words in texts:
        cleaned = [re.sub(r"\W", "", word).lower() for word in words]
        Counter(cleaned)
