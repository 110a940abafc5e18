"""The workers of a run on one machine. Only one of them runs at a time."""

import math
from collections.abc import Callable

from medbench.bench.measuring.runner import Runner
from medbench.bench.measuring.task import Reply, Task
from medbench.bench.plan import Plan
from medbench.bench.workers.supervisor import Worker
from medbench.errors import MachineFault


class Pool:
    """Built-in algorithms share a worker. Any other has its own, and spoils no other's rows."""

    def __init__(self, plan: Plan, heartbeat: Callable[[], None]) -> None:
        self._plan, self._heartbeat = plan, heartbeat
        self.runners: dict[tuple[str, str], Runner] = {
            (name, algorithm): plan.inputs[name].runner(plan.contenders[algorithm])
            for name, experiment in plan.study.experiments.items()
            for algorithm in experiment.algorithms
        }
        self._workers: dict[str | None, Worker] = {}  # the shared one is under None
        self.counters: dict[str, Worker] = {}  # those that count instructions

    def close(self) -> None:
        self.stop_counters()
        for worker in self._workers.values():
            worker.stop()

    def stop_counters(self) -> None:
        while self.counters:
            self.counters.popitem()[1].stop()

    def worker(self, experiment: str, algorithm: str) -> Worker:
        has_its_own = self.runners[experiment, algorithm].allocates_natively
        return self.named(algorithm if has_its_own else None)

    def named(self, name: str | None) -> Worker:
        """With every other worker paused."""
        if name not in self._workers:
            threads = self._plan.study.threads
            self._workers[name] = Worker(self._plan.inputs, threads, self._heartbeat)
        self.pause_all_but(self._workers[name])
        return self._workers[name]

    def counter(self, experiment: str, algorithm: str) -> Worker:
        if algorithm not in self.counters:
            self.counters[algorithm] = Worker(
                *(self._plan.inputs, 1, self._heartbeat),
                counts=True,
                is_under_valgrind=self.runners[experiment, algorithm].is_in_process,
            )
        return self.counters[algorithm]

    def pause_all_but(self, active: Worker) -> None:
        for worker in (*self._workers.values(), *self.counters.values()):
            if worker is not active:
                worker.pause()

    def ask(
        self, worker: Worker, method: str, task: Task, within: float = math.inf, *more: object
    ) -> Reply:
        reply = worker.ask(method, task, *more, within=within, most_bytes=task.most_bytes)
        if reply.failure and reply.failure.cause == "machine":
            raise MachineFault(reply.failure.reason)
        return reply
