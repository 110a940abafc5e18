"""A table as it was read, with faults reported by the row and column that its owner sees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from medbench.errors import InputError, unknown
from medbench.tables.layout import MISSING


@dataclass(frozen=True)
class Sheet:
    """Columns go by position from 0; rows by their line in the file."""

    file: str
    cells: pd.DataFrame
    names: list[str | None]
    decimal: str = "."
    reread: Callable[[], pd.DataFrame] | None = None  # for text: every cell as it was typed

    @cached_property
    def parsed(self) -> set[int]:
        """The columns that hold nothing but numbers and gaps."""
        return {j for j, kind in self.cells.dtypes.items() if kind.kind in "iuf"}

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    @cached_property
    def _by_title(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for column in self.cells:
            found.setdefault(self.title(column).casefold(), []).append(column)
        return found

    def has(self, *titles: str) -> bool:
        return all(title in self._by_title for title in titles)

    def find(self, wanted: str) -> int:
        """A column by its name, in any letter case, or by its number from 1."""
        found = self._by_title.get(wanted.strip().casefold(), [])
        found = [j for j in found if self.title(j) == wanted.strip()] or found
        if len(found) > 1:
            raise InputError(f"{self.file} has {len(found)} columns called {wanted!r}")
        if found or (wanted.isdecimal() and int(wanted) - 1 in self.cells):
            return found[0] if found else int(wanted) - 1
        raise unknown(f"column in {self.file}:", wanted, map(self.title, self.cells.columns[:200]))

    def text(self, column: int) -> pd.Series:
        """Trimmed, with any way of writing "missing" as NaN."""
        text = self.cells[column].astype(str).str.strip().str.normalize("NFKC")
        return text.mask(self.cells[column].isna() | text.str.lower().isin(MISSING))

    def is_numeric(self, column: int) -> bool:
        """Whether a fair part is numbers. The rest is then a fault, not a reason to drop it."""
        if column in self.parsed or self.cells[column].dtype.name in (
            "category",
            "bool",
            "boolean",
        ):
            return column in self.parsed
        sample = self.text(column).dropna().head(1000)
        # Dates, times and codes such as 10-20 or 3B start with a digit too.
        amounts = sample.str.fullmatch(
            r"[+\-−(]?[$€£]? ?[.,]?\d[\d.,' ]*([eE][+-]?\d+)? ?([%$€£)]|[a-zµ]{1,3})?"
        )
        return bool(
            (amounts & ~sample.str.fullmatch(r"\d+\.\d+\.\d{4}|\d+(st|nd|rd|th)")).sum()
            > len(sample) / 5
        )

    def lenient(self, column: int) -> pd.Series:
        """As numbers, with NaN for whatever is not one."""
        if column in self.parsed:
            return self.cells[column]
        text = self.text(column).str.replace("−", "-")
        if self.decimal == ",":  # a point could then be a thousands mark
            text = text.str.replace(".", "!").str.replace(",", ".")
        return pd.to_numeric(text, errors="coerce")

    def numbers(self, columns: Sequence[int], allow_gaps: bool = False) -> pd.DataFrame:
        frame = self.cells[list(columns)]
        if unparsed := [j for j in columns if j not in self.parsed]:
            converted = pd.DataFrame({j: self.lenient(j) for j in unparsed})
            frame = pd.concat([frame.drop(columns=unparsed), converted], axis=1)[list(columns)]
        is_bad = ~np.isfinite(
            frame.to_numpy(
                np.float32 if set(frame.dtypes) == {np.dtype("f")} else float, na_value=np.nan
            )
        )
        for place in np.flatnonzero(is_bad.any(axis=0)).tolist():
            bad = self.text(columns[place])[is_bad[:, place]]
            if len(bad := bad.dropna() if allow_gaps else bad):
                gap = "the value is missing, which only --metric gower allows"
                fault = gap if pd.isna(bad.iloc[0]) else f"{bad.iloc[0]!r} is not a finite number"
                raise self.fault(bad.index, columns[place], fault)
        return frame

    def words(self, column: int) -> pd.Series:
        """Those that differ only in letter case are one word, spelt as it first appears."""
        text = self.cells[column].astype(str).str.strip().str.normalize("NFKC")
        # A category may well be called "none".
        text = text.mask(self.text(column).isna() & (text.str.lower() != "none"))
        return text.groupby(text.str.casefold()).transform("first") if text.notna().any() else text

    def fault(self, lines: pd.Index, column: int, what: str) -> InputError:
        place = f"column {column + 1}" + (f" ({self.names[column]})" if self.names[column] else "")
        more = f" ({len(lines) - 1:,} more in that column)" if len(lines) > 1 else ""
        return InputError(f"{self.file}, row {lines[0]}, {place}: {what}{more}")

    def as_saved(self) -> pd.DataFrame:
        """With its titles and its own text, but decimal points."""
        frame = (
            self.reread().loc[self.cells.index, self.cells.columns] if self.reread else self.cells
        )
        if self.decimal == ",":
            frame = frame.apply(
                lambda cells: cells.str.replace(",", ".") if self.is_numeric(cells.name) else cells
            )
        return frame.set_axis([*map(self.title, frame.columns)], axis=1)
