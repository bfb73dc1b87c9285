"""What the time to solve a sequential problem is predicted from. docs/predict.md has the terms."""

import math
from collections.abc import Mapping

import numpy as np

from xcs_sim.layout import MAZE_WINDOW
from xcs_sim.parameters import Parameters
from xcs_sim.prediction.model import Form, with_products
from xcs_sim.prediction.times import TIMES_FORMAT, Times
from xcs_theory.difficulty.sequential import Difficulty
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import Transitions

# Ten times the fitted number. It also bounds the work of comparing all pairs.
_MOST_STATES = 600
# Amounts below these are as good as none.
_LEAST_SHARE, _LEAST_STRAYS = 1e-6, 0.01

# Chosen by the error on generators that were left out in turn, and on no problem that tests them.
# The actions and the length are there so that an unusual number of either counts as novelty.
FORMS: Mapping[str, Form] = {
    "advised solved": {
        "base": (
            *("ln states", "ln steps", "ln states * ln steps", "ln reward", "usual gap", "strays"),
            *("by value", "by value * slip", "ln actions", "ln length", "ln theta_ga"),
        ),
        "spread": ("blur", "by value"),
    },
}
SEQUENTIAL = Times(f"sequential-v{TIMES_FORMAT}.json", FORMS, MAZE_WINDOW)


def unfitted_process(problem: Problem) -> str | None:
    """Why the model says nothing of this problem, under any settings."""
    process = problem.transitions
    assert process
    if process.aliased:
        return "states that look alike pay differently, so XCS may never solve it"
    if process.states > _MOST_STATES:
        return f"it has over {_MOST_STATES} states, far more than any fitted problem"
    unlike = {
        "noise on its rewards": problem.noisy,
        "nominal attributes": not process.shown.binary,
        "a state from which no end can be reached": not process.distances.all(),
        "no action that is worse than another": process.best.all(),
    }
    return next(
        (f"it has {what}, as no fitted problem did" for what in unlike if unlike[what]), None
    )


def _strays(process: Transitions, p_wildcard: float) -> Floats:
    """For each state, how many others that pay differently a rule that covers it matches."""
    inputs, merits = process.inputs, process.merits
    return np.array(
        [
            p_wildcard ** (inputs != shown).sum(axis=1) @ (merits != own).mean(axis=1)
            for shown, own in zip(inputs, merits, strict=True)
        ]
    )


def sequential_terms(problem: Problem, parameters: Parameters) -> dict[str, float]:
    problem = problem.discounted(parameters.gamma)
    process, scale = problem.transitions, problem.reward_range or 1
    assert process
    measures = Difficulty(process, parameters.tolerance(problem), parameters.max_steps)
    # Only exploit episodes are scored, so a state counts as often as an optimal one is in it.
    visits = process.visits(process.best, parameters.max_steps).sum(axis=1)
    route = visits / visits.sum()
    gaps = (measures.action_gaps / scale).clip(_LEAST_SHARE, 1)
    plain = {
        "1": 1.0,
        "ln states": math.log(process.shown.count),
        "ln length": math.log(problem.length),
        "ln actions": math.log(process.actions),
        "ln steps": math.log(visits.sum()),
        "ln reward": math.log(max(measures.reward_chance, _LEAST_SHARE)),
        "usual gap": float(np.log(gaps) @ route),
        "blur": float(np.log1p(measures.errors.max(axis=1) / scale / gaps) @ route),
        "strays": math.log(_LEAST_STRAYS + _strays(process, parameters.p_wildcard) @ route),
        "slip": float(not process.deterministic),
        "by value": float(process.scored_by == "value"),
        # The advice sets it by the wait between visits to the rarest niche.
        "ln theta_ga": math.log(parameters.theta_ga),
    }
    return with_products(plain, FORMS)
