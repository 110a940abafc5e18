"""Schedules on a simulated machine, whose clock moves only by what its trials take."""

import math
import re

import numpy as np
import pytest

import medbench
from medbench.api.problems import load_study
from medbench.bench.schedules.listed import ListedSchedule
from medbench.bench.schema import Cell, Trial
from medbench.bench.sites import Site


def words(n, length, rng, alphabet=26, skew=None): ...


def graph(v, e): ...


def clusters(data, k, rng): ...


@pytest.fixture
def audit(simulate, tmp_path, monkeypatch):
    """Audit code whose call takes `seconds(**at)`. Its report is left out, to save time."""
    monkeypatch.setattr(medbench.Run, "plot", lambda run: run.folder)

    def run(seconds, maker, more=lambda **at: {}, **flags):
        rng = np.random.default_rng(0)

        def model(trial):
            return {"seconds": seconds(**trial.at) * rng.lognormal(0, 0.02)} | more(**trial.at)

        run.simulation = simulate(model)
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        return medbench.audit(sorted, input=maker, out=out, **flags)

    return run


@pytest.mark.parametrize(
    ("order", "seconds", "verdict"),
    [
        ("O(n^2 length)", lambda n, length, **_: 3e-8 * n * n * length, "supported"),
        ("O(n length)", lambda n, length, **_: 3e-8 * n * n * length, "refuted"),
        ("O(n^2 length)", lambda n, length, **_: 3e-9 * n * n * length**2, "refuted"),
        ("O(n)", lambda n, length, **_: 3e-8 * n * length**2, "supported"),  # length is held
        ("O(length)", lambda n, length, **_: 3e-8 * n * length, "refuted"),  # n never is
        ("O(n alphabet)", lambda n, alphabet, **_: 1e-9 * n * alphabet**2, "refuted"),
    ],
)
def test_orders_over_a_makers_variables(audit, order, seconds, verdict):
    assert audit(seconds, words, time=order).verdict == verdict


def test_a_sum_is_told_from_a_product(audit):
    assert audit(lambda v, e: 1e-7 * (v + e), graph, time="O(v + e)").verdict == "supported"
    assert audit(lambda v, e: 1e-8 * v * e, graph, time="O(v + e)").verdict == "refuted"


def test_a_slow_sum_does_not_pass_for_a_lower_bound_on_the_product(audit):
    assert audit(lambda v, e: 1e-5 * (v + 300 * e), graph, time="Ω(v e)").verdict != "supported"


def test_variables_are_held_unless_they_are_named(audit):
    def levels(**flags):
        trials = audit(lambda n, **_: 1e-6 * n, words, **flags).run.trials
        return {name: set(trials[name].dropna()) for name in ("length", "alphabet", "skew")}

    assert levels(time="O(n)") == {"length": {8}, "alphabet": {26}, "skew": set()}
    assert levels(time="O(n)", at={"length": 100})["length"] == {100}
    assert levels(time="O(n alphabet)")["alphabet"] > {26, 52, 104, 208}
    unclaimed = levels()
    assert len(unclaimed["length"]) > 4
    assert unclaimed["alphabet"] == {26}


@pytest.mark.parametrize("budget", [5, 12, 60])
@pytest.mark.parametrize(
    "seconds",
    [
        lambda v, e: 1e-7 * (v + e),
        lambda v, e: 1e-9 * v**3,
        lambda v, e: 0.4,
        lambda v, e: 1e-6 * v if v < 5000 else math.inf,
    ],
)
def test_the_budget_is_kept(audit, budget, seconds):
    audit(seconds, graph, time="O(v + e)", budget=budget)
    assert 0 < audit.simulation.now <= budget + 1e-9


def test_the_budget_is_kept_when_a_leap_finishes_and_its_memory_is_slow_to_trace(audit):
    def more(v, e):
        return {"peak_bytes": v * v, "tracing_seconds": 2 if v < 20_000 else 1000}

    result = audit(lambda v, e: 1e-4 * v, graph, more, memory="O(v)")
    assert result.verdict == "refuted"
    assert 50 < audit.simulation.now <= 60


@pytest.mark.parametrize("paid_once", [0.5, 4])
@pytest.mark.parametrize(("per_pair", "verdict"), [(0, "supported"), (1e-5, "refuted")])
def test_a_cost_that_is_paid_at_one_size_does_not_end_the_sizes_for_memory(
    audit, paid_once, per_pair, verdict
):
    def more(v, e):
        if v == 2048:  # a table is built, or a library imported
            return {"peak_bytes": 4e7, "tracing_seconds": paid_once}
        return {"peak_bytes": 16 * v + per_pair * v * v, "tracing_seconds": 0.005}

    result = audit(lambda v, e: 1e-8 * v, graph, more, memory="O(v)")
    assert result.run.trials.dropna(subset="peak_bytes").v.max() > 10**7
    assert result.verdict == verdict


def test_sizes_start_and_stop_where_they_are_told(audit):
    result = audit(lambda v, e: 1e-6 * v, graph, time="O(v)", at={"v": 3}, largest_size=100)
    assert sorted(set(result.run.trials.v)) == [3, 6, 12, 24, 48, 96]


def test_too_few_sizes_for_any_curve_still_say_why_they_stop(audit):
    result = audit(lambda v, e: 1e-7 * 1.7**v, graph, time="O(v)", budget=10)
    assert "v stops at 32 because the next size would not fit in the budget" in repr(result)


def test_a_first_call_that_hangs_gets_the_budget_and_no_more(audit):
    with pytest.raises(medbench.CodeError, match="raise --budget"):
        audit(lambda v, e: math.inf, graph, time="O(v + e)", budget=12)
    assert audit.simulation.now == pytest.approx(12)


def test_a_maker_that_outgrows_its_target_ends_the_sizes_in_time(audit):
    def making(v, e):
        return {"preparing_spent": 1e-12 * v**3}

    result = audit(lambda v, e: 1e-7 * v, graph, making, time="O(v)")
    assert set(result.run.trials.status) == {"ok"}
    assert result.verdict == "supported"


def test_a_maker_that_never_returns_from_the_impossible_spoils_nothing(audit):
    def making(v, e):
        return {"preparing_spent": math.inf if e > 10 * v else 1e-4}

    assert audit(lambda v, e: 1e-7 * (v + e), graph, making, time="O(v + e)").verdict == "supported"


def test_sizes_stop_short_of_the_limit_on_memory(audit):
    result = audit(lambda v, e: 1e-7 * v, graph, lambda v, e: {"footprint": 8 * v * v}, time="O(v)")
    assert result.run.trials.v.max() == 16_384  # 2.1 GB
    assert "too much memory" in repr(result)


def test_the_forecast_of_listed_sizes_follows_the_curve(simulate):
    simulation = simulate(lambda trial: {"seconds": 6 * (trial.at.size / 100) ** 2})
    trials = [Trial("main", "pam", Cell(n=n, k=3), 0) for n in (100, 200, 800)]
    study = load_study(None, algorithms=["pam"])
    schedule = ListedSchedule(study, trials, simulation, [], simulation.clock)
    rows = schedule.run()
    assert [next(rows)["n"], next(rows)["n"]] == [100, 200]
    share, words = schedule.progress()
    assert share == pytest.approx(30 / (30 + 384), rel=0.01)
    assert words.startswith("2/3 trials, about 5:")


def loop(runs):
    return {"by_site": {"loops": {"a": Site(runs, 0.001, under="copy in libc")}}}


def test_a_plain_quadratic_is_refuted_within_a_budget_of_ten(audit):
    assert audit(lambda v, e: 3e-9 * v * v, graph, time="O(v)", budget=10).verdict == "refuted"


@pytest.mark.parametrize(("order", "verdict"), [("O(v)", "refuted"), ("O(v^2)", "supported")])
def test_it_stops_once_the_evidence_is_enough(audit, order, verdict):
    assert audit(lambda v, e: 3e-9 * v * v, graph, time=order).verdict == verdict
    assert audit.simulation.now < 20


@pytest.mark.parametrize(("order", "verdict"), [("O(v)", "supported"), ("Θ(v^2)", "refuted")])
def test_a_leap_finds_that_a_sample_stops_growing(audit, order, verdict):
    def seconds(v, e):
        return 1e-8 * min(v, 20_000) ** 2 + 5e-8 * v

    result = audit(seconds, graph, lambda v, e: loop(min(v, 20_000) ** 2), time=order)
    assert result.verdict == verdict, result


def test_a_sample_that_takes_a_tenth_of_the_budget_is_still_judged(audit):
    def pairs(v):
        return min(v, 20_000) ** 2

    result = audit(lambda v, e: 1.5e-8 * pairs(v), graph, lambda v, e: loop(pairs(v)), time="O(v)")
    assert result.verdict == "supported", result


@pytest.mark.parametrize(
    ("sample_size", "most_paired", "budget", "verdict"),
    [
        (30_000, 30_000, 60, "inconclusive"),  # a call at the cap outlasts any leap
        (30_000, 30_000, 1500, "supported"),
        (4096, math.inf, 60, "refuted"),  # a block, which the leap went beyond
        (None, math.inf, 60, "refuted"),
    ],
)
def test_a_sample_that_stops_growing_beyond_a_leap_is_not_refuted(
    audit, sample_size, most_paired, budget, verdict
):
    def pairs(v):
        return min(v, most_paired) ** 2

    def more(v, e):
        lines = {"pairs": Site(pairs(v), 1, "mine.py:3 in mine")}
        return {"by_site": {"lines": lines} | loop(pairs(v))["by_site"], "sample_size": sample_size}

    result = audit(lambda v, e: 5e-8 * pairs(v), graph, more, time="O(v)", budget=budget)
    assert result.verdict == verdict, result
    if verdict == "inconclusive":
        assert "the sample stops at 30000" in repr(result) and "--budget 180" in repr(result)


def test_a_leap_that_runs_out_of_memory_rules_out_no_cap(audit):
    def more(v, e):
        if v > 8192:
            return {"status": "skipped", "reason": "it ran out of memory", "out_of_memory": True}
        lines = {"pairs": Site(v * v, 1, "mine.py:3 in mine")}
        return {"by_site": {"lines": lines}, "sample_size": 12_000}

    result = audit(lambda v, e: 2e-9 * min(v, 12_000) ** 2, graph, more, time="O(v)")
    assert result.verdict == "inconclusive" and "the sample stops" in repr(result)


def test_a_cap_on_a_variable_is_sought_beyond_where_the_held_size_ends_it(simulate, tmp_path):
    def model(trial):
        n, d = trial.at["n"], trial.at["d"]
        return {"seconds": 2e-5 * n + 4e-9 * n * d * min(d, 256)}

    simulate(model)
    result = medbench.audit(clusters, time="O(nd)", out=tmp_path)
    assert result.verdict != "refuted"
    assert "growth stopped near d = 256" in repr(result)


@pytest.mark.parametrize(("order", "verdict"), [("O(v)", "refuted"), ("Ω(v^2)", "supported")])
def test_no_verdict_comes_before_a_late_change_of_method(audit, order, verdict):
    def seconds(v, e):
        return 1e-7 * v + (2e-10 * v * v if v > 10_000 else 0)

    assert audit(seconds, graph, time=order).verdict == verdict


@pytest.mark.parametrize(("cap", "verdict"), [(math.inf, "refuted"), (300, "supported")])
def test_a_faint_term_is_counted_further_before_it_refutes(audit, cap, verdict):
    result = audit(lambda v, e: 1e-4 * v, graph, lambda v, e: loop(v * min(v, cap)), time="O(v)")
    assert result.verdict == verdict, result
    assert result.where is None


def test_timings_without_power_name_the_budget_that_would_give_it(audit):
    result = audit(lambda v, e: 2e-5 * v, graph, time="O(v)", budget=10)
    assert result.verdict == "inconclusive"
    budget = int(re.search(r"--budget (\d+)", repr(result))[1])
    assert audit(lambda v, e: 2e-5 * v, graph, time="O(v)", budget=budget).verdict == "supported"


def test_a_verdict_says_which_variables_were_held(audit):
    result = audit(lambda n, **_: 1e-7 * n, words, time="O(n)")
    assert "length = 8, alphabet = 26, held throughout" in repr(result)


def test_several_algorithms_end_when_their_sizes_do(simulate, tmp_path):
    simulation = simulate(lambda trial: {"seconds": 1e-6 * trial.at.size})
    run = medbench.run(None, tmp_path, algorithms=["pam", "clara"], sizes="auto", largest_size=256)
    assert len(run.trials) == 2 * 5 * 5
    assert simulation.now < 1


def test_a_method_that_changes_once_another_variable_is_large_is_seen(audit):
    def seconds(v, e):
        return 1e-9 * v * e * (v if e > 16 else 1)

    assert audit(seconds, graph, time="O(v e)").verdict == "refuted"


def test_loops_are_counted_for_a_line_even_if_the_total_has_refuted(audit):
    def compiled(v, e):
        return {"by_site": {"loops": {"a": Site(v * v, 0.9, "join.c:9 in main")}}}

    result = audit(lambda v, e: 3e-9 * v * v, graph, compiled, time="O(v)")
    assert result.run.findings["time"].parts[0].rests_on_total
    assert result.where == "join.c:9 in main"


@pytest.mark.parametrize(("order", "wrong"), [("O(v)", "refuted"), ("Θ(v^2)", "supported")])
def test_work_in_capped_blocks_is_not_taken_for_a_square(audit, order, wrong):
    def pairs(v):
        return v * min(v, 16_384)

    result = audit(lambda v, e: 2e-9 * pairs(v), graph, lambda v, e: loop(pairs(v) / 8), time=order)
    assert result.verdict != wrong, result


def test_a_cap_on_the_size_explains_growth_with_another_variable(audit):
    def seconds(v, e):
        return 1e-8 * v * e * min(v, 2000)

    assert audit(seconds, graph, time="O(v e)").verdict != "refuted"


def test_another_variable_also_reaches_for_a_late_change_of_method(audit):
    def seconds(v, e):
        return 2e-9 * v * e * (100 if e > 1000 else 1)

    assert audit(seconds, graph, time="O(v e)").run.trials.e.max() > 1000
