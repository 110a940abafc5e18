"""Real audits. They judge counts or memory, and end at the data's last row, not on the clock."""

import json

import numpy as np
import pytest

import medbench
from medbench.bench.measuring.counting import has_valgrind

ENDLESS = 1_000_000  # seconds of budget
SQUARE = """
import numpy as np
def square(data, k, rng):
    return np.abs(data[:, None, 0] - data[:, 0]).argmax(axis=0) % k
"""


def test_the_command_refutes_and_leaves_an_ordinary_run(cli):
    cli.write("mine.py", SQUARE)
    np.save("d.npy", np.random.default_rng(0).random((1500, 2)))
    line = f'audit mine.py:square --memory "O(n)" --data d.npy --budget {ENDLESS} --out r'
    out = cli(line, status=1)
    assert "memory O(n): refuted" in out
    assert "peak memory  n²" in out
    assert cli.table("r/verdicts.csv").claim.tolist() == ["memory"]
    assert (cli.folder / "r/figures/claim-memory.png").exists()
    assert "medbench audit mine.py:square" in (cli.folder / "r/report.html").read_text()


def test_it_stops_at_a_files_rows(tmp_path):
    def square(data, k, rng):
        return np.abs(data[:, None, 0] - data[:, 0]).argmax(axis=0) % k

    np.save(tmp_path / "d.npy", np.random.default_rng(0).random((1500, 2)))
    result = medbench.audit(
        square, memory="Θ(n²)", budget=ENDLESS, data=tmp_path / "d.npy", out=tmp_path / "r"
    )
    assert result.verdict == "supported", result
    assert result.run.trials.n.max() == 1500
    assert "the data has no more rows" in repr(result)


def test_a_contender_that_always_fails_is_an_error_with_its_traceback(cli):
    cli.write("mine.py", "def mine(data, k, rng):\n    return 1 / 0")
    line = f'audit mine.py:mine --time "O(n)" --data iris --budget {ENDLESS}'
    assert "return 1 / 0" in cli(line, status=2)
    assert "unknown symbol 'm'" in cli('audit mine.py:mine --time "O(m)"', status=2)


def test_automatic_sizes_sweep_every_variable_and_resume(cli):
    cli.write(
        "s.toml",
        '[experiments.a]\nalgorithms = "k-center"\nsizes = "auto"\ndata = "digits"\n'
        f'budget = {ENDLESS}\n[claims.c]\nmetric = "operations"\norder = "Θ(nk)"',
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
