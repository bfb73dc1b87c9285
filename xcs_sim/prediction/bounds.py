"""Which of the learning bounds a problem and its settings meet."""

import math
from dataclasses import dataclass, replace

from xcs_sim.learners.parameters import Parameters
from xcs_sim.prediction.model import shipped
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell
from xcs_theory.problems.problem import Problem
from xcs_theory.symbolic import learning
from xcs_theory.symbolic.learning_values import recovery_updates

# Each bound is the population size at which its kind of failure has this probability.
RISK = 0.05


@dataclass(frozen=True)
class Bound:
    """A condition for learning, and whether the settings have `met` it in theory.

    A bound on N asks for a `population_size`, which is None if no size meets it, and was `given`
    one. `fails_below` has the least and the greatest N at which experiments suggest that runs start
    to fail, if this bound is what limits them.
    """

    name: str
    met: bool
    population_size: int | None
    explanation: str
    given: int | None = None
    fails_below: tuple[int, int] | None = None

    @classmethod
    def on_size(cls, name: str, size: float, explanation: str, parameters: Parameters) -> "Bound":
        asked, given = (
            max(1, math.ceil(size)) if math.isfinite(size) else None,
            parameters.population_size,
        )
        return cls(name, size <= given, asked, explanation, given)

    @property
    def missed(self) -> bool:
        """Whether runs may well fail for this reason: by experiment, or else in theory."""
        if self.fails_below and self.given:
            return self.given < self.fails_below[1]
        return not self.met

    @property
    def statement(self) -> str:
        if not (self.given and self.population_size):
            return "Met." if self.met else "Not met, whatever the population size."
        relation = "meets" if self.met else "is below"
        text = f"N = {self.given:,} {relation} the theoretical bound ({self.population_size:,})"
        if not self.fails_below or (self.met and not self.missed):
            return f"{text}."
        link = "but" if self.met == self.missed else "and"
        least, most = self.fails_below
        outcome = "are needed" if self.missed else "are enough"
        return f"{text}, {link} experiments suggest that {least:,} to {most:,} {outcome}."

    def measured(self) -> "Bound":
        """With `fails_below`, from the ratios that were measured for XCS on single steps."""
        ratios = shipped()["bound_ratios"].get(self.name)
        if not (ratios and self.population_size):
            return self
        most, least = (math.ceil(self.population_size / ratio) for ratio in ratios)
        return replace(self, fails_below=(least, most))

    def to_dict(self) -> dict[str, object]:
        return {
            "name": self.name,
            "statement": self.statement,
            "met": self.met,
            "missed": self.missed,
            "population_size": self.population_size,
            "fails_below": self.fails_below and list(self.fails_below),
            "explanation": self.explanation,
        }


def covering_size(problem: Problem, p_wildcard: float) -> float:
    """With don't-cares, a few rules for each input and action that occur are always enough."""
    if p_wildcard == 1:
        return problem.actions
    # An attribute counts for as many bits as make a match equally unlikely.
    s, levels = 1 - p_wildcard, problem.inputs.levels
    bits = math.fsum(math.log(1 - s + s / level) / math.log(1 - s + s / 2) for level in levels)
    size = learning.COVERING_BOUND(risk=RISK, s=s, l=bits, n=problem.actions)
    if problem.dont_cares:
        return min(size, -math.log(RISK) * problem.actions * problem.inputs.count)
    return size


def _schema_size(problem: Problem, niches: Niches, p_wildcard: float) -> float:
    if not niches.order:
        return problem.actions
    if p_wildcard == 1:
        return math.inf
    return learning.SCHEMA_BOUND(risk=RISK, s=1 - p_wildcard, k=niches.order, n=problem.actions)


def _extra_wait(theta_ga: float) -> float:
    """The bounds are taken to hold as derived up to the standard theta_ga."""
    return float(max(0, theta_ga - Parameters.model_fields["theta_ga"].default))


def offspring_share(niches: Niches, theta_ga: float) -> float:
    """The share of the offspring, and so of the deletions, that is left at this theta_ga.

    Each of n equally common niches is met once in n steps, so a further wait of w leaves a share
    n / (n + w). Niches of unequal frequency leave less, so the bounds err on the safe side.
    """
    return niches.count / (niches.count + _extra_wait(theta_ga))


def reproductive_size(problem: Problem, niches: Niches, parameters: Parameters) -> float:
    """With the irrelevant positions as specific as mutation keeps them."""
    mutation = "free" if parameters.mutation == "free" else "niche"
    resting = learning.LAWS[f"{mutation}_resting_specificity"](mu=parameters.mu)
    size = learning.REPRODUCTIVE_BOUND(
        n=problem.actions, k=niches.order, l=niches.length, s=resting
    )
    if problem.weighted:
        size *= niches.period / (problem.actions * 2**niches.order)
    return size * offspring_share(niches, parameters.theta_ga)


def error_factor(parameters: Parameters) -> float:
    """A prediction that moves first has closed a share beta_p of the gap before it is measured."""
    moves_first = parameters.update_order == "prediction-first" and not parameters.gradient
    return 1 - parameters.beta_p * moves_first


def estimated_error(problem: Problem, error: float, parameters: Parameters) -> float:
    """The mean of XCS's estimate, for a rule whose true error is `error`. Under normal noise this
    holds for accurate rules; otherwise for those that meet two payoffs at most."""
    gaussian = problem.noise and problem.noise.kind == "gaussian"
    wander = math.sqrt(2 / (2 - parameters.beta_p)) if gaussian else 1.0
    return error * wander * error_factor(parameters)


def subsumes_wrongly(problem: Problem, niches: Niches, parameters: Parameters) -> bool:
    """Whether an inaccurate rule's usual run of equal payoffs is long enough both to take its
    error below epsilon_0 and to give it the experience to subsume."""
    if niches.accuracy is None:
        return False
    tolerance = parameters.tolerance(problem)
    recovery = recovery_updates(parameters.beta, tolerance, problem.reward_range)
    return niches.accuracy > 1 - 1 / (1 + max(parameters.theta_sub, recovery)) + 1e-12


def covering_bound(size: float, parameters: Parameters) -> Bound:
    text = (
        "The rules that covering makes must match every input. In a smaller population, each new "
        "rule causes another to be deleted, and none lasts long enough to be evaluated."
    )
    return Bound.on_size("covering", size, text, parameters)


def niche_bound(niches: Niches, parameters: Parameters) -> Bound:
    text = (
        f"The rarest niche is met once in {cell(niches.period)} explore steps. In a smaller "
        "population, it often loses all its rules and must be learnt again."
    )
    # The niche gets one in so many of all offspring.
    wait = niches.period + _extra_wait(parameters.theta_ga)
    period = min(niches.period, wait * offspring_share(niches, parameters.theta_ga))
    size = learning.NICHE_BOUND(risk=RISK, p=1 / period)
    return Bound.on_size("niche support", size, text, parameters)


def size_bounds(problem: Problem, niches: Niches, parameters: Parameters) -> list[Bound]:
    order = f"{niches.order:.3g} specific bits"
    return [
        covering_bound(covering_size(problem, parameters.p_wildcard), parameters),
        Bound.on_size(
            "schema supply",
            _schema_size(problem, niches, parameters.p_wildcard),
            f"The hardest input needs a rule with {order}. In a smaller population, covering is "
            "unlikely to make one, and XCS must wait for the GA to build it.",
            parameters,
        ),
        Bound.on_size(
            "reproductive opportunity",
            reproductive_size(problem, niches, parameters),
            f"A new rule with {order} must be in an action set before it is deleted. In a "
            "smaller population, most such rules are deleted before they can breed.",
            parameters,
        ),
        niche_bound(niches, parameters),
    ]


def bounds(problem: Problem, niches: Niches, parameters: Parameters) -> tuple[Bound, ...]:
    found = [*size_bounds(problem, niches, parameters), _hidden_rule(problem, niches, parameters)]
    return (*found, noise_floor(problem, niches, parameters)) if problem.noisy else tuple(found)


def noise_floor(problem: Problem, niches: Niches, parameters: Parameters) -> Bound:
    floor, tolerance = (
        estimated_error(problem, niches.floor, parameters),
        parameters.tolerance(problem),
    )
    text = (
        f"Noise leaves an accurate rule an estimated error of up to {cell(floor)}, and epsilon_0 "
        f"is {cell(tolerance)}."
    )
    if floor >= tolerance:
        text += " So XCS counts such a rule as inaccurate, and does not let it subsume others."
    if niches.error is not None and niches.error <= niches.floor:
        text += (
            " No epsilon_0 can tell all accurate rules from all overgeneral ones here, since an "
            f"overgeneral rule has an error of only {cell(niches.error)}."
        )
    return Bound("noise floor", floor < tolerance, None, text)


def _hidden_rule(problem: Problem, niches: Niches, parameters: Parameters) -> Bound:
    name, tolerance = "hidden overgeneral rule", parameters.tolerance(problem)
    if niches.accuracy is None or niches.error is None:
        return Bound(name, True, None, "Every rule is accurate.")
    if niches.error < tolerance:
        text = (
            f"An overgeneral rule has a mean error of {cell(niches.error)}, below epsilon_0 "
            f"({cell(tolerance)}). So XCS counts it as accurate, and it replaces the more "
            "specific rules that would correct its mistakes."
        )
        return Bound(name, False, None, text)
    if subsumes_wrongly(problem, niches, parameters):
        text = (
            f"An overgeneral rule is right on {niches.accuracy:.1%} of its inputs. Between its "
            f"mistakes its estimated error falls below epsilon_0 ({cell(tolerance)}), and it "
            "then subsumes the more specific rules that would correct it."
        )
        return Bound(name, False, None, text)
    text = (
        f"No overgeneral rule {'' if niches.exact else 'that was examined '}has a mean error "
        f"below {cell(niches.error)}, and epsilon_0 is {cell(tolerance)}."
    )
    return Bound(name, True, None, text)


def binding(found: tuple[Bound, ...]) -> Bound | None:
    """The unmet bound that asks most. One that no population size meets asks more than any."""
    unmet = [bound for bound in found if not bound.met]
    return max(unmet, key=lambda bound: bound.population_size or math.inf, default=None)
