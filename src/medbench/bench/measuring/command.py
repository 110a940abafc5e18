"""Run a program once, and measure its time and peak memory."""

import ctypes
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from time import perf_counter
from typing import IO

from medbench.bench.machine import run_delay
from medbench.bench.measuring.runner import ContenderFault, NotInstalled
from medbench.bench.measuring.timing import Lap
from medbench.bench.study.contender import Contender

STDERR_TAIL = 2000  # bytes of it that are kept
PLACEHOLDER = re.compile(r"\{(\w+)\}")
QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL)
SHELL_SYNTAX = re.compile(r"[|&;<>()`$*?\n]|^\s*\w+=|(^|\s)~")
PR_SET_CHILD_SUBREAPER = 36
# Linux starts a child's peak memory at that of the process that forked it, which would hide
# any program smaller than this worker. So a shell forks it, notes its id and ends, and the worker
# adopts it. It waits for a line on its input before it becomes the program.
LAUNCHER = 'exec 3<&0; { read go <&3 && exec "$@" 3<&-; } & echo $! > "$0"'


class Command:
    """A list of arguments, or one line. A line goes through a shell only if it needs one."""

    def __init__(self, contender: Contender, usual_arguments: list[str], sizes: Iterable[str]):
        """`usual_arguments` are appended, unless it names {data} or one of the `sizes`."""
        self._home, self._options = contender.home, contender.options
        line = contender.target if isinstance(contender.target, str) else ""
        self._is_for_shell = bool(SHELL_SYNTAX.search(QUOTED.sub("", line)))
        self._words = [line] if self._is_for_shell else list(contender.command_words)
        named = {name for word in self._words for name in PLACEHOLDER.findall(word)}
        if not named & {"data", *sizes}:
            self._words += usual_arguments
        self.reads_data = any("{data}" in word for word in self._words)

    def require_program(self) -> None:
        program = self._words[0]
        if self._is_for_shell or shutil.which(self._home / program if "/" in program else program):
            return
        if "/" not in program and (self._home / program).is_file():
            raise NotInstalled(f"the program {program} is not on PATH; write ./{program}")
        raise NotInstalled(f"the program {program} is not installed, or not executable")

    def run(self, values: Mapping[str, object], folder: Path) -> Lap:
        """`values` fill the placeholders. The lap's result is the file of its output."""
        out, err = folder / "out", folder / "err"
        # Files, not pipes: a child that it leaves running would hold a pipe open.
        with out.open("wb") as stdout, err.open("wb") as stderr:
            arguments = self._arguments({**self._options, **values})
            run = _run_adopted if sys.platform == "linux" else _run_directly
            status, lap = run(arguments, self._home, stdout, stderr, folder)
        if status:
            sys.stderr.write(complaint := tail(err, STDERR_TAIL))
            ending = f"was killed ({signal.strsignal(-status)})" if status < 0 else ""
            cause = f"the command {ending or f'ended with status {status}'}"
            last_words = " ".join(complaint.split())[-200:]
            raise ContenderFault(f"{cause}: {last_words}" if last_words else cause)
        return lap._replace(result=out)

    def _arguments(self, values: Mapping[str, object]) -> list[str]:
        def filled(found: re.Match[str]) -> str:
            if found[1] not in values:
                return found[0]
            text = str(values[found[1]])
            return shlex.quote(text) if self._is_for_shell else text

        words = [PLACEHOLDER.sub(filled, word) for word in self._words]
        return ["/bin/sh", "-c", " ".join(words)] if self._is_for_shell else words


def _run_adopted(
    arguments: list[str], home: Path, stdout: IO[bytes], stderr: IO[bytes], folder: Path
) -> tuple[int, Lap]:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    launch = ["/bin/sh", "-c", LAUNCHER, str(folder / "pid"), *arguments]
    with subprocess.Popen(
        launch, cwd=home, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, bufsize=0
    ) as launcher:
        assert launcher.stdin
        launcher.wait()
        pid = int((folder / "pid").read_text())
        delay, began = run_delay(pid), perf_counter()
        launcher.stdin.write(b"\n")
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # its statistics last until it is reaped
        seconds, waited = perf_counter() - began, run_delay(pid) - delay
    _, status, usage = os.wait4(pid, 0)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    lap = Lap(None, seconds, cpu_seconds, waited, peak_bytes=1024 * usage.ru_maxrss)
    return os.waitstatus_to_exitcode(status), lap.excusing_its_own_threads()


def _run_directly(
    arguments: list[str], home: Path, stdout: IO[bytes], stderr: IO[bytes], folder: Path
) -> tuple[int, Lap]:
    began = perf_counter()
    status = subprocess.call(arguments, cwd=home, stdout=stdout, stderr=stderr)
    return status, Lap(None, perf_counter() - began, None, 0.0)


def tail(path: Path, count: int) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - count))
        return file.read().decode(errors="replace")
