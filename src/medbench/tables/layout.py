"""Work out from its first lines how a table of numbers was saved."""

import csv
import re
from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

from medbench.errors import InputError

SEPARATORS = "\t;,| "  # the space stands for any run of white space
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf)", re.IGNORECASE)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
Cells = list[str]


class UnclearHeader(InputError):
    """The first row reads equally well as names or as data."""


class Layout(NamedTuple):
    separator: str
    decimal: str
    first_line: int  # of the data, from 0
    names: list[str | None]  # None where the file has no header


def layout_of(lines: list[str], header: bool | None) -> Layout:
    splits = {separator: _split(lines, separator) for separator in SEPARATORS}
    separator = max(splits, key=lambda each: _plausibility(list(splits[each].values())))
    rows = splits[separator]
    body = [row for row in rows.values() if any(map(NUMBER.fullmatch, row))]
    if not body:
        raise InputError("it holds no table of numbers")
    width = _usual_width(body)
    votes = Counter(j for row in body for j, cell in enumerate(row) if NUMBER.fullmatch(cell))
    numeric = sorted(j for j in votes if 2 * votes[j] >= max(votes.values()))
    data = [line for line, row in rows.items() if _is_data(row, numeric, width)]
    if not data:
        raise InputError("its rows have different numbers of cells")
    above = [row for line, row in rows.items() if line < data[0]]
    if len(above) > 1 and len(set(above[-1])) < len(above[-1]) == len(set(above[-2])):
        above.pop()  # units, under the names
    names = _names(above[-1], width, rows[data[0]]) if above and header is not False else None
    if not names and header is None:
        header = _counts_columns(rows[data[0]], numeric, [rows[line] for line in data[1:]])
    if not names and header:
        names, data = rows[data[0]], data[1:] or [data[0] + 1]
    cells = [row for line, row in rows.items() if line >= data[0]]
    whole = all(cell.lstrip("-").isdigit() for row in cells for cell in row)
    if whole and above and not names and (separator, width) == (",", 2) and header is None:
        raise UnclearHeader(
            "it may hold one column with decimal commas or two under a title; "
            "use decimal points, or name both columns"
        )
    width = max([width, *map(len, cells)])
    padded: list[str | None] = [*names, *[""] * width] if names else [None] * width
    return Layout(separator, _decimal(cells, separator), data[0], padded[:width])


def _split(lines: list[str], separator: str) -> dict[int, Cells]:
    """The cells of each line that has any."""
    rows = {}
    for number, line in enumerate(lines):
        line = line.removeprefix("# ")  # NumPy writes its header as a comment
        line = " ".join(line.split()) if separator == " " else line
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:
            cells = [line]
        if any(cells := [cell.strip() for cell in cells]):
            rows[number] = cells
    return rows


def _plausibility(rows: list[Cells]) -> tuple[float, bool]:
    """The right separator leaves the largest share of clean numbers."""
    cells = [cell for row in rows[len(rows) // 2 :] for cell in row if cell]
    share = sum(bool(NUMBER.fullmatch(cell)) for cell in cells) / max(len(cells), 1)
    return share, bool(rows) and _usual_width(rows[len(rows) // 2 :]) > 1


def _usual_width(rows: list[Cells]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _is_data(row: Cells, numeric: list[int], width: int) -> bool:
    cells = [cell for j, cell in enumerate(row) if j in numeric and cell]
    numbers = sum(bool(NUMBER.fullmatch(cell)) or cell.lower() in MISSING for cell in cells)
    if len(row) < width:
        return numbers == sum(map(bool, row))
    return numbers > 0 and 2 * numbers >= len(cells)


def _names(row: Cells, width: int, first: Cells) -> Cells | None:
    """The row as a header, unless it is a title."""
    used = max(j for j, cell in enumerate(first) if cell) + 1
    if len(row) == width - 1 == used - 1 and width > 2:
        # R leaves out the cell above its row names.
        return ["", *row] if not NUMBER.fullmatch(first[0]) or first[0].isdigit() else [*row, ""]
    filled = sum(map(bool, row))
    return row if used <= len(row) and (filled > 1 or not row[0] or used == 1) else None


def _counts_columns(row: Cells, numeric: list[int], rest: list[Cells]) -> bool:
    """Whether the first row is 0, 1, 2 …, which is how pandas heads unnamed columns."""
    cells = [row[j] for j in numeric if j < len(row) and (row[j] or j)]
    runs = ([str(start + j) for j in range(len(cells))] for start in (0, 1))
    if len(cells) < 2 or cells not in runs:
        return False
    fractional = sum(any(re.search(r"\d[.,]\d", cell) for cell in each) for each in rest)
    if not row[0] or (len(cells) > 2 and rest and fractional == len(rest)):
        return True
    raise UnclearHeader(
        f"its first row ({', '.join(cells[:4])}) may be a header or data; "
        "settle it with --header or --no-header"
    )


def _decimal(rows: list[Cells], separator: str) -> str:
    commas = [cell for row in rows for cell in row if "," in cell and NUMBER.fullmatch(cell)]
    doubtful = [commas] if separator != ";" else []
    if separator != ",":  # beside whole numbers, 1.600 may well be a whole number too
        for column in zip_longest(*rows, fillvalue=""):
            marked = [cell for cell in column if cell and not re.fullmatch(r"-?\d{1,3}", cell)]
            doubtful += [marked] if len(marked) < sum(map(bool, column)) else []
    for cells in doubtful:
        if cells and all(map(THOUSANDS.fullmatch, cells)):
            raise InputError(f"the mark in {cells[0]} may stand for decimals or thousands")
    return "," if commas else "."
