"""Run a study on a Dask cluster. The client places each task, so that machines are not shared."""

import logging
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Self

from distributed import Client, Future
from distributed.comm import resolve_address

from medbench.bench.fingerprints import local_files
from medbench.bench.plan import Plan
from medbench.bench.schema import Row, Trial
from medbench.bench.workers import dask_task
from medbench.bench.workers.executor import Executor
from medbench.errors import InputError, MachineFault

CONNECT_SECONDS = 5
WAIT_FOR_WORKERS_SECONDS = 600  # a batch queue can be slow to start them
ATTEMPTS = 4


class DaskExecutor(Executor):
    def __init__(self, plan: Plan, address: str, share_machines: bool) -> None:
        super().__init__()
        if plan.study.automatic_experiments():
            raise InputError(
                'sizes = "auto" picks each trial from the last one\'s time, so it runs on one '
                "machine; list the sizes, or leave out --scheduler"
            )
        self._plan, self._address, self._share = plan, address, share_machines
        self._machine_of: dict[str, str] = {}

    def __enter__(self) -> Self:
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            resolve_address(self._address)  # a Client that is given a bad one hangs on closing
            self._client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {self._address}: {error}") from None
        return self

    def close(self) -> None:
        self._client.close()

    def check_contenders(self) -> None:
        """Contenders are loaded on the workers, so only their files can be checked here."""
        for name, code in self._plan.users_code().items():
            module = code.location[0]
            if module.endswith(".py") and not (code.home / module).is_file():
                raise InputError(f"cannot load {name}: there is no file {module}")
        self._workers()

    def run(self, trials: list[Trial], earlier: Iterable[Row]) -> Iterator[Row]:
        replicates: dict[int, list[Trial]] = defaultdict(list)
        for trial in trials:
            replicates[trial.replicate].append(trial)
        paths = {path for code in self._plan.users_code().values() for path in local_files(code)}
        files = {path: path.read_bytes() for path in paths}
        timeouts = [row for row in earlier if row["status"] == "timeout"]
        waiting, last_seen = deque(sorted(replicates)), time.monotonic()
        running: dict[str, tuple[int, Future]] = {}
        attempts: Counter[int] = Counter()
        while waiting or running:
            if workers := self._workers():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > WAIT_FOR_WORKERS_SECONDS:
                raise InputError(f"the cluster has had no workers for {WAIT_FOR_WORKERS_SECONDS} s")
            for worker, (replicate, future) in list(running.items()):
                if worker in workers and not future.done():
                    continue
                del running[worker]
                finished = worker in workers and future.status == "finished"
                if finished and (rows := self._collect(future)):
                    timeouts += [row for row in rows if row["status"] == "timeout"]
                    yield from rows
                    continue
                cause = future.exception() if future.status == "error" else "its worker was lost"
                future.cancel()
                if isinstance(cause, MachineFault):
                    raise cause
                if attempts[replicate] >= ATTEMPTS:
                    raise InputError(f"replicate {replicate} failed {ATTEMPTS} times: {cause}")
                waiting.appendleft(replicate)
            for worker in workers:
                if waiting and not any(self._clash(worker, busy) for busy in running):
                    replicate = waiting.popleft()
                    attempts[replicate] += 1
                    job = self._plan, files, replicates[replicate], timeouts, self._share
                    running[worker] = replicate, self._submit(worker, job)
            time.sleep(0.1)

    def _submit(self, worker: str, job: tuple[Any, ...]) -> Future:
        # In a closure, so that Dask does not search the arguments for tasks of its own.
        return self._client.submit(
            lambda: dask_task.run_replicate(*job), workers=[worker], pure=False
        )

    def _collect(self, future: Future) -> list[Row] | None:
        try:
            gather = partial(self._client.gather, future, asynchronous=True)
            return self._client.sync(gather, callback_timeout=60)
        except TimeoutError:  # the worker died with the result
            return None

    def _clash(self, one: str, other: str) -> bool:
        same_machine = self._machine_of[one] == self._machine_of[other]
        return one == other or (same_machine and not self._share)

    def _workers(self) -> list[str]:
        """The workers present now. Each is checked when it first appears."""
        try:
            present = list(self._client.sync(self._client.scheduler.ncores, callback_timeout=30))
        except OSError, AttributeError:
            raise InputError(f"lost the Dask scheduler at {self._address}") from None
        if new := [worker for worker in present if worker not in self._machine_of]:
            ours = dask_task.software()
            try:
                ask = partial(self._client.run, dask_task.describe, workers=new, on_error="return")
                answers = self._client.sync(ask, callback_timeout=60)  # one may be frozen
            except OSError:
                answers = {}
            for worker, answer in answers.items():
                if isinstance(answer, OSError):
                    continue  # it has just gone
                if isinstance(answer, Exception):
                    raise InputError(f"the Dask worker {worker} cannot run medbench: {answer}")
                for name, version in ours.items():
                    if (theirs := answer["software"].get(name)) != version:
                        raise InputError(
                            f"the Dask worker {worker} has {name} {theirs}, "
                            f"but this machine has {version}"
                        )
                self._machine_of[worker] = answer["machine"]["id"]
                self.machines[answer["machine"]["id"]] = answer["machine"]
        return [worker for worker in present if worker in self._machine_of]
