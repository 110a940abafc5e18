"""It is an error, never a verdict."""

import pytest

import medbench
from medbench import CodeError

MINE = """
import os

def raises(data, k, rng):
    try:
        {}["key"]
    except KeyError as error:
        raise ValueError("no luck") from error

def exits(data, k, rng):
    os._exit(7)

def nonsense(data, k, rng):
    return "done"

def one_argument(graph):
    pass

def broken(n):
    return 1 / 0

def pair(n):
    return n, n

def constant(rng):
    return 1
"""


@pytest.fixture
def audit(cli, endless):
    cli.write("mine.py", MINE)
    return lambda line: cli(f'audit {line} --memory "O(n)" --budget {endless}', status=2)


def test_the_traceback_holds_the_users_frames_alone(audit):
    out = audit("mine.py:raises")
    assert out.count("File ") == out.count('File "mine.py"') == 2
    assert 'raise ValueError("no luck") from error' in out
    assert "inconclusive" not in out


def test_in_python_it_is_raised(tmp_path, endless):
    with pytest.raises(CodeError, match=r"(?s)ZeroDivisionError.*Traceback.*lambda"):
        medbench.audit(lambda data, k, rng: 1 / 0, budget=endless, out=tmp_path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mine.py:exits --data iris", "exited with status 7"),
        ("mine.py:nonsense", "labels must be"),
        ("mine.py:one_argument", "it takes (graph), but without --input"),
        ("mine.py:one_argument --input mine.py:broken", "return 1 / 0"),
        ("mine.py:one_argument --input mine.py:broken", "its input could not be made"),
        ("pam --at n=20,40", "takes one value"),
        ("pam --largest-size 5", "no size is small enough"),
        ("--command './absent {data} | wc -l'", "status 127"),
        ("mine.py:one_argument --input mine.py:pair", "tuple is spread over 2"),
        ("mine.py:one_argument --input mine.py:absent", "has no 'absent'"),
        ("mine.py:one_argument --input mine.py:constant", "needs a parameter for the size"),
        ("mine.py:one_argument --input points.csv", "written file.py:name"),
        ("mine.py:one_argument --input mine.py:pair --data iris", "--data is for clustering"),
        ("pam --input mine.py:pair", "write a function as file.py:name"),
        ("--command cat --input mine.py:pair", "text or bytes, not tuple"),
        ("--command \"sh -c 'echo sorry >&2; exit 3'\"", "status 3: sorry"),
        ("--command \"sh -c 'kill -SEGV $$'\"", "Segmentation fault"),
        ("--command no-such-program", "is not installed"),
        ('--command "sort \'"', "no closing quotation"),
        ("pam --command sort", "not both"),
        ("", "name what to audit"),
    ],
)
def test_the_cause_is_named(audit, line, message):
    out = audit(line)
    assert message in out
    assert "medbench/" not in out


@pytest.mark.parametrize("source", ["def f(:", "import json\njson.loads('')"])
def test_a_file_that_cannot_be_imported_shows_its_line(cli, audit, source):
    cli.write("bad.py", source)
    out = audit("bad.py:f")
    assert 'File "bad.py"' in out
    assert "importlib" not in out


@pytest.mark.parametrize("name", ["./kmed", "pam.R", "sort", "'sort -g {data}'", "mine.py", "kmed"])
def test_a_program_or_a_script_is_pointed_to_the_flag(cli, audit, name):
    cli.write("kmed", "")
    assert "--command" in audit(name)


def failing(where, exponent=1, **failure):
    def model(trial):
        if where(trial.at):
            return {"status": "error", "reason": "ValueError: no luck"} | failure
        return {"seconds": 1e-8 * trial.at.size**exponent * trial.at["k"]}

    return model


@pytest.mark.parametrize(
    ("model", "status"),
    [
        (failing(lambda at: at.size < 100), 0),  # it needs enough points
        (failing(lambda at: at.size > 5000), 2),
        (failing(lambda at: 64 <= at.size <= 512), 2),
        (failing(lambda at: at["k"] > 3), 2),
        (failing(lambda at: at["k"] > 100), 0),  # k had grown enough by then
        (failing(lambda at: at.size > 2000, exponent=2), 1),  # a refutation stands
        (failing(lambda at: at.size > 5000, out_of_memory=True), 3),  # that limit is medbench's
        (failing(lambda at: True, out_of_memory=True), 2),
        (lambda trial: {"seconds": float("inf")}, 2),
    ],
)
def test_which_failures_stand_in_the_way_of_a_verdict(cli, simulate, model, status):
    simulate(model)
    out = cli('audit mine.py:mine --time "O(nk)"', status)
    assert ("cannot be run" in out) == (status == 2)
