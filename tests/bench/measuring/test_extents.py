"""The sizes of the user's variables at a line, and the caps that they show."""

import inspect
import threading

import numpy as np
import pytest

from medbench.bench.measuring.extents import extents_at
from medbench.bench.sites import Site
from medbench.bench.workers.caps import Cap, last_cap


def place(function, text):
    lines, first = inspect.getsourcelines(function)
    number = first + next(at for at, line in enumerate(lines) if text in line)
    return f"test_extents.py:{number} in {function.__name__}"


class Unsized:
    def __len__(self):
        raise TypeError


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_a_call_is_broken_off_where_the_culprit_calls_its_helper(in_a_thread):
    done = []

    def helper(points):
        done.append(len(points))

    def work():
        data, most, odd = np.zeros((50, 3)), 20, Unsized()
        helper(data)
        try:
            helper([odd] * most)
        except Exception:
            done.append("swallowed")

    def call():
        thread = threading.Thread(target=work)
        thread.start(), thread.join()
        raise KeyError("the thread left no result")

    site = Site(0, 0, place(helper, "append"), place(work, "[odd]"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threading, "excepthook", threading.__excepthook__)  # pytest's is not quiet
        extents = extents_at(call if in_a_thread else work, [], site)
    assert done == [50]
    assert extents["len(points) in helper"] == extents["most in work"] == 20
    assert (extents["data.shape[0] in work"], extents["data.shape[1] in work"]) == (50, 3)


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
