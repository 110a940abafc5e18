import pytest
from click.testing import CliRunner

from medbench import InputError
from medbench.api.problems import bundled_studies, load_study, make_plan
from medbench.bench.schedules.listed import in_running_order
from medbench.cli import main

CLAIM = '[experiments.a]\n[claims.c]\ntext = "t"\nstatistic = "mean"\nmetric = "ari"\n'


@pytest.mark.parametrize("name", bundled_studies())
def test_a_bundled_study_survives_being_stored(name):
    plan = make_plan(load_study(name))
    assert list(plan.study.validated(plan.facts().study).trials()) == list(plan.study.trials())


def test_flags_alone_make_one_experiment_and_with_a_study_override_it():
    assert "park-jun-linear" in load_study(None, seed=3).claims
    own = make_plan(load_study(None, sizes=[300])).study
    (experiment,) = own.experiments.values()
    assert (own.claims, experiment.k, experiment.noise) == ({}, [3], [0.1])
    assert {
        trial.at["n"] for trial in make_plan(load_study("paper", sizes=[90])).study.trials()
    } == {90}
    several = make_plan(load_study("paper", sizes=[90, 180], k=[2, 3])).study.experiments
    assert (several["scaling"].sizes, several["figure2"].sizes) == ([90, 180], [90])
    iris = make_plan(load_study("paper", data="iris")).study
    assert iris.experiments["scaling"].sizes == [18, 37, 75, 150]


def test_replicates_are_outermost_and_algorithms_shuffled():
    plan = make_plan(load_study(None, sizes=[100, 200]))
    trials = in_running_order(plan.study, list(plan.study.trials()))
    assert (order := [(t.replicate, t.at["n"]) for t in trials]) == sorted(order)
    assert len({trial.algorithm for trial in trials[::4]}) > 1


@pytest.mark.parametrize(
    ("line", "study", "message"),
    [
        ("--algorithms parkjun", "", "did you mean 'park-jun'"),
        ("--algorithms absent.py:f", "", "there is no file absent.py"),
        ("--sizes 10 --k 11", "", "k = 11 is more than n = 10"),
        ("--sizes 0", "", "greater than or equal to 1"),
        ("--sizes many", "", "not a valid integer"),
        ("--sizes 99999999999", "", "less than or equal to"),
        ("--replicates 900000", "", "the limit is 1,000,000"),
        ("--timeout nan", "", "finite"),
        ("--data iris --sizes 151", "", "150 rows"),
        ("--data irs", "", "did you mean 'iris'"),
        ("--data absent.csv", "", "cannot read absent.csv"),
        ("--label-column y", "", "goes with --data FILE"),
        ("--metric cosine --algorithms kmeans", "", "kmeans needs"),
        ("--metric precomputed", "", "holds points"),
        ("--data table5 --d 2,4", "", "no dimensions to set"),
        ("--sizes auto --scheduler tcp://127.0.0.1:1", "", "runs on one machine"),
        ("s.toml", CLAIM.replace("mean", "median") + "above = 0", "unknown statistic 'median'"),
        ("s.toml", '[experiments.a]\n[claims.c]\nmetric = "seconds"\norder = "O(m)"', "symbol 'm'"),
        ("papr", "", "did you mean 'paper'"),
        ("s.toml", "[experiments.a]\nsize = 3", "unknown key experiments.a.size"),
        ("s.toml", "[experiments.a", "not valid TOML"),
        ("s.toml", "experiments = 3", "[experiments.NAME]"),
        ("s.toml", '[data.d]\ngenerator = "rings"\nradius = 1\n[experiments.a]', "unknown key"),
        ("s.toml", CLAIM + 'algorithm = "pam"', "give a range"),
        ("s.toml", CLAIM + 'algorithm = "pan"\nabove = 0', "did you mean 'pam'"),
    ],
)
def test_bad_input_is_one_line_before_any_work(tmp_path, monkeypatch, line, study, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text(study)
    result = CliRunner().invoke(main, ["run", *line.split()])
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert message in result.output
    assert not (tmp_path / "results").exists()


def test_a_file_is_checked_for_the_metric_of_each_experiment(cli):
    cli.write("d.csv", "x,y\n0,0\n1.5,2\n3,1.5\n4,4.5\n")
    experiments = {
        metric: {"data": "d.csv", "metric": metric} for metric in ("manhattan", "cosine")
    }
    with pytest.raises(InputError, match=r"experiment cosine: d\.csv.*row 0 is all zeros"):
        make_plan(load_study({"experiments": experiments}))
