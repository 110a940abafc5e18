"""The optimal medoids, by branch and bound on the Lagrangian bound, with HiGHS for the rest.

Opening a candidate, or serving a point from one, raises the bound by a known amount. Whatever
raises it to the best cost so far cannot be part of anything better, and is discarded. What is
left is dense at small k, which suits branching, and sparse at large k, which suits HiGHS.
"""

from time import monotonic
from typing import NamedTuple

import numpy as np

from medbench.clustering.algorithms import fasterpam
from medbench.clustering.algorithms.bound import Ascent, best_allowed
from medbench.clustering.algorithms.k_median_model import solve_model
from medbench.clustering.algorithms.result import Clustering
from medbench.clustering.kernels.nearest import assign
from medbench.clustering.kernels.rows import DistanceRows
from medbench.clustering.kernels.work import Work

PROVED = 1e-9  # a cost within this share of the bound is optimal
STARTS = 5
ROUND = 25  # steps between discardings
PAIRS_A_SECOND = 20_000  # in a model that HiGHS can take in; it looks at no clock meanwhile


class Node(NamedTuple):
    candidates: np.ndarray
    groups: np.ndarray  # as for `Ascent`
    prices: np.ndarray


def solve(
    rows: DistanceRows, k: int, rng: np.random.Generator, work: Work, time_limit: float = np.inf
) -> Clustering:
    """`converged` is true only when the result is proved optimal."""
    with work.passes:
        search = BranchAndBound(
            rows, k, rng, work, monotonic() + time_limit - work.distances.seconds
        )
        is_proved = search.run()
        labels, _ = assign(rows, search.medoids, work)
    return Clustering(
        labels=labels, medoids=search.medoids, iterations=search.nodes, converged=is_proved
    )


class BranchAndBound:
    def __init__(
        self, rows: DistanceRows, k: int, rng: np.random.Generator, work: Work, deadline: float
    ) -> None:
        self._rows, self._k, self._rng, self._work, self._deadline = rows, k, rng, work, deadline
        self._is_whole = all((row == np.rint(row)).all() for row in rows.values)
        self.medoids, self._cost, self.nodes = np.arange(k), np.inf, 0

    def run(self) -> bool:
        n, k = self._rows.n, self._k
        for start in range(STARTS):
            if not start or self._left > 0:
                self._consider(self._rng.choice(n, k, replace=False), polish=True)
        prices = assign(self._rows, self.medoids, self._work)[1].astype(float)
        if not (
            root := self._tightened(Node(np.arange(n), np.zeros(n, int), prices), is_root=True)
        ):
            return True
        if self._left <= 0:
            return False
        pairs = self._assignments(root).sum()
        waiting, allowed = self._branches(root), (pairs / 200) ** 2  # HiGHS's time grows about so
        while (
            waiting
            and self._left > 0
            and (self.nodes < allowed or pairs > PAIRS_A_SECOND * self._left)
        ):
            if ascent := self._tightened(waiting.pop()):
                waiting += self._branches(ascent)
        return not waiting or (self._left > 0 and self._by_highs(root))

    @property
    def _left(self) -> float:
        return self._deadline - monotonic()

    @property
    def _cutoff(self) -> float:
        """Anything better than the best so far costs less than this."""
        cutoff = self._cost * (1 - PROVED)
        # With whole distances, a better cost is lower by at least 1.
        return min(cutoff, self._cost - 0.999) if self._is_whole else cutoff

    def _consider(self, medoids: np.ndarray, polish: bool) -> None:
        if polish:
            search = fasterpam.Search(medoids, self._rows.values[medoids], self._rows.n, 1000)
            while search.goes_on and self._left > 0:
                search.try_candidates(self._rows, 0, self._work)
        if (cost := assign(self._rows, medoids, self._work)[1].sum(dtype=float)) < self._cost:
            self.medoids, self._cost = medoids, cost

    def _tightened(self, node: Node, is_root: bool = False) -> Ascent | None:
        """None once the node is known to hold nothing better."""
        self.nodes += 1
        # A branch starts from its parent's prices, which a full step would throw away.
        length, rounds = (1.0, 120) if is_root else (0.3, 20)
        ascent = Ascent(self._rows, self._k, *node, self._work, length)
        for number in range(rounds):
            if self._cost == 0:
                return None
            gains = all(
                self._left > 0 and ascent.step(self._cost) and ascent.bound < self._cutoff
                for _ in range(ROUND)
            )
            if self._left <= 0:
                return ascent
            self._consider(ascent.candidates[ascent.chosen], polish=is_root and number % 4 == 3)
            if ascent.bound >= self._cutoff:
                return None
            ascent.keep(self._floors(ascent) < self._cutoff)
            if len(ascent.candidates) == self._k:
                self._consider(ascent.candidates, polish=False)
                return None
            if not gains:
                break
        return ascent

    def _floors(self, ascent: Ascent) -> np.ndarray:
        """For each candidate, a bound on any solution that opens it."""
        savings, groups = ascent.savings(slice(None), ascent.best_prices), ascent.groups
        chosen = best_allowed((-savings).argsort(kind="stable"), groups, self._k)
        # It would displace the weakest medoid that no group needs, or the one of its own group.
        needed = groups.max()
        displaced = np.full(needed + 1, savings[chosen[needed:]].min(initial=np.inf))
        np.minimum.at(displaced, groups[chosen[:needed]], savings[chosen[:needed]])
        return ascent.bound + np.maximum(displaced[groups] - savings, 0)

    def _assignments(self, ascent: Ascent) -> np.ndarray:
        """For each candidate, the points that it could serve in a better solution."""
        slack = self._cutoff - self._floors(ascent)
        return np.array(
            [
                self._rows.values[i] - ascent.best_prices < left
                for i, left in zip(ascent.candidates, slack, strict=True)
            ]
        )

    def _branches(self, ascent: Ascent) -> list[Node]:
        """With no medoid near the most doubtful candidate, and with one.

        Closing that candidate alone would achieve little, since a neighbour would stand in for it.
        """
        candidates, groups, popularity = ascent.candidates, ascent.groups, ascent.popularity
        is_settled = (groups > 0) & (np.bincount(groups)[groups] == 1)
        place = np.where(is_settled, np.inf, np.abs(popularity - 0.5)).argmin()
        peers = np.flatnonzero(groups == groups[place])
        peers = peers[
            self._rows.values[candidates[place], candidates[peers]].argsort(kind="stable")
        ]
        near = peers[
            : np.clip(popularity[peers].cumsum().searchsorted(0.7), 1, max(1, len(peers) - 1))
        ]
        # A medoid in part of a group satisfies the whole of it.
        opened = np.where(groups == groups[place], 0, groups)
        opened[near] = groups[place] or groups.max() + 1
        closed = Node(np.delete(candidates, near), np.delete(groups, near), ascent.best_prices)
        branches = [closed] if len(closed.candidates) >= self._k else []
        return [*branches, Node(candidates, opened, ascent.best_prices)]

    def _by_highs(self, root: Ascent) -> bool:
        if not (allowed := self._assignments(root)).any(axis=0).all():
            return True  # some point has nowhere to go
        matrix = self._rows.values[root.candidates].astype(float)
        solution = solve_model(
            matrix,
            self._k,
            is_integral=True,
            allowed=allowed,
            good_cost=self._cost,
            time_limit=max(self._left, 1e-3),
        )
        if len(solution.opened):
            self._consider(root.candidates[solution.opened > 0.5], polish=False)
        return solution.optimal
