"""Properties of mutation: what it can change, and how often."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from operator import ne

from scipy.special import bdtr

from xcs_sim.conformance.discovery import LEVEL, PLAIN_GA, births, require_rates, takes_rates
from xcs_sim.conformance.properties import (
    Case,
    Property,
    UndecidedError,
    ViolationError,
    by_length,
)
from xcs_sim.conformance.subject import Subject, inputs_of

_MUTATION_RUNS, _MUTATION_TRIALS = 80, 50
_RATE_RUNS, _RATE_TRIALS = 40, 8


def _mutation_cases(length: int) -> list[Case]:
    settings = PLAIN_GA | {"population_size": 200, "mu": 0.1, "chi": 0.0}
    del settings["p_wildcard"]  # it changes from run to run
    return [Case(f"constant:{length}", settings, one_input=True, random_rewards=True)]


def _mutation(subject: Subject, case: Case, seed: int) -> None:
    """On one input only mutation can bring a symbol that covering did not put at a position."""
    if subject.switched_off("mu"):
        raise UndecidedError("mu is set to 0")
    starts = [replace(case, settings={**case.settings, "p_wildcard": p}) for p in (0.0, 0.8, 0.8)]
    tries, hits, offspring = Counter[tuple[int, str]](), Counter[tuple[int, str]](), 0
    specialised = Counter[str]()
    for run in range(_MUTATION_RUNS):
        driver, inputs = subject.start(starts[run % 3], seed + run), inputs_of(case, seed + run)
        situation, payoffs = next(inputs)
        step = driver.watch(situation, payoffs, exploit=False)[0]
        first = step.after
        for _, payoffs in islice(inputs, _MUTATION_TRIALS):
            driver.show(situation, payoffs)
        last = driver.population()
        offspring += last.micros - first.micros
        for at, bit in enumerate(situation):
            for symbol in {"#", bit} - {rule.condition[at] for rule in first.rules}:
                tries[at, symbol] += 1
                hits[at, symbol] += any(rule.condition[at] == symbol for rule in last.rules)
            if all(rule.condition[at] == "#" for rule in first.rules):
                values = {rule.condition[at] for rule in last.rules} - {"#"}
                specialised[
                    "both" if len(values) == 2 else "wrong" if values - {bit} else "other"
                ] += 1
        if len(+hits) == 3 * len(situation) and specialised.total() >= 40:
            break
    # Niche mutation never gives the wrong value. Free mutation gives it alone a quarter of the time
    # at most, and often gives both.
    if specialised["wrong"] > max(10, specialised.total() / 3, 4 * specialised["both"]):
        raise ViolationError(
            "mutation turns # into the input's value, or into either value by chance",
            f"on one input, {specialised['wrong']} of {specialised.total()} positions that began "
            "as # only ever got the other value",
            "the value that mutation takes from the input",
        )
    for (at, symbol), count in sorted(tries.items()):
        alike = [key for key in tries if (key[1] == "#") == (symbol == "#")]
        rate = sum(hits[key] for key in alike) / sum(tries[key] for key in alike)
        # If no position ever changes this way, take a very low chance for each offspring.
        rate = rate or 1 - 0.995 ** (offspring / (run + 1))
        if not hits[at, symbol] and (1 - rate) ** count < 100 * LEVEL:
            change = "a specified bit into #" if symbol == "#" else f"# into the input's {symbol}"
            raise ViolationError(
                f"mutation can turn {change} at every position",
                f"it never did so at position {at} (counted from 0), in {count} runs",
                "mutation",
            )


def _rate_cases(length: int) -> list[Case]:
    settings = PLAIN_GA | {"mu": 0.1, "chi": 0.0}
    return [Case(f"constant:{length}", settings, one_input=True, random_rewards=True)]


def _mutation_rate(subject: Subject, case: Case, seed: int) -> None:
    """An offspring's distance to the nearest older rule is at most its number of mutations."""
    require_rates(subject, seed)
    # In a short run the rules are few, so the nearest one is mostly the parent.
    histories = [subject.history(case, seed + run, _RATE_TRIALS) for run in range(_RATE_RUNS)]
    if not takes_rates(subject, histories[0]):
        raise UndecidedError("the learner's mutation does not follow settings.mu")
    mu, length = histories[0].driver.parameters.mu, case.problem.length
    born = [birth for history in histories for birth in births(history)]
    distances = [
        min(sum(map(ne, condition, older)) for older, _ in step.chosen.copies)
        for step, _, new in born
        for condition, _ in new
        if step.chosen
    ]
    total = sum(added.total() for _, added, _ in born)
    # Some programs draw the old symbol again, and some mutants are in the population already.
    mutated = 1 - (1 - mu) ** length
    if bdtr(len(distances), total, mutated / 2) < LEVEL:
        raise ViolationError(
            f"with mu={mu:g} and {length} positions, about {mutated:.0%} of offspring mutate",
            f"only {len(distances)} of {total} offspring were new rules",
            "the chance of mutation: mu is for each position, and not for the whole rule",
        )
    # Each new rule has at least one mutation, and the other positions mutate by chance.
    further, places = sum(max(d - 1, 0) for d in distances), len(distances) * (length - 1)
    if further > 1.5 * mu * places and bdtr(places - further, places, 1 - mu) < LEVEL:
        raise ViolationError(
            f"with mu={mu:g}, positions mutate independently, so a new rule differs from its "
            f"parent at no more than {1 + mu * (length - 1):.2g} positions on average",
            f"{len(distances)} new rules differed from the nearest older rule at "
            f"{sum(distances) / len(distances):.2g} positions on average",
            "the random draws of mutation: each position needs its own",
        )


PROPERTIES = (
    Property(
        "mutation",
        "Mutation generalises and specialises every position",
        _mutation,
        *by_length(_mutation_cases, 5),
        needs=("condition",),
        stepwise=True,
    ),
    Property(
        "mutation-rate",
        "Positions mutate independently, at about the rate mu",
        _mutation_rate,
        *by_length(_rate_cases, 12, least=4),
        needs=("numerosity",),
        stepwise=True,
    ),
)
