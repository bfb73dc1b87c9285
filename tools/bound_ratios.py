"""How far each bound on N lies from the N at which runs really start to fail."""

import math
from collections.abc import Sequence
from typing import Any

from tools.measuring import Bench
from xcs_sim.learners.parameters import Parameters, parameters_for
from xcs_sim.prediction.bounds import size_bounds
from xcs_sim.prediction.min_population import Ladder, climb
from xcs_theory.difficulty.niches import niches_of
from xcs_theory.loading import load_problem

RUNS, HORIZON = 3, 50_000
_SIZES = 8, 32_000
# For each bound, problems and values of P# under which it is the one that limits learning.
CASES = {
    # Easy functions of long inputs, with specific covering.
    "covering": (
        ("hidden-parity:1,16", 0.33),
        ("hidden-parity:1,20", 0.33),
        ("hidden-parity:2,14", 0.1),
        ("mux:20", 0.33),
    ),
    # No guide below the rule's order, with general covering.
    "schema supply": (
        ("parity:4", 0.6),
        ("parity:5", 0.5),
        ("hidden-parity:4,10", 0.6),
        ("hidden-parity:5,10", 0.5),
    ),
    # A guide at every order, and many spare bits.
    "reproductive opportunity": (
        ("mux:11", 0.8),
        ("mux:20", 0.8),
        ("layered-mux:20", 0.8),
        ("count-ones:5,30", 0.8),
    ),
    # Covering gives the very rules that are needed, so they need only be kept.
    "niche support": (("parity:5", 0.0), ("parity:7", 0.0), ("decoder:3", 0.0), ("decoder:4", 0.0)),
}


def calibrate(bench: Bench) -> dict[str, list[dict[str, Any]]]:
    """For each bound, what it `asks` and the `least` N at which the median run solves each case."""
    cases = [(bound, load_problem(n), p) for bound, each in CASES.items() for n, p in each]

    def settings(place: int, size: int) -> Parameters:
        bound, problem, p_wildcard = cases[place]
        # Under roulette no N solves these, as covering stops long before it has made N rules.
        selection = "tournament" if bound == "schema supply" else "roulette"
        chosen = {"p_wildcard": p_wildcard, "population_size": size, "selection": selection}
        return parameters_for(problem, settings=chosen)

    def works(tried: Sequence[tuple[int, int]]) -> list[bool]:
        planned = [(cases[place][1], settings(place, size)) for place, size in tried]
        return list(map(math.isfinite, bench.medians(planned, "solved", RUNS, HORIZON)))

    ladders = [Ladder(400, max(_SIZES[0], 2 * case[1].actions), _SIZES[1]) for case in cases]
    climb(ladders, works)
    found: dict[str, list[dict[str, Any]]] = {bound: [] for bound in CASES}
    for place, ((name, problem, p_wildcard), ladder) in enumerate(zip(cases, ladders, strict=True)):
        bounds = size_bounds(problem, niches_of(problem), settings(place, ladder.start))
        asks = next(bound.population_size for bound in bounds if bound.name == name)
        least = None if ladder.lowest is None else ladder.size(ladder.lowest)
        case = {"problem": problem.name, "p_wildcard": p_wildcard, "asks": asks, "least": least}
        found[name].append(case)
    return found


def ratios(cases: list[dict[str, Any]]) -> list[float]:
    """The least and the greatest ratio of what a bound asks to the N that was needed."""
    found = [case["asks"] / case["least"] for case in cases if case["least"]]
    return [float(f"{end(found):.2g}") for end in (min, max)]
