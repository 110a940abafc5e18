"""An order of growth as papers write it, such as O(k(n−k)²), reduced to its terms."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from medbench.bench.schema import VARIABLES
from medbench.errors import InputError

Term = Mapping[str, float]  # the power of each variable, and of each "log variable"
Direction = tuple[str, ...]  # variables that double together
BOUNDS = {"o": (False, True), "θ": (True, True), "theta": (True, True)}
BOUNDS |= {"ω": (True, False), "omega": (True, False)}
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
SPELLINGS: dict[int, int | str] = {
    **str.maketrans("−–·⋅×{[]}$\\", "--***(())  "),
    ord("√"): " sqrt ",
}
TOKEN = re.compile(r"log(?:_?(?:2|10)(?![\d.])|₂)?|lg|ln|sqrt|max|\d+\.?\d*|\S")
LONGEST = 200


@dataclass(frozen=True)
class Order:
    text: str
    terms: tuple[Term, ...]
    bounds_below: bool
    bounds_above: bool
    subtracts: bool  # what is subtracted is dropped, which holds only while it is small

    def degree(self, direction: Direction) -> float:
        return max(sum(term.get(name, 0) for name in direction) for term in self.terms)

    @property
    def has_logs(self) -> bool:
        return any(name not in VARIABLES for term in self.terms for name in term)

    @property
    def directions(self) -> list[Direction]:
        """Each variable, and each pair that the formula keeps apart.

        n + k and nk grow alike in n and alike in k. Only doubling both tells them apart.
        """
        named = {name.removeprefix("log ") for term in self.terms for name in term}
        variables = [name for name in VARIABLES if name in named] or ["n"]
        pairs = [
            (u, v)
            for u, v in combinations(variables, 2)
            if self.degree((u, v)) < self.degree((u,)) + self.degree((v,))
        ]
        return [*((name,) for name in variables), *pairs]

    def value(self, at: Any) -> Any:
        """At a row, or at each row of a frame."""
        return sum(_value(term, at) for term in self.terms)

    def logs(self, direction: Direction, at: Any) -> Any:
        """The logarithmic factors of the term that leads in this direction."""
        leading = max(
            self.terms,
            key=lambda term: [
                sum(term.get(prefix + name, 0) for name in direction) for prefix in ("", "log ")
            ],
        )
        return _value({key: leading[key] for key in leading if key not in VARIABLES}, at)


def _value(term: Term, at: Any) -> Any:
    product = 1.0
    for key, power in term.items():
        base = at[key.removeprefix("log ")] * 1.0
        product = product * (base if key in VARIABLES else np.log2(1 + base)) ** power
    return product


def parse(text: str) -> Order:
    spelt = re.sub("[⁰¹²³⁴-⁹]+", lambda m: "^" + m[0].translate(SUPERSCRIPTS) + " ", text)
    spelt = re.sub(r"\\(cdot|times)", "*", spelt).replace("**", "^").translate(SPELLINGS)
    head = re.fullmatch(r"\s*(O|Θ|θ|Ω|(?i:theta|omega))\s*(\(.*\))\s*", spelt, re.DOTALL)
    try:
        if not head or len(text) > LONGEST:
            raise InputError("write it like O(nk), O(k(n-k)^2) or Θ(n log n)")
        parser = _Parser(TOKEN.findall(head[2].lower()))
        terms = parser.sum()
        parser.expect("")
    except InputError as error:
        raise InputError(f"cannot read the order {text[:LONGEST]!r}: {error}") from None
    return Order(text.strip(), tuple(terms), *BOUNDS[head[1].lower()], parser.subtracts)


def _times(left: list[Term], right: list[Term]) -> list[Term]:
    products: list[Term] = []
    for one in left:
        for other in right:
            powers: Any = Counter(one)
            powers.update(other)
            if (term := {key: power for key, power in powers.items() if power}) not in products:
                products.append(term)
    return products


def _raised(terms: list[Term], power: float) -> list[Term]:
    """(a + b)^p is within a constant of a^p + b^p."""
    if power < 0 and len(terms) > 1:
        raise InputError("it cannot divide by a sum")
    return [{key: power * own for key, own in term.items()} for term in terms]


class _Parser:
    """Recursive descent. Each rule gives a sum of terms, with constant factors dropped."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = ["", *reversed(tokens)]
        self.subtracts = False

    def _take(self, *choices: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in choices else None

    def expect(self, token: str) -> None:
        if self._take(token) is None:
            raise InputError(
                f"{self._tokens[-1]!r} is out of place"
                if self._tokens[-1]
                else "a bracket is not closed"
            )

    def sum(self) -> list[Term]:
        terms = self._product()
        while sign := self._take("+", "-", ","):
            following = self._product()
            self.subtracts |= sign == "-" and any(following)
            terms = terms if sign == "-" else terms + following
        return terms

    def _product(self) -> list[Term]:
        terms = self._power()
        while self._tokens[-1] not in ("+", "-", ",", ")", ""):
            divides = self._take("*", "/") == "/"
            terms = _times(terms, _raised(self._power(), -1 if divides else 1))
        return terms

    def _power(self) -> list[Term]:
        base = self._atom()
        return _raised(base, self._exponent()) if self._take("^") else base

    def _exponent(self) -> float:
        bracketed = self._take("(")
        power = self._number()
        if bracketed:
            power /= self._number() if self._take("/") else 1
            self.expect(")")
        return power

    def _number(self) -> float:
        if not self._tokens[-1][:1].isdecimal() or not 0 < float(self._tokens[-1]) <= 100:
            raise InputError("an exponent must be a number above 0, up to 100")
        return float(self._tokens.pop())

    def _atom(self) -> list[Term]:
        token = self._tokens.pop()
        if token in VARIABLES:
            return [{token: 1}]
        if token[:1].isdecimal():
            return [{}]
        if token == "(":
            terms = self.sum()
            self.expect(")")
            return terms
        if token in ("sqrt", "max"):  # the larger of two is within a constant of their sum
            return _raised(self._atom(), 0.5 if token == "sqrt" else 1)
        if token.startswith(("log", "lg", "ln")):
            power = self._exponent() if self._take("^") else 1
            named = {key for term in self._atom() for key in term}
            logs: list[Term] = [{f"log {name}": power} for name in VARIABLES if name in named]
            return logs or [{}]
        if not token.isalpha():
            raise InputError(f"{token!r} is out of place" if token else "it ends too soon")
        hint = "; for a bound on each pass, claim a per-pass measure" if token in "it" else ""
        raise InputError(
            f"unknown symbol {token!r}; an order may use {', '.join(VARIABLES)} and log{hint}"
        )
