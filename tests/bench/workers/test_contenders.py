import shutil
import sys

import psutil
import pytest

PLUG_INS = """
import os, signal, subprocess, sys
import medbench

def good(data, k, rng):
    return medbench.cluster(data, k)

def sleeps(data, k, rng):
    signal.pause()

def crashes(data, k, rng):
    os.kill(os.getpid(), signal.SIGSEGV)

def exits(data, k, rng):
    sys.exit(3)

def raises(data, k, rng):
    open(os.path.abspath("absent/file"))

def nonsense(data, k, rng):
    return "done"

def rowdy(data, k, rng):
    print("NOISE"); os.write(2, b"NOISE")
    child = subprocess.Popen(["sleep", "300"], start_new_session=True)
    with open("children", "a") as file:
        print(child.pid, file=file)
    result = medbench.cluster(data, k)
    data[:] = 0
    return result

def on_matrix(matrix, k, rng):
    return medbench.cluster(matrix, k, metric="precomputed")
"""


def test_each_failure_leaves_a_row_and_spoils_no_other(cli):
    cli.write("mine.py", PLUG_INS)
    names = ["good", "crashes", "exits", "raises", "nonsense", "rowdy"]
    listed = ",".join(f"mine.py:{name}" for name in names)
    out = cli.apart(f"run --algorithms pam,{listed} --sizes 50,80 --replicates 1 --out r", 1)
    assert "NOISE" not in out
    assert str(cli.folder) not in (cli.folder / "r/trials.jsonl").read_text()
    rows = cli.table("r/trials.csv").replace("^mine.py:", "", regex=True).groupby("algorithm")
    assert rows.status.agg(list).to_dict() == {
        **{name: ["ok", "ok"] for name in ("pam", "good", "rowdy")},
        **{name: ["error", "error"] for name in ("crashes", "exits", "raises", "nonsense")},
    }
    costs, reasons = rows.cost.agg(list), rows.reason.first()
    assert costs["pam"] == costs["good"] == costs["rowdy"]
    assert "Segmentation fault" in reasons["crashes"]
    assert "FileNotFoundError" in reasons["raises"]
    assert str(cli.folder) not in reasons["raises"]
    assert rows.get_group("rowdy").peak_bytes.isna().all()
    assert not any(map(psutil.pid_exists, map(int, (cli.folder / "children").read_text().split())))


def test_after_a_timeout_larger_sizes_are_skipped(cli, monkeypatch):
    monkeypatch.setattr("medbench.bench.workers.local.GRACE", 0)
    cli.write("mine.py", PLUG_INS)
    cli("run --algorithms mine.py:sleeps --sizes 50,80 --replicates 1 --timeout 0.1 --out r")
    assert cli.table("r/trials.csv").status.tolist() == ["timeout", "skipped"]


def test_matrices_estimators_commands_and_absent_peers(cli):
    cli.write("mine.py", PLUG_INS)
    cli.write(
        "tool.py",
        'import sys; print("hi"); print(\'{"medoids": [0, 1, 2], "seconds": %s}\' % sys.argv[1])',
    )
    cli.write(
        "study.toml",
        f"""
        [algorithms]
        matrix = {{ function = "mine:on_matrix", needs_matrix = true }}
        ward = {{ estimator = "sklearn.cluster.AgglomerativeClustering" }}
        mixture = {{ estimator = "sklearn.mixture.GaussianMixture", k_parameter = "n_components" }}
        tool = {{ command = ["{sys.executable}", "tool.py", "1e-6"] }}
        boaster = {{ command = ["{sys.executable}", "tool.py", "1e6"] }}
        absent = {{ function = "no_such_package:f", install = "pip install it" }}
        [experiments.main]
        algorithms = ["pam", "matrix", "ward", "mixture", "tool", "boaster", "absent"]
        sizes = 300
        replicates = 1
        """,
    )
    cli("run study.toml --out r --gap", status=1)
    rows = cli.table("r/trials.csv").set_index("algorithm")
    assert rows.cost["matrix"] == rows.cost["pam"]
    assert rows.operations["matrix"] == rows.operations["pam"]
    assert rows.distance_seconds["matrix"] > 0
    assert rows.peak_bytes["matrix"] >= 8 * 300**2
    assert rows.ari[["ward", "mixture"]].min() > 0.3
    assert rows.gap["pam"] < 0.01 < rows.gap["tool"]
    assert (rows.gap[["ward", "mixture"]] >= 0).all()
    assert "it ran for" in rows.reason["boaster"]
    assert (rows.status["absent"], rows.reason["absent"][-14:]) == ("skipped", "pip install it")
    assert sys.executable not in (cli.folder / "r/run.json").read_text()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_r_example_agrees_with_pam(cli, root):
    cli(f"run {root}/examples/r-pam.toml --sizes 100,200 --replicates 2 --out r")
    costs = cli.table("r/trials.csv").pivot(
        index=["n", "replicate"], columns="algorithm", values="cost"
    )
    assert costs["r-pam"].tolist() == pytest.approx(costs["pam"].tolist())


def test_an_edit_prevents_a_resume_and_reading_a_run_runs_no_code(cli):
    cli.write("mine.py", PLUG_INS)
    line = "run --algorithms mine.py:good --sizes 50,60 --replicates 1 --out r"
    cli(line)
    cli.write("mine.py", PLUG_INS + "open('imported', 'w')")
    cli("plot r"), cli("compare r r"), cli("check r", status=2)
    assert not (cli.folder / "imported").exists()
    assert "different code" in cli(line, status=2)


@pytest.mark.parametrize(
    ("package", "experiment"), [("kmedoids", "alternating"), ("sklearn", "kmeans")]
)
def test_peers_start_where_the_built_in_algorithms_do(cli, package, experiment):
    pytest.importorskip(package)
    cli(f"run peers --experiments {experiment} --sizes 400 --k 3 --replicates 2 --out r")
    rows = cli.table("r/trials.csv")
    assert set(rows.status) == {"ok"}
    assert rows.cost.round(5).groupby(rows.replicate).nunique().tolist() == [1, 1]
