"""What the writers share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import LimitError
from xcs_theory.formats.files import MAX_BYTES
from xcs_theory.problems.problem import Problem, Rewards
from xcs_theory.problems.table import Floats, Table


class Classes(NamedTuple):
    outputs: NDArray[np.intp]
    rewards: Rewards


def classes_of(payoffs: Floats) -> Classes | None:
    """Each row's right action, if there is one, it always pays alike, and so do the wrong ones."""
    right, wrong = float(payoffs.max()), float(payoffs.min())
    best = payoffs == right
    if right == wrong or (best.sum(axis=1) != 1).any() or not (best | (payoffs == wrong)).all():
        return None
    return Classes(best.argmax(axis=1), (right, wrong))


def table_of(problem: Problem) -> Table:
    if problem.regions:
        raise LimitError(
            "real inputs cannot be listed; export the rule set (--rules optimal), or use "
            "--format json"
        )
    try:
        return problem.table
    except LimitError:
        raise LimitError(
            f"a table of its 2^{problem.length} inputs is too large to write; "
            "export its rule set (--rules optimal) or use --format json"
        ) from None


def require_readable(size: int) -> None:
    """Nothing is written that could not be read back."""
    if size > MAX_BYTES:
        raise LimitError(
            f"the file would be past the limit of {MAX_BYTES >> 20} MiB; "
            "export the rule set (--rules optimal) or a smaller problem"
        )
