"""An ordered list of rules with a default."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.atomic import write_file
from xcs_theory.display import guarded
from xcs_theory.display.document import Block, Grid, Result, Text
from xcs_theory.formats.decision_lists import condition_columns, read_decision_list
from xcs_theory.formats.files import naming, read_text
from xcs_theory.formats.named import records
from xcs_theory.formats.unlabelled import Unlabelled, read_unlabelled
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.scoring.vote import Questions, accuracy, in_blocks, is_drawn

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ListedRule:
    """`rows` counts the training rows that this rule decides, and `precision` is the share of
    them that it answers rightly, or None if there are none."""

    condition: str
    action: int
    rows: int
    precision: float | None


@dataclass(frozen=True, repr=False)
class DecisionList(Result):
    """The first of the `rules` that matches an input decides its class. The last is the default,
    which matches every input, and counts in `len`. `accuracy` is on the problem's own rows."""

    problem: Problem
    rules: tuple[ListedRule, ...]
    accuracy: float

    @classmethod
    def of(
        cls, problem: Problem, conditions: Sequence[str], actions: Sequence[int]
    ) -> "DecisionList":
        """These rules, each with its figures on the problem's rows."""
        questions = Questions.observed(problem)
        first, count = deciding(problem, conditions, questions.inputs), len(conditions)
        right = questions.right[np.arange(len(first)), np.array(actions)[first]]
        rows, totals, hits = (
            np.bincount(first, weights, count).tolist()
            for weights in (None, questions.weights, questions.weights * right)
        )
        precisions = [hit / all_ if all_ else None for hit, all_ in zip(hits, totals, strict=True)]
        rules = tuple(map(ListedRule, conditions, map(int, actions), rows, precisions))
        return cls(problem, rules, sum(hits) / sum(totals))

    @classmethod
    def read(cls, problem: Problem | str, path: str | os.PathLike[str]) -> "DecisionList":
        """The list that `save` wrote, as it may have been edited. Its figures are counted anew."""
        problem = load_problem(problem)
        with naming(path):
            return cls.of(problem, *read_decision_list(read_text(Path(path)), problem))

    def to_csv(self) -> str:
        """A line a rule, and a column for each attribute that is used."""
        columns = condition_columns(self.problem.space, self.conditions)
        figures = [(self._class(rule), rule.rows, _rounded(rule.precision)) for rule in self.rules]
        lines = [(*cells, *own) for *cells, own in zip(*columns.values(), figures, strict=True)]
        text, header = io.StringIO(), (*columns, "then", "rows", "precision")
        csv.writer(text, lineterminator="\n").writerows(map(guarded, r) for r in (header, *lines))
        return text.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_csv` to a file."""
        write_file(Path(path), self.to_csv().encode())

    def under(self, problem: Problem) -> "DecisionList":
        """The same rules on another problem's rows. Attributes and classes are matched by name."""
        return self.of(problem, *read_decision_list(self.to_csv(), problem))

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def conditions(self) -> list[str]:
        return [rule.condition for rule in self.rules]

    @property
    def actions(self) -> NDArray[np.intp]:
        return np.array([rule.action for rule in self.rules])

    def deciding(self, inputs: NDArray[Any]) -> NDArray[np.intp]:
        """Each input's place in `rules`. The inputs are rows as the problem holds them."""
        return deciding(self.problem, self.conditions, inputs)

    def chosen(self, inputs: NDArray[Any]) -> NDArray[np.bool_]:
        """Shape (inputs, actions): the one action that the list gives for each input."""
        answers = self.actions[self.deciding(inputs)]
        return np.asarray(answers[:, None] == np.arange(self.problem.actions))

    def predict(self, rows: Any) -> "pd.DataFrame":
        """For each row of a file, a DataFrame or an array: its `class`, and the number from 1 and
        the condition (`if`) of the `rule` that decided it. Columns that are neither attributes
        nor the class, such as an ID, are kept."""
        import pandas as pd

        return pd.DataFrame(self.predictions(read_unlabelled(rows, self.problem)))

    def predictions(self, rows: Unlabelled) -> list[dict[str, Any]]:
        own = [{"class": r["then"], "rule": r["rule"], "if": r["if"]} for r in self.records()]
        return rows.records([own[at] for at in self.deciding(rows.inputs).tolist()])

    def test_accuracy(self, test: Any) -> float:
        """On the labelled rows of a file, a DataFrame or `(X, y)`."""
        questions = Questions.of_test(test, self.problem)
        return accuracy(self.chosen(questions.inputs), questions)

    def _class(self, rule: ListedRule) -> str | int:
        return self.problem.classes[rule.action] if self.problem.classes else rule.action

    def records(self) -> list[dict[str, Any]]:
        """A row a rule, numbered from 1."""
        described = [*map(self.problem.space.describe, self.conditions[:-1]), "otherwise"]
        return [
            {"rule": number, "if": text, "then": self._class(rule)}
            | {"rows": rule.rows, "precision": rule.precision}
            for number, (text, rule) in enumerate(zip(described, self.rules, strict=True), 1)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"accuracy": self.accuracy, "rules": records(self.problem, self.rules)}

    def blocks(self) -> Iterator[Block]:
        yield Grid.of([row | {"precision": _rounded(row["precision"])} for row in self.records()])
        rows = "random inputs" if is_drawn(self.problem) else "training rows"
        yield Text(
            "paragraph",
            f"The first rule that matches decides. The list is right on {self.accuracy:.1%} of "
            f"the {sum(rule.rows for rule in self.rules):,} {rows}. The column 'rows' counts "
            "those that a rule decides, and 'precision' is the share of them that it gets right.",
        )
        if any("!= ?" in row["if"] for row in self.records()):
            yield Text("aside", "'!= ?' means that the value is not missing.")

    def __repr__(self) -> str:
        return f"DecisionList({self.problem.name!r}, {len(self)} rules)"


def deciding(problem: Problem, conditions: Sequence[str], inputs: NDArray[Any]) -> NDArray[np.intp]:
    matches = problem.space.matcher(conditions)
    firsts = [matches(block).argmax(axis=1) for block in in_blocks(inputs, len(conditions))]
    return np.concatenate([np.zeros(0, np.intp), *firsts])


def _rounded(precision: float | None) -> float | None:
    return None if precision is None else round(precision, 3)
