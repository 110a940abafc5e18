"""Print lines and tables. Nothing is read as markup."""

import io
import re
from collections.abc import Callable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from medbench.report.text import plain
from medbench.report.text_table import TextTable

PROSE = 27  # characters; a column this wide may wrap
COLOURS = {"supported": "green", "refuted": "red", "inconclusive": "yellow", "regression": "red"}


def make_console(quiet: bool = False) -> Console:
    console = Console(markup=False, emoji=False, highlight=False, quiet=quiet)
    if not (console.is_terminal or console.is_jupyter):
        console.width = 400  # a log keeps each row on one line
    return console


def as_text(draw: Callable[[Console], None]) -> str:
    text = io.StringIO()
    draw(
        Console(
            file=text,
            markup=False,
            emoji=False,
            highlight=False,
            width=120,
            force_jupyter=False,
            force_terminal=False,
        )
    )
    return "\n".join(line.rstrip() for line in text.getvalue().strip().splitlines())


def say(console: Console, line: str) -> None:
    if line.startswith("\n"):
        console.print()
    console.print(plain(line.removeprefix("\n")), soft_wrap=True)


def show(console: Console, table: TextTable) -> None:
    if table.rows:
        console.print(Text(f"\n{table.title}", "bold"), _drawn(console, table))
    for note in table.notes:
        console.print(Text(note, "dim"))


def _drawn(console: Console, table: TextTable) -> RichTable:
    rows, widths = _fitted(table, console.width)
    frame = box.SIMPLE_HEAD if console.is_terminal else None
    shown = RichTable(box=frame, show_edge=False, pad_edge=False, collapse_padding=bool(frame))
    for column, width in zip(table.columns, widths, strict=True):
        shown.add_column(Text(column), overflow="fold", width=width)
    for row in rows:
        shown.add_row(*(Text(cell, COLOURS.get(cell.partition(" ")[0], "")) for cell in row))
    return shown


def _fitted(table: TextTable, available: int) -> tuple[list[list[str]], Sequence[int | None]]:
    """In a narrow terminal, intervals go under their estimates and only prose and headings wrap."""
    free: list[int | None] = [None] * len(table.columns)
    if (
        sum(max(map(len, cells)) + 2 for cells in zip(table.columns, *table.rows, strict=True))
        < available
    ):
        return table.rows, free
    rows = [[re.sub(r"(?<=\d) \[(?=[\d−])", "\n[", cell) for cell in row] for row in table.rows]
    widths = [
        max(map(len, [*heading.split(), *"\n".join(cells).split("\n")]))
        for heading, *cells in zip(table.columns, *rows, strict=True)
    ]
    fixed = [width if width < PROSE else None for width in widths]
    return rows, fixed if sum((width or 10) + 2 for width in fixed) <= available + 2 else free
