"""What a run is measured against, as the kernel's `Measures`."""

import math
from typing import Any

import numpy as np

from xcs_sim.kernel.runtime.structs import NONE, new_record
from xcs_sim.kernel.state import CURVES, TALLY, Measures
from xcs_sim.layout import MAZE_WINDOW, SOLVED_RIGHT, WINDOW, mastery_is_measured
from xcs_sim.layout.population import representation_of
from xcs_sim.learners.parameters import Parameters
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.presence import established_numerosity
from xcs_theory.rulesets.ties import Ties

_CURVE_ROWS = 256


def targets_of(problem: Problem, parameters: Parameters, ties: Ties | None) -> dict[str, Any]:
    """The members of `Measures` that all runs share."""
    rules = ties.rules if ties else ()
    conditions = [rule.condition for rule in rules]
    size = len(ties.closest([0] * len(rules))) if ties else 0
    least, most, start_value = float(SOLVED_RIGHT), math.inf, math.nan
    if process := problem.transitions:
        within = MAZE_WINDOW * process.solved_within(parameters.max_steps)
        if process.scored_by == "steps":
            least, most = 0.0, float(math.floor(within))
        else:
            start_value = process.start_value
            # The last term allows for rounding in the running total.
            least = MAZE_WINDOW * start_value - float(within) - 1e-9 * abs(start_value)
    return {
        "mastery": mastery_is_measured(problem),
        "start_value": start_value,
        "solved_least": least,
        "solved_most": most,
        "targets": representation_of(problem).of_targets(problem.inputs, conditions),
        "actions": np.array([rule.action for rule in rules], np.int32),
        "edges": np.ascontiguousarray(ties.edges if ties else np.zeros((0, 3)), np.int32),
        "target_size": size,
        "synonyms": problem.inputs.synonyms,
        "established_numerosity": established_numerosity(parameters.population_size, size or 1),
    }


def new_measures(targets: dict[str, Any], record_every: int, sequential: bool) -> Measures:
    return Measures(
        **targets,
        record_every=int(record_every),
        tally=new_record(TALLY, solved_at=NONE, mastered_at=NONE, next_grid=10, missing=1),
        recent=np.zeros(MAZE_WINDOW if sequential else WINDOW),
        curves=np.zeros((_CURVE_ROWS, len(CURVES))),
        held=np.zeros((len(targets["actions"]), 2), np.int32),
        paths=np.zeros((targets["edges"][:, 1].max(initial=0) + 1, 2), np.int32),
    )
