import pytest

from medbench import InputError
from medbench.bench.study.order import parse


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
    assert tuple(parse(text).degree((variable,)) for variable in "nkd") == degrees


def test_a_sum_is_told_from_a_product():
    assert parse("O(nk)").directions == [("n",), ("k",)]
    assert ("n", "k") in parse("O(n + k)").directions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("O(nm)", "unknown symbol 'm'"),
        ("O(nki)", "per-pass"),
        ("linear", "write it like"),
        ("O(2^n)", "an exponent must be a number"),
        ("O((n)", "not closed"),
        ("O(__import__('os'))", "out of place"),
        ("O(" + "(" * 5000 + ")", "write it like"),
    ],
    ids=lambda value: value[:12],
)
def test_anything_else_gets_a_clear_message(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)
