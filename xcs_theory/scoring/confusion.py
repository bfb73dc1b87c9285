"""Which classes are answered as which."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.display.document import Block, Grid, Result, Text
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.scoring.vote import Questions

# A wider matrix does not fit a screen, and is shown as each class's recall.
_MOST_COLUMNS = 16


def confusion_counts(chosen: NDArray[np.bool_], questions: Questions) -> Floats:
    """Shape (actions + 1, actions): the weight of each true class that gets each answer. The last
    row is for classes that the problem lacks. A tie is shared among its actions, and a right
    answer is on the diagonal even where several are right."""
    answers = chosen / chosen.sum(axis=1, keepdims=True) * questions.weights[:, None]
    right = questions.right
    classes = np.column_stack([right, ~right.any(axis=1)])
    counts = (classes / classes.sum(axis=1, keepdims=True)).T @ (answers * ~right)
    np.fill_diagonal(counts[:-1], (answers * right).sum(axis=0))
    return np.asarray(counts)


@dataclass(frozen=True, eq=False, repr=False)
class Confusion(Result):
    """`counts[true, answered]` is a number of rows, or their weight. Its last row is for test rows
    of a class that the problem lacks. `on` says which rows were counted."""

    problem: Problem
    counts: Floats
    on: str

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean, over the classes that occur, of the share that is answered rightly."""
        return balanced_accuracy(self.counts)

    @property
    def classes(self) -> list[str]:
        return list(self.problem.classes or map(str, range(self.problem.actions)))

    def records(self) -> list[dict[str, Any]]:
        """A row a true class."""
        names, hits = [*self.classes, "(another)"], [*self.counts.diagonal().tolist(), 0]
        return [
            {"true class": name}
            | {f"as {answer}": count for answer, count in zip(self.classes, row, strict=True)}
            | {"recall": hit / sum(row)}
            for name, row, hit in zip(names, self.counts.tolist(), hits, strict=True)
            if any(row)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "on": self.on,
            "classes": self.classes,
            "counts": self.counts[: len(self.classes) + self.counts[-1].any()].tolist(),
            "accuracy": self.accuracy,
            "balanced_accuracy": self.balanced_accuracy,
        }

    def blocks(self) -> Iterator[Block]:
        # A file may declare classes that no row has and no answer gives.
        shown = np.flatnonzero(self.counts.any(axis=0) | self.counts[:-1].any(axis=1)).tolist()
        columns = [f"as {self.classes[at]}" for at in shown] * (len(shown) <= _MOST_COLUMNS)
        rows = [
            [row["true class"], *(round(row[name], 1) for name in columns), round(row["recall"], 3)]
            for row in self.records()
        ]
        yield Text("heading", f"Confusion matrix, on {self.on}")
        yield Grid(("true class", *columns, "recall"), rows, "numbers")
        yield Text(
            "paragraph",
            "A row is a true class, and a column is the answer given. Recall is the share of a "
            f"class that is answered correctly. Accuracy is {self.accuracy:.4g}, and balanced "
            f"accuracy (the mean recall) is {self.balanced_accuracy:.4g}.",
        )

    def __repr__(self) -> str:
        return f"Confusion({self.problem.name!r}, on {self.on})"


def balanced_accuracy(counts: Floats) -> float:
    totals = counts.sum(axis=1)
    return float((np.append(counts.diagonal(), 0)[totals > 0] / totals[totals > 0]).mean())
