"""Timings from a table, from hyperfine or from Google Benchmark, as rows of curve, x and y."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medbench.errors import InputError
from medbench.files import read_text, reading
from medbench.tables.read import BINARY, read_sheet
from medbench.tables.sheet import Sheet

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}
NUMERAL = re.compile(r"(\d+(?:\.\d+)?(?:e\d+)?)")
AGGREGATE = r"_(mean|median|stddev|cv|min|max|BigO|RMS)$"


class Timings(NamedTuple):
    rows: pd.DataFrame  # curve, x, y, and where: a name for the row
    x: str
    y: str
    sheet: Sheet | None = None  # a plain table, whose other columns may hide several curves


def read_timings(
    path: Path, x: str | None, y: str | None, by: list[str], header: bool | None
) -> Timings:
    text = None if path.suffix.lower() in BINARY else read_text(path)
    is_json = text is not None and text.lstrip().startswith("{")
    sheet = _from_json(path, text or "") if is_json else read_sheet(path, header, text)
    if sheet.has("command", "mean"):
        return _hyperfine(sheet, x, y, by)
    if sheet.has("name", "real_time"):
        return _google(sheet, x, y, by)
    x, y = x or "n", y or "seconds"
    columns = {"x": sheet.find(x), "y": sheet.find(y)}
    rows = pd.DataFrame({axis: sheet.lenient(j).astype(float) for axis, j in columns.items()})
    where = "row " + rows.index.astype(str)
    return Timings(rows.assign(curve=_joined(sheet, by), where=where), x, y, sheet)


def _joined(sheet: Sheet, titles: list[str], first: pd.Series | None = None) -> pd.Series:
    parts = [sheet.words(sheet.find(title)).fillna("?").str.removesuffix(".0") for title in titles]
    parts = parts if first is None else [first, *parts]
    return (
        parts[0].str.cat(parts[1:], sep=", ")
        if parts[1:]
        else parts[0]
        if parts
        else pd.Series("", sheet.cells.index)
    )


def _from_json(path: Path, text: str) -> Sheet:
    """In the columns of the same tool's CSV."""
    with reading(path):
        content = json.loads(text)
        records: list[dict[str, Any]] = content.get("benchmarks") or [
            {
                "command": each["command"],
                "mean": each["mean"],
                "median": time,
                "error_occurred": bool(code),
            }
            | {f"parameter_{name}": value for name, value in (each.get("parameters") or {}).items()}
            for each in content.get("results", [])
            for times in [each.get("times") or [each.get("median", each["mean"])]]
            for time, code in zip(times, each.get("exit_codes") or [0] * len(times), strict=False)
        ]
        frame = pd.DataFrame(records, range(1, len(records) + 1))
    if frame.empty:
        raise InputError(f"{path.name} is JSON, but not hyperfine's or Google Benchmark's")
    return Sheet(path.name, frame.set_axis(range(frame.shape[1]), axis=1), list(frame.columns))


def _hyperfine(sheet: Sheet, x: str | None, y: str | None, by: list[str]) -> Timings:
    commands = sheet.cells[sheet.find("command")].fillna("").astype(str)
    parameters = {
        sheet.title(j): sheet.lenient(j)
        for j in sheet.cells
        if sheet.title(j).lower().startswith("parameter_")
    }
    counts = {
        name: (values.nunique(), name.lower() == "parameter_n")
        for name, values in parameters.items()
    }
    if x:
        x = sheet.title(
            sheet.find(f"parameter_{x}" if sheet.has(f"parameter_{x}".casefold()) else x)
        )
    x = x or max(
        (name for name in counts if counts[name][0]),
        key=lambda name: (counts[name][0] > 2 and counts[name][1], counts[name]),
        default=None,
    )
    name = (x or "n").removeprefix("parameter_")
    curves, sizes = families(
        commands, sheet.lenient(sheet.find(x)).astype(float) if x else None, name
    )
    # A parameter may reach the program by other ways than its command.
    hidden = [
        p
        for p in parameters
        if p != x and p not in by and sheet.words(sheet.find(p)).groupby(curves).nunique().max() > 1
    ]
    by = [title for title in by if title.casefold() != "command"]
    times = _times(sheet, y or ("median" if sheet.has("median") else "mean"))
    rows = pd.DataFrame(
        {"curve": _joined(sheet, [*hidden, *by], curves), "x": sizes, "y": times, "where": commands}
    )
    return Timings(rows, name, y or "seconds")


def _google(sheet: Sheet, x: str | None, y: str | None, by: list[str]) -> Timings:
    names = sheet.cells[sheet.find("name")].fillna("").astype(str)
    kinds, stems = names.str.extract(AGGREGATE)[0], names.str.replace(AGGREGATE, "", regex=True)
    times = _times(sheet, y or "real_time")
    if (y or "real_time").endswith("_time") and sheet.has("time_unit"):
        times = times * sheet.text(sheet.find("time_unit")).map(SECONDS).astype(float)
    # Its summaries are used only where it was told to report nothing else.
    kept = kinds.isna() | ((kinds == "median") & ~stems.isin(stems[kinds.isna()]))
    given = sheet.lenient(sheet.find(x)).astype(float)[kept] if x else None
    curves, sizes = families(stems[kept], given, x or "n", arguments_only=True)
    curves = _joined(
        sheet, [title for title in by if title.casefold() != "name"], curves.reindex(names.index)
    )
    rows = pd.DataFrame({"curve": curves, "x": sizes, "y": times, "where": names})
    return Timings(rows[kept], x or "n", y or "seconds")


def _times(sheet: Sheet, title: str) -> pd.Series:
    times = sheet.lenient(sheet.find(title)).astype(float)
    if not sheet.has("error_occurred"):
        return times
    return times.mask(sheet.text(sheet.find("error_occurred")).str.lower().isin(["true", "1"]))


def families(
    names: pd.Series, sizes: pd.Series | None, variable: str, arguments_only: bool = False
) -> tuple[pd.Series, pd.Series]:
    """Each name with its size taken out, and that size. Other numbers tell programs apart.

    Where no size is given, it is the number that varies most among names that are otherwise alike.
    """
    curves, found = names.copy(), pd.Series(np.nan, names.index) if sizes is None else sizes
    for _, alike in names.groupby(names.str.replace(NUMERAL.pattern, "0", regex=True)):
        pieces = pd.DataFrame([NUMERAL.split(name) for name in alike], alike.index)
        slots = [j for j in pieces.columns[1::2] if pieces[j].nunique() > 1]
        if arguments_only:  # not a template's, nor the number of threads
            slots = [
                j
                for j in slots
                if re.search(r"/(?!threads:|iterations:|repeats:)(\w+:)?$", pieces[j - 1].iloc[0])
            ]
        if sizes is None and slots:
            found[alike.index] = pieces[max(slots, key=lambda j: pieces[j].nunique())].astype(float)
        size = found[alike.index]
        for j in slots:
            if pieces[j].nunique() == size.nunique() == len(set(zip(pieces[j], size, strict=True))):
                pieces[j] = f"{{{variable}}}"
        curves[alike.index] = ["".join(row) for row in pieces.to_numpy()]
    return curves, found
