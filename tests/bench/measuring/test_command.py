"""Real programs. Their output, status and memory do not depend on the machine's load."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import medbench
from medbench.api.problems import load_study, make_plan
from medbench.bench.measuring.command import Command
from medbench.bench.study.contender import Contender
from medbench.clustering.datasets.generators import Table5
from medbench.clustering.datasets.instance import draw

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives a command's peak")
FILLS_A_MATRIX = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **arguments) {
    FILE *file = fopen(arguments[1], "r");
    size_t n = 0;
    for (double x, y; fscanf(file, "%lf,%lf", &x, &y) == 2;) n++;
    volatile char *matrix = malloc(8 * n * n);
    for (size_t at = 0; at < 8 * n * n; at += 512) matrix[at] = 1;
    return atoi(arguments[2]) != 3;
}
"""


def output_of(line, folder, **values):
    command = Command(Contender(command=line, home=folder), ["{data}"], ["n"])
    (folder / "a file; $HOME").write_text("its content")
    return command.run(
        {"data": "a file; $HOME", "n": 3} | values, folder, "time"
    ).result.read_text()


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("printf %s,", "a file; $HOME,"),
        ("sh -c cat", "its content"),
        ("tr a-z A-Z | tr -d ' '", "ITSCONTENT"),
        ("yes {n} | head -n 1", "3\n"),
        ("sh -c 'trap \"echo caught\" INT; kill -INT $$' {n}", "caught\n"),
        ("printf %s, {n}", "3,"),
        ("printf %s, --in={data} {other} 'x|y'", "--in=a file; $HOME,{other},x|y,"),
        ("printf %s, {data} | tr a A", "A file; $HOME,"),
        ("SIZE={n} printenv SIZE", "3\n"),
        ("printf %s {n} > copy && cat < copy", "3"),
        ("cat - {n}.absent 2> errors || echo no input", "no input\n"),
    ],
)
def test_a_line_is_run_as_typed_and_its_values_stay_text(tmp_path, monkeypatch, line, printed):
    monkeypatch.chdir(tmp_path)
    assert output_of(line, tmp_path) == printed


@on_linux
def test_a_small_programs_peak_is_not_that_of_the_process_that_starts_it(tmp_path):
    ballast = np.ones(10_000_000)
    lap = Command(Contender(command="true {n}"), [], ["n"]).run({}, tmp_path, "time")
    assert 0 < lap.peak_bytes < ballast.nbytes / 10


@on_linux
@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_a_silent_c_program_is_audited_in_one_line(cli, endless):
    cli.write("kmed.c", FILLS_A_MATRIX)
    subprocess.run(["cc", "kmed.c", "-o", "kmed"], check=True)
    np.save("d.npy", np.random.default_rng(0).random((4096, 2)))
    line = f'audit --command "./kmed {{data}} {{k}}" --data d.npy --budget {endless}'
    assert "memory O(n): refuted" in cli(f'{line} --memory "O(n)" --out r', status=1)
    largest = cli.table("r/trials.csv").query("n == 4096")
    assert largest.peak_bytes.tolist() == pytest.approx([8 * 4096**2] * len(largest), rel=0.05)
    assert "--command './kmed {data} {k}'" in medbench.load("r").facts.command


def test_a_makers_text_or_bytes_become_the_file_anew_for_each_call(cli):
    line = "cat {data} >> seen; echo {length}{unit} >> seen; rm {data}"
    for maker in (
        lambda n, length=2, unit="m": "é" * n,
        lambda n, length=2, unit="m": "é".encode() * n,
    ):
        cli.write("seen", "")
        run = medbench.run(command=line, input=maker, sizes=3, replicates=2)
        assert set(run.trials.status) == {"ok"}
        lines = (cli.folder / "seen").read_text().splitlines()
        assert set(lines) == {"ééé2m"}
        assert len(lines) >= 3


def test_the_points_arrive_with_every_digit(cli):
    run = medbench.run(command="cp {data} copy.csv", sizes=50, replicates=1)
    plan = make_plan(load_study(None, sizes=50))
    trial = next(plan.study.trials())
    drawn = draw(Table5(), trial.at, plan.inputs["main"].seeds(0, trial)[0])
    assert np.array_equal(np.loadtxt("copy.csv", delimiter=","), drawn.data)
    assert run.trials.reason[0] == "no score: it printed no labels or medoids"


def test_printed_json_is_scored_and_its_own_time_is_used_if_it_gives_one(race):
    def printing(text):
        return {"command": ["sh", "-c", f"echo '{text}'"]}

    labels = f'"labels": {[0, 1] * 30}'
    rows = race(
        {
            "timed": printing(f'{{{labels}, "seconds": 1e-9}}'),
            "untimed": printing(f"{{{labels}}}"),
            "mangled": printing(f"answer: {{{labels}"),
        }
    )
    assert rows.seconds["timed"] <= 1e-9 < rows.seconds["untimed"]
    assert rows.cost["timed"] == rows.cost["untimed"] > 0
    assert "in no JSON object" in rows.reason["mangled"]


def test_a_lines_name_loses_this_machines_folders_and_nothing_else(tmp_path):
    (tmp_path / "my tools").mkdir()
    line = "awk '/^0/ {print}' --in=FOLDER/x '/usr/' {data} > /dev/null | 'FOLDER/my tools/k'"
    commands = [{"command": line.replace("FOLDER", str(tmp_path))}]
    commands += [{"command": f"{folder}/k {{data}}"} for folder in (tmp_path, tmp_path.parent)]
    assert list(load_study(None, algorithms=commands).algorithms) == [
        "awk '/^0/ {print}' --in=x '/usr/' {data} > /dev/null | 'k'",
        "k {data}",
        "k {data}-2",
    ]
