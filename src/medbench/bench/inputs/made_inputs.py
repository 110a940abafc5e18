"""The inputs of an experiment that has a maker."""

from dataclasses import dataclass

from medbench.bench.inputs.runners import InputCommandRunner, InputFunctionRunner
from medbench.bench.inputs.study import Maker
from medbench.bench.measuring.runner import Runner
from medbench.bench.problem import Inputs, seed_of
from medbench.bench.schema import Trial
from medbench.bench.study.contender import Contender


@dataclass(frozen=True, kw_only=True)
class MadeInputs(Inputs):
    maker: Maker

    def runner(self, contender: Contender) -> Runner:
        kind = InputCommandRunner if contender.is_command else InputFunctionRunner
        return kind(contender, self.maker, self.maker.variables)

    def seeds(self, study_seed: int, trial: Trial) -> tuple[int, int]:
        parts = study_seed, sorted(trial.at.items()), trial.replicate
        return seed_of(*parts), seed_of(*parts, "start")
