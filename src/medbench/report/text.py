"""Numbers as people read them, and users' words kept as plain text."""

import math
import re
from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING

from medbench.files import encodable

if TYPE_CHECKING:  # the command imports this module at start-up
    from medbench.bench.judging.growth import Growth


def plain(text: object) -> str:
    """One line, with nothing that a terminal would act on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", encodable(str(text)))


def unique_slugs(names: list[str]) -> list[str]:
    """Short file names, no two alike."""
    slugs: dict[str, None] = {}
    for name in names:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:80] or "untitled"
        choices = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        slugs[next(slug for slug in choices if slug not in slugs)] = None
    return list(slugs)


def sentence(parts: Iterable[str]) -> str:
    joined = "; ".join(parts)
    return joined and f"{joined}."


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    text = f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:z.{digits}g}"
    return text.replace("-", "−")


def interval(estimate: float, low: float, high: float, decimals: int | None = None) -> str:
    def shown(value: float) -> str:
        if decimals is None or not math.isfinite(value):
            return number(value)
        return f"{value:z.{decimals}f}".replace("-", "−")

    return "" if math.isnan(estimate) else f"{shown(estimate)} [{shown(low)}, {shown(high)}]"


def exponent(growth: Growth) -> str:
    return interval(growth.exponent, growth.low, growth.high, 2)


def duration(seconds: float) -> str:
    return _in_units(seconds, {"h": 3600, "min": 60, "s": 1, "ms": 1e-3, "µs": 1e-6})


def size(amount: float) -> str:
    return _in_units(amount, {"TB": 1e12, "GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1})


def percent_at_most(share: float) -> str:
    """Rounded up, since it is a bound."""
    return "" if math.isnan(share) else f"{math.ceil(round(1e4 * share, 4)) / 100:.2f}%"


def _in_units(value: float, units: dict[str, float]) -> str:
    unit = next((unit for unit, scale in units.items() if value >= scale), list(units)[-1])
    return "" if math.isnan(value) else f"{number(value / units[unit])} {unit}"
