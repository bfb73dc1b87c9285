"""Properties of episodes with several steps: discounting, the previous action set and `done`."""

import math

from xcs_sim.conformance.drivers import Driver, OutsideDriver, Population, prediction_array
from xcs_sim.conformance.learning import MOST_TRIALS, STRETCH, require_learnt, stretches
from xcs_sim.conformance.properties import (
    RANGE,
    Case,
    CrashError,
    Property,
    UndecidedError,
    ViolationError,
    by_length,
)
from xcs_sim.conformance.subject import Subject

# For each state, where each of its two actions leads and what it pays. The best actions are the
# same for every discount factor above 0.05, and no episode is long enough to be cut short.
_MOVES = {
    "goal": (("end", 1000), ("end", 0)),
    "wait": (("end", 50), ("goal", 0)),
    "safe": (("end", 900), ("end", 900)),
    "risk": (("safe", 0), ("goal", 0)),
    "tip": (("safe", 400), ("goal", 0)),
    "far": (("goal", 0), ("goal", 0)),
    "left": (("goal", 0), ("far", 0)),
    "right": (("far", 0), ("goal", 0)),
}
_INPUTS = "000000", "001111", "110011", "111100"
_LOOK_AT = (
    "the update of the previous action set toward its reward + gamma x the greatest value in the "
    "prediction array, and what happens when `done` is true. A learner for single-step problems "
    "alone should raise an error if settings.sequential is true"
)


def _process(*states: str) -> Case:
    """An overgeneral rule can hold out against a correct XCS for very long, so the settings make
    none. For a learner that ignores them, the inputs are far apart."""
    rows = [
        f"{state},{situation},{action},{following},1,{reward}"
        for state, situation in zip(states, _INPUTS, strict=False)
        for action, (following, reward) in enumerate(_MOVES[state])
    ]
    settings = {"population_size": 200, "p_wildcard": 0.0, "mu": 0.0, "as_subsumption": False}
    settings |= {"theta_ga": 25.0, "beta": 0.2, "beta_p": 0.2, "max_steps": 50}
    return Case(f"process {' '.join(rows)}", settings)


_CASES = (
    _process("wait", "goal"),
    _process("risk", "safe", "goal"),
    _process("tip", "safe", "goal"),
    _process("left", "right", "far", "goal"),
)


def _means_to_look_ahead(driver: Driver) -> bool:
    told = isinstance(driver, OutsideDriver) and driver.run.hears_of_truncation
    return told or driver.obeys("gamma") or driver.obeys("ga_set")


def _start(subject: Subject, case: Case, seed: int) -> Driver:
    """Many programs are for single-step problems alone, which is no fault. Such a one refuses the
    problem, or shows no sign of discounting and never learns to wait for a reward."""
    if subject.parameters.program:
        try:
            driver = subject.start(_CASES[0], seed)
        except CrashError as error:
            raise UndecidedError(
                f"the learner refuses sequential problems: {error.args[1]}"
            ) from None
        try:
            driver.play(1)
            if not _means_to_look_ahead(driver):
                require_learnt(driver, _best_return(driver), _LOOK_AT, MOST_TRIALS // 20)
        except ViolationError:
            if not _means_to_look_ahead(driver):
                raise UndecidedError(
                    "the learner seems to be for single-step problems only"
                ) from None
        if not case.settings["mu"]:
            _require_both_actions(subject.start(case, seed))
    return subject.start(case, seed)


def _require_both_actions(driver: Driver) -> None:
    """With theta_mna = 1, covering supplies one action, and only mutation brings the other."""
    if len({driver.show(_INPUTS[0], (0.0, 0.0)) for _ in range(2 * STRETCH)}) < 2:
        raise UndecidedError("this check turns mutation off, and the learner then tries one action")


def _best_return(driver: Driver) -> float:
    assert driver.problem.transitions
    return driver.problem.transitions.start_value


def _policy(subject: Subject, case: Case, seed: int) -> None:
    driver = _start(subject, case, seed)
    require_learnt(driver, _best_return(driver), _LOOK_AT)


def _worst_value(driver: Driver, population: Population, gamma: float) -> tuple[float, str, str]:
    """The greatest distance of a prediction or an error from theory's, with both in words."""
    process = driver.problem.discounted(gamma).transitions
    assert process
    gaps = []
    for bits, values in zip(process.inputs.tolist(), process.q_values.tolist(), strict=True):
        situation = "".join(map(str, bits))
        rules = population.matching(situation)
        predicted, errors = (prediction_array(rules, f, False) for f in ("prediction", "error"))
        for action, value in enumerate(values):
            expected = (
                f"with gamma={gamma:.3g}, the rules for action {action} on input {situation} "
                f"predict its Q-value, {value:.4g}, with no error"
            )
            if action not in predicted:
                return math.inf, expected, "no rule with that action matched that input"
            seen, error = predicted[action], errors[action]
            words = f"their fitness-weighted prediction was {seen:.4g}, and their error {error:.3g}"
            gaps.append((max(abs(seen - value), error), expected, words))
    return max(gaps)


def _own_gamma(driver: Driver, population: Population) -> float:
    """In each process, an action of the first state leads to the goal and pays nothing itself."""
    first = driver.problem.name.split()[1].partition(",")[0]
    values = prediction_array(population.matching(_INPUTS[0]), "prediction", False)
    gamma = values.get(_MOVES[first].index(("goal", 0)), 0.0) / RANGE
    return gamma if 0.05 < gamma < 0.995 else driver.parameters.gamma


def _values(subject: Subject, case: Case, seed: int) -> None:
    driver, right_in_a_row = _start(subject, case, seed), 0
    for done, _ in stretches(driver, MOST_TRIALS // 5):
        population = driver.population()
        gamma = driver.parameters.gamma if driver.obeys("gamma") else _own_gamma(driver, population)
        gap, *words = _worst_value(driver, population, gamma)
        if gap > max(RANGE / 50, 2 * driver.epsilon_0):
            right_in_a_row, expected, seen = 0, words[0], f"after {done:,} trials, {words[1]}"
        elif (right_in_a_row := right_in_a_row + 1) == 3:
            return
    raise ViolationError(expected, seen, _LOOK_AT)


def _two_inputs(length: int, following: str) -> Case:
    """The input of all 0s leads to that of all 1s, or ends the episode too."""
    rows = [f"first,{'0' * length},{action},{following},1,0" for action in (0, 1)]
    rows += [f"last,{'1' * length},{action},end,1,{1000 * action}" for action in (0, 1)]
    settings = {"population_size": 400, "p_wildcard": 0.0, "theta_ga": 4.0, "mu": 0.2, "chi": 0.0}
    return Case(f"process {' '.join(rows)}", settings | {"max_steps": 50, "specify": False})


def _earlier_ga(subject: Subject, case: Case, seed: int) -> None:
    """The GA must treat an input in mid-episode as it treats one that ends an episode."""
    length, shares = case.problem.length, []
    for each in (_two_inputs(length, "end"), case):
        driver = _start(subject, each, seed)
        driver.play(2 * STRETCH)
        conditions = {rule.condition for rule in driver.population().rules}
        with_zero = [text for text in conditions if "0" in text]
        shares.append((len(with_zero), [text for text in with_zero if "1" in text]))
    (made_at_end, strays_at_end), (made, strays) = shares
    look_at = "the GA in the previous action set, and the input that its mutation is given"
    if made_at_end >= 2 * length and made <= 2:
        expected = "the GA also runs in action sets that do not end an episode"
        raise ViolationError(expected, "the first input's rules had no new offspring", look_at)
    if made_at_end >= 2 * length and not strays_at_end and len(strays) > 1:
        raise ViolationError(
            "niche mutation keeps offspring matching their set's input in mid-episode too",
            f"{len(strays)} conditions, such as {min(strays)}, match neither of the two inputs",
            look_at,
        )


PROPERTIES = (
    Property(
        "discounting",
        "In episodes of several steps, predictions are the Q-values",
        _values,
        _CASES,
        needs=("prediction", "error", "fitness"),
    ),
    Property(
        "previous-set-ga",
        "The GA works in mid-episode as it does at the end",
        _earlier_ga,
        *by_length(lambda length: [_two_inputs(length, "last")], 5, least=4),
        needs=("condition",),
    ),
    Property("delayed-reward", "Small sequential problems are learnt", _policy, _CASES),
)
