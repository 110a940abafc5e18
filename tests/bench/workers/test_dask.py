import signal
import socket
import subprocess
import sys

import pytest

distributed = pytest.importorskip("distributed")

PLUG_IN = """
import os, time
from pathlib import Path
from helper import COLUMN

def mine(data, k, rng):
    assert "MALLOC_TRIM_THRESHOLD_" not in os.environ
    calls = Path(os.environ["CALLS"])
    with calls.open("a") as file:
        print(os.getpid(), file=file)
    while not calls.with_name("go").exists():
        time.sleep(0.01)
    return data[:, COLUMN] > rng.uniform(5, 6)
"""
PATIENT = "from medbench.bench.workers import dask; dask.CONNECT_SECONDS = 3600"
STUDY = "run --algorithms pam,kmeans,mine.py:mine --data iris --sizes 50,150 --replicates 2"


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """A real scheduler, and two worker processes that work in a folder of their own."""
    elsewhere = tmp_path_factory.mktemp("workers")
    monkeypatch.setenv("CALLS", str(elsewhere / "calls"))
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")  # as Dask's nanny does
    monkeypatch.setenv("TMPDIR", str(elsewhere))  # it holds the machine's lock
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **options) as local, local.get_client() as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-nanny"]
        workers = [subprocess.Popen(command, cwd=elsewhere) for _ in range(2)]
        try:
            client.wait_for_workers(2)
            yield client, workers, elsewhere / "calls"
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_cluster_matches_a_local_run_even_when_a_worker_is_lost(cli, cluster, how):
    client, workers, calls = cluster
    cli.write("mine.py", PLUG_IN)
    cli.write("helper.py", "COLUMN = 0")

    async def drop(address, dask_scheduler):
        await dask_scheduler.remove_worker(address, stimulus_id="frozen", close=False)

    pids = client.run(lambda: __import__("os").getpid())
    process = cli.start(f"{STUDY} --scheduler {client.scheduler.address} --out far", first=PATIENT)
    cli.wait_until(lambda: calls.exists() or process.poll() is not None)
    # Two replicates are waiting and two workers are free, but they share a machine.
    (busy,) = [address for address, tasks in client.processing().items() if tasks]
    next(worker for worker in workers if worker.pid == pids[busy]).send_signal(how)
    if how == signal.SIGSTOP:  # as the scheduler does once its heartbeats have stopped for long
        client.run_on_scheduler(drop, busy)
    calls.with_name("go").touch()
    assert process.wait() == 0, process.communicate()
    cli(f"{STUDY} --out near")
    columns = ["algorithm", "n", "replicate", "status", "operations", "cost", "machine"]
    far, near = (cli.table(f"{run}/trials.csv")[columns].fillna(0) for run in ("far", "near"))
    assert len(far) == 12
    assert sorted(far.itertuples(index=False)) == sorted(near.itertuples(index=False))


def test_another_version_is_refused(cli, cluster, monkeypatch):
    monkeypatch.setattr("medbench.bench.workers.dask.CONNECT_SECONDS", 3600)

    def pretend():
        from medbench.bench.workers import dask_task

        real = dask_task.versions()
        dask_task.versions = lambda: real | {"medbench": "0.0.1"}

    cluster[0].run(pretend)
    assert "has medbench 0.0.1" in cli(f"run quick --scheduler {cluster[0].scheduler.address}", 2)


def test_an_unreachable_scheduler_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr("medbench.bench.workers.dask.CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        out = cli(f"run quick --scheduler tcp://127.0.0.1:{unused.getsockname()[1]}", status=2)
    assert out.startswith("Error: cannot reach a Dask scheduler")
    assert "missing port" in cli("run quick --scheduler 127.0.0.1", status=2)
    assert not (cli.folder / "results").exists()
