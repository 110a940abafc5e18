"""A CSV or TSV file as people save it. Both `--data` and `medbench fit` read through this."""

import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from medbench.errors import InputError, unknown
from medbench.files import read_text
from medbench.tables.layout import MISSING, layout_of

HEAD = 200  # lines with anything on them
TOTALS = {"total", "totals", "sum", "mean", "average"}


@dataclass(frozen=True)
class Sheet:
    """Columns go by position from 0; rows by their line in the file."""

    file: str
    cells: pd.DataFrame
    names: list[str | None]
    decimal: str

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def find(self, wanted: str) -> int:
        """A column by its name, in any letter case, or by its number from 1."""
        titles = {column: self.title(column) for column in self.cells}
        for same in (str, str.casefold):
            found = [j for j, title in titles.items() if same(title) == same(wanted.strip())]
            if len(found) > 1:
                raise InputError(f"{self.file} has {len(found)} columns called {wanted!r}")
            if found:
                return found[0]
        if wanted.isdecimal() and int(wanted) - 1 in titles:
            return int(wanted) - 1
        raise unknown(f"column in {self.file}:", wanted, titles.values())

    def is_numeric(self, column: int) -> bool:
        """Whether a fair part is numbers. The rest is then a fault, not a reason to drop it."""
        if self.cells[column].dtype.kind in "iuf":
            return bool(self.cells[column].notna().any())
        sample = self.cells[column].dropna().head(1000)
        sample = sample[~sample.astype(str).str.strip().str.lower().isin(MISSING)]
        return bool(sample.astype(str).str.match(r"\s*[+\-−$€£]?[.,]?\d").sum() > len(sample) / 5)

    def numbers(self, column: int) -> np.ndarray:
        cells = self.cells[column]
        values = cells
        if cells.dtype.kind not in "iuf":
            text = cells.astype(str).str.strip()
            if self.decimal == ",":  # a point could then be a thousands mark
                text = text.str.replace(".", "!").str.replace(",", ".")
            values = pd.to_numeric(text, errors="coerce")
        if len(bad := cells[~np.isfinite(values.astype(float))]):
            cell = bad.iloc[0]
            missing = pd.isna(cell) or str(cell).strip().lower() in MISSING
            fault = "the value is missing" if missing else f"{str(cell)!r} is not a finite number"
            raise self.fault(bad.index, column, fault)
        return values.to_numpy(dtype=float)

    def words(self, column: int) -> pd.Series:
        cells = self.cells[column]
        words = cells.astype(str).str.strip().str.normalize("NFKC")
        if len(bad := cells[cells.isna() | (words == "")]):
            raise self.fault(bad.index, column, "the value is missing")
        # Labels that differ only in letter case are one label, spelt as it first appears.
        return words.groupby(words.str.casefold()).transform("first")

    def fault(self, lines: pd.Index, column: int, what: str) -> InputError:
        place = f"column {column + 1}" + (f" ({self.names[column]})" if self.names[column] else "")
        more = f" ({len(lines) - 1:,} more in that column)" if len(lines) > 1 else ""
        return InputError(f"{self.file}, row {lines[0]}, {place}: {what}{more}")


def read_sheet(path: Path, header: bool | None = None) -> Sheet:
    text = read_text(path)
    filled = islice(re.finditer(r"\w.*", text), HEAD - 1, None)
    end = next((match.end() for match in filled), len(text))
    try:
        layout = layout_of(text[:end].split("\n"), header)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None
    try:
        cells = pd.read_csv(
            io.BytesIO(text.split("\n", layout.first_line)[-1].encode()),
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal,
            names=range(len(layout.names)),
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        cause = str(error).rpartition(": ")[2].strip()
        cause = re.sub(r"(?<=line )\d+", lambda m: str(int(m[0]) + layout.first_line), cause)
        raise InputError(f"{path.name} is not a regular table: {cause}") from None
    cells.index += layout.first_line + 1
    for column in cells.select_dtypes(exclude=["number", "bool"]):
        cells[column] = cells[column].mask(cells[column].astype(str).str.isspace())
    cells = cells.dropna(how="all")
    cells = cells[[j for j in cells if layout.names[j] or cells[j].notna().any()]]
    if cells.empty:
        raise InputError(f"{path.name} has no rows of data")
    if any(str(cell).strip(" :").lower() in TOTALS for cell in cells.iloc[-1]):
        last = cells.iloc[-1]
        if not any(
            (cells[j] == last[j]).sum() > 1 for j in cells if str(last[j]).lower() in TOTALS
        ):
            raise InputError(f"{path.name}, row {cells.index[-1]} looks like a total; remove it")
    return Sheet(path.name, cells, layout.names, layout.decimal)
