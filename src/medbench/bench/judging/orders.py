"""Judge an order of growth, variable by variable, on a measure and on a count beside it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from medbench.bench.judging.finding import FEWEST_SIZES, SEVERITY, Curve, Finding
from medbench.bench.judging.grid import measured, nature_of, other_axes, select
from medbench.bench.judging.levels import Levels, levels_of
from medbench.bench.judging.slopes import DRIFTS, hidden_term, slope_of
from medbench.bench.schema import MEASURES, Verdict
from medbench.bench.study.order import Direction, Order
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
    rows: pd.DataFrame, measure: str, direction: Direction, order: Order | None = None
) -> list[Curve]:
    """Of the curves that differ only in the order's other variables, the fullest one."""
    rows, lead = measured(rows, measure), direction[0]
    free = {name for each in order.directions for name in each} if order else {"n"}
    held = [rows[axis] for axis in other_axes(*direction)] + [
        rows[v] / rows[lead] for v in direction[1:]
    ]
    best: dict[tuple[object, ...], tuple[tuple[float, ...], pd.DataFrame]] = {}
    for _, part in rows.groupby([rows.experiment, *held]):
        sizes = part[lead]
        if sizes.nunique() >= FEWEST_SIZES and sizes.max() >= LEAST_SPAN * sizes.min():
            case = tuple(part[["experiment", *other_axes(*free, *direction)]].iloc[0])
            # A term shows best at large n, and with the other variables small.
            merit = (sizes.nunique(), part.n.max(), *-part[other_axes("n", *direction)].iloc[0])
            if case not in best or merit > best[case][0]:
                best[case] = merit, part
    return [
        Curve(
            direction,
            measure,
            part,
            slope_of(_levels(part, measure, direction, order), nature_of(part, measure)),
        )
        for _, part in best.values()
    ]


def _levels(rows: pd.DataFrame, measure: str, direction: Direction, order: Order | None) -> Levels:
    values = rows[measure] / (order.logs(direction, rows) if order else 1)
    mixed = MEASURES[measure].nature == "time" and rows.machine.nunique() > 1
    machines = rows.machine.fillna("").to_numpy(str) if mixed else None
    return levels_of(rows[direction[0]].to_numpy(float), values.to_numpy(float), machines)


def judge_order(order: Order, measure: str, rows: pd.DataFrame, witness: str | None) -> Finding:
    """`witness` names a count of the same work as a time."""
    if order.subtracts:
        rows = rows[rows.n >= LEAST_SPAN * rows.k]
    judged: list[Judged] = []
    curves: list[Curve] = []
    unseen = []
    for direction in order.directions:
        found = list(_in_direction(order, measure, rows, direction, witness))
        judged += [verdict for verdict, _ in found]
        curves += [curve for _, shown in found for curve in shown]
        if not found:
            name = " and ".join(direction) + " in step" * (len(direction) > 1)
            unseen.append(
                f"it needs {MEASURES[measure].title} at {FEWEST_SIZES} values of {name}, "
                f"spanning a factor of {LEAST_SPAN}"
            )
    if not judged:
        return Finding("inconclusive", notes=tuple(unseen))
    worst = min(judged, key=lambda each: SEVERITY[each.verdict])
    verdict = "inconclusive" if unseen and worst.verdict == "supported" else worst.verdict
    notes = [
        *unseen * (verdict != "refuted"),
        *(each.cause for each in judged if each.verdict == worst.verdict),
    ]
    if verdict == "supported":
        notes.append("logarithmic factors are below what this can see")
    return Finding(
        verdict, Interval(*worst.curve.slope[:3]), tuple(dict.fromkeys(notes)), curves=tuple(curves)
    )


def _in_direction(
    order: Order, measure: str, rows: pd.DataFrame, direction: Direction, witness: str | None
) -> Iterator[tuple[Judged, list[Curve]]]:
    blind = witness is None or (witness == "operations" and "d" in direction)  # they ignore d
    counts = [] if blind else curves_of(rows, str(witness), direction, order)
    same = ["experiment", *other_axes(*(name for each in order.directions for name in each))]
    for curve in curves_of(rows, measure, direction, order):
        judged, case = _judge(order, curve, rows), tuple(curve.rows[same].iloc[0])
        if count := next((c for c in counts if tuple(c.rows[same].iloc[0]) == case), None):
            judged = _with_witness(order, judged, _judge(order, count, rows))
        yield judged, [curve, *filter(None, [count])]


def _judge(order: Order, curve: Curve, rows: pd.DataFrame) -> Judged:
    (estimate, low, high, is_flat), degree = curve.slope, order.degree(curve.direction)
    title, where = MEASURES[curve.measure].title, f"in {curve.name} ({curve.span})"
    ceiling = degree + _slack_in_k(order, curve, rows)
    grows = f"the exponent of {title} {where} is {estimate:z.1f}, against the {degree:g} claimed"
    drift = DRIFTS[nature_of(curve.rows, curve.measure)]
    if curve.direction == ("n",) and MEASURES[curve.measure].nature == "count":
        hidden = hidden_term(_levels(curve.rows, curve.measure, ("n",), None), degree)
        if hidden and order.bounds_above:
            slope = curve.slope._replace(
                estimate=hidden.power,
                low=hidden.power - REFUTE_MARGIN,
                high=hidden.power + REFUTE_MARGIN,
            )
            share = f", still only {hidden.share:.2g} of them" if hidden.share < 0.5 else ""
            cause = f"{title} {where} hold a term in n^{hidden.power:.1f}{share}"
            return Judged("refuted", replace(curve, slope=slope), cause)
    if order.bounds_above and low > ceiling + REFUTE_MARGIN:
        if _passes_explain(order, curve):
            return Judged(
                "inconclusive",
                curve,
                f"{grows}, but only because the passes grow in number; claim it per pass",
            )
        return Judged("refuted", curve, grows)
    # A sweep of k or d starts where the work in n already dominates, so it may well be flat.
    if is_flat and drift.hides_growth and "n" in curve.direction:
        return Judged(
            "inconclusive",
            curve,
            f"a fixed cost dominates {title} {where}; larger sizes would settle it",
        )
    if order.bounds_below and high < degree - LOWER_BOUND_MARGIN:
        return Judged("refuted", curve, grows)
    too_steep = order.bounds_above and high > ceiling + SUPPORT_MARGIN
    too_shallow = order.bounds_below and (
        estimate < degree - SUPPORT_MARGIN or low < degree - MACHINE_BEND
    )
    if too_steep or too_shallow:
        doubt = (
            "which the machine's drift or noise could explain"
            if drift.hides_growth
            else "and it has not settled"
        )
        return Judged(
            "inconclusive",
            curve,
            f"{grows}, {doubt}; larger sizes or more replicates would settle it",
        )
    return Judged(
        "supported", curve, f"{title} stay{'s' * (not title.endswith('s'))} within it {where}"
    )


def _slack_in_k(order: Order, curve: Curve, rows: pd.DataFrame) -> float:
    """k ≤ n, so k² is within O(nk): a term may spend on k a power of n that it leaves unused."""
    if curve.direction != ("k",) or not order.degree(("n",)):
        return 0.0
    top = curve.rows.loc[curve.sizes.idxmax(), ["experiment", *other_axes("n")]]
    by_n = measured(select(rows, **top), curve.measure).groupby("n")[curve.measure].min()
    by_n = by_n[by_n.index <= curve.rows.n.max()][-2:]
    if len(by_n) < 2:
        return 0.0
    in_n = max(0.0, np.log(by_n.iloc[1] / by_n.iloc[0]) / np.log(by_n.index[1] / by_n.index[0]))
    unused = order.degree(("n", "k")) - order.degree(("k",)) - in_n
    return float(unused) if unused > MACHINE_BEND else 0.0


def _passes_explain(order: Order, curve: Curve) -> bool:
    """Passes depend on the data and most code caps them, so their slow rise proves nothing."""
    rows = curve.rows
    if "iteration" in curve.measure or not (rows.iterations > 0).all():
        return False
    passes = np.polyfit(np.log(curve.sizes), np.log(rows.iterations), 1)[0]
    each = rows.assign(**{curve.measure: rows[curve.measure] / rows.iterations})
    slope = slope_of(
        _levels(each, curve.measure, curve.direction, order), nature_of(rows, curve.measure)
    )
    return bool(passes < 0.75 and slope.low <= order.degree(curve.direction) + REFUTE_MARGIN)


def _with_witness(order: Order, timed: Judged, counted: Judged) -> Judged:
    """Counts are exact but stop at small sizes. Times are noisy but see a change of method."""
    degree, direction = order.degree(timed.curve.direction), timed.curve.direction
    further = timed.curve.sizes.max() / counted.curve.sizes.max()
    bend, excess = timed.curve.slope.estimate - degree, counted.curve.slope.estimate - degree
    levels = _levels(counted.curve.rows, counted.curve.measure, direction, None)
    hidden = hidden_term(levels, degree, sure=False) if direction == ("n",) else None
    if counted.verdict == "refuted":
        # By the largest timed size the excess should have swamped the rest, if it goes on.
        swamps = (hidden.share if hidden and hidden.is_sure else 1) * further ** abs(excess) > 4
        # Drift is upwards, so times keep less of a shortfall than of an excess.
        if swamps and bend / excess < (0.55 if excess > 0 else SUPPORT_MARGIN):
            return timed._replace(cause=f"{timed.cause}; {counted.cause}, but that does not last")
        return timed if timed.verdict == "refuted" else counted
    lurks = hidden and hidden.share * further > REFUTE_MARGIN
    vouches = counted.verdict == "supported" and not (lurks or counted.curve.slope.is_flat)
    if (
        vouches
        and timed.verdict == "refuted"
        and degree < timed.curve.slope.low < degree + SUPPORT_MARGIN
    ):
        return timed._replace(verdict="inconclusive", cause=f"{timed.cause}, yet {counted.cause}")
    if vouches and timed.verdict == "inconclusive" and abs(bend) < MACHINE_BEND:
        seen = (
            f"time is too unsteady to say alone, but does not depart from it ({timed.curve.span})"
        )
        return counted._replace(cause=f"{counted.cause}; {seen}")
    return timed
