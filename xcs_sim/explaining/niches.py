"""The niches whose support is followed: the optimal rules or, failing those, classes or states."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.explaining.probe import Flags, Indexes, Probe, described
from xcs_theory.errors import LimitError
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import AliasedMazeError
from xcs_theory.rulesets.solve import solve
from xcs_theory.rulesets.ties import Ties

# Past this many rules in all the tied optima together, one optimum stands for them.
_MOST_TIED_RULES = 2048
_MOST_FOLLOWED = 4096
_PAIRS_AT_ONCE = 2**24


@dataclass(frozen=True, eq=False)
class Niches:
    """Each niche is an action and some of the probe's rows, which `members` (niches, rows) marks.

    Where optima tie, the rules of all of them are followed, and `of_one_optimum` picks afterwards.
    """

    probe: Probe
    kind: Literal["optimal rule", "class", "state"]
    conditions: tuple[str, ...]
    actions: Indexes
    members: csr_array
    ties: Ties | None = None
    # The size of the optimal rule set, followed or not. Unless `proved`, it is an upper bound.
    count: int | None = None
    proved: bool = False

    @classmethod
    def of(cls, probe: Probe, ties: Ties | None) -> "Niches":
        space, process = probe.problem.space, probe.problem.transitions
        if ties:
            if len(ties.rules) > _MOST_TIED_RULES:
                ties = Ties.single(ties.closest([0] * len(ties.rules)))
            conditions = tuple(rule.condition for rule in ties.rules)
            matches = space.matcher(conditions)
            parts = np.array_split(
                probe.inputs, 1 + len(conditions) * len(probe.inputs) // _PAIRS_AT_ONCE
            )
            members = csr_array(np.concatenate([matches(part) for part in parts]).T).astype(float)
            actions = np.array([rule.action for rule in ties.rules])
            return cls(probe, "optimal rule", conditions, actions, members, ties)
        if process and probe.states is not None:
            conditions = tuple(process.spelled[state] for state in probe.states)
            members = csr_array(np.eye(len(conditions)))
            return cls(probe, "state", conditions, probe.best.argmax(axis=1), members)
        actions = np.flatnonzero(probe.best.any(axis=0))
        members = csr_array(probe.best.T[actions].astype(float))
        return cls(probe, "class", (space.anything,) * len(actions), actions, members)

    @cached_property
    def sizes(self) -> Floats:
        """How many of the probe's rows each niche has. In a sample, it may have none."""
        return np.asarray(self.members.sum(axis=1))

    @property
    def noun(self) -> str:
        """What the niches are, in the plural."""
        if self.kind == "optimal rule":
            return "optimal rules" if self.proved else "rules of the smallest set that was found"
        return {"class": "classes", "state": "states"}[self.kind]

    @property
    def unit(self) -> str:
        """What one of them is called. A class is no niche to the learner, as it holds many."""
        return "niche" if self.kind == "optimal rule" else self.kind

    @cached_property
    def _cells(self) -> tuple[Indexes, Indexes]:
        niche, row = self.members.nonzero()
        return niche.astype(np.intp), row.astype(np.intp)

    def mean_of(self, amounts: Floats) -> Floats:
        """For each niche, the mean over its rows of `amounts` (rows, actions) at its action."""
        niche, row = self._cells
        totals = np.bincount(niche, amounts[row, self.actions[niche]], len(self.actions))
        return np.asarray(totals / self.sizes.clip(1))

    def containing(self, inputs: NDArray[Any]) -> Flags:
        """Shape (inputs, niches): whether each input lies in each niche."""
        if self.kind == "class":
            return self.probe.best_of(inputs)[:, self.actions]
        return self._matcher(inputs)

    @cached_property
    def _matcher(self) -> Callable[[NDArray[Any]], Flags]:
        return self.probe.problem.space.matcher(self.conditions)

    def of_one_optimum(self, merits: Floats) -> Indexes:
        """The niches, of those that have rows, of the optimum with the greatest total of merits."""
        if not self.ties:
            return np.arange(len(self.actions))
        chosen = set(self.ties.closest(merits.tolist()))
        once = {rule: place for place, rule in enumerate(self.ties.rules) if rule in chosen}
        places = np.array(list(once.values()))
        return np.asarray(places[self.sizes[places] > 0])

    def name(self, niche: int) -> str:
        probe, action = self.probe, self.probe.class_name(int(self.actions[niche]))
        if self.kind == "class":
            return f"class {action}"
        if self.kind == "state":
            return f"{probe.row_name(niche)} : {action}"
        # Beside a named class, a rule that predicts the low payoff would read as a false rule.
        denied = "not " * bool(probe.problem.classes and self._is_wrong[niche])
        return f"{described(probe.problem, self.conditions[niche])} : {denied}{action}"

    @cached_property
    def _is_wrong(self) -> Flags:
        """For each niche, whether it has rows, and its action is the best on none of them."""
        return np.asarray((self.sizes > 0) & (self.mean_of(self.probe.best.astype(float)) == 0))


def niches_of(experiment: Experiment, probe: Probe) -> Niches:
    """By the rule set that the experiment measures %[O] against, if it has one of a usable size."""
    e, count = experiment, None
    if e.against:
        with suppress(LimitError, AliasedMazeError):
            found = solve(
                e.problem, e.against, tolerance=e.tolerance, time_limit=e.time_limit, patient=False
            )
            count = found.size or None
            if 0 < found.size <= _MOST_FOLLOWED:
                niches = Niches.of(probe, found.ties or Ties.single(found.rules))
                return replace(niches, count=count, proved=found.proved)
    if count is None and (diagram := e.problem.diagram):
        count = _paths(diagram) * e.parameters.algorithm.rules_per_input(e.problem)
    return replace(Niches.of(probe, None), count=count)


def _paths(diagram: Diagram) -> int:
    """Each path is an accurate condition, so their number bounds that of the niches."""
    paths = [1] * len(diagram.payoffs)
    for _, if_zero, if_one in diagram.nodes[len(paths) :].tolist():
        paths.append(paths[if_zero] + paths[if_one])
    return paths[-1]
