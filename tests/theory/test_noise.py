"""Noise and unequal sampling, against sums over every input and rule."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import foldnorm

from xcs_theory import InputError, Metrics, analyze, falsify, load_problem, score, strategies, suite
from xcs_theory.difficulty import window
from xcs_theory.difficulty.niches import niches_of
from xcs_theory.environment import ProblemEnv
from xcs_theory.problems.problem import Problem
from xcs_theory.scoring.completeness import _by_splitting
from xcs_theory.suites.manifest import suite_at
from xcs_theory.symbolic import noise as laws
from xcs_theory.symbolic.formulas import formulas
from xcs_theory.symbolic.learning_values import best_inaccurate

NOISES = (None, "flip:0.1", "flip:0.7", "gaussian:200")


def brute_error(seen, noise):
    """`seen` lists (payoff, weight), before the noise."""
    kind, _, amount = (noise or "flip:0").partition(":")
    amount, total = float(amount), sum(weight for _, weight in seen)
    if kind == "flip":
        seen = [(x, w * (1 - amount)) for x, w in seen] + [(1000 - x, w * amount) for x, w in seen]
    mean = sum(x * w for x, w in seen) / total
    if kind == "flip":
        return sum(abs(x - mean) * w for x, w in seen) / total
    gaps, weights = np.array([(abs(x - mean), w) for x, w in seen]).T
    z = gaps / amount
    means = amount * np.sqrt(2 / np.pi) * np.exp(-z * z / 2) + gaps * (2 * ndtr(z) - 1)
    return means @ weights / total


@settings(max_examples=40)
@given(strategies.data_sets(max_actions=3), st.sampled_from(NOISES))
def test_the_window_is_that_of_every_rule(data, noise):
    rows = Counter(tuple(row.split("=")) for row in data.name[5:].split(","))
    problem, errors = load_problem(data, noise=noise), {True: [], False: []}
    for symbols, action in product(product("012#", repeat=data.length), range(data.actions)):
        seen, by_input = [], {}
        for (x, y), count in rows.items():
            if all(s in ("#", v) for s, v in zip(symbols, x, strict=True)):
                seen.append((1000 * (int(y) == action), count))
                by_input.setdefault(x, []).append(seen[-1])
        means = {sum(p * w for p, w in s) / sum(w for _, w in s) for s in by_input.values()}
        if seen:
            errors[len(means) == 1].append(brute_error(seen, noise))
    found = analyze(problem)
    assert found.window.proved and found.window.floor == pytest.approx(max(errors[True]))
    assert found.window.ceiling == pytest.approx(min(errors[False], default=None))
    most = {x: max(n for (z, _), n in rows.items() if z == x) for x, _ in rows}
    assert found.best_performance == pytest.approx(sum(most.values()) / rows.total())


@pytest.mark.parametrize("spec", ["mux:3", "mux:6", "hidden-parity:2,4"])
@pytest.mark.parametrize("more", ["@imbalance=0.2", "@imbalance=5@noise=gaussian:300"])
def test_a_familys_closed_form_is_what_counting_gives(spec, more):
    named = load_problem(spec + more)
    counted = analyze(Problem("", named.source, noise=named.noise)).window
    assert analyze(named).window.ceiling == pytest.approx(counted.ceiling)


def test_long_problems_have_a_closed_form_or_a_marked_bound(monkeypatch):
    assert analyze("mux:20@noise=flip:0.1").window.ceiling == pytest.approx(
        laws.FLIP_OVERGENERAL(R=1000, p=0.1, c=31 / 32)
    )
    exact = analyze("carry:6@imbalance=3").window
    monkeypatch.setattr(window, "_MOST_CONDITIONS", 0)
    bound = analyze("carry:6@imbalance=3").window
    assert not bound.proved and bound.ceiling >= exact.ceiling and "UNPROVED" in str(bound)


@pytest.mark.parametrize("law", laws.NOISE_LAWS, ids=lambda law: law.name)
def test_a_law_follows_from_its_assumptions(law):
    values = {"R": 1000, "sd": 70, "beta": 0.3, "c": 0.8, "p": 0.15, "epsilon_0": 90}
    derived = law.derive()
    number = derived.subs({x: sp.Float(values[x.name]) for x in derived.free_symbols})
    assert law(**{name: values[name] for name in law.symbols}) == pytest.approx(float(number))


def test_rules_are_those_of_the_expected_payoffs():
    flipped = analyze("mux:6@noise=flip:0.1").to_dict()
    assert flipped["size"] == 16 and flipped["best_performance"] == 1
    assert {rule["payoff"] for rule in flipped["rules"]} == {100, 900}
    assert [rule["error"] for rule in flipped["rules"]] == pytest.approx([180] * 16)
    assert analyze("mux:6@noise=flip:0.5").size == 2
    maze = load_problem("woods1", noise="gaussian:10")
    rule = analyze(maze).rules[0]
    assert maze.prediction_and_error(rule.condition, rule.action)[1] == pytest.approx(7.97885)
    assert maze.discounted(0.9).noise == maze.noise
    mixed = load_problem("parity:1", noise="gaussian:400").prediction_and_error("#", 0)
    assert mixed == pytest.approx((500, foldnorm.mean(500 / 400, scale=400)))
    for option in ({"noise": "flip:0"}, {"imbalance": 1}):
        assert load_problem("mux:6", **option).digest == load_problem("mux:6").digest


@pytest.mark.parametrize("spec", ["majority:3", "bits:00000001", "mux:135", "position:3"])
def test_class_0_occurs_ratio_times_as_often_as_class_1(spec):
    problem = load_problem(spec, imbalance=9)
    first, second = (problem.prediction_and_error("#" * problem.length, a)[0] for a in (0, 1))
    assert first / second == pytest.approx(9)


def test_niches_and_scores_use_the_weights():
    problem = load_problem("mux:6", imbalance=9)
    niches = niches_of(problem)
    assert (niches.period, niches.order) == pytest.approx((2 * 4 * 10, 3))
    assert niches.accuracy == pytest.approx(63 / 64)
    scored = score(problem.with_noise("flip:0.1"), [("000###", 0), ("######", 1)])
    assert scored.completeness == pytest.approx((0.9 / 4 + 1) / 2)
    errors = [2000 * q * (1 - q) for q in (0.1, 0.82)]
    assert [rule.error for rule in scored.classifiers] == pytest.approx(errors)
    # Each of a class's four conditions holds a quarter of it.
    assert _by_splitting(["000###", "01#1##"], problem) == pytest.approx(0.9 / 4 + 0.1 / 4)
    weighted = load_problem("parity:2", weights={"00": 7})
    assert weighted.inputs.frequency("0#") == pytest.approx(0.8)


def test_laws_and_formulas_see_the_weights_and_not_the_options_name():
    assert best_inaccurate("mux:6@imbalance=9") == pytest.approx(63 / 64)
    assert best_inaccurate("data:0=0,1=0,2=1") == pytest.approx(2 / 3)
    assert formulas("parity-of:011@noise=flip:0.1")["size"].value == 8


def test_a_best_action_map_is_called_one():
    rules = analyze("mux:6").rules
    best = score("mux:6", [rule for rule in rules if rule.payoff])
    assert (best.percent_optimal, best.percent_best) == (50, 100)
    assert "best action map" in best.warnings[0] and not score("mux:6", rules).warnings


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("mux:6@noise=uniform:1", "gaussian:SD or flip:P"),
        ("mux:6@noise=flip:1.5", "0 to 1"),
        ("mux:6@noise=gaussian:nan", "SD"),
        ("layered-mux:6@noise=flip:0.1", "two payoff levels"),
        ("woods1@noise=flip:0.1", "single-step"),
        ("woods1@imbalance=2", "single-step"),
        ("mux:6@imbalance=0", "imbalance must be"),
        ("constant:3@imbalance=2", "class 1"),
    ],
)
def test_a_bad_option_is_refused(spec, words):
    with pytest.raises(InputError, match=words):
        load_problem(spec)


@pytest.mark.parametrize("spec", ["mux:20", "data:0=0,1=1,2=1,2=1"])
def test_an_environment_draws_by_the_weights_and_adds_the_noise(spec):
    env = ProblemEnv(spec, imbalance=4, noise="flip:0.25")
    env.reset(seed=0)
    steps = [(env.reset()[0], *env.step(0)) for _ in range(1000)]
    assert all(step[0] in env.observation_space for step in steps)
    for seen, chance in (
        ([s[5]["correct"] for s in steps], 0.8),
        ([s[2] > 0 for s in steps], 0.65),
    ):
        assert np.mean(seen) == pytest.approx(chance, abs=4 * math.sqrt(0.25 / 1000))


@pytest.mark.parametrize("kind", ["noise", "imbalance"])
def test_a_graded_suite_keeps_its_size_and_its_options(kind, tmp_path):
    made = suite(kind, length=3, count=3)
    assert {member.size for member in made.problems} == {8}
    made.save(tmp_path)
    files = [load_problem(file) for file in suite_at(tmp_path).values()]
    for spec, saved in zip(made.specs, files, strict=True):
        assert saved.prediction_and_error("0##", 0) == load_problem(spec).prediction_and_error(
            "0##", 0
        )
    assert files[-1].noisy or Metrics(files[-1]).imbalance == 4
    with pytest.raises(InputError, match="changes"):
        suite("noise", length=3, levels=["flip:0.5"])


def test_conflicts_can_close_the_window():
    found = falsify("least_error > error_floor", problems=strategies.data_sets(1), examples=100)
    metrics = Metrics(found.counterexample)
    assert metrics.best_performance < 1 and metrics.least_error <= metrics.error_floor
    noisy = strategies.noisy_functions(1, 2) | strategies.imbalanced_functions(1, 2)
    held = falsify("least_error > error_floor", problems=noisy, examples=15)
    assert held.tried and not held.counterexample
