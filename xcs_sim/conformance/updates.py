"""Properties of single steps: which rules are updated, how, and which action is then the best.

These steps are deterministic, so each is compared with Butz & Wilson's formula. Published versions
of XCS differ in details, and every such version is accepted.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import permutations, product, starmap
from typing import NamedTuple

from xcs_sim.conformance.drivers import Driver, Rule, Step, matches, prediction_array
from xcs_sim.conformance.properties import (
    RANGE,
    Case,
    Property,
    UndecidedError,
    ViolationError,
    by_length,
    parity_of_two,
)
from xcs_sim.conformance.subject import History, Subject

TRIALS = 150
# Enough for single precision, and for rules that are reported to three decimal places.
_PAYOFF_SLACK, _SHARE_SLACK = 0.05, 0.01
_SETTINGS = {
    "population_size": 1000,
    "p_wildcard": 0.5,
    "theta_ga": 8.0,
    "epsilon_0": 10.0,
    "error_scale": "absolute",
    "beta": 0.2,
    "beta_p": 0.2,
    "as_subsumption": False,
    "specify": False,
}


@cache
def cases(length: int) -> tuple[Case, ...]:
    """Errors that are far from epsilon_0, near it, all zero, and all large."""
    spec, crowded = parity_of_two(length), {"ga_subsumption": "off", "theta_ga": 4.0, "mu": 0.1}
    return (
        Case(spec, _SETTINGS),
        Case(spec, _SETTINGS | crowded, rewards=(540, 500)),
        Case(f"constant:{length}", _SETTINGS | crowded, one_input=True),
        Case(spec, _SETTINGS, random_rewards=True),
    )


class Update(NamedTuple):
    """An action set before and after a step in which no rule was added or removed."""

    step: Step
    old: list[Rule]
    new: list[Rule]

    def pairs(self) -> Iterator[tuple[Rule, Rule]]:
        return zip(self.old, self.new, strict=True)


def _quiet_steps(history: History) -> Iterator[Step]:
    """Where the GA, subsumption and deletion did nothing, every change is the update's."""
    return (s for s in history.with_room() if s.chosen and s.chosen.copies == s.after.copies)


def _updates(subject: Subject, case: Case, seed: int) -> tuple[Driver, list[Update]]:
    history, found = subject.history(case, seed, TRIALS, exploit=True), []
    for step in _quiet_steps(history):
        assert step.chosen
        old = step.chosen.matching(step.situation, step.action)
        if old and all(r[:2] in step.chosen.unique and r[:2] in step.after.unique for r in old):
            new = [step.after.unique[rule[:2]] for rule in old]
            if any(b.experience != a.experience for a, b in zip(old, new, strict=True)):
                found.append(Update(step, old, new))
    if not found:
        raise UndecidedError("no update was seen apart from the GA and deletion")
    return history.driver, found


def _only_the_action_set(subject: Subject, case: Case, seed: int) -> None:
    for step in _quiet_steps(subject.history(case, seed, TRIALS, exploit=True)):
        assert step.chosen
        later = step.after.unique
        pairs = [(old, later[key]) for key, old in step.chosen.unique.items() if key in later]
        if not step.explore and all(old.experience == new.experience for old, new in pairs):
            continue
        for old, new in pairs:
            inside = old.action == step.action and matches(old.condition, step.situation)
            moved = abs(new.prediction - old.prediction) > 0 or abs(new.error - old.error) > 0
            if new.experience != old.experience + inside or (moved and not inside):
                change = "gains 1 experience" if inside else "is left alone"
                raise ViolationError(
                    f"after action {step.action} on input {step.situation}, rule {old} {change}",
                    f"its experience went from {old.experience} to {new.experience}"
                    + ", and its prediction or error changed" * (moved and not inside),
                    "matching, the count of experience, and whether the previous action set is "
                    "cleared when an episode ends",
                )


def _learning_rate(driver: Driver, updates: Sequence[Update]) -> float:
    """Our beta or, if the learner has its own, that of its most experienced rule's prediction."""
    if driver.obeys("beta"):
        return driver.parameters.beta
    rates = [
        (new.experience, (new.prediction - old.prediction) / (u.step.reward - old.prediction))
        for u in updates
        for old, new in u.pairs()
        if abs(u.step.reward - old.prediction) > RANGE / 10
    ]
    experience, rate = max(rates, default=(0, 0.0))
    if experience and abs(rate * experience - 1) < 0.01:
        raise UndecidedError("the learner does not read settings.beta, and its own did not show")
    return rate if 0 < rate <= 1 else driver.parameters.beta


def _rates(beta: float, experience: int) -> list[float]:
    """With or without averaging of the first updates, wherever the count of them starts."""
    counts = experience, experience + 1, experience - 1
    return [max(beta, 1 / count) for count in counts if count > 0] + [beta]


def _require_step(
    field: str,
    update: Update,
    rules: tuple[Rule, Rule],
    targets: Sequence[float],
    rates: Sequence[float],
    toward: str,
) -> None:
    """One of a rule's estimates must move toward one of the `targets`, at one of the `rates`."""
    old, new = (getattr(rule, field) for rule in rules)
    allowed = [old + rate * (target - old) for target in targets for rate in rates]
    if not any(abs(new - value) <= _PAYOFF_SLACK for value in allowed):
        name = field.replace("_", " ")
        raise ViolationError(
            f"after a reward of {update.step.reward:.6g}, the {name} of rule {rules[0]} "
            f"(experience {rules[1].experience}) moves from {old:.6g} toward {toward}, "
            f"{targets[0]:.6g}, at the rate {rates[0]:.3g}, which gives {allowed[0]:.6g}",
            f"it became {new:.6g}, which no usual order or rate of the updates gives",
            f"the update of the {name}, and its learning rate",
        )


def _predictions(subject: Subject, case: Case, seed: int) -> None:
    if subject.has_own("prediction_rate"):
        raise UndecidedError("your operator sets the rate")
    driver, updates = _updates(subject, case, seed)
    beta = _learning_rate(driver, updates)
    for update in updates:
        for old, new in update.pairs():
            rates = _rates(beta, new.experience)
            if driver.parameters.gradient:
                sides = (old, update.old), (new, update.new)
                rates += [beta * r.fitness / (sum(o.fitness for o in s) or 1) for r, s in sides]
            _require_step(
                "prediction", update, (old, new), [update.step.reward], rates, "the reward"
            )


def _errors(subject: Subject, case: Case, seed: int) -> None:
    driver, updates = _updates(subject, case, seed)
    beta = _learning_rate(driver, updates)
    for update in updates:
        for pair in update.pairs():
            targets = [abs(update.step.reward - rule.prediction) for rule in pair]
            rates = _rates(beta, pair[1].experience)
            _require_step("error", update, pair, targets, rates, "|reward - prediction|")


def _set_sizes(subject: Subject, case: Case, seed: int) -> None:
    driver, updates = _updates(subject, case, seed)
    beta = _learning_rate(driver, updates)
    for update in updates:
        # Wilson's first XCS estimated the size of the match set.
        sets = update.old, update.step.after.matching(update.step.situation)
        sizes = [sum(rule.numerosity for rule in rules) for rules in sets]
        for pair in update.pairs():
            rates = _rates(beta, pair[1].experience)
            _require_step("set_size", update, pair, sizes, rates, "the set's total numerosity")


# It takes error / epsilon_0, above 1. None stands for a learner's own function.
_Accuracy = Callable[[float], float] | None


class _Version(NamedTuple):
    """A way to update fitness: kept for each micro-classifier or for the whole rule, from the error
    before or after its update, and with or without averaging of the first updates."""

    per_micro: bool
    old_error: bool
    averaged: bool
    accuracy: _Accuracy


def _accuracy_functions(driver: Driver) -> list[_Accuracy]:
    alpha, nu = driver.parameters.alpha, driver.parameters.nu
    if not driver.obeys("alpha", "nu", "epsilon_0") or "accuracy" in driver.parameters.plug_ins:
        return [None]
    return [
        lambda ratio: float(alpha * ratio**-nu),
        lambda ratio: float(alpha ** (ratio - 1)),
        lambda ratio: float(0.1 * alpha ** (ratio - 1)),
    ]


def _fitness_fault(
    driver: Driver, update: Update, beta: float, version: _Version
) -> tuple[str, str] | None:
    """What was expected and what was seen, if this version does not explain the update."""
    errors = [rule.error for rule in (update.old if version.old_error else update.new)]
    ratios = [error / driver.epsilon_0 for error in errors]
    # Sums of tiny accuracies are rounded or guarded in many ways, and so is the threshold itself.
    if min(ratios) > 5 or any(abs(error - driver.epsilon_0) < _PAYOFF_SLACK for error in errors):
        return None
    copies, shares = [rule.numerosity for rule in update.old], []
    for old, new in update.pairs():
        rate = max(beta, version.averaged / max(new.experience, 1))
        target = old.fitness + (new.fitness - old.fitness) / rate
        shares.append(target * (old.numerosity if version.per_micro else 1))
    slack = _SHARE_SLACK * (max(copies) if version.per_micro else 1)

    def described(i: int) -> str:
        return f"rule {update.old[i]} (error {errors[i]:.4g}, numerosity {copies[i]})"

    if abs(sum(shares) - 1) > slack * math.sqrt(len(shares)):
        expected = "the fitnesses in an action set move toward shares that add up to 1"
        return expected, f"in a set of {len(shares)}, they moved toward a sum of {sum(shares):.3g}"
    if accuracy := version.accuracy:
        weights = [n * (1 if r < 1 else accuracy(r)) for n, r in zip(copies, ratios, strict=True)]
        due = [weight / sum(weights) for weight in weights]
        gap, i = max((abs(due[i] - share), i) for i, share in enumerate(shares))
        if gap > slack:
            return (
                f"the fitness of {described(i)} moves toward {due[i]:.3g}, which is its accuracy x "
                "numerosity over the action set's sum of those",
                f"it moved toward {shares[i]:.3g}",
            )
    for i, j in permutations(range(len(shares)), 2):
        clearly_worse = errors[i] < 1 and errors[j] > RANGE / 4 and ratios[j] > 10
        most = shares[i] / copies[i] * (0.5 if clearly_worse else 1)
        if errors[i] <= errors[j] and shares[j] / copies[j] > most + 2 * slack:
            amount = "less" if clearly_worse else "no more"
            return (
                f"for each of its copies, {described(j)} gets {amount} "
                f"of the action set's fitness than {described(i)}",
                f"they got {shares[j] / copies[j]:.3g} and {shares[i] / copies[i]:.3g}",
            )
    return None


def _fitness_versions(subject: Subject, case: Case, seed: int) -> list[_Version]:
    """Those that explain every update. If there is none, the fault is that of the last to go."""
    driver, updates = _updates(subject, case, seed)
    beta = _learning_rate(driver, updates)
    either = False, True
    versions = list(starmap(_Version, product(either, either, either, _accuracy_functions(driver))))
    for update in updates:
        faults = {version: _fitness_fault(driver, update, beta, version) for version in versions}
        versions = [version for version, fault in faults.items() if not fault]
        if not versions:
            expected, seen = next(filter(None, faults.values()))
            raise ViolationError(expected, seen, "the accuracy function, and the update of fitness")
    return versions


def _fitnesses(subject: Subject, case: Case, seed: int) -> None:
    _fitness_versions(subject, case, seed)


def _best_action(subject: Subject, case: Case, seed: int) -> None:
    ways = {False, True}
    with suppress(UndecidedError, ViolationError):
        all_accurate = cases(case.problem.length)[2]
        ways = {version.per_micro for version in _fitness_versions(subject, all_accurate, seed)}
    for step in subject.history(case, seed, TRIALS, exploit=True).steps:
        rules = step.chosen.matching(step.situation) if step.chosen and not step.explore else []
        # With little fitness behind a prediction, the rounding of fitness could decide it.
        if any(sum(r.fitness for r in rules if r.action == a) < 0.05 for a in (0, 1)):
            continue
        arrays = {way: prediction_array(rules, "prediction", way) for way in sorted(ways)}
        ways = {way for way, a in arrays.items() if a[step.action] >= max(a.values()) - RANGE / 200}
        if not ways:
            array = next(iter(arrays.values()))
            raise ViolationError(
                f"exploiting on input {step.situation} takes action {1 - step.action}, whose "
                f"fitness-weighted mean prediction is {array[1 - step.action]:.5g}",
                f"it took action {step.action}, with {array[step.action]:.5g}",
                "the prediction array, and the choice of the best action",
            )


def _stepwise(
    name: str, statement: str, check: Callable[[Subject, Case, int], None], *needs: str
) -> Property:
    return Property(name, statement, check, *by_length(cases, 4), needs, exact=True, stepwise=True)


_COUNTS = "experience", "numerosity"
PROPERTIES = (
    _stepwise("action-set", "Only the action set is updated", _only_the_action_set, *_COUNTS),
    _stepwise(
        "prediction-update",
        "Predictions move toward the reward",
        _predictions,
        "prediction",
        *_COUNTS,
    ),
    _stepwise(
        "error-update",
        "Errors move toward the absolute error",
        _errors,
        "prediction",
        "error",
        *_COUNTS,
    ),
    _stepwise(
        "fitness-update",
        "Fitness moves toward relative accuracy",
        _fitnesses,
        *("prediction", "error", "fitness", *_COUNTS),
    ),
    _stepwise(
        "set-size-update",
        "Set size estimates move toward the set's size",
        _set_sizes,
        *("prediction", "set_size", *_COUNTS),
    ),
    _stepwise(
        "best-action",
        "Exploiting takes the best-predicted action",
        _best_action,
        *("prediction", "fitness", "numerosity"),
    ),
)
