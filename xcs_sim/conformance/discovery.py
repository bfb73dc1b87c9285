"""Properties of how rules are made: covering, and the GA apart from mutation."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations_with_replacement, islice
from statistics import fmean

from scipy.special import bdtr

from xcs_sim.conformance import updates
from xcs_sim.conformance.drivers import Key, Step, matches
from xcs_sim.conformance.properties import (
    NEVER,
    Case,
    Property,
    UndecidedError,
    ViolationError,
    by_length,
    parity_of_two,
)
from xcs_sim.conformance.subject import History, Subject, inputs_of

_TRIALS, _COVERING_RUNS = 300, 60
# The chance that a correct learner fails one statistical comparison, before any confirmation.
LEVEL = 1e-5
# Two offspring, a rule from Lanzi's specify, and one to spare.
_MOST_ADDED = 4
# In ticks for each explore step, as a clock may count the exploit steps too.
_FASTEST_CLOCK = 2.5
# A GA in every step, with room for all offspring and nothing else that adds or absorbs rules.
PLAIN_GA = {
    "population_size": 1000,
    "p_wildcard": 0.5,
    "theta_ga": 0.0,
    "beta": 0.2,
    "beta_p": 0.2,
    "ga_subsumption": "off",
    "as_subsumption": False,
    "theta_sub": NEVER,
    "specify": False,
}


def births(history: History) -> Iterator[tuple[Step, Counter[Key], set[Key]]]:
    """Each step in which the GA added micro-classifiers, with those and the ones that are new."""
    for step in history.with_room():
        assert step.chosen
        if step.growth > 0:
            added = step.after.copies - step.chosen.copies
            yield step, added, added.keys() - step.chosen.copies.keys()


def _covering_cases(length: int) -> list[Case]:
    return [Case(f"constant:{length}", {"p_wildcard": 0.3, "theta_ga": float(NEVER)})]


def _covering(subject: Subject, case: Case, seed: int) -> None:
    wild, total, look_at = Counter[str](), Counter[str](), "covering"
    for run, (situation, payoffs) in enumerate(islice(inputs_of(case, seed), _COVERING_RUNS)):
        driver = subject.start(case, seed + run)
        step = driver.watch(situation, payoffs, exploit=False)[0]
        covered = step.chosen or step.after
        if not covered.matching(situation):
            expected = f"once an action is chosen for input {situation}, some rule matches it"
            raise ViolationError(expected, f"none of {len(covered.rules)} rules did", look_at)
        for condition, action in covered.copies - step.before.copies:
            if not matches(condition, situation):
                expected = f"a rule that covers input {situation} matches it"
                raise ViolationError(expected, f"covering made {condition}:{action}", look_at)
            for at, (symbol, bit) in enumerate(zip(condition, situation, strict=True)):
                for group in ("all positions", f"position {at}", f"positions whose input is {bit}"):
                    wild[group] += symbol == "#"
                    total[group] += 1
    if not total or subject.has_own("covering"):
        return
    own = wild["all positions"] / total["all positions"]
    chance = driver.parameters.p_wildcard if driver.obeys("p_wildcard") else own
    for group, count in total.items():
        tails = bdtr(wild[group], count, chance), bdtr(count - wild[group], count, 1 - chance)
        # The margin allows for programs that never make a rule of # alone.
        if min(tails) < LEVEL and abs(wild[group] / count - chance) > 0.1:
            raise ViolationError(
                f"covering puts # at each position with chance {chance:.2g}",
                f"at {group}, {wild[group]} of {count} symbols were #",
                look_at,
            )


def _offspring(subject: Subject, case: Case, seed: int) -> None:
    look_at = "how the GA copies a parent, and whether the two then share one condition"
    for step in subject.history(case, seed, updates.TRIALS, exploit=True).steps:
        if not step.chosen:
            continue
        if step.growth > _MOST_ADDED:
            expected = "the GA adds two offspring, each with a numerosity of 1"
            seen = f"one step added {step.growth} micro-classifiers"
            raise ViolationError(expected, seen, look_at)
        for rule in step.after.rules:
            # Some programs start the count at 1, and some update offspring in their first step.
            if rule.experience > 2 and rule[:2] not in step.chosen.copies:
                seen = f"rule {rule} first appeared with an experience of {rule.experience}"
                expected = "an offspring has no experience, and its parents stay as they were"
                raise ViolationError(expected, seen, look_at)


def _inheritance(subject: Subject, case: Case, seed: int) -> None:
    """Programs copy, average, reduce or reset an offspring's estimates. None makes them larger."""
    history = subject.history(case, seed, updates.TRIALS, exploit=True)
    start = history.steps[0].chosen or history.steps[0].after
    for step, _, new in births(history):
        assert step.chosen
        older = [rule for rule in step.after.rules if rule[:2] not in new]
        sources = [*start.rules, *step.chosen.matching(step.situation)]
        sources += [rule for rule in older if matches(rule.condition, step.situation)]
        for child in (r for r in step.after.rules if r[:2] in new and not r.experience):
            for field in ("prediction", "error", "fitness"):
                most = max(getattr(rule, field) for rule in sources)
                most = max(most, step.reward) if field == "prediction" else most
                if getattr(child, field) > 1.01 * most + 0.01:
                    raise ViolationError(
                        f"an offspring's {field} is at most that of one of its parents",
                        f"rule {child} started with {getattr(child, field):.5g}, and no possible "
                        f"parent had more than {most:.5g}",
                        "the estimates that offspring get, above all after crossover",
                    )


def _timing_cases(length: int) -> list[Case]:
    settings = PLAIN_GA | {"theta_ga": 20.0, "mu": 0.3}
    return [Case(f"constant:{length}", settings, one_input=True, random_rewards=True)]


def _timing(subject: Subject, case: Case, seed: int) -> None:
    history = subject.history(case, seed, _TRIALS)
    runs = sum(step.growth > 0 for step in history.steps)
    trials = len(history.steps)
    theta = history.driver.parameters.theta_ga
    if history.driver.obeys("theta_ga"):
        usual = 2 * trials / theta  # there are two action sets
        least, most = usual / 3, _FASTEST_CLOCK * usual
        expected = f"with theta_ga={theta:g}, the GA runs about {usual:.0f} times"
    else:
        least, most = 1, 0.7 * trials
        expected = "the GA runs now and then, but not in nearly every step,"
    if not least <= runs <= most:
        raise ViolationError(
            f"{expected} in {trials} explore steps",
            f"it added offspring in {runs} of them",
            "the GA's trigger: the clock, the time stamps and their mean in the action set",
        )


def _stamp_cases(length: int) -> list[Case]:
    """Specific rules make covering go on late into the run, and mutation makes niches overlap."""
    settings = PLAIN_GA | {"theta_ga": 30.0, "mu": 0.1, "p_wildcard": 0.2}
    return [Case(f"constant:{length}", settings, random_rewards=True)]


def _time_stamps(subject: Subject, case: Case, seed: int) -> None:
    """The stamps are worked out from the run. A run of the GA that added nothing is not seen, but
    would only make the true stamps later."""
    history, stamps = subject.history(case, seed, _TRIALS), dict[Key, int]()
    if not history.driver.obeys("theta_ga"):
        raise UndecidedError("the learner does not read settings.theta_ga")
    theta = history.driver.parameters.theta_ga
    for now, step in enumerate(history.steps):
        stamps = {key: stamps.get(key, now) for key in step.after.copies}
        if not step.chosen or step.growth <= 0:
            continue
        # A rule that enters an empty action set comes from covering.
        if not (own := step.chosen.matching(step.situation, step.action)):
            continue
        # Some programs run the GA in the match set, or do not weigh stamps by numerosity.
        waits = [
            now - fmean([stamps.get(r[:2], 0) for r in rules], [r.numerosity**power for r in rules])
            for rules in (own, step.chosen.matching(step.situation))
            for power in (1, 0)
        ]
        if max(waits) < theta / _FASTEST_CLOCK:
            raise ViolationError(
                f"with theta_ga={theta:g}, the GA waits until {theta:g} steps have passed, on "
                "average, since the action set's rules were made or last took part in the GA",
                f"it ran in step {now + 1}, when {waits[0]:.3g} steps had passed",
                "the time stamps that covering and offspring get, and the mean of the stamps",
            )
        stamps |= {rule[:2]: now for rule in own}


@cache
def _cloning_cases(length: int) -> list[Case]:
    return [Case(parity_of_two(length), PLAIN_GA | {"mu": 0.0, "chi": 0.0, "p_wildcard": 0.3})]


def _reproduction(subject: Subject, case: Case, seed: int) -> None:
    history = subject.history(case, seed, _TRIALS)
    if not any(step.growth > 0 for step in history.steps):
        raise ViolationError(
            "an offspring that equals its parent joins the population too, as one more copy",
            f"without mutation and crossover, the GA added nothing in {_TRIALS} explore steps",
            "how offspring are inserted",
        )
    total = outside = changed = 0
    for step, added, new in births(history):
        total, changed = total + added.total(), changed + len(new)
        outside += sum(n for key, n in added.items() if not matches(key[0], step.situation))
    if total >= 20 and outside > total / 2:
        raise ViolationError(
            "parents come from the action set, so most offspring match the present input",
            f"{outside} of {total} offspring did not",
            "the set from which parents are selected, and mutation",
        )
    if total >= 20 and changed > total / 4 and takes_rates(subject, history):
        raise ViolationError(
            "with mu=0 and chi=0, offspring are copies of their parents",
            f"{changed} of {total} offspring were new rules",
            "the chances of mutation and crossover",
        )


def takes_rates(subject: Subject, history: History) -> bool:
    return history.driver.obeys("mu", "chi") and not subject.has_own("mutation")


def require_rates(subject: Subject, seed: int) -> None:
    """Offspring reveal their parents only if mutation and crossover can be turned off."""
    history = subject.history(_cloning_cases(5)[0], seed, _TRIALS)
    if any(new for _, _, new in births(history)):
        raise UndecidedError("mu=0 and chi=0 do not turn off the learner's mutation and crossover")


def _selection_cases(length: int) -> list[Case]:
    return [Case(parity_of_two(length), PLAIN_GA | {"mu": 0.04, "chi": 0.0})]


def _selection(subject: Subject, case: Case, seed: int) -> None:
    require_rates(subject, seed)
    chosen, blind = 0, 0.0
    for step, added, new in births(subject.history(case, seed, _TRIALS * 3 // 2)):
        rules = [r for r in step.after.matching(step.situation, step.action) if r[:2] not in new]
        # Programs select by fitness per copy, per rule, or times numerosity. These lose by all.
        scores = [[r.fitness * r.numerosity**power for r in rules] for power in (-1, 0, 1)]
        bars = [max(row, default=0) / 10 for row in scores]
        unfit = {
            rule[:2]
            for rule, *own in zip(rules, *scores, strict=True)
            if all(score < bar for score, bar in zip(own, bars, strict=True))
        }
        # In a smaller set, a tournament may be little better than a blind draw.
        if len(rules) >= 5 and len(rules) - len(unfit) >= 2:
            chosen += sum(added[key] for key in unfit)
            blind += (added.total() - len(new)) * len(unfit) / len(rules)
    if blind >= 30 and chosen > 0.75 * blind:
        raise ViolationError(
            "rules with under a tenth of their action set's best fitness seldom become parents",
            f"they had {chosen} offspring, where drawing rules blindly would give {blind:.0f}",
            "the selection of parents",
        )


def _crossover_cases(length: int) -> list[Case]:
    settings = PLAIN_GA | {"mu": 0.0, "chi": 1.0}
    return [Case(f"constant:{length}", settings, random_rewards=True)]


def _crossover(subject: Subject, case: Case, seed: int) -> None:
    if subject.switched_off("chi"):
        raise UndecidedError("chi is set to 0")

    def symbols(first: str, second: str) -> list[set[str]]:
        return [{*pair} for pair in zip(first, second, strict=True)]

    chances, crossed, wrong = 0, 0, []
    for step, added, new in births(subject.history(case, seed, _TRIALS)):
        assert step.chosen
        rules = step.chosen.matching(step.situation)
        mates = [rule.condition for rule in rules if rule.action == step.action]
        chances += sum(len({*column}) > 1 for column in zip(*mates, strict=True)) > 1
        crossed += bool(new)
        if new and len(children := [key[0] for key in added.elements()]) == 2:
            pairs = combinations_with_replacement({rule.condition for rule in rules}, 2)
            if not any(symbols(*pair) == symbols(*children) for pair in pairs):
                wrong.append(children)
    if chances >= 60 and not crossed:
        raise ViolationError(
            "with chi=1, parents that differ have offspring that mix their conditions",
            f"{chances} runs of the GA in sets of unlike rules made no new rule",
            "the chance of crossover, and whether the two parents are selected independently",
        )
    require_rates(subject, seed)
    if len(wrong) > max(3, crossed / 4):
        raise ViolationError(
            "crossover swaps symbols, so two offspring together hold what their parents held",
            f"{len(wrong)} of {crossed} pairs of offspring fit no pair of parents, such as "
            + " and ".join(wrong[0]),
            "crossover, above all whether a symbol is overwritten before it is copied",
        )


PROPERTIES = (
    Property(
        "covering",
        "Covering makes matching rules, with # by chance",
        _covering,
        *by_length(_covering_cases, 8, least=2),
        needs=("condition",),
        stepwise=True,
    ),
    Property(
        "offspring",
        "Offspring start as single, inexperienced rules",
        _offspring,
        *by_length(updates.cases, 4),
        needs=("experience",),
        exact=True,
        stepwise=True,
    ),
    Property(
        "inheritance",
        "Offspring take their estimates from their parents",
        _inheritance,
        *by_length(updates.cases, 4),
        needs=("prediction", "experience", "numerosity"),
        exact=True,
        stepwise=True,
    ),
    Property(
        "ga-timing",
        "The GA waits between its runs in a set",
        _timing,
        *by_length(_timing_cases, 4),
        needs=("numerosity",),
        stepwise=True,
    ),
    Property(
        "time-stamps",
        "New rules do not make the GA run early",
        _time_stamps,
        *by_length(_stamp_cases, 6, least=2),
        needs=("numerosity",),
        stepwise=True,
    ),
    Property(
        "reproduction",
        "The GA reproduces rules of the action set",
        _reproduction,
        *by_length(_cloning_cases, 5),
        needs=("numerosity",),
        stepwise=True,
    ),
    Property(
        "selection",
        "Fitter rules become parents more often",
        _selection,
        *by_length(_selection_cases, 4, least=3),
        needs=("fitness", "numerosity"),
        stepwise=True,
    ),
    Property(
        "crossover",
        "Crossover swaps symbols between offspring",
        _crossover,
        *by_length(_crossover_cases, 6, least=3),
        needs=("numerosity",),
        stepwise=True,
    ),
)
