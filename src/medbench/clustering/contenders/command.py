"""An external program: it gets a file, k and a seed, and prints JSON."""

import json
import mmap
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from medbench.bench.machine import run_delay
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.contenders.runner import (
    Call,
    ContenderFault,
    Job,
    NotInstalled,
    Runner,
    SelfTimed,
)
from medbench.errors import InputError

TAIL = 2000  # bytes of its stderr that are kept


class Kind(Runner):
    in_process = False

    def validate(self, metric: str) -> None:
        if isinstance(self.entrant.target, str):
            raise InputError("a command is a list of arguments")
        if self.entrant.needs_matrix:
            raise InputError("needs_matrix goes with a function or an estimator")
        if metric == "gower":
            raise InputError("a command gets numbers alone, so it cannot run under gower")

    def load(self, metric: str) -> Runner:
        program = self.entrant.target[0]
        if not shutil.which(self.entrant.home / program if "/" in program else program):
            raise NotInstalled(f"the program {program} is not installed, or not executable")
        return self

    @contextmanager
    def prepared(self, job: Job) -> Iterator[Call]:
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(Path(folder, "data.csv"), job.data, fmt="%.17g", delimiter=",")
            yield lambda: self._run(job, Path(folder))

    def _run(self, job: Job, folder: Path) -> SelfTimed:
        # Files, not pipes: a child that it leaves running would hold a pipe open.
        out, err, arguments = folder / "out", folder / "err", self._arguments(job, folder)
        with out.open("wb") as stdout, err.open("wb") as stderr:
            began = perf_counter()
            process = subprocess.Popen(
                arguments, cwd=self.entrant.home, stdout=stdout, stderr=stderr
            )
            if sys.platform == "linux":  # its statistics last until it is reaped
                os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            waited, status, wall = run_delay(process.pid), process.wait(), perf_counter() - began
        if status:
            sys.stderr.write(complaint := _tail(err, TAIL))
            raise ContenderFault(
                f"the command ended with status {status}: {' '.join(complaint.split())[-200:]}"
            )
        answer = _answer(out, longest=2**20 + 32 * len(job.data))
        seconds = answer.get("seconds")
        if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
            raise ContenderFault(f'the command must print a positive "seconds", not {seconds!r}')
        if seconds > wall:
            raise ContenderFault(
                f"the command says it took {seconds:.3g} s, but it ran for {wall:.3g} s"
            )
        fields = {name: answer.get(name) for name in vars(Clustering())}
        return SelfTimed(**fields, seconds=seconds, waited=waited * seconds / wall)

    def _arguments(self, job: Job, folder: Path) -> list[str]:
        arguments = list(self.entrant.target)
        values = self.entrant.options | {"data": str(folder / "data.csv"), "seed": job.seed % 2**31}
        values |= {"k": job.k, "metric": job.metric, "threads": job.threads}
        if not any("{data}" in argument for argument in arguments):
            arguments += ["{data}", "{k}", "{seed}"]
        return [re.sub(r"\{(\w+)\}", lambda m: str(values.get(m[1], m[0])), a) for a in arguments]


def _tail(path: Path, count: int) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - count))
        return file.read().decode(errors="replace")


def _answer(path: Path, longest: int) -> dict[str, Any]:
    """The last object with labels or medoids that starts a line. The rest is never parsed."""
    if path.stat().st_size:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as output:
            for key in _keys_backwards(output):
                start = output.rfind(b"\n{", max(0, key - longest), key) + 1
                text = output[start : start + longest].decode(errors="replace")
                with suppress(ValueError):
                    answer = json.JSONDecoder().raw_decode(text)[0]
                    if isinstance(answer, dict) and answer.keys() & {"labels", "medoids"}:
                        return answer
    ending = _tail(path, 100).strip()
    raise ContenderFault(f"the command printed no JSON object with labels or medoids: {ending!r}")


def _keys_backwards(output: mmap.mmap, window: int = 2**20) -> Iterator[int]:
    for end in range(len(output), 0, -window):
        start = max(0, end - window)
        found = [
            m.start() for m in re.finditer(rb'"(labels|medoids)"\s*:', output[start : end + 16])
        ]
        yield from (start + at for at in reversed(found))
        output.madvise(mmap.MADV_DONTNEED)  # pages already searched leave memory
