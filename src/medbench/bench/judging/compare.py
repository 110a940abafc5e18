"""What changed between two runs, paired instance by instance."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from medbench.bench.judging import thresholds
from medbench.bench.judging.fits import fit_rows
from medbench.bench.judging.grid import measured, parts, usable
from medbench.bench.schema import SLOWER, Schema
from medbench.bench.study.statistics import Interval, geometric_mean, mean
from medbench.errors import InputError

Gate = Literal["regression", "ok", "unclear", "not gated"]


class Change(NamedTuple):
    experiment: str
    algorithm: str
    measure: str
    interval: Interval
    outcome: Gate


def paired(schema: Schema, old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The trials that finished in the old run and belong to the new study."""
    compared = [name for name, each in schema.measures.items() if each.tolerance or each.lapse]
    others = [other for name in compared for other in schema.measures[name].corroborated_by]
    context = ["status", "machine", "disturbed", "probe_seconds"]
    kept = list(dict.fromkeys([*schema.trial_columns, *compared, *others, *context]))
    pairs = old.loc[old.status == "ok", kept].merge(
        new[kept], on=schema.trial_columns, suffixes=("_old", "")
    )
    if not (pairs.status != "missing").any():
        raise InputError("the two runs have no finished trial in common")
    return pairs


def compare(
    schema: Schema, pairs: pd.DataFrame, threshold: float, same_threads: bool
) -> tuple[list[Change], list[str]]:
    """The changes, and notes on what was not compared. A regression must be past doubt."""
    same_machine = pairs.machine.fillna(pairs.machine_old).eq(pairs.machine_old).all()
    gates_times, notes = bool(same_threads and same_machine), []
    if not gates_times:
        notes.append("Times are not gated on: the runs differ in machine or threads.")
    pairs = pairs.assign(disturbed=(pairs.disturbed == 1) | (pairs.disturbed_old == 1))
    if busy := pairs.disturbed.sum():
        notes.append(
            f"{busy} trials were disturbed by a busy machine, and their times are left out."
        )
    finished = pairs[pairs.status == "ok"]
    for name, measure in schema.measures.items():
        is_always_taken = measure.tolerance and not measure.sampled
        if is_always_taken and (finished[name].isna() != finished[f"{name}_old"].isna()).any():
            notes.append(f"Trials are compared on {measure.title} only where both runs have it.")
    changes = [
        Change(experiment, algorithm, *found)
        for (experiment, algorithm), part in pairs.groupby(["experiment", "algorithm"], sort=False)
        for found in (*_lapses(schema, part), *_changes(schema, part, threshold, gates_times))
    ]
    return changes, notes


def _lapses(schema: Schema, pairs: pd.DataFrame) -> Iterator[tuple[str, Interval, Gate]]:
    lapsed = {"trials that no longer finish": pairs.status != "ok"}
    for name, measure in schema.measures.items():
        if measure.lapse:
            lapsed[measure.lapse] = (pairs[name] == 1) & (pairs[f"{name}_old"] != 1)
    for what, trials in lapsed.items():
        if count := int(trials.sum()):
            yield what, Interval(count, count, count), "regression"


def _changes(
    schema: Schema, pairs: pd.DataFrame, threshold: float, gates_times: bool
) -> Iterator[tuple[str, Interval, Gate]]:
    pairs = usable(schema, pairs)
    for name, measure in schema.measures.items():
        if not measure.tolerance or (both := pairs.dropna(subset=[name, f"{name}_old"])).empty:
            continue
        if measure.better == "higher":
            fall = mean((both[f"{name}_old"] - both[name]).to_numpy())
            change = Interval(-fall.estimate, -fall.high, -fall.low)
            yield f"{name} new − old", change, _outcome(fall, measure.tolerance)
            continue
        both = both[(both[name] > 0) & (both[f"{name}_old"] > 0)]
        is_time = measure.nature == "time"
        if is_time:
            both = both[~both.disturbed]
        if both.empty:
            continue
        limit = threshold if measure.tolerance == SLOWER else measure.tolerance
        for what, interval, outcome in (
            *_ratios(schema, both, name, limit),
            *_exponents(schema, both, name),
        ):
            yield what, interval, outcome if gates_times or not is_time else "not gated"


def _ratios(
    schema: Schema, pairs: pd.DataFrame, name: str, limit: float
) -> Iterator[tuple[str, Interval, Gate]]:
    measure, spans, sizes = schema.measures[name], {"": pairs}, pairs[schema.size]
    if measure.nature != "count" and sizes.nunique() > 1:  # overhead dilutes it at small sizes
        spans[f" at {schema.size} = {sizes.max():,}"] = pairs[sizes == sizes.max()]
    for where, part in spans.items():
        ratio = geometric_mean((part[name] / part[f"{name}_old"]).to_numpy())
        outcome = _outcome(ratio, limit)
        if outcome == "regression" and measure.nature == "time":
            # A neighbour on the same core makes no trial wait, but it slows the probe too.
            machine = np.log(part.probe_seconds / part.probe_seconds_old).mean()
            outcome = "unclear" if ratio.low <= limit * np.exp(machine) else outcome
        yield f"{name} new / old{where}", ratio, outcome


def _exponents(
    schema: Schema, pairs: pd.DataFrame, name: str
) -> Iterator[tuple[str, Interval, Gate]]:
    measure = schema.measures[name]
    if not measure.fitted:
        return
    for setting, curve in parts(pairs, schema.other_axes(schema.size)):
        curve = measured(schema, curve, name)
        columns = [name, *measure.corroborated_by, "machine"]
        earlier = curve.assign(**{column: curve[f"{column}_old"] for column in columns})
        old = fit_rows(schema, earlier, name, schema.size)
        if old and (new := fit_rows(schema, curve, name, schema.size)):
            rise = new.exponent - old.exponent  # the two fits' errors add in quadrature
            down = np.hypot(new.exponent - new.low, old.high - old.exponent)
            up = np.hypot(new.high - new.exponent, old.exponent - old.low)
            change, where = Interval(rise, rise - down, rise + up), setting and f" at {setting}"
            yield (
                f"exponent of {name} new − old{where}",
                change,
                _outcome(change, thresholds.MARGIN),
            )


def _outcome(interval: Interval, limit: float) -> Gate:
    return "regression" if interval.low > limit else "ok" if interval.high <= limit else "unclear"
