"""Verdicts on invented rows. The last test takes each threshold away, and sees a case go wrong."""

import numpy as np
import pandas as pd
import pytest

from medbench import fit_growth
from medbench.api.problems import load_study
from medbench.bench.judging import thresholds
from medbench.bench.judging.grid import grid_of
from medbench.bench.judging.terms import outgrowing
from medbench.bench.judging.verdicts import judge
from medbench.bench.sites import Search, Site
from medbench.bench.store.log import frame_of
from medbench.bench.workers.locating import line_of_total

NS = 1e-9


def doublings(first, last):
    return [2**power for power in range(first, last + 1)]


def judged(
    order,
    sizes=None,
    noise=0.02,
    counted_to=np.inf,
    cross=False,
    late_line=0,
    share=0.01,
    **measures,
):
    """The first measure is claimed. Each is a function of n, k and d; so is each of the sites'."""
    rng, axes = np.random.default_rng(0), {"k": doublings(1, 7), "d": doublings(1, 7)}
    experiment = {"algorithms": ["mine.py:mine"], "sizes": sizes or doublings(8, 16)}
    experiment |= {name: levels for name, levels in axes.items() if name in order}
    claims = {"c": {"metric": next(iter(measures)), "order": order}}
    study = load_study({"experiments": {"a": experiment | {"replicates": 3}}, "claims": claims})
    witnesses = {
        name: measures.pop(name) for name in ("loops", "lines", "bytes") if name in measures
    }
    rows = []
    for trial in study.trials():
        n, k, _ = at = [trial.at.get(name) for name in "nkd"]
        if cross and k > 2 and n != experiment["sizes"][-1]:
            continue
        row = {"status": "ok", "seconds": 1} | {name: of(*at) for name, of in measures.items()}
        row["seconds"] *= rng.lognormal(0, noise)
        if n <= counted_to and witnesses:
            row["by_site"] = {
                witness: {"a": Site(of(*at), share, "mine.py:3 in mine")}
                if of(*at) > 0
                else {"b": Site(1, 0)}
                for witness, of in witnesses.items()
            }
        if late_line:  # the size from which a second line runs
            ran = [3, 9] if n >= late_line else [3]
            row["by_site"]["lines"] = {str(at): Site(1, 0, f"mine.py:{at} in mine") for at in ran}
        rows.append(trial.row() | row)
    return judge(study.claims["c"], study, grid_of(study.row_schema, frame_of(study, rows)))


@pytest.mark.parametrize(
    ("order", "nanoseconds", "verdict", "cause"),
    [
        ("O(nk)", lambda n, k, d: n * k, "supported", "n^1.0 over n = 256 to 65,536 at k = 2"),
        ("O(n^2)", lambda n, k, d: n, "supported", "as O(n²) allows"),
        ("Θ(n^2)", lambda n, k, d: n, "refuted", "no part of it grew as n^2,"),
        ("O(nk)", lambda n, k, d: n * n * k, "refuted", "n^2.0"),
        ("O(nk)", lambda n, k, d: n * k * k, "refuted", "-fold each time that n and k doubled"),
        (
            "O(nk)",
            lambda n, k, d: n * k + 100 * k * k,
            "supported",
            "-fold each time that n and k doubled",
        ),
        ("O(nd)", lambda n, k, d: n * d * d, "refuted", "d^2.0"),
        ("O(k)", lambda n, k, d: n * k, "refuted", "O(k) allows no growth"),
        ("Θ(n^2 + nk)", lambda n, k, d: n * n + n * k, "supported", "n^2.0"),
        ("O(n)", lambda n, k, d: 1e11 + n * n, "inconclusive", "could still hide"),
        ("O(n)", lambda n, k, d: 1e5 * n, "inconclusive", "could still hide"),
        ("O(n)", lambda n, k, d: n + n * n / 40_000, "inconclusive", "noise and drift"),
        ("O(n)", lambda n, k, d: n * (5 if n > 3000 else 1), "supported", "allows"),
        (
            "O(n)",
            lambda n, k, d: n * (50 if n > 30_000 else 1),
            "inconclusive",
            "stopped near n = 32,768",
        ),
        ("O(n)", lambda n, k, d: n * (n / 500 if n > 10_000 else 1), "refuted", "allows only"),
        ("O(n)", lambda n, k, d: 4e8, "supported", "allows"),  # a square would have bent it
        ("O(n)", lambda n, k, d: 4e8 + n * n / 40, "inconclusive", "noise and drift"),
        ("Θ(n^2)", lambda n, k, d: 600 * n + n * n / 100, "inconclusive", "noise and drift"),
        ("O(1)", lambda n, k, d: 100, "supported", "allows"),
        ("Θ(n log n)", lambda n, k, d: n * np.log(n), "supported", "logarithmic"),
    ],
)
def test_timings(order, nanoseconds, verdict, cause):
    finding = judged(order, seconds=lambda *at: NS * nanoseconds(*at))
    assert finding.verdict == verdict
    assert cause in " ".join(finding.notes)


@pytest.mark.parametrize(
    ("order", "operations", "verdict"),
    [
        ("O(n + k^2)", lambda n, k, d: n * k, "refuted"),
        ("O(n + k^2)", lambda n, k, d: n + 9 * k * k, "supported"),
        ("Θ(nk)", lambda n, k, d: n + k * k, "refuted"),
        ("Θ(nd)", lambda n, k, d: n + 100 * d, "refuted"),
        ("O(n + d)", lambda n, k, d: n * d, "refuted"),
        ("O(nd)", lambda n, k, d: n * d * (n if d >= 16 else 1), "refuted"),  # a change of method
    ],
)
def test_an_order_is_judged_wherever_it_could_fail(order, operations, verdict):
    assert judged(order, operations=operations).verdict == verdict


@pytest.mark.parametrize(
    ("operations", "verdict"),
    [(lambda n, k, d: n * k, "supported"), (lambda n, k, d: n * k * k, "refuted")],
)
def test_listed_sweeps_of_one_variable_at_a_time_will_do_for_a_product(operations, verdict):
    assert judged("O(nk)", cross=True, operations=operations).verdict == verdict


def slow(n, k, d):
    return 1e-4 * n


@pytest.mark.parametrize(
    ("order", "runs", "verdict"),
    [
        ("O(n)", lambda n, k, d: n * n / 16, "refuted"),
        ("O(n)", lambda n, k, d: n**1.5, "refuted"),
        ("O(n)", lambda n, k, d: 10**7 + 5000 * n + n * n, "refuted"),  # under its own site's rest
        ("O(n)", lambda n, k, d: 50 * n * np.log2(n), "supported"),
        ("O(n)", lambda n, k, d: 50 * max(0, n - 256), "supported"),  # as ints beyond the cache
        ("O(n)", lambda n, k, d: n * min(n, 500), "supported"),
        ("O(n)", lambda n, k, d: 50 * n * (n > 3000), "supported"),  # a change of method
        ("O(n)", lambda n, k, d: n * n * (n > 1000), "inconclusive"),
        ("Ω(n^2)", lambda n, k, d: n * n / 16, "supported"),
        ("Ω(n^2)", lambda n, k, d: 50 * n, "refuted"),
    ],
)
def test_one_site_under_a_slow_linear_total(order, runs, verdict):
    finding = judged(order, doublings(4, 12), seconds=slow, loops=runs)
    assert finding.verdict == verdict
    assert finding.where == ("mine.py:3 in mine" if finding.is_outgrown else None)


def test_random_numbers_of_passes_seldom_leave_doubt_and_never_refute():
    rng = np.random.default_rng(1)
    verdicts = []
    for _ in range(40):
        passes = dict(zip(doublings(4, 12), rng.integers(3, 30, 9), strict=True))
        finding = judged("O(n)", [*passes], seconds=slow, loops=lambda n, *_, at=passes: n * at[n])
        verdicts.append(finding.verdict)
    assert "refuted" not in verdicts
    assert verdicts.count("supported") >= 32


@pytest.mark.parametrize(("power", "most_supported"), [(2, 0), (1.5, 2)])
def test_random_numbers_of_passes_hide_no_higher_term(power, most_supported):
    rng = np.random.default_rng(1)
    verdicts = []
    for _ in range(20):
        passes = dict(zip(doublings(4, 12), rng.integers(3, 30, 9), strict=True))
        runs = {n: n**power * passes[n] for n in passes}
        verdicts.append(
            judged("O(n)", [*runs], seconds=slow, loops=lambda n, *_, at=runs: at[n]).verdict
        )
    assert verdicts.count("supported") <= most_supported


@pytest.mark.parametrize(
    ("runs", "is_doubted"),
    [
        ([111, 193, 270, 493, 4298, 40470, 94739, 167645, 438244], False),  # recorded, of free()
        (
            [
                n * n * times
                for n, times in zip(doublings(4, 12), [9, 2, 7, 3, 8, 2, 6, 9, 4], strict=True)
            ],
            True,
        ),
    ],
)
def test_one_irregular_site_in_steady_code_is_doubted_only_while_it_rises(runs, is_doubted):
    sizes = np.array(doublings(4, 12), float)
    assert bool(outgrowing(sizes, np.array([runs, 1e6 * sizes]), sizes, busy=8192)) == is_doubted


def test_a_random_count_whose_last_sizes_line_up_refutes_nothing():
    passes = dict(zip(doublings(4, 12), [30, 9, 25, 8, 20, 5, 8, 13, 21], strict=True))
    finding = judged("O(n)", [*passes], seconds=slow, loops=lambda n, *_: n * passes[n])
    assert finding.verdict == "inconclusive"


def test_loops_do_not_vouch_for_a_line_that_first_ran_beyond_them():
    def finding(first_size):
        return judged("O(n)", doublings(4, 12), seconds=slow, loops=slow, late_line=first_size)

    assert finding(16).verdict == "supported"
    assert finding(2048).verdict == "inconclusive"
    assert "mine.py:9 in mine first runs" in finding(4096).notes[0]


def test_lines_of_python_refute_but_do_not_vouch_for_native_code():
    sizes = doublings(4, 12)
    assert judged("O(n)", sizes, seconds=slow, lines=lambda n, *_: n * n).verdict == "refuted"
    assert judged("O(n)", sizes, seconds=slow, lines=lambda n, *_: n).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("seconds", "runs", "verdict"),
    [
        (lambda n, *_: NS * n * max(1, n / 2048), lambda n, *_: n, "refuted"),
        (lambda n, *_: NS * n * (1 + (n > 2048) * n / 1.2e6), lambda n, *_: n, "inconclusive"),
        (lambda n, *_: NS * (min(n, 2048) ** 2 + 50 * n), lambda n, *_: n * n, "supported"),
    ],
)
def test_counts_do_not_speak_for_sizes_that_they_never_reached(seconds, runs, verdict):
    sizes = doublings(4, 20)
    finding = judged("O(n)", sizes, counted_to=2048, share=0.9, seconds=seconds, loops=runs)
    assert finding.verdict == verdict


@pytest.mark.parametrize(
    ("order", "operations", "verdict"),
    [
        ("Θ(n)", lambda n, k, d: n * min(n, 4096), "supported"),
        ("O(nd)", lambda n, k, d: n * min(n, 4096) * d, "supported"),
        ("O(nd)", lambda n, k, d: n * min(n, 4096) * d * d, "refuted"),
        ("O(nd)", lambda n, k, d: n * d * (n if d < 4 else 10**6), "refuted"),
    ],
)
def test_a_stop_hides_only_the_growth_that_stopped(order, operations, verdict):
    assert judged(order, doublings(4, 16), operations=operations).verdict == verdict


def test_a_call_that_is_cheaper_than_any_square_holds_none():
    noisy = in_steps(1, 1, 1, 1, 1, 1, 1, 2, 0.3, 1.9, 0.4, 1.1)
    assert judged("O(n)", **noisy).verdict == "supported"


@pytest.mark.parametrize("step_at", [4096, 32_768])
@pytest.mark.parametrize(
    ("order", "runs"),
    [
        ("O(n)", lambda n, *_: n**1.5),
        ("O(n)", lambda n, *_: n * n / 2000),
        ("Ω(n^2)", lambda n, *_: n * n / 16),
        ("Θ(n^2)", lambda n, *_: n * n / 16),
    ],
)
def test_a_step_in_the_time_does_not_clear_a_faint_site(order, runs, step_at):
    def seconds(n, k, d):
        return 1e-6 * n * (12 if n > step_at else 1)

    finding = judged(order, doublings(4, 20), counted_to=2048, seconds=seconds, loops=runs)
    assert finding.verdict == "inconclusive"


@pytest.mark.parametrize("last_slowed_by", [1.5, 3])
def test_a_slow_last_call_does_not_let_a_capped_site_refute(last_slowed_by):
    def seconds(n, k, d):
        rest = 100 * n * (last_slowed_by if n == 2**24 else 1)
        return NS * (rest + min(n, 1500) ** 2)

    sizes, loops = doublings(4, 24), lambda n, *_: n * n
    finding = judged("O(n)", sizes, counted_to=1024, share=0.9, seconds=seconds, loops=loops)
    assert finding.verdict == "inconclusive"
    assert "cannot have kept up that rate" in finding.notes[0]


def test_a_site_that_stopped_holds_up_no_lower_bound():
    def seconds(n, k, d):
        return NS * (min(n, 8192) ** 2 + 50 * n)

    sizes, loops = doublings(4, 20), lambda n, *_: n * n / 16
    finding = judged("Ω(n^2)", sizes, counted_to=2048, share=0.9, seconds=seconds, loops=loops)
    assert finding.verdict == "refuted"


@pytest.mark.parametrize(
    ("order", "last_work", "verdict"),
    [("O(n)", 4, "refuted"), ("Θ(n)", 4, "refuted"), ("O(n)", 2, "inconclusive")],
)
def test_a_quick_last_call_is_no_stop_if_the_counted_work_goes_on(order, last_work, verdict):
    def seconds(n, k, d):
        return NS * (n * n if n < 4096 else 2.5 * 2048**2)

    def operations(n, k, d):
        return n * n if n < 4096 else last_work * 2048**2

    finding = judged(order, doublings(4, 12), seconds=seconds, operations=operations)
    assert finding.verdict == verdict


def test_noise_between_close_sizes_is_no_stop():
    sizes = list(range(1000, 20_001, 1000))
    finding = judged("O(n)", sizes, seconds=lambda n, *_: NS * n * n * (0.9 if n == 20_000 else 1))
    assert finding.verdict == "refuted"


@pytest.mark.parametrize("measure", ["instructions", "peak_bytes"])
def test_a_fixed_cost_hides_no_bend_in_an_exact_measure(measure):
    finding = judged("O(n)", [100, 300, 900, 2000], **{measure: lambda n, k, d: 10**7 + n * n})
    assert finding.verdict == "refuted"


def test_memory_needs_power_too():
    def peak(n, k, d):
        return 100_000 * n

    assert judged("O(n)", peak_bytes=peak).verdict == "inconclusive"
    assert judged("O(n)", peak_bytes=peak, bytes=peak).verdict == "supported"
    assert judged("O(n)", peak_bytes=peak, bytes=lambda n, *_: n * n / 16).verdict == "refuted"


@pytest.mark.parametrize(
    ("peak", "allowed"),
    [
        (lambda n: 0, {"supported"}),
        (lambda n: max(0, 8000 - 8 * n), {"supported"}),
        (lambda n: 32 * (n > 1024), {"supported", "inconclusive"}),
        (lambda n: 32 * (n > 20_000), {"supported", "inconclusive"}),
        (lambda n: 32 * (n > 40_000), {"supported", "inconclusive"}),
        (lambda n: 8 * n * (n > 40_000), {"refuted", "inconclusive"}),
        (lambda n: 8 * n * (n > 1024), {"refuted"}),
    ],
)
def test_a_peak_of_zero_is_a_measurement(peak, allowed):
    finding = judged("O(1)", peak_bytes=lambda n, *_: peak(n), bytes=lambda *_: 100)
    assert finding.verdict in allowed


def test_passes_that_slowly_rise_refute_nothing():
    def passes(n, k, d):
        return round(n**0.6)

    finding = judged("O(n)", operations=lambda *at: at[0] * passes(*at), iterations=passes)
    assert finding.verdict == "inconclusive"
    assert "per pass" in finding.notes[0]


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
    """Real timings of benchmarks/programs/plain.py and of the tutorial's two functions."""
    recorded = pd.read_csv(root / "tests/fixtures/recorded.csv").query("program == @program")
    seconds = recorded.set_index(["n", "replicate"]).seconds
    claims = {"order": {"metric": "seconds", "order": order}}
    claims["limit"] = {"metric": "seconds", "statistic": "exponent", "at_most": limit}
    grid = {"sizes": recorded.n.unique(), "replicates": recorded.replicate.nunique()}
    study = {"experiments": {"a": {"algorithms": ["mine.py:mine"]} | grid}, "claims": claims}
    run = invented_run(study, lambda t: {"seconds": float(seconds[t.at["n"], t.replicate])})
    assert set(run.verdicts.verdict) <= allowed


def is_not_refuted(*arguments, **measures):
    return judged(*arguments, **measures).verdict != "refuted"


def in_steps(*slopes):
    """Nanoseconds that rise by these slopes, one for each doubling from n = 256."""
    levels = dict(zip(doublings(8, 8 + len(slopes)), 2 ** np.cumsum([8, *slopes]), strict=True))
    return {"sizes": [*levels], "seconds": lambda n, *_: NS * levels[n], "noise": 0}


def names_no_line_by_noise():
    lines = [{"a": Site(seconds, 0.01, "mine.py:3 in mine")} for seconds in (1, 3)]
    return line_of_total(Search("time", "", None, 2), lines) is None


def calls_out_a_bend():
    sizes = np.array(doublings(4, 14), float)
    return fit_growth(sizes, np.minimum(sizes, 512) ** 2).poor_fit


def collisions(n, k, d):
    return n * n / 5000


CASES = {  # by threshold: a value that switches it off, and what holds only while it is on
    "MARGIN": (0, lambda: is_not_refuted("O(n)", operations=lambda n, *_: n * np.log(n))),
    "LEAST_SPAN": (
        1,
        lambda: is_not_refuted("O(n)", [1000, 1200, 1400, 1600], seconds=lambda n, *_: n**2),
    ),
    "DRIFT": (
        {"time": 1, "memory": 1, "count": 1},
        lambda: is_not_refuted("O(n)", **in_steps(*[1.4] * 5)),
    ),
    "STEADY_DRIFT": (np.inf, lambda: not is_not_refuted("O(n)", **in_steps(2, 2, 2))),
    "LOWER_TERMS": (
        0,
        lambda: fit_growth(*np.array([(n, n**2.97) for n in doublings(4, 9)]).T).high > 3,
    ),
    "MISS_CHANCE": (1, lambda: is_not_refuted("O(n)", **in_steps(1, 1, 1, 4, 1.5))),
    "SITE_MISS_CHANCE": (
        1,
        lambda: is_not_refuted(
            "O(n)", doublings(6, 9), seconds=slow, loops=lambda n, *_: 9 * n * np.log2(n / 40)
        ),
    ),
    "SEEN_TO_GROW": (0, lambda: fit_growth(doublings(4, 9), [1, 1.01, 0.99, 1, 1.02, 1]).high > 1),
    "CHEAPEST": (
        {"time": np.inf, "memory": np.inf},
        lambda: judged("O(n)", seconds=slow).verdict == "inconclusive",
    ),
    "LOOP_TURN": (
        np.inf,
        lambda: (
            not is_not_refuted(
                "O(n)", doublings(4, 14), counted_to=512, seconds=slow, loops=lambda n, *_: n * n
            )
        ),
    ),
    "BUSY_SITE": (
        0,
        lambda: is_not_refuted("O(n)", doublings(4, 12), seconds=slow, loops=collisions),
    ),
    "COUNTED_SIZES": (
        0,
        lambda: judged("O(n)", doublings(4, 7), seconds=slow, loops=slow).verdict != "supported",
    ),
    "POOR_FIT": (1e6, calls_out_a_bend),
    "CULPRIT_SHARE": (0, names_no_line_by_noise),
}


@pytest.mark.parametrize("name", [name for name in vars(thresholds) if name.isupper()])
def test_every_threshold_is_needed(monkeypatch, name):
    off, holds = CASES[name]
    assert holds()
    monkeypatch.setattr(thresholds, name, off)
    assert not holds()
