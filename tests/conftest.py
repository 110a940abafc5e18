import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

import medbench
from medbench.api.problems import load_study, make_plan, problem_of
from medbench.bench.store.recording import recording
from medbench.bench.workers.caps import last_cap
from medbench.bench.workers.executor import Allowance, SteppingExecutor
from medbench.cli import main

ROOT = Path(__file__).parents[1]


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def cases():
    return ROOT / "tests/fixtures/cases"


@pytest.fixture
def shared():
    """Other people's data, which is not part of the repository."""
    if not (folder := ROOT.parent / "shared").is_dir():
        pytest.skip("the outside data is not beside the checkout")
    return folder


@pytest.fixture
def orlib(shared):
    """The folder of OR-Library instances, and their published optima."""
    lines = (shared / "orlib/pmedopt.txt").read_text().splitlines()[1:]
    optima = {name: float(cost) for name, cost in map(str.split, filter(str.strip, lines))}
    return shared / "orlib", optima


@pytest.fixture
def endless():
    """A budget that no machine uses up, for an audit that ends for some other reason."""
    return 1_000_000


class Medbench:
    """The command, in an empty folder: `start` and `apart` give it a process of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def start(self, line, first=None, **options):
        """`first` is Python code for that process to run before the command."""
        entry = ["-m", "medbench"]
        if first:
            entry = ["-c", f"{first}; from medbench.__main__ import main; main()"]
        command = [sys.executable, *entry, *shlex.split(line)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(command, cwd=self.folder, **pipes, **options))
        return self.started[-1]

    def __call__(self, line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def apart(self, line, status=0, **options):
        process = self.start(line, **options)
        out, err = process.communicate()
        assert process.returncode == status, out + err
        assert "Traceback" not in err
        return out + err

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def table(self, path):
        return pd.read_csv(self.folder / path)

    def rows(self, run):
        log = self.folder / run / "trials.jsonl"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [json.loads(line) for line in lines]

    @staticmethod
    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 3600  # reached only by a test that has hung
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.05)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = Medbench(tmp_path)
    yield command
    for process in command.started:
        process.kill()
        process.communicate()


@pytest.fixture
def invented_run(tmp_path):
    """Write a run folder for a study, with rows from `measure(trial)` in place of measurements."""

    def write(study, measure, name="run", **flags):
        plan = make_plan(load_study(study, **flags))
        with recording(tmp_path / name, plan.facts(), problem_of) as recorder:
            for trial in recorder.before.unfinished_trials():
                if (values := measure(trial)) is not None:
                    usual = {"dataset": "table5", "status": "ok", "seconds": 1.0, "machine": "one"}
                    recorder.append(trial.row() | usual | values)
        return medbench.load(tmp_path / name)

    return write


@pytest.fixture
def race(tmp_path):
    """Really run one experiment, and return its trials by algorithm."""

    def run(algorithms, claims=None, tables=None, **experiment):
        experiment = {"sizes": 60, "replicates": 1, "memory": False} | experiment
        study = {"algorithms": algorithms, "claims": claims or {}} | (tables or {})
        study["experiments"] = {"main": {"algorithms": list(algorithms)} | experiment}
        run.last = medbench.run(study, tmp_path / f"race{len(list(tmp_path.glob('race*')))}")
        return run.last.trials.set_index("algorithm")

    return run


class Simulation(SteppingExecutor):
    """A machine with a clock of its own, on which a trial gives what `model(trial)` returns."""

    def __init__(self, model):
        super().__init__()
        self.model, self.now = model, 0.0

    def clock(self):
        return self.now

    def measure(self, trial, allowance):
        row = {"dataset": "table5", "status": "ok", "machine": "one"} | self.model(trial)
        making = row.get("preparing_spent", 0)
        spent = row.get("seconds", 0) + making + 0.002
        if allowance.leap and row.get("seconds", 0) > allowance.leap:
            spent = allowance.leap
            row = {"dataset": "table5", "status": "skipped", "reason": "the call took too long"}
        elif making > allowance.making:
            spent = min(allowance.making, allowance.timing)
            row = {"dataset": "table5", "status": "skipped", "reason": "making the input took long"}
        elif spent > allowance.timing:
            spent = allowance.timing
            row = {"dataset": "table5", "status": "timeout", "reason": "the budget ran out"}
        if not allowance.memory:
            row.pop("peak_bytes", None)
        outcome = "finished" if row["status"] == "ok" else "cut off"
        asked = {"loops": allowance.instructions, "lines": allowance.lines}
        sites = {name: found for name, found in row.pop("by_site", {}).items() if asked[name]}
        row |= {"by_site": sites or None, "leap_outcome": outcome if allowance.leap else None}
        row["line_search"] = allowance.search and allowance.search.label
        if (most := row.pop("sample_size", None)) and (search := allowance.cap_search):
            sizes = [cell.size for cell in search.cells]
            if cap := last_cap([{"sample": min(size, most)} for size in sizes]):
                row |= {"cap": f"the sample stops at {most}", "cap_shows_at": sizes[cap.shows_at]}
        counting = 30 * row["seconds"] if sites else 0
        counting += min(row.pop("tracing_seconds", 0), allowance.memory)
        self.now += spent + counting
        return trial.row() | {"spent": spent + counting, "timing_spent": spent} | row

    def run(self, trials, earlier):
        return (self.measure(trial, Allowance(memory=1)) for trial in trials)

    def check_contenders(self):
        pass

    def close(self):
        pass


@pytest.fixture
def simulate(monkeypatch):
    """Have runs and audits take their rows, time and free memory from a `Simulation`."""

    def install(model):
        simulation = Simulation(model)
        for module in ("execution", "auditing"):
            monkeypatch.setattr(f"medbench.api.{module}.monotonic", simulation.clock)
        monkeypatch.setattr("medbench.api.execution.LocalExecutor", lambda *_: simulation)
        monkeypatch.setattr("medbench.api.execution.available_bytes", lambda: 16e9)
        return simulation

    return install
