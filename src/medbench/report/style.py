"""How figures look: one colour-blind-safe colour and marker for each algorithm, throughout."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from medbench.clustering.algorithms.catalogue import ALGORITHMS
from medbench.report.text import plain

# Okabe and Ito's colours without their yellow, then three of Paul Tol's.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000"]
COLOURS += ["#882255", "#999933", "#332288"]
MARKERS = "os^DvPX*h<>pd"
SETTINGS: Any = {
    "text.parse_math": False,  # a name with $ in it is a name
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,
    "svg.hashsalt": "medbench",
}
Looks = dict[str, dict[str, Any]]
LEGEND_ROWS = 16  # what fits beside the lowest figure


@dataclass
class Picture:
    name: str
    caption: str
    figure: Figure
    image: str = ""  # once drawn: a PNG, in base 64


def looks_for(algorithms: Iterable[str]) -> Looks:
    """Built-in algorithms look the same in every study; the others take what is left."""
    used = list(algorithms)
    own = {name: place for place, name in enumerate(ALGORITHMS) if name in used}
    free = cycle([place for place in range(130) if place not in own.values()])
    places = {name: own[name] if name in own else next(free) for name in used}
    return {
        name: {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)]}
        for name, place in places.items()
    }


def canvas(
    columns: int = 1, rows: int = 1, height: float = 3.6, **options: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    """Labels are passed outright, since Matplotlib hides one that starts with an underscore."""
    labels = [textwrap.fill(plain(label), 46) for label in handles]
    lines = sum(label.count("\n") + 1 for label in labels)
    if lines > LEGEND_ROWS:
        figure.set_figheight(max(figure.get_figheight(), 0.3 + 0.2 * lines))
    figure.legend(list(handles.values()), labels, loc="outside right upper")


def log_axes(axes: Axes, which: str = "xy") -> None:
    """Logarithmic axes with plain labels, which need no mathematical text."""
    for name in which:
        getattr(axes, f"set_{name}scale")("log")
        axis = getattr(axes, f"{name}axis")
        low, high = axis.get_view_interval()
        steps = (1,) if high > 300 * low else (1, 2, 5) if high > 4 * low else range(1, 10)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(FuncFormatter(short))
        axis.set_minor_formatter(NullFormatter())


def short(value: float, _: object = None) -> str:
    if 0 < value < 1e-4:
        return f"{value:.0e}".replace("e-0", "e-")
    for suffix, scale in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= scale:
            return f"{value / scale:g}{suffix}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")
