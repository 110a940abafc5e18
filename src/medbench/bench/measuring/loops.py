"""Read Callgrind's dumps as sites.

Whatever runs n² times is inside a loop or a recursion that runs n² times. So the sites are the
instructions that jump backwards or call their own function, a few in a hundred of them all.
A whole function is a site too, since work moves from one copy of a loop to another as
the size grows.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from medbench.bench.sites import Site, Sites

TURN = 16  # instructions of a whole function that count as one turn of a loop
INSTALLED = ("/usr/", "/lib", "/opt/", f"{sys.base_prefix}/", f"{sys.prefix}/")


class _Function:
    """Each table is by the address of an instruction."""

    def __init__(self) -> None:
        self.runs: Counter[int] = Counter()
        self.called: Counter[int] = Counter()  # instructions in the functions that it calls
        self.loop_starts: dict[int, int] = {}
        self.sources: dict[int, tuple[str, str]] = {}  # the file and the line, for jumps and calls


def read_dumps(dumps: Iterable[bytes]) -> tuple[int, Sites]:
    """The instructions in all, and the sites."""
    functions: dict[tuple[str, str], _Function] = defaultdict(_Function)
    for dump in dumps:
        _add(dump.decode(errors="replace"), functions)
    total = sum(function.runs.total() for function in functions.values())
    sites: Sites = {"loops": {}, "calls": {}}
    for (binary, name), function in functions.items():
        file = "compiled code" if binary == "???" else Path(binary).name
        under = f"{'an unnamed function' if name.startswith('0x') else name} in {file}"
        weights = _loop_weights(function)
        for address, (source, number) in function.sources.items():
            key, line = f"{file}:{address:x}", ""
            if _is_users(binary) and _is_users(source):
                line = f"{Path(source).name}:{number} in {name}"
            if address in weights:
                share = min(1, weights[address] / total)
                sites["loops"][key] = Site(
                    function.runs[address], share, line, "", "" if line else under
                )
            elif line and (called := function.called[address]):
                sites["calls"][key] = Site(called, min(1, called / total), line)
        if (instructions := function.runs.total()) >= TURN:
            sites["loops"][f"{file}:{name}"] = Site(
                instructions // TURN, instructions / total, under=under
            )
    return total, sites


def _add(dump: str, functions: dict[tuple[str, str], _Function]) -> None:
    """The format is in Valgrind's manual. A jump or a call is followed by its own address."""
    binary = source = name = callee = "???"
    function, lines = _Function(), iter(dump.splitlines())
    for line in lines:
        if line.startswith("0x"):
            address, _, runs = line.split()
            function.runs[int(address, 16)] += int(runs)
            continue
        kind, _, rest = line.partition("=")
        if kind in ("jump", "jcnd"):
            address, number = next(lines).split()
            start, end = int(rest.split()[1], 16), int(address, 16)
            if start <= end:
                function.loop_starts[end] = min(start, function.loop_starts.get(end, end))
                function.sources[end] = source, number
        elif kind == "calls":
            address, number, *cost = next(lines).split()
            end = int(address, 16)
            function.sources[end] = source, number
            if callee == name:
                function.loop_starts[end] = 0
            elif cost:
                function.called[end] += int(cost[0])
        elif kind == "fn":
            name = _without_depth(rest)
            function = functions[binary, name]
        elif kind == "cfn":
            callee = _without_depth(rest)
        elif kind in ("fl", "fi", "fe"):
            source = rest
        elif kind == "ob":
            binary = rest


def _without_depth(name: str) -> str:
    """Callgrind marks a function that is entered while it is running."""
    return name.removesuffix("'2")


def _loop_weights(function: _Function) -> dict[int, float]:
    """The instructions in each loop and in its calls, without the repeats of inner loops."""
    if not function.loop_starts:
        return {}
    addresses = np.array(sorted(function.runs))
    runs = np.array([function.runs[address] for address in addresses.tolist()], float)
    called = np.array([function.called.get(address, 0) for address in addresses.tolist()], float)
    each_time = 1 + called / runs.clip(min=1)
    weights = {}
    for end, start in function.loop_starts.items():
        if own_runs := function.runs[end]:
            body = slice(addresses.searchsorted(start), addresses.searchsorted(end, "right"))
            # What runs far less often lies between by chance, as in an interpreter's great loop.
            in_loop = np.where(2 * runs[body] >= own_runs, np.minimum(runs[body], own_runs), 0)
            weights[end] = float(in_loop @ each_time[body])
    return weights


@cache
def _is_users(path: str) -> bool:
    is_installed = path.startswith(INSTALLED) or "site-packages" in Path(path).parts
    return not is_installed and Path(path).is_file()
