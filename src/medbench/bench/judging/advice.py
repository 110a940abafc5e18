"""What would settle a claim on growth that is inconclusive."""

from collections.abc import Mapping

import pandas as pd

from medbench.bench.sites import NO_COUNT, NO_VALGRIND
from medbench.bench.study.model import DEFAULT_BUDGET, Study
from medbench.bench.study.sizing import LISTED, NOT_NEEDED, OTHERS_OUT_OF_TIME, OUT_OF_TIME

FURTHER = 8  # times the largest size: one more tail
LONGER = 3  # times the budget: one more round of automatic sizes


def advice(study: Study, rows: pd.DataFrame, endings: Mapping[str, list[str]]) -> str:
    """`rows` are those that the claim was judged on."""
    name = rows.experiment.iloc[0]
    experiment, largest = study.experiments[name], int(rows[study.row_schema.size].max())
    if experiment.sizing is LISTED:
        remedies = ["--sizes auto"]
    elif experiment.largest_size and 2 * largest > experiment.largest_size:
        remedies = [f"--largest-size {FURTHER * experiment.largest_size}"]
    elif {OUT_OF_TIME, OTHERS_OUT_OF_TIME, NOT_NEEDED} & set(endings[name]):
        remedies = [f"--budget {LONGER * (experiment.budget or DEFAULT_BUDGET):.0f}"]
    else:
        remedies = [f"other inputs ({endings[name][0]})"]
    causes = set(rows.count_unknown.dropna())
    if NO_VALGRIND in causes:
        remedies.insert(0, "installing Valgrind")
    elif causes and any(NO_COUNT in reason for reason in rows.reason.dropna()):
        remedies.insert(0, "a build that Valgrind can count")
    return f"to settle it, try {', or '.join(remedies)}"
