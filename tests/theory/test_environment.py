"""Problems as Gymnasium environments, and the example that trains xcsf on them."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from tests.theory.files import loaded
from xcs_theory.environment import ENV_ID, ProblemEnv
from xcs_theory.errors import InputError

# Cells of this corridor look alike and lie at different distances, so it has no table.
ALIASED = "TTTTTTT\nT....FT\nTTTTTTT\n"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "problem", ["constant:1", "mux:135", "kk:fig5", "decoder:3", "woods2", "0#1,1\n", ALIASED]
)
def test_gymnasiums_own_checker(problem):
    spec = loaded(problem) if "\n" in problem else problem
    check_env(gymnasium.make(ENV_ID, problem=spec, render_mode="ansi").unwrapped)


def test_the_multiplexer_pays_for_the_addressed_bit():
    env = ProblemEnv("mux:135", rewards=(1, -1))
    for seed in range(30):
        bits, _ = env.reset(seed=seed)
        right = bits[7 + int("".join(map(str, bits[:7])), 2)] == seed % 2
        assert env.step(seed % 2)[1:] == (1 if right else -1, True, False, {"correct": right})


def test_only_occurring_inputs_are_shown():
    env = ProblemEnv(loaded("0#1,1\n"))
    assert {tuple(env.reset(seed=seed)[0]) for seed in range(30)} == {(0, 0, 1), (0, 1, 1)}


def test_a_maze_pays_at_food_and_truncates():
    env = ProblemEnv(loaded(ALIASED), max_steps=4, render_mode="ansi")
    for seed in range(12):
        env.reset(seed=seed)
        distance = 5 - env.render().split()[1].index("@")
        east = [env.step(2)[1:4] for _ in range(distance)]
        assert east == [(0, False, False)] * (distance - 1) + [(1000, True, False)]
    bits, _ = env.reset()
    north = [env.step(0) for _ in range(4)]
    assert [step[3] for step in north] == [False, False, False, True]
    assert (north[-1][0] == bits).all() and not north[-1][4]["correct"]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    with pytest.raises(InputError, match="0 to 7"):
        env.step(-1)


@pytest.mark.parametrize(
    ("limits", "steps"),
    [
        ({}, 50),
        ({"max_steps": 70}, 70),
        ({"max_episode_steps": 7}, 7),
        ({"max_episode_steps": 200}, 200),
        ({"max_episode_steps": 200, "max_steps": 60}, 60),
        ({"max_episode_steps": 50, "max_steps": 60}, 50),
        ({"max_episode_steps": -1, "max_steps": 60}, 60),
    ],
)
def test_an_episode_ends_at_the_limit_given(limits, steps):
    made = gymnasium.make(ENV_ID, problem=loaded(ALIASED), **limits)
    for env in (made, gymnasium.make(made.spec)):
        env.reset(seed=0)
        assert [env.step(0)[3] for _ in range(steps)] == [False] * (steps - 1) + [True]


def test_without_a_limit_only_the_users_own_time_limit_truncates():
    maze = loaded(ALIASED)
    unlimited = gymnasium.make(ENV_ID, problem=maze, max_episode_steps=-1)
    bare = gymnasium.make(ENV_ID, problem=maze).unwrapped
    for env in (unlimited, gymnasium.make(unlimited.spec), bare, ProblemEnv(maze)):
        limited = gymnasium.wrappers.TimeLimit(env, 300)
        limited.reset(seed=0)
        assert [limited.step(0)[3] for _ in range(300)] == [False] * 299 + [True]


def test_a_step_towards_food_is_correct_under_any_gamma():
    env = ProblemEnv(loaded(ALIASED).discounted(1e-200))
    for seed in range(12):
        env.reset(seed=seed)
        assert [env.step(action)[4]["correct"] for action in (0, 2)] == [False, True]
