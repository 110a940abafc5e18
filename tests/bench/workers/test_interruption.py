import resource
import signal

import psutil
import pytest

SMALL = "run --algorithms pam,kmeans --sizes 100,200 --replicates 10 --out r"
KEY = ["algorithm", "n", "replicate"]


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_inside_a_kernel_keeps_rows_and_leaves_no_worker(cli, how, status):
    line = "run --algorithms pam-matrix-free --sizes 100,200,400000 --timeout 9999 --out r"
    process = cli.start(line, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    cli.wait_until(lambda: len(cli.rows("r")) == 2)
    assert "another medbench run" in cli(line, status=2)
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    assert process.wait() == status
    assert len(family) == 2
    cli.wait_until(lambda: not any(cli.is_alive(each.pid) for each in family))
    cli("plot r")
    assert "This run is unfinished" in (cli.folder / "r/report.html").read_text()
    assert len(cli.table("r/trials.csv")) == 2


def test_a_full_disk_then_a_resume_gives_the_rows_of_an_unbroken_run(cli):
    cli(SMALL + "-whole")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    assert "the same command resumes" in cli.apart(SMALL, status=2, preexec_fn=small_disk)
    saved = cli.rows("r")
    assert 0 < len(saved) < 40
    assert not (cli.folder / "r/trials.jsonl").read_text().endswith("\n")
    cli(SMALL)
    assert cli.rows("r")[: len(saved)] == saved
    resumed, whole = (cli.table(f"{run}/trials.csv") for run in ("r", "r-whole"))
    assert resumed[[*KEY, "cost", "operations"]].equals(whole[[*KEY, "cost", "operations"]])
    assert "different study" in cli(SMALL + " --seed 1", status=2)


def test_without_out_an_unfinished_run_resumes_and_a_finished_one_does_not(cli):
    line = "run --algorithms kmeans --sizes 100 --replicates 3"
    cli(line)
    (log,) = cli.folder.glob("results/*/trials.jsonl")
    log.write_text(log.read_text()[:-40])
    assert "after 2 already done" in cli(line)
    cli(line)
    assert len(list(cli.folder.glob("results/*"))) == 2


def test_a_larger_grid_changes_no_other_row(cli):
    cli("run --algorithms kmeans --sizes 200 --replicates 2 --out a")
    cli("run --algorithms pam,kmeans --sizes 100,200,1000000 --replicates 3 --out b")
    small, large = (cli.table(f"{run}/trials.csv").set_index(KEY).sort_index() for run in "ab")
    assert large.cost[small.index].tolist() == small.cost.tolist()
    skipped = large.loc["pam", 1_000_000]
    assert set(skipped.status) == {"skipped"}
    assert "needs 8,000.0 GB" in skipped.reason[0]
