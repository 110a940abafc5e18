"""Real audits. They judge counts or memory, and end at the data's last row, not on the clock."""

import json

import numpy as np
import pytest

import medbench
from medbench.bench.measuring.callgrind import has_valgrind

SQUARE = """
import numpy as np
def square(data, k, rng):
    return np.abs(data[:, None, 0] - data[:, 0]).argmax(axis=0) % k
"""


def test_the_command_refutes_and_leaves_an_ordinary_run(cli, endless):
    cli.write("mine.py", SQUARE)
    np.save("d.npy", np.random.default_rng(0).random((1500, 2)))
    line = f'audit mine.py:square --memory "O(n)" --data d.npy --budget {endless} --out r'
    out = cli(line, status=1)
    assert "memory O(n): refuted" in out
    assert "peak memory  n²" in out
    assert cli.table("r/verdicts.csv").claim.tolist() == ["memory"]
    assert (cli.folder / "r/figures/claim-memory.png").exists()
    assert "medbench audit mine.py:square" in (cli.folder / "r/report.html").read_text()


def test_it_stops_at_a_files_rows(tmp_path, endless):
    def square(data, k, rng):
        return np.abs(data[:, None, 0] - data[:, 0]).argmax(axis=0) % k

    np.save(tmp_path / "d.npy", np.random.default_rng(0).random((1500, 2)))
    result = medbench.audit(
        square, memory="Θ(n²)", budget=endless, data=tmp_path / "d.npy", out=tmp_path / "r"
    )
    assert result.verdict == "supported", result
    assert result.run.trials.n.max() == 1500
    assert "the data has no more rows" in repr(result)


@pytest.mark.parametrize("returned", ["data[:, 0] > 3", "medbench.Clustering(medoids=range(k))"])
def test_a_plain_functions_worker_imports_neither_numba_nor_scikit_learn(cli, endless, returned):
    cli.write(
        "mine.py",
        "import sys, medbench\n"
        "def mine(data, k, rng):\n"
        "    assert not {'numba', 'sklearn'} & set(sys.modules)\n"
        f"    return {returned}",
    )
    result = medbench.audit("mine.py:mine", memory="O(n)", budget=endless, data="iris", out="r")
    assert set(result.run.trials.status) == {"ok"}


def test_check_passes_only_a_supported_claim(simulate, tmp_path):
    simulate(lambda trial: {"seconds": 1e-8 * trial.at.size**2})
    medbench.audit("pam", time="O(n^2)", out=tmp_path / "true").check()
    with pytest.raises(
        AssertionError, match=r"(?s)time O\(n\) is refuted.*allows only growth as n\^1"
    ):
        medbench.audit("pam", time="O(n)", out=tmp_path / "false").check()
    with pytest.raises(AssertionError, match="nothing was claimed"):
        medbench.audit("pam", out=tmp_path / "none").check()
    simulate(lambda trial: {"seconds": 1e-3 * trial.at.size})
    with pytest.raises(AssertionError, match="is inconclusive"):
        medbench.audit("pam", time="O(n)", out=tmp_path / "flat").check()


def test_two_audits_started_together_both_run(cli, endless):
    cli.write(
        "mine.py",
        "import os, time\n"
        "def meets(data, k, rng):\n"
        "    open(f'started-{os.getpid()}', 'w').close()\n"
        "    while sum(name.startswith('started') for name in os.listdir()) < 2:\n"
        "        time.sleep(0.01)\n"
        "    return data[:, 0] > 0",
    )
    np.save("d.npy", np.random.default_rng(0).random((256, 2)))
    line = f'audit mine.py:meets --memory "O(n)" --data d.npy --budget {endless}'
    first = cli.start(line)
    cli.wait_until(lambda: list(cli.folder.glob("started-*")))
    assert cli.start(line).wait() == 0
    assert first.wait() == 0
    assert len(list(cli.folder.glob("results/*/verdicts.csv"))) == 2


def test_automatic_sizes_sweep_every_variable_and_resume(cli, endless):
    cli.write(
        "s.toml",
        '[experiments.a]\nalgorithms = "k-center"\nsizes = "auto"\ndata = "digits"\n'
        f'budget = {endless}\n[claims.c]\nmetric = "operations"\norder = "Θ(nk)"',
    )
    cli("run s.toml --out r")
    log, facts = cli.folder / "r/trials.jsonl", json.loads((cli.folder / "r/run.json").read_text())
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:4]))
    cli.write("r/run.json", json.dumps(facts | {"finished": {}}))
    kept = cli.rows("r")
    assert medbench.load("r").verdicts.reason[0] == "the run is unfinished"
    assert "after 4 already done" in cli("run s.toml --out r")
    assert cli.rows("r")[:4] == kept
    assert cli.table("r/verdicts.csv").verdict[0] == "supported"


@pytest.mark.skipif(not has_valgrind(), reason="Valgrind is not installed")
def test_instructions_see_through_a_fixed_cost(race):
    def start_up(data, k, rng):
        sum(range(20_000 + len(data) ** 2 // 100))
        return np.zeros(len(data), int)

    claims = {order: {"metric": "instructions", "order": order} for order in ("O(n)", "O(n^2)")}
    rows = race({"mine": start_up}, claims, sizes=[100, 200, 400, 800, 1600], replicates=3)
    by_size = rows.groupby("n").instructions
    assert (by_size.max() < 1.02 * by_size.min()).all()
    assert race.last.verdicts.verdict.tolist() == ["refuted", "supported"]
