import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest


def test_quick_runs_plots_and_checks(cli):
    assert "park-jun-linear" in cli("run quick")
    cli("plot"), cli("check")
    (folder,) = cli.folder.glob("results/*")
    fits = cli.table(folder / "fits.csv").query("variable == 'n'")
    fits = fits.set_index(["metric", "algorithm"]).exponent
    per_pass = fits["operations_per_iteration"][["park-jun", "pam", "kmeans"]]
    assert per_pass.tolist() == pytest.approx([2, 2, 1], abs=0.1)
    assert fits["operations", "clara"] <= 1.1
    for figure in ("time", "log-log", "iterations", "phases", "memory"):
        assert (folder / f"figures/scaling-{figure}.png").stat().st_size > 10_000


def test_help_imports_nothing_heavy():
    code = "import sys, medbench.cli; print({'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_list(cli):
    assert {"trimed", "pam-matrix-free", "rings", "iris", "survey"} <= set(cli("list").split())


def test_output_survives_an_ascii_locale(cli, root):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    assert "Park?Jun" in cli.apart(f"check {root}/results/reference", env=ascii_only)


def test_ctrl_c_during_the_first_imports_is_no_crash(cli):
    cli.write("click.py", "import os, signal; os.kill(os.getpid(), signal.SIGINT)")
    default = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    assert cli.apart("list", status=130, preexec_fn=default) == "Interrupted.\n"


def test_the_tutorial(root, tmp_path):
    """Save each file that it shows and run each command, with less time for the audits.

    Its verdicts rest on real timings, so beside other tests they need only not be wrong.
    """
    page = (root / "docs/tutorial.md").read_text()
    page = page.replace("budget=60", "budget=6").replace('== "supported"', '!= "refuted"')
    page = re.sub(r"(?m)^medbench audit .*", r"\g<0> --budget 10 || test $? = 1", page)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, block in re.findall(r"```(python|toml|sh)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            subprocess.run(["sh", "-ec", block], cwd=tmp_path, env=os.environ | path, check=True)
        else:
            (tmp_path / block.split()[1]).write_text(block)
    assert any("memory,refuted" in v.read_text() for v in tmp_path.glob("results/*/verdicts.csv"))
    verdicts = (tmp_path / "before/verdicts.csv").read_text()
    assert re.search("careful-is-linear,(refuted|inconclusive)", verdicts)
    assert re.search("hasty-is-linear,(supported|inconclusive)", verdicts)
