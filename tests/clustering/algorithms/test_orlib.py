import numpy as np
import pytest
from scipy.spatial.distance import cdist

import medbench
from medbench.bench.schema import Cell
from medbench.clustering.datasets.data_file import DataFile
from medbench.clustering.datasets.generators import Table5
from medbench.clustering.datasets.user_file import read_data


def solve(orlib, number, algorithm):
    folder, optima = orlib
    table = read_data(DataFile(file=f"pmed{number}.txt", home=folder), "euclidean")
    if algorithm == "bound":
        return medbench.lower_bound(table.values, table.k, "precomputed"), optima[f"pmed{number}"]
    return medbench.cluster(table.values, table.k, algorithm, "precomputed"), optima[
        f"pmed{number}"
    ]


@pytest.mark.parametrize("number", range(1, 21))
def test_exact_gives_the_published_optimum(orlib, number):
    result, optimum = solve(orlib, number, "exact")
    assert (result.cost, result.converged) == (optimum, True)


def test_the_bound_is_below_the_optimum_and_close(orlib):
    shares = np.array([np.divide(*solve(orlib, number, "bound")) for number in range(1, 21)])
    assert shares.max() <= 1
    assert shares.mean() >= 0.995


def test_fasterpam_is_close_to_the_optimum(orlib):
    found = [solve(orlib, number, "fasterpam") for number in range(1, 21)]
    assert 1 <= np.mean([result.cost / optimum for result, optimum in found]) <= 1.005


@pytest.mark.parametrize("number", [2, 3, 6])
def test_lp_rounding_on_fractional_relaxations(orlib, number):
    result, optimum = solve(orlib, number, "lp-rounding")
    assert result.relaxation < optimum <= result.cost <= 20 / 3 * result.relaxation


def test_the_bound_certifies_pam_on_table5():
    points, _ = Table5().draw(Cell(n=3000, k=3, noise=0.1), np.random.default_rng(0))
    assert 1 <= medbench.cluster(points, 3).cost / medbench.lower_bound(points, 3) <= 1.001
    exact = medbench.cluster(points, 3, "exact")
    assert exact.converged
    assert exact.cost <= medbench.cluster(points, 3).cost * (1 + 1e-12)


@pytest.mark.parametrize(("k", "optimum"), [(5, 3_099_073), (10, 2_134_295)])
def test_exact_on_rl1304(shared, k, optimum):
    points = np.loadtxt(shared / "tsplib/rl1304.tsp", skiprows=6, max_rows=1304)[:, 1:]
    result = medbench.cluster(np.floor(cdist(points, points)), k, "exact", "precomputed")
    assert (result.cost, result.converged) == (optimum, True)
