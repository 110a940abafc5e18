"""What runs on a Dask worker: one replicate, through the same supervised workers as a local run."""

import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from distributed import get_worker
from distributed.core import Status
from filelock import FileLock, Timeout

from medbench.bench import fingerprints
from medbench.bench.machine import machine, versions
from medbench.bench.plan import Plan
from medbench.bench.schema import Row, Trial
from medbench.bench.study.contender import Code
from medbench.bench.workers.local import LocalExecutor
from medbench.files import write

WORKING = (Status.running, Status.paused)


def software() -> dict[str, str]:
    return versions() | {"medbench source": fingerprints.own_fingerprint()}


def describe() -> dict[str, Any]:
    return {"software": software(), "machine": machine()}


def run_replicate(
    plan: Plan, files: dict[Path, bytes], trials: list[Trial], timeouts: list[Row], share: bool
) -> list[Row]:
    worker = get_worker()
    key = worker.get_current_task()

    def stop_if_cancelled() -> None:
        task = worker.state.tasks.get(key)
        if not task or task.state == "cancelled" or worker.status not in WORKING:
            raise CancelledError

    cores = nullcontext() if share else _whole_machine(stop_if_cancelled)
    with cores, tempfile.TemporaryDirectory() as folder:
        rows = []
        with LocalExecutor(_unpacked(plan, files, Path(folder)), stop_if_cancelled) as executor:
            for row in executor.run(trials, timeouts):
                stop_if_cancelled()
                rows.append(row)
        return rows


@contextmanager
def _whole_machine(while_waiting: Callable[[], None]) -> Iterator[None]:
    """The client sends one task to a machine at a time; this also keeps other clients' off it."""
    path = Path(tempfile.gettempdir(), f"medbench-{os.getuid()}.lock")
    lock, holder = FileLock(path), path.with_suffix(".holder")
    while not (lock.is_locked or _is_frozen(holder)):
        while_waiting()
        with suppress(Timeout):
            lock.acquire(timeout=1)
            write(holder, str(os.getpid()))
    try:
        yield
    finally:
        lock.release()


def _is_frozen(holder: Path) -> bool:
    """A stopped process keeps its lock for ever, and uses no processor."""
    try:
        return psutil.Process(int(holder.read_text())).status() == psutil.STATUS_STOPPED
    except OSError, ValueError, psutil.Error:
        return False


def _unpacked(plan: Plan, files: dict[Path, bytes], root: Path) -> Plan:
    """The plan with the user's files copied under `root`, where they keep their relative places."""

    def moved(path: Path) -> Path:
        return root / path.relative_to(path.anchor)

    def redirected(text: str) -> str:
        return str(moved(Path(text))) if Path(text) in files else text

    def relocated[AnyCode: Code](code: AnyCode) -> AnyCode:
        moved(code.home).mkdir(parents=True, exist_ok=True)
        target, (module, name) = code.target, code.location
        if module:
            target = f"{redirected(module)}:{name}"
        elif isinstance(target, list):
            target = [*map(redirected, target)]
        elif code.command_words:
            for word in set(code.command_words):
                target = target.replace(word, redirected(word))
        changes = {"home": moved(code.home), "files": [*map(redirected, code.files)]}
        return code.model_copy(update=changes | {"target": target})

    for path, content in files.items():
        moved(path).parent.mkdir(parents=True, exist_ok=True)
        moved(path).write_bytes(content)
        moved(path).chmod(0o700)
    return replace(
        plan,
        contenders={name: relocated(each) for name, each in plan.contenders.items()},
        inputs={
            name: replace(each, maker=relocated(each.maker)) if each.maker else each
            for name, each in plan.inputs.items()
        },
    )
