"""How a program of known order is declared, and the helpers that several of them share.

A line that ends in `# culprit` is one that a refutation may rightly name.
"""

import numpy as np


def known(true=None, false=None, measure="time", **more):
    """Claims that follow from the code. `more` may give its `input` maker, or a `command`.

    A program that `needs` certain releases is run with those installed.
    """

    def register(program):
        program.known = {"true": true, "false": false, "measure": measure, **more}
        return program

    return register


def labels(data, k):
    return np.arange(len(data)) % k


def spin(count):
    total = 0
    for i in range(count):  # culprit
        total += i  # culprit


def all_pairs(x):
    strips = range(0, len(x), 8)
    return sum(float(np.abs(x[i : i + 8, None] - x).sum()) for i in strips)  # culprit


def nearest(data, centres):
    distances = [((data - centre) ** 2).sum(axis=1) for centre in centres]  # culprit
    return np.stack(distances).argmin(axis=0)  # culprit
