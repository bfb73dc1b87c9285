"""mean_loss against its definition, and every measure's direction against a plainly worse arm."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from xcs_sim import read_store, run, sweep
from xcs_sim.experiments import executors
from xcs_sim.runs.results import COMPACT_MEASURES, MEASURES, TEST_MEASURES
from xcs_sim.validation.ranking import rank

# State a leads to b, where 10 is paid. The last three bits of an input are irrelevant.
GAMBLE = "state,input,action,next,chance,reward\n" + "".join(
    f"a{k},0{k:03b},0,b{k},1,0\na{k},0{k:03b},1,a{k},1/2,1\na{k},0{k:03b},1,end,1/2,-2\n"
    f"b{k},1{k:03b},0,end,1,10\nb{k},1{k:03b},1,a{k},1,0\n"
    for k in range(8)
)
# Predictions never move, so every answer is a guess.
GUESSING = {"beta_p": 1e-300, "averaging": False}


def test_it_is_the_share_of_wrong_answers_however_the_curve_is_recorded():
    (fine,), (coarse,) = (run("mux:6", runs=1, trials=700, record_every=n).runs for n in (1, 300))
    wrong = (fine.curve("performance") == 0).sum()
    assert 0 < wrong < 350
    assert [fine.mean_loss, coarse.mean_loss] == pytest.approx([wrong / 700] * 2)


@pytest.mark.parametrize("max_steps", [3, 50])
def test_in_a_corridor_it_is_the_extra_steps_over_those_of_a_random_walk(max_steps):
    """The walk is simulated here. Cell 0 is next to the food, and the far end is a wall."""
    generator, cells = np.random.default_rng(0), 4
    place = np.arange(200_000) % cells
    steps = np.zeros(len(place))
    for _ in range(max_steps):
        steps += (going := place >= 0)
        place[going] = np.minimum(place + generator.choice([-1, 1], len(place)), cells - 1)[going]
    optimal = np.minimum(np.arange(1, cells + 1), max_steps).mean()
    settings = GUESSING | {"max_steps": max_steps}
    (result,) = run(f"corridor:{cells}", settings=settings, runs=1, trials=4000).runs
    extra = result.curve("performance").mean() - optimal
    assert result.mean_loss == pytest.approx(extra / (steps.mean() - optimal), rel=0.02)
    assert result.mean_loss > 0.9


def swept(folder, problem, trials, arms, more=""):
    tables = "".join(
        f"[arms.{name}]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in settings.items())
        for name, settings in arms.items()
    )
    (folder / "gamble.csv").write_text(GAMBLE)
    rows = [f"{a},{b},{c},{a == 'x'}" for a in "xyz" for b in "xyz" for c in "pqr"]
    (folder / "same.csv").write_text("\n".join(["a,b,c,class", *rows * 2]))
    plan = f"problems = [{problem}]\nruns = 8\ntrials = {trials}\n{more}\n{tables}"
    (folder / "plan.toml").write_text(plan)
    return sweep(folder / "plan.toml")


@pytest.mark.parametrize(
    ("problem", "trials"),
    [
        ('"mux:6"', 3000),
        ('{ name = "mux:6", noise = "gaussian:20" }', 3000),
        ('{ name = "same.csv", data = true, folds = 2 }', 3000),
        ('"lanes:5,2,1"', 1500),
        ('"lanes:5,2,1,1,0.1"', 1500),
        ('"gamble.csv"', 1500),
    ],
)
def test_a_plainly_worse_arm_is_last_on_every_measure(tmp_path, problem, trials):
    """It keeps a rule for every input and action, and learns no prediction."""
    table = GUESSING | {"p_wildcard": 0, "theta_ga": 10**9}
    good = {"population_size": 400, "as_subsumption": True}
    arms = swept(tmp_path, problem, trials, {"table": table, "good": good}).arms
    for measure in MEASURES.keys() - COMPACT_MEASURES:
        if measure not in TEST_MEASURES or "folds" in problem:
            assert rank(arms, measure).pairs[0].better == "good", measure


def test_scattering_rules_wins_regret_and_loses_by_default(tmp_path):
    scatter = GUESSING | {"epsilon_0": 1e5, "ga_subsumption": "off", "mutation": "free"}
    arms = {"XCS": {}, "scatter": scatter | {"mu": 0.5, "theta_ga": 0}}
    found = swept(tmp_path, '"parity:5"', 3000, arms)
    assert found.measure == "mean_loss" and found.ranking.pairs[0].better == "XCS"
    assert rank(found.arms, "regret").pairs[0].better == "scatter"


def test_a_longer_run_does_not_win_by_its_length(tmp_path):
    arms = {"short": {}, "long": {"condensation_trials": 3000}}
    found = swept(tmp_path, '"mux:6"', 1500, arms, "record_every = 100")
    short, long = (arm.results.values("mean_loss") for arm in found.arms)
    assert (long < short).all() and found.ranking.pairs[0].superiority == 0.5


def test_a_store_keeps_the_measures_of_a_problem_that_is_gone(tmp_path):
    (tmp_path / "gamble.csv").write_text(GAMBLE)
    (made,) = run(str(tmp_path / "gamble.csv"), runs=1, trials=400, out=tmp_path).runs
    (tmp_path / "gamble.csv").unlink()
    (kept,) = read_store(tmp_path)[0].runs
    assert (kept.lasting_at, kept.mean_loss) == (made.lasting_at, made.mean_loss)
    assert kept.lasting_at and kept.mean_loss


def test_runs_of_format_2_get_the_measures_and_are_not_made_again(tmp_path, monkeypatch):
    """The store has a run on a file of XOR, which is not here, one on Woods1, one by UCS and one
    on Woods1 with slip."""
    shutil.copy(Path(__file__).parent / "stored" / "store-2.db", tmp_path / "runs.sqlite")
    (xor,), (woods,), (ucs,), (slip,) = (arm.runs for arm in read_store(tmp_path))
    assert ucs.mean_loss == pytest.approx(1 - ucs.curve("performance").mean()) and slip.mean_loss
    assert xor.mean_loss == pytest.approx(1 - xor.curve("performance").mean()) and xor.lasting_at
    options = {"runs": 1, "trials": 400, "record_every": 100, "against": None}
    (fresh,) = run("woods1", **options).runs
    monkeypatch.delattr(executors, "simulate")
    (served,) = run("woods1", out=tmp_path, **options).runs
    assert woods.to_dict() == served.to_dict() == fresh.to_dict()
