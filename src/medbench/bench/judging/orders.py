"""Judge an order of growth, variable by variable, on a measure and on a count beside it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from medbench.bench.judging.finding import SEVERITY, Curve, Finding
from medbench.bench.judging.grid import measured, mixed_machines, nature_of, select
from medbench.bench.judging.levels import Levels, levels_of
from medbench.bench.judging.slopes import DRIFTS, hidden_term, slope_of
from medbench.bench.schema import FEWEST_SIZES, Direction, Schema, Verdict
from medbench.bench.study.order import Order
from medbench.bench.study.statistics import Interval

# How far a slope may be from the claimed degree. The nearest rival order is half a power away.
SUPPORT_MARGIN = 0.35  # supported within this: a logarithm adds up to 0.15, and mild drift as much
REFUTE_MARGIN = 0.15  # refuted beyond this, after drift: what is left could still be a logarithm
LOWER_BOUND_MARGIN = 0.4  # a lower bound is refuted below this: BLAS makes a cubic look like n^2.6
MACHINE_BEND = 0.6  # a bend in time up to this is the machine's, if the count is straight
LEAST_SPAN = 8  # the factor that a variable must span


class Judged(NamedTuple):
    verdict: Verdict
    curve: Curve
    cause: str


def curves_of(
    schema: Schema,
    rows: pd.DataFrame,
    measure: str,
    direction: Direction,
    order: Order | None = None,
) -> list[Curve]:
    """Of the curves that differ only in the order's other variables, the fullest one."""
    rows, lead = measured(schema, rows, measure), direction[0]
    free = order.variables if order else [schema.size]
    held = [rows[axis] for axis in schema.other_axes(*direction)]
    held += [rows[name] / rows[lead] for name in direction[1:]]
    best: dict[tuple[object, ...], tuple[tuple[float, ...], pd.DataFrame]] = {}
    for _, part in rows.groupby([rows.experiment, *held]):
        sizes = part[lead]
        if sizes.nunique() >= FEWEST_SIZES and sizes.max() >= LEAST_SPAN * sizes.min():
            case = tuple(part[["experiment", *schema.other_axes(*free, *direction)]].iloc[0])
            # A term shows best at a large size, and with the other variables small.
            others = part[schema.other_axes(schema.size, *direction)].iloc[0]
            merit = (sizes.nunique(), part[schema.size].max(), *-others)
            if case not in best or merit > best[case][0]:
                best[case] = merit, part
    curves = []
    for _, part in best.values():
        levels = _levels(schema, part, measure, direction, order)
        slope = slope_of(levels, nature_of(part, schema.measures[measure]))
        curves.append(Curve(direction, measure, part, slope))
    return curves


def _levels(
    schema: Schema, rows: pd.DataFrame, measure: str, direction: Direction, order: Order | None
) -> Levels:
    values = rows[measure] / (order.logs(direction, rows) if order else 1)
    machines = mixed_machines(rows, schema.measures[measure])
    return levels_of(rows[direction[0]].to_numpy(float), values.to_numpy(float), machines)


def judge_order(
    schema: Schema, order: Order, measure: str, rows: pd.DataFrame, witness: str | None
) -> Finding:
    """`witness` names a count of the same work as a time."""
    for name in order.subtracted - {schema.size}:
        rows = rows[rows[schema.size] >= LEAST_SPAN * rows[name]]
    judged: list[Judged] = []
    curves: list[Curve] = []
    unseen = []
    for direction in order.directions:
        found = list(_in_direction(schema, order, measure, rows, direction, witness))
        judged += [verdict for verdict, _ in found]
        curves += [curve for _, shown in found for curve in shown]
        if not found:
            name = " and ".join(direction) + (" in step" if len(direction) > 1 else "")
            unseen.append(
                f"it needs {schema.measures[measure].title} at {FEWEST_SIZES} values of {name}, "
                f"spanning a factor of {LEAST_SPAN}"
            )
    if not judged:
        return Finding("inconclusive", notes=tuple(unseen))
    worst = min(judged, key=lambda each: SEVERITY[each.verdict])
    verdict = "inconclusive" if unseen and worst.verdict == "supported" else worst.verdict
    notes = [] if verdict == "refuted" else unseen
    notes += [each.cause for each in judged if each.verdict == worst.verdict]
    if verdict == "supported":
        notes.append("logarithmic factors are below what this can see")
    return Finding(
        verdict, Interval(*worst.curve.slope[:3]), tuple(dict.fromkeys(notes)), curves=tuple(curves)
    )


def _in_direction(
    schema: Schema,
    order: Order,
    measure: str,
    rows: pd.DataFrame,
    direction: Direction,
    witness: str | None,
) -> Iterator[tuple[Judged, list[Curve]]]:
    counts = []
    if witness and not set(direction) & set(schema.measures[witness].blind_to):
        counts = curves_of(schema, rows, witness, direction, order)
    same = ["experiment", *schema.other_axes(*order.variables)]
    for curve in curves_of(schema, rows, measure, direction, order):
        judged, case = _judge(schema, order, curve, rows), tuple(curve.rows[same].iloc[0])
        if count := next((c for c in counts if tuple(c.rows[same].iloc[0]) == case), None):
            judged = _with_witness(schema, order, judged, _judge(schema, order, count, rows))
        yield judged, [curve, *filter(None, [count])]


def _judge(schema: Schema, order: Order, curve: Curve, rows: pd.DataFrame) -> Judged:
    (estimate, low, high, is_flat), degree = curve.slope, order.degree(curve.direction)
    measure, size = schema.measures[curve.measure], schema.size
    title, where = measure.title, f"in {curve.name} ({curve.span})"
    ceiling = degree + _unused_power_of_size(schema, order, curve, rows)
    grows = f"the exponent of {title} {where} is {estimate:z.1f}, against the {degree:g} claimed"
    drift = DRIFTS[nature_of(curve.rows, measure)]
    if curve.direction == (size,) and measure.nature == "count":
        hidden = hidden_term(_levels(schema, curve.rows, curve.measure, (size,), None), degree)
        if hidden and order.bounds_above:
            power = hidden.power
            slope = curve.slope._replace(
                estimate=power, low=power - REFUTE_MARGIN, high=power + REFUTE_MARGIN
            )
            share = f", still only {hidden.share:.2g} of them" if hidden.share < 0.5 else ""
            cause = f"{title} {where} hold a term in {size}^{power:.1f}{share}"
            return Judged("refuted", replace(curve, slope=slope), cause)
    if order.bounds_above and low > ceiling + REFUTE_MARGIN:
        if _passes_explain(schema, order, curve):
            cause = f"{grows}, but only because the passes grow in number; claim it per pass"
            return Judged("inconclusive", curve, cause)
        return Judged("refuted", curve, grows)
    # Another variable's sweep starts where the work in the size dominates, so it may well be flat.
    if is_flat and drift.hides_growth and size in curve.direction:
        cause = f"a fixed cost dominates {title} {where}; larger sizes would settle it"
        return Judged("inconclusive", curve, cause)
    if order.bounds_below and high < degree - LOWER_BOUND_MARGIN:
        return Judged("refuted", curve, grows)
    too_steep = order.bounds_above and high > ceiling + SUPPORT_MARGIN
    too_shallow = order.bounds_below and (
        estimate < degree - SUPPORT_MARGIN or low < degree - MACHINE_BEND
    )
    if too_steep or too_shallow:
        doubt = "and it has not settled"
        if drift.hides_growth:
            doubt = "which the machine's drift or noise could explain"
        cause = f"{grows}, {doubt}; larger sizes or more replicates would settle it"
        return Judged("inconclusive", curve, cause)
    verb = "stay" if title.endswith("s") else "stays"
    return Judged("supported", curve, f"{title} {verb} within it {where}")


def _unused_power_of_size(schema: Schema, order: Order, curve: Curve, rows: pd.DataFrame) -> float:
    """k ≤ n, so k² is within O(nk): a term may spend on k a power of n that it leaves unused."""
    size, (variable, *others) = schema.size, curve.direction
    if others or not schema.axes[variable].is_within_size or not order.degree((size,)):
        return 0.0
    top = curve.rows.loc[curve.sizes.idxmax(), ["experiment", *schema.other_axes(size)]]
    by_size = (
        measured(schema, select(rows, **top), curve.measure).groupby(size)[curve.measure].min()
    )
    last_two = by_size[by_size.index <= curve.rows[size].max()][-2:]
    if len(last_two) < 2:
        return 0.0
    rise, run = last_two.iloc[1] / last_two.iloc[0], last_two.index[1] / last_two.index[0]
    used = max(0.0, np.log(rise) / np.log(run))
    unused = order.degree((size, variable)) - order.degree((variable,)) - used
    return float(unused) if unused > MACHINE_BEND else 0.0


def _passes_explain(schema: Schema, order: Order, curve: Curve) -> bool:
    """Passes depend on the data and most code caps them, so their slow rise proves nothing."""
    rows, measure = curve.rows, schema.measures[curve.measure]
    if not schema.passes or curve.measure == schema.passes or measure.is_per_pass:
        return False
    if not ((passes := rows[schema.passes]) > 0).all():
        return False
    rise = np.polyfit(np.log(curve.sizes), np.log(passes), 1)[0]
    each = rows.assign(**{curve.measure: rows[curve.measure] / passes})
    levels = _levels(schema, each, curve.measure, curve.direction, order)
    slope = slope_of(levels, nature_of(rows, measure))
    return bool(rise < 0.75 and slope.low <= order.degree(curve.direction) + REFUTE_MARGIN)


def _with_witness(schema: Schema, order: Order, timed: Judged, counted: Judged) -> Judged:
    """Counts are exact but stop at small sizes. Times are noisy but see a change of method."""
    degree, direction = order.degree(timed.curve.direction), timed.curve.direction
    further = timed.curve.sizes.max() / counted.curve.sizes.max()
    bend, excess = timed.curve.slope.estimate - degree, counted.curve.slope.estimate - degree
    levels = _levels(schema, counted.curve.rows, counted.curve.measure, direction, None)
    hidden = hidden_term(levels, degree, sure=False) if direction == (schema.size,) else None
    if counted.verdict == "refuted":
        # By the largest timed size the excess should have swamped the rest, if it goes on.
        swamps = (hidden.share if hidden and hidden.is_sure else 1) * further ** abs(excess) > 4
        # Drift is upwards, so times keep less of a shortfall than of an excess.
        if swamps and bend / excess < (0.55 if excess > 0 else SUPPORT_MARGIN):
            return timed._replace(cause=f"{timed.cause}; {counted.cause}, but that does not last")
        return timed if timed.verdict == "refuted" else counted
    lurks = hidden and hidden.share * further > REFUTE_MARGIN
    vouches = counted.verdict == "supported" and not (lurks or counted.curve.slope.is_flat)
    is_narrow = degree < timed.curve.slope.low < degree + SUPPORT_MARGIN
    if vouches and timed.verdict == "refuted" and is_narrow:
        return timed._replace(verdict="inconclusive", cause=f"{timed.cause}, yet {counted.cause}")
    if vouches and timed.verdict == "inconclusive" and abs(bend) < MACHINE_BEND:
        seen = (
            f"time is too unsteady to say alone, but does not depart from it ({timed.curve.span})"
        )
        return counted._replace(cause=f"{counted.cause}; {seen}")
    return timed
