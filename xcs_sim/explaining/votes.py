"""One population on the probe: what it answers, and which kinds of rule decide the answers."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from xcs_sim.explaining.niches import Niches
from xcs_sim.explaining.probe import Flags, Indexes, Probe, described
from xcs_sim.kernel.state import NEGLIGIBLE, RULE, UNADVOCATED
from xcs_sim.learners.parameters import Parameters
from xcs_sim.runs.inference import chance_right
from xcs_sim.runs.results import CLASSIFIER_FIELDS, RunResult
from xcs_sim.runs.running import Run
from xcs_theory.problems.inputs import SAME_BOX
from xcs_theory.problems.table import Floats

_PAIRS_AT_ONCE = 2**24


class WrongRule(NamedTuple):
    """An overgeneral rule that helps to decide wrong answers, such as that on the input `example`.

    `blame` is its share of the votes behind all the wrong answers. An `estimated_error` is None if
    the learner gives none. Under UCS, an error is 1 - accuracy.
    """

    condition: str
    action: str
    numerosity: int
    true_error: float
    estimated_error: float | None
    passes_for_accurate: bool
    blame: float
    example: str


class Votes:
    """`rules` has the kernel's fields. Under `by_prediction` an action's score is its prediction,
    and otherwise the sum of its rules' fitness. Each of `rule` matches the `row` beside it."""

    def __init__(
        self,
        probe: Probe,
        parameters: Parameters,
        rules: NDArray[np.void],
        matches: Callable[[NDArray[Any]], Flags],
        by_prediction: bool,
    ) -> None:
        self.probe, self.parameters, self.rules = probe, parameters, rules
        self.by_prediction = by_prediction
        step, found = max(1, _PAIRS_AT_ONCE // max(len(rules), 1)), []
        for start in range(0, len(probe.inputs), step):
            found.append(np.flatnonzero(matches(probe.inputs[start : start + step])))
            found[-1] += start * len(rules)
        self.row, self.rule = np.divmod(np.concatenate(found), max(len(rules), 1))
        self.action = rules["action"][self.rule]

    @classmethod
    def of_run(cls, probe: Probe, run: Run) -> "Votes":
        """Writing boxes as text is slow, so their rules get no `condition`."""
        slots, parameters = run.slots, run.setup.parameters
        rules = np.asarray(run.pop.rules[slots]) if probe.problem.space.ordered else run.rules()
        return cls(
            probe, parameters, rules, run.pop.conditions.matcher(slots), not probe.supervised
        )

    @classmethod
    def of_result(cls, probe: Probe, parameters: Parameters, result: RunResult) -> "Votes":
        """An outside learner's final rules. An error that it does not give is NaN."""
        given = result.classifiers
        assert given is not None
        fields = [(name, RULE[name]) for name in CLASSIFIER_FIELDS]
        rules = np.zeros(len(given), [("condition", given.dtype["condition"]), *fields])
        rules["error"] = np.nan
        for name in given.dtype.names or ():
            rules[name] = given[name]
        matches = probe.problem.space.matcher(rules["condition"].astype(str).tolist())
        return cls(probe, parameters, rules, matches, "prediction" not in (result.not_given or ()))

    def total(self, amounts: Floats | Flags) -> Floats:
        """Shape (rows, actions): the sum of `amounts`, which has an entry for each match."""
        shape = self.probe.best.shape
        cells = self.row * shape[1] + self.action
        return np.bincount(cells, amounts, shape[0] * shape[1]).reshape(shape).astype(float)

    @cached_property
    def _fitness(self) -> Floats:
        return np.asarray(self.rules["fitness"][self.rule])

    @cached_property
    def _total_fitness(self) -> Floats:
        return self.total(self._fitness)

    @cached_property
    def scores(self) -> Floats:
        fitness = self._total_fitness
        if not self.by_prediction:
            return fitness
        sums = self.total(self._fitness * self.rules["prediction"][self.rule])
        return np.where(fitness > 0, sums / fitness.clip(1e-300), UNADVOCATED)

    @cached_property
    def right(self) -> Floats:
        """For each row, the chance that it is answered rightly."""
        return chance_right(self.scores, self.probe.best)

    def by_class(self) -> Floats:
        """For each class, the share of its inputs that is answered rightly; NaN if it has none."""
        weights = self.probe.best * self.probe.weights[:, None]
        with np.errstate(invalid="ignore"):
            return np.asarray(self.right @ weights / weights.sum(axis=0))

    @cached_property
    def accurate(self) -> Flags:
        """For each match, whether the rule is truly accurate, and right about this row."""
        means, spreads = self.probe.means_and_spreads(self.rules, self.row, self.rule)
        off = abs(means[self.rule] - self.probe.payoffs[self.row, self.action])
        slack = self.probe.slack
        return np.asarray((off <= slack) & (spreads[self.rule] <= 2 * slack))

    @cached_property
    def useful(self) -> Flags:
        """For each match, whether the rule is `accurate` for an action that the learner needs."""
        return np.asarray(self.accurate & self.probe.needed[self.row, self.action])

    @cached_property
    def experienced(self) -> Flags:
        """For each rule. Its experience must allow it to subsume."""
        return np.asarray(self.rules["experience"] > self.parameters.theta_sub)

    @cached_property
    def judged_accurate(self) -> Flags:
        """For each rule, whether it is experienced and its own estimate calls it accurate."""
        tolerance = self.parameters.tolerance(self.probe.problem)
        return np.asarray(self.experienced & (self.rules["error"] < tolerance))

    @cached_property
    def support(self) -> Floats:
        """Shape (rows, actions): the numerosity of the accurate rules that match."""
        return self.total(self.useful * self.rules["numerosity"][self.rule])

    def holds(self, niches: Niches) -> Flags:
        """For each niche, whether one accurate rule matches all of it, or nearly all of a box."""
        row, rule = self.row[self.useful], self.rule[self.useful]
        shape = len(self.probe.inputs), len(self.rules)
        shared = (niches.members @ csr_array((np.ones(len(row)), (row, rule)), shape)).tocoo()
        least = (SAME_BOX if self.probe.problem.space.ordered else 1) * niches.sizes[shared.row]
        enough = (shared.data >= least) & (
            self.rules["action"][shared.col] == niches.actions[shared.row]
        )
        return np.bincount(shared.row[enough], minlength=len(niches.actions)) > 0

    @cached_property
    def wrong_rows(self) -> Indexes:
        return np.flatnonzero(self.right < 1)

    @cached_property
    def deciding(self) -> Flags:
        """Shape (rows, actions): on each wrong row, the best-scored wrong and right actions."""
        best, deciding = self.probe.best[self.wrong_rows], np.zeros_like(self.probe.best)
        for side in (best, ~best):
            actions = np.where(side, self.scores[self.wrong_rows], -np.inf).argmax(axis=1)
            deciding[self.wrong_rows, actions] = True
        return deciding

    @cached_property
    def blame(self) -> Floats:
        """For each match, the share of a wrong answer that an overgeneral rule accounts for.

        A prediction misleads if it is too high for a wrong action or too low for the right one, so
        both count. A plain vote misleads only if it is for the wrong action.
        """
        cell = self.row, self.action
        misleads = self.deciding[cell] & ~self.accurate
        if not self.by_prediction:
            misleads = self.deciding[cell] & ~self.probe.best[cell]
        return np.asarray(misleads * self._fitness / self._total_fitness[cell].clip(1e-300))

    def on_wrong_rows(self, amounts: Floats | Flags) -> float:
        """The mean over the wrong rows of the greater of `amounts` at the two deciding actions."""
        greater = (amounts * self.deciding)[self.wrong_rows].max(axis=1)
        return float(greater.mean()) if len(greater) else np.nan

    def wrong_rules(self, conditions: NDArray[np.bytes_], most: int) -> list[WrongRule]:
        """The rules with the most blame. `conditions` has the text of each of `rules`."""
        probe, totals = self.probe, np.bincount(self.rule, self.blame, len(self.rules))
        found = []
        for place in np.argsort(-totals, kind="stable")[: min(most, np.count_nonzero(totals))]:
            rule, condition = self.rules[place], conditions[place].decode()
            error = float(rule["error"])
            example = self.row[np.argmax(self.blame * (self.rule == place))]
            found.append(
                WrongRule(
                    described(probe.problem, condition),
                    probe.class_name(int(rule["action"])),
                    int(rule["numerosity"]),
                    probe.true_error(condition, int(rule["action"])),
                    None if np.isnan(error) else error * (error > NEGLIGIBLE),
                    bool(self.judged_accurate[place]),
                    float(totals[place] / totals.sum()),
                    probe.row_name(int(example)),
                )
            )
        return found
