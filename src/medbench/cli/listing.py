"""`medbench list`."""

import tomllib

import click

lazy from medbench.api.problems import bundled_studies
lazy from medbench.clustering.algorithms.catalogue import ALGORITHMS
lazy from medbench.clustering.datasets import BUNDLED
lazy from medbench.clustering.datasets.generators import GENERATORS
lazy from medbench.clustering.kernels.metrics import METRICS
lazy from medbench.clustering.study import BUILT_IN
lazy from medbench.files import read_text


@click.command("list")
def list_all() -> None:
    """Show the algorithms, data sets and studies."""
    studies = bundled_studies()
    sections = {
        "Algorithms": [
            (
                name,
                ALGORITHMS[name].summary if name in ALGORITHMS else f"{each.target} with no matrix",
            )
            for name, each in BUILT_IN.items()
        ],
        "Data sets": [(name, each.__doc__ or "") for name, each in GENERATORS.items()]
        + [(name, "Real data, as scikit-learn ships it.") for name in BUNDLED],
        "Studies": [(name, tomllib.loads(read_text(studies[name]))["title"]) for name in studies],
    }
    page = click.HelpFormatter()
    for title, rows in sections.items():
        with page.section(title):
            page.write_dl(rows)
    with page.section("Metrics"):
        page.write_text(", ".join(METRICS))
    click.echo(page.getvalue(), nl=False)
