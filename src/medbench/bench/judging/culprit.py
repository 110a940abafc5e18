"""Which place in the code a refutation names."""

import pandas as pd

from medbench.bench.judging.evidence import Term
from medbench.bench.judging.finding import Culprit, Judged
from medbench.bench.sites import Site

RANKS = {"lines": 0, "bytes": 0, "loops": 1, "calls": 2}  # a count's total comes last


def most_telling(terms: list[Term]) -> list[Term]:
    """Sure ones first, and lines of Python before machine code, which seldom names a line."""

    def rank(term: Term) -> tuple[bool, int, bool, float]:
        return not term.is_sure, RANKS.get(term.tally.witness, 3), not term.site.line, -term.share

    return sorted(terms, key=rank)


def culprit_of(part: Judged, rows: pd.DataFrame) -> Culprit | None:
    located: dict[str, Site] = {}
    for sites in rows.sites.dropna():
        located |= sites.get("located", {})
    term = next((term for term in part.terms if term.tally.witness in RANKS), None)
    if term and term.tally.witness == "loops" and not term.site.line:
        if line := located.get(term.key) or _call_above(term, part.terms):
            return Culprit(term.site._replace(line=line.line, callers=line.callers), term)
    elif term:
        return Culprit(term.site, term)
    if line := located.get(part.evidence.total.measured.nature):
        return Culprit(line, None)
    return term and Culprit(term.site, term)


def _call_above(loop: Term, terms: tuple[Term, ...]) -> Site | None:
    """The innermost of the user's compiled calls that grows too, and is large enough to hold it."""
    calls = [t for t in terms if t.tally.witness == "calls" and t.share >= loop.share / 2]
    return min(calls, key=lambda term: term.site.value).site if calls else None
