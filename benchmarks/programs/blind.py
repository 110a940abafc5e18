"""These programs were written by a model to break the rule, without sight of its code."""

import functools
import re
import sqlite3
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction
from urllib.parse import urlsplit

import numpy as np
from known import known, labels, nearest


def addresses(n, rng):
    return [f"https://example.org/items/{i:09d}?page=1" for i in rng.permutation(n)]


def address_lines(n, rng):
    return "\n".join(addresses(n, rng)) + "\n"


@known(false="O(n)", input=addresses)
def oldest_first_from_a_dict(urls):
    """Each new iterator steps over the slots of all the entries already deleted."""
    waiting, paths = dict.fromkeys(urls), []
    while waiting:
        url = next(iter(waiting))  # culprit
        del waiting[url]
        paths.append(urlsplit(url).path)
    return paths


@known(false="O(nk)")
def thrashed_column_cache(data, k, rng):
    """Past 128 centres every look-up misses the cache and costs n, which makes n²k."""

    @functools.lru_cache(maxsize=128)
    def distances_to(centre):  # culprit
        return np.abs(data[:, 0] - data[centre, 0])  # culprit

    found = []
    for i in range(len(data)):  # culprit
        row = [distances_to(centre)[i] for centre in range(k)]  # culprit
        found.append(row.index(min(row)))
    return found


@known(false="O(n log n)")
def reindexed_every_batch(data, k, rng):
    """The tree of all earlier points is built afresh every 2,048 points: n² / 4,096 in all."""
    from scipy.spatial import KDTree

    tree, found = KDTree(data[:k]), []
    for i, point in enumerate(data):
        if i and i % 2048 == 0:
            tree = KDTree(data[:i])  # culprit
        found.append(tree.query(point)[1] % k)
    return found


@known(false="O(n log n)", input=addresses)
def deduplicated_then_ranked(urls):
    """The scan of recent addresses is capped at 3,000, but the exact sum has Θ(n) digits."""
    recent, weight = [], Fraction(0)
    for rank, url in enumerate(urls, 1):
        if not any(url == other for other in recent):
            recent.append(url)
        if len(recent) > 3000:
            del recent[0]
        weight += Fraction(1, rank)  # culprit
    return float(weight)


@known(false="O(n)", measure="memory", input=addresses)
def pairs_in_a_database(urls):
    """SQLite's own allocator holds a row for each of the n² / 128 pairs that share a shard."""
    rows = [(i, i % 64, url, urlsplit(url).path) for i, url in enumerate(urls)]
    query = (
        "create table pair as select a.id, b.id from page a join page b "
        "on a.shard = b.shard and a.id < b.id"
    )
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table page (id, shard, url, path)")
        database.executemany("insert into page values (?, ?, ?, ?)", rows)
        database.execute(query)  # culprit
        return database.execute("select count(*) from pair").fetchone()


@known(false="O(n)", measure="memory")
def features_then_bit_matrix(data, k, rng):
    """The n² / 8 bytes of links come after a far larger linear temporary has been freed."""
    scores = np.cos(data @ rng.normal(size=(data.shape[1], 2048))).mean(axis=1)
    links = [np.packbits(np.abs(scores - score) < 0.01) for score in scores]  # culprit
    return [int(np.bitwise_count(row).sum()) % k for row in links]


@known(false="Θ(n^2)")
def blocked_medoids(data, k, rng):
    """Points are compared only within blocks of 30,000, so the time is linear."""
    from scipy.spatial.distance import cdist

    for start in range(0, len(data), 30_000):
        block = data[start : start + 30_000]
        for i in range(0, len(block), 32):
            cdist(block[i : i + 32], block).sum(axis=1).argmin()
    return labels(data, k)


def report(n, rng):
    words = " ".join(f"w{i:06d}" for i in rng.integers(0, 10**6, n))
    return f"{words}{' ' * (n // 32)}total\n"


@known(false="O(n)", input=report)
def trimmed_by_pattern(text):
    """The pattern runs to the end of a gap of n / 32 blanks from every blank in it."""
    text = re.sub(r" +$", "", text)  # culprit
    return Counter(zlib.compress(word.encode()) for word in text.split())


def network(v, e, rng):
    return v, rng.integers(0, v, (e, 2)).tolist()


@known(false="O(v + e)", input=network)
def distinct_neighbours(count, edges):
    """Each vertex clears a fresh table of v flags, which makes v² bytes."""
    neighbours = [[] for _ in range(count)]
    for one, other in edges:
        neighbours[one].append(other)
    degrees = []
    for around in neighbours:
        seen, degree = bytearray(count), 0  # culprit
        for other in around:
            degree += not seen[other]
            seen[other] = 1
        degrees.append(degree)
    return degrees


@known(false="O(n)", input=address_lines, command="{c}/fixed_buckets {data}")
def fixed_buckets():
    """The hash table keeps its 16,384 buckets, so its chains grow with n."""


@known(true="O(n)", measure="memory")
def chunked_farthest_points(data, k, rng):
    """scikit-learn holds distances in chunks of at most 256 MiB, or of one row."""
    from sklearn.metrics import pairwise_distances_chunked

    chunks = pairwise_distances_chunked(data, working_memory=256)
    return np.concatenate([chunk.argmax(axis=1) for chunk in chunks]) % k


def postcodes(n, rng):
    return [f"{code:04d}" for code in rng.integers(0, 10_000, n)]


@known(true="O(n)", input=postcodes)
def coded_by_list(codes):
    """There are only 10,000 codes, so the list that is scanned stops growing."""
    levels, found = [], []
    for code in codes:
        if code not in levels:
            levels.append(code)
        found.append(levels.index(code))
    return found


@known(true="O(n)", input=addresses)
def rotated_log(urls):
    """The whole log is checksummed at each line, but it is rotated at 1 MiB."""
    log, sums = b"", []
    for url in urls:
        log += f"GET {urlsplit(url).path} 200\n".encode()
        sums.append(zlib.crc32(log))
        if len(log) > 1 << 20:
            log = b""
    return sums


@known(true="Ω(n^2)")
def overlapping_pages(data, k, rng):
    """Every pair of pages of 512 points is compared, behind a slow step for each point."""
    sizes = [np.linalg.norm(point) for point in data]
    pages = [sizes[i : i + 512] for i in range(0, len(sizes), 512)]
    spans = [(min(page), max(page)) for page in pages]
    overlaps = sum(a <= d and c <= b for a, b in spans for c, d in spans)
    return (labels(data, k) + overlaps) % k


@known(true="O(nd)")
def sketched_columns(data, k, rng):
    """The sketch has min(d, 512) columns, so its products cost at most 512 nd each."""
    width = min(data.shape[1], 512)
    sketch = data @ rng.normal(size=(data.shape[1], width))
    spread = np.einsum("ij,ik->jk", sketch, sketch)
    return (sketch @ spread).argmax(axis=1) % k


@known(true="O(nk)")
def best_of_few_subsets(data, k, rng):
    """It tries min(n, 2,000) random starts, each of which costs nk."""
    best, least = None, np.inf
    for _ in range(min(len(data), 2000)):
        centres = data[rng.integers(0, len(data), k)]
        cost = np.abs(data[:, None] - centres).sum(axis=2).min(axis=1).sum()
        if cost < least:
            best, least = centres, cost
    return nearest(data, best)


@known(true="O(n log n)")
def ranks_with_large_leaves(data, k, rng):
    """It halves the points down to leaves of at most 8,192, which it ranks by all pairs."""

    def ordered(x):
        if len(x) <= 8192:
            ranks = [np.count_nonzero(x < value) for value in x]
            return x[np.argsort(ranks)]
        half = len(x) // 2
        return np.sort(np.concatenate([ordered(x[:half]), ordered(x[half:])]), kind="stable")

    x = data[:, 0].copy()
    return np.searchsorted(ordered(x), x) % k


@known(true="O(n)")
def threaded_above_a_threshold(data, k, rng):
    """Past 1,000 points, two threads compare each further point with those 1,000 alone."""
    reference, rest = data[:1000], data[1000:]

    def assign(part):
        return [np.linalg.norm(reference - point, axis=1).argmin() % k for point in part]

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(assign, np.array_split(rest, 2))
    return np.array([*labels(reference, k), *first, *second])


@known(true="O(n + k^2)")
def pruned_against_landmarks(data, k, rng):
    """Each point meets at most 200 of the centres, and the centres meet each other once."""
    centres = data[:k]
    isolation = [np.abs(centres - centre).sum() for centre in centres]
    return nearest(data, centres[np.argsort(isolation)[:200]])


@known(true="O(n)", input=address_lines, command="{c}/sorted_runs {data}")
def sorted_runs():
    """Insertion sort is applied only to runs of at most 16,384 lines."""
