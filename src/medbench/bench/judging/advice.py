"""What would settle a claim on growth that is inconclusive."""

from collections.abc import Iterator, Mapping

import pandas as pd

from medbench.bench.sites import NO_VALGRIND
from medbench.bench.study.model import DEFAULT_BUDGET, Study
from medbench.bench.study.sizing import LISTED, OTHERS_OUT_OF_TIME, OUT_OF_TIME

FURTHER = 8  # times the largest size: one more tail
LONGER = 3  # times the budget: one more round of automatic sizes


def advice(study: Study, rows: pd.DataFrame, endings: Mapping[str, list[str]]) -> Iterator[str]:
    """`rows` are those that the claim was judged on."""
    name = rows.experiment.iloc[0]
    experiment, largest = study.experiments[name], int(rows[study.row_schema.size].max())
    uncounted = rows.count_unknown.dropna()
    if len(uncounted) and NO_VALGRIND not in set(uncounted):
        yield f"instructions were not counted further: {uncounted.iloc[0]}"
    if experiment.sizing is LISTED:
        remedy = "--sizes auto"
    elif experiment.largest_size and 2 * largest > experiment.largest_size:
        remedy = f"--largest-size {FURTHER * experiment.largest_size}"
    elif {OUT_OF_TIME, OTHERS_OUT_OF_TIME} & set(endings[name]):
        remedy = f"--budget {LONGER * (experiment.budget or DEFAULT_BUDGET):.0f}"
    else:
        remedy = ""
    if NO_VALGRIND in set(uncounted):
        remedy = f"installing Valgrind, or {remedy}" if remedy else "installing Valgrind"
    if remedy:
        yield f"to settle it, try {remedy}"
    else:
        yield f"a larger budget would not help, since {endings[name][0]}"
