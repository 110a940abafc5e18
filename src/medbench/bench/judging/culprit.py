"""Which place in the code a refutation names."""

import pandas as pd

from medbench.bench.judging import thresholds
from medbench.bench.judging.evidence import Term
from medbench.bench.judging.finding import Culprit, Judged
from medbench.bench.sites import Site, search_label

RANKS = {"lines": 0, "bytes": 0, "loops": 1, "calls": 2}  # a count's total comes last


def most_telling(terms: list[Term]) -> list[Term]:
    """Sure ones first, and lines of Python before machine code, which seldom names a line."""

    def rank(term: Term) -> tuple[bool, int, bool, float]:
        return not term.is_sure, RANKS.get(term.tally.witness, 3), not term.site.line, -term.share

    return sorted(terms, key=rank)


def culprit_of(part: Judged, rows: pd.DataFrame) -> Culprit | None:
    located: dict[str, Site] = {}
    for sites in rows.by_site.dropna():
        located |= sites.get("located", {})

    def found_for(key: str) -> Site | None:
        return located.get(search_label(key, part.direction, part.degree))

    terms = [term for term in part.terms if term.tally.witness in RANKS]
    if terms and (terms[0].site.line or terms[0].tally.witness != "loops"):
        return Culprit(terms[0].site, terms[0])
    for loop in terms:  # further counts may have put another first since its line was found
        if line := found_for(loop.key) or _call_above(loop, part.terms):
            return Culprit(loop.site._replace(line=line.line, callers=line.callers), loop)
    if part.total_is_steep and (line := found_for(part.evidence.total.measured.nature)):
        return Culprit(line, None)
    return Culprit(terms[0].site, terms[0]) if terms else None


def _call_above(loop: Term, terms: tuple[Term, ...]) -> Site | None:
    """The innermost of the user's compiled calls that grows too, and is large enough to hold it."""
    least = thresholds.CULPRIT_SHARE * loop.share
    calls = [term for term in terms if term.tally.witness == "calls" and term.share >= least]
    return min(calls, key=lambda term: term.site.value).site if calls else None
