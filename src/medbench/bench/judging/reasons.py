"""A finding on an order, in words."""

import math
from collections.abc import Iterator

from medbench.bench.judging import thresholds
from medbench.bench.judging.curves import Curve, name_of, span_of
from medbench.bench.judging.evidence import Term
from medbench.bench.judging.finding import Finding, Judged
from medbench.bench.schema import FEWEST_SIZES, Direction, Schema, lead_of
from medbench.bench.sites import Site
from medbench.bench.study.order import Order

WHAT_GREW = {  # at a site: the subject of its sentence, and what its share is of
    "loops": ("the machine code run at {}", "all instructions"),
    "calls": ("the instructions under {}", "all instructions"),
    "lines": ("the runs of {}", "all the lines run"),
    "bytes": ("the memory of {}", "the peak"),
}
STEPS = {1: "doubled", 2: "quadrupled", 3: "grew eightfold"}


def of_order(order: Order, measure: str, finding: Finding, stops: list[str]) -> Iterator[str]:
    """`stops` are such as "n = 4,096": rows below them were left out."""
    schema = order.schema
    if small := sorted(order.subtracted - {schema.size}):
        yield f"the order was read as {order.understood}, for {small[0]} far below {schema.size}"
    elif order.understood != order.text:
        yield f"the order was read as {order.understood}"
    for stop in dict.fromkeys(stops):
        yield f"steeper growth stopped near {stop}, so it is judged from there"
    if finding.verdict == "refuted":
        yield from _refutation(order, finding)
    else:
        yield from (_not_refuted(order, part) for part in finding.parts)
        for direction in finding.unseen:
            yield (
                f"it needs {schema.measures[measure].title} at {FEWEST_SIZES} values of "
                f"{name_of(direction)}, spanning a factor of {thresholds.LEAST_SPAN}"
            )
    if finding.verdict == "supported" and order.bounds_above:
        yield from _sites_counted(finding.parts)
    if finding.parts:
        yield from _held(schema, order, finding.parts[0].evidence.total)
    if finding.verdict == "supported":
        yield "this test cannot detect logarithmic factors"


def _refutation(order: Order, finding: Finding) -> Iterator[str]:
    part, culprit = finding.parts[0], finding.culprit
    total, claimed = part.evidence.total, _claimed(part)
    if part.ground == "falls short":
        yield f"{_grew(total)}, and no part of it grew {claimed}, as {order.understood} requires"
        return
    growth = f"growth {claimed}" if len(part.direction) == 1 else f"{claimed} growth"
    allowed = f"{order.understood} allows {'only ' + growth if part.degree else 'no growth'}"
    term = culprit.term if culprit else None
    if part.rests_on_total:
        yield f"{_grew(total)}, but {allowed}"
    else:
        rate = _rate(part.direction, (term or part.terms[0]).exponent)
        yield f"{_grew(total)}, and a part of it {rate}, but {allowed}"
        term = term if culprit else part.terms[0]
    if term:
        yield _term_grew(term, culprit.site if culprit else term.site, part.direction)
    elif culprit:
        share = f"{_percent(culprit.site.share)} of the {total.measured.title}"
        yield f"the cause is {culprit.site.place}, with {share}"
    if not culprit:
        yield "no line was found to be the cause"
    elif not culprit.where:
        hint = "" if ".so" in culprit.site.under else "; compile with -g for that"
        yield f"only that native function is known, and not the line that leads to it{hint}"


def _not_refuted(order: Order, part: Judged) -> str:
    total, direction = part.evidence.total, part.direction
    grew = _grew(total)
    if part.ground == "keeps to it" and part.terms and not part.rests_on_total:
        rate = _rate(direction, part.terms[0].exponent)
        return f"{grew}, and a part of it {rate}, as {order.understood} requires"
    if part.ground == "keeps to it":
        is_steeper = total.growth.exponent > part.degree + thresholds.MARGIN
        if is_steeper and order.bounds_above and total.measured.nature == "time":
            return (
                f"{grew}, but its counted work only {_claimed(part)}, as {order.understood} allows"
            )
        return f"{grew}, as {order.understood} allows"
    if part.ground == "passes":
        return f"{grew}, which is too fast only because its passes grew; claim it per pass"
    if part.ground == "capped":
        if not part.rests_on_total:
            grew += f", and {_term_grew(part.terms[0], part.terms[0].site, direction)}"
        return f"{grew}, but {part.cap}, so that growth may end at larger sizes"
    if part.ground == "doubtful site":
        growing = _term_grew(part.terms[0], part.terms[0].site, direction)
        if part.evidence.has_slowed(part.terms[0]):
            return f"{grew}, and {growing}, though it cannot have kept up that rate"
        return f"{grew}, and {growing}, which is too unsteady or too faint to be sure of"
    if part.ground == "unsteady":
        low, high = total.growth.low, total.growth.high
        ends = f"{low:z.1f} to {high:z.1f}" if high < math.inf else f"{low:z.1f} upwards"
        return f"{grew}, but noise and drift allow any exponent from {ends}"
    if uncounted := part.evidence.uncounted_lines:
        return f"{grew}, but {uncounted[0]} first runs at sizes whose loops were not counted"
    return f"{grew}, but at these sizes a higher term could still hide under the rest"


def _grew(curve: Curve) -> str:
    growth, title = curve.growth, curve.measured.title
    if growth.predict(growth.fitted_from) < 2 * growth.overhead:
        title += " beyond a fixed cost"
    rate, at = _rate(curve.direction, growth.exponent), f" at {curve.held}" if curve.held else ""
    return f"{title} grew {rate}{_steps(curve.direction)} over {curve.fitted_span}{at}"


def _term_grew(term: Term, site: Site, direction: Direction) -> str:
    cells, lead = term.tally.cells[term.values > 0], lead_of(direction)
    witness = term.tally.witness
    subject, whole = WHAT_GREW.get(witness, (f"a term in its {witness.replace('_', ' ')}", "them"))
    return (
        f"{subject.format(site.place)} grew {_rate(direction, term.exponent)} over "
        f"{span_of(direction, cells)}, to {_percent(term.share)} of {whole} at "
        f"{lead} = {cells[lead].max():,}"
    )


def _sites_counted(parts: tuple[Judged, ...]) -> Iterator[str]:
    reaches: dict[str, dict[str, int]] = {}  # the largest value of each variable, by kind of site
    for part in parts:
        for tally in part.evidence.tallies:
            if kind := {"loops": "loop", "lines": "line", "bytes": "line"}.get(tally.witness):
                lead, reach = lead_of(part.direction), reaches.setdefault(kind, {})
                reach[lead] = max(reach.get(lead, 0), tally.cells[lead].max())
    checked = [
        f"{kind} (checked to {', '.join(f'{name} = {at:,}' for name, at in reach.items())})"
        for kind, reach in reaches.items()
    ]
    if checked:
        yield f"no single {' or '.join(checked)} grew faster than claimed"


def _held(schema: Schema, order: Order, curve: Curve) -> Iterator[str]:
    unnamed = [name for name in schema.variables if name not in order.variables]
    if held := schema.describe({name: curve.rows[name].iloc[0] for name in unnamed}):
        yield f"the verdict is for {held}, held throughout"


def _claimed(part: Judged) -> str:
    return _rate(part.direction, part.degree).replace(".0-", "-").removesuffix(".0")


def _rate(direction: Direction, exponent: float) -> str:
    """A power of one variable would mislead where several grow, so there it is a factor."""
    if len(direction) == 1:
        return f"as {direction[0]}^{exponent:z.1f}"
    return f"{2**exponent:.1f}-fold"


def _steps(direction: Direction) -> str:
    if len(direction) == 1:
        return ""
    by_pace: dict[int, list[str]] = {}
    for name in dict.fromkeys(direction):
        by_pace.setdefault(direction.count(name), []).append(name)
    moves = (f"{' and '.join(names)} {STEPS[pace]}" for pace, names in by_pace.items())
    return f" each time that {' and '.join(moves)},"


def _percent(share: float) -> str:
    if share < 1e-5:
        return "under 0.001%"
    return f"{float(f'{100 * share:.2g}'):g}%"
