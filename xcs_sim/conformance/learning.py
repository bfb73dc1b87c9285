"""Properties of whole runs on single-step problems."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from math import prod
from random import Random
from statistics import fmean, median, variance

from scipy.special import stdtr

from xcs_sim.conformance.drivers import Driver, OutsideDriver, Rule
from xcs_sim.conformance.properties import (
    RANGE,
    Case,
    Property,
    UndecidedError,
    ViolationError,
    by_length,
    parity_of_two,
)
from xcs_sim.conformance.subject import Subject, inputs_of
from xcs_theory.suites.census import census

STRETCH = 100
# Many times what XCS needs, so that slow but correct versions pass. A run ends once it succeeds.
MOST_TRIALS, _MOST_SLOWNESS = 20_000, 5
_SMALL = {"population_size": 200, "theta_ga": 25.0}
_FAST = {"population_size": 200, "theta_ga": 5.0}
_BELOW_ZERO = (-RANGE / 10, -RANGE)
_SYMMETRY_RUNS = 10
# The chance that a correct learner fails the test of symmetry, before any confirmation.
_LEVEL = 0.01


def _slowness(driver: Driver) -> float:
    """How much longer than with the standard settings it may take to find and rate a rule."""
    if not driver.obeys("theta_ga", "mu"):
        return _MOST_SLOWNESS
    p = driver.parameters
    factors = p.theta_ga / 25, 0.04 / (p.mu or 0.04), 0.2 / p.beta, 1 + (p.mutation == "free")
    return min(prod(max(1, factor) for factor in factors), _MOST_SLOWNESS)


def stretches(driver: Driver, trials: int = MOST_TRIALS) -> Iterator[tuple[int, float]]:
    """The trials so far and the latest performance, after each stretch of a run. A learner with a
    slower GA gets more than `trials`."""
    done = 0
    while done < trials * _slowness(driver):
        done += STRETCH
        yield done, driver.play(STRETCH)


def _seed_cases(length: int) -> list[Case]:
    settings = {"population_size": 40, "theta_ga": 2.0, "mu": 0.1}
    return [Case(parity_of_two(length), settings)]


def _seeded(subject: Subject, case: Case, seed: int) -> None:
    def record(own_seed: int) -> list[object]:
        driver, inputs = subject.start(case, own_seed), islice(inputs_of(case, seed), 400)
        actions = [driver.show(*each, explore=not step % 2) for step, each in enumerate(inputs)]
        return [*actions, sorted(map(repr, driver.population().rules))]

    first, again = record(seed), record(seed)
    look_at = "every random draw, the order of sets, and anything that instances share"
    if first != again:
        at = next(
            at for at, pair in enumerate(zip(first, again, strict=True)) if pair[0] != pair[1]
        )
        seen = "their final rules" if at == len(first) - 1 else f"their actions in step {at + 1}"
        expected = "two runs with the same seed, inputs and rewards are the same"
        raise ViolationError(expected, f"{seen} differed", look_at)
    if first == record(seed + 1):
        expected = "runs with different seeds differ"
        raise ViolationError(expected, "they were the same", "whether the seed is used")


def _exploring_cases(length: int) -> list[Case]:
    """Even a wrong action pays, so that it does not look worse than one that is still untried."""
    specs = f"bits:{'01' * 2 ** (length - 1)}", f"bits:{('2012' * 2**length)[: 2**length]}"
    return [Case(spec, _SMALL, rewards=(RANGE, RANGE / 2), one_input=True) for spec in specs]


def _explores(subject: Subject, case: Case, seed: int) -> None:
    driver, taken, least = subject.start(case, seed), Counter[int | None](), 20
    actions = range(case.problem.actions)
    for situation, payoffs in islice(inputs_of(case, seed), MOST_TRIALS // 2):
        if isinstance(driver, OutsideDriver):
            taken[driver.show(situation, payoffs)] += 1
        else:
            taken.update(step.action for step in driver.watch(situation, payoffs, exploit=False))
        if all(taken[action] >= least for action in actions):
            return
    rarest = min(actions, key=taken.__getitem__)
    raise ViolationError(
        "exploring keeps trying every action",
        f"action {rarest} was taken {taken[rarest]} times in {taken.total():,} explore steps",
        "the choice of an action when exploring, and the actions that covering gives",
    )


def require_learnt(driver: Driver, best: float, look_at: str, trials: int = MOST_TRIALS) -> None:
    """The run must be at its `best` performance in two stretches in a row."""
    seen = [-RANGE]
    for _, performance in stretches(driver, trials):
        if min(performance, seen[-1]) >= best - 1e-9 * abs(best):
            return
        seen.append(performance)
    last, trials = fmean(seen[-10:]), STRETCH * (len(seen) - 1)
    ended = f"{last:.1%} were right" if best == 1 else f"the return was {last:.4g} of {best:.4g}"
    raise ViolationError(
        f"{2 * STRETCH} exploit problems in a row are answered best",
        f"in {trials:,} trials they never were, and in the last {10 * STRETCH:,} {ended}",
        look_at,
    )


def _is_unbalanced(spec: str) -> bool:
    outputs = spec.partition(":")[2]
    return {*outputs} == {"0", "1"} and min(map(outputs.count, "01")) <= len(outputs) / 4


def _functions(length: int) -> list[Case]:
    """Where one action is seldom right, an overgeneral rule can hold out against a correct XCS for
    very long. Covering without # keeps such rules from starting."""
    specs = (row.spec for row in census(length).rows)
    specific = _SMALL | {"p_wildcard": 0.0}
    return [Case(spec, specific if _is_unbalanced(spec) else _SMALL, yields=True) for spec in specs]


def _learning_cases() -> list[Case]:
    larger = _SMALL | {"population_size": 400}
    return [
        *_functions(3),
        Case("bits:00011222", _SMALL, yields=True),
        Case("bits:00112233", larger, yields=True),
        Case("layered-mux:3", _SMALL, yields=True),
        Case("mux:3", _SMALL, yields=True, rewards=_BELOW_ZERO),
        Case("mux:6", larger, yields=True),
    ]


def _smaller_learning_cases() -> list[Case]:
    below_zero = [Case(f"parity:{n}", _SMALL, yields=True, rewards=_BELOW_ZERO) for n in (1, 2)]
    specs = "bits:02", "bits:03", "bits:0122", "bits:0123"
    cases = [*_functions(1), *_functions(2), *below_zero]
    cases += [Case(spec, _SMALL, yields=True) for spec in specs]
    return sorted(cases, key=lambda case: case.problem.length)


def _learns(subject: Subject, case: Case, seed: int) -> None:
    look_at = "matching, the updates and the choice of the best action; then selection and deletion"
    driver = subject.start(case, seed)
    driver.play(1)
    if _is_unbalanced(case.spec) and (
        driver.parameters.p_wildcard or not driver.obeys("p_wildcard")
    ):
        raise UndecidedError("an unbalanced problem is a fair test only with p_wildcard=0")
    require_learnt(driver, 1, look_at)


def _typical(rules: Sequence[Rule], measure: Callable[[Rule], float]) -> float:
    """The median over micro-classifiers. Under XCSG, rules of low fitness lag far behind."""
    return median(value for rule in rules for value in [measure(rule)] * rule.numerosity)


def _estimate_cases(length: int) -> list[Case]:
    settings = _SMALL | {"beta": 0.2, "beta_p": 0.2}
    graded = Case(parity_of_two(length), settings, rewards=(0.9 * RANGE, 0.2 * RANGE))
    return [graded, Case(f"constant:{length}@noise=gaussian:200", settings)]


def _estimates(subject: Subject, case: Case, seed: int) -> None:
    """Averages over snapshots, of the rules whose inputs all have the same expected payoff."""
    driver, problem = subject.start(case, seed), case.problem
    offsets, errors, theory = list[float](), list[float](), 0.0
    window = 10 if problem.noisy else 2
    for _ in stretches(driver, MOST_TRIALS // 4):
        rules = [r for r in driver.population().rules if r.experience > 30]
        if not (rules := [r for r in rules if len(problem.payoff_shares(*r[:2])) == 1]):
            continue
        due = {rule: problem.prediction_and_error(*rule[:2]) for rule in rules}
        offset = {rule: rule.prediction - due[rule][0] for rule in rules}
        signed = offset if problem.noisy else {rule: abs(gap) for rule, gap in offset.items()}
        offsets.append(_typical(rules, signed.__getitem__))
        errors.append(_typical(rules, lambda rule: rule.error))
        theory, slack = due[rules[0]][1], RANGE / 100
        # An error that is measured from the updated prediction is smaller by the factor 1 - beta.
        right_error = 0.4 * theory <= fmean(errors[-window:]) <= 1.4 * theory + slack
        right_prediction = abs(fmean(offsets[-window:])) <= 0.4 * theory + slack
        if len(errors) >= window and right_error and right_prediction:
            return
    if not errors:
        expected = "some rules that match inputs of one payoff become experienced"
        raise ViolationError(expected, "none did", "the count of experience, the GA and deletion")
    raise ViolationError(
        "an experienced rule whose inputs pay alike predicts their mean payoff, with an error near "
        f"{theory:.3g}",
        f"the typical rule's prediction was off by {fmean(offsets[-window:]):.3g}, and its error "
        f"was {fmean(errors[-window:]):.3g}",
        "the updates of prediction and error",
    )


def _first_bit_cases(length: int) -> list[Case]:
    """One relevant bit: the first, and then the last."""
    marks = "1".ljust(length, "0")
    return [Case(f"parity-of:{each}", _FAST, yields=True) for each in (marks, marks[::-1])]


_GENERALISING = "the GA, the fitness that it selects by, and subsumption"


def _generalises(subject: Subject, case: Case, seed: int) -> None:
    driver, marks = subject.start(case, seed), case.spec.partition(":")[2]
    optimal = {(marks.replace("0", "#").replace("1", bit), a) for bit in "01" for a in (0, 1)}
    irrelevant = [at for at, mark in enumerate(marks) if mark == "0"]
    for done, _ in stretches(driver):
        copies = driver.population().copies
        specified = sum(n for key, n in copies.items() for at in irrelevant if key[0][at] != "#")
        share = specified / max(copies.total() * len(irrelevant), 1)
        missing = sorted(optimal - copies.keys())
        if share < 1 / 3 and not missing:
            return
        trials = done
    raise ViolationError(
        "the four rules that specify only the relevant bit are found, and the population has # in "
        "over two thirds of its irrelevant positions",
        f"after {trials:,} trials it had # in {1 - share:.0%} of them"
        + "".join(f", and lacked {condition}:{action}" for condition, action in missing[:1]),
        _GENERALISING,
    )


def _answers_unseen(subject: Subject, case: Case, seed: int) -> None:
    """What `_generalises` shows by the rules, this shows by the answers alone."""
    length, random = case.problem.length, Random(seed)
    for trials in (MOST_TRIALS // 32, MOST_TRIALS // 8, MOST_TRIALS // 2, 2 * MOST_TRIALS):
        driver, inputs = subject.start(case, seed + trials), inputs_of(case, seed)
        unseen = {
            f"{number:0{length}b}" for number in random.sample(range(2**length), 2**length // 4)
        }
        for situation, payoffs in islice((x for x in inputs if x[0] not in unseen), trials):
            driver.show(situation, payoffs)
        count, right = len(unseen), 0
        while unseen:
            situation, payoffs = next(x for x in inputs if x[0] in unseen)
            unseen.remove(situation)
            right += driver.answer(situation, payoffs) == payoffs.index(max(payoffs))
        if right >= 0.95 * count:
            return
        if trials >= _slowness(driver) * MOST_TRIALS // 2:
            break
    raise ViolationError(
        "with one relevant bit, inputs that were held back from learning are answered correctly",
        f"after {trials:,} explore steps, only {right} of those {count} were answered correctly",
        _GENERALISING,
    )


def _symmetry_cases(length: int) -> list[Case]:
    """Action 1 is right if the input starts with 10. One- and two-point crossover favour some
    positions, which is no fault, so crossover is turned off."""
    outputs = "".join(str(int(number >> (length - 2) == 2)) for number in range(2**length))
    return [
        Case(f"bits:{outputs}", {"population_size": 100, "theta_ga": 5.0, "chi": 0.0, "mu": 0.15})
    ]


def _profile(
    driver: Driver, order: Sequence[int], negated: bool, renamed: bool
) -> dict[str, float]:
    """Shares that describe a run, in the terms of the problem before it was changed."""
    performances, shares = [], Counter[str]()
    for _ in range(3):
        performances.append(driver.play(STRETCH))
        population = driver.population()
        for rule in population.rules:
            names = [f"rules with action {rule.action ^ renamed}"]
            for at, symbol in zip(order, rule.condition, strict=True):
                original = symbol if symbol == "#" else int(symbol) ^ negated
                names.append(f"rules with {original} at position {at}")
            shares.update(dict.fromkeys(names, rule.numerosity / population.micros / 3))
    # The first stretch is left out, as the way in which ties are broken shows there.
    return {"right answers": fmean(performances[1:]), **shares}


def _symmetric(subject: Subject, case: Case, seed: int) -> None:
    length, outputs = case.problem.length, case.spec.partition(":")[2]
    same = list(range(length))
    shift = 1 + seed % (length - 1)

    def profiles(
        order: list[int], negated: bool, renamed: bool
    ) -> tuple[str, list[dict[str, float]]]:
        spec = "bits:"
        for bits in product((0, 1), repeat=length):
            number = sum(
                (bit ^ negated) << (length - 1 - at) for at, bit in zip(order, bits, strict=True)
            )
            spec += str(int(outputs[number]) ^ renamed)
        changed = replace(case, spec=spec)
        first = seed + _SYMMETRY_RUNS * ((order != same) + 2 * negated + 4 * renamed)
        drivers = (subject.start(changed, first + run) for run in range(_SYMMETRY_RUNS))
        return spec, [_profile(driver, order, negated, renamed) for driver in drivers]

    def difference(order: list[int], negated: bool, renamed: bool) -> str | None:
        spec, changed = profiles(order, negated, renamed)
        names = sorted({name for profile in plain + changed for name in profile})
        for name in names:
            a, b = ([profile.get(name, 0.0) for profile in side] for side in (plain, changed))
            gap, spread = abs(fmean(a) - fmean(b)), (variance(a) + variance(b)) / _SYMMETRY_RUNS
            p = 2 * stdtr(_SYMMETRY_RUNS - 1, -gap / (spread**0.5 + 1e-9))
            if gap > 0.1 and p < _LEVEL / len(names):
                return (
                    f"the share of {name} was {fmean(a):.2f}, and its counterpart on {spec} was "
                    f"{fmean(b):.2f} (means of {_SYMMETRY_RUNS} runs)"
                )
        return None

    plain, moved = profiles(same, False, False)[1], same[shift:] + same[:shift]
    if not (together := difference(moved, True, True)):
        return
    alone = {
        "negating the inputs": ((same, True, False), "wherever 0 and 1 are told apart"),
        "permuting the inputs": ((moved, False, False), "each loop over a condition's positions"),
        "renaming the actions": ((same, False, True), "wherever an action is drawn or mutated"),
    }
    for words, (change, look_at) in alone.items():
        if seen := difference(*change):
            raise ViolationError(f"{words} changes nothing in distribution", seen, look_at)
    raise ViolationError(
        "permuting and negating inputs and renaming actions change nothing in distribution",
        together,
        "matching, covering and mutation",
    )


SEEDED = Property("seed", "One seed gives one run", _seeded, *by_length(_seed_cases, 4), exact=True)
PROPERTIES = (
    Property(
        "exploration", "Exploring tries every action", _explores, *by_length(_exploring_cases, 3)
    ),
    Property(
        "estimates",
        "Experienced rules have the predictions and errors of theory",
        _estimates,
        *by_length(_estimate_cases, 3),
        needs=("prediction", "error", "experience"),
    ),
    Property(
        "learning",
        "Every small problem is learnt",
        _learns,
        _learning_cases(),
        _smaller_learning_cases(),
    ),
    Property(
        "generalisation",
        "Irrelevant inputs become #",
        _generalises,
        *by_length(_first_bit_cases, 6, least=2),
        needs=("numerosity",),
    ),
    Property(
        "unseen-inputs",
        "Unseen inputs are answered correctly",
        _answers_unseen,
        *by_length(lambda length: _first_bit_cases(length)[:1], 8, least=6),
    ),
    Property(
        "symmetry",
        "Permuting or negating inputs, and renaming actions, change nothing",
        _symmetric,
        *by_length(_symmetry_cases, 4, least=2),
    ),
)
