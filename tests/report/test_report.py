import html
import re
import shutil

import matplotlib
import pandas as pd

import medbench
from medbench.bench.schema import COMMON_MEASURES, Measure
from medbench.report.quality_figures import pareto_front
from medbench.report.style import SETTINGS, canvas, legend
from medbench.report.text import unique_slugs
from medbench.report.text_table import TextTable

NASTY = "=<script>[bold]$x^$"
STUDY = f"""
title = "{NASTY}"
algorithms."{NASTY}".builtin = "pam"
[experiments."../{NASTY}"]
algorithms = ["{NASTY}", "kmeans"]
[claims."{NASTY}"]
text = "{NASTY} \\u001b[31m"
algorithm = "{NASTY}"
statistic = "exponent"
metric = "seconds"
at_most = 1.25
expected = "refuted"
"""


def test_users_text_stays_text_everywhere(cli, invented_run):
    cli.write("s.toml", STUDY)
    run = invented_run(cli.folder / "s.toml", lambda trial: {"seconds": trial.at["n"] ** 2 * 1e-8})
    cli("plot run --format svg")
    terminal = cli("check run")
    assert terminal.count(NASTY) == 2
    assert "\x1b" not in terminal
    page = (run.folder / "report.html").read_text()
    assert "<script" not in page
    assert html.escape(NASTY) in page
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert cli.table("run/verdicts.csv").claim[0] == f"'{NASTY}"
    (figure,) = run.folder.glob("figures/*log-log.svg")
    assert html.escape(NASTY) in figure.read_text()
    assert sorted(path.name for path in cli.folder.iterdir()) == ["run", "s.toml"]


def test_markdown_and_latex_escape():
    table = TextTable("t", "t", ["a|b"], [[r"<i>$x^$ 5% \input"]], ["# x"])
    assert "\n\\# x" in table.markdown()
    assert r"| \<i\>\$x^\$ 5% \\input |" in table.markdown()
    assert r"\$x\textasciicircum{}\$ 5\% \textbackslash{}input" in table.latex()


def test_pareto_front():
    points = pd.DataFrame({"seconds": [1, 2, 3, 4], "gap": [5.0, 6, 1, 1]}, index=list("abcd"))
    assert list(pareto_front(points).index) == ["a", "c"]


def test_every_figure_has_a_short_name_of_its_own():
    names = unique_slugs(["主张" * 200] * 125 + ["claim time", "Claim-time", "claim time 2"])
    assert len(set(names)) == 128
    assert max(map(len, names)) < 100


def test_a_claim_and_an_experiment_with_one_name_keep_their_own_figures(invented_run):
    claim = {"metric": "seconds", "order": "O(n)"}
    study = {"experiments": {"claim": {"algorithms": ["pam"]}}, "claims": {"time": claim}}
    run = invented_run(study, lambda trial: {"seconds": trial.at["n"] * 1e-8})
    images = re.findall(r"base64,(.*?)\"", run.plot().read_text())
    assert len(set(images)) == len(list(run.folder.glob("figures/*"))) == 3


def test_one_size_draws_no_growth_and_a_sweep_in_k_shows_cost_and_gap(invented_run):
    def measure(trial):
        return {"seconds": trial.at["k"] * 1e-3, "cost": 9 / trial.at["k"], "gap": 0.01}

    run = invented_run(None, measure, algorithms=["pam"], sizes=[99], k=[2, 4, 8, 16], gap=True)
    page, figures = run.plot().read_text(), {path.stem for path in run.folder.glob("figures/*")}
    assert {"main-quality-in-k", "main-time-in-k"} <= figures
    assert not any(name.endswith(("log-log", "time")) for name in figures)
    assert "4.5 (1.00%)" in page
    assert "looks like n^" not in page


def test_the_pareto_figure_names_those_it_cannot_show(invented_run):
    def measure(trial):
        return {"cost": 2.0, "gap": 0.01 if trial.algorithm == "pam" else None}

    run = invented_run(None, measure, algorithms=["pam", "clara"], sizes=[99], gap=True)
    assert "for want of a gap at this n: clara" in run.plot().read_text()


@matplotlib.rc_context(SETTINGS)
def test_a_long_legend_stays_inside_its_figure():
    figure, (axes,) = canvas()
    legend(figure, {f"method {number}": axes.plot([0])[0] for number in range(40)})
    figure.draw_without_rendering()
    assert figure.legends[0].get_window_extent().y0 >= 0


def test_the_reference_report_leads_with_figure_3(root, tmp_path):
    shutil.copytree(root / "results/reference", tmp_path / "run")
    page = medbench.load(tmp_path / "run").plot().read_text()
    assert page.index("hugs zero") < page.index("<h2>Verdicts") < page.index("<h2>Evidence")
    assert "reconstruction" in page
    assert "operations_per_iteration" not in page
    assert len(list(tmp_path.glob("run/figures/figure3-*"))) == 4


def test_a_new_measure_reaches_the_growth_table_and_the_figures(invented_run, monkeypatch):
    monkeypatch.setitem(COMMON_MEASURES, "faults", Measure("page faults", int, fitted=True))
    flags = {"algorithms": [sorted], "input": lambda rows: [0] * rows}
    run = invented_run(None, lambda trial: {"faults": trial.at["rows"] ** 2}, **flags)
    run.plot()
    assert "page faults" in (run.folder / "tables/main-growth-in-rows.md").read_text()
    assert (run.folder / "figures/main-page-faults.png").exists()
