"""An experiment's conditions in words, for the report."""

from medbench.bench.store.stored_run import StoredRun
from medbench.bench.study.claim import Claim


def conditions(run: StoredRun, claim: Claim) -> str:
    """Those that a claim was judged under."""
    names = [name for name in run.study.experiments_of(claim) if name in run.study.experiments]
    return "; and ".join(_conditions_in(run, claim, name) for name in names)


def _conditions_in(run: StoredRun, claim: Claim, name: str) -> str:
    experiment, schema = run.study.experiments[name], run.schema
    algorithm = claim.algorithm[0] if claim.algorithm and len(claim.algorithm) == 1 else ""
    words = [experiment.inputs_text()]
    for axis in schema.axes:
        if axis in claim.where:
            levels = [claim.where[axis]]
        elif axis == schema.size:
            levels = list(experiment.sizes_of(algorithm))
        else:
            levels = experiment.levels(schema.axes[axis])
        if name in run.endings and (axis == schema.size or axis in claim.swept):
            words.append(f"automatic {axis}")
        elif levels:
            words.append(f"{axis} = {levels[0]}" + (f" to {levels[-1]}" if levels[1:] else ""))
    return ", ".join(words)


def inputs(run: StoredRun, name: str) -> str:
    """With what was read from a file, or a generator's parameters."""
    experiment = run.study.experiments[name]
    data = experiment.given("data")
    read = run.facts.data.get(data)
    detail = read.read if read else dict(run.study).get("data", {}).get(data)
    return f"{experiment.inputs_text()} ({detail})" if detail else experiment.inputs_text()


def grid(run: StoredRun, name: str) -> str:
    experiment, size = run.study.experiments[name], run.schema.size
    words = []
    for axis, declared in run.schema.axes.items():
        if levels := experiment.levels(declared):
            words.append(f"{axis} = {levels if isinstance(levels, str) else _listed(levels)}")
    for algorithm, sizes in experiment.more_sizes.items():
        words.append(f"{algorithm} also at {size} = {_listed(sizes)}")
    if experiment.budget:
        words += [
            f"a budget of {experiment.budget:g} s",
            f"up to {experiment.replicates} replicates",
        ]
    else:
        words.append(f"{experiment.replicates} replicates")
    return "; ".join(words)


def _listed(levels: list[int]) -> str:
    return ", ".join(map(str, levels))
