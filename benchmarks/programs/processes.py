"""Work in threads, in child processes and in other programs. {c} holds those built from c/."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from known import all_pairs, known, labels, spin


@known(false="O(n)")
def pairs_in_a_thread(data, k, rng):
    def work():
        all_pairs(data[:, 0].copy())  # culprit

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    return labels(data, k)


@known(true="O(n)")
def chunks_in_a_pool(data, k, rng):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda part: np.sin(part).sum(), np.array_split(data, 4)))
    return labels(data, k)


@known(true="Θ(n^2)")
def in_a_child(data, k, rng):
    subprocess.run([sys.executable, "-S", "-c", f"sum(range({len(data) ** 2}))"], check=True)
    return labels(data, k)


@known(false="O(n)")
def in_a_fork(data, k, rng):
    def work():
        spin(500 * len(data))
        data[:, 0].cumsum()
        for i in range(len(data)):
            data[:i, 0].sum()  # culprit

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return labels(data, k)


def numbers(n, rng):
    return "".join(f"{value:.12f}\n" for value in rng.random(n))


@known(false="O(n)", input=numbers, command="{c}/join_by_strcat {data}")
def join_by_strcat(): ...


@known(true="O(n)", input=numbers, command="{c}/join_at_the_end {data}")
def join_at_the_end(): ...


@known(false="O(n log n)", input=numbers, command="cat {data} | {c}/rank_by_scanning")
def rank_by_scanning(): ...


@known(true="O(n log n)", input=numbers, command="sort -g {data}")
def gnu_sort(): ...


@known(true="O(n)", measure="memory", input=numbers, command="sort -g {data}")
def gnu_sort_memory(): ...
