"""What the machine, or a contender's odd habits, must not do to a run."""

import errno
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from medbench import InputError
from medbench.bench.measuring import timing

PAUSES = """
import os, signal
def pauses(data, k, rng):
    with open("calls", "a") as file:
        file.write(".")
    if os.path.getsize("calls") == 2:  # the first timed call
        os.kill(os.getpid(), signal.SIGSTOP)
        return data[:, 0] > 3
    if os.path.getsize("calls") == 3:
        raise ValueError("called again")
    return data[:, 0] > 3
"""


def test_a_call_that_was_paused_is_made_again(cli):
    def stopped():
        family = psutil.Process(process.pid).children(recursive=True)
        return [each for each in family if each.status() == psutil.STATUS_STOPPED]

    cli.write("mine.py", PAUSES)
    process = cli.start("run --algorithms mine.py:pauses --sizes 9 --replicates 1 --out r")
    cli.wait_until(stopped)
    time.sleep(0.01)  # a shorter call would be repeated in any case
    stopped()[0].send_signal(signal.SIGCONT)
    process.wait()
    assert [row["reason"] for row in cli.rows("r")] == ["ValueError: called again"]


@pytest.mark.skipif(sys.platform != "linux", reason="it pins processes to a core")
def test_a_busy_neighbour_is_noticed():
    def spin():
        end = time.thread_time() + 0.2
        while time.thread_time() < end:
            pass

    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    neighbour = subprocess.Popen(["sh", "-c", "echo; while :; do :; done"], stdout=subprocess.PIPE)
    try:
        neighbour.stdout.readline()
        lap = timing.lap(spin)
    finally:
        neighbour.kill()
        neighbour.wait()
        os.sched_setaffinity(0, cores)
    assert lap.is_disturbed
    assert lap.seconds - lap.waited == pytest.approx(0.2, rel=0.2)


def test_a_full_temporary_folder_stops_the_run_and_blames_no_one(race, tmp_path):
    def needs_room(data, k, rng):
        if len(data) == 80 and (tmp_path / "full").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        return np.arange(len(data)) % k

    (tmp_path / "full").touch()
    with pytest.raises(InputError, match=r"No space left.*resumes"):
        race({"mine": needs_room}, sizes=[60, 80])
    assert (tmp_path / "race0/trials.jsonl").read_text().count("\n") == 1


def test_ulimit_is_respected_and_fails_no_innocent_plug_in(cli, cases):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2_560_000_000,) * 2)

    line = f"run --algorithms {cases}/unfair.py:scratch,pam --sizes 100,400,1600,20000 --out r"
    cli.apart(
        line + " --replicates 1", preexec_fn=limit, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    rows = cli.table("r/trials.csv")
    assert rows.query("status != 'ok'")[["algorithm", "n", "status"]].values.tolist() == [
        ["pam", 20_000, "skipped"]
    ]


def test_a_fork_and_a_surrogate_harm_nothing_and_a_failure_can_be_debugged(race):
    def forks(data, k, rng):
        os.fork()
        return np.arange(len(data)) % k

    def mangled(data, k, rng):
        print("about to fail", file=sys.stderr)
        raise ValueError("caf\udce9")

    rows = race({"forks": forks, "mangled": mangled}, replicates=2)
    assert rows.status["forks"].tolist() == ["ok", "ok"]
    failure = race.last.failures.iloc[0]
    assert failure.reason == r"ValueError: caf\udce9"
    assert "in mangled" in failure.traceback
    assert failure.stderr == "about to fail"
    assert "about to fail" in repr(race.last)
    assert "udce9" in race.last.plot().read_text()


def test_a_commands_log_is_never_parsed(race):
    log = """yes '{"step": 1}' | head -n 300000"""
    answer = """echo '{"medoids": [0, 1, 2], "seconds": 1e-6}'"""
    chatty = {"command": ["sh", "-c", f"{log}; {answer}; {log}"]}
    assert race({"chatty": chatty}).status["chatty"] == "ok"


def test_off_linux_a_crashed_workers_children_are_killed(tmp_path, cli):
    crash = ["sh", "-c", f"sleep 86400 & echo $! > {tmp_path}/child; kill -9 $$"]
    code = "import os, sys; from medbench.bench.workers import reaper; sys.platform = 'darwin'; "
    code += f"reaper.supervise(os.pipe()[0], '{tmp_path}/scratch', {crash})"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as process:
        process.wait()
    child = int((tmp_path / "child").read_text())
    cli.wait_until(lambda: not cli.is_alive(child))
