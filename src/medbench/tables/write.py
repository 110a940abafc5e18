"""A table becomes a CSV file in which text stays text."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
lazy import pyarrow
lazy from pyarrow import csv

from medbench import files

SIGNED = re.compile(r"[+-][\d.,]*(\d[eE][+-]?\d+)?")


def write_table(path: Path, frame: pd.DataFrame) -> None:
    """The text goes in one array, since pandas is slow to write many columns one by one."""
    is_text = np.array([kind.kind not in "biufM" for kind in frame.dtypes], bool)
    cells = np.frompyfunc(_as_text, 1, 1)(frame.iloc[:, is_text].to_numpy(object))
    parts = [frame.iloc[:, ~is_text], pd.DataFrame(cells, frame.index, dtype=object)]
    safe = pd.concat(parts, axis=1).iloc[:, is_text.argsort(kind="stable").argsort()]
    files.write(path, safe.to_csv(index=False, header=[*map(_as_text, frame.columns)]))


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula. A signed number is no formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky and not SIGNED.fullmatch(str(cell)) else cell


def write_numbers(path: Path, frame: pd.DataFrame) -> None:
    """For a table with no text. Arrow writes floats ten times as fast as pandas."""
    columns = [pyarrow.array(frame.iloc[:, j], from_pandas=True) for j in range(frame.shape[1])]
    content = pyarrow.BufferOutputStream()
    csv.write_csv(pyarrow.table(columns, names=[*map(_as_text, frame.columns)]), content)
    files.write(path, memoryview(content.getvalue()))
