import os
import signal
import subprocess
import sys
from functools import partial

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
