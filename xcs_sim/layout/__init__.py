"""A problem, its settings and its optima, turned into the arrays that the kernel works on."""

MASTERY_INPUTS = 4096
WINDOW, SOLVED_RIGHT = 1000, 990
MAZE_WINDOW = 100
