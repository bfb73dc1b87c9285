"""What a run's final populations answer, what their rules use, and their compact lists."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_sim.runs.compacting import compacted
from xcs_sim.runs.inference import Learnt, chance_right, rules_of, scores_of
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.scoring.confusion import balanced_accuracy, confusion_counts
from xcs_theory.scoring.vote import Questions

# With more classes, a confusion matrix would be most of what a run stores.
MAX_CONFUSION_CLASSES = 100
_UNRESTRICTED = "#", "(-inf,inf)"


class Split(NamedTuple):
    """The `classifiers` that were learned on `training`, and the `questions` that test them.
    `unseen` marks the questions whose input is not among the training inputs. A weight of 1
    stands for so many `rows`."""

    training: Problem
    classifiers: Learnt
    questions: Questions
    unseen: NDArray[np.bool_]
    rows: int = 1

    def answered(self) -> tuple[Floats, Floats]:
        """The weight answered rightly and the whole weight, of all and then of the `unseen`; and
        the confusion matrix. A tie counts by its chance."""
        space, inputs, right, weights = self.questions
        scores = scores_of(space, self.classifiers, inputs, right.shape[1])
        sums = chance_right(scores, right) * weights, weights
        tally = [part[rows].sum() for rows in (slice(None), self.unseen) for part in sums]
        chosen = scores == scores.max(axis=1, keepdims=True)
        return np.array(tally), confusion_counts(chosen, self.questions) * self.rows


def assess(
    problem: Problem, classifiers: Learnt, splits: Iterable[Split] | None, compact: bool
) -> dict[str, Any]:
    """Fields of the RunResult whose final population is `classifiers`. With no `splits`, the
    confusion matrix and the accuracy by size are those of the training rows."""
    tested, rules = splits is not None, rules_of(classifiers)
    if compact and rules is None:
        raise InputError("--compact needs a learner that gives its rules")
    own = compacted(problem, rules) if compact and rules is not None else None
    if splits is None:
        rows = Questions.observed(problem)
        splits = [Split(problem, classifiers, rows, np.zeros(len(rows.inputs), bool))]
    tallies, counts, sizes, curves = [], np.zeros(()), [], []
    for split in splits:
        tally, confused = split.answered()
        tallies.append(tally)
        counts = counts + confused
        if own and (learnt := rules_of(split.classifiers)) is not None:
            lists = own if split.training is problem else compacted(split.training, learnt)
            sizes.append(lists.size)
            curves.append(lists.right_by_size(split.questions))
    right, total, right_unseen, unseen = np.sum(tallies, axis=0).tolist()
    fields: dict[str, Any] = {}
    if rules is not None and len(rules):
        fields["attribute_use"] = attribute_use(problem, rules)
    if problem.actions <= MAX_CONFUSION_CLASSES:
        fields["confusion"] = counts.round(9).tolist()
    if tested:
        fields["test_accuracy"] = right / total
        fields["test_accuracy_unseen"] = right_unseen / unseen if unseen else None
        fields["balanced_accuracy"] = balanced_accuracy(counts)
    if own:
        longest = max(map(len, curves))
        by_size = sum(np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves)
        fields["accuracy_by_size"] = np.minimum(by_size / total, 1).tolist()
        fields["compact_list"] = [(r.condition, r.action) for r in own.decision_list().rules]
        fields["compact_rules"] = float(np.mean(sizes))
        if tested:
            hits = sum(curve[size - 1] for curve, size in zip(curves, sizes, strict=True))
            fields["compact_test_accuracy"] = min(float(hits / total), 1.0)
    return fields


def restricted(problem: Problem, conditions: Iterable[str]) -> NDArray[np.bool_]:
    """Shape (conditions, attributes): whether the condition shuts out some value."""
    words = [text.split() if problem.space.ordered else list(text) for text in conditions]
    return np.isin(np.array(words).reshape(-1, problem.length), _UNRESTRICTED, invert=True)


def attribute_use(problem: Problem, classifiers: NDArray[np.void]) -> list[float]:
    """For each attribute, the share of the micro-classifiers that restrict it."""
    copies = classifiers["numerosity"]
    used = restricted(problem, classifiers["condition"].astype(str).tolist())
    return list((copies @ used / copies.sum()).tolist())
