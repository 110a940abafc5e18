"""Count each machine instruction of a call, with Valgrind's Callgrind.

A function is counted in a worker that runs under Valgrind. A command is started under it.
"""

import ctypes
import gc
import mmap
import os
import platform
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from medbench.bench.measuring.children import working_children
from medbench.bench.measuring.runner import ContenderFault
from medbench.bench.measuring.timing import Call

VALGRIND = [
    *("valgrind", "--quiet", "--tool=callgrind", "--vgdb=no", "--trace-children=yes"),
    *("--dump-instr=yes", "--collect-jumps=yes", "--compress-pos=no", "--compress-strings=no"),
    "--zero-before=PyOS_AfterFork_Child",  # a forked child starts with its parent's counts
]
# A worker's imports run uncounted and tolerably fast. The programs that it starts are counted
# whole, and they would inherit this option from a command line, so it goes in the environment.
UNTIL_ASKED = {"VALGRIND_OPTS": "--instr-atstart=no"}
# Valgrind hides AVX-512. Numba and BLAS key their code on the processor that they find, so they
# must be left to find it. The user's own options are for another of Valgrind's tools.
UNWANTED_SETTINGS = ("OPENBLAS_CORETYPE", "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "VALGRIND_OPTS")
# Beyond a few kilobytes glibc copies and fills with one instruction, which Valgrind counts once
# for each byte. That is slow, and looks like a burst of growth.
ONE_WAY_TO_COPY = ":".join(
    f"glibc.cpu.x86_{name}_threshold={2**40}" for name in ("rep_movsb", "rep_stosb", "non_temporal")
)
# A program speaks to Valgrind through instructions that do nothing on a real processor. This is
# a function that passes its argument so, as the macros of valgrind.h do.
REQUEST_CODE = {
    "x86_64": "4889f8 48c1c703 48c1c70d 48c1c73d 48c1c733 4887db c3",
    "aarch64": "e40300aa 8c0dcc93 8c35cc93 8ccdcc93 8cf5cc93 4a010aaa c0035fd6",
}
DUMP, ZERO, TOGGLE, START = (0x43540000 + place for place in (0, 1, 2, 4))  # from callgrind.h


def has_valgrind() -> bool:
    return bool(shutil.which("valgrind")) and platform.machine() in REQUEST_CODE


def wrapper(folder: str) -> list[str]:
    """What goes before a program, for its dumps to be left in a worker's temporary folder."""
    return [*VALGRIND, f"--callgrind-out-file={folder.replace('%', '%%')}/count.%p"]


def toggle_counting() -> None:
    """Off if it is on, and on if it is off, in this thread alone."""
    _requests()(TOGGLE)


def count(call: Call) -> None:
    """In a worker under Valgrind. `take_dumps` has the result."""
    request = _requests()
    take_dumps()  # of programs that earlier calls started
    os.environ.pop("VALGRIND_OPTS", None)  # from now on, those that it starts are counted
    request(START)
    gc.disable()  # a collection would charge this call for earlier ones
    try:
        request(ZERO)
        call()
        request(DUMP)
    finally:
        gc.enable()
    if working_children():
        raise ContenderFault("it leaves other processes running, whose work cannot be counted")


def take_dumps() -> list[bytes]:
    """One for each process that was counted. Reading them under Valgrind would be slow."""
    dumps = []
    for path in Path(tempfile.gettempdir()).glob("count.*"):
        if content := path.read_bytes():  # a process that is still running has an empty one
            dumps.append(content)
            path.unlink()
    return dumps


@cache
def _requests() -> Callable[[int], None]:
    page = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    page.write(bytes.fromhex(REQUEST_CODE[platform.machine()]))
    arguments = {code: (ctypes.c_size_t * 6)(code) for code in (DUMP, ZERO, TOGGLE, START)}
    start = ctypes.addressof(ctypes.c_char.from_buffer(page))
    function = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(start)
    function.page = page  # type: ignore[attr-defined]  # it must outlive the function
    return lambda code: function(arguments[code])
