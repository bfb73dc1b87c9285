"""What the time to solve a sequential problem is predicted from."""

import math
from collections.abc import Mapping

import numpy as np

from xcs_sim.layout import MAZE_WINDOW
from xcs_sim.parameters import Parameters
from xcs_sim.prediction.model import Form, with_products
from xcs_sim.prediction.times import TIMES_FORMAT, Times
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.sequential import Difficulty
from xcs_theory.problems.problem import Problem

# Shares below this are as good as none.
_LEAST = 1e-6

FORMS: Mapping[str, Form] = {
    "advised solved": {"base": (), "spread": ()},
    "standard solved": {"base": (), "spread": ()},
}
SEQUENTIAL = Times(f"sequential-v{TIMES_FORMAT}.json", FORMS, MAZE_WINDOW)


def sequential_terms(problem: Problem, niches: Niches, parameters: Parameters) -> dict[str, float]:
    problem = problem.discounted(parameters.gamma)
    process, tolerance = problem.transitions, parameters.tolerance(problem)
    assert process
    measures = Difficulty(process, tolerance, parameters.max_steps)
    # A state counts as often as an optimal episode is in it, since only those are scored.
    route = process.visits(process.best, parameters.max_steps).sum(axis=1)
    steps, route = float(route.sum()), route / route.sum()
    scale = problem.reward_range or 1
    gaps = (measures.action_gaps / scale).clip(_LEAST, 1)
    errors = measures.errors.max(axis=1) / scale
    visits = measures.input_visits[process.input_numbers].clip(_LEAST) / process.actions
    best = measures.visits.copy()
    losses = process.q_values.max(axis=1, keepdims=True) - process.q_values
    if process.scored_by == "value":
        random = (
            process.visits(np.ones_like(best), parameters.max_steps, process.gamma) * losses
        ).sum()
        allowed = float(process.solved_within(parameters.max_steps))
    else:
        random = measures.explore_steps - steps
        allowed = float(process.solved_within(parameters.max_steps)) - steps
    plain = {
        "1": 1.0,
        "ln states": math.log(process.shown.count),
        "ln length": math.log(problem.length),
        "ln actions": math.log(process.actions),
        "ln niches": math.log(niches.count),
        "sharing": math.log(process.shown.count * process.actions / niches.count),
        "ln wait": math.log(niches.period / measures.explore_steps),
        "usual wait": float(-np.log(visits) @ route),
        "mean wait": math.log(float(1 / visits @ route)),
        "ln explore": math.log(measures.explore_steps),
        "ln reward": math.log(max(measures.reward_chance, _LEAST)),
        "ln chain": math.log(max(measures.longest_chain, 1)),
        "ln steps": math.log(steps),
        "least gap": math.log(gaps.min()),
        "usual gap": float(np.log(gaps) @ route),
        "blurred": float((gaps * scale < 2 * tolerance) @ route),
        "slip": float(not process.deterministic),
        "blur": float(np.log1p(errors / gaps) @ route),
        "worst blur": math.log1p(errors.max() / gaps.min()),
        "choice": float(-np.log(process.best.mean(axis=1)) @ route),
        "by value": float(process.scored_by == "value"),
        "demand": math.log((max(random, 0) + _LEAST) / (max(allowed, 0) + _LEAST) + 1),
        "horizon": -math.log(1 - process.gamma),
        "ln N": math.log(parameters.population_size),
        "room": math.log(parameters.population_size / niches.count),
        "ln beta_p": math.log(parameters.beta_p),
        "ln beta": math.log(parameters.beta),
        "ln theta_ga": math.log(parameters.theta_ga),
        "gradient": float(parameters.gradient),
        "p_wildcard": parameters.p_wildcard,
        "strays": math.log(
            0.01
            + float(
                (
                    (
                        ((process.inputs[:, None] != process.inputs).sum(axis=2))[..., None]
                        * math.log(parameters.p_wildcard)
                    ).__rpow__(math.e)
                    * (process.merits[:, None] != process.merits)
                )
                .mean(axis=2)
                .sum(axis=1)
                @ route
            )
        ),
    }
    return with_products(plain, FORMS)
