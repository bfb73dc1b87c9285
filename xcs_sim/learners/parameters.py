"""Every learner's settings as one validated type, and the presets."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, Literal, Self, get_args

from pydantic import (
    InstanceOf,
    ValidationError,
    model_serializer,
    model_validator,
)

from xcs_sim.learners import LEARNERS, Learner
from xcs_sim.learners.importing import import_function
from xcs_sim.learners.learner import MAX_POPULATION as MAX_POPULATION
from xcs_sim.learners.outside import Outside, Program
from xcs_sim.learners.peers import ADAPTERS
from xcs_sim.learners.plugin import SLOTS, PlugIn
from xcs_sim.learners.ucs import UcsParameters
from xcs_sim.learners.xcs import XcsParameters
from xcs_theory.errors import InputError, unknown
from xcs_theory.problems.problem import TOLERANCE_SHARE, Problem
from xcs_theory.problems.published import MAZES


def _algorithm(learner: str | Program) -> Learner:
    return Outside(learner) if isinstance(learner, Program) else LEARNERS[learner]


class Parameters(UcsParameters, XcsParameters):
    """Every setting of a run. docs/parameters.md lists them, with the presets."""

    learner: Literal[*LEARNERS] | InstanceOf[Program] = "xcs"  # type: ignore[valid-type, assignment]
    """XCS learns from rewards. UCS is told the right action, and learns the best action map. Other
    programs are `xcsf`, `scikit-xcs`, or a class as FILE.py:CLASS or MODULE:CLASS."""

    @model_validator(mode="after")
    def _scaled_tolerance_is_a_share(self) -> Self:
        if self.error_scale == "range" and self.epsilon_0 > 1:
            raise ValueError(
                "with error_scale=range, epsilon_0 is a share of the reward range; "
                "try 0.01, or set error_scale=absolute"
            )
        return self

    @model_serializer(mode="wrap")
    def _in_use(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """The learner's parameters, with each plug-in by its name and its own parameters."""
        names = {slot: plug_in.name for slot, plug_in in self.plug_ins.items()}
        names["learner"] = str(self.learner)
        plain = dump(self.model_copy(update={slot: choices(slot)[0] for slot in names}))
        values = {name: value for name, value in plain.items() if name in self.algorithm.takes}
        values |= self.program.shown_values() if self.program else {}
        return values | names | {k: v for own in self.plug_ins.values() for k, v in own.values}

    @property
    def plug_ins(self) -> dict[str, PlugIn]:
        return {slot: value for slot, value in self if isinstance(value, PlugIn)}

    @property
    def algorithm(self) -> Learner:
        """The learner that `learner` names."""
        return _algorithm(self.learner)

    @property
    def program(self) -> Program | None:
        """The learner's class, if it runs outside the kernel."""
        return self.learner if isinstance(self.learner, Program) else None

    def tolerance(self, problem: Problem) -> float:
        """The error below which a rule is accurate: for XCS, epsilon_0 as a payoff."""
        return self.algorithm.tolerance(self, problem)

    def key(self) -> dict[str, Any]:
        """The learner's values, for a store or a saved run, with each plug-in as its source."""
        values = {name: value for name, value in self if name in self.algorithm.takes}
        if program := self.program:
            values |= {"learner": f"class {program.name}", "program": program.record()}
        return values | {slot: plug_in.record() for slot, plug_in in self.plug_ins.items()}


# The names that a plug-in's `settings` has already.
_RESERVED = (*Parameters.model_fields, "length", "actions", "levels", "trial")
_AS_XCSLIB = {
    "p_wildcard": 0.3,
    "epsilon_0": 10,
    "ga_subsumption": "niche",
    "exploit_updates": True,
    "offspring_fitness": "macro",
    "action_mutation": "bits",
    "ga_set": "current",
}
# The `standard` preset with the advice for the problem, which prediction/sizing.py supplies.
ADVISED_PRESET = "advised"
_PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "kovacs2001": {
        "population_size": 2000,
        "theta_del": 25,
        "accuracy": "exponential",
        "error_scale": "range",
        "specify": True,
        "exploit_updates": False,
    },
    "lanzi2007": {**_AS_XCSLIB, "theta_ga": 0, "crossover": "one-point"},
    # xcslib's example files differ from this. All use one-point crossover, and three change more:
    # - confsys.mp6 has N = 400, action-set subsumption and 10,000 condensation trials;
    # - mp20 has N = 2,000 and P# = 0.5;
    # - woods2 has N = 1,600, P# = 0.6, gamma = 0.7, max_steps = 1,500 and no GA subsumption.
    "xcslib": {**_AS_XCSLIB, "crossover": "two-point"},
}


def _lanzi_settings(problem: Problem) -> dict[str, Any]:
    """The paper's own values for two problems, which are known by content and not by name."""
    if maze := problem.maze:
        is_woods2 = maze.rows == tuple(MAZES["woods2"]) and not maze.slip
        return {"population_size": 1600, "theta_ga": 25} if is_woods2 else {}
    return {"population_size": 2000, "epsilon_0": 1} if _is_mux20(problem) else {}


def _is_mux20(problem: Problem) -> bool:
    if not (problem.two_level and problem.actions == 2 and problem.space.levels == (2,) * 20):
        return False
    for address, bit in product(range(16), (0, 1)):
        condition = f"{address:04b}{'#' * address}{bit}".ljust(20, "#")
        if list(problem.before_noise.payoff_shares(condition, bit)) != [problem.paid_bounds[1]]:
            return False
    return True


def _range(problem: Problem) -> float:
    return problem.reward_range or 1.0


def spelled(name: str) -> str:
    """A parameter's name, however it was typed."""
    return name.lower().replace("-", "_")


def choices(name: str) -> tuple[str, ...]:
    """The words that a parameter takes; none if it takes a number or a truth value."""
    kind = Parameters.model_fields[name].annotation
    return get_args(get_args(kind)[0] if name in (*SLOTS, "learner") else kind)


def system_name(parameters: Parameters) -> str:
    """The learner by name, with any operators of the user's."""
    name = parameters.algorithm.title(parameters)
    own = " and ".join(f"{slot}={plug_in.name}" for slot, plug_in in parameters.plug_ins.items())
    return f"{name} with {own}" if own else name


def descriptions() -> list[tuple[str, str, str]]:
    """Each parameter's name, its default and then its other words, and its meaning."""
    rows = []
    for name, field in Parameters.model_fields.items():
        values = dict.fromkeys([str(field.default).lower().removesuffix(".0"), *choices(name)])
        rows.append((name, ", ".join(values), " ".join(str(field.description).split())))
    return rows


def parameters_for(
    problem: Problem, preset: str = "standard", settings: Mapping[str, object] | None = None
) -> Parameters:
    """A preset's values for this problem, with `settings` (values, or their text) on top."""
    if preset not in _PRESETS:
        raise unknown("preset", preset, [*_PRESETS, *{ADVISED_PRESET} - {preset}])
    given = _typed({spelled(name): value for name, value in (settings or {}).items()})
    values = {"exploit_updates": problem.transitions is not None, **_PRESETS[preset]}
    if preset == "lanzi2007":
        values |= _lanzi_settings(problem)
    if problem.transitions:
        values["gamma"] = problem.transitions.gamma

    scaled = given.get("error_scale", values.get("error_scale")) == "range"
    if "epsilon_0" not in values:
        values["epsilon_0"] = TOLERANCE_SHARE * (1 if scaled else _range(problem))
    elif scaled:
        values["epsilon_0"] = min(1, values["epsilon_0"] / _range(problem))
    if "beta" in given:
        values["beta_p"] = given["beta"]
    learner = given.get("learner", "xcs")
    if not isinstance(learner, Program) and learner not in LEARNERS:
        wrong = unknown("learner", learner, [*LEARNERS, *ADAPTERS])
        raise InputError(f"{wrong} Name a class of your own as learner=FILE.py:CLASS.")
    algorithm = _algorithm(learner)
    for name in given.keys() & Parameters.model_fields.keys() - {*algorithm.takes}:
        owner = next(other for other, each in LEARNERS.items() if name in each.takes)
        raise InputError(f"learner={learner} does not take {name}, which is for learner={owner}")
    values = {k: v for k, v in values.items() if k in algorithm.takes}
    values = {**values, **algorithm.defaults, **given}

    try:
        parameters = Parameters(**values)
    except ValidationError as error:
        raise _explained(error) from None
    require_fit(parameters, problem)
    return parameters


def _typed(settings: dict[str, Any]) -> dict[str, Any]:
    """Each operator as a plug-in that holds its own parameters, and the other values as text."""
    if program := _program(settings.get("learner", "")):
        return _typed_for(program, settings)
    own = {name: value for name, value in settings.items() if name not in Parameters.model_fields}
    # Through text, so that `true` is no number. Python prints a float exactly.
    typed: dict[str, Any] = {name: str(value).lower() for name, value in settings.items()}
    for slot in SLOTS.keys() & settings.keys():
        value = settings[slot]
        if isinstance(value, str) and ":" in value:
            value = import_function(value)
        if callable(value):
            value = PlugIn.of(slot, value)
        if isinstance(value, PlugIn):
            typed[slot] = value.with_values(own)
            for name, _ in typed[slot].values:
                if name.lower() in _RESERVED:
                    raise InputError(
                        f"{value.name}: the name {name} is taken by xcslab; rename your "
                        f"parameter, or read settings.{name.lower()}"
                    )
                typed.pop(name.lower(), None)
    return typed


def _program(learner: Any) -> Program | None:
    if isinstance(learner, Program):
        return learner
    if isinstance(learner, str) and ":" not in learner:
        return Program.of(learner.lower()) if learner.lower() in ADAPTERS else None
    return Program.of(learner)


def _typed_for(program: Program, settings: dict[str, Any]) -> dict[str, Any]:
    """The class gets each name that is not ours. A classifier gets its own keywords, even `alpha`
    or `nu`, and has no use for our other parameters, which a sweep may set for all its arms."""
    keywords = {name.lower() for name in program.keywords or () if program.fits}
    known = Parameters.model_fields.keys() - keywords
    own = {name: value for name, value in settings.items() if name not in known}
    ours = {} if program.fits else {n: settings[n] for n in settings.keys() & known - {"learner"}}
    for slot in SLOTS.keys() & ours.keys():
        if callable(ours[slot]) or ":" in str(ours[slot]):
            raise InputError(
                f"a plug-in for {slot} works only in xcslab's own XCS and UCS, not in {program}"
            )
    return _typed(ours) | {"learner": program.with_values(own)}


def require_fit(parameters: Parameters, problem: Problem) -> None:
    actions, learner = problem.actions, parameters.algorithm
    if problem.transitions and not learner.sequential:
        raise InputError(f"{learner.name} learns single-step problems only; use learner=xcs")
    if parameters.program:
        return
    if parameters.population_size < 2 * actions:
        raise InputError(f"covering {actions} actions needs population_size={2 * actions} or more")
    if parameters.action_mutation == "bits" and actions.bit_count() != 1:
        raise InputError(
            "action_mutation=bits needs the number of actions to be a power of two, not "
            f"{actions}; set action_mutation=other"
        )


def _explained(error: ValidationError) -> InputError:
    first = error.errors()[0]
    if not first["loc"]:
        return InputError(str(first["ctx"]["error"]))
    name, value = str(first["loc"][0]), str(first["input"])
    if name not in Parameters.model_fields:
        return unknown("parameter", name, Parameters.model_fields)
    if choices(name):
        hint = f" Name an operator of your own as {name}=FILE.py:NAME." if name in SLOTS else ""
        return InputError(f"{unknown(name, value, choices(name))}{hint}")
    default = Parameters.model_fields[name].default
    bounds = first.get("ctx", {})
    nearest = bounds.get("le", bounds.get("ge"))
    cure = f"try {str(default).lower()}" if nearest is None else f"the nearest is {nearest:.15g}"
    reason = first["msg"].split(",")[0].replace("Input should", "it must")
    return InputError(f"{name}={value[:40]} is not valid: {reason}; {cure}")
