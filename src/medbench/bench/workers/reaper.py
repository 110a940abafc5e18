"""Stands between medbench and a worker, so that nothing the worker starts outlives either.

A kernel that is running sees no signal and no closed pipe, so the worker cannot do this itself.
The reaper's standard input is a lifeline: it closes when medbench ends, even by `kill -9`.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

from medbench.bench.measuring.children import adopt_orphans, is_resource_tracker

TIDYING_SECONDS = 10  # for a resource tracker, which needs well under one


def supervise(connection: int, scratch: str, wrapper: list[str]) -> int:
    """Returns the worker's exit status, negative for a signal. `wrapper` may be Valgrind."""
    adopt_orphans()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    worker = subprocess.Popen(
        [
            *wrapper,
            sys.executable,
            "-P",
            "-m",
            "medbench.bench.workers.worker_main",
            str(connection),
        ],
        pass_fds=[connection],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TMPDIR": scratch},
        process_group=0,  # a contender that signals its own group must not hit the reaper
    )
    os.close(connection)
    try:
        while worker.poll() is None and not select.select([sys.stdin], [], [], 0.05)[0]:
            pass
        return -signal.SIGKILL if worker.poll() is None else worker.returncode
    finally:
        _end_family(worker.pid)
        shutil.rmtree(scratch, ignore_errors=True)


def _end_family(worker: int) -> None:
    """Python's and joblib's resource trackers go last.

    Once the rest are dead, they remove the semaphores and shared memory that those leave in
    /dev/shm, and then end by themselves.
    """
    if sys.platform != "linux":  # there a dead worker's children are known only by their group
        with suppress(OSError):
            os.killpg(worker, signal.SIGKILL)
    while others := [each for each in _family() if not is_resource_tracker(each)]:
        _signal_and_wait(others, signal.SIGKILL, 1)
    _signal_and_wait(_family(), signal.SIGCONT, TIDYING_SECONDS)  # they may have been paused
    while family := _family():
        _signal_and_wait(family, signal.SIGKILL, 1)


def _family() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def _signal_and_wait(processes: list[psutil.Process], number: int, seconds: float) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
    psutil.wait_procs(processes, timeout=seconds)


if __name__ == "__main__":
    status = supervise(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
    with suppress(BrokenPipeError):
        os.write(1, str(status).encode())
