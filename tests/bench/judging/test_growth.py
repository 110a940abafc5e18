import tracemalloc

import numpy as np
import pandas as pd
import pytest

from medbench import InputError, fit_growth

SIZES = 100 * 2.0 ** np.arange(5)


def test_accuracy_on_simulated_timings():
    rng, sizes, fits = np.random.default_rng(0), np.tile(2.0 ** np.arange(6), 7), []
    for exponent in (1, 1.5, 2, 3):
        for overhead in (0, 1, 5) * 8:
            spikes = np.where(rng.random(42) < 0.05, rng.uniform(2, 5, 42), 1)
            fit = fit_growth(
                sizes, (overhead + sizes**exponent) * rng.lognormal(0, 0.1, 42) * spikes
            )
            fits.append((abs(fit.exponent - exponent) < 0.25, fit.low <= exponent <= fit.high))
    assert np.mean(fits, axis=0).min() >= 0.95


def test_other_peoples_timings(shared):
    series = pd.read_csv(shared / "timings/known-orders.csv").groupby(["series", "order"])
    fits = [(order, fit_growth(own.n, own.seconds)) for (_, order), own in series]
    assert sum(fit.low <= order <= fit.high for order, fit in fits) >= 11
    assert np.median([(fit.high - fit.low) / 2 for _, fit in fits]) <= 0.35


def test_counts_keep_a_tight_interval_and_times_allow_for_drift():
    sizes = np.tile(SIZES, 5)
    count, time = (fit_growth(sizes, sizes**2, nature=nature) for nature in ("count", "time"))
    assert 1.98 < count.low <= count.high < 2.02
    assert time.low < 1.8


def test_a_flat_or_bending_curve_has_no_low_ceiling():
    sizes = np.tile(SIZES, 5)
    assert fit_growth(sizes, 1 + 1e-8 * sizes**2).high == np.inf
    assert fit_growth(sizes, sizes + sizes**2 / 1600).high > 1.25


def test_memory_that_varies_by_instance_is_fitted_more_closely_than_by_medians():
    rng, sizes, errors = np.random.default_rng(0), np.tile(SIZES, 7), []
    for _ in range(100):
        values = sizes**2 * rng.uniform(1, 4, len(sizes))
        fits = (fit_growth(sizes, values, nature=each) for each in ("memory", "count"))
        errors.append([abs(fit.exponent - 2) for fit in fits])
    by_trimmed_means, by_medians = np.mean(errors, axis=0)
    assert by_trimmed_means < 0.9 * by_medians


@pytest.mark.parametrize("replicates", [3, 4, 7, 20])
def test_one_replicate_that_pays_for_a_set_up_does_not_move_memory(replicates):
    sizes = np.tile(SIZES, replicates)
    values = 8 * sizes
    values[: len(SIZES)] += sizes[: len(SIZES)] ** 3
    assert fit_growth(sizes, values, nature="memory").exponent == pytest.approx(1)


def test_many_distinct_sizes_take_little_memory():
    sizes = np.arange(1000.0, 101_000)
    values = sizes**2 * np.random.default_rng(0).lognormal(0, 0.1, len(sizes))
    tracemalloc.start()
    fit = fit_growth(sizes, values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.exponent == pytest.approx(2, abs=0.02)
    assert peak < 50e6


@pytest.mark.parametrize("values", [0.05 + 1e-8 * SIZES**2, 1e-9 * SIZES**2, 1e-6 * SIZES**2])
def test_quadratic_whatever_the_overhead_or_unit(values):
    fit = fit_growth(SIZES, values)
    assert fit.exponent == pytest.approx(2, abs=0.01)
    assert fit.low <= 2 <= fit.high
    assert fit.predict(SIZES) == pytest.approx(values, rel=0.01)


@pytest.mark.parametrize("replicates", [1, 3, 7])
@pytest.mark.parametrize("noise", [0, 0.03, 0.1])
def test_flat_timings_with_one_spike_never_surely_grow(replicates, noise):
    rng, sizes = np.random.default_rng(0), np.tile(SIZES, replicates)
    for spike in range(len(sizes)):
        values = rng.lognormal(0, noise, len(sizes))
        values[spike] *= rng.uniform(2, 50)
        assert fit_growth(sizes, values).low <= 0


def test_flat_data_has_an_exponent_near_zero():
    values = np.random.default_rng(0).lognormal(0, 0.1, 35)
    assert fit_growth(np.tile(SIZES, 7), values).exponent == pytest.approx(0, abs=0.05)
    assert fit_growth(SIZES, np.ones(5)).exponent == pytest.approx(0)


def test_too_little_data_is_refused_or_left_wide():
    with pytest.raises(InputError, match="3 different sizes"):
        fit_growth([1, 2, 2], [1, 4, 4])
    fit = fit_growth([100, 200, 400], [1, 3.7, 17])
    assert fit.high - fit.low > 1


def test_a_cliff_and_n_log_n_are_called_out():
    rng, sizes = np.random.default_rng(0), np.tile(100 * 2.0 ** np.arange(7), 7)
    cliff = sizes * np.where(sizes > 1000, 5, 1) * rng.lognormal(0, 0.03, len(sizes))
    assert fit_growth(sizes, cliff).poor_fit
    loglinear = sizes * np.log(sizes) * rng.lognormal(0, 0.1, len(sizes))
    assert "n log n" in " ".join(fit_growth(sizes, loglinear).notes)


def test_unequal_machines_do_not_widen_the_interval():
    sizes, machines = np.tile(SIZES, 6), np.repeat(list("aabbcc"), 5)
    values = sizes**2 * np.repeat([1, 1, 3, 3, 9, 9], 5)
    values *= np.random.default_rng(0).lognormal(0, 0.05, 30)
    fit = fit_growth(sizes, values, machines=machines)
    assert fit.exponent == pytest.approx(2, abs=0.05)
    alike = fit_growth(sizes, values / np.repeat([1, 1, 3, 3, 9, 9], 5))
    assert (fit.low, fit.high) == pytest.approx((alike.low, alike.high), abs=0.05)
