"""What each way of choosing sizes means for an experiment's rows and limits."""

import math
from typing import NamedTuple

from medbench.bench.schema import FEWEST_SIZES

FEWEST_REPLICATES = 3
# Some of the reasons for automatic sizes to end:
OUT_OF_TIME = "the next size would not fit in the budget"
NOT_NEEDED = "no larger size was needed"
OTHERS_OUT_OF_TIME = "another variable's next value would not fit in the budget"


class Sizing(NamedTuple):
    fewest_sizes: int  # that make a curve
    fewest_replicates: int  # at every size, for a verdict on growth
    spoiling_statuses: tuple[str, ...]  # any of these leaves a claim on growth undecided
    most_bytes: float  # that a worker and its children may hold


LISTED = Sizing(
    fewest_sizes=1,
    fewest_replicates=FEWEST_REPLICATES,
    spoiling_statuses=("missing", "error"),
    most_bytes=math.inf,
)
AUTOMATIC = Sizing(
    fewest_sizes=FEWEST_SIZES,  # the sweeps cross one another, and three crossings are no curve
    fewest_replicates=1,  # the budget may end before the largest size is repeated
    spoiling_statuses=("missing",),  # the first sizes may be too small for the code
    most_bytes=4e9,
)
