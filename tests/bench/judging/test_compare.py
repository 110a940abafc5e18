import numpy as np
import pytest

from medbench import InputError


def rows(seed, slowdown=1.0, **changes):
    rng = np.random.default_rng(seed)

    def measure(trial):
        seconds = slowdown * 1e-8 * trial.at["n"] ** 2 * rng.lognormal(0, 0.1)
        return {
            "seconds": seconds,
            "operations": trial.at["n"] ** 2,
            "cost": 5.0,
            "ari": 0.9,
            "probe_seconds": 1e-4,
        } | changes

    return measure


@pytest.mark.parametrize(
    ("new", "regressed"),
    [
        (rows(1), None),
        (rows(1, 0.5), None),
        (rows(1, 2), "seconds new / old"),
        (rows(1, 2, machine="another"), None),
        (rows(1, 2, disturbed=True), None),
        (rows(1, 2, probe_seconds=2e-4), None),
        (rows(1, clusters=4), "trials that now make more than k clusters"),
        (rows(1, cost=5.2, machine="another"), "cost new / old"),
        (rows(1, ari=0.8), "ari new − old"),
        (rows(1, status="timeout"), "trials that no longer finish"),
    ],
)
def test_what_counts_as_a_regression(invented_run, new, regressed):
    runs = [
        invented_run(None, m, name, algorithms=["pam"]) for m, name in ((rows(0), "a"), (new, "b"))
    ]
    changes, _ = runs[0].compare(runs[1], 1.3)
    assert next((c.measure for c in changes if c.outcome == "regression"), None) == regressed


def test_exit_status(invented_run, cli):
    for name, measure in (("old", rows(0)), ("same", rows(1)), ("slow", rows(2, 2))):
        invented_run(None, measure, name, algorithms=["pam"])
    assert "Regressions: none" in cli("compare old same")
    assert "regression" in cli("compare old slow", status=1)


def test_runs_on_other_instances_are_not_paired(invented_run):
    runs = [
        invented_run(None, rows(0), str(seed), algorithms=["pam"], seed=seed) for seed in (0, 1)
    ]
    with pytest.raises(InputError, match="other data, labels, metric or seed"):
        runs[0].compare(runs[1], 1.3)


def test_changed_labels_are_other_data(invented_run, tmp_path):
    runs = []
    for name, labels in (("a", "xxyy"), ("b", "xyxy")):
        lines = [f"{place}.5,{label}" for place, label in enumerate(labels)]
        (tmp_path / "d.csv").write_text("\n".join(["x,kind", *lines]))
        runs.append(invented_run(None, rows(0), name, data=tmp_path / "d.csv", label_column="kind"))
    with pytest.raises(InputError, match="labels"):
        runs[0].compare(runs[1], 1.3)


@pytest.mark.parametrize("measure", ["operations", "instructions"])
@pytest.mark.parametrize(
    ("factor", "rise"), [(1, 0), (1.25, 0), (1.35, 0), (1, 0.2), (1, 0.35), (0.5, -1)]
)
def test_the_gates_on_counts_agree_with_plain_arithmetic(invented_run, measure, factor, rise):
    """The new counts are the old ones times factor·(n / 1200)^rise, and 1200 is the middle size."""

    def run(name, factor, rise):
        def counts(trial):
            return {measure: round(trial.at["n"] ** 2 * factor * (trial.at["n"] / 1200) ** rise)}

        return invented_run(None, counts, name, algorithms=["pam"], replicates=20)

    changes = {c.measure: c for c in run("a", 1, 0).compare(run("b", factor, rise), 1.3)[0]}
    ratio, exponent = changes[f"{measure} new / old"], changes[f"exponent of {measure} new − old"]
    assert ratio.interval.estimate == pytest.approx(factor, abs=1e-3)
    assert exponent.interval.estimate == pytest.approx(rise, abs=0.01)
    assert ratio.outcome == ("regression" if factor > 1.3 else "ok")
    assert exponent.outcome == ("regression" if rise > 0.25 else "ok")
