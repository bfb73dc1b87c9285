"""Advice, the baseline and verdicts for sequential problems."""

import json

import numpy as np
import pytest

from xcs_sim import check, predict, run, write_check_report
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.validation.baseline import q_learning
from xcs_theory import load_problem
from xcs_theory.problems.published import MAZES


def test_the_advice_comes_from_the_measures_and_not_the_name():
    advice = predict("woods14").advice.settings
    assert advice == predict(f"maze {'/'.join(MAZES['woods14'])}").advice.settings
    # A chain of 18 steps, at whose end a wrong move loses one step.
    gamma = round(1 - 2 / 18, 3)
    assert (advice["gamma"], advice["gradient"]) == (gamma, True)
    assert advice["epsilon_0"] == pytest.approx(1000 * gamma**17 * (1 - gamma) / 16, rel=0.01)
    assert advice["p_wildcard"] >= 0.1


def test_a_gamma_that_belongs_to_the_problem_is_not_advised_away():
    assert "gamma" not in predict(load_problem("corridor:20", gamma=0.8)).advice.reasons
    costly = "process " + " ".join(
        f"{k},{k:03b},0,{k + 1 if k < 7 else 'end'},1,-1" for k in range(8)
    )
    assert "gamma" not in predict(costly).advice.reasons
    found = check("corridor:20", settings={"gamma": 0.71}, runs=1, trials=10)
    given = found.results.experiment.parameters
    assert (given.gamma, given.epsilon_0) == (0.71, pytest.approx(290 * 0.71**19 / 16, rel=0.01))


def test_the_advice_solves_a_corridor_that_the_preset_does_not():
    sizes = {"runs": 3, "trials": 4000, "until": "solved", "against": None}
    advised = run("corridor:20", settings=predict("corridor:20").advice.settings, **sizes)
    assert np.isfinite(advised.values("solved_at")).all()
    assert np.isinf(run("corridor:20", **sizes).values("solved_at")).all()


@pytest.mark.parametrize(("gamma", "error", "met"), [(0.71, "145", True), (0.99, "5", False)])
def test_an_overgeneral_rule_hides_where_neighbours_pay_alike(gamma, error, met):
    # The rule # meets 1000 and 1000 gamma alike, so its error is half their gap.
    chain = load_problem("process a,0,0,b,1,0 b,1,0,end,1,1000", gamma=gamma)
    found = {b.name: b for b in predict(chain, settings={"epsilon_0": 10}).bounds}
    assert found["hidden overgeneral rule"].met == met
    assert f" {error}, " in found["hidden overgeneral rule"].explanation


def test_q_learning_reaches_the_optimum():
    slippery = q_learning(Experiment.of("lanes:3,4,1,1,0.2", settings={"beta": 0.02}, runs=4))
    # Four cells, each left with chance 0.8.
    assert slippery.curves[:, 100:].mean() == pytest.approx(5, rel=0.02)
    # Waiting for the 10 is worth 7.1, and is learnt only by handing the reward back.
    waiting = "process a,0,0,b,1,0 a,0,1,end,1,5 b,1,0,end,1,10 b,1,1,end,1,0"
    learnt = q_learning(Experiment.of(waiting, runs=2, trials=400))
    assert learnt.performance == pytest.approx((7.1 + 10) / 2)
    assert (learnt.solved_at < 200).all()


def test_check_says_where_the_chain_breaks():
    # Half of 290 x 0.71^d falls below 50 at d = 4, so the far cells share their rules.
    blunt = {"gamma": 0.71, "epsilon_0": 50}
    found = check("corridor:24", settings=blunt, runs=4, trials=1500)
    verdicts = {claim.id: claim.verdict for claim in found.claims}
    assert verdicts["chain"] == verdicts["performance"] == "fails"
    assert "wrong action in some state in 4 of 4" in found.notes[0]
    assert any("payoff gap" in note for note in found.notes)
    assert min(found.states.breaks) > 2
    assert found.to_dict()["states"][1]["true_value"] == 710


def test_an_aliased_maze_is_checked_and_drawn(tmp_path):
    found = check("woods101", runs=2, trials=200)
    assert [claim.id for claim in found.claims] == ["not-solved"]
    # The two aliased cells need opposite moves, so no population is right in both.
    assert not found.states.right[:, [1, 3]].all(axis=1).any()
    json.dumps(found.to_dict(), allow_nan=False)
    page = write_check_report(found, tmp_path).read_text()
    assert "T.a.a.T" in page
    assert len((tmp_path / "states.csv").read_text().splitlines()) == 11
