"""The sizes of the user's variables at a line, and the caps that they show."""

import inspect
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from medbench.bench.measuring.extents import extents_at
from medbench.bench.sites import Site
from medbench.bench.workers.caps import Cap, last_cap


def place(function, text):
    lines, first = inspect.getsourcelines(function)
    number = first + next(at for at, line in enumerate(lines) if text in line)
    return f"test_extents.py:{number} in {function.__name__}"


def test_a_call_is_broken_off_where_the_culprit_calls_its_helper():
    done = []

    def helper(points):
        done.append(len(points))

    def call():
        data, unrelated = np.zeros((50, 3)), 7
        helper(data)
        for _ in range(min(len(data), 30)):
            try:
                helper(data[:20].tolist())
            except Exception:
                done.append(unrelated)

    extents = extents_at(call, [], Site(0, 0, place(helper, "append"), place(call, "tolist")))
    assert done == [50]
    assert extents["`len(points)` in helper"] == extents["`data[:20].shape[0]` in call"] == 20
    assert extents["`data.shape[1]` in call"] == 3
    assert extents["`min(len(data), 30)` in call"] == 30
    assert 7 not in extents.values()


def test_an_attribute_is_read_and_the_work_is_left_undone():
    model, done = SimpleNamespace(sample=[1, 2, 3]), []

    def call():
        return min(model.sample, key=done.append).real

    assert extents_at(call, [], Site(0, 0, place(call, "min")))["`len(model.sample)` in call"] == 3
    assert not done


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_call_that_waits_for_the_thread_that_was_broken_off_is_left_behind():
    has_worked = threading.Event()

    def work(sample):
        sorted(sample)
        has_worked.set()

    def call():
        threading.Thread(target=work, args=["abc"]).start()
        has_worked.wait()

    extents = extents_at(call, [], Site(0, 0, place(work, "sorted")))
    has_worked.set()
    assert extents == {"`len(sample)` in work": 3}


def test_a_call_that_needs_its_own_thread_is_made_there():
    with closing(sqlite3.connect(":memory:")) as database:

        def call():
            sample = database.execute("values (1), (2)").fetchall()
            return sorted(sample)

        extents = extents_at(call, [], Site(0, 0, place(call, "sorted")))
    assert extents == {"`len(sample)` in call": 2}


def test_code_with_no_source_has_all_its_variables_read():
    names = {}
    exec(compile("def call():\n    most = 5\n    pass", "cell.py", "exec"), names)
    extents = extents_at(names["call"], ["cell.py"], Site(0, 0, "cell.py:3 in call"))
    assert extents == {"`most` in call": 5}


def test_a_line_that_is_never_reached_has_no_extents():
    assert extents_at(lambda: 1 / 0, [], Site(0, 0, "mine.py:1 in mine")) == {}


@pytest.mark.parametrize(
    ("values", "cap"),
    [
        ([100, 200, 300, 300, 300], Cap("m", 300, 3)),
        ([100, 200, 400, 800], None),
        ([300, 300, 300, 300], None),  # a cap below these sizes, which were measured
        ([0, 0, 1, 1], None),  # a switch
        ([0, 1, 1, 1], None),
        ([3, 9, 5, 5], None),  # chance
        ([1, 2, 5, 9, 5], None),
        ([], None),
    ],
)
def test_a_cap_is_a_steady_rise_that_ends(values, cap):
    assert last_cap([{"m": value} for value in values]) == cap


def test_the_cap_that_shows_last_is_the_one_to_pass():
    extents = [{"block": min(n, 4), "sample": min(n, 10)} for n in (1, 2, 4, 8, 16, 32)]
    assert last_cap(extents) == Cap("sample", 10, 5)
