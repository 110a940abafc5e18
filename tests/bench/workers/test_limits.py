import sys
from pathlib import Path

import numpy as np
import pytest

import medbench
from medbench.bench import free_memory
from medbench.bench.measuring.task import PREPARING, Stage
from medbench.bench.study.sizing import AUTOMATIC
from medbench.bench.workers.deadline import Deadline

HOARDS = "blocks = []\nfor _ in range(40): blocks.append(b'x' * 25_000_000)\n"
HOARDS += "import signal; signal.pause()"  # so that a slow supervisor still finds it


def hoards(data, k, rng):
    exec(HOARDS)


@pytest.mark.parametrize(
    "what", [{"contender": hoards}, {"command": [sys.executable, "-c", HOARDS]}]
)
def test_code_that_keeps_allocating_is_stopped_at_its_first_size(tmp_path, monkeypatch, what):
    small = AUTOMATIC._replace(most_bytes=3e8)
    monkeypatch.setattr("medbench.bench.study.model.AUTOMATIC", small)
    with pytest.raises(medbench.CodeError, match=r"reached the limit of 0\.3 GB"):
        medbench.audit(**what, memory="O(n)", budget=1e6, out=tmp_path)
    assert medbench.load(tmp_path).trials.n.tolist() == [16]


def test_a_call_that_hangs_is_ended_by_the_budget(cli, monkeypatch):
    monkeypatch.setattr("medbench.bench.workers.failures.LEAST_LOADING_SECONDS", 1e6)
    cli.write("mine.py", "import signal\ndef hangs(data, k, rng):\n    signal.pause()")
    assert "the budget ran out" in cli('audit mine.py:hangs --time "O(n)" --budget 0.5', status=2)


def test_an_import_that_hangs_is_ended_by_the_budget(cli, monkeypatch):
    monkeypatch.setattr("medbench.bench.workers.failures.LEAST_LOADING_SECONDS", 0)
    cli.write("mine.py", "import signal\nsignal.pause()")
    for line in ("mine.py:f", "builtins:sorted --input mine.py:f"):
        assert "the budget ran out during loading" in cli(f"audit {line} --budget 0.2", status=2)


class Machine:
    """Its clock, and the time for which the worker has waited for a processor."""

    now = starved = 0.0

    def seconds_until_failure(self, stages, within, starved_share=0.0):
        """Each stage but the last takes 5 s. The last never ends."""
        deadline = Deadline(within, lambda: self.now, lambda: self.starved)
        for stage in stages:
            deadline.enter(stage)
            end = self.now + 5 if stage is not stages[-1] else np.inf
            while self.now < end and not deadline.failure():
                self.now, self.starved = self.now + 0.125, self.starved + 0.125 * starved_share
                deadline.count(0.125, is_waiting=True)
        return self.now, deadline.failure().reason


@pytest.mark.parametrize(
    ("stages", "within", "starved_share", "seconds", "reason"),
    [
        ([Stage("the call", 2)], 12, 0, 2, "the call took over 2 s"),
        ([Stage("the call", 2)], 12, 0.5, 3.875, "the call took over 2 s"),
        ([Stage("loading", 60), Stage("the call", 60)], 12, 0.5, 12, "the budget ran out"),
        ([PREPARING, Stage("the call", 60)], 3, 0, 8, "the budget ran out"),
    ],
)
def test_deadlines(stages, within, starved_share, seconds, reason):
    ended, why = Machine().seconds_until_failure(stages, within, starved_share)
    assert ended == seconds
    assert reason in why


def test_time_in_which_medbench_was_stopped_is_no_timeout():
    machine = Machine()
    deadline = Deadline(np.inf, lambda: machine.now, lambda: 0)
    deadline.enter(Stage("the call", 2))
    machine.now += 100
    deadline.count(0.2, is_waiting=True)
    assert deadline.was_frozen
    assert not deadline.failure()


@pytest.mark.skipif(sys.platform != "linux", reason="it looks in /dev/shm")
def test_joblib_and_multiprocessing_leave_nothing_in_shared_memory(race, tmp_path):
    def parallel(data, k, rng):
        import os
        from multiprocessing import shared_memory

        import joblib

        joblib.Parallel(2)(joblib.delayed(np.sum)(np.ones(10**6)) for _ in range(2))
        own = [name for name in os.listdir("/dev/shm") if str(os.getpid()) in name]  # noqa: PTH208
        own.append(shared_memory.SharedMemory(create=True, size=8).name)
        with (tmp_path / "names").open("a") as file:
            print(*own, file=file)
        return np.zeros(len(data), int)

    assert set(race({"parallel": parallel}, quality=False).status) == {"ok"}
    names = (tmp_path / "names").read_text().split()
    assert any("loky" in name for name in names)
    assert [name for name in names if Path("/dev/shm", name).exists()] == []


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "usage", "prefix"),
    [
        ("0::/job/step", "job", "memory.max", "memory.current", ""),
        ("4:memory:/job", "memory/job", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    ],
)
def test_a_cgroups_headroom_counts_all_that_it_holds_but_cached_files(
    tmp_path, monkeypatch, membership, folder, limit, usage, prefix
):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / limit).write_text("1000\n")
    (tmp_path / folder / usage).write_text("900\n")
    statistics = f"{prefix}shmem 300\n{prefix}active_file 50\n{prefix}inactive_file 150\n"
    (tmp_path / folder / "memory.stat").write_text(statistics)
    (tmp_path / "own").write_text(membership)
    monkeypatch.setattr(free_memory, "MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(free_memory, "CGROUPS", tmp_path)
    assert free_memory.available_bytes() == 300
