"""Nominal attributes and weights, in the solver, the landscape and every output."""

import json
import random
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.oracles import minimiser as oracle
from tests.theory.files import rules_in
from tests.theory.test_solver_oracle import hold_to_brute_force, table_of
from xcs_theory import InputError, Problem, Table, analyze, export, landscape, load_problem, score
from xcs_theory.conditions import SYMBOLS
from xcs_theory.problems.problem import two_level
from xcs_theory.rulesets.candidates import matching
from xcs_theory.rulesets.solve import KINDS, solve
from xcs_theory.scoring.score import read_population


def nominal(levels, table, weights=None):
    attributes = [(f"a{at}", [f"v{v}" for v in range(level)]) for at, level in enumerate(levels)]
    inputs = [list(map(int, x)) for x in table]
    weights = weights and list(weights.values())
    return Problem("drawn", Table.of(inputs, list(table.values()), weights, attributes))


def every_input(levels):
    return ["".join(map(str, x)) for x in product(*map(range, levels))]


@st.composite
def drawn(draw, payoffs=(0, 1000), weighted=False):
    """(levels, table, weights). Some attributes may have one value, or no bearing on the payoff."""
    dice = random.Random(draw(st.integers(0, 2**32)))
    levels = dice.choice([(3, 4), (3, 2, 3), (2, 1, 5), (2, 2, 2), (4, 2, 2), (3, 3, 3), (1, 3)])
    inputs = every_input(levels)
    read = dice.choice([slice(None), slice(None), slice(1, None)])
    if len(inputs) > 18 or dice.random() < 0.4:
        inputs = sorted(dice.sample(inputs, dice.randint(1, min(len(inputs), 12))))
    paid = {x[read]: tuple(dice.choices(payoffs, k=2)) for x in inputs}
    weights = {x[read]: dice.choice([1, 1, 2, 8]) for x in inputs}
    if dice.random() < 0.5:
        weights |= {x: dice.choice([1, 1, 2, 8]) for x in inputs}
    weights = {x: weights.get(x) or weights[x[read]] for x in inputs}
    return levels, {x: paid[x[read]] for x in inputs}, weights if weighted else None


@pytest.mark.parametrize("kind", KINDS)
class TestAgainstBruteForce:
    @settings(max_examples=25)
    @given(drawn() | drawn((0, 5, 700), weighted=True))
    def test_exact(self, kind, case):
        _, table, weights = case
        hold_to_brute_force(table, kind, None, weights, nominal(*case))

    @settings(max_examples=25)
    @given(drawn((0, 10, 20, 100)) | drawn((0, 10, 20, 100), True), st.sampled_from([4, 5, 10, 25]))
    def test_tolerance(self, kind, case, tolerance):
        _, table, weights = case
        hold_to_brute_force(table, kind, tolerance, weights, nominal(*case))


@settings(max_examples=20)
@given(drawn((0, 10, 1000), weighted=True))
def test_the_best_action_map_is_the_smallest_partition_with_a_best_action(case):
    _, table, weights = case
    sets = [
        inputs
        for inputs in oracle.spellings(table)
        if any(all(table[x][action] == max(table[x]) for x in inputs) for action in (0, 1))
    ]
    found = solve(nominal(*case), "best")
    assert found.proved
    ties = oracle.partitions(frozenset(table), sets)
    assert {oracle.matched(table, rule.condition) for rule in found.rules} in ties
    for rule in found.rules:
        inputs = oracle.matched(table, rule.condition)
        assert rule.payoff == pytest.approx(oracle.mean_payoff(table, inputs, rule.action, weights))


def test_a_long_problem_under_weights_and_a_tolerance_needs_no_table():
    even = load_problem("hidden-parity:2,60").diagram
    # One class is 999 times as common, so ## errs by 2 x 1000 x 0.999 x 0.001 = 1.998.
    skewed = Problem("skewed", replace(even, weights=np.array([999.0, 1.0])))
    assert [analyze(skewed, tolerance=tolerance).size for tolerance in (1.99, 2)] == [8, 2]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 1, 0, 2)])
def test_monk_1_has_54_rules_and_a_cover_of_44_however_its_values_are_numbered(order):
    levels = (3, 3, 2, 3, 4, 2)
    right = {x: x[0] == x[1] or int(x[4]) == order[0] for x in every_input(levels)}
    problem = nominal(levels, dict(zip(right, two_level(list(right.values())), strict=True)))
    # Class 0 takes 6 x 3 conditions. Class 1 has a cover of 3 + 1, and a partition of 3 + 6.
    found = [analyze(problem, rules=kind) for kind in ("optimal", "cover", "best")]
    assert [(each.size, each.proved) for each in found] == [(54, True), (44, True), (27, True)]
    assert found[0].all_rules == 2 * 4 * 4 * 3 * 4 * 5 * 3


def test_many_conditions_match_at_once_as_each_does_alone(monkeypatch):
    monkeypatch.setattr(matching, "_FEW_PAIRS", 500)
    dice, levels = np.random.default_rng(0), (2, 62, 3, 2, 5, 2)
    inputs = dice.integers(levels, size=(300, 6), dtype=np.uint8)
    cubes = np.where(
        dice.random((900, 6)) < 0.4, matching.ANY, dice.integers(levels, size=(900, 6))
    )
    sets = matching.matched_rows(inputs, levels, cubes.astype(np.uint8))
    for index, cube in enumerate(cubes):
        rows = np.flatnonzero(((inputs == cube) | (cube == matching.ANY)).all(axis=1))
        assert sets[index].tolist() == rows.tolist()


@settings(max_examples=15)
@given(drawn(weighted=True), st.sampled_from(["niche", "free"]))
def test_the_landscape_mutates_a_whole_attribute(case, mutation):
    levels, table, weights = case
    found = landscape(nominal(*case), mutation=mutation, mutate_action=False)

    def mass(condition):
        return sum(weights[x] for x in oracle.matched(table, condition))

    def is_accurate(condition, action):
        return len({table[x][action] for x in oracle.matched(table, condition)}) == 1

    def stays(condition, action):
        chance = Fraction(0)
        for at, level in enumerate(levels):
            for symbol in set(SYMBOLS[:level] + "#") - {condition[at]}:
                mutant = condition[:at] + symbol + condition[at + 1 :]
                niche = Fraction(mass(mutant), mass(condition))
                niche = niche if condition[at] == "#" else symbol == "#"
                free = Fraction(1, level)
                chance += is_accurate(mutant, action) * (niche if mutation == "niche" else free)
        return chance / len(levels)

    conditions = map("".join, product(*(SYMBOLS[:level] + "#" for level in levels)))
    rules = [(c, action) for c in conditions for action in (0, 1) if is_accurate(c, action)]
    assert set(found.graph) == {f"{condition}:{action}" for condition, action in rules}
    assert found.stays_accurate == pytest.approx(sum(stays(*r) for r in rules) / len(rules))


def test_a_landscape_holds_inputs_whose_numbers_outgrow_a_word():
    attributes = [(f"a{at}", SYMBOLS) for at in range(11)]
    table = Table.of([[61] * 11, [61] * 10 + [0]], [[0], [1000]], attributes=attributes)
    # The last attribute must be specified, and each other may be or not.
    assert landscape(Problem("wide", table)).accurate_rules == 2 * 2**10


SHOES = (
    ("colour", ("red", "=1+1", "<b>&blue")),
    ("action", ("2", "1")),
    ("size, EU", ("-1", "x", "?")),
)


def shoes(attributes=SHOES, classes=("2", "1"), weights=None):
    """The second class is right for red shoes, and for the others if their size is missing."""
    inputs = list(product(*(range(len(values)) for _, values in attributes)))
    outputs = [attributes[0][1][x[0]] == "red" or attributes[2][1][x[2]] == "?" for x in inputs]
    return Problem("shoes", Table.of(inputs, two_level(outputs), weights, attributes, classes))


def test_analysis_speaks_in_the_users_names():
    found = analyze(shoes(), rules="cover")
    document = json.loads(json.dumps(found.to_dict()))
    assert document["attributes"][1] == {"name": "action", "values": ["2", "1"]}
    assert document["classes"] == ["2", "1"]
    missing = {"condition": "##2", "action": 1, "payoff": 1000}
    assert missing | {"where": {"size, EU": "?"}, "class": "1"} in document["rules"]
    assert dict(found.summary())["problem"] == "shoes (3 attributes, 2 actions)"
    for page in (found._repr_html_(), landscape(shoes())._repr_html_()):
        assert "colour=&lt;b&gt;&amp;blue &amp; size, EU=x" in page
    latex = export(shoes(), "latex", rules="cover").text
    assert r"colour & action & size, EU & Action & Payoff \\" in latex
    assert r"\textless{}b\textgreater{}\&blue & \# & x & 2 & $1000$ \\" in latex
    assert "\n'=1+1,#,-1,2,1000\n" in export(shoes(), rules="cover").text


@pytest.mark.parametrize("format", ["csv", "json"])
@pytest.mark.parametrize("classes", [("2", "1"), ("keep", "sell"), None])
def test_exported_rules_score_in_full_however_the_values_are_numbered(format, classes, tmp_path):
    export(shoes(classes=classes), format, rules="optimal").save(path := tmp_path / "rules")
    for attributes in (SHOES, [(name, values[::-1]) for name, values in SHOES]):
        assert score(shoes(attributes, classes), path).percent_optimal == 100


@pytest.mark.parametrize(
    "text",
    [
        "condition,action\n0#2,1\n",
        "'0-2;1;1000\n",
        'colour,class,action,"size, EU"\nred,sell,#,?\n',
        "action;size, EU;colour;class\n#;NA;RED;sell\n",
        "A,B,C,Class,Fitness,Prediction,Prediction Error\nred,#,?,1,0.5,1000,0\n",
    ],
)
def test_a_population_may_use_symbols_or_names(text):
    (rule,) = rules_in(text, shoes(classes=("keep", "sell")))
    assert rule[:2] == ("0#2", 1)


@settings(max_examples=40)
@given(st.data())
def test_rules_read_back_under_any_names(data):
    word = st.text("ab 1,;\"'=-*?[", min_size=1, max_size=5).filter(lambda t: t == t.strip())
    words = st.lists(word, min_size=2, max_size=2, unique_by=lambda text: text.lstrip("'"))
    attributes = [(name, data.draw(words)) for name in data.draw(words)]
    paid = two_level([0, 0, 1, 0])
    table = Table.of(list(product((0, 1), (0, 1))), paid, None, attributes, data.draw(words))
    problem = Problem("odd", table)
    read = rules_in(export(problem, rules="general").text, problem)
    assert {rule[:2] for rule in read} == set(product(("0#", "#1", "10"), (0, 1)))


def test_rules_from_python_may_use_names():
    rules = [({"colour": "red", "action": 1}, "sell")]
    (rule,) = read_population(rules, shoes(classes=("keep", "sell"))).classifiers
    assert rule[:2] == ("01#", 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("condition,action\n0x2,1\n", "line 2.*'action' is # or 0 to 1"),
        ("condition,action\n02,1\n", "has 3 attributes"),
        ("a,b,c,action\ngreen,#,#,1\n", "line 2: 'green' is not a value of 'colour'"),
        ("a,b,action\nred,#,1\n", "2 columns come before the action"),
        ('[{"where": {"color": "red"}, "action": 0}]', "no attribute 'color'"),
        (".i 3\n.o 1\n0-1 1\n.e\n", "a PLA needs inputs of bits"),
    ],
)
def test_a_population_that_does_not_fit_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        rules_in(text, shoes())


def test_a_pla_refuses_nominal_inputs():
    with pytest.raises(InputError, match="'colour' has 3 values; use --format csv"):
        export(shoes(), "pla")


@pytest.mark.parametrize("classes", [("keep", "sell"), None])
def test_an_exported_table_keeps_its_names_and_weights(classes, tmp_path):
    attributes = (
        ("colour", ("blue", "red")),
        ("heel", ("flat", "high")),
        ("size", ("s", "x", "?")),
    )
    problem = shoes(attributes, classes, range(1, 13))
    export(problem).save(path := tmp_path / "shoes.csv")
    again = load_problem(path).table
    assert (again.attributes, again.classes) == (attributes, classes)
    assert table_of(load_problem(path)) == table_of(problem)
    assert again.weights == pytest.approx(np.arange(1, 13) / 78)
    assert "how often" in export(problem, "latex").warnings[0]


def test_exported_data_keeps_its_conflicts(tmp_path):
    (path := tmp_path / "seen.csv").write_text("a,b,class\n0,0,0\n0,0,0\n0,0,1\n0,1,1\n")
    written = export(load_problem(path, data=True))
    assert "--data" in written.warnings[0]
    written.save(path)
    again = load_problem(path, data=True).table
    assert again.payoffs[:, 1] == pytest.approx([1000 / 3, 1000])
    assert again.weights == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize("name", ["mux:6", "bits:0100", "bits:0000"])
def test_a_best_action_map_as_a_pla_is_the_same_function(name, tmp_path):
    export(name, "pla", rules="best").save(path := tmp_path / "best.pla")
    assert table_of(load_problem(path)) == table_of(load_problem(name))
