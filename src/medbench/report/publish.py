"""Write a run's figures, tables and self-contained report."""

import base64
import io
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from medbench import files
from medbench.bench.judging.grid import parts
from medbench.bench.store.stored_run import StoredRun
from medbench.clustering.study import ClusteringExperiment, ClusteringStudy
from medbench.report import growth_figures, method_text, quality_figures, run_tables, text
from medbench.report.claim_figure import claim_figure
from medbench.report.paragraph import paragraph
from medbench.report.style import COLOURS, SETTINGS, Looks, Picture, looks_for
from medbench.report.three_panels import three_panels


def publish(run: StoredRun, extension: str) -> Path:
    folder, study = run.folder, run.study
    looks = looks_for(study.contenders())
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        leading_panels = [
            p for name, spec in study.figures.items() if (p := three_panels(name, spec, run, looks))
        ]
        pictures, evidence = (
            list(filter(None, _pictures(run, looks))),
            dict(_evidence(run, looks)),
        )
        every = [
            *(picture for panels in leading_panels for picture in panels),
            *pictures,
            *evidence.values(),
        ]
        for name, picture in zip(text.unique_slugs([p.name for p in every]), every, strict=True):
            png = _rendered(picture.figure, "png")
            content = png if extension == "png" else _rendered(picture.figure, extension)
            files.write_inside(folder / "figures" / f"{name}.{extension}", content)
            picture.image = base64.b64encode(png).decode()
    summaries, details = (
        list(run_tables.summaries(run)),
        list(run_tables.details(run)),
    )
    left_out = run_tables.left_out(run)
    written = [t for t in (run_tables.verdicts(run), *summaries, *details, left_out) if t.rows]
    for name, table in zip(text.unique_slugs([t.name for t in written]), written, strict=True):
        files.write_inside(folder / "tables" / f"{name}.md", table.markdown())
        files.write_inside(folder / "tables" / f"{name}.tex", table.latex())
    of_orders = [name for name, claim in study.claims.items() if claim.formula]
    environment = Environment(loader=PackageLoader("medbench.report", "."), autoescape=True)
    page = environment.get_template("report.html").render(
        study=study,
        facts=run.facts,
        findings=run.findings,
        tally=Counter(finding.verdict for finding in run.findings.values()),
        counts=run.grid.status.value_counts(),
        is_unfinished=not run.is_finished,
        leading_panels=leading_panels,
        lead=None if leading_panels or of_orders else next(iter(pictures), None),
        summarised={} if leading_panels else {name: paragraph(run, name) for name in of_orders},
        pictures=pictures,
        evidence=evidence,
        summaries=summaries,
        details=details,
        left_out=left_out,
        estimate=run_tables.estimate,
        run=run,
        describe=method_text,
        is_clustering=isinstance(study, ClusteringStudy),
    )
    files.write(folder / "report.html", page)
    return folder / "report.html"


def _evidence(run: StoredRun, looks: Looks) -> Iterator[tuple[str, Picture]]:
    for name, claim in run.study.claims.items():
        _, algorithm = next(run.study.subjects(claim), ("", ""))
        colour = looks.get(algorithm, {}).get("color", COLOURS[0])
        if figure := claim_figure(claim, run.findings[name], colour):
            caption = f"{claim.wording}: {run.findings[name].verdict}."
            yield name, Picture(f"claim {name}", caption, figure)


def _pictures(run: StoredRun, looks: Looks) -> Iterator[Picture | None]:
    for name, experiment in run.study.experiments.items():
        is_audit = name in run.endings and len(experiment.algorithms) == 1
        is_shown = is_audit and any(claim.formula for claim in run.study.claims_on(name))  # there
        for variable in run.schema.variables:
            for part in () if is_shown else run.slices(name, variable):
                yield from growth_figures.along(run.schema, part, looks, name in run.endings)
        if isinstance(experiment, ClusteringExperiment):
            yield from _quality_pictures(run, name, experiment, looks)


def _quality_pictures(
    run: StoredRun, name: str, experiment: ClusteringExperiment, looks: Looks
) -> Iterator[Picture | None]:
    for variable in run.schema.variables:
        for part in run.slices(name, variable):
            if variable != "n":
                yield quality_figures.quality_along(part, looks)
            elif part.rows.gap.notna().any():
                yield quality_figures.time_against_gap(part, experiment.algorithms, looks)
    scored = run.rows_of(name).dropna(subset="ari")
    for setting, levels in parts(scored, run.schema.other_axes("noise")):
        if levels.noise.nunique() > 1:
            yield quality_figures.by_noise(", ".join(filter(None, [name, setting])), levels, looks)
    if experiment.picture:
        own = run.logged[(run.logged.experiment == name) & run.logged.labels.notna()]
        kept = [row.dropna().to_dict() for _, row in own.iterrows()]
        yield quality_figures.restarts(name, experiment.picture, kept, looks)


def _rendered(figure: Figure, extension: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=extension, dpi=150)
    return buffer.getvalue()
