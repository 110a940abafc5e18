"""Judge each claim of a study against the rows of a run."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import pandas as pd

from medbench.bench.judging.finding import (
    FEWEST_REPLICATES,
    FEWEST_SIZES,
    SEVERITY,
    Finding,
    Undecidable,
)
from medbench.bench.judging.fits import fit_rows
from medbench.bench.judging.grid import (
    INSTANCE,
    largest_shared,
    measured,
    other_axes,
    parts,
    select,
    usable,
)
from medbench.bench.judging.orders import judge_order
from medbench.bench.schema import MEASURES
from medbench.bench.study.claim import Claim
from medbench.bench.study.model import Study
from medbench.bench.study.statistics import STATISTICS, Interval

POOLED = ("n", "noise")  # by a claim that is not about growth


def findings_of(
    study: Study, grid: pd.DataFrame, unfinished: Collection[str] = ()
) -> dict[str, Finding]:
    """`unfinished` names the experiments whose automatic sizes were cut short."""
    findings = {name: judge(claim, study, grid) for name, claim in study.claims.items()}
    for name, finding in findings.items():
        if set(study.experiments_of(study.claims[name])) & set(unfinished):
            findings[name] = replace(
                finding, verdict="inconclusive", notes=("the run is unfinished",)
            )
    return findings


def verdicts_frame(study: Study, findings: dict[str, Finding]) -> pd.DataFrame:
    rows = [
        (name, each.verdict, study.claims[name].expected, *each.interval, "; ".join(each.notes))
        for name, each in findings.items()
    ]
    columns = ["claim", "verdict", "expected", "estimate", "low", "high", "reason"]
    return pd.DataFrame(rows, columns=columns)


def judge(claim: Claim, study: Study, grid: pd.DataFrame) -> Finding:
    """A claim about several cases must hold in each, so the least favourable one decides."""
    found = {}
    for label, algorithm, rows in _cases(claim, study, grid):
        try:
            found[label] = _judge_case(claim, study, algorithm, rows)
        except Undecidable as reason:
            found[label] = Finding("inconclusive", notes=(str(reason),))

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
    subjects = list(study.subjects(claim))
    if claim.formula:  # one experiment may vary n, and another k
        rows = grid[grid.experiment.isin(study.experiments_of(claim))]
        for algorithm in dict.fromkeys(algorithm for _, algorithm in subjects):
            yield algorithm, algorithm, select(rows, algorithm=algorithm)
        return
    apart = other_axes(*(claim.swept or POOLED), *claim.where.chosen())
    for experiment, algorithm in subjects:
        rows = select(grid, experiment=experiment)
        cases = list(parts(rows[rows.algorithm.isin([algorithm, claim.baseline])], apart))
        if claim.swept and _is_auto(study, rows):  # its sweeps of other variables are no cases
            cases = [c for c in cases if c[1][claim.variable].nunique() >= FEWEST_SIZES] or cases
        for setting, part in cases:
            yield (
                ", ".join(filter(None, [f"{algorithm} in {experiment}", setting])),
                algorithm,
                part,
            )


def _is_auto(study: Study, rows: pd.DataFrame) -> bool:
    return any(study.experiments[name].is_auto for name in rows.experiment.unique())


def _judge_case(claim: Claim, study: Study, algorithm: str, rows: pd.DataFrame) -> Finding:
    names = [algorithm, *filter(None, [claim.baseline])]
    settings = [claim.where.chosen()]
    settings += [settings[0] | claim.control.chosen()] if claim.control else []
    is_auto = _is_auto(study, rows)
    chosen = [
        _rows_at(setting, rows, names, forgiving=is_auto and bool(claim.swept))
        for setting in settings
    ]
    left_out = tuple(dict.fromkeys(note for _, _, notes in chosen for note in notes))
    if not (summarise := STATISTICS[claim.statistic].summarise):
        good, failed, _ = chosen[0]
        finding = _growth(claim, study, algorithm, good, is_auto)
        return _qualified(replace(finding, notes=(*left_out, *finding.notes)), claim, good, failed)
    values = _contrast(claim, chosen[0][0], names)
    if claim.control:
        changed = list(claim.control.chosen())
        control = _contrast(claim, chosen[1][0], names).droplevel(changed)
        values = _against(claim, values.droplevel(changed), control)
    if len(values) < FEWEST_REPLICATES:
        busy = MEASURES[claim.measure].nature == "time" and (rows.disturbed == 1).any()
        calm = " that the machine did not disturb" * bool(busy)
        raise Undecidable(f"it needs {FEWEST_REPLICATES} replicates{calm} and has {len(values)}")
    sample = values.to_numpy()
    if claim.counting:
        sample = claim.counting.clears_floor(sample) & claim.counting.clears_ceiling(sample)
    interval = summarise(sample)
    return Finding(claim.judge(interval.low, interval.high), interval, left_out, values)


def _rows_at(
    setting: dict[str, object], rows: pd.DataFrame, names: list[str], forgiving: bool
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The rows to judge by, those that failed, and notes on the sizes that were left out."""
    rows = select(rows, **{key: at for key, at in setting.items() if not isinstance(at, str)})
    for name in names:
        if not (rows.algorithm == name).any():
            raise Undecidable(f"the run has no trials of {name} for it")
    for status, what in (("missing", "have not run"), ("error", "ended in error"))[: 2 - forgiving]:
        if count := (rows.status == status).sum():
            raise Undecidable(f"{count} of its {len(rows)} trials {what}")
    failed, rows = rows[rows.status != "ok"], usable(rows)
    notes = [
        f"{name} is left out at n = {', '.join(f'{n:,}' for n in sorted(set(part.n)))}: "
        f"{part.sort_values('n').reason.iloc[0]}"
        for name, part in failed.groupby("algorithm")
    ]
    if rows.algorithm.nunique() < len(set(names)):
        raise Undecidable("; ".join(notes))
    if isinstance(end := setting.get("n"), str):
        rows = select(rows, n=largest_shared(rows) if end == "largest" else rows.n.min())
        notes += [f"the {end} n is {n:,}" for n in set(rows.n)]
    return rows, failed, notes


def _growth(
    claim: Claim, study: Study, algorithm: str, rows: pd.DataFrame, is_auto: bool
) -> Finding:
    measure, entrant = MEASURES[claim.measure], study.entrants()[algorithm]
    having = measured(rows, claim.measure)
    if having.empty:
        raise Undecidable(_absence(claim, rows, f"the rows have no {measure.title} above zero"))
    replicates = rows[rows.n.isin(having.n)].groupby(other_axes()).size().min()
    if replicates < FEWEST_REPLICATES and not is_auto:
        raise Undecidable(f"it needs {FEWEST_REPLICATES} replicates and has {replicates}")
    if claim.formula:
        witness = None
        if claim.measure in ("seconds", "cpu_seconds"):
            witness = "operations" if entrant.is_builtin else "instructions"
        elif claim.measure == "seconds_per_iteration" and entrant.is_builtin:
            witness = "operations_per_iteration"
        finding = judge_order(claim.formula, claim.measure, rows, witness)
        if (
            finding.verdict == "inconclusive"
            and witness == "instructions"
            and rows.instructions.isna().all()
        ):
            needs = (
                "Valgrind on PATH and a budget in which it can start"
                if is_auto
                else "Valgrind on PATH and instructions = true"
            )
            return replace(
                finding, notes=(*finding.notes, f"instruction counts would help; they need {needs}")
            )
        return finding
    if (sizes := having[claim.variable].nunique()) < FEWEST_SIZES:
        return Finding(
            "inconclusive",
            notes=(f"it needs {FEWEST_SIZES} values of {claim.variable} and has {sizes}",),
        )
    growth = fit_rows(having, claim.measure, claim.variable)
    assert growth
    interval = Interval(growth.exponent, growth.low, growth.high)
    evidence = having.set_index(claim.variable)[claim.measure]
    return Finding(claim.judge(growth.low, growth.high), interval, growth.notes, evidence, growth)


def _qualified(finding: Finding, claim: Claim, good: pd.DataFrame, failed: pd.DataFrame) -> Finding:
    notes, verdict = finding.notes, finding.verdict
    if (
        MEASURES[claim.measure].nature == "time"
        and (measured(good, claim.measure).disturbed == 1).any()
    ):
        notes += ("the machine was busy, so some times have their wait for a processor taken out",)
    has_ceiling = claim.formula.bounds_above if claim.formula else claim.ceiling < math.inf
    beyond = (failed.status == "timeout") | (
        (failed.status == "error") & (failed.n >= good.n.max())
    )
    if verdict == "supported" and has_ceiling and beyond.any():
        verdict, notes = "inconclusive", (*notes, "the sizes that did not finish may grow faster")
    return replace(finding, verdict=verdict, notes=notes)


def _absence(claim: Claim, rows: pd.DataFrame, fact: str) -> str:
    causes = rows.reason[rows[claim.measure].isna()].dropna()
    if claim.measure == "instructions":
        return f"{fact}; they are counted for functions and estimators, with Valgrind on PATH"
    if "cost" in claim.measure and rows.centres.notna().any():
        return f"{fact} that can be compared: format 1 measured some costs from means; run it again"
    return f"{fact} ({causes.iloc[0]})" if len(causes) else fact


def _contrast(claim: Claim, rows: pd.DataFrame, names: list[str]) -> pd.Series:
    """One value per instance: the algorithm's, set against the baseline's if there is one."""
    if absent := rows[claim.measure].isna().sum():
        fact = f"{absent} of its {len(rows)} rows have no {MEASURES[claim.measure].title}"
        raise Undecidable(_absence(claim, rows, fact))
    if MEASURES[claim.measure].nature == "time":
        rows = rows[rows.disturbed != 1]
    own, *baseline = (select(rows, algorithm=n).set_index(INSTANCE)[claim.measure] for n in names)
    return _against(claim, own, baseline[0]) if baseline else own


def _against(claim: Claim, values: pd.Series, references: pd.Series) -> pd.Series:
    values, references = values.align(references, join="inner")
    if STATISTICS[claim.statistic].contrast == "-":
        return values - references
    if (values <= 0).any() or (references <= 0).any():
        raise Undecidable(f"a ratio needs every {MEASURES[claim.measure].title} to be above zero")
    return values / references
