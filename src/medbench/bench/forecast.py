"""What a trial is likely to take, from the trials before it on its curve."""

import math
from collections import defaultdict

from medbench.bench.schema import Row, Schema, Trial

FURTHEST = 100  # times the last value; from a small size, that is mostly noise


class Forecast:
    def __init__(self, schema: Schema, column: str) -> None:
        self._schema, self._column = schema, column
        self._seen: dict[Trial, dict[int, float]] = defaultdict(dict)

    def add(self, row: Row) -> None:
        trial = self._schema.trial_of(row)
        self._seen[trial.curve][trial.at.size] = row.get(self._column) or 0.0

    def of(self, trial: Trial) -> float:
        """It goes on as it last grew, but at most as the square of the size."""
        size = trial.at.size
        seen = sorted(pair for pair in self._seen[trial.curve].items() if pair[0] <= size)
        if not seen:
            return 0.0
        (before, earlier), (last, latest) = seen[-2:][0], seen[-1]
        slope = 1.0
        if before < last and earlier and latest:
            slope = math.log(latest / earlier, last / before)
        return latest * min((size / last) ** min(max(slope, 0), 2), FURTHEST)
