import pytest

from medbench import InputError
from medbench.bench.study.order import parse

NKD = ["n", "k", "d"]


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


def test_a_sum_is_told_from_a_product():
    assert parse("O(nk)", NKD).directions == [("n",), ("k",)]
    assert ("n", "k") in parse("O(n + k)", NKD).directions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("O(nm)", "unknown symbol 'm'"),
        ("O(nki)", "per-pass"),
        ("linear", "write it like"),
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
    assert tuple(parse(text, variables).degree((name,)) for name in variables) == degrees


def test_the_first_variable_is_judged_even_if_it_is_not_named():
    assert parse("O(length)", ["n", "length", "depth"]).directions == [("n",), ("length",)]


def test_a_mistyped_name_is_quoted_whole():
    with pytest.raises(InputError, match="'width'; an order may use n, length and log"):
        parse("O(n width)", ["n", "length"])
