import os
import signal
import subprocess
import sys

import pandas as pd

import medbench

SCRIPT = """
import medbench
print("top")
run = medbench.run(algorithms=[lambda data, k, rng: data[:, 0] > 3], sizes=[50], replicates=2)
print(*run.trials.status, run.trials.algorithm[0])
"""


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    out = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert out == "top\nok ok lambda\n"


def test_a_dict_gives_the_frames_of_the_csv_files_and_leaves_the_caller_alone(tmp_path):
    def state():
        return dict(os.environ), [*map(signal.getsignal, signal.Signals)], os.getcwd()  # noqa: PTH109

    experiment = {"algorithms": ["pam"], "sizes": range(100, 900, 200), "replicates": 3}
    claim = {"metric": "operations_per_iteration", "statistic": "exponent", "at_most": 1.25}
    study, before = {"experiments": {"a": experiment}, "claims": {"c": claim}}, state()
    run = medbench.run(study, tmp_path / "r")
    assert state() == before
    assert list(study) == ["experiments", "claims"]
    assert run.verdicts.verdict.tolist() == ["refuted"]
    for name in ("trials", "fits", "verdicts"):
        frame, stored = (
            getattr(medbench.load(run.folder), name),
            pd.read_csv(run.folder / f"{name}.csv"),
        )
        assert (list(frame), len(frame)) == (list(stored), len(stored))
        pd.testing.assert_frame_equal(frame, getattr(run, name))


def test_the_public_names_can_be_seen(root):
    assert {"run", "load", "audit", "cluster", "KMedoids"} <= set(dir(medbench))
    assert all(getattr(medbench, name).__name__ == name for name in medbench.__all__)
    assert (root / "src/medbench/py.typed").exists()
