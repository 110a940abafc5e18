"""Tables of how each measure grows."""

import math

from medbench.bench.judging.curves import Curve
from medbench.bench.judging.evidence import steepest_term
from medbench.bench.judging.fits import Fit, crossings, find
from medbench.bench.judging.grid import largest_shared
from medbench.bench.judging.thresholds import MARGIN
from medbench.bench.schema import Schema
from medbench.bench.store.stored_run import Slice, StoredRun
from medbench.report import text
from medbench.report.text_table import TextTable

POOR_FIT = "† A single power does not fit every size, as after a cache cliff or a change of method."


def orders_found(run: StoredRun, name: str) -> TextTable:
    """For an experiment with automatic sizes."""
    schema, has_several = run.schema, len(run.study.experiments[name].algorithms) > 1
    has_orders = any(claim.formula for claim in run.study.claims_on(name))  # which name their sites
    rows, notes = [], []
    for algorithm, evidence in run.orders(name):
        curve, who = evidence.total, algorithm if has_several else ""
        order = _order(curve)
        if not has_orders and (term := steepest_term(evidence)):
            order += f", and a part as {_power(curve.direction[0], term.exponent)}"
            if curve.measure != "instructions":  # its sites are those of the time
                part = f"{curve.measured.title} in {curve.direction[0]}{who and f' for {who}'}"
                notes.append(f"The steepest part of {part} is {term.site.place}.")
        span = curve.fitted_span
        rows.append(
            [who, curve.measured.title, order, text.exponent(curve.growth), span, curve.held]
        )
    columns = ["algorithm", "measure", "grows as", "exponent [bounds]", "over", "at"]
    largest = run.rows_of(name)[schema.size].max()
    notes.append(f"{schema.size} stops at {largest:,} because {text.sentence(run.endings[name])}")
    return TextTable(f"{name} order", f"{name}: the order found", columns, rows, notes)


def _order(curve: Curve) -> str:
    """The nearest half power, and any whole one that the bounds come within the margin of."""
    growth, variable = curve.growth, curve.direction[0]
    if growth.high == math.inf:
        return "unclear"
    wholes = range(math.ceil(growth.low - MARGIN), math.floor(growth.high + MARGIN) + 1)
    powers = {_nearest(each) for each in (growth.exponent, *wholes)}
    return " to ".join(dict.fromkeys(_power(variable, end) for end in (min(powers), max(powers))))


def _nearest(exponent: float) -> float:
    """A whole power, or a half."""
    return max(0, round(2 * exponent) / 2)


def _power(variable: str, exponent: float) -> str:
    names: dict[float, str] = {0: "constant", 1: variable, 2: f"{variable}²", 3: f"{variable}³"}
    return names.get(power := _nearest(exponent), f"{variable}^{power:g}")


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
    title = f"{part.name}: exponents in {variable} [bounds], and medians"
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
    columns = ["algorithm", "measure", "exponent [bounds]", "fitted formula", "notes"]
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
