"""Three views of one set of times: how a slow neighbour hides growth, and the growth itself."""

import textwrap
from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medbench.bench.judging.grid import largest_shared, select
from medbench.bench.schema import Schema
from medbench.bench.store.stored_run import Slice, StoredRun
from medbench.bench.study.model import ThreePanels
from medbench.report.growth_figures import draw_log_log
from medbench.report.style import Looks, Picture
from medbench.report.text import exponent, number, plain


def three_panels(name: str, spec: ThreePanels, run: StoredRun, looks: Looks) -> list[Picture]:
    """Each panel with its sentence, then all three together. Nothing if the rows are too few."""
    if spec.experiment not in run.study.experiments:
        return []
    size = run.schema.size
    part = next(run.slices(spec.experiment, size), None)
    if not part or not {spec.subject, spec.beside} <= set(part.rows.algorithm):
        return []
    pair = part.rows[part.rows.algorithm.isin([spec.subject, spec.beside])]
    pair = pair[pair[size] <= (largest_shared(pair, size) or 0)]
    if select(pair, algorithm=spec.subject)[size].nunique() < 3:
        return []
    panels: dict[str, Callable[[Axes], str]] = {
        "a beside": lambda axes: _beside(axes, spec, pair, size, looks),
        "b own scale": lambda axes: _own_scale(axes, spec, pair, size, looks),
        "c log-log": lambda axes: _slopes(axes, run.schema, spec, part, looks),
    }
    whole, pictures = Figure(figsize=(12.6, 5), layout="constrained"), []
    grid = whole.subplots(2, 3, height_ratios=[4.3, 0.75])
    for (title, draw), (axes, beneath) in zip(panels.items(), grid.T, strict=True):
        alone = Figure(figsize=(4.2, 4), layout="constrained")
        pictures.append(Picture(f"{name} {title}", draw(alone.subplots()), alone))
        beneath.text(
            0, 1, textwrap.fill(plain(draw(axes)), 48), va="top", fontsize=9.5, in_layout=False
        )
        beneath.axis("off")
    whole.supxlabel(textwrap.fill(plain(spec.caption), 170), fontsize=9, color="#555555")
    return [*pictures, Picture(f"{name} panels", spec.caption, whole)]


def _points(
    axes: Axes, rows: pd.DataFrame, size: str, name: str, looks: Looks, unit: float = 1
) -> pd.Series:
    own = select(rows, algorithm=name)
    axes.plot(own[size], own.seconds / unit, ls="", alpha=0.45, mew=0, **looks[name])
    return own.groupby(size).seconds.median() / unit


def _beside(axes: Axes, spec: ThreePanels, rows: pd.DataFrame, size: str, looks: Looks) -> str:
    medians = {name: _points(axes, rows, size, name, looks) for name in (spec.beside, spec.subject)}
    lines = [axes.plot(times, **looks[name])[0] for name, times in medians.items()]
    axes.legend(lines, map(plain, medians), loc="upper left")
    axes.set(xlabel=size, ylabel="time (s)", title="(a) On its neighbour's scale", xlim=0)
    ratio = medians[spec.beside].iloc[-1] / medians[spec.subject].iloc[-1]
    seen = f"so {spec.subject} hugs zero" if ratio > 5 else "too little to hide any growth"
    largest = f"At {size} = {rows[size].max():,}"
    return f"{largest}, {spec.beside} takes {number(ratio, 2)} times as long, {seen}."


def _own_scale(axes: Axes, spec: ThreePanels, rows: pd.DataFrame, size: str, looks: Looks) -> str:
    times = _points(axes, rows, size, spec.subject, looks, unit=1e-3)
    sizes, n = times.index.to_numpy(float), np.linspace(0, times.index[-1])
    (parabola,) = axes.plot(
        n,
        np.polyval(np.polyfit(sizes**2, times, 1, w=times**-0.5), n**2),
        color=looks[spec.subject]["color"],
    )
    (line,) = axes.plot(n, times.iloc[0] * n / sizes[0], "--", color="#555555")
    axes.legend(
        [parabola, line],
        ["the best parabola", f"linear in {size}, from the first size"],
        loc="upper left",
    )
    axes.set(
        xlabel=size, ylabel="time (ms)", title="(b) The same points on their own scale", xlim=0
    )
    more, longer = number(sizes[-1] / sizes[0], 2), number(times.iloc[-1] / times.iloc[0], 2)
    return (
        f"With {more} times the points, {spec.subject} takes {longer} times as long. "
        "A linear method would follow the dashed line."
    )


def _slopes(axes: Axes, schema: Schema, spec: ThreePanels, part: Slice, looks: Looks) -> str:
    handles = draw_log_log(axes, schema, part, looks, "seconds")
    low, high = axes.get_ylim()
    axes.set_ylim(low, high * (high / low) ** (0.075 * len(handles)))  # headroom for the legend
    axes.legend(
        handles.values(), map(plain, handles), loc="upper left", fontsize=8, labelspacing=0.3
    )
    axes.set_title("(c) Log-log, where the slope is the exponent")
    fit = part.growth_of(spec.subject, "seconds")
    measured = f" The slope of {spec.subject} is {exponent(fit.growth)}." if fit else ""
    return f"A linear method has slope 1, and a quadratic one slope 2.{measured}"
