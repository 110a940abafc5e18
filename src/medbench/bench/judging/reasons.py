"""A finding on an order, in words."""

from collections.abc import Iterator

from medbench.bench.judging import thresholds
from medbench.bench.judging.curves import Curve, name_of, span_of
from medbench.bench.judging.evidence import Term
from medbench.bench.judging.finding import Culprit, Finding, Judged
from medbench.bench.schema import FEWEST_SIZES, Direction, Schema, lead_of
from medbench.bench.study.order import Order

WHAT_GREW = {  # of a site: the subject of its sentence, and what its share is of
    "loops": ("the runs of {}", "the instructions"),
    "calls": ("the instructions under {}", "the instructions"),
    "lines": ("the runs of {}", "the lines run"),
    "bytes": ("the memory held by {}", "the peak"),
}


def of_order(schema: Schema, order: Order, measure: str, finding: Finding) -> Iterator[str]:
    if order.understood != order.text:
        yield f"the order was read as {order.understood}"
    if finding.verdict == "refuted":
        yield from _refutation(order, finding.parts[0], finding.culprit)
    else:
        for part in finding.parts:
            yield from _not_refuted(order, part)
        for direction in finding.unseen:
            yield (
                f"it needs {schema.measures[measure].title} at {FEWEST_SIZES} values of "
                f"{name_of(direction)}, spanning a factor of {thresholds.LEAST_SPAN}"
            )
    if finding.parts:
        yield from _held(schema, order, finding.parts[0].evidence.total)
    if finding.verdict == "supported":
        yield "logarithmic factors are below what this can see"


def _refutation(order: Order, part: Judged, culprit: Culprit | None) -> Iterator[str]:
    total, claimed = part.evidence.total, _power(part.direction, part.degree, "g")
    if part.ground == "falls short":
        yield f"{_grew(total)}, and no part of it as the {claimed} claimed"
        return
    if part.rests_on_total:
        yield f"{_grew(total)}, against the {claimed} claimed"
    else:
        term = culprit.term if culprit and culprit.term else part.terms[0]
        power = _power(part.direction, term.exponent)
        yield f"{_grew(total)}, but a part of it as {power}, against the {claimed} claimed"
    if culprit and culprit.term:
        yield _term_grew(culprit.term, culprit.site.place, part.direction)
    elif culprit:
        share = f"{_percent(culprit.site.share)} of the {total.measured.title}"
        yield f"the cause is {culprit.site.place}, with {share}"
    elif not part.rests_on_total:
        yield _term_grew(part.terms[0], "", part.direction)
    if culprit and not culprit.where:
        yield "only that native function is known, and not the line that leads to it"
    elif not culprit:
        yield "no line was found to be the cause"


def _not_refuted(order: Order, part: Judged) -> Iterator[str]:
    total, direction = part.evidence.total, part.direction
    grew, claimed = _grew(total), _power(direction, part.degree, "g")
    if part.ground == "keeps to it":
        if part.terms and not part.rests_on_total:
            power = _power(direction, part.terms[0].exponent)
            yield f"{grew}, and a part of it as {power}, as {order.understood} requires"
        else:
            yield f"{grew}, as {order.understood} allows{_counted(part)}"
    elif part.ground == "passes":
        yield f"{grew}, and outgrew {claimed} only in the number of passes; claim it per pass"
    elif part.ground == "doubtful site":
        term = part.terms[0]
        growing = _term_grew(term, term.site.place, direction)
        yield f"{grew}, and {growing}, which is too unsteady or too faint to be sure of"
    elif part.ground == "unsteady":
        low, high = total.growth.low, total.growth.high
        ends = f"{low:z.1f} to {high:z.1f}" if high < float("inf") else f"{low:z.1f} upwards"
        yield f"{grew}, but noise and drift allow any exponent from {ends}"
    else:
        yield f"{grew}, but at these sizes a higher term could still hide under the rest"


def _grew(curve: Curve) -> str:
    growth, direction = curve.growth, curve.direction
    fitted = curve.rows[curve.sizes >= growth.fitted_from]
    together = name_of(direction).removeprefix(lead_of(direction))
    at = f" at {curve.held}" if curve.held else ""
    power, span = _power(direction, growth.exponent), span_of(direction, fitted)
    return f"{curve.measured.title} grew as {power}{together and together + ','} over {span}{at}"


def _term_grew(term: Term, place: str, direction: Direction) -> str:
    cells, lead = term.tally.cells[term.values > 0], lead_of(direction)
    witness = term.tally.witness
    subject, whole = WHAT_GREW.get(witness, (f"a term in its {witness.replace('_', ' ')}", "them"))
    if witness == "loops":
        place = f"a loop {'under' if ':' in place.partition(' ')[0] else 'in'} {place}"
    return (
        f"{subject.format(place)} grew as {_power(direction, term.exponent)} over "
        f"{span_of(direction, cells)}, to {_percent(term.share)} of {whole} at "
        f"{lead} = {cells[lead].max():,}"
    )


def _counted(part: Judged) -> str:
    kinds = {"loops": "loop", "lines": "line", "bytes": "line"}
    tallies = [each for each in part.evidence.tallies if each.witness in kinds]
    lead = lead_of(part.direction)
    reaches = [f"any {kinds[t.witness]} up to {lead} = {t.cells[lead].max():,}" for t in tallies]
    return f", and nor was it outgrown by {' or '.join(reaches)}" if reaches else ""


def _held(schema: Schema, order: Order, curve: Curve) -> Iterator[str]:
    unnamed = [name for name in schema.variables if name not in order.variables]
    if held := schema.describe({name: curve.rows[name].iloc[0] for name in unnamed}):
        yield f"the verdict is for {held}, held throughout"


def _power(direction: Direction, exponent: float, style: str = "z.1f") -> str:
    lead = lead_of(direction)
    return f"{lead}^{round(exponent / direction.count(lead), 2):{style}}"


def _percent(share: float) -> str:
    return (
        f"{share:.0%}"
        if share >= 0.0995
        else f"{100 * share:.2g}%"
        if share > 1e-5
        else "under 0.001%"
    )
