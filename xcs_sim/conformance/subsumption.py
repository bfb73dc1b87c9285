"""Properties of subsumption: which rules absorb others, and what becomes of the copies."""

from collections import Counter
from dataclasses import replace
from functools import cache
from statistics import fmean

from xcs_sim.conformance.discovery import PLAIN_GA, births
from xcs_sim.conformance.drivers import Driver, Key, Rule, Step, matches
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
from xcs_sim.conformance.subject import Subject

_TRIALS, _SHORT = 300, 150
_EARLY_RUNS, _EARLY_TRIALS = 15, 20


@cache
def subsuming_cases(length: int) -> list[Case]:
    on = {"as_subsumption": True, "ga_subsumption": "parents", "theta_sub": 10}
    return [Case(parity_of_two(length), PLAIN_GA | on | {"theta_ga": 2.0, "mu": 0.15})]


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
    if totals[1] >= 60 and totals[0] < totals[1] / 2:
        raise ViolationError(
            "an offspring that is absorbed adds 1 to the numerosity of the rule that absorbs it",
            f"the GA added {totals[0]} micro-classifiers with GA subsumption, and {totals[1]} "
            "without it",
            "what GA subsumption does with the offspring",
        )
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


def _unlike_offspring(length: int) -> list[Case]:
    """Offspring often have fewer # than their parents, but seldom lie within them."""
    on = {"ga_subsumption": "parents", "theta_sub": 1, "mu": 0.5, "chi": 0.0}
    return [Case(f"constant:{length}", PLAIN_GA | on, one_input=True)]


def _containment(subject: Subject, case: Case, seed: int) -> None:
    """Runs without GA subsumption show how many offspring any rule could have absorbed."""

    def early_births(case: Case) -> list[tuple[Step, Counter[Key], set[Key]]]:
        # Later, the rules are so many that most offspring lie within one.
        runs = (subject.history(case, seed + run, _EARLY_TRIALS) for run in range(_EARLY_RUNS))
        return [birth for history in runs for birth in births(history)]

    absorbed = [key not in new for _, added, new in early_births(case) for key in added.elements()]
    contained = [
        (condition, action) not in new
        or any(r.experience for r in step.before.matching(condition, action))
        for step, added, new in early_births(_without_subsumption(case))
        for condition, action in added.elements()
    ]
    if min(len(absorbed), len(contained)) >= 100 and fmean(absorbed) > fmean(contained) + 0.1:
        raise ViolationError(
            "a rule absorbs an offspring only if it matches every input that the offspring matches",
            f"{fmean(absorbed):.0%} of offspring were absorbed, but without GA subsumption only "
            f"{fmean(contained):.0%} had an experienced rule that was general enough",
            "the test of which condition is the more general: it must compare each position",
        )


PROPERTIES = (
    Property(
        "set-subsumption",
        "Only accurate, general rules absorb others",
        _set_subsumption,
        *by_length(subsuming_cases, 4),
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
    Property(
        "containment",
        "A subsumer is at least as general at every position",
        _containment,
        *by_length(_unlike_offspring, 16, least=10),
        needs=("experience", "numerosity"),
        stepwise=True,
    ),
)
