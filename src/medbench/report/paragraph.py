"""A verdict on an order as one paragraph, to be pasted into a review or an issue."""

from medbench.bench.store.stored_run import StoredRun


def heading(run: StoredRun, name: str) -> str:
    """Such as "time O(nk): refuted"."""
    return f"{name} {run.study.claims[name].order}: {run.findings[name].verdict}"


def paragraph(run: StoredRun, name: str) -> str:
    claim, notes = run.study.claims[name], run.findings[name].notes
    subjects = list(run.study.subjects(claim))
    algorithms = " and ".join(dict.fromkeys(algorithm for _, algorithm in subjects))
    experiments = [run.study.experiments[each] for each, _ in subjects]
    inputs = " and ".join(dict.fromkeys(each.inputs_text() for each in experiments))
    machines = " and ".join(
        dict.fromkeys(
            f"{each.get('cpu')} ({each.get('cores')} cores, {each.get('system')})"
            for each in run.facts.workers or [run.facts.machine]
        )
    )
    versions = run.facts.versions
    software = f"medbench {versions.get('medbench')} and Python {versions.get('python')}"
    setting = f"measured for {algorithms} ({inputs}) with {software}, on {machines}"
    sentences = [note[:1].upper() + note[1:] for note in (*notes, setting)]
    return ". ".join([heading(run, name), *sentences]) + "."
