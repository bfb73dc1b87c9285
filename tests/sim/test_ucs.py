"""UCS. Whole runs beside its twin are in test_kernel_distributions.py."""

import numpy as np
import pytest

from tests.oracles.xcs import Classifier
from tests.sim.twins import MUX6, NO_GA, strings, twins
from xcs_sim import Simulation, run
from xcs_theory import InputError, analyze

UCS = {"learner": "ucs"}
TIED = {s: (1000 * (s[0] == "1"), 1000 * (s[1] == "1"), 500) for s in strings(3)}


@pytest.mark.parametrize("description", [MUX6, TIED], ids=["mux", "tied"])
@pytest.mark.parametrize("sharing", [False, True])
def test_without_the_ga_it_is_its_twin(description, sharing):
    settings = UCS | NO_GA | {"fitness_sharing": sharing, "p_wildcard": 0.6, "nu": 3}
    kernel, plain = twins(description, settings)
    kernel.step(150)
    for _ in range(150):
        plain.trial()
    ours = kernel.population().sort_values(["condition", "action"])
    theirs = sorted(plain.population, key=lambda cl: (cl.condition, cl.action))
    assert ours.condition.tolist() == [cl.condition for cl in theirs]
    np.testing.assert_allclose(
        ours[["accuracy", "fitness", "set_size", "experience"]],
        [(cl.prediction, cl.fitness, cl.set_size, cl.experience) for cl in theirs],
        atol=1e-12,
    )
    assert kernel.result().performance == pytest.approx(np.mean(plain.outcomes))


def test_one_update_worked_by_hand():
    """A rule that was right in 3 matches of 4 is right again, and one with 4 of 4 is wrong."""
    rules = [Classifier("#", 0, 0.75, 0, 0.5, 1, 4, 2), Classifier("1", 1, 1.0, 0, 1.0, 1, 4, 1)]
    kernel, _ = twins({"1": (1000, 0)}, UCS | NO_GA, rules)
    after = kernel.step().population()
    assert after.accuracy.tolist() == [0.8, 0.8]
    assert after.fitness.tolist() == pytest.approx([2 * 0.8**10, 0.8**10])
    assert after.set_size.tolist() == [1 + (2 - 1) / 4, 1]


def test_it_is_measured_against_the_best_action_map_and_learns_it():
    results = run("mux:6", settings=UCS | {"population_size": 400}, runs=5, trials=5000)
    assert results.to_dict()["against"] == "best" and len(results.ties.rules) == 8
    assert results.values("percent_established").tolist() == [100] * 5
    assert "gradient" not in results.to_dict()["parameters"]


def test_it_starts_from_rules_and_is_saved(tmp_path):
    best = analyze("mux:6", rules="best").rules
    simulation = Simulation("mux:6", settings=UCS, population=best).step(300)
    assert simulation.result().mastered_at == 10
    simulation.save(tmp_path / "ucs.npz")
    assert (
        Simulation.restore(tmp_path / "ucs.npz").step(300).result() == simulation.step(300).result()
    )
    table = simulation.population()
    assert Simulation("mux:6", settings=UCS, population=table).population().equals(table)


def test_it_refuses_a_maze():
    with pytest.raises(InputError, match="single-step"):
        run("woods1", settings=UCS)
