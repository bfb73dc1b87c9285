"""The quantities that a learning time is predicted from. tools/README.md defines them."""

import math
from dataclasses import replace

import numpy as np

from xcs_sim.learners.parameters import Parameters
from xcs_theory.difficulty.features import features
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.sequential import Difficulty
from xcs_theory.difficulty.survey import Survey
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import Transitions

# Amounts below these are as good as none. They keep the logarithms finite.
_LEAST_SIGNAL, _LEAST_MISSES, _LEAST_SHARE, _LEAST_MATCHED = 0.01, 0.005, 1e-6, 0.01
_EXACT = ("wrong streak odds", "accurate rule rarity", "right streak rarity", "class rarity")


def mean_lead(problem: Problem) -> float:
    """By how much the best action beats the second, over the rows of payoffs that have a best."""
    leads = np.diff(np.sort(problem.payoffs.payoffs)[:, -2:])
    return float(leads[leads > 0].mean()) if leads.any() else math.inf


def _exact_terms(problem: Problem, niches: Niches) -> dict[str, float]:
    """Those of a short Boolean function, apart from any noise. Other problems have zeros."""
    if not (lattice := Lattice.of(replace(problem, noise=None))):
        return dict.fromkeys(("exact", "exact overlap", *(f"exact {n}" for n in _EXACT)), 0.0)
    measures, overlap = features(lattice), 2 * lattice.shared_niche.mean() / niches.count
    own = {f"exact {name}": measures[name] for name in _EXACT}
    return own | {"exact": 1.0, "exact overlap": math.log(overlap)}


def single_step_terms(
    problem: Problem, niches: Niches, survey: Survey, parameters: Parameters
) -> dict[str, float]:
    none, general, young = survey.disagreements
    specificity, length = 1 - parameters.p_wildcard, problem.length
    return {
        "1": 1.0,
        "ln length": math.log(length),
        "ln actions": math.log(problem.actions),
        "ln period": math.log(niches.period),
        "ln streak": -math.log(1 - (niches.accuracy or 0) + 1e-9),
        "order": survey.order,
        "needed order": survey.needed_order,
        "needed spare bits": math.log1p(length - survey.needed_order),
        "needed less mean order": survey.needed_order - survey.order,
        "order less sensitivity": survey.order - survey.sensitivity,
        "spare bits": math.log1p(length - survey.solving_order),
        "mean spare bits": math.log1p(length - survey.order),
        "overlap": math.log(niches.count / problem.actions / survey.niche),
        "disagreement": none,
        "ln signal": math.log(_LEAST_SIGNAL + (1 - young / none if none else 1)),
        "ln general signal": math.log(_LEAST_SIGNAL + (1 - general / none if none else 1)),
        "linked bits": survey.blind_order,
        "solving order": survey.solving_order,
        "ln niches": math.log(niches.count),
        "ln rules a niche": math.log(parameters.population_size / problem.actions / survey.niche),
        "noise over lead": math.log1p(niches.floor / mean_lead(problem)),
        "ln misses": math.log(_LEAST_MISSES + 1 - survey.guess),
        "many payoffs": float(not problem.two_level),
        "noise": niches.floor / (problem.reward_range or 1),
        "noise over error": min(1, niches.floor / niches.error) if niches.error else 0.0,
        "noisy": float(problem.noisy),
        "imbalanced": float(problem.weighted),
        "ln N": math.log(parameters.population_size),
        "match rarity": -length * math.log(1 - specificity / 2),
        "ln beta": math.log(parameters.beta),
        **_exact_terms(problem, niches),
    }


def short_function_terms(lattice: Lattice, parameters: Parameters) -> dict[str, float]:
    return {"1": 1.0, **features(lattice), "ln N": math.log(parameters.population_size)}


def _wrongly_matched(process: Transitions, p_wildcard: float) -> Floats:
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
    return {
        "1": 1.0,
        "ln states": math.log(process.shown.count),
        "ln length": math.log(problem.length),
        "ln actions": math.log(process.actions),
        "ln steps": math.log(visits.sum()),
        "ln reward": math.log(max(measures.reward_chance, _LEAST_SHARE)),
        "ln lead": float(np.log(gaps) @ route),
        "error over lead": float(np.log1p(measures.errors.max(axis=1) / scale / gaps) @ route),
        "wrongly matched states": math.log(
            _LEAST_MATCHED + _wrongly_matched(process, parameters.p_wildcard) @ route
        ),
        "slip": float(not process.deterministic),
        "by value": float(process.scored_by == "value"),
        # The advice sets it by the wait between visits to the rarest niche.
        "ln theta_ga": math.log(parameters.theta_ga),
    }
