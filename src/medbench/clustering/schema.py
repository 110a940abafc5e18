"""Clustering's axes and measures. The command reads this module at start-up."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from medbench.bench.schema import COMMON_MEASURES, SLOWER, Axis, Measure, Schema, time_measure

if TYPE_CHECKING:
    import pandas as pd

BOUND_LIMIT = 20_000  # n, for a gap; `lower_bound` itself takes any

AXES = {
    "n": Axis("points", "sizes"),
    # The papers' formulas are meant for k far below n.
    "k": Axis("clusters", "k", first=3, times_below_size=16, is_within_size=True),
    "d": Axis("dimensions", "d", times_below_size=4),
    "noise": Axis("share of noise", "noise", float),
}
DATA_AXES = [name for name in AXES if name not in ("n", "k")]  # which only some data can vary


def _quotient(top: str, bottom: str, rows: pd.DataFrame) -> pd.Series:
    return rows[top] / rows[bottom].where(rows[bottom] > 0)


def _has_extra_clusters(rows: pd.DataFrame) -> pd.Series:
    return (rows.clusters > rows.k).astype(float).where(rows.clusters.notna())


MEASURES = {  # in the order of trials.csv
    "seconds": replace(COMMON_MEASURES["seconds"], counted_by="operations"),
    "cpu_seconds": replace(COMMON_MEASURES["cpu_seconds"], counted_by="operations"),
    "distance_seconds": time_measure("time on distances", reported=True),
    "init_seconds": time_measure("time on the start", reported=True),
    "iterate_seconds": time_measure("time in passes", reported=True),
    "iterations": Measure("passes", int, fitted=True, is_detail=True, reported=True),
    "converged": Measure("convergence", bool, better="higher", reported=True),
    "operations": Measure(
        "operations", int, fitted=True, reported=True, tolerance=SLOWER, blind_to=("d",)
    ),
    "iterate_operations": Measure("operations in passes", int, reported=True),
    "peak_bytes": COMMON_MEASURES["peak_bytes"],
    "cost": Measure("cost", tolerance=1.01),
    "rand": Measure("Rand index", better="higher"),
    "ari": Measure("adjusted Rand index", better="higher", tolerance=0.02),
    "lower_bound": Measure("lower bound", better=None),
    "gap": Measure("gap to the optimum"),
    "squared_cost": Measure("squared cost"),
    "relaxation": Measure("relaxation", better=None, reported=True),
    "silhouette": Measure("silhouette", better="higher"),
    "clusters": Measure("clusters found", int, better=None),
    "noise_share": Measure("share called noise", better=None),
}
MEASURES |= {name: measure for name, measure in COMMON_MEASURES.items() if name not in MEASURES}
MEASURES |= {
    "seconds_per_iteration": time_measure(
        "time per pass",
        fitted=True,
        is_detail=True,
        is_per_pass=True,
        counted_by="operations_per_iteration",
        derive=partial(_quotient, "iterate_seconds", "iterations"),
    ),
    "operations_per_iteration": Measure(
        "operations per pass",
        fitted=True,
        figure="pass",
        is_per_pass=True,
        blind_to=("d",),
        derive=partial(_quotient, "iterate_operations", "iterations"),
    ),
    "cost_over_relaxation": Measure(
        "cost ÷ relaxation", derive=partial(_quotient, "cost", "relaxation")
    ),
    "extra_clusters": Measure(
        "more than k clusters",
        bool,
        lapse="trials that now make more than k clusters",
        derive=_has_extra_clusters,
    ),
}
SCHEMA = Schema(AXES, MEASURES, passes="iterations")
