"""Figures of cost against each variable."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from medbench.bench.judging.grid import largest_shared, select
from medbench.bench.schema import Schema
from medbench.bench.store.stored_run import Slice
from medbench.report.style import COLOURS, Looks, Picture, canvas, legend, log_axes, short
from medbench.report.text import exponent, plain

PHASES = {"distance_seconds": "distances", "init_seconds": "start", "iterate_seconds": "passes"}


def along(schema: Schema, part: Slice, looks: Looks, is_brief: bool) -> Iterator[Picture]:
    """Nothing where there is only one size, which shows no growth. A brief set has time alone."""
    rows, variable = part.rows, part.variable
    if rows[variable].nunique() < 2:
        return
    if variable == schema.size and not is_brief:
        yield _linear(schema, part, looks)
        if schema.passes and rows[schema.passes].notna().any():
            yield _passes(schema, schema.passes, part, looks)
        if PHASES.keys() <= schema.measures.keys() and rows.iterate_seconds.notna().any():
            yield _phases(part)
    for name in ["seconds"] if is_brief else schema.growth_measures:
        if rows[rows[name] > 0][variable].nunique() < 2:
            continue
        measure = schema.measures[name]
        title = measure.figure or measure.title
        if variable != schema.size:
            title += f" in {variable}"
        elif name == "seconds":
            title = "log-log"  # "time" is the one on linear axes
        figure, (axes,) = canvas(height=4.2)
        legend(figure, draw_log_log(axes, schema, part, looks, name))
        caption = f"every replicate's {measure.title}, with fits and exponents"
        yield Picture(f"{part.name} {title}", f"{part.name}: {caption}.", figure)


def _linear(schema: Schema, part: Slice, looks: Looks) -> Picture:
    """On linear axes, and the same without the curve that sets their scale."""
    size, rows = schema.size, part.rows
    shared = rows[rows[size] <= (largest_shared(rows, size) or rows[size].max())]
    rows = shared if shared[size].nunique() > 1 else rows
    names = list(rows.algorithm.unique())
    dropped = rows[rows[size] == rows[size].max()].groupby("algorithm").seconds.median().idxmax()
    figure, panels = canvas(2 if len(names) > 1 else 1)
    handles = {}
    for axes, omitted in zip(panels, (None, dropped), strict=False):
        for name in names:
            if name != omitted:
                times = select(rows, algorithm=name).groupby(size).seconds
                (handles[name],) = axes.plot(times.median(), **looks[name])
                low, high = times.quantile(0.25), times.quantile(0.75)
                axes.fill_between(
                    low.index, low, high, color=looks[name]["color"], alpha=0.15, lw=0
                )
        title = plain(f"without {omitted}") if omitted else "all algorithms"
        axes.set(xlabel=size, ylabel=schema.measures["seconds"].label, title=title, xlim=0, ylim=0)
    legend(figure, handles)
    caption = "median time on linear axes, with the middle half of the replicates shaded"
    return Picture(f"{part.name} time", f"{part.name}: {caption}.", figure)


def draw_log_log(
    axes: Axes, schema: Schema, part: Slice, looks: Looks, measure: str
) -> dict[str, Line2D]:
    """Returns the entries of its legend."""
    handles = {}
    for algorithm, rows in part.rows[part.rows[measure] > 0].groupby("algorithm", sort=False):
        look, label = looks[algorithm], algorithm
        axes.plot(rows[part.variable], rows[measure], ls="", alpha=0.45, mew=0, **look)
        if fit := part.growth_of(algorithm, measure):
            sizes = np.geomspace(fit.growth.fitted_from, fit.largest)
            axes.plot(sizes, fit.growth.predict(sizes), color=look["color"])
            label += f": {exponent(fit.growth)}"
        (handles[label],) = axes.plot([], [], **look)
    log_axes(axes)
    _slope_guides(axes, part.variable)
    axes.set(xlabel=part.variable, ylabel=schema.measures[measure].label)
    return handles


def _slope_guides(axes: Axes, variable: str) -> None:
    """A fan of slopes 1 and 2 in the lower right corner."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    run = min((right / left) ** 0.18, (top / bottom) ** 0.15)
    x, y = right / (right / left) ** 0.07 / run, bottom * (top / bottom) ** 0.03
    for slope, label in ((1, variable), (2, f"{variable}²")):
        axes.plot([x, x * run], [y, y * run**slope], color="#777777", ls=":", lw=1)
        axes.annotate(f" {label}", (x * run, y * run**slope), color="#555555", va="center")
    axes.set(xlim=(left, right), ylim=(bottom, top))


def _passes(schema: Schema, passes: str, part: Slice, looks: Looks) -> Picture:
    figure, (axes,) = canvas()
    handles, size = {}, schema.size
    for name, rows in part.rows.dropna(subset=passes).groupby("algorithm", sort=False):
        axes.plot(rows[size], rows[passes], ls="", alpha=0.3, mew=0, **looks[name])
        (handles[name],) = axes.plot(rows.groupby(size)[passes].median(), **looks[name])
    log_axes(axes, "xy" if part.rows[passes].min() > 0 else "x")
    axes.set(xlabel=size, ylabel=schema.measures[passes].label)
    legend(figure, handles)
    caption = "passes of the improving loop in every replicate, and their median"
    return Picture(f"{part.name} {passes}", f"{part.name}: {caption}.", figure)


def _phases(part: Slice) -> Picture:
    timed = part.rows.dropna(subset="iterate_seconds").groupby("algorithm", sort=False)
    columns = min(len(timed), 2 if len(timed) < 5 else 3)
    lines = -(-len(timed) // columns)
    figure, panels = canvas(columns, lines, height=0.6 + 1.9 * lines, sharey=True)
    handles = {}
    for axes, (name, rows) in zip(panels, timed, strict=False):
        totals = rows.groupby(part.variable)[[*PHASES, "seconds"]].sum()
        shares = totals[list(PHASES)].div(totals.seconds, axis=0).rename(columns=PHASES) * 100
        shares["other"] = (100 - shares.sum(axis=1)).clip(lower=0)
        labels, base = [short(float(f"{n:.3g}")) for n in shares.index], np.zeros(len(shares))
        for phase, colour in zip(
            shares, (COLOURS[9], COLOURS[5], COLOURS[8], "#cccccc"), strict=True
        ):
            handles[phase] = axes.bar(range(len(shares)), shares[phase], bottom=base, color=colour)
            base = base + shares[phase].to_numpy()
        axes.set_xticks(range(len(shares)), labels, rotation=45, fontsize=7.5)
        axes.set(title=plain(name), ylim=(0, 100))
        axes.grid(False)
    for unused in panels[len(timed) :]:
        unused.remove()
    figure.supxlabel(part.variable, fontsize=9)
    figure.supylabel("share of time (%)", fontsize=9)
    legend(figure, handles)
    return Picture(f"{part.name} phases", f"{part.name}: where the time goes.", figure)
