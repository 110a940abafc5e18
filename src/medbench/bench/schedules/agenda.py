"""What the claims on an experiment with automatic sizes still need to have measured."""

from medbench.bench.judging.evidence import WITNESSES
from medbench.bench.judging.finding import Finding, Judged
from medbench.bench.judging.grid import grid_of
from medbench.bench.judging.verdicts import judge_case
from medbench.bench.plan import Plan
from medbench.bench.schedules.ladders import Ladder
from medbench.bench.schedules.measured_cells import PROBES, Probe
from medbench.bench.schema import Direction, Row
from medbench.bench.store.log import frame_of
from medbench.bench.study.claim import Claim


class Agenda:
    """An algorithm with no claim on it is measured in every way, for as long as there is time."""

    def __init__(self, plan: Plan, name: str, rows: list[Row]) -> None:
        """`rows` grows as the experiment runs."""
        self._study, self._contenders, self._rows = plan.study, plan.contenders, rows
        self._experiment, self._size = plan.study.experiments[name], plan.study.row_schema.size
        self._open = {
            algorithm: [
                claim
                for claim in plan.study.claims_on(name)
                if algorithm == claim.baseline or (name, algorithm) in plan.study.subjects(claim)
            ]
            for algorithm in self._experiment.algorithms
        }
        self._unclaimed = {algorithm for algorithm, claims in self._open.items() if not claims}
        self._findings: dict[tuple[str, int], tuple[int, Finding]] = {}

    @property
    def is_done(self) -> bool:
        return not any(map(self.is_open, self._open))

    def is_open(self, algorithm: str) -> bool:
        return algorithm in self._unclaimed or bool(self._open[algorithm])

    def open_orders(self) -> list[tuple[str, Claim]]:
        """Only an order can be settled early. Any other claim gains from the whole budget."""
        return [(name, claim) for name in self._open for claim in self._open[name] if claim.formula]

    def settle(self, algorithm: str, claim: Claim) -> None:
        self._open[algorithm].remove(claim)

    def finding(self, algorithm: str, claim: Claim) -> Finding:
        rows = [row for row in self._rows if row["algorithm"] == algorithm]
        key = algorithm, id(claim)
        if key not in self._findings or self._findings[key][0] != len(rows):
            grid = grid_of(self._study.row_schema, frame_of(self._study, rows))
            self._findings[key] = len(rows), judge_case(claim, self._study, algorithm, grid)
        return self._findings[key][1]

    def is_noise_in_the_way(self, algorithm: str) -> bool:
        """Whether replicates could help. Where a verdict lacks power, only larger sizes can."""
        if algorithm in self._unclaimed or not all(each.formula for each in self._open[algorithm]):
            return True
        findings = (self.finding(algorithm, claim) for claim in self._open[algorithm])
        return any(f.unseen or "unsteady" in [part.ground for part in f.parts] for f in findings)

    def is_in_doubt(self, ladder: Ladder, probe: Probe) -> bool:
        """Whether a site that the probe counts keeps a claim open along the ladder."""
        claims = (claim for claim in self._open[ladder.algorithm] if claim.formula)
        parts = (part for claim in claims for part in self.finding(ladder.algorithm, claim).parts)
        return any(part.direction == ladder.direction and _doubts(probe, part) for part in parts)

    def can_take(self, algorithm: str, probe: Probe) -> bool:
        contender, experiment = self._contenders[algorithm], self._experiment
        is_traceable = not (contender.is_builtin or contender.is_command)
        return {
            "time": True,
            "memory": experiment.memory,
            "bytes": experiment.memory and is_traceable,
            "lines": is_traceable,
            "loops": bool(experiment.instructions) and not contender.is_builtin,
        }[probe]

    def directions(self, algorithm: str, probe: Probe, all_claimed: bool) -> list[Direction]:
        """Along which the probe could settle something, or else all that the claims name."""
        if not self.can_take(algorithm, probe):
            return []
        size: Direction = (self._size,)
        swept: list[Direction] = [(name,) for name in self._experiment.sweep or []]
        if algorithm in self._unclaimed:
            return [size, *swept]
        directions = []
        for claim in (each for each in self._open[algorithm] if _serves(probe, each)):
            if all_claimed or not claim.formula:
                directions += [size, *swept, *claim.directions]
                continue
            finding = self.finding(algorithm, claim)
            directions += [part.direction for part in finding.parts if _could_settle(probe, part)]
            if probe in ("time", "memory") or claim.measure == "instructions":  # totals come first
                directions += finding.unseen if finding.parts else claim.directions
        return list(dict.fromkeys(directions))


def _doubts(probe: Probe, part: Judged) -> bool:
    counted_by = (PROBES.get(term.tally.witness) for term in part.terms)
    return part.verdict == "inconclusive" and probe in counted_by


def _could_settle(probe: Probe, part: Judged) -> bool:
    if part.verdict != "inconclusive":
        return False
    if probe in ("time", "memory") or _doubts(probe, part):
        return True
    if probe == "loops":
        return not part.evidence.has_counted_the_work
    return probe == "bytes" and not part.evidence.has_counted(probe)  # lines give no power


def _serves(probe: Probe, claim: Claim) -> bool:
    if probe in ("time", "memory"):
        return (probe == "memory") == (claim.measure == "peak_bytes")
    is_witness = bool(claim.formula) and probe in WITNESSES.get(claim.measure, ())
    return is_witness or (probe == "loops" and claim.measure == "instructions")
