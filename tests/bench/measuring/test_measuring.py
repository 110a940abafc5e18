import ctypes
import subprocess
import sys

import numpy as np
import pytest

import medbench
from medbench import Clustering
from medbench.api.problems import load_study, make_plan
from medbench.bench import fingerprints
from medbench.bench.measuring import timing
from medbench.bench.measuring.memory import native_peak, tracing
from medbench.bench.measuring.timing import Lap, time_call
from medbench.bench.schema import Cell, Trial
from medbench.bench.sites import CapSearch, Site
from medbench.bench.study.contender import Contender
from medbench.bench.workers.executor import Allowance
from medbench.bench.workers.local import LocalExecutor


@pytest.mark.parametrize(
    ("laps", "calls", "seconds", "is_disturbed"),
    [
        ([(1, 0)], 1, 1, False),
        ([(1e-4, 0), (3e-4, 0), (2e-4, 0), (9e-4, 0)], 4, 2e-4, False),
        ([(2, 1), (9, np.inf), (1, 0)], 3, 1, False),
        ([(3, 2), (2, 1), (4, 3)], 3, 2, True),
    ],
)
def test_short_and_disturbed_calls_are_repeated(laps, calls, seconds, is_disturbed):
    waiting = [Lap(Clustering(), took, took, waited) for took, waited in [*laps, (99, 0)]]
    lap = time_call(lambda: waiting.pop(0), repeats_short=True, patience=np.inf).typical
    assert (len(laps) + 1 - len(waiting), lap.seconds, lap.is_disturbed) == (
        calls,
        seconds,
        is_disturbed,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="native memory is read from /proc")
def test_native_memory_is_seen_or_left_empty():
    libc, size = ctypes.CDLL(None), 80_000_000
    libc.malloc.restype = ctypes.c_void_p

    def in_c():
        block = ctypes.c_void_p(libc.malloc(size))
        ctypes.memset(block, 1, size)
        libc.free(block)

    with tracing():
        assert native_peak(in_c, retained=0).bytes == pytest.approx(size, rel=0.05)
        in_a_child = native_peak(lambda: subprocess.run([sys.executable, "-c", ""]), retained=0)
        assert "other processes" in in_a_child.unknown
        assert "keeps memory" in native_peak(np.ones(1000).sum, retained=size).unknown


def test_a_commands_script_is_fingerprinted_and_its_log_is_not(tmp_path):
    contender, prints = Contender(command=["sh", "tool.sh", "log.txt"], home=tmp_path), []
    for name, text in (("tool.sh", "one"), ("log.txt", "called"), ("tool.sh", "two")):
        (tmp_path / name).write_text(text)
        prints.append(fingerprints.fingerprint(contender))
    assert prints[0] == prints[1] != prints[2]


def test_the_fingerprint_follows_a_plug_ins_own_imports(tmp_path):
    (tmp_path / "mine.py").write_text("import helper")
    contender, prints = Contender(function="mine.py:mine", home=tmp_path), []
    for name, text in (("helper", "a = 1"), ("unrelated", ""), ("helper", "a = 2")):
        (tmp_path / f"{name}.py").write_text(text)
        prints.append(fingerprints.fingerprint(contender))
    assert prints[0] == prints[1] != prints[2]


def test_memory_kept_from_a_large_n_is_not_charged_to_the_next_k():
    def ones(data, k, rng):
        np.ones(1000 * len(data))
        return np.zeros(len(data), int)

    experiment = {"algorithms": [ones], "sizes": "auto", "quality": False}
    study = load_study({"experiments": {"a": experiment}})
    with LocalExecutor(make_plan(study)) as executor:
        _, large, small = (
            executor.measure(
                Trial("a", "ones", Cell(n=n, k=k, noise=0.1), 0), Allowance(keeps_heap=True)
            )
            for n, k in ((100, 3), (20_000, 3), (100, 6))
        )
    assert small["footprint"] < large["footprint"] / 4


def test_memory_that_is_only_reserved_is_not_written(race):
    def filled(data, k, rng):
        np.ones(10**7)
        return np.zeros(len(data), int)

    def reserved(data, k, rng):
        np.empty(10**7)
        return np.zeros(len(data), int)

    rows = race({"filled": filled, "reserved": reserved}, memory=True)
    assert rows.peak_bytes.tolist() == pytest.approx([8e7, 8e7], rel=0.1)
    assert rows.written_bytes["filled"] == pytest.approx(8e7, rel=0.1)
    assert rows.written_bytes.fillna(0)["reserved"] < 8e6


@pytest.mark.parametrize(("most", "shows_at"), [(500, 1600), (10**6, None)])
def test_a_worker_finds_a_cap_without_doing_the_capped_work(tmp_path, endless, most, shows_at):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def sampled(data, k, rng):\n"
        f"    sample = data[:{most}]\n"
        "    assert len(sample) <= 100\n"
        "    return np.zeros(len(data), int)\n"
    )
    algorithms = {"sampled": {"function": f"{tmp_path}/mine.py:sampled"}}
    experiment = {"algorithms": ["sampled"], "sizes": "auto", "quality": False}
    study = load_study({"algorithms": algorithms, "experiments": {"a": experiment}})
    cells = [Cell(n=100 * 2**step, k=3, noise=0.1) for step in range(6)]
    search = CapSearch(Site(0, 0, "mine.py:4 in sampled"), ("n",), cells)
    with LocalExecutor(make_plan(study)) as executor:
        trial = Trial("a", "sampled", cells[0], 0)
        row = executor.measure(trial, Allowance(cap_search=search, searching=endless))
    assert row["status"] == "ok"
    assert row.get("cap_shows_at") == shows_at
    assert ("stops growing at 500" in row.get("cap", "")) == bool(shows_at)


def test_a_call_whose_pages_came_slowly_is_disturbed(monkeypatch):
    clock = iter([0, 0.1, 1, 1.12, 2, 2.6, 3, 3.4])
    monkeypatch.setattr(timing, "system_seconds", lambda: next(clock))
    paging, lap = timing.Paging(), timing.Lap(medbench.Clustering(), 1.0, 1.0, 0.0)
    laps = [paging.watch(lambda: lap, size) for size in (2**28, 2**28, 2**28, 2**30)]
    assert [each.is_disturbed for each in laps] == [False, False, True, False]


@pytest.mark.parametrize(
    "line", ["./prog {data}", "cat {data}|./prog", "LC_ALL=C ./prog {data} > log"]
)
def test_each_program_of_a_line_is_fingerprinted(tmp_path, line):
    contender, prints = Contender(command=line, home=tmp_path), []
    for name, text in (("prog", "one"), ("log", "called"), ("prog", "two")):
        (tmp_path / name).write_text(text)
        prints.append(fingerprints.fingerprint(contender))
    assert prints[0] == prints[1] != prints[2]
