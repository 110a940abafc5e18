"""Find the user's line of Python behind a cost that outgrows a claim, or none if that is unsure.

A line's excess is its cost in the larger cell, less what the claim allows from the smaller one.
Whatever keeps to the claim cancels out, however large it is.
"""

from collections.abc import Callable
from functools import cache

from medbench.bench.judging import thresholds
from medbench.bench.sites import Search, Site

Pair = tuple[dict[str, Site], dict[str, Site]]  # in the smaller cell, and in the larger


def line_of_total(search: Search, costs: Pair) -> Site | None:
    smaller, larger = costs
    if not larger:
        return None
    key = max(larger, key=lambda key: _excess(search, costs, key))
    if key not in smaller or larger[key].share <= thresholds.CULPRIT_SHARE:
        return None
    # Noise gives any line a small excess, so this one must outgrow the claim by the margin.
    is_clear = larger[key].value > 2**thresholds.MARGIN * search.allowed * smaller[key].value
    return larger[key] if is_clear else None


def line_of_loop(
    search: Search, count: Callable[[set[str]], tuple[Pair, dict[str, Site]]]
) -> Site | None:
    """By halves. `count` leaves out some lines, and gives the loops and all the lines that ran."""
    loops, lines = count(set())
    whole = _excess(search, loops, search.key)

    @cache
    def without(*keys: str) -> Pair:
        return count(set(keys))[0]

    def excess_of(*keys: str) -> float:
        smaller, larger = (
            _value(search.key, everything) - _value(search.key, rest)
            for everything, rest in zip(loops, without(*keys), strict=True)
        )
        # Leaving a line out has a cost of its own, which must not pass for negative work.
        return larger - search.allowed * max(smaller, 0)

    suspects, theirs = list(reversed(lines)), whole  # the first to run are mostly preparation
    if whole <= 0 or not suspects:
        return None
    while len(suspects) > 1:
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        part = excess_of(*first)
        suspects, theirs = (first, part) if part > theirs / 2 else (second, theirs - part)
    (suspect,) = suspects
    # What is left may belong to no line, as in a thread of native code. And leaving out nothing
    # must change nothing, which fails for code that is random or remembers its input.
    theirs = excess_of(suspect)
    if theirs <= thresholds.CULPRIT_SHARE * whole:
        return None
    again = _excess(search, without(), search.key)
    is_steady = abs(whole - again) < thresholds.CULPRIT_SHARE * theirs
    # If too little is left for the excess to be elsewhere, it need only be there again.
    is_alone = _value(search.key, without(suspect)[1]) < thresholds.CULPRIT_SHARE * again
    return lines[suspect] if is_steady or is_alone else None


def _excess(search: Search, sites: Pair, key: str) -> float:
    return _value(key, sites[1]) - search.allowed * _value(key, sites[0])


def _value(key: str, sites: dict[str, Site]) -> float:
    return sites[key].value if key in sites else 0
