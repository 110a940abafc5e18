"""A user's points or distance matrix, from CSV, TSV, .npy or the OR-Library's format."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from medbench.datasets.dataset import Dataset
from medbench.datasets.features import choose_features
from medbench.datasets.orlib import read_orlib
from medbench.datasets.spec import DataFile
from medbench.errors import InputError
from medbench.files import read_text
from medbench.tables.layout import UnclearHeader
from medbench.tables.sheet import Sheet, read_sheet


def read_data(spec: DataFile, metric: str) -> Dataset:
    precomputed = metric == "precomputed"
    path = spec.home / spec.file
    if path.suffix.lower() == ".npy":
        sheet = _read_npy(path)
    elif graph := read_orlib(path.name, read_text(path)):
        if spec.label_column or spec.columns or spec.standardise:
            raise InputError(f"{path.name} is a graph, which has no columns to choose or scale")
        return graph
    else:
        sheet = _read_text(path, spec.header, precomputed)
    table = _table(sheet, spec, precomputed)
    if not precomputed and not spec.columns and _is_distance_matrix(table.values):
        raise InputError(f"{path.name} looks like a distance matrix; use --metric precomputed")
    if spec.standardise:
        if precomputed:
            raise InputError("a precomputed matrix cannot be standardised")
        deviations = table.values.std(axis=0)
        constant = np.ptp(table.values, axis=0) == 0
        scaled = (table.values - table.values.mean(axis=0)) / np.where(constant, 1, deviations)
        return replace(table, values=scaled, summary=f"{table.summary}; standardised")
    return table


def _read_npy(path: Path) -> Sheet:
    try:
        array = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is not a NumPy array of numbers"
        raise InputError(f"cannot read {path}: {cause}") from None
    if not (isinstance(array, np.ndarray) and array.dtype.kind in "biuf" and array.size):
        raise InputError(f"{path.name} must hold an array of real numbers")
    if array.ndim not in (1, 2):
        raise InputError(f"{path.name} must have one row per point, not shape {array.shape}")
    cells = pd.DataFrame(array, index=range(1, len(array) + 1), dtype=float)
    return Sheet(path.name, cells, [None] * cells.shape[1], ".")


def _read_text(path: Path, header: bool | None, precomputed: bool) -> Sheet:
    try:
        return read_sheet(path, header)
    except UnclearHeader:
        if not precomputed:
            raise
    sheet = read_sheet(path, header=False)  # a matrix is square, which settles it
    return sheet if len(sheet.cells) == sheet.cells.shape[1] else read_sheet(path, header=True)


def _table(sheet: Sheet, spec: DataFile, precomputed: bool) -> Dataset:
    label = None if spec.label_column is None else sheet.find(spec.label_column)
    if spec.columns:
        features = {j: sheet.numbers(j) for j in map(sheet.find, spec.columns)}
        if label in features:
            raise InputError(f"{spec.label_column} cannot be both the labels and a coordinate")
        left_out = {j: "labels" if j == label else "not chosen" for j in sheet.cells}
    elif precomputed:
        columns = [j for j in sheet.cells if j != label and sheet.is_numeric(j)]
        columns = columns[1:] if len(columns) == len(sheet.cells) + 1 else columns
        features = {j: sheet.numbers(j) for j in columns}
        left_out = {j: "labels" if j == label else "row names" for j in sheet.cells}
    else:
        features, left_out = choose_features(sheet, label)
    if not features:
        raise InputError(f"{sheet.file} has no column of coordinates; choose some with --columns")
    values = np.column_stack(list(features.values()))
    if len(values) > 9 and values[-1].any() and np.allclose(values[-1], values[:-1].sum(axis=0)):
        raise InputError(f"{sheet.file}, row {sheet.cells.index[-1]} looks like a total; remove it")
    summary = f"{len(values):,} rows; columns used: {_listed([sheet.title(j) for j in features])}"
    unused = [f"{sheet.title(j)} ({why})" for j, why in left_out.items() if j not in features]
    summary += f"; left out: {_listed(unused) or 'none'}"
    labels = None
    if label is not None:
        labels, classes = pd.factorize(sheet.words(label))
        summary += f"; true clusters: {_listed(list(classes))}"
    return Dataset(values, labels, summary, is_matrix=precomputed)


def _listed(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 16 else [*names[:8], f"… ({len(names):,} in all)"])


def _is_distance_matrix(values: np.ndarray) -> bool:
    square = values.shape[0] == values.shape[1] > 2
    return bool(
        square and values.any() and not values.diagonal().any() and np.allclose(values, values.T)
    )
