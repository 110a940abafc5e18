"""Read an order of growth as papers write it, such as O(k(n−k)²). What is ambiguous is refused."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from medbench.bench.schema import Schema
from medbench.bench.study.order import LOG, SUPERSCRIPTS, Order, Product
from medbench.errors import InputError

BOUNDS = {"o": (False, True), "θ": (True, True), "theta": (True, True)}
BOUNDS |= {"ω": (True, False), "omega": (True, False)}
DIGITS = str.maketrans(SUPERSCRIPTS, "0123456789")
SPELLINGS: dict[int, int | str] = {
    **str.maketrans("−–·⋅×{[]}$\\", "--***(())  "),
    ord("√"): " sqrt ",
}
FUNCTION = re.compile(r"log(?:_?(?:2|10)(?![\d.])|₂)?|lg|ln|sqrt|max", re.IGNORECASE)
ANYTHING = re.compile(r"\d+\.?\d*|[^\W\d]+|\S")  # a number, the rest of a word, or a sign
LONGEST = 200
HIGHEST_DEGREE = 20  # of a term; a size of 10⁸ to a higher power is near the end of floating point


class _Token(NamedTuple):
    text: str
    is_joined: bool = False  # no space comes before it


def parse(text: str, schema: Schema, judges_size: bool = True) -> Order:
    """With `judges_size` the size is judged even if it is not named."""
    variables = schema.variables
    spelt = re.sub(f"[{SUPERSCRIPTS}]+", lambda found: f"^{found[0].translate(DIGITS)} ", text)
    spelt = re.sub(r"\\(cdot|times)", "*", spelt).replace("**", "^").translate(SPELLINGS)
    head = re.fullmatch(r"\s*(O|Θ|θ|Ω|(?i:theta|omega))\s*(\(.*\))\s*", spelt, re.DOTALL)
    try:
        if not head or len(text) > LONGEST:
            raise InputError("write it like O(nk), O(k(n-k)^2) or Θ(n log n)")
        parser = _Parser(_tokens(head[2], variables), variables)
        terms = parser.sum()
        parser.expect("")
        if max(sum(map(abs, term.values())) for term in terms) > HIGHEST_DEGREE:
            raise InputError(f"the powers in a term may add up to {HIGHEST_DEGREE} at most")
    except InputError as error:
        raise InputError(f"cannot read the order {text[:LONGEST]!r}: {error}") from None
    judged = {name.removeprefix(LOG) for term in terms for name in term}
    if judges_size or not judged:
        judged.add(schema.size)
    return Order(
        text.strip(),
        tuple(terms),
        *BOUNDS[head[1].lower()],
        variables=tuple(name for name in variables if name in judged),
        subtracted=frozenset(parser.subtracted),
        schema=schema,
    )


def _tokens(text: str, variables: Sequence[str]) -> list[_Token]:
    """Names need no space between them, as in "nk" or "nlogn", so the longest that fits is taken.

    Letter case matters only where it tells two variables apart.
    """
    tokens = []
    while rest := text.lstrip():
        known = [found[0].lower()] if (found := FUNCTION.match(rest)) else []
        known += [name for name in variables if rest.startswith(name)]
        known += [name for name in variables if rest.lower().startswith(name.lower())]
        word = max(known, key=len) if known else ANYTHING.findall(rest)[0]
        tokens.append(_Token(word, is_joined=rest == text))
        text = rest[len(word) :]
    return tokens


def _times(left: list[Product], right: list[Product]) -> list[Product]:
    products: list[Product] = []
    for one in left:
        for other in right:
            powers: Any = Counter(one)
            powers.update(other)
            if (term := {key: power for key, power in powers.items() if power}) not in products:
                products.append(term)
    return products


def _raised(terms: list[Product], power: float) -> list[Product]:
    """(a + b)^p is within a constant of a^p + b^p."""
    if power < 0 and len(terms) > 1:
        raise InputError("it cannot divide by a sum")
    return [{key: power * own for key, own in term.items()} for term in terms]


class _Parser:
    """Recursive descent. Each rule gives a sum of terms, with constant factors dropped."""

    def __init__(self, tokens: list[_Token], variables: Sequence[str]) -> None:
        self._tokens, self._variables = [_Token(""), *reversed(tokens)], variables
        self.subtracted: set[str] = set()

    @property
    def _next(self) -> str:
        return self._tokens[-1].text

    @property
    def _variable_is_joined(self) -> bool:
        return self._tokens[-1].is_joined and self._next in self._variables

    def _take(self, *choices: str) -> str | None:
        return self._tokens.pop().text if self._next in choices else None

    def expect(self, token: str) -> None:
        if self._take(token) is None:
            raise InputError(
                f"{self._next!r} is out of place" if self._next else "a bracket is not closed"
            )

    def sum(self, *further_signs: str) -> list[Product]:
        terms, size = self._product(), self._variables[0]
        while sign := self._take("+", "-", *further_signs):
            following = self._product()
            if sign == "-":
                if max(t.get(size, 0) for t in following) > max(t.get(size, 0) for t in terms):
                    raise InputError("what it subtracts outgrows the rest")
                self.subtracted |= {key.removeprefix(LOG) for term in following for key in term}
            else:
                terms += [term for term in following if term not in terms]
        return terms

    def _product(self) -> list[Product]:
        terms = self._power()
        while self._next not in ("+", "-", ",", ")", ""):
            sign = self._take("*", "/")
            if not sign and self._next[0].isdecimal():
                raise InputError(f"write ^{self._next} for a power, or *{self._next} for a factor")
            terms = _times(terms, _raised(self._power(), -1 if sign == "/" else 1))
            if sign == "/" and self._variable_is_joined:
                raise InputError("put brackets round what it divides by")
        return terms

    def _power(self) -> list[Product]:
        """Text from a PDF loses its raised digits, so "n2" is n²."""
        base = self._atom()
        is_raised = self._tokens[-1].is_joined and self._next[0].isdecimal()
        return _raised(base, self._exponent()) if is_raised or self._take("^") else base

    def _exponent(self) -> float:
        bracketed = self._take("(")
        power = self._number()
        if bracketed:
            power /= self._number() if self._take("/") else 1
            self.expect(")")
        elif (
            self._next == "/"
            and (below := self._tokens[-2].text).isdecimal()
            and power != int(below)
        ):
            raise InputError(
                f"write ^({power:g}/{below}) for that power, or leave out the constant /{below}"
            )
        return power

    def _number(self) -> float:
        if not self._next[:1].isdecimal() or not 0 < float(self._next) <= HIGHEST_DEGREE:
            raise InputError(f"an exponent must be a number above 0, up to {HIGHEST_DEGREE}")
        return float(self._tokens.pop().text)

    def _logarithm(self) -> list[Product]:
        """In "log nk" the space shows that it is of both. In "lognk" nothing does."""
        power = self._exponent() if self._take("^") else 1
        if self._next == "(":
            argument = self._atom()
        else:
            is_set_off, argument = not self._tokens[-1].is_joined, self._power()
            while self._variable_is_joined:
                if not is_set_off:
                    raise InputError("put brackets round what the logarithm is of")
                argument = _times(argument, self._power())
        named = {key for term in argument for key in term}
        logs: list[Product] = [{LOG + name: power} for name in self._variables if name in named]
        return logs or [{}]

    def _atom(self) -> list[Product]:
        token = self._tokens.pop().text
        if token in self._variables:
            return [{token: 1}]
        if token[:1].isdecimal():
            return [{}]
        if token == "(":
            terms = self.sum()
            self.expect(")")
            return terms
        if token == "max":  # the larger of two is within a constant of their sum
            self.expect("(")
            terms = self.sum(",")
            self.expect(")")
            return terms
        if token == "sqrt":
            is_bracketed, argument = self._next == "(", self._atom()
            if not is_bracketed and self._variable_is_joined:
                raise InputError("put brackets round what the root is of")
            return _raised(argument, 0.5)
        if FUNCTION.fullmatch(token):
            return self._logarithm()
        if not token.isidentifier():
            raise InputError(f"{token!r} is out of place" if token else "it ends too soon")
        message = f"unknown symbol {token!r}; an order may use {', '.join(self._variables)} and log"
        if token.lower() in ("i", "t"):  # the usual names for a number of iterations
            message += "; for a bound on each pass, claim a per-pass measure"
        raise InputError(message)
