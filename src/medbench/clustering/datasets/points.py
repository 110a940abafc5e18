"""The one route from a file's columns, a frame or an array to what the kernels take."""

from typing import Any

import numpy as np

from medbench.clustering.kernels import validation
from medbench.errors import InputError
lazy from medbench.clustering.datasets.gower import GowerCode  # spares the others pandas

EXACT = 2**53  # whole numbers beyond this have no float of their own


def to_points(
    table: Any, metric: str, *, validate: bool = True, standardise: bool = False
) -> np.ndarray:
    """Floats, with nothing lost unnoticed: coordinates, Gower's codes, or a square matrix.

    `validate=False` skips the scan for values that would give a wrong answer.
    """
    if standardise and metric in ("precomputed", "gower"):
        raise InputError(f"the metric {metric} cannot be standardised")
    if metric == "gower":
        return GowerCode(table).encode(table)
    points = _as_array(table, metric)
    if standardise:
        deviations = np.where(np.ptp(points, axis=0) == 0, 1, points.std(axis=0, dtype=float))
        points = ((points - points.mean(axis=0, dtype=float)) / deviations).astype(points.dtype)
    if validate:
        return validation.checked(points, metric)
    return points if metric == "precomputed" else validation.in_safe_precision(points)


def _as_array(data: Any, metric: str) -> np.ndarray:
    """Points or a square matrix, in float32 if it came so, else float64. A flat array is a line."""
    if type(data) is not np.ndarray or data.dtype.char not in "fd" or not data.dtype.isnative:
        data = _converted(data, can_shift=metric in ("euclidean", "sqeuclidean", "manhattan"))
    if metric == "precomputed" and (data.ndim != 2 or data.shape[0] != data.shape[1]):
        raise InputError(f"a precomputed matrix must be square, not of shape {data.shape}")
    if data.ndim not in (1, 2) or not data.size:
        raise InputError(f"the data must have one row per point, not shape {data.shape}")
    return data if data.ndim == 2 else data[:, None]


def _converted(data: Any, can_shift: bool) -> np.ndarray:
    if hasattr(data, "toarray"):
        raise InputError("the data is sparse, and medbench takes dense arrays; use .toarray()")
    if hasattr(data, "columns") and len(set(map(str, getattr(data, "dtypes", ())))) > 1:
        # One array for them all would round its whole numbers before they could be checked.
        return np.column_stack(
            [
                _converted(data.iloc[:, j] if hasattr(data, "iloc") else data[:, j], can_shift)
                for j in range(data.shape[1])
            ]
        )
    try:
        array = np.asarray(data)
        missing = np.isnat(array) if array.dtype.kind in "mM" else np.ma.getmask(data)
        if isinstance(data, list | tuple) and any(
            map(np.ma.is_masked, data[:1000] if array.ndim == 1 else data)
        ):
            missing = np.ma.getmask(np.ma.array(data))
        if np.any(missing):
            raise InputError(
                f"row {np.argwhere(missing)[0][0]} has a masked or missing value; "
                "the metric gower takes those"
            )
        if array.dtype.kind == "c":
            raise TypeError("it is complex")
        return _exact_floats(
            array.astype(np.int64) if array.dtype.kind in "mM" else array, can_shift
        )
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"the data must be real numbers ({error}); the metric gower takes categories"
        ) from None


def _exact_floats(array: np.ndarray, can_shift: bool) -> np.ndarray:
    """Huge whole numbers, such as times in nanoseconds, are counted from their column's least."""
    floats = array.astype(np.float32 if array.dtype.char in "ef" else float, copy=False)
    if array.dtype.kind not in "iuO" or not array.size or not np.abs(floats).max() >= EXACT:
        return floats
    whole = array.astype(object)
    if can_shift:
        whole = whole - whole.min(axis=0)
    floats = whole.astype(float)
    # Rounding is harmless while it is small beside the gaps between the values.
    for column, rounded in zip(
        whole.reshape(len(whole), -1).T, floats.reshape(len(whole), -1).T, strict=True
    ):
        gaps = np.diff(np.unique(column)).astype(float)
        if (
            (column != rounded.astype(object)).any()
            and len(gaps)
            and np.median(gaps) < 1e3 * np.spacing(np.abs(rounded).max())
        ):
            raise InputError(
                "the data has whole numbers beyond 2^53 that are too close to tell apart as "
                "floats; subtract an offset"
            )
    return floats
