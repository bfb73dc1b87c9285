"""A problem, its settings and its optima, turned into the arrays that the kernel works on."""

from xcs_theory.problems.problem import Problem

MASTERY_INPUTS = 4096
WINDOW, SOLVED_RIGHT = 1000, 990
MAZE_WINDOW = 100


def mastery_is_measured(problem: Problem) -> bool:
    return problem.inputs.count <= MASTERY_INPUTS
