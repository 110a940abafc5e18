"""Follow a call from line to line of Python, in the threads that it starts too."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from medbench.bench.measuring.timing import Call
from medbench.bench.sites import Site
from medbench.bench.study.contender import OUR_FILES, STANDARD_LIBRARY, is_users_file

OUTERMOST_FACTOR = 4  # more of its lines are followed, since all later work hangs on them
CodeLine = tuple[CodeType, int]
Tracer = Any  # a function for sys.settrace, or None


class Scope:
    """A function, as it is reached through certain lines of the user's own."""

    def __init__(self, code: CodeType, callers: tuple[CodeLine, ...], is_own: bool) -> None:
        self.code, self.callers, self.is_own = code, callers, is_own

    def own_lines(self, number: int) -> tuple[CodeLine, ...]:
        """The outermost first. Recursion adds none, so that a place is the same at any depth."""
        line = self.code, number
        if not self.is_own:
            return self.callers
        if line in self.callers:
            return self.callers[: self.callers.index(line) + 1]
        return (*self.callers, line)


Place = tuple[Scope, int]  # with the number of a line
Visit = Callable[[Place | None], None]


def follow(call: Call, own_files: Collection[str], on_line: Visit, on_return: Visit | None) -> None:
    """Through every line, the libraries' too. `own_files` are the user's, wherever they are.

    `on_return` gets the place that a function returns to, or None if that is outside the call.
    """

    def tracer_for(scope: Scope) -> Tracer:
        def trace(frame: FrameType, event: str, _: object) -> Tracer:
            if event == "line":
                on_line((scope, frame.f_lineno))
            elif on_return and event == "return":
                on_return(_caller(frame))
            return trace

        return trace

    _trace(call, own_files, tracer_for, into_libraries=True)


def follow_own_lines(call: Call, own_files: Collection[str], move_to: Visit, most: int) -> None:
    """Through the user's lines alone, so that a library's work is the line's that asked for it.

    A function that has run the `most` lines is let go at its own pace, and its place is None.
    """
    runs: Counter[Scope] = Counter()

    def is_followed(scope: Scope) -> bool:
        return runs[scope] < (most if scope.callers else OUTERMOST_FACTOR * most)

    def tracer_for(scope: Scope) -> Tracer:
        def trace(frame: FrameType, event: str, _: object) -> Tracer:
            if event == "line":
                runs[scope] += 1
                frame.f_trace_lines = is_followed(scope)
                move_to((scope, frame.f_lineno) if frame.f_trace_lines else None)
            elif event == "return":
                caller = _caller(frame)
                move_to(caller if caller and is_followed(caller[0]) else None)
            return trace

        return trace

    _trace(call, own_files, tracer_for, into_libraries=False)


def _trace(
    call: Call,
    own_files: Collection[str],
    tracer_for: Callable[[Scope], Tracer],
    into_libraries: bool,
) -> None:
    tracers: dict[tuple[CodeType, tuple[CodeLine, ...]], Tracer] = {}
    ownership: dict[str, bool] = {}

    def on_call(frame: FrameType, *_: object) -> Tracer:
        code = frame.f_code
        file = code.co_filename
        if file not in ownership:
            ownership[file] = file in own_files or is_users_file(file)
        if not ownership[file] and (not into_libraries or file.startswith(OUR_FILES)):
            return None
        caller = _caller(frame)
        key = code, caller[0].own_lines(caller[1]) if caller else ()
        if key not in tracers:
            scope = Scope(*key, ownership[file])
            tracers[key] = tracer_for(scope)
            tracers[key].scope = scope  # for the functions that it calls
        return tracers[key]

    earlier, earlier_in_threads = sys.gettrace(), threading.gettrace()
    threading.settrace(on_call)
    sys.settrace(on_call)
    try:
        call()
    finally:
        sys.settrace(earlier)
        threading.settrace(earlier_in_threads)


def followed_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """From this one outwards."""
    while frame:
        if hasattr(frame.f_trace, "scope"):
            yield frame
        frame = frame.f_back


def _caller(frame: FrameType) -> Place | None:
    """The nearest one that is being followed."""
    while frame := frame.f_back:  # type: ignore[assignment]
        if scope := getattr(frame.f_trace, "scope", None):
            return scope, frame.f_lineno
    return None


def site_at(place: Place) -> Site:
    """Its names alone, with no cost."""
    scope, number = place
    own = list(dict.fromkeys(_name(it, is_own=True) for it in reversed(scope.own_lines(number))))
    under = "" if scope.is_own else _name((scope.code, number), is_own=False)
    return Site(0, 0, "".join(own[:1]), ", ".join(own[1:]), under)


def key_of(site: Site) -> str:
    return f"{site.under}|{site.line}|{site.callers}"


def _name(line: CodeLine, is_own: bool) -> str:
    """A library's file is named with its package. A lambda or a generator is its function's."""
    code, number = line
    path = Path(code.co_filename)
    file = path.name
    if "site-packages" in path.parts:
        file = path.as_posix().rpartition("site-packages/")[2]
    elif not is_own and path.is_relative_to(STANDARD_LIBRARY):
        file = path.relative_to(STANDARD_LIBRARY).as_posix()
    functions = [name for name in code.co_qualname.split(".") if not name.startswith("<")]
    return f"{file}:{number} in {functions[-1] if functions else code.co_name}"


def sites_of(values: Mapping[Place, float], total: float) -> dict[str, Site]:
    sites: dict[str, Site] = {}
    for place, value in list(values.items()):  # a thread may still be adding to them
        if value > 0 and total > 0:
            key = key_of(site := site_at(place))
            if key in sites:  # a generator expression shares its line
                value += sites[key].value
            sites[key] = site._replace(value=value, share=min(1, value / total))
    return sites
