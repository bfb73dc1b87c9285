"""A run's final population as a short decision list."""

import numpy as np
from numpy.typing import NDArray

from xcs_theory.problems.problem import Problem
from xcs_theory.scoring.compaction import Compaction, compaction
from xcs_theory.scoring.readings import Classifier


def as_rules(classifiers: NDArray[np.void]) -> list[Classifier]:
    """`RunResult.classifiers` as the theory scores them. UCS's rules have no prediction."""
    names, absent = classifiers.dtype.names or (), [None] * len(classifiers)
    columns = (classifiers[f].tolist() if f in names else absent for f in Classifier._fields[1:])
    return list(map(Classifier, classifiers["condition"].astype(str).tolist(), *columns))


def compacted(problem: Problem, classifiers: NDArray[np.void]) -> Compaction:
    """`problem` holds the rows that the classifiers were learned on."""
    return compaction(problem, as_rules(classifiers))
