"""The tutorial's own files and commands. Its verdicts on time are judged on recorded rows."""

import re
import runpy

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.bench.sites import Site


@pytest.fixture
def commands(root, cli, monkeypatch):
    """Save each file that the page shows. Returns its medbench commands."""
    page, lines = (root / "docs/tutorial.md").read_text(), []
    for language, block in re.findall(r"```(python|toml|sh)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            lines += re.findall(r"(?m)^medbench (.*)", block)
        else:
            cli.write(block.split()[1], block)
    monkeypatch.syspath_prepend(cli.folder)
    return lines


@pytest.fixture
def recorded_machine(root, simulate):
    """Real timings of `careful` and `hasty`, continued to other n and k by their known orders."""
    recorded = pd.read_csv(root / "tests/fixtures/recorded.csv")

    def model(trial):
        name = trial.algorithm.removeprefix("mine.py:")
        n, k = trial.at["n"], trial.at["k"]
        own = recorded[(recorded.program == name) & (recorded.replicate == trial.replicate % 5)]
        nearest = own.iloc[np.abs(np.log(own.n / n)).argmin()]
        if name == "hasty":
            seconds = nearest.seconds * (n / nearest.n) * (k / 3)
            loops = {"norm": Site(20 * n * k, 0.5)}
            return {"seconds": seconds, "peak_bytes": 40 * n * k, "by_site": {"loops": loops}}
        seconds = nearest.seconds * (n / nearest.n) ** 2 * (3 / k)
        return {"seconds": seconds, "peak_bytes": 40 * (n // k) ** 2 + 40 * n * k}

    simulate(model)


def test_its_audit_refutes_both_claims(cli, commands, recorded_machine):
    out = cli(commands[0], status=1)
    assert "time O(nk): refuted" in out
    assert "memory O(n): refuted" in out


def test_its_guard_passes(cli, commands, recorded_machine):
    runpy.run_path("test_mine.py")["test_hasty_is_linear"](cli.folder / "run")
    assert medbench.load("run").verdicts.verdict.tolist() == ["supported"]


def test_its_study_gives_the_verdicts_that_it_promises(cli, commands, recorded_machine):
    outputs = [cli(line) for line in commands if line.endswith(("before", "after"))]
    assert cli.table("before/verdicts.csv").verdict.tolist() == ["refuted", "supported"]
    assert (cli.folder / "before/report.html").exists()
    assert "Regressions: none" in outputs[-1]


def test_its_functions_really_run(cli, commands):
    (race,) = [line for line in commands if "--gap" in line]
    cli(race.replace("careful", "careful,mine.py:hasty") + " --out r")
    assert set(cli.table("r/trials.csv").status) == {"ok"}
    memory = cli.table("r/fits.csv").query("metric == 'peak_bytes'").set_index("algorithm")
    assert memory.exponent["mine.py:hasty"] < 1.25 < memory.exponent["mine.py:careful"]


def test_the_examples_of_the_page_on_audits_run(cli, root, endless):
    page = (root / "docs/audits.md").read_text()
    cli.write("mine.py", re.search(r"(?s)```python\n(# mine.py.*?)```", page)[1])
    lines = re.findall(r"`medbench (audit [^`]*--input [^`]*)`", page)
    assert len(lines) == 2
    for number, line in enumerate(lines):
        # One size decides nothing. The claim is of memory, which spares starting Valgrind.
        line = line.replace("--time", "--memory").replace(" length", "")
        cli(f"{line} --largest-size 16 --budget {endless} --out {number}", status=3)
        assert set(cli.table(f"{number}/trials.csv").status) == {"ok"}
