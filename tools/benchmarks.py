"""The problems that test the models of times. No weight is fitted on them."""

from itertools import islice

import numpy as np

from tools.sequential_problems import FITTED, STATES, UNSEEN, generated_sequential
from tools.single_step_problems import with_size_and_noise
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem

# These lists may widen the intervals: the benchmarks of up to 10 bits, and the field's mazes.
SHORT, PUBLISHED = "short_benchmarks", "published_mazes"
_MOST_STATES, _LARGER, _OF_UNSEEN_GENERATORS = 150, 45, 90


def _members(family: str, sizes: str) -> list[str]:
    return [f"{family}:{size}" for size in sizes.split()]


BENCHMARKS = {
    "benchmarks": (
        *_members("mux", "11 20 37 70"),
        *_members("layered-mux", "11 20 37"),
        *_members("hidden-parity", "2,20 2,70 3,12 3,20 3,40 4,12 4,20 4,30 5,15 5,20 6,12"),
        *_members("count-ones", "3,30 3,70 5,20 5,50 7,11 7,20"),
        *_members("layered-count-ones", "3,20 4,40 5,20"),
        *_members("carry", "12 14"),
        *_members("majority", "11 12"),
        *_members("parity-mux", "2,6 4,3"),
        "position:11",
        "exactly:3,11",
    ),
    # The rule for the intervals was settled after the first list was seen, and before these were.
    "fresh_benchmarks": (
        *_members("hidden-parity", "1,50 2,12 2,35 2,55 3,16 3,28 3,55 4,16 4,24 4,36 5,12 5,18"),
        *_members("count-ones", "3,15 3,45 4,25 5,12 5,35 5,70 6,16 7,30 9,14"),
        *_members("layered-count-ones", "2,60 3,12 3,45 4,20 5,30 6,14"),
        *_members("exactly", "0,11 1,11"),
        "parity-of:10010000100001",
        "parity-of:" + "0100000000" * 3,
    ),
    "third_benchmarks": (
        "layered-mux:70",
        *_members("hidden-parity", "2,25 2,45 3,14 3,33 3,64 4,14 4,27 4,44 5,14 5,24 6,14 7,11"),
        *_members("count-ones", "3,22 3,60 5,16 5,42 7,14 7,44 9,20"),
        *_members("layered-count-ones", "3,28 4,66 5,14 7,24"),
        *_members("parity-mux", "3,6 2,11"),
        *("carry:16", "majority:13", "parity:11", "position:12", "exactly:2,11"),
    ),
    "noise_and_imbalance": tuple(
        f"{name}@{change}"
        for name in ("mux:11", "hidden-parity:3,12", "count-ones:5,20", "mux:20")
        for change in ("noise=gaussian:100", "noise=gaussian:250", "noise=flip:0.05", "imbalance=8")
    ),
    SHORT: (
        *("mux:6", "layered-mux:6", "dv1", "hidden-parity:3,6", "hidden-parity:4,10"),
        *_members("parity", "4 5 6 7"),
        *_members("majority", "5 7 9"),
        *_members("carry", "6 8 10"),
        *("count-ones:5,10", "exactly:3,7", "parity-mux:3,3", "position:6", "decoder:4"),
    ),
}

_MAZES = ("woods1", "woods2", "maze4", "maze5", "maze6", "woods14")
_SUITE = "1,5 2,4 4,3 8,2 16,1 4,1 4,2 4,4 4,3,4 4,3,16 4,3,64 4,3,1,0.1 4,3,1,0.2 4,3,1,0.3"
_CHAINS = (
    *_members("corridor", "5 8 12 16 20 25 30 35 40"),
    *(f"lanes:6,{n}" for n in _SUITE.split()),
)


def single_step_tests() -> list[tuple[str, Problem]]:
    """Each problem, after the name of its list."""
    return [(group, load_problem(name)) for group, names in BENCHMARKS.items() for name in names]


def sequential_tests() -> list[tuple[str, Problem]]:
    """Each problem, after the name of its list. All were listed before any run for the fit."""
    larger = generated_sequential(2, FITTED, (STATES[1] + 1, _MOST_STATES))
    unseen = generated_sequential(3, UNSEEN)
    return [
        *((PUBLISHED, load_problem(n, slip=s)) for n in _MAZES for s in (0, 0.1, 0.2)),
        *(("corridors_and_suite", load_problem(name)) for name in _CHAINS),
        *(("larger", problem) for _, problem in islice(larger, _LARGER)),
        *(("unseen_generators", problem) for _, problem in islice(unseen, _OF_UNSEEN_GENERATORS)),
    ]


# Members of the named families that the standard preset solves at some N and noise, but not all.
_FAMILIES = (
    _members("mux", "6 11 11 20"),
    _members("layered-mux", "6 11 20"),
    _members("parity", "3 4 5 6 7"),
    _members("hidden-parity", "2,8 2,16 3,6 3,10 3,15 4,8 4,12 5,10"),
    _members("majority", "3 5 6 7 9"),
    _members("carry", "4 6 8 10"),
    _members("count-ones", "3,8 3,14 5,10 5,16 7,11"),
    _members("layered-count-ones", "3,10 5,12"),
    _members("exactly", "1,5 2,5 2,6 3,7"),
    _members("random", "4,1 5,2 5,3 6,4 6,5 7,6 8,7"),
    ["dv1", "parity-mux:2,3", "parity-mux:3,3", "position:4", "position:6", "decoder:3"],
)


def named_with_sizes(seed: int, count: int) -> list[tuple[Problem, int]]:
    """Random cases from the named families: a problem, often with noise, and a population size."""
    random = np.random.default_rng(seed)
    names = [random.choice(_FAMILIES[random.integers(len(_FAMILIES))]) for _ in range(count)]
    return [with_size_and_noise(load_problem(str(name)), random) for name in names]
