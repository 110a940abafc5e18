"""Run a program once, and measure its time and peak memory."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from time import perf_counter
from typing import Any

from medbench.bench.machine import machine_delay, run_delay
from medbench.bench.measuring.callgrind import wrapper
from medbench.bench.measuring.children import adopt_orphans
from medbench.bench.measuring.runner import ContenderFault, NotInstalled, Purpose
from medbench.bench.measuring.task import STDERR_TAIL
from medbench.bench.measuring.timing import Lap, helpers_wait
from medbench.bench.study.command_line import needs_shell
from medbench.bench.study.contender import Contender

PLACEHOLDER = re.compile(r"\{(\w+)\}")
BASH = shutil.which("bash")
# With pipefail, a program that fails in the middle of a pipeline fails the line.
SHELL = [BASH, "-o", "pipefail", "-c"] if BASH else ["/bin/sh", "-c"]
READER_HAD_ENOUGH = 128 + signal.SIGPIPE  # the status of a pipeline that ends in `head`
# Linux starts a child's peak memory at that of the process that forked it, which would hide any
# program smaller than this worker. So a shell forks it instead. The child notes its id, kills the
# shell so that the worker adopts it, and waits for a line before it becomes the program.
LAUNCHER = """(
    read pid rest < /proc/self/stat; echo $pid > "$0"; kill -9 $$
    read go && exec < "$1" && shift && exec "$@"
); exit"""


class Command:
    """A list of arguments, or one line. A line goes through a shell only if it needs one."""

    def __init__(self, contender: Contender, usual_arguments: list[str], sizes: Iterable[str]):
        """One that names neither {data} nor any of the `sizes` may expect its data either way.

        So it gets the file as its standard input, and the `usual_arguments` as well, unless it is
        a line for the shell, whose last program need not be the one that reads the data.
        """
        self._home = contender.home
        line = contender.target if isinstance(contender.target, str) else ""
        self._is_for_shell = needs_shell(line)
        self._words = [line] if self._is_for_shell else list(contender.command_words)
        named = {name for word in self._words for name in PLACEHOLDER.findall(word)}
        self._feeds_data = not named & {"data", *sizes}
        self.reads_data = self._feeds_data or "data" in named
        if self._feeds_data and not self._is_for_shell:
            self._words += usual_arguments

    def require_program(self) -> None:
        program = self._words[0]
        if self._is_for_shell or shutil.which(self._home / program if "/" in program else program):
            return
        if "/" not in program and (self._home / program).is_file():
            raise NotInstalled(f"the program {program} is not on PATH; write ./{program}")
        raise NotInstalled(f"the program {program} is not installed, or not executable")

    def run(self, values: Mapping[str, object], folder: Path, purpose: Purpose) -> Lap:
        """`values` fill the placeholders. The lap's result is the file of its output."""
        arguments = self._arguments(values)
        if purpose == "instructions":
            arguments = [*wrapper(tempfile.gettempdir()), "--command-line-only=yes", *arguments]
        stdin = str(values["data"]) if self._feeds_data else os.devnull
        run = _run_adopted if sys.platform == "linux" else _run_directly
        # Files: a child that it leaves running would hold a pipe open, and programs such as grep
        # skip their work when they write to /dev/null.
        with (folder / "out").open("wb") as out, (folder / "err").open("wb") as err:
            options = {"cwd": self._home, "stdout": out, "stderr": err}
            status, lap = run(arguments, stdin, folder, options)
        if status and not (self._is_for_shell and status == READER_HAD_ENOUGH):
            sys.stderr.write(complaint := tail(folder / "err", STDERR_TAIL))
            cause = f"the command ended with status {status}"
            if status < 0:
                cause = f"the command was killed ({signal.strsignal(-status)})"
            last_words = " ".join(complaint.split())[-200:]
            raise ContenderFault(f"{cause}: {last_words}" if last_words else cause)
        return lap._replace(result=folder / "out")

    def _arguments(self, values: Mapping[str, object]) -> list[str]:
        def filled(found: re.Match[str]) -> str:
            if found[1] not in values:
                return found[0]
            text = str(values[found[1]])
            return shlex.quote(text) if self._is_for_shell else text

        words = [PLACEHOLDER.sub(filled, word) for word in self._words]
        return [*SHELL, *words] if self._is_for_shell else words


def _run_adopted(
    arguments: list[str], stdin: str, folder: Path, options: dict[str, Any]
) -> tuple[int, Lap]:
    adopt_orphans()
    launch = [SHELL[0], "-c", LAUNCHER, str(folder / "pid"), stdin, *arguments]
    with subprocess.Popen(launch, stdin=subprocess.PIPE, bufsize=0, **options) as launcher:
        assert launcher.stdin
        launcher.wait()
        pid = int((folder / "pid").read_text())
        delay, stalled, began = run_delay(pid), machine_delay(), perf_counter()
        launcher.stdin.write(b"\n")
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # its statistics last until it is reaped
        seconds, waited = perf_counter() - began, run_delay(pid) - delay
        stalled = machine_delay() - stalled
    _, status, usage = os.wait4(pid, 0)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    waited = max(waited, helpers_wait(seconds - cpu_seconds, usage.ru_nivcsw, stalled))
    lap = Lap(None, seconds, cpu_seconds, waited, peak_bytes=1024 * usage.ru_maxrss)
    return os.waitstatus_to_exitcode(status), lap.excusing_its_own_threads()


def _run_directly(
    arguments: list[str], stdin: str, folder: Path, options: dict[str, Any]
) -> tuple[int, Lap]:
    with Path(stdin).open("rb") as file:
        began = perf_counter()
        status = subprocess.call(arguments, stdin=file, **options)
    return status, Lap(None, perf_counter() - began, None, 0.0)


def tail(path: Path, count: int) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - count))
        return file.read().decode(errors="replace")
