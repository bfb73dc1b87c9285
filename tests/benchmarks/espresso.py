"""Our covers beside Espresso's (pyeda), in rules for all actions. It takes about three minutes.

We are allowed ten times Espresso's CPU time, or 10 s. A short limit is tried first, and the whole
allowance only if our cover is then the larger.
"""

import time

import numpy as np

from tests.benchmarks import tables
from xcs_theory.analysis import analyze
from xcslab.cli.output import print_table

FIRST_LIMIT = 3


def espresso_size(table):
    """Each class of each action is covered apart, and the rows that are absent are don't-cares."""
    from pyeda.boolalg import espresso
    from pyeda.boolalg.minimization import CONFIG

    espresso.set_config(**CONFIG)
    inputs, sizes, total = list(map(tuple, (table.inputs + 1).tolist())), {}, 0
    for inside in (column == payoff for column in table.payoffs.T for payoff in np.unique(column)):
        if inside.tobytes() not in sizes:
            rows = [(x, (int(flag),)) for x, flag in zip(inputs, inside, strict=True)]
            cover = espresso.espresso(table.length, 1, rows, intype=espresso.FTYPE | espresso.RTYPE)
            sizes[inside.tobytes()] = len(cover)
        total += sizes[inside.tobytes()]
    return total


def row(problem):
    start = time.process_time()
    theirs = espresso_size(problem.table)
    seconds = time.process_time() - start
    for limit in (FIRST_LIMIT, round(max(10 * seconds, 10))):
        found = analyze(problem, rules="cover", time_limit=limit, metrics=False)
        if found.size <= theirs:
            break
    verdict = "met" if found.size <= theirs else "MISSED"
    return problem.name, theirs, f"{seconds:.1f} s", found.size, found.lower_bound, limit, verdict


def main():
    header = ("table", "Espresso", "its time", "xcslab", "at least", "our limit", "")
    print_table(header, map(row, tables.compared()))


if __name__ == "__main__":
    main()
