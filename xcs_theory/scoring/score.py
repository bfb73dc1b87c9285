"""`score` and `score_series`."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from xcs_theory.errors import InputError
from xcs_theory.formats.files import naming, notify, read_text
from xcs_theory.formats.population_columns import Written
from xcs_theory.formats.populations import given_population, parse_population
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.scoring.compaction import compaction
from xcs_theory.scoring.decision_list import DecisionList
from xcs_theory.scoring.judge import Judge
from xcs_theory.scoring.readings import Population, interpret
from xcs_theory.scoring.results import Score, ScoreSeries

THETA_SUB = 20

Given = str | os.PathLike[str] | Iterable[Any]


def score(
    problem: Problem | str,
    population: Given,
    *,
    tolerance: float | None = None,
    time_limit: float = 60.0,
    theta_sub: float = THETA_SUB,
    population_size: int | None = None,
    reverse_bits: bool = False,
    values: str | None = None,
    code_order: str | None = None,
    scaled: bool = False,
) -> Score:
    """Judge a population: a file, a data frame, or Rules, mappings or (condition, action) pairs.

    A rule is established with experience above `theta_sub` and a tenth of an even share of
    `population_size`, which is the population's own total numerosity unless given.

    Where a cell such as 1 could mean two values, `values` says whether the cells are the data's
    own "names" or "codes" from 0, and `code_order` whether codes follow the "problem" or "sorted".
    `scaled` says that intervals are over each attribute's range scaled from 0 to 1.
    """
    return score_series(
        problem,
        {1: population},
        tolerance=tolerance,
        time_limit=time_limit,
        theta_sub=theta_sub,
        population_size=population_size,
        reverse_bits=reverse_bits,
        values=values,
        code_order=code_order,
        scaled=scaled,
    ).scores[0]


def score_series(
    problem: Problem | str,
    snapshots: Mapping[int, Given],
    *,
    tolerance: float | None = None,
    time_limit: float = 60.0,
    theta_sub: float = THETA_SUB,
    population_size: int | None = None,
    reverse_bits: bool = False,
    values: str | None = None,
    code_order: str | None = None,
    scaled: bool = False,
    progress: Callable[[float], None] | None = None,
) -> ScoreSeries:
    """Judge one run's populations, each under the number of trials after which it was taken."""
    if not all(isinstance(trial, Integral) and 0 <= int(trial) < 2**63 for trial in snapshots):
        raise InputError("a snapshot's trial is a whole number from 0")
    if not any(snapshots):
        raise InputError("a series needs a snapshot after trial 0")
    if not theta_sub >= 0:
        raise InputError(f"theta_sub is an experience from 0, such as 20, not {theta_sub}")
    if population_size is not None and not 1 <= population_size < 2**63:
        raise InputError(f"a population size is 1 or more, such as 1000, not {population_size}")
    problem, trials = load_problem(problem), sorted(snapshots)
    if reverse_bits and problem.inputs.levels != problem.inputs.levels[::-1]:
        raise InputError(
            "--reverse-bits would give these attributes values that they lack; write the "
            "population with a column for each attribute, under its name"
        )
    # Reading comes first, so that a bad file is reported before any long solve.
    populations = [
        read_population(snapshots[trial], problem, reverse_bits, values, code_order, scaled)
        for trial in trials
    ]
    for note in dict.fromkeys(note for population in populations for note in population.notes):
        notify(note)
    judge, scores = Judge(problem, tolerance, time_limit), []
    for population in populations:
        scores.append(judge.score(population, theta_sub, population_size))
        if progress:
            progress(len(scores) / len(trials))
    return ScoreSeries(tuple(map(int, trials)), tuple(scores))


def compact(
    problem: Problem | str,
    population: Given,
    *,
    max_rules: int | None = None,
    **reading: Any,
) -> DecisionList:
    """Turn a population into a short ordered list of rules with a default.

    Args:
        problem: The training rows, on which alone the list is chosen.
        population: What `score` takes, such as a file or `Results.population()`.
        max_rules: The most rules that the list may have, its default among them.
        **reading: `reverse_bits`, `values`, `code_order` and `scaled`, as for `score`.
    """
    problem = load_problem(problem)
    rules = read_population(population, problem, **reading)
    for note in rules.notes:
        notify(note)
    return compaction(problem, rules.classifiers, rules.format).decision_list(max_rules)


def read_population(
    given: Given,
    problem: Problem,
    reverse_bits: bool = False,
    values: str | None = None,
    code_order: str | None = None,
    scaled: bool = False,
) -> Population:
    """The rules of a file, or of what `score` takes in memory, in the problem's numbering."""

    def read(written: Written) -> Population:
        turned = _reversed(written, problem) if reverse_bits else written
        return interpret(turned, problem, values, code_order, scaled)

    if not isinstance(given, str | os.PathLike):
        return read(given_population(given, problem))
    with naming(given):
        return read(parse_population(read_text(Path(given)), problem))


def _reversed(written: Written, problem: Problem) -> Written:
    *parts, actions = written.grid.columns
    turned = parts[::-1] if problem.inputs.attributes else [[text[::-1] for text in parts[0]]]
    return written._replace(grid=replace(written.grid, columns=(*turned, actions)))
