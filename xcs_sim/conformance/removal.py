"""Properties of how rules leave the population: the limit N, deletion and subsumption."""

from dataclasses import replace
from functools import cache
from itertools import islice

from xcs_sim.conformance.discovery import PLAIN_GA, births
from xcs_sim.conformance.drivers import Driver, Rule, Step, matches
from xcs_sim.conformance.properties import (
    NEVER,
    RANGE,
    Case,
    Property,
    UndecidedError,
    ViolationError,
    by_length,
    parity_of_two,
)
from xcs_sim.conformance.subject import Subject, inputs_of

_TRIALS, _SHORT = 300, 150
# A learner with an N of its own is run this far to see its population level off.
_MOST_TRIALS, _LARGEST_OWN_LIMIT, _STRETCH = 20_000, 20_000, 1000
# Some programs delete before they insert, and so stay a little below N.
_ROOM = 3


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


@cache
def _subsuming_cases(length: int) -> list[Case]:
    on = {"as_subsumption": True, "ga_subsumption": "parents", "theta_sub": 10}
    return [Case(parity_of_two(length), PLAIN_GA | on | {"theta_ga": 2.0, "mu": 0.15})]


def _conservation_cases(length: int) -> list[Case]:
    return [_crowded_cases(length)[0], *_subsuming_cases(length)]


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


def _may_subsume(driver: Driver, rule: Rule) -> bool:
    """The bounds are generous where the learner has thresholds of its own."""
    most_error = driver.epsilon_0 if driver.obeys("epsilon_0") else RANGE / 10
    least_experience = driver.parameters.theta_sub if driver.obeys("theta_sub") else 2
    return rule.error <= most_error * 1.01 and rule.experience >= least_experience


def _require_subsumers(subject: Subject, driver: Driver, step: Step) -> None:
    assert step.chosen
    gained = step.after.copies - step.chosen.copies
    # Subsumption may come before the update or after it.
    takers = [r for r in step.after.rules + step.chosen.rules if r[:2] in gained]
    for condition, action in step.chosen.copies - step.after.copies:
        general = [r for r in takers if r.action == action and matches(r.condition, condition)]
        if not general:
            seen = "no more general rule with that action gained its copies"
        elif subject.has_own("subsumer") or any(_may_subsume(driver, rule) for rule in general):
            continue
        else:
            rule = max(general, key=lambda each: gained[each[:2]])
            seen = f"{rule} took it, with error {rule.error:.4g} and experience {rule.experience}"
        raise ViolationError(
            "while the population has room, a rule leaves only when an accurate, experienced and "
            "more general rule absorbs it",
            f"rule {condition}:{action} left, and {seen}",
            "the tests for subsumption, and whether deletion starts before N is reached",
        )


def _set_subsumption(subject: Subject, case: Case, seed: int) -> None:
    history = subject.history(case, seed, _TRIALS)
    for step in history.with_room():
        _require_subsumers(subject, history.driver, step)


def _absorbing_cases(length: int) -> list[Case]:
    """No rule may subsume: in one because none is accurate, in the other none is experienced."""
    on = PLAIN_GA | {"ga_subsumption": "parents", "p_wildcard": 0.8, "mu": 0.15, "chi": 0.0}
    on |= {"theta_ga": 4.0}
    spec = f"constant:{length}"
    return [
        Case(spec, on | {"theta_sub": 5}, one_input=True, random_rewards=True),
        Case(spec, on, one_input=True),
    ]


def _without_subsumption(case: Case) -> Case:
    return replace(case, settings={**case.settings, "ga_subsumption": "off", "theta_sub": NEVER})


def _ga_subsumption(subject: Subject, case: Case, seed: int) -> None:
    """Where no rule may subsume, turning GA subsumption on must make no difference."""
    if subject.has_own("subsumer"):
        raise UndecidedError("your operator decides which rules may subsume")
    shares, totals = [], []
    for each in (case, _without_subsumption(case)):
        history = subject.history(each, seed, _SHORT)
        if each is case and not (case.random_rewards or history.driver.obeys("theta_sub")):
            raise UndecidedError("the learner does not read settings.theta_sub")
        counts = [(added.total(), len(new)) for _, added, new in births(history)]
        totals.append(sum(total for total, _ in counts))
        shares.append(1 - sum(new for _, new in counts) / max(totals[-1], 1))
    if min(totals) >= 60 and shares[0] > shares[1] + 0.15:
        reason = "accurate" if case.random_rewards else "experienced"
        raise ViolationError(
            f"GA subsumption changes nothing while no rule is {reason}",
            f"{shares[0]:.0%} of offspring became copies of existing rules with it, and "
            f"{shares[1]:.0%} without it",
            "the test of whether a rule may subsume",
        )


def _all_may_subsume(length: int) -> list[Case]:
    on = {"ga_subsumption": "parents", "theta_sub": 1, "p_wildcard": 0.0, "mu": 0.15, "chi": 0.0}
    return [Case(f"constant:{length}", PLAIN_GA | on | {"theta_ga": 2.0}, one_input=True)]


def _what_is_absorbed(subject: Subject, case: Case, seed: int) -> None:
    """GA subsumption must hold back neither general offspring nor those with another action."""
    general, switched, totals = [], [], []
    for each in (case, _without_subsumption(case)):
        history = subject.history(each, seed, _TRIALS)
        born = [(s.action, key) for s, added, _ in births(history) for key in added.elements()]
        totals.append(max(len(born), 1))
        general.append(sum(key[0].count("#") / len(key[0]) for _, key in born) / totals[-1])
        switched.append(sum(action != key[1] for action, key in born) / totals[-1])
    if min(totals) >= 60 and general[0] < general[1] - 0.15:
        raise ViolationError(
            "GA subsumption makes the population more general, if anything",
            f"{general[0]:.0%} of added symbols were # with it, and {general[1]:.0%} without it",
            "the test of which condition is the more general",
        )
    if switched[1] * min(totals) >= 20 and switched[0] < switched[1] / 2.5:
        raise ViolationError(
            "a rule absorbs only offspring that have its action",
            f"{switched[0]:.0%} of the offspring got a new action with GA subsumption, and "
            f"{switched[1]:.0%} without it",
            "the test of whether a rule subsumes another",
        )


LIMIT = Property(
    "population-limit",
    "N is never passed",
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
        "set-subsumption",
        "Only accurate, general rules absorb others",
        _set_subsumption,
        *by_length(_subsuming_cases, 4),
        needs=("error", "experience", "numerosity"),
        exact=True,
        stepwise=True,
    ),
    Property(
        "ga-subsumption",
        "Only accurate, experienced rules absorb offspring",
        _ga_subsumption,
        *by_length(_absorbing_cases, 8, least=4),
        needs=("numerosity",),
        stepwise=True,
    ),
    Property(
        "subsumed-offspring",
        "Only more specific offspring of the same action are absorbed",
        _what_is_absorbed,
        *by_length(_all_may_subsume, 3, least=2),
        needs=("numerosity",),
        stepwise=True,
    ),
)
