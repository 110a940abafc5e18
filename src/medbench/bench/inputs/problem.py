"""How a study with `input` is read and fitted."""

from pathlib import Path
from typing import Any

from medbench.bench.inputs.made_inputs import MadeInputs
from medbench.bench.inputs.maker import describe, describe_code
from medbench.bench.inputs.study import FIRST_LEVEL, InputExperiment, InputStudy
from medbench.bench.judging.fits import LEADING_COLUMNS, TRAILING_COLUMNS
from medbench.bench.loading import PYTHON_NAME, STUDY_FLAGS
from medbench.bench.measuring.runner import ContenderFault
from medbench.bench.problem import Inputs, Problem
from medbench.bench.schema import COMMON_MEASURES, Schema
from medbench.bench.store.log import LOGGED, table_columns
from medbench.bench.study.base import Content
from medbench.bench.study.contender import Code, name_of, target_fields
from medbench.bench.study.sizing import AUTOMATIC
from medbench.bench.workers.failures import loading_error, loading_seconds
from medbench.bench.workers.supervisor import Worker
from medbench.errors import InputError

RESERVED = frozenset(  # a variable is a column of the CSV files, a key of its experiment and a flag
    [
        *table_columns(Schema({}, COMMON_MEASURES)),
        *LOGGED,
        *LEADING_COLUMNS,
        *TRAILING_COLUMNS,
        *InputExperiment.model_fields,
        *STUDY_FLAGS,
        *("at", "data", "experiments", "self"),
    ]
)


class InputProblem(Problem):
    study_type = InputStudy

    def __init__(self) -> None:
        self._described: dict[tuple[str, Path], Content] = {}

    def declare(self, content: Content, experiment: Content, home: Path) -> None:
        """The maker's signature gives the variables."""
        maker = experiment.get("input")
        if maker is None:
            raise InputError("if one experiment of a study has an input, each must have one")
        if isinstance(maker, Path):  # from a flag, and so relative to the current folder
            maker, home = str(maker), Path()
        if isinstance(maker, str):
            if (maker, home) not in self._described:
                self._described[maker, home] = _described(maker, home, experiment.get("budget"))
            experiment["input"] = self._described[maker, home]
        elif callable(maker):
            experiment["input"] = _described_object(maker)
        elif not (isinstance(maker, dict) and "variables" in maker):
            raise InputError("input is a function that makes one, or its name: file.py:name")

    def fitted(self, study: InputStudy) -> tuple[InputStudy, dict[str, Inputs]]:
        experiments, inputs = {}, dict[str, Inputs]()
        for name, experiment in study.experiments.items():
            maker = experiment.input
            if not experiment.algorithms:
                raise InputError("an input needs a function to call on it, or a command")
            for direction in study.directions(name):
                if absent := sorted(set(direction) - set(maker.variables)):
                    raise InputError(f"experiment {name}: {maker.name} has no {absent[0]}")
            levels = dict.fromkeys(maker.required, FIRST_LEVEL) | maker.defaults
            held = {
                variable: [levels[variable]]
                for variable in maker.variables[1:]
                if variable in levels and experiment.given(variable) is None
            }
            experiments[name] = experiment.model_copy(update=study.defaults_for(name) | held)
            inputs[name] = MadeInputs(name=maker.name, maker=maker)
        return study.changed(experiments=experiments), inputs


def _described(name: str, home: Path, budget: object) -> Content:
    """It is imported in a worker, since importing it may print, hang or crash."""
    if not PYTHON_NAME.fullmatch(name):
        raise InputError(
            f"an input is the function that makes it, written file.py:name, not {name!r}"
        )
    code, worker = Code(target=name, home=home.resolve()), Worker({})
    try:
        reply = worker.ask(
            "inspect",
            *(describe_code, code, RESERVED),
            within=loading_seconds(budget),
            most_bytes=AUTOMATIC.most_bytes,
        )
    finally:
        worker.stop()
    if reply.failure:
        raise loading_error(f"the input {name}", reply.failure, code.home)
    return {"target": name, "home": home} | reply.values


def _described_object(maker: Any) -> Content:
    try:
        return target_fields(maker) | describe(maker, RESERVED)
    except (ContenderFault, ValueError) as error:
        raise InputError(f"cannot use the input {name_of(maker)}: {error}") from None
