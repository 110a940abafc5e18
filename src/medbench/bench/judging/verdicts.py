"""Judge each claim of a study against the rows of a run."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from medbench.bench.judging.advice import advice
from medbench.bench.judging.finding import SEVERITY, Finding, Undecidable
from medbench.bench.judging.fits import fit_rows
from medbench.bench.judging.grid import largest_shared, measured, parts, select, usable
from medbench.bench.judging.orders import judge_order
from medbench.bench.schema import FEWEST_SIZES, Schema
from medbench.bench.study.claim import Claim, Setting
from medbench.bench.study.contender import Contender
from medbench.bench.study.model import Study
from medbench.bench.study.sizing import FEWEST_REPLICATES, Sizing
from medbench.bench.study.statistics import STATISTICS, Interval

SPOILING = {"missing": "have not run", "error": "ended in error"}  # statuses, in words


def findings_of(
    study: Study, grid: pd.DataFrame, endings: Mapping[str, list[str]]
) -> dict[str, Finding]:
    """`endings` says why automatic sizes ended. An experiment with none was cut short."""
    findings, unfinished = {}, set(study.automatic_experiments()) - endings.keys()
    for name, claim in study.claims.items():
        finding = judge(claim, study, grid)
        if unfinished & set(study.experiments_of(claim)):
            notes = ("the run is unfinished",)
            finding = replace(finding, verdict="inconclusive", notes=notes, culprit=None)
        elif finding.verdict == "inconclusive" and (finding.parts or finding.unseen):
            rows = grid[grid.experiment.isin(study.experiments_of(claim)) & (grid.status == "ok")]
            finding = replace(finding, notes=(*finding.notes, advice(study, rows, endings)))
        findings[name] = finding
    return findings


def verdicts_frame(study: Study, findings: dict[str, Finding]) -> pd.DataFrame:
    rows = [
        (
            *(name, each.verdict, study.claims[name].expected),
            *(*each.interval, "; ".join(each.notes), each.where),
        )
        for name, each in findings.items()
    ]
    columns = ["claim", "verdict", "expected", "estimate", "low", "high", "reason", "where"]
    return pd.DataFrame(rows, columns=columns)


def judge(claim: Claim, study: Study, grid: pd.DataFrame) -> Finding:
    """A claim about several cases must hold in each, so the least favourable one decides."""
    if claim.unreadable:
        return Finding("inconclusive", notes=(claim.unreadable,))
    found = {
        label: judge_case(claim, study, algorithm, rows)
        for label, algorithm, rows in _cases(claim, study, grid)
    }

    def favour(label: str) -> tuple[int, float]:
        interval = found[label].interval
        margin = min(interval.low - claim.floor, claim.ceiling - interval.high)
        return SEVERITY[found[label].verdict], margin

    if len(found) <= 1:
        return next(iter(found.values()), Finding("inconclusive", notes=("it has no trials",)))
    label = min(found, key=favour)
    note = f"the least favourable of {len(found)} cases: {label}"
    return replace(found[label], notes=(note, *found[label].notes))


def _cases(
    claim: Claim, study: Study, grid: pd.DataFrame
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    schema, subjects = study.row_schema, list(study.subjects(claim))
    if claim.formula:  # one experiment may vary n, and another k
        rows = grid[grid.experiment.isin(study.experiments_of(claim))]
        for algorithm in dict.fromkeys(algorithm for _, algorithm in subjects):
            yield algorithm, algorithm, select(rows, algorithm=algorithm)
        return
    # A claim that is not about growth pools the sizes, and shares such as the noise.
    pooled = claim.swept or {schema.size, *schema.other_axes(*schema.variables)}
    apart = schema.other_axes(*pooled, *claim.where)
    for experiment, algorithm in subjects:
        rows = select(grid, experiment=experiment)
        cases = list(parts(rows[rows.algorithm.isin([algorithm, claim.baseline])], apart))
        if claim.swept:  # a sweep of another variable that merely crosses this one is no case
            fewest = study.sizing_of([experiment]).fewest_sizes
            cases = [case for case in cases if case[1][claim.variable].nunique() >= fewest] or cases
        for setting, part in cases:
            label = ", ".join(filter(None, [f"{algorithm} in {experiment}", setting]))
            yield label, algorithm, part


def judge_case(claim: Claim, study: Study, algorithm: str, rows: pd.DataFrame) -> Finding:
    """`rows` are those of one algorithm, and of any baseline."""
    try:
        return _decide(claim, study, algorithm, rows)
    except Undecidable as reason:
        return Finding("inconclusive", notes=(str(reason),))


def _decide(claim: Claim, study: Study, algorithm: str, rows: pd.DataFrame) -> Finding:
    schema, sizing = study.row_schema, study.sizing_of(rows.experiment.unique())
    names = [algorithm, *filter(None, [claim.baseline])]
    spoiling = sizing.spoiling_statuses if claim.swept else tuple(SPOILING)
    good, failed, notes = _rows_at(schema, claim.where, rows, names, spoiling)
    if not (summarise := STATISTICS[claim.statistic].summarise):
        finding = _growth(schema, claim, study.contenders()[algorithm], good, sizing)
        finding = replace(finding, notes=(*dict.fromkeys(notes), *finding.notes))
        return _qualified(schema, finding, claim, good, failed)
    if claim.control:
        controls, _, more = _rows_at(schema, claim.where | claim.control, rows, names, spoiling)
        changed, notes = list(claim.control), notes + more
        values = _against(
            claim,
            _contrast(schema, claim, good, names).droplevel(changed),
            _contrast(schema, claim, controls, names).droplevel(changed),
        )
    else:
        values = _contrast(schema, claim, good, names)
    if len(values) < FEWEST_REPLICATES:
        is_busy = claim.measured.nature == "time" and (rows.disturbed == 1).any()
        calm = " that the machine did not disturb" if is_busy else ""
        raise Undecidable(f"it needs {FEWEST_REPLICATES} replicates{calm} and has {len(values)}")
    sample = values.to_numpy()
    if claim.counting:
        sample = claim.counting.clears_floor(sample) & claim.counting.clears_ceiling(sample)
    interval = summarise(sample)
    verdict = claim.judge(interval.low, interval.high)
    return Finding(verdict, interval, tuple(dict.fromkeys(notes)), values)


def _rows_at(
    schema: Schema,
    setting: Setting,
    rows: pd.DataFrame,
    names: list[str],
    spoiling: tuple[str, ...],
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The rows to judge by, those that failed, and notes on the sizes that were left out."""
    size = schema.size
    rows = select(rows, **{key: at for key, at in setting.items() if not isinstance(at, str)})
    for name in names:
        if not (rows.algorithm == name).any():
            raise Undecidable(f"the run has no trials of {name} for it")
    for status in spoiling:
        if count := (rows.status == status).sum():
            raise Undecidable(f"{count} of its {len(rows)} trials {SPOILING[status]}")
    failed, rows = rows[rows.status != "ok"], usable(schema, rows)
    notes = [
        f"the algorithm {name} is left out at {size} = "
        f"{', '.join(f'{at:,}' for at in sorted(set(part[size])))}: "
        f"{part.sort_values(size).reason.iloc[0]}"
        for name, part in failed[failed.leap_outcome.isna()].groupby("algorithm")
    ]
    if rows.algorithm.nunique() < len(set(names)):
        raise Undecidable("; ".join(notes))
    if isinstance(end := setting.get(size), str):
        level = largest_shared(rows, size) if end == "largest" else rows[size].min()
        rows = rows[rows[size] == level]
        notes += [f"the {end} {size} is {at:,}" for at in set(rows[size])]
    return rows, failed, notes


def _growth(
    schema: Schema, claim: Claim, contender: Contender, rows: pd.DataFrame, sizing: Sizing
) -> Finding:
    having = measured(schema, rows, claim.measure)
    if having.empty:
        fact = f"the rows have no {claim.measured.title} above zero"
        raise Undecidable(_absence(claim, rows, fact))
    at_those_sizes = rows[rows[schema.size].isin(having[schema.size])]
    replicates = at_those_sizes.groupby(list(schema.axes)).size().min()
    if replicates < sizing.fewest_replicates:
        raise Undecidable(f"it needs {sizing.fewest_replicates} replicates and has {replicates}")
    if claim.formula:
        return judge_order(schema, claim.formula, claim.measure, rows, _count(claim, contender))
    if (sizes := having[claim.variable].nunique()) < FEWEST_SIZES:
        note = f"it needs {FEWEST_SIZES} values of {claim.variable} and has {sizes}"
        return Finding("inconclusive", notes=(note,))
    growth = fit_rows(schema, having, claim.measure, claim.variable)
    assert growth
    interval = Interval(growth.exponent, growth.low, growth.high)
    evidence = having.set_index(claim.variable)[claim.measure]
    return Finding(claim.judge(growth.low, growth.high), interval, growth.notes, evidence, growth)


def _count(claim: Claim, contender: Contender) -> str | None:
    """A count of the same work as the claim's time. Only a built-in's own count is trusted."""
    if contender.is_builtin:
        return claim.measured.counted_by
    return "instructions" if claim.measure in ("seconds", "cpu_seconds") else None


def _qualified(
    schema: Schema, finding: Finding, claim: Claim, good: pd.DataFrame, failed: pd.DataFrame
) -> Finding:
    notes, verdict = finding.notes, finding.verdict
    is_time = claim.measured.nature == "time"
    if is_time and (measured(schema, good, claim.measure).disturbed == 1).any():
        notes += ("the machine was busy, so some times have their wait for a processor taken out",)
    if claim.measured.nature == "memory" and len(unknown := good.dropna(subset="memory_unknown")):
        where = f"up to {schema.size} = {unknown[schema.size].max():,}"
        notes += (f"memory is left out {where}: {unknown.memory_unknown.iloc[0]}",)
    if (
        verdict != "refuted"
        and is_time
        and claim.formula
        and len(why := good.count_unknown.dropna())
    ):
        further = " further" if good.instructions.notna().any() else ""
        notes += (f"loops of machine code were not counted{further}: {why.iloc[0]}",)
    if verdict == "refuted":
        for _, leap in failed[failed.leap_outcome == "cut off"][:1].iterrows():
            notes += (f"the growth was not seen to end: at {schema.describe(leap)}, {leap.reason}",)
    failed = failed[failed.leap_outcome.isna()]
    has_ceiling = claim.formula.bounds_above if claim.formula else claim.ceiling < math.inf
    is_largest = failed[schema.size] >= good[schema.size].max()
    hit_a_limit = (failed.status == "timeout") | failed.out_of_memory.eq(True)
    beyond = hit_a_limit | ((failed.status == "error") & is_largest)
    if verdict == "supported" and has_ceiling and beyond.any():
        verdict, notes = "inconclusive", (*notes, "the sizes that did not finish may grow faster")
    return replace(finding, verdict=verdict, notes=notes)


def _absence(claim: Claim, rows: pd.DataFrame, fact: str) -> str:
    column = {"peak_bytes": "memory_unknown", "instructions": "count_unknown"}.get(
        claim.measure, "reason"
    )
    causes = rows[column][rows[claim.measure].isna()].dropna()
    return f"{fact} ({causes.iloc[0]})" if len(causes) else fact


def _contrast(schema: Schema, claim: Claim, rows: pd.DataFrame, names: list[str]) -> pd.Series:
    """One value per instance: the algorithm's, set against the baseline's if there is one."""
    if absent := rows[claim.measure].isna().sum():
        fact = f"{absent} of its {len(rows)} rows have no {claim.measured.title}"
        raise Undecidable(_absence(claim, rows, fact))
    if claim.measured.nature == "time":
        rows = rows[rows.disturbed != 1]
    by_instance = rows.set_index(schema.instance_columns)
    own, *baseline = (select(by_instance, algorithm=name)[claim.measure] for name in names)
    return _against(claim, own, baseline[0]) if baseline else own


def _against(claim: Claim, values: pd.Series, references: pd.Series) -> pd.Series:
    values, references = values.align(references, join="inner")
    if STATISTICS[claim.statistic].contrast == "-":
        return values - references
    if (values <= 0).any() or (references <= 0).any():
        raise Undecidable(f"a ratio needs every {claim.measured.title} to be above zero")
    return values / references
