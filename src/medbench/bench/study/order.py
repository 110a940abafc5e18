"""An order of growth as papers write it, such as O(k(n−k)²), reduced to its terms."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from medbench.bench.schema import Direction
from medbench.errors import InputError

Term = Mapping[str, float]  # the power of each variable, and of each "log variable"
BOUNDS = {"o": (False, True), "θ": (True, True), "theta": (True, True)}
BOUNDS |= {"ω": (True, False), "omega": (True, False)}
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
SPELLINGS: dict[int, int | str] = {
    **str.maketrans("−–·⋅×{[]}$\\", "--***(())  "),
    ord("√"): " sqrt ",
}
FUNCTION = re.compile(r"log(?:_?(?:2|10)(?![\d.])|₂)?|lg|ln|sqrt|max", re.IGNORECASE)
ANYTHING = re.compile(r"\d+\.?\d*|[^\W\d]+|\S")  # a number, the rest of a word, or a sign
LOG = "log "
LONGEST = 200


@dataclass(frozen=True)
class Order:
    text: str
    terms: tuple[Term, ...]
    bounds_below: bool
    bounds_above: bool
    variables: tuple[str, ...]  # in which it is judged
    subtracted: frozenset[str]  # these are dropped, which holds only while they are small

    def degree(self, direction: Direction) -> float:
        return max(sum(term.get(name, 0) for name in direction) for term in self.terms)

    @property
    def directions(self) -> list[Direction]:
        """Each variable, and each pair that the formula keeps apart.

        n + k and nk grow alike in n and alike in k. Only doubling both tells them apart.
        """
        pairs = [
            (u, v)
            for u, v in combinations(self.variables, 2)
            if self.degree((u, v)) < self.degree((u,)) + self.degree((v,))
        ]
        return [*((name,) for name in self.variables), *pairs]

    def value(self, at: Any) -> Any:
        """At a row, or at each row of a frame."""
        return sum(_value(term, at) for term in self.terms)

    def logs(self, direction: Direction, at: Any) -> Any:
        """The logarithmic factors of the term that leads in this direction."""

        def powers(term: Term) -> list[float]:
            return [sum(term.get(prefix + name, 0) for name in direction) for prefix in ("", LOG)]

        leading = max(self.terms, key=powers)
        return _value({key: leading[key] for key in leading if key.startswith(LOG)}, at)


def _value(term: Term, at: Any) -> Any:
    product = 1.0
    for key, power in term.items():
        base = at[key.removeprefix(LOG)] * 1.0
        product = product * (np.log2(1 + base) if key.startswith(LOG) else base) ** power
    return product


def parse(text: str, variables: Sequence[str], judges_size: bool = True) -> Order:
    """The first variable is the size. With `judges_size` it is judged even if it is not named."""
    spelt = re.sub("[⁰¹²³⁴-⁹]+", lambda m: "^" + m[0].translate(SUPERSCRIPTS) + " ", text)
    spelt = re.sub(r"\\(cdot|times)", "*", spelt).replace("**", "^").translate(SPELLINGS)
    head = re.fullmatch(r"\s*(O|Θ|θ|Ω|(?i:theta|omega))\s*(\(.*\))\s*", spelt, re.DOTALL)
    try:
        if not head or len(text) > LONGEST:
            raise InputError("write it like O(nk), O(k(n-k)^2) or Θ(n log n)")
        parser = _Parser(_tokens(head[2], variables), variables)
        terms = parser.sum()
        parser.expect("")
    except InputError as error:
        raise InputError(f"cannot read the order {text[:LONGEST]!r}: {error}") from None
    judged = {name.removeprefix(LOG) for term in terms for name in term}
    if judges_size or not judged:
        judged.add(variables[0])
    return Order(
        text.strip(),
        tuple(terms),
        *BOUNDS[head[1].lower()],
        variables=tuple(name for name in variables if name in judged),
        subtracted=frozenset(parser.subtracted),
    )


def _tokens(text: str, variables: Sequence[str]) -> list[str]:
    """Names need no space between them, as in "nk" or "nlogn", so the longest that fits is taken.

    Letter case matters only where it tells two variables apart.
    """
    tokens = []
    while text := text.lstrip():
        known = [found[0].lower()] if (found := FUNCTION.match(text)) else []
        known += [name for name in variables if text.startswith(name)]
        known += [name for name in variables if text.lower().startswith(name.lower())]
        tokens.append(max(known, key=len) if known else ANYTHING.findall(text)[0])
        text = text[len(tokens[-1]) :]
    return tokens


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

    def __init__(self, tokens: list[str], variables: Sequence[str]) -> None:
        self._tokens, self._variables = ["", *reversed(tokens)], variables
        self.subtracted: set[str] = set()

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
            if sign == "-":
                self.subtracted |= {key.removeprefix(LOG) for term in following for key in term}
            else:
                terms = terms + following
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
        if token in self._variables:
            return [{token: 1}]
        if token[:1].isdecimal():
            return [{}]
        if token == "(":
            terms = self.sum()
            self.expect(")")
            return terms
        if token in ("sqrt", "max"):  # the larger of two is within a constant of their sum
            return _raised(self._atom(), 0.5 if token == "sqrt" else 1)
        if FUNCTION.fullmatch(token):
            power = self._exponent() if self._take("^") else 1
            named = {key for term in self._atom() for key in term}
            logs: list[Term] = [{LOG + name: power} for name in self._variables if name in named]
            return logs or [{}]
        if not token.isidentifier():
            raise InputError(f"{token!r} is out of place" if token else "it ends too soon")
        message = f"unknown symbol {token!r}; an order may use {', '.join(self._variables)} and log"
        if token.lower() in ("i", "t"):  # the usual names for a number of iterations
            message += "; for a bound on each pass, claim a per-pass measure"
        raise InputError(message)
