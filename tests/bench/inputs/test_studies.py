"""Real runs on a maker's inputs. They judge memory and counts, which load cannot change."""

import sys

import numpy as np
import pytest

import medbench
from medbench import InputError
from medbench.bench.measuring.callgrind import has_valgrind

MINE = """
import sys
import numpy as np

class Table:
    def __init__(self, rows, columns):
        self.rows, self.columns = rows, columns

def table(rows, columns, rng, depth=2, low=0):
    assert not {"numba", "sklearn"} & set(sys.modules)
    return Table(rows, columns), depth

def fill(made, depth, copies=1):
    assert isinstance(made, Table)
    return np.ones((made.rows, made.columns, depth, copies))

def square(made, depth):
    return np.ones((made.rows, made.columns, made.columns))
"""
STUDY = """
[algorithms]
fill = { function = "mine.py:fill", options = { copies = 3 } }

[experiments.main]
input = "mine.py:table"
algorithms = ["fill", "mine.py:square"]
sizes = [64, 128, 256, 512]
columns = [16, 32, 64, 128]
replicates = 3

[claims.fill]
algorithm = "fill"
metric = "peak_bytes"
order = "Θ(rows columns)"
expected = "supported"

[claims.square]
algorithm = "mine.py:square"
metric = "peak_bytes"
order = "O(rows columns)"
expected = "refuted"

[claims.ratio]
algorithm = "mine.py:square"
baseline = "fill"
statistic = "ratio"
metric = "peak_bytes"
where = { rows = "largest", columns = 128 }
above = 20
expected = "supported"

[figures.panels]
experiment = "main"
subject = "fill"
beside = "mine.py:square"
"""


def test_a_study_runs_plots_checks_and_compares(cli):
    (cli.folder / "study").mkdir()
    cli.write("study/mine.py", MINE)
    cli.write("study/s.toml", STUDY)
    assert "exponents in columns" in cli("run study/s.toml --out r")
    trials = cli.table("r/trials.csv")
    assert [*trials.columns[3:7]] == ["rows", "columns", "depth", "replicate"]
    assert "cost" not in trials
    own = trials[trials.algorithm == "fill"]
    assert (own.peak_bytes >= 8 * own.rows * own["columns"] * 2 * 3).all()
    cli.write("study/mine.py", "raise SystemExit")  # reading a run runs no code
    cli("check r"), cli("plot r")
    assert (cli.folder / "r/figures/panels-panels.png").exists()
    assert "Regressions: none" in cli("compare r r")
    assert str(cli.folder) not in (cli.folder / "r/run.json").read_text()


def test_flags_alone_make_a_study_that_resumes(cli):
    cli.write("mine.py", MINE)
    line = (
        "run --algorithms mine.py:fill --input mine.py:table --sizes 5,9 --at columns=2,3 --out r"
    )
    cli(line + " --replicates 1")
    assert {(row["rows"], row["columns"]) for row in cli.rows("r")} == {
        (5, 2),
        (5, 3),
        (9, 2),
        (9, 3),
    }
    assert "--at columns=2,3" in medbench.load("r").facts.command
    assert "nothing is measured again" in cli(line + " --replicates 1")


def test_an_audit_of_a_fitted_models_method(tmp_path):
    from sklearn.neighbors import NearestCentroid

    model = NearestCentroid().fit(np.eye(4), [0, 0, 1, 1])
    result = medbench.audit(
        model.predict,
        input=lambda n, rng: rng.random((n, 4)),
        memory="O(n)",
        sizes=[8000, 16_000, 32_000, 64_000, 128_000],
        out=tmp_path,
    )
    result.check()


@pytest.mark.skipif(not has_valgrind(), reason="Valgrind is not installed")
def test_the_makers_instructions_are_not_counted(tmp_path):
    def numbers(n):
        sum(range(n * n))
        return range(10**6, 10**6 + 20 * n)  # small integers are cached, and cost less

    experiment = {
        "input": numbers,
        "algorithms": [sum],
        "sizes": [25, 50, 100, 200],
        "replicates": 3,
    }
    claim = {"metric": "instructions", "statistic": "exponent", "at_least": 0.8, "at_most": 1.3}
    run = medbench.run({"experiments": {"a": experiment}, "claims": {"c": claim}}, tmp_path)
    assert run.verdicts.verdict[0] == "supported"


DEFERRED = """
from dataclasses import dataclass
from typing import TYPE_CHECKING
lazy import an_optional_library
lazy import xml.dom.minidom
lazy import xml.sax.saxutils
lazy from statistics import fmean

if TYPE_CHECKING:
    from numpy.random import Generator

@dataclass
class Box:
    source: Generator | None = None

def numbers(n: int, rng: Generator):
    return rng.random(n).tolist()

type Values = list[float]

def typed(values: Values, factor: float): ...

def square[Source: Generator](values: Values, rng: Source = None):
    assert typed.__annotations__["factor"] is float and xml.sax.saxutils.escape
    if rng:
        an_optional_library.seed(rng)
    return Box(), xml.dom.minidom.Node, fmean(values), bytes(len(values) ** 2)
"""


@pytest.mark.parametrize("as_objects", [False, True])
def test_lazy_imports_and_annotations_for_a_type_checker_are_no_obstacle(cli, endless, as_objects):
    cli.write("deferred.py", DEFERRED)
    target, maker = "deferred.py:square", "deferred.py:numbers"
    if as_objects:
        names = {"__name__": "__main__"}
        exec(DEFERRED, names)
        target, maker = names["square"], names["numbers"]
    result = medbench.audit(target, input=maker, memory="O(n)", largest_size=1024, budget=endless)
    assert result.verdict == "refuted"
    if as_objects:  # the user's own function is as it was
        names["Generator"] = np.random.Generator
        assert maker.__annotations__ == {"n": int, "rng": np.random.Generator}


def test_shrinking_the_input_takes_no_memory(tmp_path, endless):
    def drain(items):
        while items:
            items.pop()

    limits = {"largest_size": 2**14, "budget": endless, "out": tmp_path}
    result = medbench.audit(drain, input=lambda n: [0] * n, memory="O(1)", **limits)
    result.check()
    assert "the largest size allowed is 16,384" in repr(result)


@pytest.mark.skipif(sys.platform != "linux", reason="native memory is read from /proc")
def test_arrows_memory_is_seen(tmp_path):
    def repeat(n):
        import pyarrow

        return pyarrow.repeat(1.0, n)

    run = medbench.run(None, tmp_path, algorithms=[repeat], input=lambda n: n, sizes=[10**7])
    assert run.trials.peak_bytes.tolist() == pytest.approx([8e7] * 5, rel=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="native memory is read from /proc")
def test_memory_that_is_kept_for_the_next_call_is_seen(tmp_path):
    pool = []

    def pooled(n):
        import mmap

        if not pool or len(pool[0]) < n:
            pool[:] = [mmap.mmap(-1, n)]
        np.frombuffer(pool[0], np.uint8)[:n] = 1

    flags = {
        "algorithms": [pooled],
        "input": lambda n: n,
        "sizes": [10, 5 * 10**7],
        "replicates": 2,
    }
    largest = medbench.run(None, tmp_path, **flags).trials.query("n > 10")
    assert largest.peak_bytes.tolist() == pytest.approx([5e7] * 2, rel=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="native memory is read from /proc")
def test_the_tracers_records_of_a_freed_input_are_not_the_calls_memory(tmp_path):
    def drain(items):
        while items:
            items.pop()

    flags = {"input": lambda n, rng: rng.random(n).tolist(), "sizes": [2**15, 2**16, 2**17, 2**18]}
    run = medbench.run(None, tmp_path, algorithms=[drain], replicates=1, **flags)
    assert run.trials.peak_bytes.max() < 2**21  # the resident set may move by an arena of 1 MB


def test_the_tracers_own_records_are_not_the_calls_memory(tmp_path):
    def floats(n):
        return sum([each + 0.5 for each in range(n)])

    n, each = 300_000, sys.getsizeof(0.5) + 8  # with its place in the list
    flags = {"algorithms": [floats], "input": lambda n: n, "sizes": [n], "replicates": 1}
    assert n * each <= medbench.run(None, tmp_path, **flags).trials.peak_bytes[0] < 2 * n * each


@pytest.mark.skipif(sys.platform != "linux", reason="native memory is read from /proc")
@pytest.mark.parametrize("kept", [1, 2 * 10**7])
def test_the_scratch_memory_of_a_cached_plan_is_seen(tmp_path, kept):
    plans = {}

    def planned(n):
        import mmap

        if n not in plans:
            with mmap.mmap(-1, 3 * n) as scratch:
                np.frombuffer(scratch, np.uint8)[:] = 1
            plans[n] = np.ones(min(n, kept), np.uint8)
        return plans[n].sum()

    flags = {"algorithms": [planned], "input": lambda n: n, "sizes": [10, 2 * 10**7]}
    largest = medbench.run(None, tmp_path, replicates=2, **flags).trials.query("n > 10")
    assert largest.peak_bytes.tolist() == pytest.approx([6e7, 6e7], rel=0.1)


LATE_IMPORT = """
import mmap

def size(n):
    return n

def buffer(n):
    if n > 10:
        import heavy
        try:
            import broken
        except OSError:
            pass
    with mmap.mmap(-1, n) as scratch:
        scratch[::mmap.PAGESIZE] = bytes(len(range(0, n, mmap.PAGESIZE)))

def planned(n, done=set()):
    if n not in done:
        done.add(n)
        buffer(n)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="native memory is read from /proc")
@pytest.mark.parametrize("function", ["buffer", "planned"])
def test_a_late_import_is_left_out_of_a_calls_memory_and_hides_none(cli, function):
    cli.write("heavy.py", "TABLE = b'1' * 50_000_000")
    (cli.folder / "broken").mkdir()
    cli.write("broken/part.py", "")
    cli.write("broken/__init__.py", "import broken.part; raise OSError")
    cli.write("late.py", LATE_IMPORT)
    flags = {"input": "late.py:size", "sizes": [10, 2 * 10**7, 4 * 10**7], "replicates": 1}
    run = medbench.run(None, "out", algorithms=[f"late.py:{function}"], **flags)
    assert run.trials.query("n > 10").peak_bytes.tolist() == pytest.approx([2e7, 4e7], rel=0.1)


def test_no_verdict_rests_on_sizes_below_one_whose_memory_is_unknown(invented_run):
    def measure(trial):
        return {"memory_unknown": "it hides"} if trial.at.size > 2400 else {"peak_bytes": 500}

    experiment = {"input": numbers, "algorithms": [sorted]}
    claim = {"metric": "peak_bytes", "order": "O(1)"}
    run = invented_run({"experiments": {"a": experiment}, "claims": {"c": claim}}, measure)
    assert run.verdicts.verdict[0] == "inconclusive"
    assert "it hides" in run.verdicts.reason[0]


def numbers(n, rng):
    return rng.random(n)


def other_numbers(n, rng):
    return rng.normal(size=n)


def test_compare_finds_a_regression_and_refuses_other_inputs(invented_run):
    def run(name, maker, exponent):
        def measure(trial):
            return {"seconds": 1e-8 * trial.at.size**exponent * (1 + 0.01 * trial.replicate)}

        return invented_run(None, measure, name, algorithms=[sorted], input=maker)

    old = run("old", numbers, 1)
    changes, _ = old.compare(run("new", numbers, 2), 1.3)
    assert {change.outcome for change in changes} == {"regression"}
    with pytest.raises(InputError, match="another maker"):
        old.compare(run("other", other_numbers, 1), 1.3)
    with pytest.raises(InputError, match="another maker"):
        run("one", lambda n: [1] * n, 1).compare(run("two", lambda n: [1] * n**2, 1), 1.3)
    with pytest.raises(InputError, match="different kinds of input"):
        old.compare(invented_run(None, lambda _: {}, "clustering", algorithms=["pam"]), 1.3)


@pytest.mark.parametrize("name", ["size", "cost", "iterations", "noise", "k", "index", "keys"])
def test_a_variable_may_share_its_name_with_clustering_or_pandas(invented_run, name):
    def measure(trial):
        return {"seconds": 1e-8 * trial.at[name] ** 2 * trial.at["n"]}

    experiment = {"input": eval(f"lambda {name}, n: 0"), "algorithms": [sorted], "n": [1, 2, 4, 8]}
    claim = {"metric": "seconds", "order": f"O(n {name})"}
    run = invented_run({"experiments": {"a": experiment}, "claims": {"c": claim}}, measure)
    assert run.verdicts.verdict[0] == "refuted"
    assert f"exponents in {name}" in repr(run)
    assert run.fits.query("variable == @name")[name].isna().all()


@pytest.mark.parametrize(
    ("experiments", "message"),
    [
        ({"a": {"input": lambda n, seconds: 0}}, "uses the name seconds itself"),
        ({"a": {"input": numbers, "length": 3}}, "unknown key length; the variables .* are n"),
        ({"a": {"input": numbers, "n": 3}}, "give the values of n as sizes"),
        ({"a": {"input": numbers, "sizes": "auto", "sweep": "k"}}, "unknown variable 'k'"),
        ({"a": {"input": lambda n, p=0.5: 0, "p": 3}}, "unknown key p"),
        ({"a": {"input": 3}}, "input is a function"),
        ({"a": {"input": numbers}, "b": {}}, "each must have one"),
        ({"a": {"input": numbers}, "b": {"input": lambda v: 0}}, "both n and v"),
    ],
)
def test_a_slip_is_named(tmp_path, experiments, message):
    experiments = {name: each | {"algorithms": [sorted]} for name, each in experiments.items()}
    with pytest.raises(InputError, match=message):
        medbench.run({"experiments": experiments}, tmp_path / "r")
    assert not (tmp_path / "r").exists()
