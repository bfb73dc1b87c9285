"""A user's covering, the hook after each update, and the fields and arrays that plug-ins keep."""

import csv
import pickle
import re
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from tests.sim import operators
from tests.sim.test_kernel_invariants import NOMINAL, assert_sound
from tests.sim.test_plug_ins import EXAMPLES, FILE
from tests.sim.test_simulation import whole
from xcs_sim import Simulation, run
from xcs_sim.report.tables import write_tables
from xcs_theory import InputError, load_problem

EDITOR = {"after_update": operators.editor}
NO_GA = {"theta_ga": 1e9}
GENERAL = [{"condition": "###", "action": action, "prediction": 0} for action in (0, 1)]


def test_a_copy_of_the_built_in_covering_makes_the_same_run():
    copy = {"covering": operators.cover, "contrary": 0}
    ends = [
        whole(Simulation("mux:11", settings={"population_size": 60} | own).step(2000).result())
        for own in ({}, copy, copy | {"p_wildcard": 0.5})
    ]
    assert ends[0] == ends[1] != ends[2]


def test_covering_a_point_matches_it_although_a_share_of_the_range_is_rounded():
    numbers = np.random.default_rng(0).normal(3, 7, (40, 2))
    problem = load_problem(pd.DataFrame(numbers, columns=["a", "b"]).assign(c=["x", "y"] * 20))
    settings = NO_GA | {"covering": operators.cover_a_point}
    assert len(Simulation(problem, settings=settings, against=None).step(500).population()) == 80


@pytest.mark.parametrize(
    ("problem", "learner"), [("mux:6", "xcs"), ("mux:6", "ucs"), ("woods1", "xcs")]
)
def test_a_hook_sees_every_update(problem, learner):
    settings = EDITOR | NO_GA | {"learner": learner}
    rules = Simulation(problem, settings=settings).step(100).population()
    assert rules.updates.tolist() == rules.experience.tolist() and rules.updates.any()


def test_an_operator_gets_the_fields_of_the_rule_that_it_is_given():
    settings = NO_GA | {"accuracy": operators.counting}
    rules = Simulation("mux:6", settings=settings).step(100).population()
    assert rules.scored.tolist() == rules.experience.tolist() and rules.scored.any()


def test_a_replayed_step_is_learnt_from_and_does_not_call_the_hook():
    settings = EDITOR | NO_GA | {"task": 2, "averaging": False}
    simulation = Simulation("mux:3", settings=settings, population=GENERAL).step(1)
    rule = simulation.population().set_index("action").loc[1]
    assert simulation.arrays()["calls"] == 1 and rule.experience == 3 + rule.updates
    # Three steps at the rate 0.2 toward 600, from 0 or from one step toward 1000.
    assert round(rule.prediction, 6) in [round(600 + (p - 600) * 0.8**3, 6) for p in (0, 200)]


def test_under_ucs_a_replayed_action_is_the_right_one():
    settings = EDITOR | NO_GA | {"task": 2, "learner": "ucs"}
    rules = [{"condition": "###", "action": action} for action in (0, 1)]
    rules = Simulation("mux:3", settings=settings, population=rules).step(1).population()
    assert rules.experience.tolist() == [4, 4] and rules.accuracy.tolist() in ([0, 1], [0.25, 0.75])


def test_an_inserted_rule_inherits_from_a_parent_that_was_just_removed():
    rules = [{"condition": "#", "action": 0, "prediction": 0, "numerosity": 3, "updates": 7}]
    settings = EDITOR | NO_GA | {"task": 3}
    simulation = Simulation("bits:00", settings=settings | {"learner": "ucs"}, population=rules)
    (rule,) = simulation.step(1).population().to_dict("records")
    expected = {"condition": "#", "numerosity": 1, "experience": 0, "accuracy": 0.75, "updates": 8}
    assert rule.items() >= expected.items() and rule["fitness"] == pytest.approx(0.1)


@pytest.mark.parametrize("size", [16, 100])
@pytest.mark.parametrize(
    ("problem", "learner"),
    [("mux:70", "xcs"), (NOMINAL, "xcs"), (NOMINAL, "ucs"), ("woods1", "xcs")],
)
def test_no_requests_corrupt_a_population(problem, learner, size):
    settings = {"learner": learner, "population_size": size, "theta_ga": 2, "theta_sub": 2}
    settings |= EDITOR | {"task": 1, "as_subsumption": True}
    simulation = Simulation(problem, settings=settings, against=None)
    for trials in (5, 150):
        assert_sound(simulation.step(trials)._run.pop)


@pytest.mark.parametrize("learner", ["xcs", "ucs"])
def test_a_run_on_boxes_with_fields_and_arrays_is_saved_and_restored(learner, tmp_path):
    settings = EDITOR | {"task": 1, "learner": learner, "population_size": 100}
    simulation = Simulation("real-mux:3", settings=settings, against=None).step(200)
    simulation.save(tmp_path / "run.npz")
    opened = Simulation.restore(tmp_path / "run.npz")
    assert opened.population().equals(simulation.population())
    assert opened.arrays()["calls"] == 200 and opened.population().numerosity.sum() <= 100
    copies = (
        Simulation.restore(tmp_path / "run.npz", EDITOR),
        pickle.loads(cloudpickle.dumps(simulation)),
    )
    simulation.step(200)
    assert all(copy.step(200).population().equals(simulation.population()) for copy in copies)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"covering": operators.cover, "contrary": 1}, "does not match its input"),
        (EDITOR | {"task": 4}, "a rule's index"),
        (EDITOR | {"task": 5}, "an action is from 0"),
        (EDITOR | {"task": 6}, "the wrong length"),
        (EDITOR | {"task": 7}, "a fitness is from 0"),
        (EDITOR | {"task": 8}, "the payoff is not"),
        (EDITOR | {"task": 9}, "no input could have"),
        (EDITOR | {"task": 10}, "bad symbol in"),
        (EDITOR | {"task": 11}, "left a field"),
        (EDITOR | {"task": 12}, "one call may make"),
    ],
)
def test_a_bad_request_is_named_with_its_file_and_line(settings, message):
    lines = Path(FILE).read_text().splitlines()
    (line,) = (n for n, text in enumerate(lines, 1) if text.endswith(f"# {message}"))
    with pytest.raises(InputError, match=re.escape(f"{FILE}, line {line}:") + f".*{message}"):
        Simulation("mux:6", settings=settings).step(10)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("fields={'fitness': 0}", "cannot be named 'fitness'"),
        ("fields={'rate': 'moo'}", "names of numeric parameters, not 'moo'"),
        ("fields={'updates': 1}", "declared differently"),
        ("kept=(0.5,)", "cannot have the shape"),
        ("kept=(10**5, 10**5)", "at most 100,000,000"),
        ("kept=(1, 1, 1)", "one or two sizes"),
    ],
)
def test_a_bad_declaration_is_explained(declared, message, tmp_path):
    (tmp_path / "mine.py").write_text(f"def own(rule, settings, {declared}): return 1")
    with pytest.raises(InputError, match=message):
        Simulation("mux:3", settings=EDITOR | {"accuracy": f"{tmp_path}/mine.py:own"})


def test_an_offspring_inherits_its_rate_and_population_csv_shows_it(tmp_path):
    settings = {"mutation": f"{EXAMPLES}/self_adaptive.py:self_adaptive", "mu": 0.05}
    fixed = Simulation("mux:6", settings=settings | {"rate_step": 0}).step(500).population()
    assert set(fixed.rate) == {0.05}
    start = [rule | {"rate": 0.25} for rule in GENERAL]
    heirs = Simulation("mux:3", settings=settings | {"rate_step": 0}, population=start).step(500)
    assert len(heirs.population()) > 10 and set(heirs.population().rate) == {0.25}

    write_tables(
        run("mux:6", settings=settings, runs=1, trials=500, keep_population=True), tmp_path
    )
    with (tmp_path / "population.csv").open() as file:
        assert len({row["rate"] for row in csv.DictReader(file)}) > 10


def test_absumption_alone_turns_two_general_rules_into_accurate_ones():
    settings = NO_GA | {"after_update": f"{EXAMPLES}/absumption.py:absumption"}
    rules = Simulation("mux:3", settings=settings, population=GENERAL).step(5000).population()
    assert (rules.least_paid == rules.most_paid).all() and "###" not in set(rules.condition)


def test_replay_keeps_the_latest_steps_and_learns_from_them():
    settings = NO_GA | {"after_update": f"{EXAMPLES}/replay.py:replay", "capacity": 8}
    simulation = Simulation("mux:3", settings=settings, population=GENERAL).step(50)
    assert simulation.population().experience.sum() == 50 * (1 + 4)
    kept = simulation.arrays()
    for bits, (action, payoff) in zip(kept["situations"], kept["outcomes"], strict=True):
        assert payoff == 1000 * (action == bits[1 + int(bits[0])])
