"""Judge an order of growth, along each direction in which it could fail."""

from dataclasses import replace

import pandas as pd

from medbench.bench.judging import reasons, thresholds
from medbench.bench.judging.culprit import culprit_of
from medbench.bench.judging.curves import Curve, curves_of
from medbench.bench.judging.evidence import Evidence, Term, evidence_along
from medbench.bench.judging.finding import SEVERITY, Finding, Judged
from medbench.bench.judging.growth import Growth
from medbench.bench.judging.rule import at_least, at_most
from medbench.bench.judging.stops import Stop, could_explain, rows_beyond, stops_of
from medbench.bench.judging.terms import RIVAL
from medbench.bench.schema import Direction, Schema, lead_of
from medbench.bench.sites import direction_label
from medbench.bench.study.order import Order
from medbench.bench.study.statistics import Interval


def judge_order(
    schema: Schema, order: Order, measure: str, rows: pd.DataFrame, count: str | None
) -> Finding:
    """`count` names a measure that counts the same work as a time."""
    for name in order.subtracted - {schema.size}:
        rows = rows[rows[schema.size] >= thresholds.LEAST_SPAN * rows[name]]
    finding = _judge_rows(order, measure, rows, count, [])
    could_stop = finding.is_outgrown or (finding.verdict == "supported" and order.bounds_below)
    stops: list[Stop] = []
    if could_stop or finding.verdict == "inconclusive":
        outgrown = finding.parts[0].direction if finding.is_outgrown else None
        stops = list(stops_of(order, measure, rows, outgrown))
    if stops:
        later = _judge_rows(order, measure, rows, count, stops)
        finding = _unless_a_site_goes_on(order, finding, later, stops)
    if finding.is_outgrown:
        finding = _unless_capped(finding, rows)
    if finding.is_outgrown:
        finding = replace(finding, culprit=culprit_of(finding.parts[0], rows))
    notes = reasons.of_order(order, measure, finding, [stop.where for stop in stops])
    return replace(finding, notes=tuple(notes))


def _judge_rows(
    order: Order, measure: str, rows: pd.DataFrame, count: str | None, stops: list[Stop]
) -> Finding:
    judged: dict[Direction, list[Judged]] = {}

    def along(direction: Direction) -> list[Judged]:
        if direction not in judged:
            kept = rows_beyond(stops, direction, rows)
            found = evidence_along(order.schema, kept, measure, count, direction, order.variables)
            judged[direction] = [_judge_case(order, each, rows) for each in found]
        return judged[direction]

    unseen = []
    for direction in order.directions:
        alone = order.stand_ins(direction)
        if set(alone) <= set(order.directions) and alone:  # they give the power, and this looks on
            judged[direction] = [
                part for part in along(direction) if not _shows_no_change(order, part)
            ]
        elif not along(direction):
            unseen += [each for each in alone or [direction] if not along(each)]
    parts = [part for each in judged.values() for part in each]
    return _finding_of(parts, tuple(dict.fromkeys(unseen)))


def _finding_of(parts: list[Judged], unseen: tuple[Direction, ...]) -> Finding:
    """The least favourable part decides."""
    if not parts:
        return Finding("inconclusive", unseen=unseen)
    worst, *others = sorted(parts, key=_gravity)
    verdict = "inconclusive" if unseen and worst.verdict == "supported" else worst.verdict
    return Finding(verdict, _interval(worst), parts=(worst, *others), unseen=unseen)


def _shows_no_change(order: Order, part: Judged) -> bool:
    """Whether it is undecided only for want of power or by drift, and shows no change of method."""
    is_level = part.evidence.total.growth.steepest_slope <= part.degree + RIVAL
    if not (part.ground in ("no power", "unsteady") and is_level):
        return False
    # Each variable alone cannot tell a product from a sum.
    return not order.bounds_below or at_least(order, part.evidence).verdict == "supported"


def _unless_a_site_goes_on(
    order: Order, whole: Finding, later: Finding, stops: list[Stop]
) -> Finding:
    """The finding on the sizes beyond the stops, which must not simply forget a faint term."""
    if later.verdict == "supported":
        grown = [part for part in whole.parts if part.ground in ("outgrows", "doubtful site")]
    elif later.verdict == "refuted" and not later.is_outgrown:
        short = later.parts[0].direction
        lower = (at_least(order, part.evidence) for part in whole.parts if part.direction == short)
        grown = [part for part in lower if part.terms]
    else:
        return later
    doubts = [
        replace(part, verdict="inconclusive", ground="doubtful site")
        for part in grown
        if not could_explain(stops, part)
    ]
    if not doubts:
        return later
    rest = (part for part in later.parts if part.verdict != "refuted")
    return replace(later, verdict="inconclusive", parts=(*doubts, *rest))


def _unless_capped(finding: Finding, rows: pd.DataFrame) -> Finding:
    """Growth below a cap says nothing of the sizes beyond it."""

    def in_view_of_caps(part: Judged) -> Judged:
        if part.ground != "outgrows":
            return part
        caps = rows[rows.cap_search == direction_label(part.direction)].dropna(subset="cap")
        if (beyond := caps[caps.cap_shows_at > part.seen_to]).empty:
            return part
        return replace(part, verdict="inconclusive", ground="capped", cap=beyond.cap.iloc[0])

    return _finding_of([in_view_of_caps(part) for part in finding.parts], finding.unseen)


def _judge_case(order: Order, evidence: Evidence, rows: pd.DataFrame) -> Judged:
    """By its fullest curve, unless another outgrows the order."""
    fullest = _judge(order, evidence, rows)
    others = (_judge(order, each, rows) for each in evidence.beside if fullest.ground != "outgrows")
    return next((part for part in others if part.ground == "outgrows"), fullest)


def _judge(order: Order, evidence: Evidence, rows: pd.DataFrame) -> Judged:
    sides = []
    if order.bounds_above:
        above = at_most(order, evidence)
        if above.verdict == "refuted" and (spare := _spare(order, evidence.total, rows)):
            above = at_most(order, evidence, spare)
        if above.verdict == "refuted" and _passes_explain(order, evidence):
            above = replace(above, verdict="inconclusive", ground="passes")
        sides.append(above)
    if order.bounds_below:  # first, since its support rests on growth that might stop
        sides.insert(0, at_least(order, evidence))
    return min(sides, key=_gravity)


def _gravity(part: Judged) -> tuple[int, bool]:
    return SEVERITY[part.verdict], part.ground != "outgrows"


def _spare(order: Order, curve: Curve, rows: pd.DataFrame) -> float:
    """k ≤ n, so k² is within O(nk): where k grows alone, it may have the powers that n leaves."""
    schema, (variable, *others) = curve.schema, curve.direction
    if others or variable not in order.within_size:
        return 0.0
    size, at_top = (schema.size,), rows[rows[variable] == curve.rows[variable].max()]
    for candidates in (at_top, rows):
        by_case = curves_of(schema, candidates, curve.measure, size, order.variables)
        for in_size, *_ in by_case.values():
            return max(0.0, round(order.degree(size) - in_size.growth.exponent))
    return 0.0


def _passes_explain(order: Order, evidence: Evidence) -> bool:
    """Passes depend on the data and most code caps them, so their slow rise proves nothing."""
    total, passes = evidence.total, evidence.total.schema.passes
    if not passes or total.measure == passes or total.measured.is_per_pass:
        return False
    frames = total.rows, *(tally.cells for tally in evidence.tallies)
    if not all((rows[passes] > 0).all() for rows in frames):
        return False
    is_slow = replace(total, measure=passes).growth.exponent < 1 - thresholds.MARGIN
    return is_slow and at_most(order, evidence.per_pass(passes)).verdict != "refuted"


def _interval(part: Judged) -> Interval:
    found: Term | Growth = part.evidence.total.growth
    if part.terms and part.terms[0].is_sure and not part.rests_on_total:
        found = part.terms[0]
    pace = part.direction.count(lead_of(part.direction))
    return Interval(*(float(each) / pace for each in (found.exponent, found.low, found.high)))
