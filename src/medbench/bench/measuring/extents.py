"""How large the user's variables are when a call first comes to a certain line."""

import inspect
import sys
from collections.abc import Collection, Iterator, Sized
from contextlib import suppress
from functools import cache
from numbers import Integral

from medbench.bench.measuring.timing import Call
from medbench.bench.measuring.tracing import Place, follow_own_lines, followed_frames, site_at
from medbench.bench.sites import Site


class _Arrived(SystemExit):
    """It passes `except Exception`, and ends a thread quietly."""


def extents_at(call: Call, own_files: Collection[str], site: Site) -> dict[str, int]:
    """By names such as "len(sample) in mine". The call is broken off before the site's work."""
    arrivals: list[dict[str, int]] = []
    callers = set(filter(None, site.callers.split(", ")))

    @cache
    def is_site(place: Place) -> bool:
        here = site_at(place)  # a larger call may come by way of more lines, as by recursion
        return here.line == site.line and callers <= set(here.callers.split(", "))

    def move_to(place: Place | None) -> None:
        if place and is_site(place):
            arrivals.append(_of_the_stack())
            raise _Arrived

    with suppress(_Arrived, Exception):  # the rest of the call may miss a thread's result
        follow_own_lines(call, own_files, move_to, sys.maxsize)
    return arrivals[0] if arrivals else {}


def _of_the_stack() -> dict[str, int]:
    extents: dict[str, int] = {}
    for frame in followed_frames(inspect.currentframe()):
        for variable, value in frame.f_locals.items():
            with suppress(Exception):  # its length is the user's own code
                for name, extent in _extents(variable, value):
                    extents.setdefault(f"{name} in {frame.f_code.co_name}", extent)
    return extents


def _extents(name: str, value: object) -> Iterator[tuple[str, int]]:
    if isinstance(value, Integral):
        yield name, int(value)
    elif isinstance(shape := getattr(value, "shape", None), tuple):
        for axis, length in enumerate(shape):
            yield f"{name}.shape[{axis}]", int(length)
    elif isinstance(value, Sized):
        yield f"len({name})", len(value)
