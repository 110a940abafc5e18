"""A study fitted to its inputs. Whatever cannot run is refused here, before any work starts."""

from dataclasses import dataclass, replace

from medbench.bench import fingerprints
from medbench.bench.machine import machine, versions
from medbench.bench.problem import Inputs, Problem
from medbench.bench.store.facts import Facts
from medbench.bench.study.contender import Code, Contender
from medbench.bench.study.model import Study
from medbench.errors import InputError


@dataclass(frozen=True)
class Plan:
    study: Study
    inputs: dict[str, Inputs]  # by experiment
    contenders: dict[str, Contender]

    def users_code(self) -> dict[str, Code]:
        """All that runs and is not medbench's own."""
        makers = {f"input {each.name}": each.maker for each in self.inputs.values() if each.maker}
        theirs = {name: each for name, each in self.contenders.items() if not each.is_builtin}
        return theirs | makers

    def facts(self) -> Facts:
        """What a resumed run must share with its first part."""
        code, libraries = {"medbench": fingerprints.own_fingerprint()}, {}
        for name, each in self.users_code().items():
            code[name] = each.fingerprint + fingerprints.command_fingerprint(each)
            libraries.update(fingerprints.library_versions(each))
        by_name = {each.name: each for each in self.inputs.values()}
        return Facts(
            study=self.study.stored(),
            data={name: facts for name, each in by_name.items() if (facts := each.facts())},
            code=code,
            versions=libraries | versions(),
            machine=machine(),
            threads=self.study.threads,
        )


def make_plan(problem: Problem, study: Study) -> Plan:
    study, inputs = problem.fitted(study)
    used = study.contenders()
    study = study.changed(
        algorithms={name: used[name] for name in study.algorithms if name in used}
    )
    contenders = {name: _pinned(name, each) for name, each in used.items()}
    for name, experiment in study.experiments.items():
        if maker := inputs[name].maker:
            inputs[name] = replace(inputs[name], maker=_pinned(inputs[name].name, maker))
        for algorithm in experiment.algorithms:
            try:
                inputs[name].runner(contenders[algorithm]).validate()
            except InputError as error:
                place = f"{algorithm}: " if algorithm in study.algorithms else ""
                raise InputError(f"{place}{error}") from None
    return Plan(study, inputs, contenders)


def _pinned[AnyCode: Code](name: str, code: AnyCode) -> AnyCode:
    """With its folder and its fingerprint as they are now."""
    code = code.model_copy(update={"home": code.home.resolve()})
    for file in code.files:
        if not (code.home / file).is_file():
            raise InputError(f"{name}: there is no file {file}")
    return code.model_copy(update={"fingerprint": fingerprints.fingerprint(code)})
