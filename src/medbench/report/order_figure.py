"""The evidence on an order: the total and the steepest sites, each divided by the claim."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medbench.bench.judging.curves import name_of
from medbench.bench.judging.evidence import Tally
from medbench.bench.judging.finding import Finding, Judged
from medbench.bench.judging.thresholds import BUSY_SITE, MARGIN
from medbench.bench.schema import FEWEST_SIZES, lead_of
from medbench.bench.sites import Site
from medbench.bench.study.order import Order
from medbench.report.style import canvas, log_axes
from medbench.report.text import plain

SITE_LOOKS = [("#D55E00", "s"), ("#CC79A7", "^"), ("#009E73", "D")]
KINDS = {"loops": "machine code", "calls": "a call", "lines": "runs", "bytes": "memory"}


def order_figure(order: Order, finding: Finding) -> Figure:
    """One panel for a refutation, and otherwise one for each direction."""
    by_direction = {part.direction: part for part in reversed(finding.parts)}  # the worst of each
    parts = list(by_direction.values())[::-1]
    parts = list(finding.parts[:1]) if finding.verdict == "refuted" else parts
    columns = min(len(parts), 2)
    lines = -(-len(parts) // columns)
    figure, panels = canvas(columns, lines, height=4.3 * lines)
    for axes, part in zip(panels, parts, strict=False):
        _draw(axes, order, finding, part, width=110 // columns)
    for unused in panels[len(parts) :]:
        unused.remove()
    panels[0].set_ylabel("multiple of its lowest")
    shape = "level" if order.bounds_below else "level or falling"
    if not order.bounds_above:
        shape = "level or rising"
    title = f"Each divided by {order.understood[2:-1]}: {shape} at the right if the claim holds"
    figure.suptitle(plain(title), fontsize=9)
    return figure


def _draw(axes: Axes, order: Order, finding: Finding, part: Judged, width: int) -> None:
    total, lead = part.evidence.total, lead_of(part.direction)
    ratios = total.levels[1] / order.value(total.cells).to_numpy()
    every = total.rows[total.measure] / order.value(total.rows)
    axes.plot(total.rows[lead], every / ratios.min(), "o", color="black", alpha=0.25, mew=0)
    handles = axes.plot(total.cells[lead], ratios / ratios.min(), color="black")
    labels = [f"{total.measured.title}, in all"]
    if (culprit := finding.culprit) and not culprit.term:
        labels[0] += plain(f", {culprit.site.share:.0%} of it at {culprit.site.line}")
    for (tally, key, site), (colour, marker) in zip(
        _steepest(order, finding, part), SITE_LOOKS, strict=False
    ):
        values = tally.values[list(tally.sites).index(key)] / order.value(tally.cells).to_numpy()
        sizes, values = tally.cells[lead][values > 0], values[values > 0]
        handles += axes.plot(sizes, values / values.min(), color=colour, marker=marker)
        label = f"{KINDS[tally.witness]}: {site.place}" if key else tally.witness
        labels.append(textwrap.fill(plain(label), width, max_lines=3, placeholder=" …"))
    axes.axhline(1, color="#999999", lw=0.8)
    axes.set_ylim(0.7, max(10, 1.3 * axes.dataLim.y1))  # a level curve should look level
    log_axes(axes)
    axes.set_xlabel(plain(name_of(part.direction)))
    axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(0, -0.17), fontsize=8)


def _steepest(order: Order, finding: Finding, part: Judged) -> list[tuple[Tally, str, Site]]:
    """The culprit first. Then each witness's steepest busy site, or a built-in's own count."""
    # A site that falls says nothing of the claim, nor does a level one beside a culprit.
    chosen, least_rise = [], 2 ** (MARGIN if finding.is_outgrown else -MARGIN)
    if finding.culprit and (term := finding.culprit.term):
        chosen.append((term.tally, term.key, finding.culprit.site))
    for tally in part.evidence.tallies:
        is_own_count = tally.witness == part.evidence.total.measured.counted_by
        if not (tally.witness in KINDS or is_own_count) or any(tally is c[0] for c in chosen):
            continue
        ratios = (tally.values / order.value(tally.cells).to_numpy())[:, -FEWEST_SIZES:]
        is_busy = ratios[:, -1] >= min(BUSY_SITE, ratios[:, -1].max())
        # The least of its last rises, since a site that has only just begun has one steep rise.
        rises = (ratios[:, 1:] / np.where(ratios > 0, ratios, np.inf)[:, :-1]).min(axis=1)
        rises = np.where(is_busy, rises, 0)
        if is_own_count or rises.max() > least_rise:
            key = list(tally.sites)[int(rises.argmax())]
            chosen.append((tally, key, tally.sites[key]))
    return chosen
