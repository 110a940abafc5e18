"""A supervised worker, from the parent's side: ask, wait with a deadline, kill and replace."""

import math
import os
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread, current_thread
from time import monotonic, sleep

import psutil

from medbench.bench.machine import run_delay
from medbench.bench.measuring.counting import PROCESSOR_OVERRIDES, VALGRIND
from medbench.bench.measuring.task import Failure, Reply, Stage
from medbench.clustering.datasets.instance import Source
from medbench.errors import MachineFault

THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR", "RAYON", "JULIA")
STARTING = Stage("starting", 300)
TICK = 0.2  # seconds between looks at the deadline
FROZEN = 2  # seconds; a tick this long means that medbench itself was stopped
STDERR_TAIL = 2000  # characters


class Worker:
    """Starts on the first request, and again on the next one after it dies."""

    def __init__(self, threads: int, heartbeat: Callable[[], None], counts: bool = False) -> None:
        self._threads, self._heartbeat, self._counts = threads, heartbeat, counts
        self._reaper: subprocess.Popen[bytes] | None = None
        self._connection: Connection
        self._pid = 0
        self._datasets: set[str] = set()
        self._paused: list[psutil.Process] = []
        self._stderr: deque[bytes] = deque(maxlen=256)
        self._background_thread: Thread | None = None
        self._is_recalled = False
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

    def provide(self, dataset: str, source: Source, within: float) -> Reply:
        if dataset in self._datasets:
            return Reply()
        if not (reply := self.ask("keep", dataset, source, within=within)).failure:
            self._datasets.add(dataset)
        return reply

    def ask(self, method: str, *arguments: object, within: float = math.inf) -> Reply:
        """The reply of `Session.method`. `within` limits the request; each stage has its own."""
        self._stderr.clear()
        self.was_frozen = False
        reply = self._converse(method, arguments, monotonic() + within)
        if not reply.failure or reply.failure.cause == "too large":
            return reply
        _require_room()
        sleep(0.02)  # the last of its stderr is still in the pipe
        stderr = b"".join(self._stderr.copy()).decode(errors="replace")[-STDERR_TAIL:]
        return Reply(failure=replace(reply.failure, stderr=stderr.strip() or None))

    def _converse(self, method: str, arguments: tuple[object, ...], end: float) -> Reply:
        stage, is_new = STARTING, not self._reaper
        self._start() if is_new else self._wake()
        try:
            if not is_new:
                self._connection.send((method, arguments))
            while self._answers_within(stage, end):
                message = self._connection.recv()
                if isinstance(message, Reply):
                    return message
                if isinstance(message, int):  # its greeting
                    self._pid = message
                    self._connection.send([str(Path(folder).resolve()) for folder in sys.path])
                    self._connection.send((method, arguments))
                elif not self._counts:  # under Valgrind the stages' own limits mean nothing
                    stage = message
        except (EOFError, ConnectionError):
            ending = _ending(self.stop(dying=True))
            return Reply(failure=Failure("contender", f"{ending} during {stage.name}"))
        self.stop()
        if monotonic() > end:
            return Reply(failure=Failure("timeout", f"the budget ran out during {stage.name}"))
        reason = f"{stage.name} took over {stage.seconds:.3g} s"
        return Reply(failure=Failure("slow start" if stage.is_warm_up else "timeout", reason))

    def _answers_within(self, stage: Stage, end: float) -> bool:
        """Time in which the worker was stopped, or waited for a processor, does not count."""
        left, delay = math.inf if self._counts else stage.seconds, None
        while left > 0 and not self._is_recalled and (began := monotonic()) < end:
            if self._connection.poll(tick := min(TICK, left)):
                self.was_frozen |= monotonic() - began > FROZEN
                return True
            self.was_frozen |= monotonic() - began > FROZEN
            self._heartbeat()
            before, delay = delay, run_delay(self._pid)
            left -= max(tick / 10, tick - (0 if before is None else max(0, delay - before)), 1e-3)
        return self._connection.poll()

    def pause(self) -> None:
        """Stop whatever a contender left running from slowing the next one."""
        if self._reaper and not self._paused and self.is_free():
            with suppress(psutil.Error):
                self._paused = psutil.Process(self._reaper.pid).children(recursive=True)
            self._signal(signal.SIGSTOP)

    def stop(self, dying: bool = False) -> int:
        """Kill the worker and all that it started. Returns its exit status."""
        self._is_recalled = True
        self.is_free(math.inf)
        reaper, self._reaper, self._is_recalled = self._reaper, None, False
        self._datasets, self._paused = set(), []
        if not reaper:
            return 0
        if dying:
            with suppress(subprocess.TimeoutExpired):
                reaper.wait(2)
        status, _ = reaper.communicate()  # this closes the lifeline
        self._connection.close()
        return int(status or reaper.returncode)

    def _signal(self, number: int) -> None:
        for process in self._paused:
            with suppress(psutil.Error):
                process.send_signal(number)

    def _wake(self) -> None:
        self._signal(signal.SIGCONT)
        self._paused = []

    def _start(self) -> None:
        _require_room()
        scratch = tempfile.mkdtemp(prefix="medbench-")
        self._connection, theirs = Pipe()
        command = [
            sys.executable,
            "-P",
            "-m",
            "medbench.bench.workers.reaper",
            str(theirs.fileno()),
        ]
        complaints, stderr = os.pipe()
        with theirs:
            self._reaper = subprocess.Popen(
                [*command, scratch, *(VALGRIND if self._counts else [])],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=self._environment(),
                start_new_session=True,  # Ctrl-C is for the parent alone
            )
        os.close(stderr)
        Thread(target=self._drain, args=[complaints], daemon=True).start()

    def _environment(self) -> dict[str, str]:
        limits = [*(f"{name}_NUM_THREADS" for name in THREAD_LIMITS), "VECLIB_MAXIMUM_THREADS"]
        # Dask's nanny sets the first for its own sake, and it slows allocation by half or more.
        unset = ("MALLOC_TRIM_THRESHOLD_", *(PROCESSOR_OVERRIDES if self._counts else ()))
        kept = {name: value for name, value in os.environ.items() if name not in unset}
        if self._counts:
            return kept | dict.fromkeys(limits, "1") | {"PYTHONHASHSEED": "0"}
        return kept | dict.fromkeys(limits, str(self._threads))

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
