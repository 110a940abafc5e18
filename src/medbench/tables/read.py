"""A file becomes a sheet. Every command reads through this."""

import io
import re
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
lazy from scipy.io import arff

from medbench.errors import InputError
from medbench.files import read_text, reading
from medbench.tables.layout import layout_of
from medbench.tables.sheet import Sheet

HEAD = 200  # lines with anything on them, from which the layout is judged
HEAD_CELLS = 300_000  # characters; of very long lines, a dozen are enough
COMMENT = re.compile(r"^ *(?:[#%]+ |[#%]+(?=[^\n\t;,|]*$))(.*)", re.MULTILINE)
BINARY = (".npy", ".parquet", ".pq", ".xlsx", ".xlsm")


def read_sheet(path: Path, header: bool | None = None, text: str | None = None) -> Sheet:
    """`text` is the file's, if it has been read already."""
    kinds = [suffix.lower() for suffix in path.suffixes[-2:]] or [""]
    with reading(path):
        if kinds[-1] == ".npy":
            return _typed(path, _array(path))
        if kinds[-1] in (".parquet", ".pq"):
            frame = pd.read_parquet(path)
            return _typed(path, frame.reset_index(drop=not any(frame.index.names)))
        if kinds[-1] in (".xlsx", ".xlsm"):  # a spreadsheet has titles and blank rows like any text
            cells = pd.read_excel(path, header=None, dtype=object, keep_default_na=False)
            text = cells.to_csv(index=False, header=False, lineterminator="\n")
        text = read_text(path) if text is None else text
        if ".arff" in kinds:
            return _typed(path, _arff(text))
    if "\0" in text[:1000]:
        raise InputError(
            f"{path.name} is not text, nor named as .npy, .parquet, .xlsx or a compressed file"
        )
    try:
        return _from_text(path.name, text, header)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None


def _array(path: Path) -> pd.DataFrame:
    try:
        array = np.load(path, allow_pickle=False)
    except ValueError, EOFError:
        array = None
    if not (isinstance(array, np.ndarray) and array.dtype.kind in "biuf" and array.size):
        raise InputError(f"{path.name} is not a NumPy array of numbers")
    if array.ndim not in (1, 2):
        raise InputError(f"{path.name} must have one row per point, not shape {array.shape}")
    native = (
        np.uint8
        if array.dtype == bool
        else np.float32
        if array.dtype.char == "e"
        else array.dtype.newbyteorder("=")
    )
    return pd.DataFrame(array.astype(native, copy=False), copy=False)


def _arff(text: str) -> pd.DataFrame:
    frame = pd.DataFrame(arff.loadarff(io.StringIO(text))[0])
    nominal = frame.select_dtypes(object)
    return frame.assign(
        **{name: nominal[name].str.decode("utf-8").astype("category") for name in nominal}
    )


def _typed(path: Path, frame: pd.DataFrame) -> Sheet:
    if frame.empty:
        raise InputError(f"{path.name} has no rows of data")
    names = [name if isinstance(name, str) else None for name in frame.columns]
    frame = frame.set_axis(range(1, len(frame) + 1)).set_axis(range(len(names)), axis=1)
    return Sheet(path.name, frame, names)


def _from_text(file: str, text: str, header: bool | None) -> Sheet:
    end = 0
    for count, line in enumerate(islice(re.finditer(r"(?m)^(?![#%]).*\w.*", text), HEAD)):
        if count < 12 or line.end() < HEAD_CELLS:
            end = line.end()
    remarks = {
        at: found[1]
        for at, line in enumerate(text[:end].split("\n"))
        if (found := COMMENT.match(line))
    }
    lines = ["" if at in remarks else line for at, line in enumerate(text[:end].split("\n"))]
    layout = layout_of(lines, remarks, header)
    body = text.split("\n", layout.first_line)[-1] if text.count("\n") >= layout.first_line else ""
    body = COMMENT.sub("", body) if "#" in body or "%" in body else body

    def parse(**options: object) -> pd.DataFrame:
        cells = pd.read_csv(
            io.BytesIO(
                b"\n" + body.encode()
            ),  # a first row that was too long would become an index
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal,
            names=range(len(layout.names)),
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            low_memory=False,
            **options,
        )
        return cells.set_axis(cells.index + layout.first_line)

    try:
        cells = parse(na_values=[""])
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        cause = str(error).rpartition(": ")[2].strip()
        cause = re.sub(r"(?<=line )\d+", lambda m: str(int(m[0]) + layout.first_line - 1), cause)
        raise InputError(f"it is not a regular table: {cause}") from None
    is_filled = cells.notna().to_numpy()
    keep = is_filled.any(axis=0) | np.array([bool(name) for name in layout.names])
    cells = cells.loc[is_filled.any(axis=1), keep]
    if cells.empty:
        raise InputError("it has no rows of data")
    return Sheet(file, cells, layout.names, layout.decimal, partial(parse, dtype=object))
