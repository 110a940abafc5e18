"""Figures of how good the clusterings are."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from medbench.bench.judging.grid import largest_shared, select
from medbench.bench.schema import Row
from medbench.bench.store.stored_run import Slice
from medbench.bench.study import statistics
from medbench.clustering.schema import MEASURES
from medbench.report.style import COLOURS, MARKERS, Looks, Picture, canvas, legend, log_axes
from medbench.report.text import plain


def by_noise(name: str, rows: pd.DataFrame, looks: Looks) -> Picture:
    figure, (axes,) = canvas()
    handles = {}
    for algorithm, own in rows.groupby("algorithm", sort=False):
        levels = own.groupby("noise").ari
        mean, low, high = np.array([statistics.mean(each.to_numpy()) for _, each in levels]).T
        noise = 100 * np.array(list(levels.groups))
        (handles[algorithm],) = axes.plot(noise, mean, **looks[algorithm])
        axes.fill_between(noise, low, high, color=looks[algorithm]["color"], alpha=0.15, lw=0)
    axes.set(xlabel="noise (%)", ylabel=MEASURES["ari"].label)
    legend(figure, handles)
    return Picture(
        f"{name} noise", f"{name}: mean adjusted Rand index, with 95% intervals.", figure
    )


def quality_along(part: Slice, looks: Looks) -> Picture | None:
    """Cost, and whatever else was scored, as k or d varies."""
    shown = [name for name in ("cost", "gap", "silhouette") if part.rows[name].notna().any()]
    if not shown:
        return None
    figure, panels = canvas(len(shown), height=3.2)
    handles = {}
    for axes, measure in zip(panels, shown, strict=True):
        for name, rows in part.rows.dropna(subset=measure).groupby("algorithm", sort=False):
            (handles[name],) = axes.plot(rows.groupby(part.variable)[measure].mean(), **looks[name])
        log_axes(axes, "x")
        axes.set(xlabel=part.variable, ylabel=MEASURES[measure].label)
        if measure == "gap":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend(figure, handles)
    caption = f"mean {' and '.join(MEASURES[name].title for name in shown)} against {part.variable}"
    return Picture(f"{part.name} quality in {part.variable}", f"{part.name}: {caption}.", figure)


def pareto_front(points: pd.DataFrame) -> pd.DataFrame:
    """The points that no other beats on both time and gap."""
    ordered = points.sort_values(["seconds", "gap"])
    return ordered[ordered.gap < ordered.gap.cummin().shift(fill_value=np.inf)]


def time_against_gap(part: Slice, entered: list[str], looks: Looks) -> Picture:
    rows = part.rows.dropna(subset="gap")
    n = largest_shared(rows, "n") or rows.n.max()
    absent = [name for name in entered if select(rows, n=n, algorithm=name).empty]
    groups = select(rows, n=n).groupby("algorithm", sort=False)
    points = groups.agg(seconds=("seconds", "median"), gap=("gap", "mean"))
    points["gap"] *= 100
    figure, (axes,) = canvas(height=4)
    handles = {}
    for name, point in points.iterrows():
        (handles[name],) = axes.plot(point.seconds, point.gap, ls="", ms=7, zorder=3, **looks[name])
    front = pareto_front(points)
    (handles["Pareto front"],) = axes.plot(
        front.seconds,
        front.gap,
        "o--",
        ms=14,
        mfc="none",
        color="#777777",
        lw=1,
        drawstyle="steps-post",
    )
    log_axes(axes, "x")
    axes.set_yscale("symlog", linthresh=0.1)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_ylim(-0.02, max(0.1, 2 * points.gap.max()))
    axes.set(xlabel="median time (s)", ylabel="above the optimum by at most (%, mean)")
    legend(figure, handles)
    caption = f"time against certified gap at n = {n:,}; nothing beats a ringed method on both"
    if absent:
        missing = f"not shown, for want of a gap at this n: {', '.join(absent)}"
        axes.set_title(textwrap.fill(plain(missing), 70), loc="left", fontsize=8)
        caption += f" among those shown; {missing}"
    return Picture(f"{part.name} gap", f"{part.name}: {caption}.", figure)


def restarts(name: str, restarted: str, rows: list[Row], looks: Looks) -> Picture | None:
    """One instance: the truth, each algorithm's result, and all the starts of one of them."""
    drawn = next((row for row in rows if "points" in row), None)
    measure = "ari" if drawn and "ari" in drawn else "cost"
    rows = (
        [row for row in rows if measure in row and len(row["labels"]) == len(drawn["points"])]
        if drawn
        else []
    )
    runs = [row for row in rows if row["algorithm"] == restarted]
    runs.sort(key=lambda row: row[measure], reverse=measure == "cost")
    if not (drawn and runs):
        return None
    marked = {"worst": runs[0], "median": runs[len(runs) // 2], "best": runs[-1]}
    shown = {row["algorithm"]: row for row in rows if row["algorithm"] != restarted}
    shown = {each: shown[each] for each in looks if each in shown}
    shown |= {f"{restarted}, {rank}": row for rank, row in marked.items()}
    short_name = "ARI" if measure == "ari" else measure
    panels = {
        f"{title}\n{short_name} {row[measure]:.3g}": row["labels"] for title, row in shown.items()
    }
    if len(drawn.get("truth", ())) == len(drawn["points"]):
        panels = {"true clusters\n": drawn["truth"]} | panels
    lines = len(panels) // 4 + 1
    figure, grid = canvas(4, lines, height=2.35 * lines)
    for axes, (title, labels) in zip(grid, panels.items(), strict=False):
        _clusters(axes, np.array(drawn["points"], dtype=float), np.array(labels))
        axes.set_title("\n".join(map(plain, title.split("\n"))))
    spread = grid[len(panels)]
    spread.hist([row[measure] for row in runs], bins=20, color=looks[restarted]["color"])
    for (rank, row), height in zip(marked.items(), (0.9, 0.75, 0.6), strict=True):
        spread.axvline(row[measure], color="black", lw=0.8, ls="--")
        side = "left" if (rank == "worst") == (measure == "ari") else "right"
        spread.text(
            row[measure], height, f"   {rank}   ", ha=side, transform=spread.get_xaxis_transform()
        )
    spread.set(
        title=f"{plain(restarted)}\nall {len(runs)} starts", xlabel=short_name, ylabel="runs"
    )
    for unused in grid[len(panels) + 1 :]:
        unused.remove()
    caption = f"one instance, with the worst, median and best of {len(runs)} starts of {restarted}"
    return Picture(f"{name} clusters", f"{name}: {caption}.", figure)


def _clusters(axes: Axes, points: np.ndarray, labels: np.ndarray) -> None:
    x, y = points[:, 0], points[:, -1]
    # Coloured by position, so that one cluster keeps its colour from panel to panel.
    order = sorted(set(labels), key=lambda label: (x + y)[labels == label].mean())
    for place, label in enumerate(order):
        colour, marker = COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)]
        axes.plot(x[labels == label], y[labels == label], marker, ms=2.5, mew=0, color=colour)
    axes.set(xticks=[], yticks=[])
    axes.set_aspect("equal", adjustable="datalim")
