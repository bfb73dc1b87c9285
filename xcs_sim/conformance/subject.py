"""The learner under test, and its runs on a case."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from random import Random
from typing import Any

from xcs_sim.conformance.drivers import Driver, KernelDriver, OutsideDriver, Rule, Step
from xcs_sim.conformance.properties import NEVER, RANGE, Case, UndecidedError
from xcs_sim.learners.parameters import ADVISED_PRESET, require_fit, spelled
from xcs_sim.prediction.sizing import base_of, configured
from xcs_sim.runs.running import Setup
from xcs_theory.errors import InputError

FIRST_CASE = Case("mux:3", random_rewards=True)
_FIRST_TRIALS = 30
_RATES = {"p_wildcard", "beta", "averaging", "theta_ga", "mu"}
# Listing the rules in every step is slow, so such a run ends early once it has this many.
_MOST_RULES = 200
# Errors that stay below this under rewards from 0 to RANGE are shares of the range.
_LARGEST_SHARE = 1.5


@dataclass(frozen=True)
class History:
    """A run's steps, with the population around each."""

    driver: Driver
    steps: list[Step]

    @cached_property
    def peak(self) -> int:
        return max(step.after.micros for step in self.steps)

    def with_room(self) -> Iterator[Step]:
        """The steps in which nothing can have been deleted, whatever the learner's N is."""
        return (s for s in self.steps if s.chosen and s.after.micros < self.peak - 4)


def inputs_of(case: Case, seed: int) -> Iterator[tuple[str, list[float]]]:
    """Inputs without end, each with the payoff of every action."""
    random, problem = Random(seed), case.problem
    payoffs, only = problem.table.payoffs, random.getrandbits(problem.length)
    while True:
        number = only if case.one_input else random.getrandbits(problem.length)
        drawn = [random.uniform(0, RANGE)] * problem.actions if case.random_rewards else None
        yield f"{number:0{problem.length}b}", drawn or payoffs[number].tolist()


class Subject:
    """`found` is the learner's class while it is loaded, and None for the kernel. `pulse` is
    called at least once a trial, and may raise to end the search."""

    def __init__(self, preset: str | None, settings: Mapping[str, object]) -> None:
        self.preset, self.named = preset, frozenset(map(spelled, settings))
        self.parameters = parameters = configured(FIRST_CASE.problem, base_of(preset), settings)[1]
        if parameters.algorithm.supervised or (parameters.program and parameters.program.fits):
            raise InputError(
                f"is-xcs tests learners that predict payoffs from rewards, and "
                f"{parameters.algorithm.title(parameters)} is told the right answers; to compare "
                "it with XCS, use sweep"
            )
        # With the class and the operators as objects, no file is read a second time.
        given = {spelled(name): value for name, value in settings.items()}
        self._settings = given | parameters.plug_ins | {"learner": parameters.learner}
        self.found: Any = None
        self.pulse: Callable[[], None] = lambda: None
        self.fields, self._error_unit = frozenset(Rule._fields), 1.0
        self._configured: dict[Case, Setup] = {}
        self._histories: dict[tuple[Case, int], History] = {}

    def own_settings(self, case: Case) -> dict[str, Any]:
        """Those of the case's settings that take effect."""
        if not case.yields:
            return dict(case.settings)
        if self.preset == ADVISED_PRESET:
            return {}
        # The case's small N is enough only for the usual rates of covering, learning and the GA.
        dropped = self.named | ({"population_size"} if self.named & _RATES else set())
        return {name: value for name, value in case.settings.items() if name not in dropped}

    def _setup(self, case: Case) -> Setup:
        if case not in self._configured:
            preset = self.preset if case.yields else base_of(self.preset)
            settings, problem = self._settings, case.problem
            if problem.actions.bit_count() != 1 and self.parameters.action_mutation == "bits":
                settings = settings | {"action_mutation": "other"}
            try:
                problem, parameters = configured(problem, preset, settings)
                parameters = parameters.model_copy(update=self.own_settings(case))
                require_fit(parameters, problem)
            except InputError as error:
                raise UndecidedError(str(error)) from None
            self._configured[case] = Setup(problem, parameters, None, NEVER)
        return self._configured[case]

    def start(self, case: Case, seed: int) -> Driver:
        self.pulse()
        setup = self._setup(case)
        if program := self.parameters.program:
            return OutsideDriver(self.found, program, setup, seed, self.pulse, self._error_unit)
        return KernelDriver(setup, seed, self.pulse)

    def has_own(self, slot: str) -> bool:
        """Whether an operator of the user's takes this place."""
        return slot in self.parameters.plug_ins

    def switched_off(self, name: str) -> bool:
        return name in self.named and not getattr(self.parameters, name)

    def meet(self) -> None:
        """Make a short run, to see which `fields` the learner's rules have."""
        driver = self.start(FIRST_CASE, 0)
        for situation, payoffs in islice(inputs_of(FIRST_CASE, 0), _FIRST_TRIALS):
            driver.show(situation, payoffs)
        if not isinstance(driver, OutsideDriver):
            return
        if 0 < max((rule.error for rule in driver.population().rules), default=0) < _LARGEST_SHARE:
            self._error_unit = RANGE
        self.fields = driver.run.read_rules()[1]

    def history(self, case: Case, seed: int, trials: int, exploit: bool = False) -> History:
        """Several properties judge one run, so it is kept. They must ask for it alike."""
        if (case, seed) not in self._histories:
            driver, steps = self.start(case, seed), []
            for situation, payoffs in islice(inputs_of(case, seed), trials):
                steps += driver.watch(situation, payoffs, exploit)
                if steps and len(steps[-1].after.rules) > _MOST_RULES:
                    break
            self._histories[case, seed] = History(driver, steps)
        history = self._histories[case, seed]
        if any(map(_learns_in_act, history.steps)):
            raise UndecidedError("the learner puts off its updates until the next call of act")
        return history


def _learns_in_act(step: Step) -> bool:
    later = step.chosen.unique if step.chosen and step.chosen is not step.before else {}
    return any(
        key in later and later[key].experience > rule.experience
        for key, rule in step.before.unique.items()
    )
