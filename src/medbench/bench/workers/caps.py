"""Find a variable of the user's that grows with the input and then stops, such as a sample."""

from itertools import pairwise
from typing import NamedTuple


class Cap(NamedTuple):
    name: str
    extent: int
    shows_at: int  # the place of the first cell in which it is no larger than in the one before


def last_cap(extents: list[dict[str, int]]) -> Cap | None:
    """`extents` are those of cells that double. One rise could be a switch, so it takes two."""
    caps = []
    for name in extents[-1] if extents else ():
        values = [cell.get(name, 0) for cell in extents]
        top = values.index(values[-1])
        has_grown = top >= 2 and all(a < b for a, b in pairwise(values[: top + 1]))
        if has_grown and set(values[top + 1 :]) == {values[top]}:
            caps.append(Cap(name, values[top], top + 1))
    return max(caps, key=lambda cap: cap.shows_at, default=None)
