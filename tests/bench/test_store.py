import gzip
import json
import shutil
import subprocess
from contextlib import ExitStack

import pandas as pd
import pytest

import medbench
from medbench import InputError
from medbench.api.problems import load_study, make_plan, problem_of
from medbench.bench.sites import Site
from medbench.bench.store.recording import recording


def test_the_reference_run_opens_whole_and_gives_its_stored_verdicts(root):
    run, stored = (
        medbench.load(root / "results/reference"),
        pd.read_csv(root / "results/reference/verdicts.csv"),
    )
    assert set(run.grid.status) == {"ok"}
    assert run.verdicts[["claim", "verdict"]].equals(stored[["claim", "verdict"]])


def test_the_reference_run_of_format_1_opens_whole(root, tmp_path):
    for name in ("run.json", "trials.jsonl", "trials.csv", "verdicts.csv"):
        command = ["git", "show", f"34a081f:results/reference/{name}"]
        found = shutil.which("git") and subprocess.run(command, cwd=root, capture_output=True)
        if not found or found.returncode:
            pytest.skip("this checkout has no history")
        (tmp_path / name).write_bytes(found.stdout)
    run, trials = medbench.load(tmp_path), pd.read_csv(tmp_path / "trials.csv")
    numbers = trials.select_dtypes("number").columns
    pd.testing.assert_frame_equal(run.trials[numbers].astype(float), trials[numbers].astype(float))
    assert run.verdicts.verdict.tolist() == pd.read_csv(tmp_path / "verdicts.csv").verdict.tolist()


def test_format_1_keeps_its_costs_but_sets_no_means_against_medoids(root, tmp_path):
    shutil.copytree(root / "tests/fixtures/format1", tmp_path / "old")
    run = medbench.load(tmp_path / "old")
    assert run.trials.cost.notna().sum() == 36
    assert run.verdicts.verdict.tolist() == ["inconclusive", "supported"]
    assert "from means" in run.verdicts.reason[0]
    compared = {c.algorithm for c in run.compare(run, 1.3)[0] if c.measure.startswith("cost")}
    assert compared == {"pam"}
    assert run.plot().exists()


@pytest.mark.parametrize(
    "damage", [{"seconds": None}, {"reason": ["a"]}, {"n": 1e30}, {"algorithm": "x"}, {"k": "3"}]
)
def test_a_damaged_row_is_named(invented_run, damage):
    log = invented_run(None, lambda _: {}, sizes=[10]).folder / "trials.jsonl"
    log.write_text(json.dumps(json.loads(log.read_text().splitlines()[0]) | damage) + "\n")
    with pytest.raises(InputError, match="damaged at line 1"):
        medbench.load(log.parent)


def test_damage_and_newer_formats_are_named(invented_run):
    run = invented_run(None, lambda trial: {"seconds": 1.0}, sizes=[10])
    log = run.folder / "trials.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    for second, message in (("{}\n", "damaged at line 2"), (lines[0], "repeats a trial at line 2")):
        log.write_text("".join([lines[0], second, *lines[2:]]))
        with pytest.raises(InputError, match=message):
            medbench.load(run.folder)
    (run.folder / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        medbench.load(run.folder)


def test_sites_are_stored_with_their_row_and_damage_to_them_is_named(invented_run):
    sites = {"lines": {"key": Site(12, 0.5, "mine.py:3 in mine", under="heapq.py:9 in merge")}}
    run = invented_run(None, lambda trial: {"by_site": sites}, sizes=[10], algorithms=["pam"])
    assert run.logged.by_site.tolist() == [sites] * 5
    file = run.folder / "sites/2.json.gz"
    for content in (gzip.compress(b'{"lines": {"key": ["many"]}}'), b"not packed"):
        file.write_bytes(content)
        with pytest.raises(InputError, match=r"2\.json\.gz"):
            medbench.load(run.folder)


def test_a_folder_of_other_files_is_not_written_to(tmp_path):
    (tmp_path / "trials.csv").write_text("mine")
    with pytest.raises(InputError, match="not a run folder"), recording(tmp_path, {}, problem_of):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["trials.csv"]


def test_a_link_in_a_strangers_folder_is_not_followed(invented_run, tmp_path):
    run = invented_run(None, lambda trial: {"seconds": 1.0}, sizes=[10])
    (tmp_path / "precious").write_text("mine")
    (run.folder / "trials.csv").symlink_to(tmp_path / "precious")
    run.save()
    assert (tmp_path / "precious").read_text() == "mine"


def test_format_2_opens_whole(root, tmp_path):
    stored = root / "tests/fixtures/format2"
    shutil.copytree(stored, tmp_path / "old")
    run = medbench.load(tmp_path / "old")
    assert run.plot().exists()
    # Exponents are worked out anew from the rows, by today's rule.
    kept = {"fits.csv": ["experiment", "algorithm", "metric", "variable", "smallest", "largest"]}
    kept |= {"trials.csv": slice(None), "verdicts.csv": ["claim", "verdict", "expected"]}
    for name, columns in kept.items():
        now, then = (pd.read_csv(folder / name)[columns] for folder in (run.folder, stored))
        assert now.drop(columns=then.columns).isna().all(axis=None)  # measures added since
        pd.testing.assert_frame_equal(now[then.columns], then)
    assert "return 1 / 0" in run.failures.traceback.iloc[0]
    assert (run.folder / "figures/picture-clusters.png").exists()


def test_a_stored_order_that_is_now_refused_leaves_its_run_whole(root, tmp_path):
    shutil.copytree(root / "tests/fixtures/format2", tmp_path / "old")
    facts = json.loads((file := tmp_path / "old/run.json").read_text())
    name = next(name for name, claim in facts["study"]["claims"].items() if "order" in claim)
    facts["study"]["claims"][name]["order"] = "O(n^3/2)"
    file.write_text(json.dumps(facts))
    finding = medbench.load(tmp_path / "old").findings[name]
    assert finding.verdict == "inconclusive"
    assert "cannot read the order" in finding.notes[0]
    with pytest.raises(InputError, match="cannot read the order"):
        medbench.audit("pam", time="O(n^3/2)")


def test_runs_that_start_in_the_same_second_get_a_folder_each(cli):
    facts = make_plan(load_study(None, sizes=[10])).facts()
    with ExitStack() as runs:
        recorders = [runs.enter_context(recording(None, facts, problem_of)) for _ in range(3)]
    assert len({recorder.before.folder for recorder in recorders}) == 3
