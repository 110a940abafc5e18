import numpy as np
import pandas as pd
import pytest

from medbench.bench.judging.levels import levels_of
from medbench.bench.judging.orders import REFUTE_MARGIN
from medbench.bench.judging.slopes import slope_of

SIZES = [2**power for power in range(8, 17)]


@pytest.fixture
def judged(invented_run):
    """The finding on an order, where each measure is a function of n, k and d."""

    def judge(order, sizes=SIZES, **measures):
        rng, axes = np.random.default_rng(0), {"k": [2, 4, 8, 16], "d": [2, 4, 8, 16]}
        experiment = {"algorithms": ["mine.py:mine"], "sizes": sizes, "replicates": 3}
        experiment |= {name: levels for name, levels in axes.items() if name in order}

        def measure(trial):
            row = {name: of(*map(trial.at.get, "nkd")) for name, of in measures.items()}
            return row | {"seconds": row.get("seconds", 1) * rng.lognormal(0, 0.02)}

        claim = {"metric": next(iter(measures)), "order": order}
        study = {"experiments": {"a": experiment}, "claims": {"c": claim}}
        return invented_run(study, measure).findings["c"]

    return judge


@pytest.mark.parametrize(
    ("order", "seconds", "verdict", "cause"),
    [
        ("O(nk)", lambda n, k, d: n * k, "supported", "n = 256 to 65,536"),
        ("O(n^2)", lambda n, k, d: n, "supported", "within"),
        ("Θ(n^2)", lambda n, k, d: n, "refuted", "in n"),
        ("O(nk)", lambda n, k, d: n * n * k, "refuted", "in n"),
        ("O(nk)", lambda n, k, d: n * k * k, "refuted", "in k"),
        ("O(nkd)", lambda n, k, d: n * k * d * d, "refuted", "in d"),
        ("O(n)", lambda n, k, d: 1e11 + n * n, "inconclusive", "fixed cost"),
        ("O(n)", lambda n, k, d: n + n * n / 40_000, "inconclusive", "larger sizes"),
        ("O(n)", lambda n, k, d: n * (5 if n > 3000 else 1), "supported", "within"),
        ("O(n)", lambda n, k, d: n * (5 if n > 30_000 else 1), "inconclusive", "drift"),
        ("Θ(n log n)", lambda n, k, d: n * np.log(n), "supported", "logarithmic"),
    ],
)
def test_timings(judged, order, seconds, verdict, cause):
    finding = judged(order, seconds=seconds)
    assert finding.verdict == verdict
    assert cause in " ".join(finding.notes)
    assert ("Valgrind" in finding.notes[-1]) == (verdict == "inconclusive")


def test_counts_find_a_term_that_times_cannot_see_yet(judged):
    def work(n, k, d):
        return 10**6 * n + n * n

    finding = judged("O(n)", seconds=work, instructions=work)
    assert finding.verdict == "refuted"
    assert "n^2.0" in finding.notes[0]


@pytest.mark.parametrize("measure", ["instructions", "peak_bytes"])
def test_a_fixed_cost_hides_no_bend_in_an_exact_measure(judged, measure):
    finding = judged("O(n)", [100, 300, 900, 2000], **{measure: lambda n, k, d: 10**7 + n * n})
    assert finding.verdict != "supported"


def test_lone_values_that_depend_on_a_random_start_seldom_exclude_the_order():
    rng, sizes = np.random.default_rng(0), np.array(SIZES, float)
    draws = (sizes**2 * rng.dirichlet([2] * 3, len(sizes)).max(axis=1) ** 2 for _ in range(200))
    slopes = [slope_of(levels_of(sizes, values, None), "memory") for values in draws]
    assert np.mean([slope.low <= 2 <= slope.high for slope in slopes]) > 0.85
    assert max(slope.low for slope in slopes) < 2 + REFUTE_MARGIN


def test_counts_do_not_vouch_for_sizes_that_they_never_reached(judged):
    finding = judged(
        "O(n)",
        seconds=lambda n, k, d: n * max(1, n / 2048),
        instructions=lambda n, k, d: n if n <= 2048 else None,
    )
    assert finding.verdict == "refuted"


def test_a_variable_that_was_not_swept_leaves_it_open(invented_run):
    claim = {"metric": "operations", "order": "O(nk)"}
    study = {"experiments": {"a": {"algorithms": ["pam"]}}, "claims": {"c": claim}}
    verdicts = invented_run(study, lambda trial: {"operations": trial.at["n"]}).verdicts
    assert verdicts.verdict[0] == "inconclusive"
    assert "values of k" in verdicts.reason[0]


@pytest.mark.parametrize(
    ("program", "order", "limit", "allowed"),
    [
        ("start_up", "O(n)", 1.25, {"refuted", "inconclusive"}),
        ("dictionary", "O(n)", 1.25, {"supported", "inconclusive"}),
        ("temporaries", "O(n^2)", 2.25, {"supported", "inconclusive"}),
        ("careful", "O(n)", 1.25, {"refuted"}),
        ("hasty", "O(n)", 1.25, {"supported"}),
    ],
)
def test_recorded_timings_at_fixed_sizes(invented_run, root, program, order, limit, allowed):
    """Real timings of benchmarks/programs.py and of the tutorial's two functions."""
    recorded = pd.read_csv(root / "tests/fixtures/recorded.csv").query("program == @program")
    seconds = recorded.set_index(["n", "replicate"]).seconds
    claims = {"order": {"metric": "seconds", "order": order}}
    claims["limit"] = {"metric": "seconds", "statistic": "exponent", "at_most": limit}
    grid = {"sizes": recorded.n.unique(), "replicates": recorded.replicate.nunique()}
    study = {"experiments": {"a": {"algorithms": ["mine.py:mine"]} | grid}, "claims": claims}
    run = invented_run(study, lambda t: {"seconds": float(seconds[t.at["n"], t.replicate])})
    assert set(run.verdicts.verdict) <= allowed
