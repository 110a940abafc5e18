"""A result that puts off its work is made to do it, so that the work is on the clock.

These checks are on the clock too, so they use tuples of types: a union is slow to build.
"""

import io
from collections import deque
from collections.abc import AsyncIterable, Awaitable, Iterable, Sized
from concurrent.futures import Future
from functools import cache
from typing import Any
lazy import asyncio  # slow to import under Valgrind, and seldom needed

MOST_RESULTS = 8  # anything longer is a collection, and looking through it would add to the time


def finish(result: Any) -> None:
    """Anything that holds its values already is left alone, so this adds no growth of its own."""
    if isinstance(result, (tuple, list, dict)) and len(result) <= MOST_RESULTS:
        for each in dict.values(result) if isinstance(result, dict) else result:
            _finish_one(each)
    else:
        _finish_one(result)


def _finish_one(result: Any) -> None:
    if hasattr(type(result), "__dask_graph__"):
        result.compute()
    elif isinstance(result, (Awaitable, AsyncIterable)):
        if (value := _event_loop().run_until_complete(_awaited(result))) is not result:
            finish(value)
    elif isinstance(result, Future):
        finish(result.result())
    elif hasattr(type(result), "block_until_ready"):  # JAX
        result.block_until_ready()
    elif type(result).__name__ == "LazyFrame" and hasattr(result, "collect"):  # Polars
        result.collect()
    elif isinstance(result, (Sized, io.IOBase)):
        return
    elif isinstance(result, Iterable):
        deque(result, maxlen=0)
    elif hasattr(type(result), "__array__"):
        result.__array__()


async def _awaited(result: Awaitable[Any] | AsyncIterable[Any]) -> Any:
    if isinstance(result, Awaitable):
        return await result
    async for _ in result:
        pass
    return None


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    return asyncio.new_event_loop()
