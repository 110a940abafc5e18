"""Work out from its first lines how a table was saved.

The separator is the one that splits the lines evenly and into the most numbers. The later rows
show what each column holds; the data starts at the first row like them, under its header.
"""

import csv
import re
from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from medbench.errors import InputError

SEPARATORS = "\t;,| "  # the space stands for any run of white space
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf)", re.IGNORECASE)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
UNIT = re.compile(r"|[(\[].*[)\]]|[kcmµn]?[mgs]|years?|[%$€£-]|°.?")
Cells = list[str]


class UnclearHeader(InputError):
    """The first row reads equally well as names or as data."""


class Layout(NamedTuple):
    separator: str
    decimal: str
    first_line: int  # of the data, from 0
    names: list[str | None]  # None where the file has no header


def layout_of(lines: list[str], remarks: dict[int, str], header: bool | None) -> Layout:
    """`remarks` are the comment lines, of which the last above the data may be a header."""
    splits = {
        each: _split(dict(enumerate(lines)), each)
        for each in SEPARATORS
        if each.isspace() or any(each in line for line in lines)
    }
    if not splits["\t"]:
        raise InputError("it holds no table")
    if _has_phrases([*splits["\t"].values()]):
        del splits[" "]
    separator = max(splits, key=lambda each: _plausibility([*splits[each].values()]))
    rows = splits[separator]
    later = [*rows.values()][len(rows) // 2 :]
    width = _usual_width(later)
    votes = Counter(j for row in later for j, cell in enumerate(row) if NUMBER.fullmatch(cell))
    numeric = {
        j
        for j in votes
        if 2 * votes[j] >= sum(j < len(row) and row[j].lower() not in MISSING for row in later)
    }
    data = [line for line, row in rows.items() if _is_data(row, numeric, width)]
    if not data:
        raise InputError("its rows have different numbers of cells")
    first, rest = rows[data[0]], [rows[line] for line in data[1:]]
    above = [row for line, row in rows.items() if line < data[0]]
    remarked = _split({line: text for line, text in remarks.items() if line < data[0]}, separator)
    names = _names(above, width, first) or next(
        (row for row in [*remarked.values()][-1:] if len(row) == width), None
    )
    if header is False:
        names = None
    elif not (names and numeric) and (header or _is_header(first, rest, sorted(numeric))):
        names, data = first, data[1:] or [data[0] + 1]
    cells = [row for line, row in rows.items() if line >= data[0]]
    if (
        above
        and not names
        and (separator, width, header) == (",", 2, None)
        and all(cell.lstrip("-").isdigit() for row in cells for cell in row)
    ):
        raise UnclearHeader(
            "it may hold one column with decimal commas or two under a title; "
            "use decimal points, or name both columns"
        )
    width = max([width, len(names or []), *(len(row) for row in cells if not any(row[width:]))])
    padded: list[str | None] = [*names, *[""] * width] if names else [None] * width
    return Layout(separator, _decimal(cells, separator), data[0], padded[:width])


def _split(lines: dict[int, str], separator: str) -> dict[int, Cells]:
    """The cells of each record that has any, by its first line. A quoted cell may span lines."""
    texts = (" ".join(line.split()) if separator == " " else line for line in lines.values())
    reader, numbers, rows = (
        csv.reader(texts, delimiter=separator, skipinitialspace=True),
        [*lines],
        {},
    )
    while (start := reader.line_num) < len(numbers):
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error:
            cells = [lines[numbers[start]]]
        if any(cells):
            rows[numbers[start]] = cells
    return rows


def _has_phrases(rows: list[Cells]) -> bool:
    """Whether the rows have several cells, of which some is text with a space, like "Shop 12"."""
    later = rows[len(rows) // 2 :]
    spaced = (cell.split() for row in later for cell in row[:50] if " " in cell)
    return _usual_width(later) > 1 and any(not all(map(NUMBER.fullmatch, each)) for each in spaced)


def _plausibility(rows: list[Cells]) -> tuple[bool, float, bool]:
    if not rows:
        return False, 0, False
    later = rows[len(rows) // 2 :]
    width, cells = _usual_width(later), [cell for row in later for cell in row[:50] if cell]
    numbers = sum(bool(NUMBER.fullmatch(c)) and c[-1] != "," for c in cells) / len(cells or [0])
    widths = [len(row) for row in rows]
    evenness = widths.count(width) / len(widths[widths.index(width) :])  # titles aside
    return width > 1 or numbers > 0.5, evenness + numbers, width > 1


def _usual_width(rows: list[Cells]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _is_data(row: Cells, numeric: set[int], width: int) -> bool:
    if not numeric:
        return len(row) == width and 2 * sum(map(bool, row)) > width
    cells = [cell for j, cell in enumerate(row) if j in numeric and cell]
    numbers = sum(bool(NUMBER.fullmatch(cell)) or cell.lower() in MISSING for cell in cells)
    if len(row) < width:
        return numbers == sum(map(bool, row))
    return numbers > 0 and 2 * numbers >= len(cells)


def _names(above: list[Cells], width: int, first: Cells) -> Cells | None:
    """The row over the data, or over its units, unless that is a title."""
    if len(above) > 1 and len(above[-2]) == len(above[-1]):
        repeats = len(set(above[-1])) < len(above[-1]) == len(set(above[-2]))
        above = (
            above[:-1]
            if repeats or (all(map(UNIT.fullmatch, above[-1])) and all(above[-2]))
            else above
        )
    if not above:
        return None
    row, used = above[-1], max(j for j, cell in enumerate(first) if cell) + 1
    if len(row) == width - 1 == used - 1 and width > 2:
        # R leaves out the cell above its row names.
        return ["", *row] if not NUMBER.fullmatch(first[0]) or first[0].isdigit() else [*row, ""]
    is_title = sum(map(bool, row)) == 1 and row[0] and used > 1
    return row if used <= len(row) <= width + 1 and not is_title else None


def _is_header(row: Cells, rest: list[Cells], numeric: list[int]) -> bool:
    """Whether a row that could be data names the columns, as years or doses do.

    A header stands apart from the rows below it. Two signs settle that, and one leaves it in doubt.
    """
    rest = [each for each in rest if len(each) == len(row)]
    if not numeric:
        return not any(cell == each[j] for each in rest for j, cell in enumerate(row))
    numeric = [j for j in numeric if j < len(row) and (j or NUMBER.fullmatch(row[0]))]
    values = np.array([[_value(each[j]) for j in numeric] for each in (row, *rest)])
    own, below = values[0], values[1:]
    if len(own) < 2 or not rest or not (np.diff(own) > 0).all():
        return False
    is_whole, steps = (values == np.round(values)).all(axis=1), np.diff(values)
    is_even = (np.ptp(steps, axis=1) < 1e-6 * steps[:, 0]) & (len(own) > 2)
    is_run = (
        is_even
        | (steps > 0).all(axis=1) & (len(own) > 5)
        | (steps[:, 0] == 1) & (len(own) == 2) & ((values[:, 0] <= 1) | (values[:, 0] > 1800))
    )
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    words = [j for j in range(len(row)) if j not in numeric and any(each[j] for each in rest)]
    shapes = [[re.sub(r"\d+", "0", each[j]) for each in (row, *rest)] for j in words]
    is_outside = (own < low - (high - low) / 4) | (own > high + (high - low) / 4)
    has_other_words = any(
        not shape[0] or (len(set(shape[1:])) == 1 and shape[0] != shape[1] and "0" in shape[1])
        for shape in shapes
    )
    signs = np.count_nonzero(
        [
            is_run[0] and is_run[1:].mean() < 0.1,
            is_whole[0] and len(rest) > 2 and not is_whole[1:].any(),
            len(rest) > 7 and is_outside.mean() > 0.8,
            has_other_words,
        ]
    )
    if signs == 0 or (signs > 1 and (words or len(own) > 2)):
        return bool(signs)
    raise UnclearHeader(
        f"its first row ({', '.join(row[:4])}) may be a header or data; "
        "settle it with --header or --no-header"
    )


def _value(cell: str) -> float:
    return (
        float(cell.replace(",", "."))
        if NUMBER.fullmatch(cell) and "n" not in cell.lower()
        else np.nan
    )


def _decimal(rows: list[Cells], separator: str) -> str:
    commas = [cell for row in rows for cell in row if "," in cell and NUMBER.fullmatch(cell)]
    doubtful = [commas] if separator != ";" else []
    if separator != ",":  # beside whole numbers, 1.600 may well be a whole number too
        for column in zip_longest(*(row[:50] for row in rows), fillvalue=""):
            marked = [cell for cell in column if cell and not re.fullmatch(r"-?\d{1,3}", cell)]
            doubtful += [marked] if len(marked) < sum(map(bool, column)) else []
    for cells in doubtful:
        if cells and all(map(THOUSANDS.fullmatch, cells)):
            raise InputError(f"the mark in {cells[0]} may stand for decimals or thousands")
    return "," if commas else "."
