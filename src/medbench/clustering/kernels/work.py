"""The threads, operation counts and phase clocks of one call to an algorithm."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock
from time import perf_counter
from typing import Any, Self

from threadpoolctl import ThreadpoolController

SMALLEST_SHARE = 200_000  # operations; less is not worth waking a thread for
LARGEST_SHARE = 200_000_000  # Ctrl-C is only seen between kernel calls


def stripes(n: int) -> int:
    """How many partial sums to keep. It depends on n alone, so threads cannot change a sum."""
    return min(32, 1 + n // 512)


class _Blas:
    """Holds BLAS to one thread while any call uses it, so that `threads` is all that there are."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = Lock(), 0, None

    @staticmethod
    @cache
    def _libraries() -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    def change_users(self, by: int) -> None:
        with self._lock:
            self._users += by
            if self._users and not self._limit:
                self._limit = self._libraries().limit(limits=1)
            elif self._limit and not self._users:
                self._limit.restore_original_limits()
                self._limit = None


_BLAS = _Blas()


class Phase:
    """A clock and a count, which add up over each time that the phase is entered."""

    __slots__ = ("_work", "operations", "seconds")

    def __init__(self, work: Work) -> None:
        self._work, self.operations, self.seconds = work, 0, 0.0

    def __enter__(self) -> None:
        self.operations -= self._work.operations
        self.seconds -= perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds += perf_counter()
        self.operations += self._work.operations


class Work:
    def __init__(self, threads: int = 1) -> None:
        self.threads, self.operations, self._uses_blas = threads, 0, False
        self.distances, self.start, self.passes = Phase(self), Phase(self), Phase(self)
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._uses_blas:
            _BLAS.change_users(-1)

    def use_blas(self) -> None:
        if not self._uses_blas:
            _BLAS.change_users(1)
            self._uses_blas = True

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        return list(self._pool.map(function, items) if self._pool else map(function, items))

    def share(self, kernel: Callable[..., int], items: int, effort: int, *arguments: Any) -> None:
        """Run `kernel(*arguments, first, last)` over range(items) and add up what it counted.

        `effort`, a rough guess at the whole job, only decides how finely it is cut.
        """
        if effort < 2 * (SMALLEST_SHARE if self._pool else LARGEST_SHARE):
            self.operations += kernel(*arguments, 0, items)
            return
        parts = min(4 * self.threads, effort // SMALLEST_SHARE) if self._pool else 1
        parts = min(items, max(parts, effort // LARGEST_SHARE))

        def run(part: int) -> int:
            return kernel(*arguments, items * part // parts, items * (part + 1) // parts)

        self.operations += sum(self.map(run, range(parts)))
