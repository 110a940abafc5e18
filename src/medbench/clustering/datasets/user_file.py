"""A user's points or distance matrix, with their true clusters if there are any."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from medbench.clustering.datasets.data_file import DataFile
from medbench.clustering.datasets.dataset import Dataset
from medbench.clustering.datasets.features import choose_features, refuse_totals
from medbench.clustering.datasets.generators import UNLABELLED
from medbench.clustering.datasets.orlib import read_orlib
from medbench.clustering.datasets.points import to_points
from medbench.clustering.kernels.validation import BadValue
from medbench.errors import InputError
from medbench.files import read_text
from medbench.tables.layout import UnclearHeader
from medbench.tables.read import BINARY, read_sheet
from medbench.tables.sheet import Sheet


def read_data(spec: DataFile, metric: str) -> Dataset:
    return read_with_sheet(spec, metric)[0]


def read_with_sheet(spec: DataFile, metric: str) -> tuple[Dataset, Sheet | None]:
    path, is_matrix = spec.home / spec.file, metric == "precomputed"
    text = None if path.suffix.lower() in BINARY else read_text(path)
    if text and (graph := read_orlib(path.name, text)):
        if spec.label_column or spec.labels or spec.columns or spec.standardise:
            raise InputError(f"{path.name} is a graph, which has no columns to choose or scale")
        return graph, None
    sheet = _sheet(path, text, spec.header, is_matrix)
    label = sheet.find(spec.label_column) if spec.label_column and not spec.labels else None
    used, left_out = _columns(sheet, spec, label, metric)
    table = _table(sheet, used, metric)
    if metric not in ("precomputed", "gower") and not spec.columns and _is_distance_matrix(table):
        raise InputError(f"{path.name} looks like a distance matrix; use --metric precomputed")
    try:
        values = np.ascontiguousarray(to_points(table, metric, standardise=spec.standardise))
    except BadValue as error:
        raise InputError(f"{path.name}, counting its values from 0: {error}") from None
    unused = [f"{sheet.title(j)} ({why})" for j, why in left_out.items()]
    summary = [f"{len(values):,} rows", f"columns used: {_listed([*map(sheet.title, used)])}"]
    summary.append(f"left out: {_listed(unused) or 'none'}")
    labels = None
    if spec.labels or label is not None:
        source = _label_file(spec, len(values)) if label is None else (sheet, label)
        labels, words = _labels(*source, spec)
        summary.append(words)
    if spec.standardise:
        summary.append("standardised")
    return Dataset(values, labels, "; ".join(summary), is_matrix=is_matrix), sheet


def _sheet(path: Path, text: str | None, header: bool | None, is_matrix: bool) -> Sheet:
    try:
        sheet = read_sheet(path, header, text)
    except UnclearHeader:
        if not is_matrix:
            raise
        sheet = read_sheet(path, False, text)
    if is_matrix and header is None and sheet.reread:  # being square settles its first row
        rows, columns = len(sheet.cells), sum(map(sheet.is_numeric, sheet.cells))
        is_numbered = all(re.fullmatch(r"[\d.e+-]+", name or "") for name in sheet.names)
        has_top_row = rows == columns + 1 or pd.isna(sheet.cells.iat[0, 0])  # or an empty corner
        if (sheet.names[0] is None and has_top_row) or (is_numbered and rows == columns - 1):
            return read_sheet(path, sheet.names[0] is None, text)
    return sheet


def _columns(
    sheet: Sheet, spec: DataFile, label: int | None, metric: str
) -> tuple[list[int], dict[int, str]]:
    if spec.columns:
        used, why = list(dict.fromkeys(map(sheet.find, spec.columns))), "not chosen"
        if label in used:
            raise InputError(f"{spec.label_column} cannot be both the labels and a coordinate")
    elif metric == "precomputed":
        used, why = [j for j in sheet.cells if j != label and sheet.is_numeric(j)], "row names"
        used = used[1:] if len(used) == len(sheet.cells) + 1 else used
    else:
        used, left_out = choose_features(sheet, label, takes_text=metric == "gower")
        if not used:
            raise InputError(
                f"{sheet.file} has no column of coordinates; choose some with --columns, "
                "or for text use --metric gower"
            )
        return used, left_out
    return used, {j: "labels" if j == label else why for j in sheet.cells.columns.difference(used)}


def _table(sheet: Sheet, used: list[int], metric: str) -> pd.DataFrame:
    numeric = [j for j in used if metric != "gower" or sheet.is_numeric(j)]
    if metric != "precomputed":
        refuse_totals(sheet, sheet.numbers(numeric, allow_gaps=True))
    numbers = sheet.numbers(numeric, allow_gaps=metric == "gower")
    if metric != "gower":
        return numbers
    typed = {
        j: sheet.cells[j]
        for j in used
        if sheet.cells[j].dtype.kind == "M" or getattr(sheet.cells[j].dtype, "ordered", False)
    }
    return pd.DataFrame(
        {
            j: numbers[j] if j in numbers else typed[j] if j in typed else sheet.words(j)
            for j in used
        }
    )


def _label_file(spec: DataFile, n: int) -> tuple[Sheet, int]:
    """It has a label for each point, which settles whether it has a header."""
    path = spec.home / str(spec.labels)
    for header in (False, True):
        sheet = read_sheet(path, header)
        if len(sheet.cells) == n and not (spec.label_column and not header and sheet.reread):
            named = spec.label_column
            return sheet, sheet.find(named) if named else sheet.cells.columns[-1]
    raise InputError(
        f"{path.name} has {len(read_sheet(path, False).cells):,} labels, and there are {n:,} points"
    )


def _labels(sheet: Sheet, column: int, spec: DataFile) -> tuple[np.ndarray, str]:
    words = (
        sheet.words(column)
        if column in sheet.parsed
        else sheet.words(column).fillna(sheet.cells[column].str.strip())
    )
    if (is_blank := words.isna() | (words == "")).any():
        raise sheet.fault(words.index[is_blank], column, "the value is missing")
    words = words.str.removesuffix(".0")
    # The benchmark suites' .labels0 files count from 1, and scikit-learn's methods from 0.
    usual = []
    if re.search(r"\.labels\d", sheet.file):
        usual = ["0"]
    elif (words == "0").any():
        usual = ["-1"]
    is_noise = words.str.casefold().isin(
        [spec.noise_label.casefold()] if spec.noise_label else [*usual, "noise"]
    )
    labels, classes = pd.factorize(words.mask(is_noise))
    summary = f"true clusters: {_listed(list(classes))}"
    if is_noise.any():
        summary += f"; {is_noise.sum():,} rows labelled {words[is_noise].iloc[0]} are noise"
        summary += ", and left out of the Rand indices"
    return np.where(is_noise, UNLABELLED, labels), summary


def _listed(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 16 else [*names[:8], f"… ({len(names):,} in all)"])


def _is_distance_matrix(table: pd.DataFrame) -> bool:
    if not table.shape[0] == table.shape[1] > 2 or not (values := table.to_numpy(float)).any():
        return False
    tolerance = 1e-3 * np.abs(values).mean()
    return bool(
        (np.abs(values.diagonal()) <= tolerance).all()
        and np.allclose(values, values.T, atol=tolerance)
    )
