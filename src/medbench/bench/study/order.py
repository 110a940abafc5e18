"""An order of growth, as a sum of terms, and the directions in which code could break it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from medbench.bench.schema import Direction, Schema

Product = Mapping[str, float]  # the power of each variable, and of each "log variable"
LOG = "log "
STEEPEST = 3  # doublings of one variable in a step; more leave too few steps to measure
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


@dataclass(frozen=True)
class Order:
    text: str
    terms: tuple[Product, ...]
    bounds_below: bool
    bounds_above: bool
    variables: tuple[str, ...]  # in which it is judged
    subtracted: frozenset[str]  # these are dropped, which holds only while they are small
    schema: Schema

    @property
    def understood(self) -> str:
        """Such as "O(n²k)", for "O(k(n-k)^2)"."""
        sign = "Ω" if not self.bounds_above else "Θ" if self.bounds_below else "O"
        return f"{sign}({' + '.join(_written(term, self.schema.variables) for term in self.terms)})"

    def degree(self, direction: Direction) -> float:
        return max(sum(term.get(name, 0) for name in direction) for term in self.terms)

    @property
    def within_size(self) -> list[str]:
        """The variables that cannot exceed the size, as k cannot exceed n, if that is judged."""
        if self.schema.size not in self.variables:
            return []
        return [name for name in self.variables if self.schema.axes[name].is_within_size]

    @property
    def directions(self) -> list[Direction]:
        """A sum of powers that keeps to it along these does so wherever the variables grow.

        They are each variable alone, and each pair where two terms are equal: n + k² and nk agree
        in n alone and at k = n, but not at k = √n. A lower bound can also fail between any two
        variables, as nd does for n + d. k grows only with n, since k² is within O(nk). Last,
        all grow together, for code that changes its method in n once another variable is large.
        """
        found: list[Direction] = [(name,) for name in self.variables]
        for u, v in combinations(self.variables, 2):
            found += self._crossings(u, v)
            between = (u, u, v) if v in self.within_size else (u, v)
            apart = max(between.count(name) * self.degree((name,)) for name in between)
            if self.bounds_below and self.degree(between) > apart:
                found.append(between)
        found.append(self.variables)
        return list(dict.fromkeys(filter(self._is_possible, map(self._with_size, found))))

    def stand_ins(self, direction: Direction) -> list[Direction]:
        """Its variables one at a time, if they will do where no sizes lie along it."""
        alone = [(name,) for name in direction]
        is_product = self.degree(direction) == sum(map(self.degree, alone))
        return list(dict.fromkeys(alone)) if is_product and len(direction) > 1 else []

    def _crossings(self, u: str, v: str) -> Iterator[Direction]:
        for one, other in combinations(self.terms, 2):
            in_u, in_v = (one.get(name, 0) - other.get(name, 0) for name in (u, v))
            if in_u * in_v < 0:
                pace = Fraction(min(abs(in_u), abs(in_v)) / max(abs(in_u), abs(in_v)))
                pace = max(pace, Fraction(1, STEEPEST)).limit_denominator(STEEPEST)
                slow, fast = pace.as_integer_ratio()
                of_u, of_v = (slow, fast) if abs(in_u) > abs(in_v) else (fast, slow)
                yield (u,) * of_u + (v,) * of_v

    def _with_size(self, direction: Direction) -> Direction:
        size = self.schema.size
        if size in direction:
            return direction
        return (size,) * max(map(direction.count, self.within_size), default=0) + direction

    def _is_possible(self, direction: Direction) -> bool:
        """Some variables are kept below the size, and cannot outgrow it."""
        of_size = direction.count(self.schema.size)
        kept_below = (name for name in direction if self.schema.axes[name].times_below_size)
        return not of_size or all(direction.count(name) <= of_size for name in kept_below)

    def value(self, at: Any) -> Any:
        """At a row, or at each row of a frame."""
        nothing = 0.0 * at[self.schema.size]
        return sum((_value(term, at) for term in self.terms), nothing)

    def powers(self, at: Any) -> float:
        """Its value at a row, without its logarithms."""
        plain = ({key: term[key] for key in term if not key.startswith(LOG)} for term in self.terms)
        return sum(_value(term, at) for term in plain)

    def logs(self, direction: Direction, at: Any) -> Any:
        """The logarithmic factors of the term that leads in this direction."""

        def powers(term: Product) -> list[float]:
            return [sum(term.get(prefix + name, 0) for name in direction) for prefix in ("", LOG)]

        leading = max(self.terms, key=powers)
        return _value({key: leading[key] for key in leading if key.startswith(LOG)}, at)


def _value(term: Product, at: Any) -> Any:
    product = 1.0
    for key, power in term.items():
        base = at[key.removeprefix(LOG)] * 1.0
        product = product * (np.log2(1 + base) if key.startswith(LOG) else base) ** power
    return product


def _written(term: Product, variables: list[str]) -> str:
    def product(sign: int) -> list[str]:
        factors = []
        for key in (*variables, *(LOG + name for name in variables)):
            if (power := sign * term.get(key, 0)) > 0:
                raised = _raised(power)
                is_log = key.startswith(LOG)
                factors.append(f"log{raised} {key.removeprefix(LOG)}" if is_log else key + raised)
        return factors

    def joined(factors: list[str]) -> str:
        are_letters = all(len(factor.rstrip(SUPERSCRIPTS)) == 1 for factor in factors)
        return ("" if are_letters else " ").join(factors)

    above, below = joined(product(1)) or "1", product(-1)
    if not below:
        return above
    return f"{above}/{below[0]}" if len(below) == 1 else f"{above}/({joined(below)})"


def _raised(power: float) -> str:
    if power == 1:
        return ""
    return SUPERSCRIPTS[int(power)] if power in range(10) else f"^{power:.3g}"
