"""A progress bar in a terminal, and a plain line now and then elsewhere."""

from collections.abc import Callable
from threading import current_thread
from time import monotonic
from typing import Self

from rich import progress
from rich.table import Column

from medbench.report.console import make_console, say
from medbench.report.text import plain

BETWEEN_LINES = 5  # seconds


class Progress:
    def __init__(self, visible: bool) -> None:
        self._console = make_console(quiet=not visible)
        self._is_live = visible and (self._console.is_terminal or self._console.is_jupyter)
        rest = Column(ratio=1, no_wrap=True)  # a long line is cut, and not the bar or the clock
        words = progress.TextColumn("{task.description}", markup=False, table_column=rest)
        columns = progress.BarColumn(12), progress.TimeElapsedColumn(), words
        self._bar = progress.Progress(
            *columns, console=self._console, transient=True, expand=True, refresh_per_second=2
        )
        self._task = self._bar.add_task(
            "starting; a first run may have kernels to compile", total=None
        )
        self._shown, self._thread = monotonic(), current_thread()
        self._state: Callable[[], tuple[float, str]] | None = None

    def __enter__(self) -> Self:
        if self._is_live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_live:
            self._bar.stop()

    def say(self, line: str) -> None:
        say(self._console, line)

    def follow(self, state: Callable[[], tuple[float, str]]) -> None:
        """`state` gives the share that is done, and words for it. It is asked only when due."""
        self._state = state

    def refresh(self) -> None:
        between = 0.2 if self._is_live else BETWEEN_LINES
        is_due = not self._console.quiet and monotonic() - self._shown > between
        if self._state and is_due and current_thread() is self._thread:
            share, words = self._state()
            self.step(words, share)

    def step(self, line: str, share: float | None = None, announce: bool = False) -> None:
        """Away from a terminal it is printed only if announced, or after a silence."""
        total = None if share is None else 1
        self._bar.update(self._task, description=plain(line), completed=share, total=total)
        is_due = announce or monotonic() - self._shown > BETWEEN_LINES
        if self._is_live or is_due:
            self._shown = monotonic()
        if is_due and not self._is_live:
            self.say(line)
