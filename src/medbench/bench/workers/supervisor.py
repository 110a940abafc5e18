"""A supervised worker, from the parent's side: ask, wait within limits, kill and replace."""

import math
import os
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread, current_thread
from time import monotonic, sleep

import psutil

from medbench.bench.machine import run_delay
from medbench.bench.measuring import callgrind
from medbench.bench.measuring.task import STDERR_TAIL, Failure, Reply, Stage
from medbench.bench.problem import Inputs
from medbench.bench.workers.deadline import Deadline
from medbench.bench.workers.memory_watch import MemoryWatch
from medbench.errors import MachineFault

THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR", "RAYON", "JULIA")
STARTING = Stage("starting", 300, is_ours=True)
COUNTING = Stage("counting", math.inf)  # under Valgrind the stages' own limits mean nothing


class Worker:
    """Starts on the first request, and again on the next one after it dies."""

    def __init__(
        self,
        inputs: Mapping[str, Inputs],
        threads: int = 1,
        heartbeat: Callable[[], None] = lambda: None,
        counts: bool = False,
        is_under_valgrind: bool = False,
    ) -> None:
        """One that `counts` instructions is under Valgrind, or else starts commands under it."""
        self._inputs, self._threads, self._heartbeat = inputs, threads, heartbeat
        self._counts, self._is_under_valgrind = counts, is_under_valgrind
        self._reaper: subprocess.Popen[bytes] | None = None
        self._connection: Connection
        self._memory: MemoryWatch
        self._pid = 0
        self._paused: list[psutil.Process] = []
        self._stderr: deque[bytes] = deque(maxlen=256)
        self._background_thread: Thread | None = None
        self._is_stopping = False
        self.was_frozen = False  # during the last request

    def in_background(self, requests: Callable[[], object]) -> None:
        """It is not paused meanwhile. Whatever goes wrong will go wrong again when it matters."""

        def run() -> None:
            with suppress(Exception):
                requests()

        self._background_thread = Thread(target=run, daemon=True)
        self._background_thread.start()

    def is_free(self, within: float = 0) -> bool:
        if self._background_thread and self._background_thread is not current_thread():
            self._background_thread.join(None if within == math.inf else within)
            return not self._background_thread.is_alive()
        return True

    def ask(
        self,
        method: str,
        *arguments: object,
        within: float = math.inf,
        most_bytes: float = math.inf,
    ) -> Reply:
        """The reply of `Session.method`. `within` limits the request; each stage has its own."""
        self._stderr.clear()
        deadline = Deadline(within, monotonic, lambda: run_delay(self._pid))
        reply = self._exchange((method, arguments), deadline, most_bytes)
        self.was_frozen = deadline.was_frozen
        if not reply.failure or reply.failure.cause == "too large":
            return reply
        _require_room()
        sleep(0.02)  # the last of its stderr is still in the pipe
        stderr = b"".join(self._stderr.copy()).decode(errors="replace")[-STDERR_TAIL:]
        return Reply(failure=replace(reply.failure, stderr=stderr.strip() or None))

    def _exchange(self, request: object, deadline: Deadline, most_bytes: float) -> Reply:
        deadline.enter(COUNTING if self._counts else STARTING)
        try:
            if self._reaper:
                self._resume()
                self._connection.send(request)
            else:
                self._start()
            while not (failure := self._wait_for_message(deadline, most_bytes)):
                message = self._connection.recv()
                if isinstance(message, Reply):
                    return message
                if isinstance(message, int):  # its greeting
                    self._pid = message
                    self._connection.send([str(Path(folder).resolve()) for folder in sys.path])
                    self._connection.send(self._inputs)
                    self._connection.send(request)
                elif not self._counts:
                    deadline.enter(message)
        except EOFError, ConnectionError:
            ending = _ending(self.stop(is_dying=True))
            return Reply(failure=Failure("contender", f"{ending} during {deadline.stage.name}"))
        self.stop()
        return Reply(failure=failure)

    def _wait_for_message(self, deadline: Deadline, most_bytes: float) -> Failure | None:
        """None once there is one."""
        while not self._is_stopping:
            if limit := self._memory.broken_limit(most_bytes):
                reason = f"it reached the limit of {limit / 1e9:.2g} GB of memory"
                return Failure("out of memory", f"{reason} during {deadline.stage.name}")
            waited = min(self._memory.wait, deadline.left)
            has_message = self._connection.poll(waited)
            deadline.count(waited, is_waiting=not has_message)
            if has_message:
                return None
            if failure := deadline.failure():
                return failure
            self._heartbeat()
        return Failure("timeout", "the worker was stopped")

    def pause(self) -> None:
        """Stop whatever a contender left running from slowing the next one."""
        if self._reaper and not self._paused and self.is_free():
            with suppress(psutil.Error):
                self._paused = psutil.Process(self._reaper.pid).children(recursive=True)
            self._signal(signal.SIGSTOP)

    def stop(self, is_dying: bool = False) -> int:
        """Kill the worker and all that it started. Returns its exit status."""
        self._is_stopping = True
        self.is_free(math.inf)
        reaper, self._reaper, self._is_stopping, self._paused = self._reaper, None, False, []
        if not reaper:
            return 0
        if is_dying:
            with suppress(subprocess.TimeoutExpired):
                reaper.wait(2)
        status, _ = reaper.communicate()  # this closes the lifeline
        self._connection.close()
        return int(status or reaper.returncode)

    def _signal(self, number: int) -> None:
        for process in self._paused:
            with suppress(psutil.Error):
                process.send_signal(number)

    def _resume(self) -> None:
        self._signal(signal.SIGCONT)
        self._paused = []

    def _start(self) -> None:
        _require_room()
        scratch = tempfile.mkdtemp(prefix="medbench-")
        self._connection, theirs = Pipe()
        command = [sys.executable, "-P", "-m", "medbench.bench.workers.reaper"]
        command += [str(theirs.fileno()), scratch]
        if self._is_under_valgrind:
            command += callgrind.wrapper(scratch)
        complaints, stderr = os.pipe()
        with theirs:
            self._reaper = subprocess.Popen(
                command,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=self._environment(),
                start_new_session=True,  # Ctrl-C is for the parent alone
            )
        os.close(stderr)
        self._memory = MemoryWatch(self._reaper.pid, monotonic)
        Thread(target=self._drain, args=[complaints], daemon=True).start()

    def _environment(self) -> dict[str, str]:
        limits = [*(f"{name}_NUM_THREADS" for name in THREAD_LIMITS), "VECLIB_MAXIMUM_THREADS"]
        environment = dict(os.environ)
        # Dask's nanny sets this for its own sake, and it slows allocation by half or more.
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)
        environment |= dict.fromkeys(limits, str(self._threads))
        if not self._counts:
            return environment
        for name in callgrind.UNWANTED_SETTINGS:
            environment.pop(name, None)
        environment |= {"PYTHONHASHSEED": "0", "GLIBC_TUNABLES": callgrind.ONE_WAY_TO_COPY}
        return environment | (callgrind.UNTIL_ASKED if self._is_under_valgrind else {})

    def _drain(self, pipe: int) -> None:
        while chunk := os.read(pipe, 2**16):
            self._stderr.append(chunk[-STDERR_TAIL:])
        os.close(pipe)


def _require_room() -> None:
    """A full temporary folder makes programs fail in many ways, none of them their fault."""
    try:
        with tempfile.TemporaryFile() as file:
            file.write(bytes(4096))
            file.flush()
    except OSError as error:
        raise MachineFault(f"{error.strerror} in the temporary folder") from None


def _ending(status: int) -> str:
    if status >= 0:
        return f"the worker exited with status {status}"
    hint = ", most likely for want of memory," if status == -signal.SIGKILL else ""
    return f"the worker died ({signal.strsignal(-status)}){hint}"
