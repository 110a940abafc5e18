"""What changed between two runs, paired instance by instance."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from medbench.bench.judging.fits import fit_rows
from medbench.bench.judging.grid import measured, other_axes, parts, usable
from medbench.bench.schema import MEASURES, SLOWER, TRIAL
from medbench.bench.study.statistics import Interval, geometric_mean, mean
from medbench.errors import InputError

GATED = {name: measure for name, measure in MEASURES.items() if measure.tolerance}
KEPT = [*TRIAL, *GATED, "status", "machine", "disturbed", "probe_seconds", "clusters"]
EXPONENT = 0.25  # a rise
Gate = Literal["regression", "ok", "unclear", "not gated"]


class Change(NamedTuple):
    experiment: str
    algorithm: str
    measure: str
    interval: Interval
    outcome: Gate


def paired(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The trials that finished in the old run and belong to the new study."""
    pairs = old.loc[old.status == "ok", KEPT].merge(new[KEPT], on=TRIAL, suffixes=("_old", ""))
    if not (pairs.status != "missing").any():
        raise InputError("the two runs have no finished trial in common")
    return pairs


def compare(
    pairs: pd.DataFrame, threshold: float, same_threads: bool
) -> tuple[list[Change], list[str]]:
    """The changes, and notes on what was not compared. A regression must be past doubt."""
    timed = same_threads and bool(
        pairs.machine.fillna(pairs.machine_old).eq(pairs.machine_old).all()
    )
    notes = [] if timed else ["Times are not gated on: the runs differ in machine or threads."]
    pairs = pairs.assign(disturbed=(pairs.disturbed == 1) | (pairs.disturbed_old == 1))
    if busy := pairs.disturbed.sum():
        notes.append(
            f"{busy} trials were disturbed by a busy machine, and their times are left out."
        )
    if (pairs.cost.isna() != pairs.cost_old.isna())[pairs.status == "ok"].any():
        notes.append(
            "Costs are compared only where both runs have one that is measured from medoids."
        )
    changes = [
        Change(experiment, algorithm, *found)
        for (experiment, algorithm), part in pairs.groupby(["experiment", "algorithm"], sort=False)
        for found in _changes(part, threshold, timed)
    ]
    return changes, notes


def _changes(
    pairs: pd.DataFrame, threshold: float, timed: bool
) -> Iterator[tuple[str, Interval, Gate]]:
    for what, lost in (
        ("trials that no longer finish", pairs.status != "ok"),
        (
            "trials that now make more than k clusters",
            (pairs.clusters > pairs.k) & ~(pairs.clusters_old > pairs.k),
        ),
    ):
        if count := int(lost.sum()):
            yield what, Interval(count, count, count), "regression"
    pairs = usable(pairs)
    for name, measure in GATED.items():
        both = pairs.dropna(subset=[name, f"{name}_old"])
        if measure.better == "higher" and len(both):
            fall = mean((both[f"{name}_old"] - both[name]).to_numpy())
            change = Interval(-fall.estimate, -fall.high, -fall.low)
            yield f"{name} new − old", change, _outcome(fall, measure.tolerance or 0)
            continue
        both = both[(both[name] > 0) & (both[f"{name}_old"] > 0)]
        is_time = measure.nature == "time"
        both = both[~both.disturbed] if is_time else both
        limit = threshold if measure.tolerance == SLOWER else measure.tolerance or 0
        for what, interval, outcome in _ratios(both, name, limit) if len(both) else ():
            yield what, interval, outcome if timed or not is_time else "not gated"


def _ratios(pairs: pd.DataFrame, name: str, limit: float) -> Iterator[tuple[str, Interval, Gate]]:
    measure, spans = MEASURES[name], {"": pairs}
    if measure.nature != "count" and pairs.n.nunique() > 1:  # overhead dilutes a change at small n
        spans[f" at n = {pairs.n.max():,}"] = pairs[pairs.n == pairs.n.max()]
    for where, part in spans.items():
        ratio = geometric_mean((part[name] / part[f"{name}_old"]).to_numpy())
        outcome = _outcome(ratio, limit)
        if outcome == "regression" and measure.nature == "time":
            # A neighbour on the same core makes no trial wait, but it slows the probe too.
            machine = np.log(part.probe_seconds / part.probe_seconds_old).mean()
            outcome = "unclear" if ratio.low <= limit * np.exp(machine) else outcome
        yield f"{name} new / old{where}", ratio, outcome
    for setting, curve in parts(pairs, other_axes("n")) if measure.fitted else ():
        curve = measured(curve, name)
        earlier = {column: curve[f"{column}_old"] for column in (name, "operations", "machine")}
        old = fit_rows(curve.assign(**earlier), name, "n")
        if old and (new := fit_rows(curve, name, "n")):
            rise = new.exponent - old.exponent  # the two fits' errors add in quadrature
            down = np.hypot(new.exponent - new.low, old.high - old.exponent)
            up = np.hypot(new.high - new.exponent, old.exponent - old.low)
            change, where = Interval(rise, rise - down, rise + up), setting and f" at {setting}"
            yield f"exponent of {name} new − old{where}", change, _outcome(change, EXPONENT)


def _outcome(interval: Interval, limit: float) -> Gate:
    return "regression" if interval.low > limit else "ok" if interval.high <= limit else "unclear"
