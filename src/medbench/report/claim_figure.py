"""The evidence for one claim, beside its interval and the claimed range."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medbench.bench.judging.finding import Finding
from medbench.bench.schema import Schema
from medbench.bench.study.claim import Claim, Range
from medbench.bench.study.order import Order
from medbench.report.style import COLOURS, canvas, log_axes
from medbench.report.text import plain


def claim_figure(schema: Schema, claim: Claim, finding: Finding, colour: str) -> Figure | None:
    if claim.formula and finding.curves:
        return _order_figure(schema, claim.formula, finding, colour)
    if (values := finding.evidence) is None:
        return None
    figure, (evidence, ruler) = canvas(2, height=2.1)
    figure.set_figwidth(6.4)
    label = claim.measured.label
    if finding.growth:
        sizes = np.geomspace(values.index.min(), values.index.max())
        evidence.plot(values.index, values, "o", color=colour, alpha=0.45, mew=0)
        evidence.plot(sizes, finding.growth.predict(sizes), color=colour)
        log_axes(evidence)
        evidence.set(xlabel=claim.variable, ylabel=label)
    else:
        evidence.hist(values.round(9), bins=25, color=colour)
        if claim.baseline or claim.control:
            is_ratio, title = claim.statistic != "difference", claim.measured.title
            label = f"ratio of {title}" if is_ratio else f"difference of {label}"
        evidence.set(xlabel=label, ylabel="instances")
        evidence.locator_params(axis="x", nbins=5)
        if claim.counting:
            _shade(evidence, claim.counting, [values.min(), values.max()], "#999999")
            evidence.set_title("counted runs shaded", fontsize=8)
    estimate, low, high = finding.interval
    left, right = _shade(ruler, claim, [estimate, low, high], COLOURS[2])
    ruler.plot([max(low, left), min(high, right)], [0, 0], color="black", marker="|", ms=10)
    ruler.plot(estimate, 0, "o", color="black", ms=5)
    ruler.set(yticks=[], xlabel=f"{claim.statistic}, with 95% interval")
    ruler.set_title("claimed range shaded", fontsize=8)
    ruler.locator_params(axis="x", nbins=5)
    ruler.spines["left"].set_visible(False)
    return figure


def _order_figure(schema: Schema, order: Order, finding: Finding, colour: str) -> Figure:
    """The measure over the claimed order, against each variable: level if the claim holds."""
    directions = list(dict.fromkeys(curve.direction for curve in finding.curves))
    columns = min(len(directions), 3)
    lines = -(-len(directions) // columns)
    figure, panels = canvas(columns, lines, height=2.9 * lines)
    figure.set_figwidth(6.4 if columns < 3 else 8)
    for axes, direction in zip(panels, directions, strict=False):
        handles = {}
        for curve in (each for each in finding.curves if each.direction == direction):
            is_witness = curve.measure != finding.curves[0].measure
            ratio = curve.rows[curve.measure] / order.value(curve.rows)
            middle = ratio.groupby(curve.sizes).median()
            look: dict[str, Any] = (
                {"color": "#555555", "marker": "s"}
                if is_witness
                else {"color": colour, "marker": "o"}
            )
            axes.plot(curve.sizes, ratio / middle.min(), ls="", alpha=0.4, mew=0, **look)
            (handles[schema.measures[curve.measure].title],) = axes.plot(
                middle / middle.min(), ls="--" if is_witness else "-", ms=0, **look
            )
            axes.set_xlabel(curve.name)
        axes.axhline(1, color="#999999", lw=0.8)
        axes.set_ylim(0.7, max(10, 1.3 * axes.dataLim.y1))  # a level curve should look level
        log_axes(axes)
        axes.legend(handles.values(), handles, loc="best")
    for unused in panels[len(directions) :]:
        unused.remove()
    panels[0].set_ylabel("multiple of its lowest")
    formula = order.text[max(0, order.text.find("(")) :]
    shape = "level" if order.bounds_below else "level or falling"
    title = f"{schema.measures[finding.curves[0].measure].title} ÷ {formula}"
    figure.suptitle(plain(f"{title}: {shape} at the right if the claim holds"), fontsize=9)
    return figure


def _shade(axes: Axes, span: Range, values: list[float], colour: str) -> tuple[float, float]:
    """Shade the range, on an axis wide enough for it and the values."""
    finite = [value for value in (*values, span.floor, span.ceiling) if np.isfinite(value)]
    margin = 0.2 * (np.ptp(finite) or 1)
    left, right = min(finite) - margin, max(finite) + margin
    axes.axvspan(max(span.floor, left), min(span.ceiling, right), color=colour, alpha=0.18, lw=0)
    axes.set_xlim(left, right)
    return left, right
