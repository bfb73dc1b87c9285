"""Runs that end early, against the same runs taken to their full length."""

import csv

import numpy as np
import pytest

from tests.cli.harness import document
from xcs_sim import read_store, run
from xcs_sim.report.figures import learning_curves
from xcs_sim.validation.summaries import curve_rows
from xcs_theory.errors import InputError

OPTIONS = {"runs": 6, "trials": 3000, "record_every": 100}


@pytest.mark.parametrize(("goal", "other"), [("solved", "mastered"), ("mastered", "solved")])
def test_a_run_ends_at_its_goal_and_is_the_same_up_to_there(goal, other, tmp_path):
    shares = []
    whole = run("mux:6", out=tmp_path, **OPTIONS)
    early = run("mux:6", until=goal, out=tmp_path, progress=shares.append, **OPTIONS)
    times = whole.values(f"{goal}_at")
    assert early.values(f"{goal}_at").tolist() == times.tolist() and len(set(times)) > 2
    assert [r.trials for r in early.runs] == np.minimum(times, 3000).tolist()
    assert set(early.reasons) == {"regret", "mean_loss", f"{other}_at", "lasting_at"}
    assert all(np.isnan(early.values(measure)).all() for measure in early.reasons)
    assert shares[-1] == 1

    trials = early.recorded_trials[:-1]
    going = trials <= times[:, None]
    expected = np.where(going, whole.curves("macroclassifiers")[:, : len(trials)], np.nan)
    assert np.array_equal(early.curves("macroclassifiers")[:, :-1], expected, equal_nan=True)
    assert [arm.identity["until"] for arm in read_store(tmp_path)] == [None, goal]


def test_condensation_follows_the_early_end():
    (result,) = run("mux:6", settings={"condensation_trials": 70}, runs=1, until="solved").runs
    assert result.trials == result.solved_at + 70


def test_a_sweep_s_curves_end_with_its_shortest_run(tmp_path):
    (tmp_path / "plan.toml").write_text('problems = "mux:6"\nruns = 4\n[grid]\nmu = [0.04, 0.02]')
    found = document("sweep", tmp_path / "plan.toml", "--until", "solved", "--out", tmp_path)
    assert "regret" not in {row["measure"] for row in found["comparisons"]}
    with (tmp_path / "curves.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if (r["mu"], r["curve"]) == ("0.04", "performance")]
    shortest = min(result["solved_at"] for result in found["arms"][0]["runs"])
    assert [int(row["trial"]) for row in rows] == list(range(100, shortest + 1, 100))
    assert all(row["mean"] for row in rows)


@pytest.mark.parametrize(
    ("problem", "goal", "message"),
    [("mux:6", "solve", "did you mean 'solved'"), ("mux:37", "mastered", "use --until solved")],
)
def test_a_goal_that_cannot_be_seen_is_refused(problem, goal, message):
    with pytest.raises(InputError, match=message):
        run(problem, until=goal)


def test_the_figure_shows_the_share_of_runs_that_have_arrived():
    found = run("mux:6", settings={"population_size": 200}, runs=10, trials=2500, until="solved")
    times = [each.solved_at for each in found.runs if each.solved_at]
    assert 0 < len(times) < 10
    (axes,) = learning_curves([("XCS", found)]).axes
    trials, shares = axes.lines[0].get_data()
    assert list(trials) == sorted({0, *times, 2500})
    assert list(shares) == [sum(time <= trial for time in times) / 10 for trial in trials]
    assert list(curve_rows(found))[-1][:3] == (2500, "arrived", len(times) / 10)
