"""Stands between medbench and a worker, so that nothing the worker starts outlives either.

A kernel that is running sees no signal and no closed pipe, so the worker cannot do this itself.
The reaper's standard input is a lifeline: it closes when medbench ends, even by `kill -9`.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36


def guard(connection: int, scratch: str, wrapper: list[str]) -> int:
    """Returns the worker's exit status, negative for a signal. `wrapper` may be Valgrind."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # adopt its orphans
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
        with suppress(OSError):  # off Linux, a dead worker's children are known only by their group
            os.killpg(worker.pid, signal.SIGKILL)
        while family := psutil.Process().children(recursive=True):
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(family, timeout=1)
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    status = guard(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
    with suppress(BrokenPipeError):
        os.write(1, str(status).encode())
