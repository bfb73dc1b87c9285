import json

import pytest

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.migration import current_identity
from xcs_sim.learners.parameters import Parameters, parameters_for
from xcs_sim.runs.running import Run, Setup
from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem

MUX = load_problem("mux:11")


@pytest.mark.parametrize(
    ("preset", "problem", "size", "tolerance", "theta_ga", "crossover", "exploit_updates"),
    [
        ("standard", "mux:11", 1000, 10, 25, "uniform", False),
        ("standard", "kk:fig10,5000", 1000, 50, 25, "uniform", False),
        ("standard", "maze4", 1000, 10, 25, "uniform", True),
        ("kovacs2001", "kk:fig10,800", 2000, 8, 25, "uniform", False),
        ("lanzi2007", "mux:11", 1000, 10, 0, "one-point", True),
        ("lanzi2007", "mux:20", 2000, 1, 0, "one-point", True),
        ("lanzi2007", "mux:20@noise=flip:0.1", 2000, 1, 0, "one-point", True),
        ("lanzi2007", "woods2", 1600, 10, 25, "one-point", True),
        ("xcslib", "mux:20", 1000, 10, 25, "two-point", True),
    ],
)
def test_presets(preset, problem, size, tolerance, theta_ga, crossover, exploit_updates):
    loaded = load_problem(problem)
    p = parameters_for(loaded, preset)
    assert (p.population_size, p.tolerance(loaded), p.theta_ga) == (size, tolerance, theta_ga)
    assert (p.crossover, p.exploit_updates) == (crossover, exploit_updates)


@pytest.mark.parametrize(
    ("content", "name", "size"),
    [
        ("mux:20", "mine", 2000),
        ("woods2", "mine", 1600),
        ("parity:20", "mux:20", 1000),
        ("woods1", "woods2", 1000),
    ],
)
def test_a_preset_knows_a_problem_by_its_content(content, name, size):
    renamed = Problem(name, load_problem(content).source)
    assert parameters_for(renamed, "lanzi2007").population_size == size


def test_settings_as_people_type_them():
    typed = {"Population-Size": "400", "gradient": "TRUE", "selection": "Tournament", "beta": "1"}
    p = parameters_for(MUX, settings=typed)
    assert (p.population_size, p.gradient, p.selection) == (400, True, "tournament")
    assert p.beta_p == p.beta == 1


@pytest.mark.parametrize("preset", ["standard", "kovacs2001", "xcslib"])
@pytest.mark.parametrize("scale", ["absolute", "range"])
def test_changing_the_error_scale_keeps_the_tolerance(preset, scale):
    assert parameters_for(MUX, preset, {"error_scale": scale}).tolerance(MUX) == 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"beta": 2}, "nearest is 1"),
        ({"beta": "nan"}, "beta=nan"),
        ({"betta": 0.1}, "did you mean 'beta'"),
        ({"selection": "tournement"}, "did you mean 'tournament'"),
        ({"population_size": 10**9}, "nearest is 2000000"),
        ({"population_size": 3}, "population_size=4"),
        ({"population_size": "1.5"}, "integer"),
        ({"gradient": "maybe"}, "try false"),
        ({"learner": "ucs", "gradient": True}, "ucs does not take gradient"),
        ({"acc_0": 0.9}, "is for learner=ucs"),
        ({"accuracy": "mine.py"}, "accuracy=FILE.py:NAME"),
        ({"error_scale": "range", "epsilon_0": 10}, "share of the reward range"),
    ],
)
def test_bad_settings_name_the_cure(settings, message):
    with pytest.raises(InputError, match=message):
        parameters_for(MUX, settings=settings)


def test_a_parameter_that_the_kernel_does_not_take_is_an_error():
    class Extended(Parameters):
        theta_new: int = 3

    unknown_word = Parameters().model_copy(update={"selection": "truncation"})
    for parameters, name in ((Extended(), "theta_new=3"), (unknown_word, "selection=truncation")):
        with pytest.raises(NotImplementedError, match=name):
            Run(Setup(MUX, parameters, None, 1), 0, 0)


def test_a_stored_arm_that_lacks_a_setting_had_its_default():
    today = json.loads(Experiment.of(MUX).identity(None))
    older = {name: value for name, value in today.items() if name not in ("until", "population")}
    older["parameters"] = {k: v for k, v in today["parameters"].items() if k != "learner"}
    assert json.loads(current_identity(json.dumps(older))) == today
    older["parameters"]["learner"] = "ucs"
    assert json.loads(current_identity(json.dumps(older))) != today
