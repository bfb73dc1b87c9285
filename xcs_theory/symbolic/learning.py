"""How XCS learns: laws with their assumptions, as sympy expressions and as numbers.

Call a law with its symbols' names to get a number: `ERROR(R=1000, c=0.75)`. Its `derive()` works
the expression out afresh from the assumptions, which takes up to a few seconds.
"""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from types import MappingProxyType

import sympy as sp

from xcs_theory.display.document import Block, Grid, Result
from xcs_theory.errors import InputError, LimitError
from xcs_theory.symbolic import learning_derivations as derived
from xcs_theory.symbolic.learning_derivations import (
    Expression,
    N,
    R,
    beta,
    c,
    ell,
    eps0,
    f_ga,
    i,
    k,
    mu,
    n,
    p,
    risk,
    s,
    size,
    t,
)

_SHARES = {str(symbol) for symbol in (beta, c, f_ga, mu, p, risk, s)}
_COUNTS = {str(symbol) for symbol in (n, size)}


def require_symbols(values: Mapping[str, float]) -> None:
    """Refuse a value that its symbol cannot have."""
    for name, value in values.items():
        least, most = int(name in _COUNTS), 1 if name in _SHARES else sys.float_info.max
        if not (isinstance(value, Real) and least <= value <= most):
            allowed = "0 to 1" if name in _SHARES else f"a finite number, {least} or more"
            raise InputError(f"{name} must be {allowed}, not {value!r}")
    if values.get("k", 0) > values.get("l", math.inf) + 1e-9:
        raise InputError(f"the order k is at most the length l, {values['l']}, not {values['k']}")


@dataclass(frozen=True, eq=False, repr=False)
class Law(Result):
    """`usual` is the form that the literature quotes, where that differs from `expression`."""

    name: str
    statement: str
    assumptions: str
    expression: Expression
    derive: Callable[[], Expression]
    usual: Expression | None = None

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """The names that a call needs."""
        return tuple(sorted(map(str, self.expression.free_symbols)))

    def __call__(self, **values: float) -> float:
        return self._number(self.expression, values)

    def as_usual(self, **values: float) -> float:
        """The number that the literature's form gives."""
        return self._number(self.expression if self.usual is None else self.usual, values)

    def _number(self, expression: Expression, values: Mapping[str, float]) -> float:
        if set(values) != set(self.symbols):
            raise InputError(
                f"{self.name} takes {', '.join(self.symbols)}, not {', '.join(values) or 'nothing'}"
            )
        require_symbols(values)
        if values.get("size", 0) > values.get("N", math.inf):
            raise LimitError(f"{self.name} needs a rule in each niche, so N must be at least size")
        # Enough digits for 1 - (1 - x)^N to keep its own where x is as small as a float can be.
        result = expression.xreplace(
            {
                symbol: sp.Float(float(values[str(symbol)]), 360)
                for symbol in expression.free_symbols
            }
        ).evalf()
        if not (result.is_real and math.isfinite(result)):
            given = ", ".join(f"{name}={value:g}" for name, value in values.items())
            raise LimitError(f"{self.name} has no finite value at {given}. {self.assumptions}")
        return float(result)

    def __repr__(self) -> str:
        return f"Law({self.name}: {self.expression})"

    def records(self) -> list[dict[str, object]]:
        about = {"law": self.name, "says": self.statement, "is": self.expression}
        usual = {"usually quoted as": self.usual} if self.usual else {}
        return [{**about, "if": self.assumptions, **usual}]

    def blocks(self) -> list[Block]:
        return [Grid(None, list(self.records()[0].items()))]


_TWO_PAYOFFS = "Each update pays R with chance c and otherwise 0, independently, at a fixed rate."
_INDEPENDENT = (
    "Inputs are uniform. Rules are independent, each position is specific with chance s, and "
    "bits and actions are uniform."
)
_MUTATED = "Each position mutates with chance mu."
_NEUTRAL = (
    "Selection and deletion favour no rule, nothing is subsumed or covered, the population is "
    "full and large, and its positions are independent."
)
_RACE = "Inputs and actions are uniform, the GA runs every trial, and deletion is uniform."
_SUPPORT = (
    "Niches do not overlap, the GA runs every trial and its offspring stay in the niche, deletion "
    "is uniform, N is large and p is small."
)
_UNAVERAGED = "Error is updated first, at the rate beta from the first update."

PREDICTION = Law(
    "prediction",
    "The mean prediction of a rule that is right with chance c.",
    _TWO_PAYOFFS,
    R * c,
    derived.prediction,
)
ERROR = Law(
    "error",
    "Its mean error, when error is updated first.",
    _TWO_PAYOFFS,
    2 * R * c * (1 - c),
    derived.error,
)
ERROR_PREDICTION_FIRST = Law(
    "error_prediction_first",
    "Its mean error, when prediction is updated first, at the rate beta.",
    _TWO_PAYOFFS,
    2 * R * c * (1 - c) * (1 - beta),
    derived.error_prediction_first,
)

ACTION_SET_SPECIFICITY = Law(
    "action_set_specificity",
    "The specificity of the rules in action sets.",
    _INDEPENDENT,
    s / (2 - s),
    derived.action_set_specificity,
)
FREE_PRESSURE = Law(
    "free_pressure",
    "The specificity that free mutation adds to a rule of specificity s.",
    f"{_MUTATED} It becomes either of the two other symbols.",
    mu * (2 - 3 * s) / 2,
    derived.free_pressure,
)
NICHE_PRESSURE = Law(
    "niche_pressure",
    "The specificity that niche mutation adds to a rule of specificity s.",
    f"{_MUTATED} It changes between # and the input's bit.",
    mu * (1 - 2 * s),
    derived.niche_pressure,
)


def _drift(mutation: str, pressure: Law) -> Law:
    parents = ACTION_SET_SPECIFICITY.expression
    gained = f_ga * 2 * (parents + pressure.expression.subs(s, parents) - s)
    return Law(
        f"{mutation}_drift",
        f"The population's specificity one trial later, under {mutation} mutation.",
        _NEUTRAL,
        s + gained / (N + 2),
        lambda: derived.drift(pressure.derive()),
        usual=s + gained / N,
    )


def _resting(mutation: str, pressure: Law, middle: Expression) -> Law:
    return Law(
        f"{mutation}_resting_specificity",
        f"The specificity at which that drift stops, under {mutation} mutation.",
        _NEUTRAL,
        (middle - sp.sqrt(middle**2 - 8 * mu)) / 2,
        lambda: derived.resting_specificity(pressure.derive()),
    )


FREE_DRIFT = _drift("free", FREE_PRESSURE)
NICHE_DRIFT = _drift("niche", NICHE_PRESSURE)
FREE_RESTING_SPECIFICITY = _resting("free", FREE_PRESSURE, 1 + 5 * mu / 2)
NICHE_RESTING_SPECIFICITY = _resting("niche", NICHE_PRESSURE, 1 + 3 * mu)

INPUT_COVERED = Law(
    "input_covered",
    "The chance that some rule, of any action, matches an input.",
    _INDEPENDENT,
    1 - (1 - (1 - s / 2) ** ell) ** N,
    derived.input_covered,
)
ACTION_COVERED = Law(
    "action_covered",
    "The chance that a rule of a given action matches an input, so that covering adds none.",
    _INDEPENDENT,
    1 - (1 - (1 - s / 2) ** ell / n) ** N,
    derived.action_covered,
    usual=INPUT_COVERED.expression,
)
COVERING_BOUND = Law(
    "covering_bound",
    "The N at which an input and action go unmatched with chance `risk`.",
    _INDEPENDENT,
    sp.log(risk) / sp.log(1 - (1 - s / 2) ** ell / n),
    lambda: derived.population_for(1 - derived.action_covered()),
)
SCHEMA_PRESENT = Law(
    "schema_present",
    "The chance that some rule has k given bits and a given action.",
    _INDEPENDENT,
    1 - (1 - (s / 2) ** k / n) ** N,
    derived.schema_present,
)
SCHEMA_BOUND = Law(
    "schema_bound",
    "The N at which a schema of order k is absent with chance `risk`.",
    _INDEPENDENT,
    sp.log(risk) / sp.log(1 - (s / 2) ** k / n),
    lambda: derived.population_for(1 - derived.schema_present()),
)

OPPORTUNITY = Law(
    "opportunity",
    "The chance that a rule of order k is in an action set before it is deleted.",
    _RACE,
    (N + 2) / (N + 2 * n * 2**k),
    derived.opportunity,
)
REPRODUCTIVE_BOUND = Law(
    "reproductive_bound",
    "The N above which the rules that carry a schema of order k can average one offspring each.",
    f"{_RACE} Such a rule wins every selection, and its other positions are specific with "
    "chance s.",
    n * 2**k * (1 - s / 2) ** (k - ell) - 2,
    derived.reproductive_bound,
    usual=n * 2 ** (k + (ell - k) * s),
)

NICHE_LOSS = Law(
    "niche_loss",
    "The share of the time that a niche of frequency p has no rule.",
    f"{_SUPPORT} An empty niche gains rules as often as any other.",
    sp.exp(-3 * N * p / 4),
    derived.niche_loss,
    usual=(1 - p) ** N,
)
NICHE_LOSS_WITH_COVERING = Law(
    "niche_loss_with_covering",
    "The same share, where covering alone refills an empty niche.",
    f"{_SUPPORT} Covering is rare beside the GA, and makes the niche's own rule.",
    sp.sqrt(N * p / sp.pi)
    * sp.exp(-N * p)
    / ((1 + n * N * p) * (sp.erfc(sp.sqrt(N * p) / 2) - sp.erfc(sp.sqrt(N * p)))),
    derived.niche_loss_with_covering,
    usual=(1 - p) ** N,
)
NICHE_BOUND = Law(
    "niche_bound",
    "The N at which a niche of frequency p is empty for a share `risk` of the time.",
    NICHE_LOSS.assumptions,
    -4 * sp.log(risk) / (3 * p),
    lambda: derived.population_for(derived.niche_loss()),
    usual=sp.log(risk) / sp.log(1 - p),
)

IMBALANCE_ERROR = Law(
    "imbalance_error",
    "The mean error of a rule that is right i times for each time that it is wrong.",
    f"{_TWO_PAYOFFS} Error is updated first.",
    2 * R * i / (1 + i) ** 2,
    derived.imbalance_error,
)
HIDING_IMBALANCE = Law(
    "hiding_imbalance",
    "The ratio i above which that mean error is below epsilon_0.",
    f"{IMBALANCE_ERROR.assumptions} epsilon_0 is above 0 and at most R / 2.",
    (R - eps0 + sp.sqrt(R * (R - 2 * eps0))) / eps0,
    derived.hiding_imbalance,
)
ERROR_AFTER_MISS = Law(
    "error_after_miss",
    "The error of a rule that was long right, then wrong once, then right t times.",
    _UNAVERAGED,
    R * beta * (1 - beta) ** (t - 1) * (1 - beta + t * beta),
    derived.error_after_miss,
)

GRADIENT_RATE = Law(
    "gradient_rate",
    "The rate at which XCSG updates the prediction of a rule of numerosity 1.",
    "The `size` niches of [O] share N evenly without overlap, the set's rules are equally "
    "accurate, and their fitness has settled. A rule of numerosity m learns m times as fast.",
    beta * size / N,
    derived.gradient_rate,
)

_UNMOVED = (1 - beta) ** t
_MOVED_ONCE = t * beta * (1 - beta) ** (t - 1)
ACCURATE_ERROR = Law(
    "accurate_error",
    "The error of an accurate rule after t updates, from the worst start.",
    f"{_UNAVERAGED} The rule starts with prediction 0 and error R, and is always paid R.",
    R * (_UNMOVED + _MOVED_ONCE),
    derived.accurate_error,
)
INACCURATE_ERROR = Law(
    "inaccurate_error",
    "The mean error after t updates of a rule that is right with chance c, from the best start.",
    f"{_UNAVERAGED} The rule starts with prediction R and error 0, and c is at least 1/2.",
    R * (2 * c * (1 - c) * (1 - _UNMOVED) - (1 - c) * (2 * c - 1) * _MOVED_ONCE),
    derived.inaccurate_error,
)
SEPARATING_EXPERIENCE = Law(
    "separating_experience",
    "The mean count of updates before a rule that is right with chance c is first wrong.",
    "Updates are independent, and c is below 1.",
    c / (1 - c),
    derived.separating_experience,
)

LAWS: Mapping[str, Law] = MappingProxyType(
    {law.name: law for law in list(globals().values()) if isinstance(law, Law)}
)
"""The laws of learning, by name. Call one with its symbols for a number; `law_values` defines them.

Each has a `statement`, its `assumptions`, a sympy `expression`, and `derive()`, which works that
out again. Where the usual form differs, `usual` has it and `as_usual` evaluates it.

- A rule's estimates: `prediction`, `error`, `error_prediction_first`.
- Action sets: `action_set_specificity`, `gradient_rate`.
- Mutation: `free_pressure`, `niche_pressure`, `free_drift`, `niche_drift`,
  `free_resting_specificity`, `niche_resting_specificity`.
- Covering: `input_covered`, `action_covered`, `covering_bound`.
- Schema supply: `schema_present`, `schema_bound`.
- Reproductive opportunity: `opportunity`, `reproductive_bound`.
- Niche support: `niche_loss`, `niche_loss_with_covering`, `niche_bound`.
- Imbalance: `imbalance_error`, `hiding_imbalance`, `error_after_miss`.
- Nakata & Browne's settings: `accurate_error`, `inaccurate_error`, `separating_experience`.
"""
