"""The advice for data sets, and `advised` as their default preset."""

import numpy as np
import pytest
from sklearn.datasets import load_wine

from xcs_sim import Simulation, run
from xcs_sim.experiments import executors
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.learners.parameters import parameters_for
from xcs_sim.prediction.predict import predict
from xcs_sim.studies.data import accuracy as accuracy_study
from xcs_sim.studies.reproduction import reproduce
from xcs_theory import InputError, load_problem

X, Y = load_wine(return_X_y=True)
WINE, FEW = load_problem(X, Y), load_problem(X[::9, :2], Y[::9])


def test_only_a_data_set_is_advised_by_default():
    default, advised = Experiment.of(WINE), Experiment.of(WINE, "advised")
    assert (default.parameters, default.trials) == (advised.parameters, advised.trials)
    assert Simulation(WINE, against=None).parameters == advised.parameters
    standard = Experiment.of(WINE, "standard", folds=3)
    assert (standard.parameters, standard.trials) == (parameters_for(WINE), 20_000)
    assert "advice" not in standard.identity(None)
    assert advised.parameters != standard.parameters
    assert Experiment.of("mux:6", folds=3).parameters == parameters_for(load_problem("mux:6"))


def test_predict_gives_the_same_advice_with_a_reason_for_each_setting():
    outlook, experiment = predict(FEW), Experiment.of(FEW)
    assert parameters_for(FEW, settings=outlook.advice.settings) == experiment.parameters
    assert outlook.advised_trials == experiment.trials
    assert outlook.advice.reasons.keys() == {*outlook.advice.settings, "trials"}
    assert "50 rules for each of the 20 distinct rows" in outlook.advice.reasons["population_size"]
    assert experiment.parameters.population_size == 50 * 20


@pytest.mark.parametrize("given", [{}, {"population_size": 1000}])
def test_each_fold_is_advised_from_its_own_rows_and_keeps_what_was_given(monkeypatch, given):
    made = []

    class Watched(executors.Run):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            made.append(self)

    monkeypatch.setattr(executors, "Run", Watched)
    run(FEW, settings=given, folds=2, runs=1, against=None)
    assert [each.setup.problem.table.count for each in made] == [20, 10, 10]
    for each in made:
        alone = Experiment.of(each.setup.problem, settings=given)
        assert (each.setup.parameters, each.trial) == (alone.parameters, alone.trials)
    assert made[1].setup.parameters.population_size == given.get("population_size", 500)


def test_a_store_tells_an_advised_value_from_the_same_one_given():
    advised, given = (
        Experiment.of(FEW, settings=settings, folds=2)
        for settings in ({}, {"population_size": 1000})
    )
    assert advised.parameters == given.parameters
    assert advised.identity(None) != given.identity(None)


def test_covering_matches_the_share_of_rows_that_the_reason_states():
    """On 20 random bits, a rule matches another row with chance ((1 + P#) / 2)^20."""
    generator = np.random.default_rng(0)
    bits = load_problem(generator.integers(2, size=(500, 20)), generator.integers(2, size=500))
    p_wildcard = Experiment.of(bits).parameters.p_wildcard
    assert p_wildcard == pytest.approx(2 * 0.01 ** (1 / 20) - 1, abs=0.03)
    assert Experiment.of(bits, settings={"population_size": 100}).parameters.p_wildcard > 0.8


@pytest.mark.parametrize("learner", ["xcs", "ucs"])
def test_it_learns_wine_and_not_shuffled_labels(learner):
    def accuracy(labels):
        problem, settings = load_problem(X, labels), {"learner": learner}
        options = {"folds": 2, "runs": 1, "trials": 10_000, "against": None}
        return run(problem, settings=settings, **options).runs[0].test_accuracy

    assert accuracy(Y) > 0.9
    # The commonest class has 40% of the rows, and the standard error is under 4 points.
    assert accuracy(np.random.default_rng(0).permutation(Y)) < 0.5


def test_the_study_takes_a_folder_and_leaves_out_what_is_not_installed(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a folder with files"):
        reproduce("accuracy", quick=True, data=tmp_path)
    rows = (f"{size + 100 * (size > 20)}.5,{'big' if size > 20 else 'small'}" for size in range(40))
    (tmp_path / "sizes.csv").write_text("\n".join(["size,class", *rows]))
    monkeypatch.setattr(accuracy_study, "find_spec", lambda name: name == "sklearn")
    (study,) = reproduce("accuracy", quick=True, data=tmp_path).studies
    table = next(each for each in study.exhibits if each.name == "accuracy")
    found = dict(zip(table.header, table.rows[0], strict=True))
    assert (found["data"], found["tree"]) == ("sizes.csv", 100)
    assert found["UCS list"] >= 95
    assert "left out: ExSTraCS" in table.caption
    monkeypatch.setattr(accuracy_study, "find_spec", lambda _: None)
    assert reproduce("accuracy", quick=True).verdicts["inconclusive"] == 5
