"""What `explain` measures in a run."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from tests.sim.monk import monk_1
from xcs_sim.experiments.experiment import Experiment, spoiled_by
from xcs_sim.experiments.runner import run_experiments
from xcs_sim.explaining.evidence import measure
from xcs_sim.explaining.probe import Probe
from xcs_sim.explaining.votes import Votes
from xcs_sim.explaining.watching import plain_setup
from xcs_sim.runs.running import Run
from xcslab import analyze, load_problem

SMALL = {"population_size": 100}


def watched(problem, settings, **options):
    evidence, (run,) = measure(Experiment.of(problem, "standard", settings, runs=1, **options))
    return evidence, run


@pytest.mark.parametrize(
    ("problem", "settings", "options"),
    [
        ("mux:6", {"condensation_trials": 130}, {"trials": 1001, "seed": 3, "first_run": 2}),
        ("mux:3", {}, {"trials": 9000, "until": "solved"}),
        ("mux:6@noise=flip:0.1", {"learner": "ucs"}, {"trials": 700}),
        ("woods1", {}, {"trials": 150}),
        ("real-mux:3", {}, {"trials": 700}),
        (load_problem(*monk_1()), {}, {"trials": 7}),
    ],
    ids=["condensing", "until", "ucs", "maze", "boxes", "nominal"],
)
def test_a_watched_run_is_the_plain_run(problem, settings, options):
    experiment = Experiment.of(problem, "standard", SMALL | settings, runs=1, **options)
    (plain,) = run_experiments([replace(experiment, against=None)], jobs=1)[0].runs
    _, (run,) = measure(experiment)
    assert replace(run.result, **dict.fromkeys(spoiled_by(experiment.until))) == plain
    assert np.array_equal(run.result.curves, plain.curves, equal_nan=True)


@pytest.mark.parametrize("problem", ["mux:6", "real-mux:3", load_problem(*monk_1())], ids=str)
def test_each_ga_call_is_in_one_niche(problem):
    """With theta_ga = 0 the GA runs on every explore step, and [O]'s rules do not overlap."""
    evidence, run = watched(problem, SMALL | {"theta_ga": 0}, trials=960)
    assert evidence.ga_calls == 1
    assert run.ga_calls.sum() == pytest.approx(960)


def test_a_rare_niche_gets_its_share_of_the_ga():
    """Class 1 has a tenth of the inputs, in two niches for each of two actions."""
    _, run = watched("mux:3@imbalance=9", {"theta_ga": 0}, trials=96_000)
    expected = 96_000 * np.array([0.1 / 4] * 4 + [0.9 / 4] * 4)
    assert np.sort(run.ga_calls) == pytest.approx(expected, rel=0.1)


def test_without_the_ga_covering_makes_one_rule_for_each_input_and_action():
    evidence, run = watched("mux:3", {"p_wildcard": 0, "theta_ga": 10**9}, trials=480)
    last = run.looks[-1]
    assert (last.coverings, last.ga_calls, evidence.coverings) == (16, 0, 0)
    assert (run.support[-1] == 1).all()
    assert run.fates == ["never found"] * 8  # as each optimal rule matches two inputs


def test_offspring_that_are_copies_are_not_new():
    evidence, run = watched("mux:6", {"mu": 0, "chi": 0}, trials=1000)
    assert evidence.ga_calls > 0 and run.looks[-1].new_offspring == 0


def votes_of(problem, rules):
    experiment = Experiment.of(problem, "standard", {"population_size": 800}, population=rules)
    run = Run(plain_setup(experiment), 0, 0)
    return Votes.of_run(Probe.of(experiment.problem, experiment.parameters), run), run


def test_the_optimal_population_has_even_support_and_no_wrong_answer():
    votes, _ = votes_of("mux:3", analyze("mux:3").rules)
    assert (votes.support == 800 / 8).all() and not len(votes.wrong_rows)


def test_the_rule_that_outvotes_the_right_one_is_found():
    """1## : 1 is paid 1000 or 0 equally often. On 100 and 110 it lifts action 1 above action 0."""
    sure = {"error": 0, "experience": 99, "numerosity": 1}
    rules = [
        {"condition": r.condition, "action": r.action, "prediction": r.payoff, "fitness": 0.1}
        | sure
        for r in analyze("mux:3").rules
    ]
    rules.append({"condition": "1##", "action": 1, "prediction": 2000, "fitness": 0.9} | sure)
    votes, run = votes_of("mux:3", rules)
    (rule,) = votes.wrong_rules(run.rules()["condition"], 5)
    assert [votes.probe.row_name(row) for row in votes.wrong_rows] == ["100", "110"]
    assert rule[:6] == ("1##", "1", 1, 500, 0, True)
    assert votes.on_wrong_rows(votes.total(votes.blame)) == pytest.approx(0.9)


def test_rules_of_a_long_problem_are_judged_exactly():
    """A rule of a parity is accurate only if it has every bit of that parity."""
    conditions = ["".join(bits) + "0101010###" for bits in product("01#", repeat=3)]
    rules = [{"condition": text, "action": 0, "prediction": 0} for text in conditions]
    votes, run = votes_of("hidden-parity:3,13", rules)
    _, spreads = votes.probe.means_and_spreads(votes.rules, votes.row, votes.rule)
    assert not votes.probe.complete
    assert spreads.tolist() == [0.5 * (b"#" in text[:3]) for text in run.rules()["condition"]]


@pytest.mark.parametrize(
    ("problem", "error"),
    [
        ("mux:3", 0),
        ("woods1", 0),
        ("mux:20@noise=gaussian:100", 100 * (2 / np.pi) ** 0.5),
        ("woods1@noise=gaussian:100", 100 * (2 / np.pi) ** 0.5),
        ("mux:3@noise=flip:0.1", 2 * 0.1 * 0.9 * 1000),
    ],
)
def test_the_error_that_noise_gives(problem, error):
    experiment = Experiment.of(problem)
    assert Probe.of(experiment.problem, experiment.parameters).noise == pytest.approx(error)
