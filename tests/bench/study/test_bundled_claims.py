"""A claim that cannot fail says nothing. Each bundled one meets rows made for either verdict."""

import numpy as np
import pytest

from medbench.api.problems import bundled_studies, load_study, make_plan
from medbench.bench.judging.grid import grid_of
from medbench.bench.judging.verdicts import judge
from medbench.bench.store.log import frame_of

CLAIMS = [(name, claim) for name in bundled_studies() for claim in load_study(name).claims]


def inside(span):
    ends = [end for end in (span.floor, span.ceiling) if np.isfinite(end)]
    return np.mean(ends) if len(ends) == 2 else ends[0] + (0.2 if ends[0] == span.floor else -0.2)


def outside(span):
    return span.ceiling + 1 if np.isfinite(span.ceiling) else span.floor - 1


def values(claim, rows, holds):
    if claim.formula:
        return 1e-9 * claim.formula.value(rows) * (1 if holds else rows.n)
    target = inside(claim) if holds else outside(claim)
    if claim.statistic == "exponent":
        return rows[claim.variable].astype(float) ** target
    if claim.statistic == "spread":
        return rows.replicate * holds
    if claim.statistic == "share":  # every bundled one asks for a share above some level
        target = inside(claim.counting) if holds else outside(claim.counting)
    is_subject = rows.algorithm != claim.baseline
    for axis in claim.control or ():
        level = claim.where[axis]
        is_subject &= rows[axis] != rows[axis].min() if level == "largest" else rows[axis] == level
    if claim.statistic == "difference":
        return target * is_subject
    return np.where(is_subject, max(target, 1e-9) if claim.baseline or claim.control else target, 1)


@pytest.mark.parametrize(("name", "key"), CLAIMS)
def test_it_can_go_either_way(name, key):
    study = make_plan(load_study(name)).study
    claim = study.claims[key]
    trials = [t for t in study.trials() if t.experiment in study.experiments_of(claim)]
    rows = grid_of(
        study.row_schema, frame_of(study, [trial.row() | {"status": "ok"} for trial in trials])
    )
    for holds, verdict in ((True, "supported"), (False, "refuted")):
        made = rows.assign(**{claim.measure: 1.0 * values(claim, rows, holds)})
        assert judge(claim, study, made).verdict == verdict
