"""A worker's failure, as a row stores it or as an error reports it."""

import math
from pathlib import Path

from medbench.bench.measuring.task import Failure
from medbench.bench.schema import Row
from medbench.errors import CodeError
from medbench.files import encodable, without_folders

LEAST_LOADING_SECONDS = 10  # a large library's imports can take this long, whatever the budget


def loading_seconds(budget: object) -> float:
    """How much of an experiment's budget, if it has one, may go on importing the user's code."""
    return max(budget, LEAST_LOADING_SECONDS) if isinstance(budget, int | float) else math.inf


def row_of(failure: Failure, home: Path) -> Row:
    """Short, and without this machine's folders."""

    def portable(text: str) -> str:
        return encodable(without_folders(text, home))[-4000:]

    return {
        "reason": portable(" ".join(failure.reason[:2000].split()))[:300],
        "traceback": failure.traceback and portable(failure.traceback),
        "stderr": failure.stderr and portable(failure.stderr),
        "out_of_memory": failure.cause == "out of memory" or None,
    }


def loading_error(name: str, failure: Failure, home: Path) -> CodeError:
    row = row_of(failure, home)
    return CodeError.of(f"cannot load {name}: {failure.reason}", row["traceback"], row["stderr"])
