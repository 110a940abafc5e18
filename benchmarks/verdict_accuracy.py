"""How often an audit is right about real programs of known order, for docs/method.md.

Each program gets one audit with a true and a false claim. The audit may stop early only once both
are refuted, so a true claim faces every look that it would face alone. Runs are kept in --out, and
a second call judges them again without measuring.
"""

import argparse
import multiprocessing
import os
import random
import runpy
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

import medbench
from medbench.api.auditing import audit_study

HERE = Path(__file__).parent
SETS = {"development": "programs.py", "unseen": "unseen_programs.py"}
CONDITIONS = {
    "valgrind": "with Valgrind",
    "timings": "timings alone",
    "bursts": "timings alone, with bursts of load on every core",
}
RIGHT = {"true": "supported", "false": "refuted"}


def burst():
    """All draw the same times, so the cores are busy together, two fifths of the time."""
    rng, end = random.Random(0), time.monotonic()
    while True:
        end += rng.uniform(1, 5)
        time.sleep(max(0, end - time.monotonic()))
        end += rng.uniform(0.5, 3.5)
        while time.monotonic() < end:
            bytes(2**22)


@contextmanager
def neighbours(count):
    busy = [multiprocessing.Process(target=burst, daemon=True) for _ in range(count)]
    for process in busy:
        process.start()
    yield
    for process in busy:
        process.kill()


def audit(options, condition, program):
    group, name, (measure, true, false) = program
    folder = options.out / condition / name
    if not (folder / "seconds").exists():
        orders = {"true": true, "false": false}
        claims = {kind: {"metric": measure, "order": order} for kind, order in orders.items()}
        study = audit_study(f"{HERE / SETS[group]}:{name}", claims, options.budget)
        if condition != "valgrind":
            study["experiments"]["audit"]["instructions"] = False
        began = time.monotonic()
        medbench.run(study, folder).plot()
        (folder / "seconds").write_text(str(time.monotonic() - began))
    verdicts = medbench.load(folder).verdicts
    seconds = float((folder / "seconds").read_text())
    return verdicts.assign(program=name, group=group, condition=condition, seconds=seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/verdict-accuracy"))
    parser.add_argument("--budget", type=float, default=60)
    parser.add_argument("--jobs", type=int, default=1, help="audits at once")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    options = parser.parse_args()
    programs = [
        (group, name, program.claims)
        for group in options.sets
        for name, program in runpy.run_path(str(HERE / SETS[group])).items()
        if hasattr(program, "claims")
    ]
    found = []
    for condition in options.conditions:
        with (
            neighbours(os.cpu_count() if condition == "bursts" else 0),
            ProcessPoolExecutor(options.jobs) as pool,
        ):
            found += pool.map(partial(audit, options, condition), programs)
    verdicts = pd.concat(found, ignore_index=True)
    verdicts["right"] = verdicts.verdict == verdicts.claim.map(RIGHT)
    verdicts["wrong"] = ~verdicts.right & (verdicts.verdict != "inconclusive")
    print("| condition | programs | wrong verdicts | rightly decided | longest audit |")
    print("|---|---|--:|--:|--:|")
    for (condition, group), part in verdicts.groupby(["condition", "group"], sort=False):
        decided = f"{part.right.sum()} of {len(part)} ({part.right.mean():.0%})"
        cells = CONDITIONS[condition], group, part.wrong.sum(), decided
        print(f"| {' | '.join(map(str, cells))} | {part.seconds.max():.0f} s |")
    for row in verdicts[~verdicts.right].itertuples():
        case = f"{row.condition}, {row.program}, the {row.claim} claim"
        print(f"{case}: {row.verdict}: {row.reason}", file=sys.stderr)


if __name__ == "__main__":
    main()
