"""Tables of how each measure grows."""

import math

from medbench.bench.judging.finding import Curve
from medbench.bench.judging.fits import Fit, crossings, find
from medbench.bench.judging.grid import largest_shared
from medbench.bench.judging.orders import REFUTE_MARGIN
from medbench.bench.schema import Schema
from medbench.bench.store.stored_run import Slice, StoredRun
from medbench.report import text
from medbench.report.text_table import TextTable

POOR_FIT = "† A single power fits badly, as after a cache cliff or a change of method."


def orders_found(run: StoredRun, name: str) -> TextTable:
    """For an experiment with automatic sizes."""
    schema, has_several = run.schema, len(run.study.experiments[name].algorithms) > 1
    rows = []
    for algorithm, curve in run.orders(name):
        estimate, low, _, _ = curve.slope
        highest = _highest(schema, curve)
        held = curve.rows[schema.other_axes(*curve.direction)].astype(object).iloc[0]
        rows.append(
            [
                algorithm if has_several else "",
                schema.measures[curve.measure].title,
                _order(curve, highest),
                text.interval(estimate, max(low, min(0, estimate)), highest, 2),
                curve.span,
                schema.describe(held),
            ]
        )
    columns = ["algorithm", "measure", "grows as", "exponent at the largest sizes", "over", "at"]
    largest = run.rows_of(name)[schema.size].max()
    ending = f"{schema.size} stops at {largest:,} because {text.sentence(run.endings[name])}"
    return TextTable(f"{name} order", f"{name}: the order found", columns, rows, [ending])


def _highest(schema: Schema, curve: Curve) -> float:
    """A time that was not seen to grow with the size may hide any exponent."""
    is_time = schema.measures[curve.measure].nature == "time"
    may_hide = is_time and curve.slope.is_flat and curve.direction == (schema.size,)
    return math.inf if may_hide else curve.slope.high


def _order(curve: Curve, highest: float) -> str:
    """The nearest whole power, or failing that half power, unless the interval leaves it open."""
    (estimate, low, _, _), (variable,) = curve.slope, curve.direction
    power = max(
        0, round(estimate) if abs(estimate - round(estimate)) < 0.35 else round(2 * estimate) / 2
    )
    surely_grows = low > REFUTE_MARGIN
    if highest >= power + 0.75 or (low <= power - 0.95 if power else surely_grows):
        return "unclear"
    names: dict[float, str] = {0: "constant", 1: variable, 2: f"{variable}²", 3: f"{variable}³"}
    return names.get(power, f"{variable}^{power:g}")


def _exponent(fit: Fit | None) -> str:
    if not fit:
        return ""
    return text.exponent(fit.growth) + (" †" if fit.growth.poor_fit else "")


def growth(schema: Schema, part: Slice) -> TextTable:
    variable, measures = part.variable, schema.growth_measures
    at = int(part.rows[variable].max())
    if variable == schema.size:
        at = largest_shared(part.rows, variable) or 0
    rows = []
    for algorithm, own in part.rows.groupby("algorithm", sort=False):
        there = own[own[variable] == at]
        rows.append(
            [
                algorithm,
                *(_exponent(part.growth_of(algorithm, measure)) for measure in measures),
                text.duration(there.seconds.median()),
                text.size(there.peak_bytes.median()),
                text.number(there[schema.passes].median()) if schema.passes else "",
            ]
        )
    columns = ["algorithm", *(schema.measures[measure].title for measure in measures)]
    columns += [f"time at {variable} = {at:,}", f"memory at {variable} = {at:,}", "passes"]
    title = f"{part.name}: exponents in {variable} [95% interval], and medians"
    has_poor_fit = any("†" in cell for row in rows for cell in row[1:])
    notes = [POOR_FIT] if has_poor_fit else []
    return TextTable(f"{part.name} growth in {variable}", title, columns, rows, notes)


def formulas(schema: Schema, part: Slice) -> TextTable:
    rows = [
        [
            fit.algorithm,
            schema.measures[fit.measure].label,
            _exponent(fit),
            fit.growth.formula(part.variable),
            "; ".join(fit.growth.notes),
        ]
        for algorithm in part.rows.algorithm.unique()
        for fit in find(part.fits, algorithm=algorithm)
    ]
    columns = ["algorithm", "measure", "exponent [95%]", "fitted formula", "notes"]
    name = f"fits in {part.variable}"
    return TextTable(f"{part.name} {name}", f"{part.name}: {name}", columns, rows)


def crossing_times(part: Slice) -> TextTable:
    rows = [
        [faster.algorithm, slower.algorithm, text.number(float(f"{size:.2g}"))]
        for faster, slower, size in crossings(find(part.fits, measure="seconds"))
    ]
    columns = ["algorithm", "becomes faster than", f"near {part.variable}"]
    return TextTable(
        f"{part.name} crossings", f"{part.name}: where fitted times cross", columns, rows
    )
