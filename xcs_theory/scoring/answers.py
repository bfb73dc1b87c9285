"""What a population or a decision list answers on rows that it has not learned from."""

from typing import Any

from xcs_theory.formats.unlabelled import Unlabelled
from xcs_theory.problems.problem import Problem
from xcs_theory.scoring.confusion import Confusion, confusion_counts
from xcs_theory.scoring.decision_list import DecisionList
from xcs_theory.scoring.readings import Classifier, Population
from xcs_theory.scoring.vote import Questions, Vote


def answers_of(
    problem: Problem,
    given: Population | DecisionList,
    listed: DecisionList | None,
    test: Questions | None,
    unlabelled: Unlabelled | None,
) -> dict[str, Any]:
    """Fields of a Score. `listed` is the list that was given, or was made from the population."""
    fields: dict[str, Any] = {}

    def tested(answering: Vote | DecisionList, test: Questions) -> Confusion:
        counts = confusion_counts(answering.chosen(test.inputs), test)
        return Confusion(problem, counts, "the test rows")

    if test:
        fields["test"] = tested(
            _vote(problem, given) if isinstance(given, Population) else given, test
        )
        fields["compact_test"] = listed and tested(listed, test)
    if unlabelled is not None and listed:
        fields["predictions"] = tuple(listed.predictions(unlabelled))
    elif unlabelled is not None and isinstance(given, Population):
        fields["predictions"] = tuple(_predictions(problem, given, unlabelled))
    return fields


def _vote(problem: Problem, population: Population) -> Vote:
    return Vote(problem, population.classifiers, population.format)


def _predictions(
    problem: Problem, population: Population, rows: Unlabelled
) -> list[dict[str, Any]]:
    """The deciding rule is the one that does most for the winning class. A tie has no class."""
    vote, inputs = _vote(problem, population), rows.inputs
    chosen = vote.chosen(inputs)
    actions, classes = chosen.argmax(axis=1), problem.classes or range(problem.actions)
    places, tied = vote.strongest(inputs, actions).tolist(), (chosen.sum(axis=1) > 1).tolist()
    records = []
    for action, place, tie in zip(actions.tolist(), places, tied, strict=True):
        record = {"class": None if tie else classes[action], "rule": None, "if": None}
        if place >= 0 and not tie:
            record |= {"rule": place + 1, "if": _described(problem, population.classifiers[place])}
        records.append(record)
    return rows.records(records)


def _described(problem: Problem, rule: Classifier) -> str:
    space = problem.space
    return space.describe(
        problem.inputs.box_space.rounded(rule.condition) if space.ordered else rule.condition
    )
