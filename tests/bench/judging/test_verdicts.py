import numpy as np
import pytest
from scipy import stats

from medbench.bench.judging.fits import crossings, find
from medbench.bench.study.claim import Range
from medbench.bench.study.statistics import mean, share


def growing(exponent, failure=lambda trial: None):
    def measure(trial):
        work = trial.at["k"] * float(trial.at["n"]) ** exponent * (1 + 0.01 * trial.replicate)
        row = {"seconds": work * 1e-8, "operations": work, "iterate_operations": work}
        return failure(trial) or row | {"iterations": 1}

    return measure


@pytest.mark.parametrize(
    ("span", "low", "high", "verdict"),
    [
        ({"at_most": 1}, 0, 1, "supported"),
        ({"at_most": 1}, 1, 2, "inconclusive"),
        ({"at_most": 1}, 1.1, np.inf, "refuted"),
        ({"above": 0}, 0, 0, "refuted"),
        ({"above": 0}, 0, 1, "inconclusive"),
        ({"at_least": 1, "at_most": 2}, 0, 3, "inconclusive"),
    ],
)
def test_the_rule(span, low, high, verdict):
    assert Range(**span).judge(low, high) == verdict


def test_intervals_match_scipy():
    values = np.random.default_rng(0).normal(size=9)
    assert mean(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    expected = stats.binomtest(int((values > 0).sum()), 9).proportion_ci()
    assert share(values > 0)[1:] == pytest.approx(expected)


def test_verdicts_go_either_way(invented_run, cli):
    flags = {"experiments": ["scaling"], "algorithms": ["park-jun"]}
    for exponent, verdict in ((1, "supported"), (2, "refuted")):
        run = invented_run("quick", growing(exponent), name=verdict, **flags)
        assert run.findings["park-jun-linear-iteration"].verdict == verdict
    assert "not park-jun-linear-iteration," in cli("check supported", status=1)


@pytest.mark.parametrize(
    ("flags", "failure", "reason"),
    [
        ({"sizes": [300, 600, 1200]}, None, "at 4 values of n"),
        ({"replicates": 2}, None, "needs 3 replicates"),
        ({"algorithms": ["pam"]}, None, "no trials of park-jun"),
        ({}, {"status": "error", "reason": "boom"}, "ended in error"),
    ],
)
def test_too_little_evidence_is_inconclusive(invented_run, flags, failure, reason):
    measure = growing(2, lambda trial: failure if trial.replicate == 1 else None)
    run = invented_run("quick", measure, experiments=["scaling"], **flags)
    finding = run.findings["park-jun-linear-iteration"]
    assert finding.verdict == "inconclusive"
    assert reason in finding.notes[0]


def test_missing_rows_are_inconclusive(invented_run):
    run = invented_run("quick", lambda t: growing(2)(t) if t.replicate < 4 else None)
    assert "have not run" in run.findings["park-jun-linear-iteration"].notes[0]


def test_a_size_with_a_timeout_is_left_out_and_cannot_flatter(invented_run):
    late = {"status": "timeout", "reason": "the call took over 1 s"}
    measure = growing(1, lambda t: late if (t.at["n"], t.replicate) == (4800, 2) else None)
    sizes = [300, 600, 1200, 2400, 4800]
    results = invented_run("quick", measure, experiments=["scaling"], sizes=sizes)
    assert {fit.largest for fit in results.growth_fits} == {2400}
    finding = results.findings["park-jun-linear-iteration"]
    assert finding.verdict == "inconclusive"
    assert "left out at n = 4,800" in finding.notes[0]


def test_a_control_takes_out_what_was_there_anyway(invented_run):
    def measure(trial):
        lost = 0.3 * (trial.algorithm == "kmeans") + 5 * trial.at["noise"]
        return {"ari": 0.9 - lost + 0.001 * trial.replicate * (trial.algorithm == "kmeans")}

    run = invented_run("survey", measure, experiments=["outliers"])
    estimate = run.findings["kmeans-outlier-sensitive"].interval.estimate
    assert estimate == pytest.approx(0, abs=1e-9)


def test_one_counterexample_refutes_a_claim_about_several_cases(invented_run):
    def measure(trial):
        return {"ari": 0.9 if (trial.experiment, trial.algorithm) == ("rings", "pam") else 0.1}

    run = invented_run("survey", measure, experiments=["elongated", "rings"])
    finding = run.findings["spherical-only"]
    assert finding.verdict == "refuted"
    assert "pam in rings" in finding.notes[0]


def test_crossing(invented_run):
    def measure(trial):
        return {
            "seconds": 1e-9 * trial.at["n"] * (trial.at["n"] if trial.algorithm == "pam" else 1000)
        }

    results = invented_run(None, measure, algorithms=["pam", "clara"])
    ((faster, _, n),) = crossings(find(results.growth_fits, measure="seconds"))
    assert (faster.algorithm, n) == ("clara", pytest.approx(1000, rel=0.01))


def study_with(claim, **experiment):
    return {"experiments": {"a": {"algorithms": ["pam"]} | experiment}, "claims": {"c": claim}}


@pytest.mark.parametrize(
    ("time_power", "memory_power", "verdict"),
    [
        (1.6, None, "inconclusive"),  # memory that is only reserved takes no time
        (1.6, 1, "inconclusive"),  # linear work may drift as much
        (1.6, 2, "refuted"),
        (1, 2, "supported"),  # it lifts no bound above the time's own growth
    ],
)
def test_growth_that_memory_shows_too_is_not_drift(invented_run, time_power, memory_power, verdict):
    def measure(trial):
        n = trial.at["n"]
        row = {"seconds": 1e-6 * n**time_power, "peak_bytes": 8 * n**2}
        if memory_power and trial.replicate:  # one that is unknown spoils nothing
            row["written_bytes"] = 8 * n**memory_power
        return row

    claim = {"statistic": "exponent", "metric": "seconds", "at_most": 1.25}
    study = study_with(claim, sizes=[300, 600, 1200, 2400, 4800])
    assert invented_run(study, measure).verdicts.verdict[0] == verdict


def test_a_timeout_elsewhere_in_the_grid_leaves_a_claim_decided(invented_run):
    claim = {"statistic": "exponent", "metric": "operations", "at_most": 2.25, "where": {"k": 3}}
    measure = growing(
        2, lambda t: {"status": "timeout", "reason": "late"} if t.at["k"] == 10 else None
    )
    assert invented_run(study_with(claim, k=[3, 10]), measure).verdicts.verdict[0] == "supported"


@pytest.mark.parametrize("measure", ["lower_bound", "relaxation", "silhouette", "noise_share"])
def test_any_measured_column_can_be_claimed(invented_run, measure):
    study = study_with({"statistic": "mean", "metric": measure, "above": 0.2})
    assert invented_run(study, lambda _: {measure: 0.5}).verdicts.verdict[0] == "supported"


def test_disturbed_times_decide_no_ratio(invented_run):
    claim = {"statistic": "ratio", "metric": "seconds", "baseline": "clara", "at_most": 1.2}

    def measure(trial):
        return {"seconds": 2.0, "disturbed": True} if trial.algorithm == "pam" else {}

    run = invented_run(study_with(claim, algorithms=["pam", "clara"]), measure)
    assert run.verdicts.verdict[0] == "inconclusive"
    assert "did not disturb" in run.verdicts.reason[0]
