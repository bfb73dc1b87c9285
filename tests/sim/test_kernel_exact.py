"""Without rule discovery, the kernel and the plain XCS make the same run, number for number."""

from dataclasses import astuple

import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.oracles.xcs import Classifier
from tests.sim.twins import MUX6, NO_GA, WOODS1, strings, twins, worlds

UPDATES = st.fixed_dictionaries(
    {
        "beta": st.sampled_from([0.05, 0.2, 0.25, 0.7]),
        "beta_p": st.sampled_from([0.1, 0.2, 0.6]),
        "alpha": st.sampled_from([0.1, 0.5, 1]),
        "nu": st.sampled_from([0, 1, 2.5, 5]),
        "gamma": st.sampled_from([0.5, 0.71]),
        "max_steps": st.sampled_from([1, 4, 50]),
        "gradient": st.booleans(),
        "averaging": st.booleans(),
        "exploit_updates": st.booleans(),
        "accuracy": st.sampled_from(["power", "exponential"]),
        "error_scale": st.sampled_from(["absolute", "range"]),
        "update_order": st.sampled_from(["error-first", "prediction-first"]),
    }
)
GRADED = {s: (37.0 * int(s, 2), 500.0, -200.0 * s.count("1")) for s in strings(3) if s != "101"}
LONG = {f"{n:b}" * 70 + "01" * 3: (1000.0 * n, 400.0) for n in (0, 1)}


def random_population(description, seed):
    """Rules of every age that leave no input to covering."""
    generator, world = np.random.default_rng(seed), worlds(description)[1]
    rules = {}
    for state in [*range(world.starts)] * 2:
        for action in range(world.actions):
            condition = "".join(generator.choice([bit, "#"]) for bit in world.sense(state))
            estimates = generator.uniform((0, 0, 0.01, 1), (1000, 30, 1, 20))
            counts = generator.integers((0, 1), (8, 4))
            rules[condition, action] = Classifier(
                condition, action, *estimates.tolist(), *counts.tolist()
            )
    return list(rules.values())


def assert_same_population(kernel, plain):
    ours = sorted(kernel.population().itertuples(index=False))
    theirs = sorted((*astuple(cl)[:-1], cl.time_stamp - plain.time) for cl in plain.population)
    assert [rule[:2] for rule in ours] == [rule[:2] for rule in theirs]
    numbers = [[rule[2:] for rule in rules] for rules in (ours, theirs)]
    np.testing.assert_allclose(*numbers, rtol=1e-8, atol=1e-9)


def run_both(kernel, plain, trials):
    kernel.step(trials)
    for _ in range(trials):
        plain.trial()


@pytest.mark.parametrize("description", [GRADED, LONG, WOODS1], ids=["graded", "long", "maze"])
@hypothesis.settings(max_examples=25)
@given(settings=UPDATES, seed=st.integers(0, 99))
def test_updates(description, settings, seed):
    kernel, plain = twins(
        description, settings | NO_GA, random_population(description, seed), seed=seed
    )
    run_both(kernel, plain, 3 if description is WOODS1 else 12)
    assert_same_population(kernel, plain)
    assert kernel.result().performance == pytest.approx(np.mean(plain.outcomes))


def test_one_update_worked_by_hand():
    """Two rules with fitness 0.6 and 0.2 are paid 1000 under XCSG, with beta = 0.2."""
    rules = [Classifier("#", 0, 1000, 0, 0.6, 4, 9, 3), Classifier("1", 0, 900, 0, 0.2, 9, 9, 1)]
    kernel, _ = twins({"1": (1000,)}, {"gradient": True, "epsilon_0": 10, **NO_GA}, rules)
    second = kernel.step().population().iloc[1]
    assert second.prediction == pytest.approx(900 + 0.2 * 100 * 0.25)
    assert (second.error, second.set_size) == pytest.approx((20, 8))
    accuracy = 0.1 / 2**5
    assert second.fitness == pytest.approx(0.2 + 0.2 * (accuracy / (3 + accuracy) - 0.2))


@pytest.mark.parametrize("accuracy", ["power", "exponential"])
def test_fitness_goes_to_the_least_error_when_every_accuracy_underflows(accuracy):
    rules = [Classifier("#", 0, 0, 900, 0.5, 1, 9), Classifier("1", 0, 0, 100, 0.5, 1, 9)]
    settings = {"accuracy": accuracy, "epsilon_0": 1e-3, "nu": 200, **NO_GA}
    kernel, _ = twins({"1": (1000,)}, settings, rules)
    assert kernel.step().population().fitness.tolist() == pytest.approx([0.4, 0.6])


@pytest.mark.parametrize("description", [MUX6, LONG, WOODS1], ids=["mux", "long", "maze"])
@pytest.mark.parametrize(("p_wildcard", "prediction"), [(0, 10), (0.33, -40.5), (1, 10)])
def test_covering(description, p_wildcard, prediction):
    settings = {"p_wildcard": p_wildcard, "initial_prediction": prediction}
    kernel, plain = twins(description, settings | NO_GA)
    run_both(kernel, plain, 8)
    assert_same_population(kernel, plain)


def test_recorded_curves():
    kernel, plain = twins(GRADED, NO_GA, random_population(GRADED, 0), record_every=20)
    run_both(kernel, plain, 60)
    payoffs = plain.world.payoffs

    def specificity(rules):
        conditions, weights = zip(*rules, strict=True)
        return np.average([1 - c.count("#") / 3 for c in conditions], weights=weights)

    expected = {
        "performance": plain.outcomes,
        "system_error": [abs(p - payoffs[s][a]) for s, a, p in plain.best_predictions],
        "action_set_specificity": [specificity(rules) for rules in plain.explore_sets],
        "gradient": [1 / len(rules) for rules in plain.explore_sets],
        "specificity": [specificity((cl.condition, cl.numerosity) for cl in plain.population)] * 60,
        "macroclassifiers": [len(plain.population)] * 60,
    }
    curves = kernel.curves()
    assert curves.trial.tolist() == [20, 40, 60]
    for name, values in expected.items():
        np.testing.assert_allclose(curves[name], np.reshape(values, (3, 20)).mean(axis=1))
