"""Whether timings that are about to be fitted as one curve are really several."""

import numpy as np
import pandas as pd

APART = 1.5  # groups this many times apart at either end, beyond their noise, are not one curve


def are_several(rows: pd.DataFrame, groups: pd.Series) -> bool:
    """`rows` have x and y. Groups with fewer than three sizes are no curves, and are ignored."""
    rows = rows.assign(group=groups, x=np.log(rows.x), y=np.log(rows.y))
    rows = rows[rows.groupby("group").x.transform("nunique") >= 3]
    if rows.group.nunique() < 2:
        return False
    rows = rows.assign(y=rows.y - rows.groupby("x").y.transform("mean"))
    ends, misses = [], []
    for _, own in rows.groupby("group"):
        line = np.polyfit(own.x, own.y, 1)
        ends.append(np.polyval(line, [own.x.min(), own.x.max()]))
        misses.append(np.std(own.y - np.polyval(line, own.x), ddof=2) * 2 / np.sqrt(len(own)))
    return bool(np.ptp(ends, axis=0).max() > np.log(APART) + 5 * np.median(misses))
