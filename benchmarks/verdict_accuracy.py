"""How often an audit is right about programs of known order, for docs/method.md.

Each claim gets one `medbench audit`, with default settings. Runs are kept in --out, and a second
call judges their stored rows again without measuring. It needs Valgrind, gcc, g++ and pip.
"""

import argparse
import json
import multiprocessing
import os
import random
import re
import runpy
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

import medbench

PROGRAMS = Path(__file__).resolve().parent / "programs"
CONDITIONS = {
    "valgrind": "with Valgrind",
    "without": "without it",
    "bursts": "with Valgrind, and bursts of load on every core",
}
RIGHT = {"true": "supported", "false": "refuted"}


def claims(pattern="."):
    """Each program's true claim and its false one, where it has them."""
    sys.path.insert(0, str(PROGRAMS))
    for file in sorted(PROGRAMS.glob("*.py")):
        for name, program in runpy.run_path(str(file)).items():
            for truth in RIGHT if hasattr(program, "known") else ():
                claim = program.known | {"file": file.name, "program": name, "truth": truth}
                if claim[truth] and re.search(pattern, f"{file.stem}:{name}-{truth}"):
                    yield claim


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


def prepare(out, chosen):
    """Build the C programs, install the old releases, and make a PATH that lacks Valgrind."""
    for folder in ("c", "path"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    for source in PROGRAMS.glob("c/*.c"):
        if not (built := out / "c" / source.stem).exists():
            subprocess.run(["gcc", "-O2", "-g", source, "-o", built, "-lm"], check=True)
    for claim in (claim for claim in chosen if "needs" in claim):
        install_old_release(claim["needs"].split(), library_folder(out, claim), out / "tools")
    for program in Path("/usr/bin").iterdir():
        if not ((link := out / "path" / program.name).is_symlink() or "valgrind" in program.name):
            link.symlink_to(program)


def install_old_release(packages, target, tools):
    """One with no wheel is compiled against our NumPy, since the one it pins does not build."""
    install = [sys.executable, "-m", "pip", "install", "-q", "--target"]
    if not tools.exists():
        subprocess.run([*install, tools, "meson-python", "ninja", "cython"], check=True)
    if not target.exists():
        paths = {"PYTHONPATH": str(tools), "PATH": f"{tools / 'bin'}:{os.environ['PATH']}"}
        command = [*install, target, "--no-deps", "--no-build-isolation", *packages]
        subprocess.run(command, env=os.environ | paths, check=True)


def library_folder(out, claim):
    return out / "libraries" / claim["needs"].split()[0] / "site-packages"


def run_folder(out, condition, claim):
    return out / condition / f"{claim['program']}-{claim['truth']}"


def measure(out, condition, claim):
    if (clock := (folder := run_folder(out, condition, claim)) / "seconds").exists():
        return
    words = [f"{claim['file']}:{claim['program']}"]
    if "command" in claim:
        words = ["--command", claim["command"].replace("{c}", shlex.quote(str(out / "c")))]
    if "input" in claim:
        words += ["--input", f"{claim['file']}:{claim['input'].__name__}"]
    words += [f"--{claim['measure']}", claim[claim["truth"]], "--out", folder]
    environment = dict(os.environ)
    if "needs" in claim:
        environment["PYTHONPATH"] = str(library_folder(out, claim))
    if condition == "without":
        environment["PATH"] = str(out / "path")
    began = time.monotonic()
    command = [sys.executable, "-P", "-m", "medbench", "audit", *words]
    ended = subprocess.run(command, cwd=PROGRAMS, env=environment, capture_output=True, text=True)
    if ended.returncode == 2 or "Traceback" in ended.stderr:
        print(f"{folder.name} could not be run: {ended.stderr}", file=sys.stderr)
    else:
        clock.write_text(str(time.monotonic() - began))


def is_marked(place):
    file, number = re.match(r"(.*?):(\d+)", place).groups()
    found = [*PROGRAMS.glob(file), *PROGRAMS.glob(f"c/{file}")]
    return bool(found) and found[0].read_text().split("\n")[int(number) - 1].endswith(" culprit")


def timings(order, finding, right):
    """For other_tools.py, whose tools know of one variable."""
    curve = finding.parts[0].evidence.total
    return {
        "times": curve.rows.seconds.groupby(curve.sizes).agg(list).to_dict(),
        "degree": order.degree(curve.direction),
        "bounds_above": order.bounds_above,
        "bounds_below": order.bounds_below,
        "verdict": finding.verdict,
        "right": right,
    }


def judged(out, condition, claim):
    """A line is right if it is marked, and so is each of ours that led to it."""
    folder = run_folder(out, condition, claim)
    row = claim | {"condition": condition, "verdict": "not run", "order": claim[claim["truth"]]}
    if not (folder / "seconds").exists():
        return row
    run = medbench.load(folder)
    (finding,), (order,) = run.findings.values(), (c.formula for c in run.study.claims.values())
    if claim["measure"] == "time" and len(order.variables) == 1 and finding.parts:
        row["timings"] = timings(order, finding, RIGHT[claim["truth"]])
    row |= {"verdict": finding.verdict, "reason": "; ".join(finding.notes), "where": finding.where}
    if finding.is_outgrown and claim["truth"] == "false":
        row["line"] = "none"
    if finding.where and "line" in row:
        places = [finding.where, *filter(None, finding.culprit.site.callers.split(", "))]
        is_right = all(map(is_marked, places)) or claim.get("inside", "?") in finding.where
        row["line"] = "right" if is_right else "wrong"
    return row | {"seconds": float((folder / "seconds").read_text())}


def show(rows):
    rows = rows.reindex(columns=[*rows.columns.union(["line", "reason", "seconds", "where"])])
    rows["right"] = rows.verdict == rows.truth.map(RIGHT)
    rows["wrong"] = ~rows.right & rows.verdict.isin(RIGHT.values())
    rows["set"] = rows.file.eq("blind.py").map({True: "blind", False: "development"})
    print("| programs | condition | wrong | rightly decided | right line | wrong line | median |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for (name, condition), part in rows.groupby(["set", "condition"], sort=False):
        cells = (
            f"{part.program.nunique()} {name}",
            CONDITIONS[condition],
            part.wrong.sum(),
            f"{part.right.sum()} of {len(part)} ({part.right.mean():.1%})",
            f"{part.line.eq('right').sum()} of {part.line.count()}",
            part.line.eq("wrong").sum(),
            f"{part.seconds.median():.0f} s",
        )
        print(f"| {' | '.join(map(str, cells))} |")
    for row in rows[~rows.right | rows.line.isin(["none", "wrong"])].itertuples():
        case = f"{row.condition}, {row.program}-{row.truth}, {row.order}, {row.seconds:.0f} s"
        line = f" ({row.line} line)" if row.right else ""
        print(f"{case}: {row.verdict}{line}: {row.reason}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/verdict-accuracy"))
    parser.add_argument("--jobs", type=int, default=1, help="audits at once")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--only", default=".", help="a pattern, for names like faint:root_n-false")
    parser.add_argument("--replay", action="store_true", help="judge what is stored, and no more")
    options = parser.parse_args()
    out, chosen, rows = options.out.resolve(), list(claims(options.only)), []
    for condition in options.conditions:
        if not options.replay:
            prepare(out, chosen)
            with (
                neighbours(os.cpu_count() if condition == "bursts" else 0),
                ThreadPoolExecutor(options.jobs) as pool,
            ):
                list(pool.map(partial(measure, out, condition), chosen))
        rows += (own := [judged(out, condition, claim) for claim in chosen])
        curves = [row["timings"] for row in own if "timings" in row]
        (out / condition / "timings.json").write_text(json.dumps(curves))
    rows = pd.DataFrame(rows)
    show(rows[rows.verdict != "not run"] if options.replay else rows)


if __name__ == "__main__":
    main()
