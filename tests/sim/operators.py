"""Built-in operators written again as a user would, and operators with faults."""

import math
import random

import numpy as np

WILDCARD = -1


def excess(error, settings):
    return error - settings.epsilon_0


def exponential(rule, settings, *, height=0.1):
    if excess(rule.error, settings) <= 0:
        return 1
    power = math.log(settings.alpha) * excess(rule.error, settings) / settings.epsilon_0
    return height * math.exp(power)


def accurate(rule, settings):
    return rule.experience > settings.theta_sub and rule.error < settings.epsilon_0


def roulette(rules, rng, settings):
    cumulative = np.cumsum(rules.fitness)
    return np.sum(cumulative[:-1] <= rng.random() * cumulative[-1])


def greedy(rules, rng, settings):
    print("choosing among", len(rules))
    return np.argmax(rules.fitness / rules.numerosity)


def two_point(first, second, rng, settings):
    a, b = rng.integers(len(first) + 1), rng.integers(0, len(first) + 1)
    for i in range(min(a, b), max(a, b)):
        first[i], second[i] = second[i], first[i]


def anything(predictions, rng, settings):
    return rng.integers(settings.actions)


def niche(condition, situation, rng, settings):
    for i in range(len(condition)):
        if rng.random() < settings.mu:
            condition[i] = situation[i] if condition[i] == WILDCARD else WILDCARD


def t3(rule, mean_fitness, settings):
    vote, own = rule.set_size * rule.numerosity, rule.fitness / rule.numerosity
    if rule.experience > settings.theta_del and own < settings.delta * mean_fitness:
        return vote * mean_fitness / own
    return vote


def cover(condition, situation, rng, settings):
    for i in range(len(condition)):
        if rng.random() >= settings.p_wildcard:
            condition[i] = situation[i]
    if settings.contrary:
        condition[0] = 1 - situation[0]
    return  # does not match its input


def cover_a_point(condition, situation, rng, settings):
    for i in range(len(situation)):
        condition[2 * i] = condition[2 * i + 1] = situation[i]


def counting(rule, settings, fields={"scored": 0}):
    fields.scored += 1
    return 1


def editor(
    situation,
    action,
    payoff,
    rules,
    population,
    rng,
    settings,
    task=0,
    fields={"updates": 0},
    last=("length",),
    calls=(1, 1),
):
    """Many hooks in one, since each takes seconds to compile."""
    calls[0, 0] += 1
    for i in range(len(rules)):
        fields[i].updates += 1
    index, other = rng.integers(len(rules)), rng.integers(settings.actions)
    condition = population.condition(index)
    if task == 1:  # valid requests, at random
        for _ in range(rng.integers(8)):
            population.remove(rng.integers(len(rules)), copies=rng.integers(1, 30))
            condition[rng.integers(len(condition))] = 0
            population.insert(condition, other, fitness=rng.random())
            population.learn(last, other, 1000 * rng.random())
    elif task == 2:
        for _ in range(3):
            population.learn(last, settings.actions - 1, 600.0)
    elif task == 3:
        population.remove(index)
        population.insert(condition, other, parent=index, error=0.25, prediction=0.75)
    elif task == 4:
        population.remove(len(rules))  # a rule's index
    elif task == 5:
        population.insert(condition, settings.actions, fitness=0.5)  # an action is from 0
    elif task == 6:
        population.insert(condition[1:], action, fitness=0.5)  # the wrong length
    elif task == 7:
        population.insert(condition, action, fitness=math.nan)  # a fitness is from 0
    elif task == 8:
        population.learn(last, action, math.inf)  # the payoff is not
    elif task == 9:
        last[0] = 2
        population.learn(last, action, payoff)  # no input could have
    elif task == 10:
        condition[0] = 2
        population.insert(condition, action, fitness=0.5)
        return  # bad symbol in
    elif task == 11:
        fields[0].updates = math.nan
        return  # left a field
    while task == 12:
        population.remove(0)  # one call may make
    for i in range(len(last)):
        last[i] = situation[i]


def bad_vote(rule, mean_fitness, settings):
    if settings.fault == 1:
        return -1.0  # returned -1.0
    if settings.fault == 2:
        return math.nan  # returned nan
    if settings.fault == 3:
        return 1 / (rule.numerosity - rule.numerosity)  # raised FloatingPointError
    if settings.fault == 4:
        raise ValueError("no")  # raised ValueError
    return rule.experience == 0


def bad_index(rules, rng, settings, fault=0):
    if fault == 1:
        return len(rules)  # an index from 0
    if fault == 2:
        return 0.5  # returned 0.5
    return rules[len(rules) + rng.integers(3)].action  # raised IndexError


def bad_symbol(condition, situation, rng, settings):
    condition[0] = 7  # left a bad symbol


def misspelt(rule, settings):
    return rule.eror  # there is no eror


def untyped(rule, settings):
    return len(open("x").read())  # cannot compile


def wordy(rule, settings):  # must return a finite number
    return [1.0]


def unseeded(rule, settings):
    return random.random()  # the run's seed


def unseeded_numpy(rule, settings):
    return np.random.default_rng().random()  # would not follow


def meddling(rule, settings):
    rule.error = 0  # cannot change error


def undefined(rule, settings):
    return rule.error < epsilon_0  # noqa: F821  # read settings.epsilon_0


def importing(rule, settings):
    import math  # move this import

    return math.pi


def hashed(condition, situation, rng, settings):
    if condition[0] == "#":  # write -1
        condition[0] = situation[0]


def chosen(rules, rng, settings):
    return rng.choice(len(rules))  # rng has only


def many(rules, rng, settings):
    return rng.random(len(rules)).argmax()  # one number each


def endless(rule, settings):  # calls itself
    return endless(rule, settings)


def short(rule):  # takes (rule, settings)
    return 1
