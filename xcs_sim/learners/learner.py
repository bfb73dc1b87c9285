"""The `Learner` type, and the parameters that every learner takes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from xcs_sim.learners.plugin import PlugIn
from xcs_theory.problems.problem import Problem

MAX_POPULATION = 2_000_000

Probability = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Own = InstanceOf[PlugIn]
Count = Annotated[int, Field(ge=0, le=10**9)]


class SharedParameters(BaseModel):
    """What every learner takes. `--help` and the manual draw on the descriptions."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    learner: str = "xcs"
    population_size: Annotated[int, Field(ge=2, le=MAX_POPULATION)] = 1000
    "N, the limit on micro-classifiers. It must be at least twice the number of actions."
    p_wildcard: Probability = 0.33
    "P#, the chance of a `#` at each position in covering."
    covering: Literal["random"] | Own = "random"
    "How covering makes a condition. `random` uses `p_wildcard` and `spread`."
    intervals: Literal["ordered", "unordered", "centre-spread"] = "ordered"
    "How an interval is encoded: as ordered bounds, unordered bounds, or a centre and a spread."
    spread: Probability = 0.5
    "s0: covering reaches up to this share of an ordered attribute's range to each side."
    mutation_step: Probability = 0.1
    "m: mutation moves one of an interval's genes by up to this share of the range."
    beta: Rate = 0.2
    "The learning rate."
    alpha: Rate = 0.1
    "The factor by which accuracy drops when a rule stops counting as accurate."
    nu: Annotated[float, Field(ge=0, le=1000)] = 5.0
    "The exponent of accuracy."
    theta_ga: Annotated[float, Field(ge=0)] = 25.0
    "The GA runs in an action set when its rules last took part this many steps ago, on average."
    selection: Literal["roulette", "tournament"] | Own = "roulette"
    "Parents are drawn by fitness, or win a tournament on fitness per micro-classifier."
    tau: Rate = 0.4
    "The chance that a micro-classifier enters a tournament. If none enters, it is drawn again."
    chi: Probability = 0.8
    "The chance of crossover."
    crossover: Literal["one-point", "two-point", "uniform"] | Own = "uniform"
    "How crossover chooses the positions that two offspring swap."
    mu: Probability = 0.04
    "The chance of mutation at each position."
    mutation: Literal["niche", "free"] | Own = "niche"
    """`niche` mutates between `#` and the input's value, and keeps an interval matching the input.
    `free` mutates to any other symbol."""
    action_mutation: Literal["other", "bits", "off"] = "other"
    """`other` changes to any other action with chance mu. `bits` flips each bit of the action with
    chance mu, and needs the number of actions to be a power of two."""
    offspring_fitness: Literal["micro", "macro"] = "micro"
    "An offspring gets 0.1 of its parent's fitness per micro-classifier, or of its whole fitness."
    ga_subsumption: Literal["off", "parents", "niche"] = "parents"
    "Which rules may subsume an offspring. `niche` tries the parents, and then the action set."
    strict_subsumption: bool = False
    "Whether a rule must be strictly more general than an offspring to subsume it."
    as_subsumption: bool = False
    "Whether to use action-set subsumption."
    subsumer: Literal["accurate"] | Own = "accurate"
    "Which rules may subsume: those that are accurate and experienced."
    theta_sub: Count = 20
    "A subsumer's experience must exceed this."
    deletion: Literal["t1", "t2", "t3"] | Own = "t3"
    """A rule's deletion vote. `t1` is its action-set size x numerosity. Let f be its fitness per
    micro-classifier. If f is below delta x the mean fitness, `t2` multiplies the vote by mean
    fitness / f. `t3` does so only for experienced rules."""
    theta_del: Count = 20
    "The experience above which low fitness raises a rule's deletion vote, under `t3`."
    delta: Probability = 0.1
    "The share of the mean fitness below which a rule's deletion vote rises."
    after_update: Literal["off"] | Own = "off"
    "A function of your own that may insert rules, remove them and learn again, after each update."
    condensation_trials: Count = 0
    "Extra trials at the end of a run, in which the GA runs with chi = mu = 0."


class Learner(ABC):
    """All that the rest of xcslab knows about a learner."""

    name: ClassVar[str]
    parameters: ClassVar[type[SharedParameters]]
    # Its own defaults for parameters that it shares. They override a preset.
    defaults: ClassVar[Mapping[str, Any]] = {}
    # The columns of its population that are its own, each with the kernel's field that holds it.
    estimates: ClassVar[Mapping[str, str]]
    # The kind of rule set that it aims at, which %[O] is measured against.
    rule_set: ClassVar[str]
    # Whether it is told the right action, and not just a reward. This decides which theory gives
    # its bounds, its advice and the claims of `check`.
    supervised: ClassVar[bool]
    # Whether it learns sequential problems too.
    sequential: ClassVar[bool]

    @abstractmethod
    def tolerance(self, parameters: Any, problem: Problem) -> float:
        """The error below which one of its rules is accurate."""

    @property
    def takes(self) -> tuple[str, ...]:
        """The names of the parameters that decide its runs."""
        return tuple(self.parameters.model_fields)

    def title(self, parameters: Any) -> str:
        """What it is called under these parameters."""
        return self.name

    def kernel_fields(self, rule: Mapping[str, Any]) -> Mapping[str, Any]:
        """A rule of a starting population, with its estimates as the kernel's fields."""
        return rule

    def rules_per_input(self, problem: Problem) -> int:
        """How many rules of its rule set match each input."""
        return 1 if self.rule_set == "best" else problem.actions

    @property
    def columns(self) -> dict[str, str]:
        """Each column of its population but the condition, with the kernel's field."""
        common = ("fitness", "set_size", "experience", "numerosity")
        return {"action": "action", **self.estimates, **{name: name for name in common}}
