"""Choose a run folder, hold its lock, and add rows to it."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from medbench.bench.problem import ProblemOf
from medbench.bench.schema import Row
from medbench.bench.store.facts import Facts, read_facts, write_facts
from medbench.bench.store.site_files import write_sites
from medbench.bench.store.stored_run import StoredRun
from medbench.errors import InputError

RESULTS = Path("results")


class Recorder:
    """Adds to a run. `before` is the run as it was found."""

    def __init__(self, before: StoredRun, log: IO[bytes]) -> None:
        self.before, self.facts, self._log = before, before.facts, log
        self._count = len(before.logged)

    def append(self, row: Row) -> None:
        row = {name: value for name, value in row.items() if value is not None}
        self._count += 1
        if "by_site" in row:  # first, so that a row never lacks its file
            write_sites(self.before.folder, self._count, row["by_site"])
            row["by_site"] = self._count
        line = json.dumps(row, separators=(",", ":")).encode() + b"\n"
        while line:
            line = line[self._log.write(line) :]

    def note(self, **changes: Any) -> None:
        if (changed := self.facts.model_copy(update=changes)) != self.facts:
            self.facts = changed
            write_facts(self.before.folder, changed)


@contextmanager
def recording(folder: Path | None, facts: Facts, problem_of: ProblemOf) -> Iterator[Recorder]:
    """Start or resume a run. With no folder, one is chosen under results/."""
    with _locked(folder) if folder else _chosen(facts, problem_of) as folder:
        if not (folder / "run.json").exists():
            write_facts(folder, facts)
        before = StoredRun(folder, problem_of)
        if changed := before.facts.differences(facts):
            raise InputError(
                f"{folder} holds a run with different {' and '.join(changed)}; choose another --out"
            )
        with (folder / "trials.jsonl").open("a+b", buffering=0) as log:
            log.seek(0)
            log.truncate(log.read().rfind(b"\n") + 1)
            yield Recorder(before, log)
            os.fsync(log.fileno())


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    if folder.exists() and not (folder / "run.json").exists():
        ours = ("run.lock", "run.json", "run.json.part")
        if not folder.is_dir() or any(path.name not in ours for path in folder.iterdir()):
            raise InputError(f"{folder} exists and is not a run folder; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "run.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another medbench run is writing to {folder}") from None
    with lock:
        yield folder


@contextmanager
def _chosen(facts: Facts, problem_of: ProblemOf) -> Iterator[Path]:
    """The latest run, if it is this one left unfinished and nothing is writing it, or a new one."""
    for folder in _runs()[:1]:
        with ExitStack() as lock:
            is_resumable = False
            with suppress(InputError):  # it is damaged, or in use
                if not read_facts(folder).differences(facts):
                    lock.enter_context(_locked(folder))
                    is_resumable = not StoredRun(folder, problem_of).is_finished
            if is_resumable:
                yield folder
                return
    with _locked(_new_folder()) as folder:
        yield folder


def _new_folder() -> Path:
    """Making it is what claims it, so runs that start together get one each."""
    RESULTS.mkdir(exist_ok=True)
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    for number in count():
        folder = RESULTS / (f"{stamp}-{number}" if number else stamp)
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _runs() -> list[Path]:
    """The runs under results/, the last written first."""
    logs = sorted(RESULTS.glob("*/trials.jsonl"), key=lambda log: -log.stat().st_mtime)
    return [log.parent for log in logs]


def latest() -> Path:
    if not (runs := _runs()):
        raise InputError(
            "there is no run under results/; name a folder, or start with medbench run"
        )
    return runs[0]
