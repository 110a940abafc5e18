"""The tables of a run."""

import math
from collections.abc import Callable, Iterator

import pandas as pd

from medbench.bench.judging.compare import Change
from medbench.bench.judging.finding import Curve, Finding
from medbench.bench.judging.fits import Fit, crossings, find
from medbench.bench.judging.grid import (
    INSTANCE,
    largest_shared,
    omissions,
    other_axes,
    parts,
    select,
)
from medbench.bench.judging.growth import Growth
from medbench.bench.schema import MEASURES, VARIABLES
from medbench.bench.store import Facts
from medbench.bench.stored_run import Results, Slice
from medbench.bench.study import statistics
from medbench.report import text
from medbench.report.text_table import TextTable

GROWN = ("seconds", "operations", "operations_per_iteration", "instructions", "peak_bytes")
PLAINLY_SHOWN = [  # any measure of quality that has no column of its own gets its mean
    name
    for name, each in MEASURES.items()
    if each.better and each.type is float and each.nature == "count" and not each.derive
    if name not in ("cost", "gap", "ari", "rand", "squared_cost")
]


def summaries(results: Results, facts: Facts) -> Iterator[TextTable]:
    """The headline tables of each experiment."""
    for name, experiment in results.study.experiments.items():
        rows = results.rows_of(name)
        if rows.empty or experiment.picture:
            continue
        if experiment.is_auto:
            yield _orders(name, results, facts.finished.get(name, ["the run is unfinished"]))
        elif rows.noise.nunique() > 1 and rows.ari.notna().any():
            largest = select(rows, n=largest_shared(rows))
            yield from (_by_noise(name, part) for _, part in parts(largest, other_axes("noise")))
        else:
            sweeps = [part for v in VARIABLES[1:] for part in results.slices(name, v) if part.fits]
            for part in results.slices(name, "n") if rows.n.nunique() > 1 or not sweeps else ():
                if part.fits:
                    yield _growth(part)
                if not part.fits or experiment.gap or experiment.silhouette:
                    yield _quality(part)
            for part in sweeps:
                yield _growth(part)
                if part.rows.cost.notna().any():
                    yield _costs(part)


def details(results: Results) -> Iterator[TextTable]:
    for name in results.study.experiments:
        for part in (part for v in VARIABLES for part in results.slices(name, v) if part.fits):
            yield from (table for table in (_formulas(part), _crossings(part)) if table.rows)


def estimate(finding: Finding) -> str:
    if finding.curves:  # the notes say in which variable
        return "exponent " + text.interval(*finding.interval, 2)
    return text.interval(*finding.interval, 2 if finding.growth else None)


def verdicts(results: Results) -> TextTable:
    rows, notes = [], []
    for name, finding in results.findings.items():
        claim = results.study.claims[name]
        surprise = f" (expected {claim.expected})" * (claim.expected not in (None, finding.verdict))
        shown = estimate(finding).removeprefix("exponent ")
        rows.append([name, claim.wording, claim.range_text(), shown, finding.verdict + surprise])
        notes += [f"{name}: {text.sentence(finding.notes)}"] if finding.notes else []
    columns = ["claim", "says", "range", "estimate [95%]", "verdict"]
    return TextTable("verdicts", "Verdicts", columns, rows, notes)


def left_out(results: Results) -> TextTable:
    omitted = omissions(results.grid)
    rows = [
        [
            f"{each.experiment}: {each.algorithm}",
            " to ".join(f"{n:,}" for n in sorted({each.smallest, each.largest})),
            f"{each.trials:,}",
            each.status,
            each.reason,
        ]
        for each in omitted.itertuples()
    ]
    note = "A size at which any replicate failed is left out of every fit and figure."
    columns = ["algorithm", "n", "trials", "status", "reason"]
    return TextTable(
        "left out", "Left out", columns, rows, [note] * bool((omitted.status != "ok").any())
    )


def timings(fits: dict[str | None, Growth], x: str, y: str, notes: list[str]) -> TextTable:
    rows = [
        [group or "", text.exponent(fit), fit.formula(x), "; ".join(fit.notes)]
        for group, fit in fits.items()
    ]
    columns = ["curve", "exponent [95%]", "fitted formula", "notes"]
    return TextTable("fits", f"Growth of {y} in {x}", columns, rows, notes)


def changes(found: list[Change], notes: list[str]) -> TextTable:
    rows = [
        [
            f"{each.experiment}: {each.algorithm}",
            each.measure,
            text.interval(*each.interval, 3),
            each.outcome,
        ]
        for each in found
    ]
    columns = ["algorithm", "measure", "estimate [95%]", "outcome"]
    return TextTable("changes", "Changes, paired by instance", columns, rows, notes)


def _orders(name: str, results: Results, endings: list[str]) -> TextTable:
    found = list(results.orders(name))
    several = len(results.study.experiments[name].algorithms) > 1
    rows = [
        [
            algorithm * several,
            MEASURES[curve.measure].title,
            _order(curve),
            text.interval(
                curve.slope.estimate,
                max(curve.slope.low, min(0, curve.slope.estimate)),
                _highest(curve),
                2,
            ),
            curve.span,
            ", ".join(
                f"{v} = {level:,}"
                for v in VARIABLES
                if v not in curve.direction and (level := curve.rows[v].iloc[0])
            ),
        ]
        for algorithm, curve in found
    ]
    columns = ["algorithm", "measure", "grows as", "exponent at the top", "over", "at"]
    return TextTable(
        f"{name} order",
        f"{name}: the order found",
        columns,
        rows,
        [f"n stops there because {text.sentence(endings)}"],
    )


def _highest(curve: Curve) -> float:
    hides = (
        curve.slope.is_flat
        and curve.direction == ("n",)
        and MEASURES[curve.measure].nature == "time"
    )
    return math.inf if hides else curve.slope.high


def _order(curve: Curve) -> str:
    """The nearest whole power, or failing that half power, unless the interval leaves it open."""
    (estimate, low, _, _), (variable,) = curve.slope, curve.direction
    power = max(
        0, round(estimate) if abs(estimate - round(estimate)) < 0.35 else round(2 * estimate) / 2
    )
    if _highest(curve) >= power + 0.75 or (power > 0 and low <= power - 0.95):
        return "unclear"
    names: dict[float, str] = {0: "constant", 1: variable, 2: f"{variable}²", 3: f"{variable}³"}
    return names.get(power, f"{variable}^{power:g}")


def _exponent(fit: Fit | None) -> str:
    return text.exponent(fit.growth) + " †" * fit.growth.poor_fit if fit else ""


def _growth(part: Slice) -> TextTable:
    variable = part.variable
    at = largest_shared(part.rows) if variable == "n" else int(part.rows[variable].max())
    rows = []
    for algorithm, own in part.rows.groupby("algorithm", sort=False):
        there = select(own, **{variable: at})[["seconds", "peak_bytes", "iterations"]].median()
        exponents = [_exponent(part.growth_of(algorithm, measure)) for measure in GROWN]
        medians = (
            text.duration(there.seconds),
            text.size(there.peak_bytes),
            text.number(there.iterations),
        )
        rows.append([algorithm, *exponents, *medians])
    columns = ["algorithm", *(MEASURES[measure].title for measure in GROWN)]
    columns += [f"time at {variable} = {at or 0:,}", "memory there", "passes"]
    title = f"{part.name}: exponents in {variable} [95% interval], and medians"
    poor = any("†" in cell for row in rows for cell in row[1:])
    notes = ["† A single power fits badly, as after a cache cliff or a change of method."] * poor
    return TextTable(f"{part.name} growth in {variable}", title, columns, rows, notes)


def _quality(part: Slice) -> TextTable:
    n = largest_shared(part.rows) or int(part.rows.n.max())
    there = select(part.rows, n=n).set_index(INSTANCE)
    calm = there[there.disturbed != 1]
    first, rows = there.algorithm.iloc[0], []
    unusual = (
        (there.clusters != there.index.get_level_values("k")) & there.clusters.notna()
    ).any() or there.noise_share.any()
    for algorithm, own in there.groupby("algorithm", sort=False):
        ratios = (
            select(calm, algorithm=algorithm).seconds / select(calm, algorithm=first).seconds
        ).dropna()
        ratio = (
            statistics.geometric_mean(ratios.to_numpy())
            if len(ratios) and algorithm != first
            else None
        )
        rows.append(
            [
                algorithm,
                text.duration(own.seconds.median()),
                text.interval(*ratio) if ratio else "",
                text.number(own.cost.mean(skipna=False), 6),
                text.percent_at_most(own.gap.mean(skipna=False)),
                _ari(own),
                *(text.number(own[name].mean(skipna=False)) for name in PLAINLY_SHOWN),
                *(
                    text.number(own[name].mean()) * bool(unusual)
                    for name in ("clusters", "noise_share")
                ),
            ]
        )
    columns = ["algorithm", "median time", f"time / {first}'s [95%]", "mean cost"]
    columns += ["mean gap, at most", "adjusted Rand [95%]"]
    columns += [MEASURES[name].title for name in (*PLAINLY_SHOWN, "clusters", "noise_share")]
    return TextTable(
        f"{part.name} quality", f"{part.name}: time and quality at n = {n:,}", columns, rows
    )


def _across(
    rows: pd.DataFrame, axis: str, cell: Callable[[pd.DataFrame], str]
) -> tuple[list[str], list[list[str]]]:
    """A row for each level of the axis, and a column for each algorithm."""
    algorithms = list(rows.algorithm.unique())
    body = [
        [
            f"{100 * level:g}%" if axis == "noise" else f"{level:,}",
            *(cell(select(part, algorithm=each)) for each in algorithms),
        ]
        for level, part in rows.groupby(axis)
    ]
    return [axis, *algorithms], body


def _costs(part: Slice) -> TextTable:
    def cell(rows: pd.DataFrame) -> str:
        gap = text.percent_at_most(rows.gap.mean(skipna=False))
        return text.number(rows.cost.mean(skipna=False), 6) + f" ({gap})" * bool(gap)

    gaps = " (and gap to the optimum, at most)" * bool(part.rows.gap.notna().any())
    title = f"{part.name}: mean cost{gaps} at n = {part.rows.n.max():,}"
    return TextTable(
        f"{part.name} cost in {part.variable}", title, *_across(part.rows, part.variable, cell)
    )


def _ari(rows: pd.DataFrame) -> str:
    values = rows.ari.dropna().to_numpy()
    if not len(values):
        return ""
    mean = statistics.mean(values)
    return text.interval(mean.estimate, max(mean.low, -1), min(mean.high, 1), 3)


def _by_noise(name: str, rows: pd.DataFrame) -> TextTable:
    setting = ", ".join(f"{v} = {rows[v].iloc[0]:,}" for v in VARIABLES if rows[v].iloc[0])
    title = f"{name}: mean adjusted Rand index [95% interval], {setting}"
    return TextTable(f"{name} by noise", title, *_across(rows, "noise", _ari))


def _formulas(part: Slice) -> TextTable:
    rows = [
        [
            fit.algorithm,
            MEASURES[fit.measure].label,
            _exponent(fit),
            fit.growth.formula(part.variable),
            "; ".join(fit.growth.notes),
        ]
        for algorithm in part.rows.algorithm.unique()
        for fit in find(part.fits, algorithm=algorithm)
    ]
    columns = ["algorithm", "measure", "exponent [95%]", "fitted formula", "notes"]
    return TextTable(
        f"{part.name} fits in {part.variable}",
        f"{part.name}: fits in {part.variable}",
        columns,
        rows,
    )


def _crossings(part: Slice) -> TextTable:
    rows = [
        [faster.algorithm, slower.algorithm, text.number(float(f"{size:.2g}"))]
        for faster, slower, size in crossings(find(part.fits, measure="seconds"))
    ]
    columns = ["algorithm", "becomes faster than", f"near {part.variable}"]
    return TextTable(
        f"{part.name} crossings", f"{part.name}: where fitted times cross", columns, rows
    )
