"""A table of numbers, categories and gaps, encoded for Gower's distance."""

from typing import Any

import numpy as np
import pandas as pd

from medbench.errors import InputError


class GowerCode:
    """Numbers are scaled by their range, categories get whole codes, and a gap is NaN.

    The ranges and categories are those of the table that it was made from.
    """

    def __init__(self, table: Any) -> None:
        self._columns = [_Column(name, column) for name, column in _frame(table).items()]

    def encode(self, table: Any) -> np.ndarray:
        frame = _frame(table)
        if frame.shape[1] != len(self._columns):
            raise InputError(f"the data has {frame.shape[1]} columns, not {len(self._columns)}")
        coded = np.column_stack(
            [
                own.encode(column)
                for own, (_, column) in zip(self._columns, frame.items(), strict=True)
            ]
        )
        if (is_empty := np.isnan(coded).all(axis=1)).any():
            raise InputError(
                f"row {frame.index[is_empty.argmax()]} has no value in any column that is used"
            )
        return coded


def _frame(table: Any) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(table).infer_objects()
    except (TypeError, ValueError) as error:
        raise InputError(f"the data must be a table: {error}") from None
    if frame.empty:
        raise InputError(f"the data must have one row per point, not shape {frame.shape}")
    return frame


class _Column:
    def __init__(self, name: object, column: pd.Series) -> None:
        self._name, self._categories, self._is_ranked = name, None, True
        if isinstance(column.dtype, pd.CategoricalDtype):
            self._categories, self._is_ranked = column.cat.categories, column.cat.ordered
        elif column.dtype.kind not in "iufmM" and pd.api.types.infer_dtype(column) not in (
            "integer",
            "floating",
            "mixed-integer-float",
            "decimal",
        ):
            self._categories, self._is_ranked = pd.Index(column.dropna().unique()), False
        self._least = column.min() if self._categories is None and column.notna().any() else 0
        values = self._values(column)
        seen = values[~np.isnan(values)]
        self._low, self._range = 0.0, 1.0
        if self._is_ranked and len(seen):
            self._low, self._range = seen.min(), np.ptp(seen) or 1.0

    def _values(self, column: pd.Series) -> np.ndarray:
        if self._categories is not None:  # one that was never seen gets -1, which matches none
            return np.where(column.isna(), np.nan, self._categories.get_indexer(column))
        offsets = (
            column - self._least
            if column.dtype.kind in "umM" or column.dtype.itemsize == 8
            else column
        )
        values = (offsets.dt.total_seconds() if offsets.dtype.kind == "m" else offsets).to_numpy(
            float, na_value=np.nan
        )
        if np.isinf(values).any() or self._least in (np.inf, -np.inf):
            raise InputError(f"column {self._name} has an infinite value")
        return values

    def encode(self, column: pd.Series) -> np.ndarray:
        return (self._values(column) - self._low) / self._range
