"""Extra-P's and big_O's verdicts on the timings that `verdict_accuracy.py` stored.

They fit an order and give no verdict, so an order within a quarter power of the claim supports it,
as in medbench. Extra-P needs NumPy 1, so run this in its own environment, on Python 3.11:

    pip install extrap big_O
    python benchmarks/other_tools.py results/verdict-accuracy/without/timings.json
"""

import json
import sys
import warnings
from collections import Counter
from pathlib import Path

import big_o
import numpy as np
from extrap.entities.coordinate import Coordinate
from extrap.entities.measurement import Measurement
from extrap.modelers.single_parameter.basic import SingleParameterModeler

MARGIN = 0.25
BIG_O_POWERS = {"Constant": 0, "Logarithmic": 0, "Linear": 1, "Linearithmic": 1}
BIG_O_POWERS |= {"Quadratic": 2, "Cubic": 3, "Exponential": np.inf}


def extra_p(times):
    points = [Measurement(Coordinate(size), None, None, each) for size, each in times.items()]
    terms = SingleParameterModeler().create_model(points).hypothesis.function.compound_terms
    factors = [factor for term in terms for factor in term.simple_terms]
    return sum(float(factor.exponent) for factor in factors if factor.term_type == "polynomial")


def big_o_power(times):
    sizes = np.array([*times]) / max(1, max(times) / 10_000)  # it fails on the cube of a large size
    best, _ = big_o.infer_big_o_class(sizes, np.array([*map(min, times.values())]))
    name = type(best).__name__
    return best.coeff[1] if name == "Polynomial" else BIG_O_POWERS[name]


def verdict(claim, power):
    is_above = claim["bounds_above"] and power > claim["degree"] + MARGIN
    is_below = claim["bounds_below"] and power < claim["degree"] - MARGIN
    return "refuted" if is_above or is_below else "supported"


def main():
    warnings.simplefilter("ignore")
    claims = json.loads(Path(sys.argv[1]).read_text())
    print(f"| on {len(claims)} claims | right | wrong | inconclusive |\n|---|--:|--:|--:|")
    for name, fit in (("medbench", None), ("Extra-P", extra_p), ("big_O", big_o_power)):
        tally = Counter()
        for claim in claims:
            times = {float(size): each for size, each in claim["times"].items()}
            found = verdict(claim, fit(times)) if fit else claim["verdict"]
            outcome = "right" if found == claim["right"] else "wrong"
            tally["inconclusive" if found == "inconclusive" else outcome] += 1
        print(f"| {name} | {tally['right']} | {tally['wrong']} | {tally['inconclusive']} |")


if __name__ == "__main__":
    main()
