"""Growth that outgrew an order and then levelled off, as under a cap on the work.

The sizes below such a stop show another method, so they are left out wherever its variable grows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from medbench.bench.judging import thresholds
from medbench.bench.judging.curves import Curve, curves_of
from medbench.bench.judging.finding import Judged
from medbench.bench.judging.growth import end_of_plateau
from medbench.bench.judging.slopes import a_doubling_apart
from medbench.bench.judging.terms import RIVAL
from medbench.bench.schema import Direction, lead_of
from medbench.bench.study.order import Order


class Stop(NamedTuple):
    direction: Direction
    cell: pd.Series  # the first at which the curve is level
    below: pd.Series  # for each row, whether it is of the same case and comes before that

    @property
    def where(self) -> str:
        lead = lead_of(self.direction)
        return f"{lead} = {self.cell[lead]:,}"

    def applies_to(self, direction: Direction) -> bool:
        """A cap on one variable is met along every direction in which it grows."""
        first, *others = self.direction
        return direction == self.direction or (first in direction and not others)


def stops_of(
    order: Order, measure: str, rows: pd.DataFrame, outgrown: Direction | None
) -> Iterator[Stop]:
    """The rise before one must exceed any drift or, along `outgrown`, be enough to refute."""
    schema, count = order.schema, order.schema.measures[measure].counted_by
    refuting_rise = thresholds.LEAST_SPAN ** (thresholds.MARGIN + thresholds.STEADY_DRIFT)
    case = rows[["experiment", *schema.other_axes(*order.variables)]]
    for direction in dict.fromkeys([*((name,) for name in order.variables), *order.directions]):
        degree, lead = order.degree(direction), lead_of(direction)
        least_rise = refuting_rise if direction == outgrown else max(thresholds.DRIFT.values())
        # A lower bound is held up by any growth above the next order down.
        degrees = [degree] * order.bounds_above + [degree - 1] * order.bounds_below
        counts = curves_of(schema, rows, count, direction, order.variables) if count else {}
        curves = curves_of(schema, rows, measure, direction, order.variables)
        for name, (curve, *_) in curves.items():
            ends = (
                _end_of_steep_growth(order, curve, each, least_rise)
                for each in degrees
                if name not in counts or not _work_goes_on(counts[name][0], curve, each)
            )
            if place := max(ends, default=0):
                cell = curve.cells.iloc[place]
                is_same_case = (case == cell[case.columns]).all(axis=1)
                yield Stop(direction, cell, is_same_case & (rows[lead] < cell[lead]))


def rows_beyond(stops: list[Stop], direction: Direction, rows: pd.DataFrame) -> pd.DataFrame:
    is_kept = pd.Series(True, rows.index)
    for stop in stops:
        if stop.applies_to(direction):
            is_kept &= ~stop.below
    return rows[is_kept]


def could_explain(stops: list[Stop], part: Judged) -> bool:
    """Whether the growth that stopped could be that of the sites that outgrew the order.

    It could not if they would still be a small part of the work at the stop. A jump in the total
    that is steeper than their own growth is other work, and makes their part smaller.
    """
    total = part.evidence.total
    x, y = np.log(total.levels)

    def share_at(stop: Stop) -> float:
        lead, share = lead_of(stop.direction), 0.0
        step_ends = total.cells[lead].to_numpy()[1:]
        for term in part.terms:
            counted_to = term.tally.cells[lead].max()
            further = max(1, stop.cell[lead] / counted_to)
            jumps = np.maximum(np.diff(y) - term.exponent * np.diff(x), 0)
            jump = np.exp(jumps[(step_ends > counted_to) & (step_ends <= stop.cell[lead])].sum())
            share += term.share * further ** (term.exponent - part.outgrown_degree) / jump
        return share

    own = [stop for stop in stops if stop.applies_to(part.direction)]
    return part.rests_on_total or any(share_at(stop) > thresholds.CULPRIT_SHARE for stop in own)


def _work_goes_on(count: Curve, time: Curve, degree: float) -> bool:
    """Whether the count still grows nearer to the next power, so that a level time is noise."""
    reaches_as_far = count.levels[0][-1] >= time.levels[0][-1]
    return reaches_as_far and count.growth.last_slope > degree + RIVAL


def _end_of_steep_growth(order: Order, curve: Curve, degree: float, least_rise: float) -> int:
    """The place of the size at which the work went back to a degree, and else 0.

    Its last slope must be nearer to the degree than to its steepest, or to the next power.
    """
    (sizes, levels), fixed = curve.levels, curve.growth.overhead
    first = end_of_plateau(levels, fixed)
    places = first + a_doubling_apart(np.log(sizes[first:]))
    x = np.log(sizes[places])
    logs = np.asarray(order.logs(curve.direction, curve.cells.iloc[places]))
    excess = np.log((levels[places] - fixed) / logs) - degree * x
    slopes = np.diff(excess) / np.diff(x)
    steep = np.flatnonzero(slopes > min(slopes.max(initial=0), 1) / 2)
    if not len(steep) or steep[-1] == len(slopes) - 1:
        return 0
    end = steep[-1] + 1
    rise = (excess - np.minimum.accumulate(excess))[: end + 1].max()
    return int(places[end]) if rise > np.log(least_rise) else 0
