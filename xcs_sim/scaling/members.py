"""A family's problems by size, each with its settings and the laws' values, before any run."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from xcs_sim.experiments.experiment import Experiment, require_whole
from xcs_sim.learners.parameters import Parameters, spelled
from xcs_sim.prediction.guides import bounds_of
from xcs_sim.prediction.sizing import configured, require_one_gamma, size_up, sized_trials
from xcs_theory.difficulty.niches import Niches
from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.families import FAMILIES
from xcs_theory.problems.names import is_name
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import AliasedMazeError
from xcs_theory.rulesets.solve import solve
from xcs_theory.symbolic.learning import LAWS

# The laws that give a population size, and the chance of a mishap that they are to accept.
BOUNDS, RISK = ("covering_bound", "schema_bound", "reproductive_bound", "niche_bound"), 0.05
_ON_BOXES = {
    "covering_bound": "covering",
    "schema_bound": "schema supply",
    "niche_bound": "niche support",
}
_LETTER = re.compile(r"(?<=[:,])\s*([A-Za-z])\s*(?=,|@|$)")


def specs_of(family: str, sizes: Sequence[int]) -> dict[int, str]:
    """Each size's problem, smallest first. The size takes the place of `{}`, or of a letter among
    a name's numbers, or else follows the name."""
    if isinstance(sizes, str) or not len(sizes):
        raise InputError("give the sizes as a list of whole numbers, such as 6, 11 and 20")
    for size in sizes:
        require_whole("a size", size, 1, 10**9)
    pattern = family.strip()
    if "{}" not in pattern and is_name(pattern):
        if len(letters := {letter.upper() for letter in _LETTER.findall(pattern)}) > 1:
            raise InputError(f"only one letter can stand for the size, not {len(letters)}")
        pattern = _LETTER.sub("{}", pattern)
    if "{}" not in pattern:
        name = pattern.partition(":")[0].lower()
        first, comma, last = FAMILIES[name].example.partition(",") if name in FAMILIES else [""] * 3
        if comma or ":" in pattern or "." in pattern:
            example = f"{name}:K,{last} or {name}:{first},K" if comma else "mux:K or tables/{}.csv"
            raise InputError(f"{family[:60]!r} does not say where the size goes; write {example}")
        pattern += ":{}"
    return {size: pattern.replace("{}", str(size)) for size in sorted(set(map(int, sizes)))}


@dataclass(frozen=True)
class Member:
    """`experiment` has the advised N, and all else that this size's runs share. `laws` has the N
    that each of BOUNDS asks for, and `optimal_size`, each only if it has a value."""

    size: int
    experiment: Experiment
    laws: Mapping[str, float]


def members_of(
    specs: Mapping[int, str],
    options: ProblemOptions,
    preset: str,
    settings: Mapping[str, object],
    *,
    advice: bool,
    goal: str,
    trials: int | None,
    time_limit: float,
) -> list[Member]:
    if "population_size" in map(spelled, settings):
        raise InputError("scale searches for population_size; to cap it, use --max-population")
    loaded = {size: load_problem(spec, **options) for size, spec in specs.items()}
    for problem in loaded.values():  # so that bad input is refused before any analysis
        checked = Experiment.of(problem, preset, settings, trials=trials, until=goal)
        require_one_gamma(options.get("gamma"), checked.parameters)

    members = []
    for size, problem in loaded.items():
        sized = size_up(problem, preset, settings, time_limit, advice)
        start = {"population_size": sized.advice.settings["population_size"]}
        problem, parameters = configured(problem, preset, {**sized.settings, **start})
        niches = sized.niches
        length = trials or sized_trials(problem, niches, parameters)
        horizon = length + parameters.condensation_trials
        experiment = Experiment(problem, parameters, 1, length, 0, horizon, None, until=goal)
        laws = _bounds(problem, niches, parameters) | _optimal_size(problem, parameters, time_limit)
        members.append(Member(size, experiment, MappingProxyType(laws)))
    return members


def _bounds(problem: Problem, niches: Niches, parameters: Parameters) -> dict[str, float]:
    if problem.space.ordered:
        found = {
            bound.name: bound.population_size for bound in bounds_of(problem, niches, parameters)
        }
        return {law: size for law, name in _ON_BOXES.items() if (size := found.get(name))}
    symbols = {
        "risk": RISK,
        "l": niches.length,
        "k": niches.order,
        "p": 1 / niches.period,
        "n": parameters.algorithm.rules_per_input(problem),
        "s": 1 - parameters.p_wildcard,
    }
    mutation = "free" if parameters.mutation == "free" else "niche"
    # Covering's specificity is gone by the time that rules compete to breed.
    resting = {"s": LAWS[f"{mutation}_resting_specificity"](mu=parameters.mu)}
    values = {}
    for name in BOUNDS:
        known = symbols | resting if name == "reproductive_bound" else symbols
        try:
            values[name] = LAWS[name](**{symbol: known[symbol] for symbol in LAWS[name].symbols})
        except LimitError:
            continue
    return {name: value for name, value in values.items() if 0 < value < math.inf}


def _optimal_size(problem: Problem, parameters: Parameters, time_limit: float) -> dict[str, float]:
    kind = parameters.algorithm.rule_set
    try:
        found = solve(problem, kind, time_limit=time_limit, ties=False)
    except (LimitError, AliasedMazeError):
        return {}
    return {"optimal_size": found.size} if found.proved else {}
