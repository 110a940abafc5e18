"""Count the instructions of a call, in a worker that runs under Valgrind's Callgrind."""

import gc
import os
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from medbench.bench.measuring.runner import ContenderFault
from medbench.bench.measuring.timing import Call

# Imports run uncounted and tolerably fast. Each call of getpgrp then writes out a count.
VALGRIND = [
    *("valgrind", "--quiet", "--tool=callgrind", "--instr-atstart=no", "--dump-before=getpgrp"),
    "--callgrind-out-file=%q{TMPDIR}/count.%p",
]
# Valgrind hides AVX-512. Numba and BLAS key their code on the processor that they find, so they
# must be left to find it.
PROCESSOR_OVERRIDES = ("OPENBLAS_CORETYPE", "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")


def has_valgrind() -> bool:
    return bool(shutil.which("valgrind") and shutil.which("vgdb"))


@cache
def _start_counting() -> None:
    command = ["vgdb", f"--pid={os.getpid()}", "--max-invoke-ms=0", "instrumentation", "on"]
    switch = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while switch.poll() is None:  # Valgrind listens only while the program runs
        pass


def instructions_of(call: Call) -> int:
    _start_counting()
    gc.disable()  # a collection would charge this call for earlier ones
    try:
        os.getpgrp()
        call()
        os.getpgrp()
    finally:
        gc.enable()
        counts = _collected()
    if not (total := sum(counts[1:])):
        raise ContenderFault("Valgrind counted nothing")
    return total


def _collected() -> list[int]:
    dumps = Path(tempfile.gettempdir()).glob(f"count.{os.getpid()}.*")
    counts: list[int] = []
    for dump in sorted(dumps, key=lambda path: int(path.suffix[1:])):
        counts += map(int, re.findall(rb"^totals: (\d+)", dump.read_bytes()[-200:], re.MULTILINE))
        dump.unlink()
    return counts
