"""The evidence for one claim, beside its interval and the claimed range."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medbench.bench.judging.finding import Finding
from medbench.bench.study.claim import Claim, Range
from medbench.report.order_figure import order_figure
from medbench.report.style import COLOURS, canvas, log_axes


def claim_figure(claim: Claim, finding: Finding, colour: str) -> Figure | None:
    if claim.formula and finding.parts:
        return order_figure(claim.formula, finding)
    if (values := finding.evidence) is None:
        return None
    figure, (evidence, ruler) = canvas(2, height=2.1)
    figure.set_figwidth(6.4)
    label = claim.measured.label
    if finding.growth:
        sizes = np.geomspace(finding.growth.fitted_from, values.index.max())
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
    ruler.set(
        yticks=[],
        xlabel=f"{claim.statistic}, with {'its bounds' if finding.growth else '95% interval'}",
    )
    ruler.set_title("claimed range shaded", fontsize=8)
    ruler.locator_params(axis="x", nbins=5)
    ruler.spines["left"].set_visible(False)
    return figure


def _shade(axes: Axes, span: Range, values: list[float], colour: str) -> tuple[float, float]:
    """Shade the range, on an axis wide enough for it and the values."""
    finite = [value for value in (*values, span.floor, span.ceiling) if np.isfinite(value)]
    margin = 0.2 * (np.ptp(finite) or 1)
    left, right = min(finite) - margin, max(finite) + margin
    axes.axvspan(max(span.floor, left), min(span.ceiling, right), color=colour, alpha=0.18, lw=0)
    axes.set_xlim(left, right)
    return left, right
