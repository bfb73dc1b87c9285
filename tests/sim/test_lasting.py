"""lasting_at, against runs that are stepped and scored here."""

import numpy as np
import pytest

from tests.sim.test_measures import answers_every_input
from xcs_sim import Simulation, read_store, run
from xcs_sim.runs.derived import PerformanceScale
from xcs_sim.runs.results import RunResult
from xcs_theory import load_problem


def lasting_by_hand(outcomes, mastered_at, window, passes):
    """Back from the last window, one trial at a time, until a stretch falls short."""
    found = None
    for start in range(len(outcomes) - window, mastered_at - 1, -1):
        if not (passes(outcomes[start : start + window]) and passes(outcomes[start:])):
            break
        found = start
    return found


def test_it_agrees_with_a_run_that_is_scored_trial_by_trial():
    """So small a population finds the answers, and loses some of them again."""
    kinds = set()
    for seed in range(8):
        options = {"settings": {"population_size": 90}, "seed": seed, "against": None}
        end = Simulation("mux:6", record_every=1, **options).step(8000).result()
        outcomes = end.curve("performance")
        wanted = end.mastered_at and lasting_by_hand(
            outcomes, end.mastered_at, 1000, lambda part: 100 * part.sum() >= 99 * len(part)
        )
        assert end.lasting_at == wanted
        if end.mastered_at:
            kinds.add("lost" if not wanted else "kept" if wanted == end.mastered_at else "regained")
    assert kinds >= {"lost", "regained"}


def test_the_population_is_right_on_every_input_from_then_on():
    options = {"settings": {"population_size": 400}, "record_every": 100}
    lasting_at = Simulation("mux:6", **options).step(4000).result().lasting_at
    simulation = Simulation("mux:6", **options).step(lasting_at)
    right = [answers_every_input(simulation.step(100)) for _ in range((4000 - lasting_at) // 100)]
    assert np.mean(right) > 0.9


def recorded(steps, every=25):
    curves = np.c_[np.arange(every, len(steps) + 1, every), steps.reshape(-1, every).mean(axis=1)]
    final = steps[-100:].mean()
    return RunResult(0, len(steps), 100, 10, final, 1, *[None] * 4, curves, None, 0)


def test_an_optimal_policy_lasts_though_its_mean_wanders():
    """Woods14's cells lie 1 to 18 steps from food, and 16/15 of 9.5 steps counts as solved."""
    scale, generator = PerformanceScale.of(load_problem("woods14"), 50), np.random.default_rng(0)
    assert (scale.optimal, scale.spread) == pytest.approx((9.5, np.std(range(18))))
    episodes = generator.integers(1, 19, (200, 5000)).astype(float)
    assert (episodes.reshape(-1, 100).mean(axis=1) > 9.5 * 16 / 15).mean() > 0.05
    assert np.mean([scale.completed(recorded(e)).lasting_at == 25 for e in episodes]) > 0.97

    lapsed = episodes[0].copy()
    lapsed[3000:3025] = 50
    assert scale.completed(recorded(lapsed)).lasting_at == 3025
    lapsed[-20:] = 50
    assert scale.completed(recorded(lapsed)).lasting_at is None
    assert scale.completed(recorded(lapsed, every=5000)).lasting_at is None


def test_a_maze_that_is_mastered_for_a_moment_does_not_count():
    settings = {"population_size": 4000, "epsilon_0": 1}
    (end,) = run("woods14", settings=settings, runs=1, first_run=4, trials=1000, against=None).runs
    assert end.mastered_at and end.performance > 9.5 * 4 / 3 and end.lasting_at is None


def test_stored_runs_get_it_and_runs_that_end_early_do_not(tmp_path):
    fresh, again = (run("woods1", runs=2, trials=600, against=None, out=tmp_path) for _ in "12")
    (arm,) = read_store(tmp_path)
    times = [[each.lasting_at for each in found.runs] for found in (fresh, again, arm)]
    assert all(times[0]) and times[0] == times[1] == times[2]

    early = run("mux:3", runs=1, until="solved")
    assert early.runs[0].lasting_at is None and "lasting_at" in early.reasons


@pytest.mark.parametrize(
    ("rows", "limits"),
    [
        # The starts are worth 710 and 1,000. No episode loses more than the latter.
        ("wait,0,0,end,1,50 wait,0,1,goal,1,0 goal,1,0,end,1,1000 goal,1,1,end,1,0", (-145, 855)),
        # Staying loses 1,000 - (-10 + 710) = 300 in each of the 3 steps.
        ("s,0,0,s,1,-10 s,0,1,end,1,1000", (1000 - 300 * (1 + 0.71 + 0.71**2), 1000)),
    ],
)
def test_the_least_performance_is_that_of_the_worst_episode(rows, limits):
    assert PerformanceScale.of(load_problem(f"process {rows}"), 3).limits == pytest.approx(limits)
