"""The final populations' predictions against the true Q-values, state by state."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.experiments.batch import Results
from xcs_sim.runs.inference import predictions
from xcs_theory.difficulty.sequential import Difficulty
from xcs_theory.display import cell, counted
from xcs_theory.problems.table import Floats

STATE_HEADER = ("state", "input", "chain", "true value", "predicted value", "Q error", "right")


@dataclass(frozen=True, eq=False)
class States:
    """Each array has a row a run and a column a state. `values` holds the best prediction and
    `errors` the mean absolute error over the actions. A state is `right` if the best-predicted
    actions are optimal or, where outcomes are by chance, lose less than a prediction wanders."""

    measures: Difficulty
    values: Floats
    errors: Floats
    right: NDArray[np.bool_]

    @classmethod
    def of(cls, results: Results, measures: Difficulty) -> "States":
        process, rate = measures.process, results.experiment.parameters.beta_p
        losses = process.q_values.max(axis=1, keepdims=True) - process.q_values
        is_good = process.best | (losses < wander(measures, rate)[:, None])
        runs = []
        for run in results.runs:
            assert run.classifiers is not None
            shown = process.shown
            predicted = predictions(shown.space, run.classifiers, shown.inputs, process.actions)
            predicted = predicted[process.input_numbers]
            best = predicted.max(axis=1)
            right = (is_good | (predicted < best[:, None])).all(axis=1)
            runs.append((best, np.abs(predicted - process.q_values).mean(axis=1), right))
        return cls(measures, *map(np.array, zip(*runs, strict=True)))

    @property
    def true_values(self) -> Floats:
        return np.asarray(self.measures.process.q_values.max(axis=1))

    @property
    def breaks(self) -> list[int | None]:
        """For each run, the state nearest a reward that is not right, or None if all are."""
        chains = self.measures.chains
        order = np.argsort(np.where(chains, chains, chains.max() + 1), kind="stable")
        return [None if right.all() else int(order[right[order].argmin()]) for right in self.right]

    def rows(self) -> list[tuple[object, ...]]:
        """The means over runs, under STATE_HEADER."""
        process = self.measures.process
        means = (part.mean(axis=0).tolist() for part in (self.values, self.errors, self.right))
        chains = (steps or None for steps in self.measures.chains.tolist())
        places = map(process.place, range(process.states))
        columns = places, process.spelled, chains, self.true_values.tolist(), *means
        return list(zip(*columns, strict=True))

    def to_dict(self) -> dict[str, Any]:
        keys, place = [name.lower().replace(" ", "_") for name in STATE_HEADER], self._place
        return {
            "states": [dict(zip(keys, row, strict=True)) for row in self.rows()],
            "breaks": list(map(place, self.breaks)),
        }

    def _place(self, state: int | None) -> str | None:
        return None if state is None else self.measures.process.place(state)

    def where_it_breaks(self) -> str:
        measures, runs = self.measures, len(self.right)
        broken = [state for state in self.breaks if state is not None]
        if not broken:
            return (
                f"The final population chooses an optimal action in every state, in {runs} of "
                f"{counted(runs, 'run')}."
            )
        ((state, count),) = Counter(broken).most_common(1)
        steps, gap = measures.chains[state], float(measures.action_gaps[state])
        if any(state in group for group in measures.process.aliased):
            cause = "That state is aliased: another state gives the same input."
        else:
            cause = (
                f"There the best action's value exceeds the next best by {cell(gap)}, while "
                f"epsilon_0 is {cell(measures.epsilon_0)}. An explore episode visits that state "
                f"{measures.visits[state].sum():.2g} times on average."
            )
        distance = (
            f"{counted(steps, 'step')} from a reward"
            if steps
            else "from which the optimal policy reaches no reward"
        )
        return (
            f"The final population chooses a wrong action in some state in {len(broken)} of "
            f"{counted(runs, 'run')}. Counting outwards from the reward, the first such state is "
            f"most often {self._place(state)} (in {counted(count, 'run')}), {distance}. {cause}"
        )


def wander(measures: Difficulty, rate: float) -> Floats:
    """How far each state's predicted value strays by chance alone, at a learning rate."""
    return np.asarray((measures.errors * measures.process.best).max(axis=1) * math.sqrt(rate / 2))
