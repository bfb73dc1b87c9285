"""Whether k boxes suffice, by a SAT solver.

Each box has a variable for each side and score, which says that rows from that score on are shut
out. Each needed row is in some box, and each row that a box may not hold is shut out on some side.
A row is added only once an answer gets it wrong. If the rows so far have no answer, neither do all.
"""

from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, count

import numpy as np

from xcs_theory.rulesets.boxes.sides import Task
from xcs_theory.rulesets.candidates.sets import Indices
from xcs_theory.rulesets.effort import Deadline

# CaDiCaL cannot be interrupted, so the clock and Ctrl-C are looked at after so many conflicts.
_CONFLICTS_A_CALL, _LEAST_COST = 1000, 50
_ROWS_A_FAULT = 2


class Question:
    """Are `size` boxes enough? No two of the `witnesses` can share a box. The rows of `start` are
    added at once, as an earlier question needed them.

    The `answer` is None while it is open, and then the rows of each box, or no boxes at all.
    """

    def __init__(self, task: Task, size: int, witnesses: list[int], start: list[int]) -> None:
        from pysat.solvers import Cadical195

        self._task, self.size, self._solver = task, size, Cadical195()
        self._numbers, self._random = count(1), np.random.default_rng(0)
        self._scores: list[list[int]] = [[] for _ in task.scores.T]
        self._shuts: dict[tuple[int, int], list[int]] = {}
        self._holds: dict[int, list[int]] = {}
        self._labels = [self._variables() for _ in task.allowed.T]
        self._in_use: list[int] = []
        witnesses = witnesses or [int(task.needed.argmax())]
        self._fixed = len(witnesses)
        self.rows: list[int] = []
        self.answer: list[Indices] | None = None
        self._solver.append_formula(zip(*self._labels, strict=True))
        for row in dict.fromkeys([*witnesses, *start]):
            self._add(row)
        for box, row in enumerate(witnesses):
            self._solver.add_clause([self._holds[row][box]])

    def _variables(self) -> list[int]:
        """A new variable for each box."""
        return [next(self._numbers) for _ in range(self.size)]

    def _implies(self, causes: list[int], effects: list[int]) -> None:
        self._solver.append_formula([-a, b] for a, b in zip(causes, effects, strict=True))

    def _shut(self, side: int, score: int) -> list[int]:
        if (side, score) not in self._shuts:
            own = self._shuts[side, score] = self._variables()
            scores = self._scores[side]
            scores.insert(at := bisect_left(scores, score), score)
            if at:
                self._implies(self._shuts[side, scores[at - 1]], own)
            if at + 1 < len(scores):
                self._implies(own, self._shuts[side, scores[at + 1]])
        return self._shuts[side, score]

    def _add(self, row: int) -> None:
        task, add = self._task, self._solver.add_clause
        self.rows.append(row)
        shuts = [self._shut(*pair) for pair in enumerate(task.scores[row].tolist()) if pair[1]]
        outside = [[shut[box] for shut in shuts] for box in range(self.size)]
        for label in np.flatnonzero(~task.allowed[row]).tolist():
            for box in range(self.size):
                add([-self._labels[label][box], *outside[box]])
        if not task.needed[row]:
            return
        holds = self._holds[row] = self._variables()
        add(holds)
        for shut in shuts:
            self._implies(holds, [-variable for variable in shut])
        if not task.overlap:
            for box in range(self.size):
                add([holds[box], *outside[box]])
            self._solver.append_formula([-a, -b] for a, b in combinations(holds, 2))
        self._order_boxes(holds)

    def _order_boxes(self, holds: list[int]) -> None:
        """Boxes without a witness are alike, so each is used only after the one before it."""
        earlier, self._in_use = self._in_use, self._variables()
        for box in range(self._fixed, self.size):
            self._solver.add_clause([-self._in_use[box], holds[box], *earlier[box : box + 1]])
            if box > self._fixed:
                self._solver.add_clause([-holds[box], *earlier[box - 1 : box]])

    def work(self, conflicts: float, deadline: Deadline) -> None:
        # On the main thread, PySAT would take Ctrl-C itself and leave the solver broken.
        with ThreadPoolExecutor(1) as thread:
            while conflicts > 0 and self.answer is None and not deadline.passed():
                self._solver.conf_budget(_CONFLICTS_A_CALL)
                conflicts += self._solver.accum_stats()["conflicts"]
                satisfiable = thread.submit(self._solver.solve_limited).result()
                conflicts -= self._solver.accum_stats()["conflicts"] + _LEAST_COST
                if satisfiable:
                    self._check(self._solver.get_model())
                elif satisfiable is not None:
                    self.answer = []

    def _check(self, model: list[int]) -> None:
        """Take the tightest boxes around the model's rows as the answer, or add rows they fail."""
        task, rows = self._task, np.array(list(self._holds))
        holds = np.array(model)[np.array(list(self._holds.values())) - 1] > 0
        boxes, faults, depth = [], [], np.zeros(len(task.rows), dtype=np.intp)
        for box in np.flatnonzero(holds.any(axis=0)).tolist():
            inside = task.around(rows[holds[:, box]])
            boxes.append(inside)
            depth[inside] += 1
            if not task.is_valid(inside):
                label = next(at for at, own in enumerate(self._labels) if model[own[box] - 1] > 0)
                faults.append(inside[~task.allowed[inside, label]])
        faults.append(np.flatnonzero(task.needed & (depth == 0)))
        if not task.overlap:
            faults.append(np.flatnonzero(depth > 1))
        chosen = np.concatenate([self._random.permutation(f)[:_ROWS_A_FAULT] for f in faults])
        for row in dict.fromkeys(chosen.tolist()):
            self._add(row)
        if not len(chosen):
            self.answer = boxes
