"""Which columns of a sheet are coordinates. An index or a label must never pass for one."""

import re

import numpy as np

from medbench.errors import InputError
from medbench.tables.sheet import Sheet

INDEX_NAME = re.compile(
    r"|#|unnamed: \d+|(.*[ _.])?(id|idx|index)|no\.?|nr\.?|row(.?names?)?", re.I
)
LABEL_NAME = re.compile(
    r"(true[ _.]?)?(labels?|class|target|species|cluster|group|category|variety|truth)", re.I
)


def choose_features(
    sheet: Sheet, label: int | None
) -> tuple[dict[int, np.ndarray], dict[int, str]]:
    """The values of each column to use, and the reason for leaving out each of the others."""
    left_out = {}
    for column in sheet.cells:
        name = sheet.names[column]
        if column == label:
            left_out[column] = "labels"
        elif name is not None and INDEX_NAME.fullmatch(name) and (name or column == 0):
            left_out[column] = "an index"
        elif name and LABEL_NAME.fullmatch(name):
            left_out[column] = "named like labels"
        elif not sheet.is_numeric(column) and sheet.cells[column].notna().any():
            left_out[column] = "text"
    features = {j: sheet.numbers(j) for j in sheet.cells if j not in left_out}
    if len(features) > 1 and len(sheet.cells) >= 10:
        if sheet.names[0] is None and 0 in features and _counts_rows(features[0]):
            left_out[0] = "an index"
            del features[0]
        _refuse_doubtful(sheet, features, labelled=label is not None)
    return features, left_out


def _counts_rows(values: np.ndarray) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _refuse_doubtful(sheet: Sheet, features: dict[int, np.ndarray], labelled: bool) -> None:
    whole = [j for j, values in features.items() if (values == np.round(values)).all()]
    stands_out = 2 * len(whole) <= len(features) or len(whole) == 1
    for column in whole:
        values = features[column]
        rows, distinct = len(values), len(np.unique(values))
        numbered = distinct == rows and (
            np.ptp(values) == rows - 1
            or (stands_out and column == 0 and (np.diff(values) > 0).all())
        )
        if numbered or (stands_out and not labelled and 1 < distinct <= min(20, rows / 4)):
            kind = "an index" if numbered else "labels; if so, name it with --label-column"
            raise InputError(
                f"{sheet.file}: {sheet.title(column)} looks like {kind}. "
                "--columns says which columns are coordinates"
            )
