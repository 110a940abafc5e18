"""What real calls cost site by site. Counts and memory are exact on any machine."""

import ctypes
import heapq
import inspect
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

import medbench
from medbench.bench.measuring import timing
from medbench.bench.measuring.callgrind import has_valgrind
from medbench.bench.measuring.line_memory import FRAMES, bytes_by_line
from medbench.bench.measuring.lines import runs_by_line, seconds_by_line
from medbench.bench.measuring.memory import tracing
from medbench.bench.sites import Search, Site
from medbench.bench.workers.locating import line_of_loop, line_of_total

needs_valgrind = pytest.mark.skipif(not has_valgrind(), reason="Valgrind is not installed")
needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")


def place(function, text):
    lines, first = inspect.getsourcelines(function)
    number = first + next(at for at, line in enumerate(lines) if text in line)
    return f"test_sites.py:{number} in {function.__name__}"


def by_line(sites):
    return {(site.line, site.callers): site.value for site in sites.values() if not site.under}


def test_a_helpers_lines_are_counted_for_each_caller_in_threads_too():
    def helper(count):
        for _ in range(count):
            pass

    def call():
        helper(5)
        thread = threading.Thread(target=lambda: helper(300))
        thread.start(), thread.join()
        list(heapq.merge(range(40), range(40)))

    sites = runs_by_line(call, [])
    runs = by_line(sites)
    assert runs[place(helper, "pass"), place(call, "helper(5)")] == 5
    assert runs[place(helper, "pass"), place(call, "helper(300)")] == 300
    busiest = max((site for site in sites.values() if "heapq" in site.under), key=lambda s: s.value)
    assert (busiest.line, busiest.under.split(":")[0]) == (place(call, "merge"), "heapq.py")
    assert sum(site.share for site in sites.values()) == pytest.approx(1)


def test_a_lines_share_is_of_all_the_time_even_that_under_no_line(monkeypatch):
    spent = []
    for clock in ("thread_time", "perf_counter"):
        monkeypatch.setattr(f"medbench.bench.measuring.lines.{clock}", spent.__len__)

    def lazily():
        spent.append(1)
        return map(spent.append, range(99))

    # As when medbench finishes a lazy result: no frame of the user's is above that work.
    sites = seconds_by_line(eval("lambda: list(lazily())", {"lazily": lazily}), [])
    assert [(it.line, it.share) for it in sites.values()] == [(place(lazily, "append(1)"), 0.01)]


def test_recursion_makes_no_new_sites():
    def down(depth):
        return depth and down(depth - 1)

    assert len(runs_by_line(lambda: down(50), [])) == 2


def test_a_pile_belongs_to_the_line_that_made_it_and_not_to_a_temporary_beside_it():
    def call():
        kept = []
        for _ in range(100):
            scratch = bytearray(50_000)
            kept.append(bytearray(10_000))
            del scratch

    with tracing(FRAMES):
        sites = bytes_by_line(call, []).values()
    for text, most in (("append", 1_000_000), ("scratch =", 50_000)):
        own = [site.value for site in sites if site.line == place(call, text)]
        assert max(own) == pytest.approx(most, rel=0.05)


def test_a_pile_is_seen_though_it_is_freed_before_the_return_and_a_larger_one_came_first():
    def scratch():
        return [bytes(50_000) for _ in range(100)]

    def call():
        scratch()
        rows = []
        for _ in range(100):
            rows.append(bytes(1000))
        del rows

    with tracing(FRAMES):
        sites = bytes_by_line(call, []).values()
    own = [site.value for site in sites if site.line == place(call, "append")]
    assert max(own) == pytest.approx(100_000, rel=0.05)


def test_a_comprehensions_pile_is_seen_though_its_own_line_frees_it():
    def call():
        larger = bytes(5_000_000)
        count = len([bytes(1000) for _ in range(100)])
        size = len(
            {
                key: bytes(3000)  # over several lines
                for key in range(100)
            }
        )
        return larger, count, size

    for _ in range(2):  # the first must leave nothing behind that blinds the second
        with tracing(FRAMES):
            sites = bytes_by_line(call, []).values()
        for text, most in (("count =", 100_000), ("key:", 300_000)):
            own = [site.value for site in sites if site.line == place(call, text)]
            assert max(own) == pytest.approx(most, rel=0.1)


def counting(excesses, outside=0, drifting=0):
    """A loop that each line runs 1,000 times, and then twice that and its excess."""
    lines, calls = {name: Site(1, 1, name) for name in excesses}, []

    def count(left_out):
        calls.append(left_out)
        kept = [name for name in excesses if name not in left_out]
        larger = sum(2000 + excesses[name] for name in kept) + outside - drifting * len(calls)
        return ({"loop": Site(1000 * len(kept), 1)}, {"loop": Site(larger, 1)}), lines

    found = line_of_loop(Search("loop", "", None, 2), count)
    return found and found.line


@pytest.mark.parametrize("guilty", "abcdefg")
def test_halving_finds_the_line_whose_part_of_a_loop_grows(guilty):
    assert counting({name: 40 * (name == guilty) for name in "abcdefg"}) == guilty


@pytest.mark.parametrize(("names", "named"), [("abcd", "a"), ("dcba", None)])
def test_the_fixed_cost_of_leaving_a_line_out_does_not_make_it_guilty(names, named):
    def count(left_out):
        smaller, larger = (500, 1000) if "a" in left_out else (1160, 3100)
        switching = 1800 * ("b" in left_out)
        pair = ({"loop": Site(smaller + switching, 1)}, {"loop": Site(larger + switching, 1)})
        return pair, {name: Site(1, 1, name) for name in names}

    found = line_of_loop(Search("loop", "", None, 2), count)
    assert (found and found.line) == named


def test_no_line_is_named_in_code_that_remembers_its_input():
    counts = iter([(1000, 4000)])

    def count(left_out):
        pair = tuple({"loop": Site(runs, 1)} for runs in next(counts, (10, 20)))
        return pair, {name: Site(1, 1, name) for name in "abcd"}

    assert line_of_loop(Search("loop", "", None, 2), count) is None


@pytest.mark.parametrize(("elsewhere", "named"), [(10, "a"), (1000, None)])
def test_a_random_loop_names_a_line_only_if_little_of_it_is_elsewhere(elsewhere, named):
    draws = iter([4000, 6000, 6000])

    def count(left_out):
        smaller, larger = (0, 0) if "a" in left_out else (1000, next(draws))
        pair = ({"loop": Site(smaller + elsewhere, 1)}, {"loop": Site(larger + 2 * elsewhere, 1)})
        return pair, {name: Site(1, 1, name) for name in "ba"}

    found = line_of_loop(Search("loop", "", None, 2), count)
    assert (found and found.line) == named


def test_no_line_is_named_by_a_guess():
    innocent = dict.fromkeys("abcd", 0)
    assert counting(innocent, outside=100) is None
    assert counting(innocent, outside=100, drifting=10) is None
    linear = [{"a": Site(seconds, 0.9), "b": Site(seconds**2 / 99, 0.01)} for seconds in (1, 2)]
    assert line_of_total(Search("time", "", None, 2), linear) is None


def test_a_joined_threads_wait_for_a_processor_is_seen(monkeypatch):
    """The machine is invented: it was stalled throughout, and the thread was displaced or not."""

    def call():
        thread = threading.Thread(target=threading.Event().wait, args=[0.02])
        thread.start(), thread.join()

    monkeypatch.setattr(timing, "run_delay", lambda: 0)
    monkeypatch.setattr(timing, "working_children", list)
    for displaced in (0, 3):
        usage, stalls = iter([np.zeros(2), np.array([0, displaced])]), iter([0, 1e9])
        monkeypatch.setattr(timing, "_helpers_usage", usage.__next__)
        monkeypatch.setattr(timing, "machine_delay", stalls.__next__)
        assert timing.lap(call).is_disturbed == bool(displaced)


def numbers(n):
    return list(range(n))


def faint(values):
    waiting = list(values)
    while waiting:
        sorted(range(200), reverse=True)
        waiting.pop(0)


@needs_valgrind
def test_a_faint_native_term_is_found_with_its_line(tmp_path, endless, monkeypatch):
    monkeypatch.setenv("VALGRIND_OPTS", "--leak-check=full")  # Callgrind would refuse it
    flags = {"input": numbers, "largest_size": 2048, "budget": endless, "out": tmp_path}
    result = medbench.audit(faint, time="O(n)", **flags)
    assert (result.verdict, result.where) == ("refuted", place(faint, "pop(0)"))
    assert "libc" in repr(result)
    assert medbench.load(tmp_path).verdicts["where"][0] == result.where


def test_without_valgrind_lines_and_their_memory_still_name_the_cause(cli, endless, monkeypatch):
    monkeypatch.setattr("medbench.bench.workers.profiler.has_valgrind", lambda: False)

    def pairs(values):
        padding = bytearray(1000 * len(values))
        square = bytearray(len(values) ** 2 // 16)
        return sum(1 for _ in values[::4] for _ in values[::4]), padding, square

    flags = {"input": numbers, "largest_size": 512, "budget": endless}
    result = medbench.audit(pairs, time="O(n)", memory="O(n)", out="r", **flags)
    assert cli.table("r/verdicts.csv")["where"].tolist() == [
        place(pairs, "return"),
        place(pairs, "square ="),
    ]
    assert result.report.read_text().count("<img") == 2


JOIN = r"""
#include <stdlib.h>
#include <string.h>
int main(int count, char **words) {
    int n = atoi(words[1]);
    char *text = calloc(n, 65), word[65] = {0};
    memset(word, 'a', 64);
    for (int i = 0; i < n; i++)
        strcat(text, word);
    return !text[0];
}
"""


def counted(cli, name, table):
    experiment = {"algorithms": [name], "input": numbers, "sizes": [32, 64, 128, 256, 512, 1024]}
    experiment |= {"replicates": 3, "memory": False}
    claims = {"c": {"metric": "instructions", "order": "O(n)"}}
    study = {"algorithms": {name: table}, "experiments": {"a": experiment}, "claims": claims}
    return medbench.run(study, cli.folder / name)


@needs_valgrind
@needs_gcc
def test_a_command_and_a_functions_child_are_counted(cli):
    cli.write("join.c", JOIN)
    subprocess.run(["gcc", "-g", "join.c", "-o", "join"], check=True)

    def parent(values):
        subprocess.run(["./join", str(len(values))], check=True)

    for name, table in (("command", {"command": "./join {n}"}), ("child", {"function": parent})):
        verdicts = counted(cli, name, table).verdicts
        assert (verdicts.verdict[0], verdicts["where"][0]) == ("refuted", "join.c:9 in main")


POOL = """
import multiprocessing

lock = multiprocessing.Lock()  # this settles how processes start

def pooled(values):
    with multiprocessing.Pool(1) as pool:
        return pool.apply(sum, [range(len(values) ** 2)])
"""


@needs_valgrind
def test_a_pool_of_processes_is_counted(cli, endless):
    cli.write("pool.py", POOL)
    flags = {"input": numbers, "largest_size": 1024, "budget": endless, "out": "r"}
    assert medbench.audit("pool.py:pooled", time="O(n)", **flags).verdict == "refuted"
    assert cli.table("r/trials.csv").instructions.max() > 1024**2


PRELOADED = """
import multiprocessing, sys

def is_preloaded():
    return "medbench.bench.workers.worker_main" in sys.modules  # a child's own is __mp_main__

def pooled(values):
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        assert pool.apply(is_preloaded)
"""


def test_a_pools_processes_do_not_import_medbench_on_the_clock(cli):
    cli.write("pool.py", PRELOADED)
    flags = {"algorithms": ["pool.py:pooled"], "input": numbers, "sizes": [16], "replicates": 1}
    assert medbench.run(None, "r", **flags).trials.status.tolist() == ["ok"]


@needs_valgrind
def test_a_count_that_fails_leaves_its_reason(cli):
    def shy(values):
        assert "GLIBC_TUNABLES" not in sys.modules["os"].environ, "not here"

    run = counted(cli, "shy", {"function": shy})
    assert set(run.trials.status) == {"ok"}
    assert run.trials.reason.str.contains("under Valgrind, AssertionError: not here").all()
    assert "not here" in run.verdicts.reason[0]
    assert "install" not in run.verdicts.reason[0]


@pytest.mark.skipif(sys.platform != "linux", reason="native memory is read from /proc")
def test_native_memory_is_traced_to_its_line(tmp_path, endless):
    def native(values):
        libc, size = ctypes.CDLL(None), 8 * len(values) ** 2
        libc.malloc.restype = ctypes.c_void_p
        block = ctypes.c_void_p(libc.malloc(size))
        ctypes.memset(block, 1, size)
        libc.free(block)

    flags = {"input": numbers, "largest_size": 4096, "budget": endless, "out": tmp_path}
    assert medbench.audit(native, memory="O(n)", **flags).where == place(native, "memset")
