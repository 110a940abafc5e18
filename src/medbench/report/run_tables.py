"""Which tables a run gets, and those of its verdicts, omissions and changes."""

from collections.abc import Iterator

from medbench.bench.judging.compare import Change
from medbench.bench.judging.finding import Finding
from medbench.bench.judging.grid import largest_shared, omissions, parts, select
from medbench.bench.judging.growth import Growth
from medbench.bench.store.stored_run import Slice, StoredRun
from medbench.bench.study import statistics
from medbench.clustering.study import ClusteringExperiment
from medbench.report import growth_tables, quality_tables, text
from medbench.report.text_table import TextTable


def summaries(run: StoredRun) -> Iterator[TextTable]:
    """The headline tables of each experiment."""
    for name, experiment in run.study.experiments.items():
        rows, is_clustering = run.rows_of(name), isinstance(experiment, ClusteringExperiment)
        if rows.empty or (isinstance(experiment, ClusteringExperiment) and experiment.picture):
            continue
        if name in run.endings:
            yield growth_tables.orders_found(run, name)
        elif is_clustering and rows.noise.nunique() > 1 and rows.ari.notna().any():
            largest = select(rows, n=largest_shared(rows, "n"))
            for _, part in parts(largest, run.schema.other_axes("noise")):
                yield quality_tables.by_noise(name, part)
        else:
            yield from _along_each_variable(run, name)


def _along_each_variable(run: StoredRun, name: str) -> Iterator[TextTable]:
    experiment, (size, *others) = run.study.experiments[name], run.schema.variables
    is_clustering = isinstance(experiment, ClusteringExperiment)
    if isinstance(experiment, ClusteringExperiment):
        is_race = experiment.gap or experiment.silhouette
    else:
        is_race = len(experiment.algorithms) > 1
    sweeps = [part for variable in others for part in run.slices(name, variable) if part.fits]
    if run.rows_of(name)[size].nunique() > 1 or not sweeps:
        for part in run.slices(name, size):
            if part.fits:
                yield growth_tables.growth(run.schema, part)
            if is_race or not part.fits:
                yield _race(run, part, is_clustering)
    for part in sweeps:
        yield growth_tables.growth(run.schema, part)
        if is_clustering and part.rows.cost.notna().any():
            yield quality_tables.costs(part)


def _race(run: StoredRun, part: Slice, is_clustering: bool) -> TextTable:
    """Each algorithm against the first, at the largest size that they all reached."""
    size = run.schema.size
    largest = largest_shared(part.rows, size) or int(part.rows[size].max())
    there = part.rows[part.rows[size] == largest]
    calm = there[there.disturbed != 1].set_index(run.schema.instance_columns)
    first, *others = algorithms = list(there.algorithm.unique())

    def ratio_to_first(algorithm: str) -> str:
        ratios = select(calm, algorithm=algorithm).seconds / select(calm, algorithm=first).seconds
        paired = ratios.dropna().to_numpy()
        return text.interval(*statistics.geometric_mean(paired)) if len(paired) else ""

    medians = there.groupby("algorithm", sort=False).seconds.median()
    columns = {
        "algorithm": algorithms,
        "median time": [*map(text.duration, medians)],
        f"time / {first}'s [95%]": ["", *map(ratio_to_first, others)],
    }
    what = "time"
    if is_clustering:
        what, columns = "time and quality", columns | quality_tables.score_columns(there)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    title = f"{part.name}: {what} at {size} = {largest:,}"
    return TextTable(
        f"{part.name} {'quality' if is_clustering else 'time'}", title, [*columns], rows
    )


def details(run: StoredRun) -> Iterator[TextTable]:
    for name in run.study.experiments:
        for variable in run.schema.variables:
            for part in (part for part in run.slices(name, variable) if part.fits):
                tables = (
                    growth_tables.formulas(run.schema, part),
                    growth_tables.crossing_times(part),
                )
                yield from (table for table in tables if table.rows)


def estimate(finding: Finding) -> str:
    if finding.parts:  # the notes say in which variable
        return "exponent " + text.interval(*finding.interval, 2)
    return text.interval(*finding.interval, 2 if finding.growth else None)


def verdicts(run: StoredRun) -> TextTable:
    rows, notes = [], []
    for name, finding in run.findings.items():
        claim = run.study.claims[name]
        surprise = (
            "" if claim.expected in (None, finding.verdict) else f" (expected {claim.expected})"
        )
        shown = estimate(finding).removeprefix("exponent ")
        rows.append([name, claim.wording, claim.range_text(), shown, finding.verdict + surprise])
        if finding.notes:
            notes.append(f"{name}: {text.sentence(finding.notes)}")
    columns = ["claim", "says", "range", "estimate [interval]", "verdict"]
    return TextTable("verdicts", "Verdicts", columns, rows, notes)


def left_out(run: StoredRun) -> TextTable:
    omitted = omissions(run.grid, run.schema.size)
    rows = [
        [
            f"{each.experiment}: {each.algorithm}",
            " to ".join(f"{n:,}" for n in sorted({each.smallest, each.largest})),
            f"{each.trials:,}",
            each.status,
            each.reason,
        ]
        for each in omitted.itertuples()
    ]
    note = "A size at which any replicate failed is left out of every fit and figure."
    columns = ["algorithm", run.schema.size, "trials", "status", "reason"]
    return TextTable(
        "left out", "Left out", columns, rows, [note] if (omitted.status != "ok").any() else []
    )


def timings(fits: dict[str | None, Growth], x: str, y: str, notes: list[str]) -> TextTable:
    rows = [
        [group or "", text.exponent(fit), fit.formula(x), "; ".join(fit.notes)]
        for group, fit in fits.items()
    ]
    columns = ["curve", "exponent [bounds]", "fitted formula", "notes"]
    return TextTable("fits", f"Growth of {y} in {x}", columns, rows, notes)


def changes(found: list[Change], notes: list[str]) -> TextTable:
    rows = [
        [
            f"{each.experiment}: {each.algorithm}",
            each.measure,
            text.interval(*each.interval, 3),
            each.outcome,
        ]
        for each in found
    ]
    columns = ["algorithm", "measure", "estimate [interval]", "outcome"]
    return TextTable("changes", "Changes, paired by instance", columns, rows, notes)
