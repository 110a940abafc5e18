from itertools import combinations, product

import pytest

from medbench import InputError
from medbench.bench.schema import Axis, Schema
from medbench.bench.study.order_text import parse
from medbench.clustering.schema import SCHEMA as NKD


def named(*variables):
    return Schema({name: Axis(name, name) for name in variables}, {})


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        ("O(nk)", (1, 1, 0)),
        ("O(k(n−k)²)", (2, 1, 0)),
        ("O(n^2 + nkd)", (2, 1, 1)),
        ("Θ(n log n)", (1, 0, 0)),
        ("O(n**1.5 * d)", (1.5, 0, 1)),
        (r"$\Theta(N^{3/2} \cdot K)$", (1.5, 1, 0)),
        ("O(n²/k)", (2, -1, 0)),
        ("O(k √n)", (0.5, 1, 0)),
        ("O(max(n, k^3))", (1, 3, 0)),
        ("O(1)", (0, 0, 0)),
    ],
)
def test_orders_as_papers_write_them(text, degrees):
    assert tuple(parse(text, NKD).degree((variable,)) for variable in "nkd") == degrees


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("O(n2)", "O(n²)"),
        ("O(k(n-k)2)", "O(n²k)"),
        ("O(n2k + nd2)", "O(n²k + nd²)"),
        ("O(n1.5)", "O(n^1.5)"),
        ("O(2n)", "O(n)"),
        ("O(n²/2)", "O(n²)"),
        ("O(n^(3/2))", "O(n^1.5)"),
        ("O(log nk)", "O(log n + log k)"),
        ("O(log n k)", "O(k log n)"),
        ("O(n log n^2)", "O(n log n)"),
        ("O(n log^2 n)", "O(n log² n)"),
        ("Omega(n^2/(kd))", "Ω(n²/(kd))"),
        ("theta(1)", "Θ(1)"),
    ],
)
def test_what_was_understood_is_spelt_out_and_reads_back(text, understood):
    order = parse(text, NKD)
    assert order.understood == understood
    assert parse(understood, NKD).terms == order.terms


@pytest.mark.parametrize(
    ("text", "directions"),
    [
        ("O(nk)", "n nk"),
        ("O(nd)", "n d nd"),
        ("O(n + d)", "n d nd"),
        ("O(n + k^2)", "n nk nnk"),
        ("O(n^2 + k)", "n nk"),
        ("O(nk + nd)", "n nk d nkd"),
        ("Θ(nk)", "n nk nnk"),
        ("Θ(n^2 + nk)", "n nk"),
    ],
)
def test_the_directions_in_which_an_order_could_fail(text, directions):
    assert ["".join(each) for each in parse(text, NKD).directions] == directions.split()


def test_keeping_to_an_order_along_its_directions_is_keeping_to_it_everywhere():
    """By brute force over the rays n = x^a, k = x^b with k ≤ n, for terms of small whole powers."""
    powers = list(product(range(3), repeat=2))
    rays = [(a, b) for a in range(1, 13) for b in range(a + 1)]
    for claimed in combinations(powers, 2):
        order = parse(f"O({' + '.join('k/k' + ' n' * a + ' k' * b for a, b in claimed)} + k)", NKD)
        for a, b in powers:
            holds = all(a * i + b * j <= order.degree(("n",) * i + ("k",) * j) for i, j in rays)
            along = [
                a * d.count("n") + b * d.count("k") <= order.degree(d) for d in order.directions
            ]
            assert all(along) == holds, (order.understood, a, b)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("O(nm)", "unknown symbol 'm'"),
        ("O(nki)", "per-pass"),
        ("linear", "write it like"),
        ("O(n^3/2)", r"write \^\(3/2\) for that power"),
        ("O(n3/2)", r"write \^\(3/2\) for that power"),
        ("O(n³/2)", r"write \^\(3/2\) for that power"),
        ("O(n^1,5)", "',' is out of place"),
        ("O(k - n)", "what it subtracts outgrows the rest"),
        ("O(n 2)", r"write \^2 for a power"),
        ("O(n/kd)", "brackets round what it divides by"),
        ("O(√nk)", "brackets round what the root is of"),
        ("O(nlognk)", "brackets round what the logarithm is of"),
        ("O(n^100)", "up to 20"),
        ("O((n^9)^9)", "add up to 20"),
        ("O(2^n)", "an exponent must be a number"),
        ("O((n)", "not closed"),
        ("O(__import__('os'))", "unknown symbol '__import__'"),
        ("O(" + "(" * 5000 + ")", "write it like"),
    ],
    ids=lambda value: value[:12],
)
def test_anything_else_gets_a_clear_message(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, NKD)


@pytest.mark.parametrize(
    ("text", "variables", "degrees"),
    [
        ("O(n^2 length)", ["n", "length"], (2, 1)),
        ("O(n²·LENGTH)", ["n", "length"], (2, 1)),
        ("O(V + E log V)", ["v", "e"], (1, 1)),
        ("O(ve)", ["v", "e"], (1, 1)),
        ("O(nnz)", ["n", "nnz"], (0, 1)),
        ("O(n nnz^2)", ["n", "nnz"], (1, 2)),
        ("O(nlogn + max_len^3)", ["n", "max_len"], (1, 3)),
        ("O(n1 n2^2)", ["n1", "n2"], (1, 2)),
        ("O(N^2 n)", ["n", "N"], (1, 2)),
        ("O(lines ln log_size)", ["lines", "log_size"], (1, 0)),
    ],
)
def test_variables_may_have_any_name(text, variables, degrees):
    assert tuple(parse(text, named(*variables)).degree((name,)) for name in variables) == degrees


def test_the_first_variable_is_judged_even_if_it_is_not_named():
    assert parse("O(length)", named("n", "length", "depth")).directions == [
        ("n",),
        ("length",),
        ("n", "length"),
    ]


def test_a_mistyped_name_is_quoted_whole():
    with pytest.raises(InputError, match="'width'; an order may use n, length and log"):
        parse("O(n width)", named("n", "length"))
