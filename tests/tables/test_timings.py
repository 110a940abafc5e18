import json

import pytest

TIMINGS = [
    (name, n, 1e-7 * n**b) for name, b in (("a", 1), ("b", 2)) for n in (10, 20, 40, 80, 160)
]


def exponents(cli, line):
    fits = json.JSONDecoder().raw_decode(cli(f"fit {line} --json"))[0]
    return {fit["group"]: round(fit["exponent"], 1) for fit in fits}


def test_a_plain_table(cli):
    lines = [f"{name};{n};{seconds:.12f}".replace(".", ",") for name, n, seconds in TIMINGS]
    cli.write("t.csv", "\n".join(["My timings", "", "Method;N;Seconds", *lines]))
    assert exponents(cli, "t.csv --by method") == {"a": 1, "b": 2}
    assert "2.00 [" in cli("fit t.csv --by method")
    assert "--by Method" in cli("fit t.csv", status=2)
    assert "unknown column" in cli("fit t.csv --y time", status=2)


def test_alike_groups_are_pooled_with_a_word(cli):
    rows = "".join(f"{run},{n},{n}\n" for run in "ab" for n in (1, 2, 4, 8))
    cli.write("runs.csv", "run,n,seconds\n" + rows)
    assert "1.00 [" in (out := cli("fit runs.csv"))
    assert "are pooled" in out


@pytest.mark.parametrize(
    ("file", "found", "named"),
    [
        ("hyperfine_two_commands.csv", [1, 2], "./linear {n}"),
        ("hyperfine.json", [2], "{n}"),
        ("gbench.csv", [2], "BM_Pairs"),
        ("hyperfine_zero.csv", [2], "./quadratic 10."),
        ("hyperfine_reference.csv", [2], "./old"),
    ],
)
def test_benchmark_tools_own_output(cli, cases, file, found, named):
    assert list(exponents(cli, cases / "timings" / file).values()) == found
    assert named in cli(f"fit {cases}/timings/{file}")


def test_a_numeric_column_that_mixes_curves_is_named(cli, cases):
    assert "--by version" in cli(f"fit {cases}/timings/numeric_mixer.csv", status=2)


def test_google_benchmarks_json_in_any_unit_and_with_a_family_too_short(cli):
    runs = [
        {"name": f"BM_Sort/{n}", "real_time": n**2 / scale, "time_unit": unit}
        for n, scale, unit in ((8, 1, "ns"), (64, 1, "ns"), (512, 1e3, "us"), (4096, 1e6, "ms"))
    ]
    runs += [{"name": "BM_Sort_BigO", "real_time": 1, "time_unit": "ns"}]
    runs += [{"name": f"BM_Few/{n}", "real_time": n, "time_unit": "ns"} for n in (1, 2)]
    cli.write("g.json", json.dumps({"context": {}, "benchmarks": runs}))
    assert exponents(cli, "g.json") == {"BM_Sort/{n}": 2}
    assert "Left out BM_Few" in cli("fit g.json")
