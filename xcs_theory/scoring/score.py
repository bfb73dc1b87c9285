"""`score` and `score_series`."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from xcs_theory.errors import InputError
from xcs_theory.formats.decision_lists import is_decision_list, read_decision_list
from xcs_theory.formats.files import naming, notify, read_text
from xcs_theory.formats.population_columns import Written
from xcs_theory.formats.populations import given_population, parse_population
from xcs_theory.formats.unlabelled import read_unlabelled
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.scoring.answers import answers_of
from xcs_theory.scoring.compaction import compaction, require_single_step
from xcs_theory.scoring.decision_list import DecisionList
from xcs_theory.scoring.judge import Judge
from xcs_theory.scoring.readings import Population, interpret
from xcs_theory.scoring.results import Score, ScoreSeries
from xcs_theory.scoring.vote import Questions

THETA_SUB = 20

Rules = str | os.PathLike[str] | Iterable[Any]
Given = Rules | DecisionList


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
    compact: bool = False,
    max_rules: int | None = None,
    test: Any = None,
    predict: Any = None,
) -> Score:
    """Judge a population: a file, a data frame, or Rules, mappings or (condition, action) pairs.

    A rule is established with experience above `theta_sub` and a tenth of an even share of
    `population_size`, which is the population's own total numerosity unless given.

    Where a cell such as 1 could mean two values, `values` says whether the cells are the data's
    own "names" or "codes" from 0, and `code_order` whether codes follow the "problem" or "sorted".
    `scaled` says that intervals are over each attribute's range scaled from 0 to 1.

    `compact` adds a decision list, of at most `max_rules` rules. Such a list, or its file, may
    also stand for the population. `test` has labelled rows to answer, and `predict` rows whose
    classes are wanted, which the list gives if there is one. Each is a file or a DataFrame.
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
        compact=compact,
        max_rules=max_rules,
        test=test,
        predict=predict,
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
    compact: bool = False,
    max_rules: int | None = None,
    test: Any = None,
    predict: Any = None,
    progress: Callable[[float], None] | None = None,
) -> ScoreSeries:
    """Judge one run's populations, each under the number of trials after which it was taken.

    `compact`, `test` and `predict` apply to the last.
    """
    if not all(isinstance(trial, Integral) and 0 <= int(trial) < 2**63 for trial in snapshots):
        raise InputError("a snapshot's trial must be a whole number, 0 or more")
    if not any(snapshots):
        raise InputError("a series needs a snapshot after trial 0")
    if not theta_sub >= 0:
        raise InputError(f"theta_sub must be 0 or more, such as 20, not {theta_sub}")
    if population_size is not None and not 1 <= population_size < 2**63:
        raise InputError(
            f"a population size must be 1 or more, such as 1000, not {population_size}"
        )
    problem, trials = load_problem(problem), sorted(snapshots)
    if reverse_bits and problem.inputs.levels != problem.inputs.levels[::-1]:
        raise InputError(
            "--reverse-bits would give these attributes values that they lack; write the "
            "population with a column for each attribute, under its name"
        )
    if compact or test is not None or predict is not None:
        require_single_step(problem, "each of --compact, --test and --predict")
    # Reading comes first, so that a bad file is reported before any long solve.
    read = [_read(snapshots[t], problem, reverse_bits, values, code_order, scaled) for t in trials]
    questions = None if test is None else Questions.of_test(test, problem)
    unlabelled = None if predict is None else read_unlabelled(predict, problem)
    populations = [each for each in read if isinstance(each, Population)]
    for note in dict.fromkeys(note for population in populations for note in population.notes):
        notify(note)
    last = read[-1]
    listed = last if isinstance(last, DecisionList) else None
    if listed and max_rules is not None:
        raise InputError("--max-rules applies to a population; to shorten a list, remove lines")
    if isinstance(last, Population) and (compact or max_rules is not None):
        listed = compaction(problem, last.classifiers, last.format).decision_list(max_rules)
    answers = answers_of(problem, last, listed, questions, unlabelled)
    judge, scores = cache(lambda: Judge(problem, tolerance, time_limit)), []
    for each in read:
        scores.append(
            Score.of_list(each)
            if isinstance(each, DecisionList)
            else judge().score(each, theta_sub, population_size)
        )
        if progress:
            progress(len(scores) / len(trials))
    scores[-1] = replace(scores[-1], compact=listed, **answers)
    return ScoreSeries(tuple(map(int, trials)), tuple(scores))


def _read(given: Given, problem: Problem, *reading: Any) -> Population | DecisionList:
    if isinstance(given, DecisionList):  # Its problem may number values and classes otherwise.
        return given.under(problem)
    if isinstance(given, str | os.PathLike):
        with naming(given):
            if is_decision_list(text := read_text(Path(given))):
                return DecisionList.of(problem, *read_decision_list(text, problem))
            return _interpreted(parse_population(text, problem), problem, *reading)
    return read_population(given, problem, *reading)


def compact(
    problem: Problem | str,
    population: Rules,
    *,
    max_rules: int | None = None,
    **reading: Any,
) -> DecisionList:
    """Turn a population into a short ordered list of rules with a default.

    The same rows and the same population always give the same list, which has at most 1,000 rules.

    1. At least 2,000 points are drawn near the training rows and labelled by the population's vote.
       Together they weigh as much as the rows. The vote is smoother than the rows' own classes, so
       a list that follows both generalises better.
    2. A greedy pass takes the condition with the most right answers, less twice the wrong ones,
       among the points that no earlier rule matches. It first drops needless attributes and moves
       each bound to its best place, so a listed rule is often simpler than the evolved one.
    3. Rules are removed, the least useful first, until each gains more than one training row. Above
       500 rows, each must gain more than sqrt(rows / 500).
    4. On clean data two more lists compete. One is a greedy pass that allows almost no errors. The
       other has the fewest error-free rules for all classes but the default, if the solver proves
       that within 10 seconds. A longer list wins only if each further rule gains three times as
       many rows as step 3 asks.

    A whole truth table has no unseen inputs, so there step 1 is left out and every rule that gains
    a row is kept.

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


def read_population(given: Rules, problem: Problem, *reading: Any, **named: Any) -> Population:
    """The rules of a file, or of what `score` takes in memory, in the problem's numbering."""
    if not isinstance(given, str | os.PathLike):
        return _interpreted(given_population(given, problem), problem, *reading, **named)
    with naming(given):
        if is_decision_list(text := read_text(Path(given))):
            raise InputError("this file is an ordered list of rules, not a population")
        return _interpreted(parse_population(text, problem), problem, *reading, **named)


def _interpreted(
    written: Written,
    problem: Problem,
    reverse_bits: bool = False,
    values: str | None = None,
    code_order: str | None = None,
    scaled: bool = False,
) -> Population:
    turned = _reversed(written, problem) if reverse_bits else written
    return interpret(turned, problem, values, code_order, scaled)


def _reversed(written: Written, problem: Problem) -> Written:
    *parts, actions = written.grid.columns
    turned = parts[::-1] if problem.inputs.attributes else [[text[::-1] for text in parts[0]]]
    return written._replace(grid=replace(written.grid, columns=(*turned, actions)))
