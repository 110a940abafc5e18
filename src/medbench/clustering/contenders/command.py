"""An external program. It gets a file of points, and may print its clustering as JSON."""

import json
import mmap
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyarrow
lazy from pyarrow import csv

from medbench.bench.measuring.command import Command, tail
from medbench.bench.measuring.runner import ContenderFault, Purpose, Runner
from medbench.bench.measuring.task import PREPARING, Stage, Task
from medbench.bench.measuring.timing import Call, Lap, Timing
from medbench.bench.schema import Row
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.contenders.runner import ClusteringRunner
from medbench.errors import InputError


class CommandRunner(ClusteringRunner):
    is_in_process = False

    def validate(self) -> None:
        if self.contender.needs_matrix:
            raise InputError("needs_matrix goes with a function or an estimator")
        if self.metric == "gower":
            raise InputError("a command gets numbers alone, so it cannot run under gower")

    def load(self) -> Runner:
        sizes = [] if "n" in self.contender.options else ["n"]
        self._command = Command(self.contender, ["{data}", "{k}", "{seed}"], sizes)
        self._command.require_program()
        return self

    def preparation(self, task: Task) -> Stage:
        return PREPARING  # writing the file must not count towards the last call's timeout

    @contextmanager
    def prepared(self, task: Task, purpose: Purpose) -> Iterator[Call]:
        job = self._job_for(task, purpose)
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data.csv")
            if self._command.reads_data:
                _write_points(data, job.data)
            values = {"d": job.data.shape[1], **task.at, **self.contender.options}
            values |= {"data": data, "k": job.k, "seed": job.seed % 2**31}
            values |= {"metric": job.metric, "threads": job.threads}
            yield partial(self._run, values, Path(folder), purpose, len(job.data))

    def scores(self, task: Task, timing: Timing) -> Row:
        if timing.first.result is not None and timing.typical.result is not None:
            return super().scores(task, timing)
        return (
            {"reason": "no score: it printed no labels or medoids"} if self.inputs.quality else {}
        )

    def _run(self, values: Row, folder: Path, purpose: Purpose, n: int) -> Lap:
        """The time that it prints for itself, if it prints one, replaces ours."""
        lap = self._command.run(values, folder, purpose)
        if (answer := _answer(lap.result, longest=2**20 + 32 * n)) is None:
            return lap._replace(result=None)
        lap = lap._replace(
            result=Clustering(**{key: answer.get(key) for key in vars(Clustering())})
        )
        if "seconds" not in answer:
            return lap
        seconds = answer["seconds"]
        if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
            raise ContenderFault(f'the command\'s "seconds" must be positive, not {seconds!r}')
        if seconds > lap.seconds:
            raise ContenderFault(
                f"the command says it took {seconds:.3g} s, but it ran for {lap.seconds:.3g} s"
            )
        waited = lap.waited * seconds / lap.seconds
        return lap._replace(seconds=seconds, cpu_seconds=None, waited=waited)


def _write_points(path: Path, points: np.ndarray) -> None:
    """With every digit. NumPy's own writer is ten times as slow, which would use up a budget."""
    table = pyarrow.table(list(points.T), names=[str(j) for j in range(points.shape[1])])
    csv.write_csv(table, path, csv.WriteOptions(include_header=False))


def _answer(path: Path, longest: int) -> dict[str, Any] | None:
    """The last object with labels or medoids that starts a line. The rest is never parsed."""
    if not path.stat().st_size:
        return None
    has_key = False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as output:
        for key in _keys_backwards(output):
            start, has_key = output.rfind(b"\n{", max(0, key - longest), key) + 1, True
            text = output[start : start + longest].decode(errors="replace")
            with suppress(ValueError):
                answer = json.JSONDecoder().raw_decode(text)[0]
                if isinstance(answer, dict) and answer.keys() & {"labels", "medoids"}:
                    return answer
    if has_key:
        ending = tail(path, 100).strip()
        raise ContenderFault(
            f"the command's labels or medoids are in no JSON object that starts a line: {ending!r}"
        )
    return None


def _keys_backwards(output: mmap.mmap, window: int = 2**20) -> Iterator[int]:
    for end in range(len(output), 0, -window):
        start = max(0, end - window)
        found = [
            m.start() for m in re.finditer(rb'"(labels|medoids)"\s*:', output[start : end + 16])
        ]
        yield from (start + at for at in reversed(found))
        output.madvise(mmap.MADV_DONTNEED)  # pages already searched leave memory
