"""Which columns of a sheet describe the points.

An identifier or a label must never pass for a coordinate, and a measurement is never dropped for
its name alone. So a column is left out when its values and its name agree, and the file is refused
when they leave it in doubt. Identifiers and labels are whole numbers or text.
"""

import re

import numpy as np
import pandas as pd

from medbench.errors import InputError
from medbench.tables.sheet import Sheet

# By the last word of a name.
IDENTIFIER = re.compile(r"(.* )?(ids?|uu?id|key|zip|(zip|post|postal) ?code|phone)|id .*")
COUNTER = re.compile(r"|#|unnamed \d+|(.* )?(idx|index|no|nr|row|row ?names?)")
MAY_IDENTIFY = re.compile(r".*(id|number|num|code)")
LABEL = re.compile(r"(true )?(labels?|class|target|species|cluster|truth)")
GROUPING = re.compile(r"(true )?(group|category|variety)")
TOTAL = re.compile(r"(grand |sub)?totals?|sum|mean|average")
ENOUGH = 10  # rows, for values alone to say anything


def choose_features(
    sheet: Sheet, label: int | None, takes_text: bool
) -> tuple[list[int], dict[int, str]]:
    """The columns to use, and the reason for leaving out each of the others."""
    left_out = {} if label is None else {label: "labels"}
    numeric = [j for j in sheet.cells if j != label and (j in sheet.parsed or sheet.is_numeric(j))]
    for column in sorted(set(sheet.cells) - {*numeric, label}):
        name, words = _words(sheet.names[column]), sheet.words(column).dropna()
        if IDENTIFIER.fullmatch(name or "") or (len(words) >= ENOUGH and words.is_unique):
            left_out[column] = "an identifier"
        elif LABEL.fullmatch(name or ""):
            left_out[column] = "named like labels"
        elif not takes_text:
            left_out[column] = "text; --metric gower would use it"
    values = sheet.numbers([j for j in numeric if not _is_code(sheet, j)], allow_gaps=True)
    left_out |= {j: "an identifier" for j in numeric if j not in values}
    sample = values[:1000].to_numpy(float, na_value=np.nan)
    is_whole = ((sample == np.round(sample)) | np.isnan(sample)).all(axis=0)
    distinct = 1 + (np.diff(np.sort(sample, axis=0), axis=0) > 0).sum(axis=0)
    for place in np.flatnonzero(is_whole):
        column, name = values.columns[place], _words(sheet.names[values.columns[place]])
        is_named = name is not None and any(p.fullmatch(name) for p in (COUNTER, LABEL, GROUPING))
        if not is_named and distinct[place] < len(sample):
            continue
        own, is_alone = values[column].dropna().to_numpy(float), values.shape[1] == 1
        if why := _role(sheet, column, name, own, is_alone, takes_text):
            left_out[column] = why
    kept = [place for place, j in enumerate(values) if j not in left_out]
    if label is None and not takes_text and len(sample) >= ENOUGH and len(kept) > 1:
        for end, rest in ((kept[-1], kept[:-1]), (kept[0], kept[1:])):  # where labels are put
            if is_whole[end] and 1 < distinct[end] <= min(
                20, len(sample) / 4, distinct[rest].min() / 2
            ):
                raise _doubt(
                    sheet, values.columns[end], "labels; if so, name it with --label-column"
                )
    return [j for j in sheet.cells if j not in left_out], left_out


def _words(name: str | None) -> str | None:
    """ShopperID, shopper_id and shopper.Id all become "shopper id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=ID$)", " ", name or "")
    return None if name is None else " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def _is_code(sheet: Sheet, column: int) -> bool:
    """Named as an identifier, with no fraction to say otherwise."""
    if not IDENTIFIER.fullmatch(_words(sheet.names[column]) or ""):
        return False
    return not (sheet.lenient(column).dropna() % 1).any()


def _role(
    sheet: Sheet,
    column: int,
    name: str | None,
    values: np.ndarray,
    is_alone: bool,
    takes_text: bool,
) -> str | None:
    """Why a column of whole numbers is no measurement, if it is not."""
    if (values % 1).any() or not len(values):
        return None
    is_unique, rises = len(np.unique(values)) == len(values), bool((np.diff(values) > 0).all())
    counts = is_unique and np.ptp(values) == len(values) - 1
    is_first = column == sheet.cells.columns[0]
    names_groups = name and (LABEL.fullmatch(name) or (GROUPING.fullmatch(name) and not takes_text))
    if names_groups and len(np.unique(values)) <= max(ENOUGH, len(values) / 2):
        return "named like labels"
    is_counter = name is not None and bool(COUNTER.fullmatch(name)) and bool(name or is_first)
    is_suggestive = is_counter or (is_unique and bool(MAY_IDENTIFY.fullmatch(name or "")))
    if (is_suggestive and (counts or rises)) or (is_counter and not name):
        return "an identifier"
    if is_alone or not (is_suggestive or len(values) >= ENOUGH):
        return None
    if name is None and is_first and counts and rises and values[0] in (0, 1):
        return "an identifier"
    is_serial = (
        is_unique
        and values.min() >= 10**4
        and len(str(int(values.min()))) == len(str(int(values.max()))) > 5
    )
    if is_suggestive or counts or (is_first and (rises or is_serial)):
        raise _doubt(sheet, column, "an index or an identifier")
    return None


def _doubt(sheet: Sheet, column: int, what: str) -> InputError:
    return InputError(
        f"{sheet.file}: {sheet.title(column)} looks like {what}. "
        "--columns says which columns are coordinates"
    )


def refuse_totals(sheet: Sheet, numbers: pd.DataFrame) -> None:
    """A last row that says it is a total, or that adds up like one."""
    texts = (
        sheet.words(j).str.strip(" :").str.lower() for j in sheet.cells if j not in sheet.parsed
    )
    is_named = any(
        TOTAL.fullmatch(str(text.iloc[-1])) and (text == text.iloc[-1]).sum() == 1 for text in texts
    )
    values = numbers.to_numpy(na_value=np.nan) if len(numbers) >= ENOUGH else np.empty((1, 0))
    sums = np.nansum(values[:-1], axis=0, dtype=float)
    if is_named or (sums.any() and np.allclose(values[-1].astype(float), sums, rtol=1e-5, atol=0)):
        raise InputError(f"{sheet.file}, row {sheet.cells.index[-1]} looks like a total; remove it")
