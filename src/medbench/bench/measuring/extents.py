"""How large the things are that a line of the user's works on, when a call first comes to it."""

import ast
import inspect
import linecache
import sys
from collections.abc import Collection, Iterator, Sized
from contextlib import suppress
from functools import cache
from numbers import Integral
from queue import SimpleQueue
from threading import Thread
from types import FrameType

from medbench.bench.measuring.timing import Call
from medbench.bench.measuring.tracing import Place, follow_own_lines, followed_frames, site_at
from medbench.bench.sites import Site

UNWINDING = 0.02  # seconds for a call to end; it may wait for ever on a thread that was broken off


def extents_at(call: Call, own_files: Collection[str], site: Site) -> dict[str, int]:
    """By names such as "`len(sample)` in mine". The call is broken off before the site's work."""
    found: SimpleQueue[dict[str, int] | None] = SimpleQueue()
    callers = set(filter(None, site.callers.split(", ")))

    @cache
    def is_site(place: Place) -> bool:
        here = site_at(place)  # a larger call may come by way of more lines, as by recursion
        return here.line == site.line and callers <= set(here.callers.split(", "))

    def move_to(place: Place | None) -> None:
        if place and is_site(place):
            found.put(_of_the_stack())
            raise SystemExit  # it passes `except Exception`, and ends a thread quietly

    def run() -> None:
        try:
            follow_own_lines(call, own_files, move_to, sys.maxsize)
        except BaseException:
            found.put(None)
        else:
            found.put({})

    (thread := Thread(target=run, daemon=True)).start()
    if (extents := found.get()) is None:  # it may need the main thread, as for a signal's handler
        run()
        extents = found.get()
    thread.join(UNWINDING)
    return extents or {}


def _of_the_stack() -> dict[str, int]:
    extents: dict[str, int] = {}
    for frame in followed_frames(inspect.currentframe()):
        for operand in _operands(frame):
            with suppress(Exception):  # it may not be defined yet
                value = eval(operand, frame.f_globals, frame.f_locals)
                for name, extent in _extents(operand, value):
                    extents.setdefault(f"`{name}` in {frame.f_code.co_name}", extent)
    return extents


def _operands(frame: FrameType) -> list[str]:
    """Of its statement and the heads of those around it. With no source, any variable may be."""
    if not (source := "".join(linecache.getlines(frame.f_code.co_filename))):
        return list(frame.f_locals)
    parts = (
        part
        for node in _statements(source)
        if node.lineno <= frame.f_lineno <= (node.end_lineno or 0)
        for part in ast.iter_child_nodes(node)
        if isinstance(part, ast.expr)
    )
    return [ast.unparse(node) for part in parts for node in ast.walk(part) if _is_operand(node)]


@cache
def _statements(source: str) -> list[ast.stmt]:
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt))
    return [node for node in nodes if not isinstance(node, ast.FunctionDef | ast.ClassDef)]


def _is_operand(node: ast.AST) -> bool:
    """Such as `self.points[:500]` or `min(n, 500)`. An index is run, as it may draw the sample."""
    match node:
        case ast.Attribute(whole) | ast.Subscript(whole):
            return _is_operand(whole)
        case ast.Call(ast.Name("len" | "min"), arguments, []):
            return all(isinstance(each, ast.Constant) or _is_operand(each) for each in arguments)
    return isinstance(node, ast.Name)


def _extents(name: str, value: object) -> Iterator[tuple[str, int]]:
    if isinstance(value, Integral):
        yield name, int(value)
    elif isinstance(shape := getattr(value, "shape", None), tuple):
        for axis, length in enumerate(shape):
            yield f"{name}.shape[{axis}]", int(length)
    elif isinstance(value, Sized):
        yield f"len({name})", len(value)
