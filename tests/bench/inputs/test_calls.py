"""What happens on the clock and off it. The worker's session runs here, on a clock of ours."""

import asyncio
import functools
import gc
import operator
import random
from concurrent.futures import Future

import numpy as np
import pytest

from medbench.api.problems import load_study, make_plan
from medbench.bench.inputs import runners
from medbench.bench.inputs.lazy import finish
from medbench.bench.measuring import timing
from medbench.bench.measuring.runner import ContenderFault
from medbench.bench.measuring.session import Session
from medbench.bench.schema import Cell, Trial
from medbench.bench.workers.executor import Allowance
from medbench.bench.workers.local import LocalExecutor


class Clock:
    now = 0.0

    def spend(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for name in ("perf_counter", "process_time", "thread_time"):
        monkeypatch.setattr(timing, name, lambda: clock.now)
    for name in ("freeze", "collect"):  # they would act on all of pytest's objects
        monkeypatch.setattr(gc, name, lambda: None)
    return clock


@pytest.fixture
def timed(clock, monkeypatch, tmp_path):
    """Returns a function that measures one trial of the target at size n."""

    def start(target, maker):
        monkeypatch.chdir(tmp_path)
        plan = make_plan(load_study(None, algorithms=[sorted], input=lambda n: n))
        monkeypatch.setattr(
            runners, "target_of", lambda c: target if c.target == "sorted" else maker
        )
        session = Session(plan.inputs, start.stages.append)

        def measure(n, replicate=0):
            trial = Trial("main", "sorted", Cell(n=n), replicate)
            return session.measure_time(LocalExecutor(plan)._task(trial, Allowance()))

        return measure

    start.stages = []
    return start


def test_making_the_input_is_off_the_clock_even_for_a_generator(timed, clock):
    def items(n):
        for item in range(n):
            clock.spend(100)
            yield item

    for maker in (items, lambda n: map(clock.spend, [100] * n)):
        assert timed(lambda made: clock.spend(len(list(made))), maker)(5)["seconds"] == 5


def test_a_slow_first_call_is_not_timed_and_has_longer_to_finish(timed, clock):
    pauses = [30]
    assert (
        timed(lambda n: clock.spend(pauses.pop() if pauses else 1), lambda n: n)(5)["seconds"] == 1
    )
    limits = {stage.name: stage.seconds for stage in timed.stages}
    assert (limits["the warm-up call"], limits["the call"]) == (65, 60)


@pytest.mark.parametrize("decorate", [lambda maker: maker, functools.cache])
def test_a_target_that_changes_its_input_gets_a_fresh_one_each_call(timed, clock, decorate):
    lengths = []

    def drain(items):
        lengths.append(len(items))
        clock.spend(1e-5)
        items.clear()

    timed(drain, decorate(lambda n: [0] * n))(7)
    assert lengths == [7] * 6


def test_a_tuple_is_spread_and_every_generator_is_seeded(timed, clock):
    def draws(n, /, *, rng):
        return rng.random(), random.random(), np.random.random()  # noqa: NPY002

    def calls():
        seen = []
        timed(lambda a, b, c: (seen.append((a, b, c)), clock.spend(1e-5)), draws)(5)
        return seen

    first = calls()
    assert first == calls()
    assert len(set(np.ravel(first))) == 18


def test_a_memoised_function_is_timed_afresh_but_keeps_its_model(timed, clock):
    @functools.cache
    def model(name):
        clock.spend(100)

    @functools.cache
    def predict(n):
        model("the only one")
        clock.spend(n)

    measure = timed(predict, lambda n: n)
    measure(1)
    assert [measure(n, replicate)["seconds"] for replicate in (0, 1) for n in (2, 4)] == [
        2,
        4,
        2,
        4,
    ]


@pytest.mark.parametrize("repeats_its_input", [True, False])
def test_code_that_remembers_a_repeated_input_is_refused(timed, clock, repeats_its_input):
    seen = set()

    def remembers(n, _):
        clock.spend(0.002 if n in seen else n)
        seen.add(n)

    measure = timed(remembers, lambda n, rng: (n, repeats_its_input or rng.random()))
    for n, replicate in ((1, 0), (2, 0), (4, 0), (2, 1)):
        measure(n, replicate)
    if repeats_its_input:
        with pytest.raises(ContenderFault, match="seems to remember"):
            measure(4, 1)
    else:  # it may just have been lucky with its input
        assert measure(4, 1)["seconds"] == 0.002


def lazy_results(work):
    async def coroutine():
        await asyncio.sleep(0)
        work()

    async def stream():
        yield work()

    class View:
        def __iter__(self):
            yield work()

    class Array:
        def __array__(self):
            work()

    def future():
        done = Future()
        done.set_result(View())
        return done

    return {
        "generator": lambda: (work() for _ in [0]),
        "map": lambda: map(operator.call, [work]),
        "among several results": lambda: (1, View()),
        "in a dict": lambda: {"rows": View()},
        "coroutine": coroutine,
        "stream": stream,
        "view": View,
        "array": Array,
        "future": future,
        "dask": lambda: pytest.importorskip("dask").delayed(work)(),
    }


@pytest.mark.parametrize("kind", lazy_results(None))
def test_a_lazy_result_is_finished_on_the_clock(timed, clock, kind):
    result = lazy_results(lambda: clock.spend(3))[kind]
    assert timed(lambda n: result(), lambda n: n)(5)["seconds"] == 3


def test_a_finished_result_is_not_walked_through(tmp_path):
    class Collection(list):
        def __iter__(self):
            raise AssertionError

    finish(Collection([1] * 9))
    with (tmp_path / "log").open("w") as file:
        finish(file)
    items = iter([1])
    finish((items,) * 100)
    finish((0, (1, items)))  # a linked list
    assert list(items) == [1]
