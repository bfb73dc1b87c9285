import re
from fractions import Fraction
from itertools import islice, product

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.oracles.minimiser import BruteForce, mhd, spellings
from xcs_theory.analysis import analyze
from xcs_theory.difficulty.metrics import specificity
from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.rulesets.solve import solve
from xcs_theory.symbolic.families import DERIVATIONS
from xcs_theory.symbolic.formulas import formulas


def members(longest):
    """Every problem of every family that has closed forms, up to a length."""
    for n in range(1, longest + 1):
        yield from (f"{name}:{n}" for name in ("constant", "parity", "majority", "position"))
        yield from (f"exactly:{j},{n}" for j in range(n + 1))
        names = ("hidden-parity", "count-ones", "layered-count-ones")
        yield from (f"{name}:{k},{n}" for name, k in product(names, range(1, n + 1)))
        yield from [f"decoder:{n}"] * (n <= 4) + [f"carry:{n}"] * (n % 2 == 0)
        if n in (3, 6, 11):
            yield from (f"mux:{n}", f"layered-mux:{n}")
            yield from (f"parity-mux:{b},{n}" for b in range(1, longest // n + 1))


def numbers(spec):
    return {metric: formula.number for metric, formula in formulas(spec).metrics.items()}


def agrees_with_the_solver(spec):
    found = analyze(spec)
    assert found.proved
    for metric, value in numbers(spec).items():
        if metric in ("cover_size", "general_size"):
            rules = solve(found.problem, metric.removesuffix("_size"), ties=False)
            assert (value, rules.proved) == (rules.size, True), metric
        else:
            assert metric != "mhd" or found.canonical
            assert value == getattr(found, metric), metric


def test_the_members_span_every_family():
    real = {"real-mux", "checkerboard"}  # test_boxes.py has these.
    assert {spec.partition(":")[0] for spec in members(3)} == set(DERIVATIONS) - real


@pytest.mark.parametrize("spec", [*members(3), "carry:4", "exactly:2,4", "majority:4"])
def test_formulas_match_brute_force(spec):
    source = load_problem(spec).table
    inputs = ("".join(map(str, row)) for row in source.inputs)
    table = dict(zip(inputs, source.payoffs.tolist(), strict=True))
    truth = BruteForce(table)
    expected = {
        "size": truth.size,
        "cover_size": BruteForce(table, "cover").size,
        "general_size": len(truth.general),
        "accurate_share": len(truth.accurate) / truth.all_rules,
        "optima": truth.optima,
    }
    found = numbers(spec)
    ties = [
        [(spellings(table)[inputs][0], action) for inputs, action in tie]
        for tie in (truth if "mhd" in found else islice(truth, 1))
    ]
    wild = sum(condition.count("#") for condition, _ in ties[0])
    expected |= {"mhd": min(map(mhd, ties)), "specificity": 1 - wild / truth.size / source.length}
    assert found == pytest.approx({metric: expected[metric] for metric in found})


@settings(max_examples=30)
@given(st.sampled_from(list(members(5))))
def test_formulas_match_the_solver(spec):
    agrees_with_the_solver(spec)


@pytest.mark.parametrize(
    "spec",
    [
        *(f"mux:{length}" for length in (6, 11, 37, 70, 135)),
        *("layered-mux:6", "layered-mux:20", "parity-mux:2,3", "parity-mux:3,6", "carry:6"),
        *("hidden-parity:7,90", "parity-of:001101", "parity-of:000", "position:5", "position:6"),
    ],
)
def test_formulas_match_the_solver_on_larger_problems(spec):
    agrees_with_the_solver(spec)


@pytest.mark.parametrize("spec", ["majority:4", "exactly:1,4", "position:3", "decoder:2"])
def test_specificity_is_the_same_in_every_tied_optimum(spec):
    found = {specificity(tie) for tie in islice(analyze(spec).ties, 1000)}
    assert found == {formulas(spec)["specificity"].number}


@pytest.mark.parametrize(
    ("spec", "size", "share"),
    [
        ("mux:6", 16, Fraction(580, 1458)),
        ("mux:11", 32, Fraction(106924, 354294)),
        ("majority:7", 140, Fraction(1516, 4374)),
        ("carry:8", 76, Fraction(5556, 13122)),
        ("exactly:3,5", 50, Fraction(144, 486)),
    ],
)
def test_answers_of_an_independent_integer_program(spec, size, share):
    assert (formulas(spec)["size"].value, formulas(spec)["accurate_share"].value) == (size, share)


def test_the_multiplexer_has_the_mhd_of_figure_12():
    assert formulas("mux:6")["mhd"].value == Fraction("3.125")


def test_a_family_gives_expressions_without_values():
    size = formulas(" MUX ")["size"]
    (k,) = size.expression.free_symbols
    assert size.expression.subs(k, sp.Integer(7)) == 512
    assert (size.latex, size.text, size.value) == ("2^{k + 2}", "2^(k + 2)", None)


def test_only_the_unproved_formula_says_so():
    rows = {(name, row[0]): row[2] for name in DERIVATIONS for row in formulas(name).rows()}
    assert [key for key, status in rows.items() if "UNPROVED" in status] == [("position", "mhd")]


def test_a_count_too_long_to_print_is_still_exact():
    found = formulas("decoder:10")
    assert found["optima"].value == 3_628_800**1024
    assert found.to_dict()["formulas"]["optima"]["value"] is None
    assert re.search(r"\de\+6717", found._repr_html_())


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("dv1", "no closed forms"),
        ("random", "no closed forms"),
        ("random:4,1", "no closed forms"),
        ("pairty", "did you mean 'parity'"),
        ("mux:7", "the nearest is 6"),
    ],
)
def test_what_has_no_formulas_is_refused(subject, message):
    with pytest.raises(InputError, match=message):
        formulas(subject)


def test_a_missing_metric_is_named():
    with pytest.raises(InputError, match="no closed form for 'mhd'"):
        formulas("carry")["mhd"]
