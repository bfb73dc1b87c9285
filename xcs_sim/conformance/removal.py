"""Properties of how rules leave the population: the limit N, and deletion."""

import math
from functools import cache
from itertools import islice
from statistics import fmean

from xcs_sim.conformance.discovery import PLAIN_GA
from xcs_sim.conformance.drivers import Driver
from xcs_sim.conformance.properties import (
    NEVER,
    Case,
    Property,
    UndecidedError,
    ViolationError,
    by_length,
    parity_of_two,
)
from xcs_sim.conformance.subject import Subject, inputs_of
from xcs_sim.conformance.subsumption import subsuming_cases

_TRIALS = 300
# A learner with an N of its own is run this far to see its population level off.
_MOST_TRIALS, _LARGEST_OWN_LIMIT, _STRETCH = 20_000, 20_000, 1000
# Some programs delete before they insert, and so stay a little below N.
_ROOM = 3
# One of two inputs comes once in so many steps.
_RARE_PERIOD, _BALANCE_TRIALS = 16, 1600


@cache
def _crowded_cases(length: int) -> list[Case]:
    """The population is filled by the GA in one, and by covering in the other."""
    spec, small = parity_of_two(length), {"population_size": 50, "beta": 0.2, "beta_p": 0.2}
    by_ga = small | {"theta_ga": 0.0, "p_wildcard": 0.5, "mu": 0.1}
    by_covering = small | {"population_size": 20, "theta_ga": 25.0, "p_wildcard": 0.1}
    return [Case(spec, by_ga), Case(spec, by_covering)]


def _limit(subject: Subject, case: Case, seed: int) -> None:
    driver = subject.start(case, seed)
    limit = driver.parameters.population_size
    for trial, (situation, payoffs) in enumerate(islice(inputs_of(case, seed), _TRIALS), 1):
        driver.show(situation, payoffs, explore=bool(trial % 4))
        if (micros := driver.population().micros) > limit:
            if driver.obeys("population_size") or not _has_own_limit(driver):
                raise ViolationError(
                    f"the numerosities add up to at most N = {limit}",
                    f"they added up to {micros} after {trial} steps"
                    + ", and found no other limit" * (not driver.obeys("population_size")),
                    "deletion: it must count micro-classifiers, and follow covering and the GA",
                )
            return


def _has_own_limit(driver: Driver) -> bool:
    """Whether the population levels off, at a size that is not just our N miscounted."""
    sizes = [0]
    for situation, payoffs in islice(inputs_of(Case(driver.problem.name), 0), _MOST_TRIALS):
        driver.show(situation, payoffs)
        sizes.append(sizes[-1] if len(sizes) % _STRETCH else driver.population().micros)
        if sizes[-1] > _LARGEST_OWN_LIMIT:
            return False
        if len(sizes) > 2 * _STRETCH and abs(sizes[-1] - sizes[-1 - _STRETCH]) <= _ROOM:
            return abs(sizes[-1] - driver.parameters.population_size - _ROOM) > _ROOM
    raise UndecidedError("the learner does not read settings.population_size, and never filled up")


def _conservation_cases(length: int) -> list[Case]:
    return [_crowded_cases(length)[0], *subsuming_cases(length)]


def _conservation(subject: Subject, case: Case, seed: int) -> None:
    peak = 0
    for step in subject.history(case, seed, _TRIALS).steps:
        if step.after.micros < peak - _ROOM:
            raise ViolationError(
                "deletion takes one micro-classifier for each that is added, and a subsumer takes "
                "over all the copies of the rule that it absorbs",
                f"the numerosities added up to {peak}, and later to only {step.after.micros}",
                "deletion and action-set subsumption",
            )
        peak = max(peak, step.after.micros)


def _deletion_cases(length: int) -> list[Case]:
    settings = {"population_size": 60, "theta_ga": 4.0, "theta_del": 5, "mu": 0.15}
    return [Case(parity_of_two(length), PLAIN_GA | settings)]


def _deletion(subject: Subject, case: Case, seed: int) -> None:
    deleted, blind = 0, 0.0
    for step in subject.history(case, seed, 2 * _TRIALS).steps:
        if not step.chosen or not (lost := step.chosen.copies - step.after.copies):
            continue
        rules, micros = step.chosen.rules, step.chosen.micros
        bar = sum(rule.fitness for rule in rules) / micros / 10
        unfit = [r for r in rules if r.fitness < bar and r.experience > 20]
        deleted += sum(lost[key] for key in {rule[:2] for rule in unfit})
        blind += lost.total() * sum(rule.numerosity for rule in unfit) / micros
    if blind >= 15 and deleted < blind / 4:
        raise ViolationError(
            "experienced rules of very low fitness are deleted at least as readily as others",
            f"they lost {deleted} copies, where deleting blindly would take {blind:.0f}",
            "the deletion vote",
        )


def _balance_case() -> Case:
    """Each niche has a single rule, and breeds whenever it is met."""
    settings = {"population_size": 100, "p_wildcard": 0.0, "mu": 0.0, "chi": 0.0}
    return Case("constant:1", PLAIN_GA | settings | {"theta_del": NEVER})


def _niche_balance(subject: Subject, case: Case, seed: int) -> None:
    """A niche of n copies loses them at a rate of n x its size, which is n squared. So its size
    settles at the square root of its share of the offspring, and not at that share itself."""
    driver, payoffs, shares = subject.start(case, seed), case.problem.table.payoffs.tolist(), []
    for trial in range(_BALANCE_TRIALS):
        rare = trial % _RARE_PERIOD == 0
        driver.show(str(int(rare)), payoffs[rare])
        if trial % _RARE_PERIOD == _RARE_PERIOD // 2 and trial > _BALANCE_TRIALS / 4:
            population = driver.population()
            kept = sum(rule.numerosity for rule in population.matching("1"))
            shares.append(kept / max(population.micros, 1))
    if not driver.obeys("population_size"):
        raise UndecidedError("the learner does not read settings.population_size")
    balanced, blind = 1 / (1 + math.sqrt(_RARE_PERIOD - 1)), 1 / _RARE_PERIOD
    if fmean(shares) < math.sqrt(balanced * blind):
        raise ViolationError(
            "deletion falls mostly on large action sets, so an input that comes once in "
            f"{_RARE_PERIOD} steps keeps about {balanced:.0%} of the population",
            f"it kept {fmean(shares):.0%}, where deleting copies blindly would leave {blind:.0%}",
            "the deletion vote, which is the action set size estimate times the numerosity",
        )


LIMIT = Property(
    "population-limit",
    "N is never exceeded",
    _limit,
    *by_length(_crowded_cases, 5),
    needs=("condition",),
    exact=True,
)
PROPERTIES = (
    Property(
        "numerosity",
        "No micro-classifier is lost",
        _conservation,
        *by_length(_conservation_cases, 4),
        needs=("numerosity",),
        exact=True,
        stepwise=True,
    ),
    Property(
        "deletion",
        "Deletion does not spare unfit rules",
        _deletion,
        *by_length(_deletion_cases, 3, least=2),
        needs=("fitness", "experience", "numerosity"),
        stepwise=True,
    ),
    Property(
        "niche-balance",
        "Deletion evens out the sizes of the niches",
        _niche_balance,
        [_balance_case()],
        needs=("numerosity",),
    ),
)
