"""Where the kernel draws differently from the plain XCS, it draws from the same distribution.

Two frequencies agree when they lie within LIMIT standard errors, which a right kernel passes with a
chance above 99% over all of this file. Each case also shows that its setting makes a difference
that the same test can see.
"""

import json
import math
import random
from collections import Counter
from functools import cache

import numpy as np
import pytest

from tests.oracles.xcs import XCS, Classifier, micros
from tests.sim.twins import MUX6, WOODS1, twin_of, twins, worlds
from xcs_sim.experiments.runner import run

LIMIT = 5.3
REPEATS = 2500
ONE_INPUT = {"101": (1000, 1000, 1000, 1000)}
# The rules for action 0 make the set under study; the others are rivals for deletion.
RULES = [
    Classifier("1##", 0, 1000, 0, 0.30, 5, 30, 2),
    Classifier("#01", 0, 990, 300, 0.60, 9, 30, 3),
    Classifier("10#", 0, 1000, 2, 0.20, 2, 8, 1),
    Classifier("##1", 0, 1000, 0, 0.30, 7, 30, 2),
    Classifier("1#1", 0, 700, 500, 0.01, 3, 9, 1),
    *(Classifier("###", action, 1000, 0, 0.9, 3, 30, 1) for action in (1, 2, 3)),
    Classifier("0##", 1, 0, 0, 0.02, 6, 30, 2),
    Classifier("00#", 1, 0, 0, 0.01, 4, 5, 1),
    Classifier("01#", 2, 0, 0, 0.9, 20, 50, 6),
]
# Parents that differ everywhere show every cut.
OPPOSITES = [
    Classifier("101", 0, 800, 9, 0.4, 4, 5, 2),
    Classifier("###", 0, 900, 5, 0.4),
    *RULES[5:8],
]
CLONING = {"theta_ga": 0, "chi": 0, "mu": 0, "ga_subsumption": "off", "epsilon_0": 10}
FULL = {"population_size": micros(RULES)}
CROSSING, MUTATING = {"chi": 0.8}, {"mu": 0.2}
# The settings under test, and a change to them that must show.
ONE_STEP = {
    "roulette": ({}, {"selection": "tournament"}),
    "tournament": ({"selection": "tournament"}, {"tau": 0.9}),
    "empty tournaments": ({"selection": "tournament", "tau": 0.05}, {"tau": 0.4}),
    "t1": (FULL | {"deletion": "t1"}, {"deletion": "t3"}),
    "t2": (FULL | {"deletion": "t2"}, {"deletion": "t3"}),
    "t3": (FULL, {"delta": 0}),
    "uniform": (CROSSING, {"crossover": "one-point"}),
    "one-point": (CROSSING | {"crossover": "one-point"}, {"crossover": "two-point"}),
    "two-point": (CROSSING | {"crossover": "two-point"}, {"crossover": "one-point"}),
    "macro fitness": (CROSSING | {"offspring_fitness": "macro"}, {"offspring_fitness": "micro"}),
    "niche mutation": (MUTATING, {"mutation": "free"}),
    "free mutation": (MUTATING | {"mutation": "free"}, {"mu": 0.1}),
    "action bits": (MUTATING | {"action_mutation": "bits"}, {"action_mutation": "other"}),
    "fixed action": (MUTATING | {"action_mutation": "off"}, {"action_mutation": "other"}),
    "parents subsume": (MUTATING | {"ga_subsumption": "parents"}, {"ga_subsumption": "off"}),
    "niche subsumes": (MUTATING | {"ga_subsumption": "niche"}, {"ga_subsumption": "parents"}),
    "strict subsumption": (
        {"ga_subsumption": "niche", "strict_subsumption": True, "theta_sub": 5},
        {"strict_subsumption": False},
    ),
    "set subsumption": ({"as_subsumption": True}, {"as_subsumption": False}),
    "specify": ({"specify": True, "theta_ga": 1e9}, {"specify": False}),
    "condensation": (CROSSING | MUTATING | {"condensation_trials": 1}, {"condensation_trials": 0}),
}


def features(rules):
    """What became of each rule, with its estimates, so that inheritance is held exactly."""
    return [(*rule[:2], *(round(float(value), 6) for value in rule[2:8])) for rule in rules]


def starting_rules(settings):
    return OPPOSITES if settings["chi"] else RULES


def kernel_step(settings):
    simulation, _ = twins(ONE_INPUT, settings, starting_rules(settings))
    live, seen = simulation._run, Counter()
    # Everything but the generator is put back after each trial.
    parts = [live.pop.status.base, live.measures.tally.base, live.measures.recent]
    members = [*live.pop.members.values(), *live.pop.conditions.members.values()]
    parts += [part for part in members if isinstance(part, np.ndarray)]
    start = [part.copy() for part in parts]
    for _ in range(REPEATS):
        live.advance(1, bool(simulation.parameters.condensation_trials))
        seen.update(features((c.decode(), *rest) for c, *rest in live.rules().tolist()))
        for part, before in zip(parts, start, strict=True):
            part[...] = before
    return seen


@cache
def plain_step(settings):
    _, model = twins(ONE_INPUT, json.loads(settings))
    seen, draw = Counter(), random.Random(0).random
    for _ in range(REPEATS):
        plain = XCS(model.world, model.p, draw, starting_rules(json.loads(settings)))
        plain.condensing = bool(model.p.condensation_trials)
        plain.episode(explore=True)
        seen.update(features(tuple(vars(cl).values()) for cl in plain.population))
    return seen


def largest_gap(first, second):
    def gap(a, b):
        share = (a + b) / (2 * REPEATS)
        return abs(a - b) / math.sqrt(2 * REPEATS * share * (1 - share)) if a != b else 0

    return max(gap(first[feature], second[feature]) for feature in first | second)


@pytest.mark.parametrize(("settings", "change"), ONE_STEP.values(), ids=ONE_STEP)
def test_one_step(settings, change):
    settings = CLONING | settings
    seen = kernel_step(settings)
    assert largest_gap(seen, plain_step(json.dumps(settings))) < LIMIT
    assert largest_gap(seen, plain_step(json.dumps(settings | change))) > LIMIT


SMALL = {"population_size": 150}
OTHERWISE = {
    "selection": "tournament",
    "mutation": "free",
    "deletion": "t2",
    "as_subsumption": True,
    "update_order": "prediction-first",
    "condensation_trials": 100,
}
UCS = {"learner": "ucs", "population_size": 80}
SHARING = {"fitness_sharing": True, "as_subsumption": True, "theta_sub": 5}
MAZE = {"population_size": 200, "max_steps": 10, "p_wildcard": 0.6, "theta_ga": 5}
# world, preset, settings, trials, and a change that must show
WHOLE_RUNS = {
    "standard": (MUX6, "standard", SMALL, 700, {"mu": 0.1}),
    "kovacs2001": (MUX6, "kovacs2001", SMALL, 700, {"p_wildcard": 0.1}),
    "xcsg": (MUX6, "lanzi2007", SMALL | {"gradient": True}, 300, {"gradient": False}),
    "otherwise": (MUX6, "standard", SMALL | OTHERWISE, 600, {"condensation_trials": 700}),
    "ucs": (MUX6, "standard", UCS, 300, {"nu": 1}),
    "ucs, sharing": (MUX6, "xcslib", UCS | SHARING, 300, {"fitness_sharing": False}),
    "maze": (WOODS1, "standard", MAZE | {"specify": True}, 30, {"theta_ga": 25}),
    "maze, as xcslib": (WOODS1, "xcslib", MAZE | {"gradient": True}, 30, {"mu": 0.02}),
}


def plain_run(world, parameters, trials, seed):
    plain = twin_of(parameters)(world, parameters, random.Random(seed).random)
    for trial in range(trials + parameters.condensation_trials):
        plain.condensing = trial >= trials
        plain.trial()
    rules = plain.population
    wild = sum(cl.condition.count("#") / len(cl.condition) * cl.numerosity for cl in rules)
    fitness = sum(cl.fitness for cl in rules)
    return np.mean(plain.outcomes), len(rules), 1 - wild / micros(rules), fitness


def kernel_runs(problem, preset, settings, trials):
    results = run(
        problem, preset, settings, runs=300, trials=trials, against=None, keep_population=True
    )
    return results.experiment.parameters, [
        (r.performance, r.macroclassifiers, r.specificity, r.classifiers["fitness"].sum())
        for r in results.runs
    ]


def largest_shift(first, second):
    error = np.sqrt(np.var(first, axis=0, ddof=1) * (1 / len(first) + 1 / len(second)))
    return max(abs(np.mean(first, axis=0) - np.mean(second, axis=0)) / error)


@pytest.mark.parametrize("case", WHOLE_RUNS)
def test_whole_runs(case, runs=25):
    description, preset, settings, trials, change = WHOLE_RUNS[case]
    problem, world = worlds(description)
    parameters, ours = kernel_runs(problem, preset, settings, trials)
    plain = [plain_run(world, parameters, trials, seed) for seed in range(runs)]
    assert largest_shift(ours, plain) < 4
    assert largest_shift(kernel_runs(problem, preset, settings | change, trials)[1], plain) > 4
