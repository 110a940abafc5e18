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
from medbench.bench import store
from medbench.bench.judging.grid import other_axes, parts
from medbench.bench.schema import AXES, VARIABLES
from medbench.bench.stored_run import Results
from medbench.report import growth_figures, quality_figures, run_tables, text
from medbench.report.claim_figure import claim_figure
from medbench.report.reveal_figure import reveal
from medbench.report.style import COLOURS, SETTINGS, Looks, Picture, looks_for


def publish(results: Results, record: store.Record, extension: str) -> Path:
    folder, study = record.folder, results.study
    looks = looks_for(study.entrants())
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        reveals = [
            p for name, spec in study.figures.items() if (p := reveal(name, spec, results, looks))
        ]
        pictures, evidence = (
            list(filter(None, _pictures(results, record, looks))),
            dict(_evidence(results, looks)),
        )
        every = [
            *(picture for panels in reveals for picture in panels),
            *pictures,
            *evidence.values(),
        ]
        for name, picture in zip(text.unique_slugs([p.name for p in every]), every, strict=True):
            png = _rendered(picture.figure, "png")
            content = png if extension == "png" else _rendered(picture.figure, extension)
            store.write(folder / "figures" / f"{name}.{extension}", content)
            picture.image = base64.b64encode(png).decode()
    summaries, details = (
        list(run_tables.summaries(results, record.facts)),
        list(run_tables.details(results)),
    )
    left_out = run_tables.left_out(results)
    written = [t for t in (run_tables.verdicts(results), *summaries, *details, left_out) if t.rows]
    for name, table in zip(text.unique_slugs([t.name for t in written]), written, strict=True):
        store.write(folder / "tables" / f"{name}.md", table.markdown())
        store.write(folder / "tables" / f"{name}.tex", table.latex())
    of_orders = [evidence[name] for name in evidence if study.claims[name].formula]
    environment = Environment(loader=PackageLoader("medbench.report", "."), autoescape=True)
    page = environment.get_template("report.html").render(
        study=study,
        facts=record.facts,
        findings=results.findings,
        tally=Counter(finding.verdict for finding in results.findings.values()),
        counts=results.grid.status.value_counts(),
        is_unfinished=bool(results.unfinished) or (results.grid.status == "missing").any(),
        reveals=reveals,
        lead=None if reveals else next(iter([*of_orders, *pictures]), None),
        pictures=pictures,
        evidence=evidence,
        summaries=summaries,
        details=details,
        left_out=left_out,
        estimate=run_tables.estimate,
        axes=AXES,
    )
    files.write(folder / "report.html", page)
    return folder / "report.html"


def _evidence(results: Results, looks: Looks) -> Iterator[tuple[str, Picture]]:
    for name, claim in results.study.claims.items():
        _, algorithm = next(results.study.subjects(claim), ("", ""))
        colour = looks.get(algorithm, {}).get("color", COLOURS[0])
        if figure := claim_figure(claim, results.findings[name], colour):
            caption = f"{claim.wording}: {results.findings[name].verdict}."
            yield name, Picture(f"claim {name}", caption, figure)


def _pictures(results: Results, record: store.Record, looks: Looks) -> Iterator[Picture | None]:
    for name, experiment in results.study.experiments.items():
        rows = results.rows_of(name)
        for variable in VARIABLES:
            for part in results.slices(name, variable):
                yield from growth_figures.along(part, looks, is_brief=experiment.is_auto)
                if variable != "n":
                    yield quality_figures.quality_along(part, looks)
                elif part.rows.gap.notna().any():
                    yield quality_figures.time_against_gap(part, experiment.algorithms, looks)
        for setting, levels in parts(rows.dropna(subset="ari"), other_axes("noise")):
            if levels.noise.nunique() > 1:
                yield quality_figures.by_noise(
                    ", ".join(filter(None, [name, setting])), levels, looks
                )
        if experiment.picture:
            own = record.trials[(record.trials.experiment == name) & record.trials.labels.notna()]
            kept = [row.dropna().to_dict() for _, row in own.iterrows()]
            yield quality_figures.restarts(name, experiment.picture, kept, looks)


def _rendered(figure: Figure, extension: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=extension, dpi=150)
    return buffer.getvalue()
