"""The rules that an outside learner reports, and the measures of them that the kernel takes."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.runs.episodes import is_best
from xcs_sim.runs.inference import predictions
from xcs_theory.conditions.boxes import OPEN, as_boxes, from_boxes, interval, named_attributes
from xcs_theory.errors import InputError, unknown
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.presence import counting_as, established_numerosity, rule_identity

if TYPE_CHECKING:
    from xcs_sim.runs.running import Setup

Classifiers = NDArray[np.void]
_FIELDS = {
    "action": int,
    **dict.fromkeys(("prediction", "error", "fitness", "set_size"), float),
    **dict.fromkeys(("experience", "numerosity"), int),
}
OPTIONAL = ("prediction", "error", "experience", "numerosity")


def as_classifiers(given: Any, problem: Problem) -> tuple[Classifiers, frozenset[str]]:
    """What `rules()` returned as `RunResult.classifiers`, and the fields that it gives.

    A rule with no numerosity counts once, and one with no fitness votes with its numerosity.
    """
    rules: list[Any] = list(given) if isinstance(given, Iterable) else [None]
    if not all(issubclass(kind, Mapping) for kind in set(map(type, rules))):
        raise InputError(
            "it must be a list of dicts, each with a condition or bounds, and an action"
        )
    texts = _conditions(rules, problem)
    columns = {"condition": np.array(texts, "S")}
    for name, kind in _FIELDS.items():
        if None not in (values := [rule.get(name) for rule in rules]):
            columns[name] = _numbers(name, values, kind)
    if (actions := columns.get("action")) is None or (actions >= problem.actions).any():
        raise InputError(f"each rule needs an action from 0 to {problem.actions - 1}")
    fields = frozenset(columns)
    columns.setdefault("numerosity", np.ones(len(rules), int))
    columns.setdefault("fitness", columns["numerosity"].astype(float))
    names = [name for name in ("condition", *_FIELDS) if name in columns]
    table = np.zeros(len(rules), [(name, columns[name].dtype) for name in names])
    for name in names:
        table[name] = columns[name]
    table = table[table["numerosity"] > 0]
    return table[np.lexsort((table["action"], table["condition"], -table["numerosity"]))], fields


def _numbers(name: str, values: list[Any], kind: type) -> NDArray[Any]:
    numbers = np.array(values, float).reshape(len(values))
    wrong = ~np.isfinite(numbers) | ((numbers < 0) & (name != "prediction"))
    if (wrong := wrong | ((numbers != numbers.round()) & (kind is int))).any():
        raise InputError(f"{values[wrong.argmax()]!r} cannot be a rule's {name}")
    return numbers.astype(kind)


def _conditions(rules: list[Mapping[str, Any]], problem: Problem) -> list[str]:
    attributes = named_attributes(problem.space)
    places: dict[Any, int] = {key: at for at, a in enumerate(attributes) for key in (at, a.name)}
    texts: list[Any] = [rule.get("condition") for rule in rules]
    boxes = {}
    for number, rule in enumerate(rules):
        if (bounds := rule.get("bounds")) is None:
            if not isinstance(text := texts[number], str):
                raise InputError(f"a rule needs bounds, or a condition as text, not {text!r}")
            problem.space.require_condition(text)
            continue
        if not (named := hasattr(bounds, "items")) and len(bounds) != len(attributes):
            raise InputError(f"a list of bounds needs a pair for each of {problem.space.extent}")
        box = boxes[number] = [OPEN] * len(attributes)
        for key, ends in bounds.items() if named else enumerate(bounds):
            if key not in places:
                raise unknown("attribute", str(key), [each.name for each in attributes])
            name, values = attributes[places[key]]
            box[places[key]] = _side(name, len(values), *(OPEN if ends is None else ends))
    if boxes:
        written = from_boxes(problem.space, np.array(list(boxes.values()), float))
        for number, text in zip(boxes, written, strict=True):
            texts[number] = text
    return texts


@lru_cache(2**14)
def _side(name: str, level: int, low: float | None, high: float | None) -> tuple[float, float]:
    ends = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    if not ends[0] <= ends[1]:
        raise InputError(f"the bounds of {name!r} must be [low, high], not [{low}, {high}]")
    inside = [value for value in range(level) if ends[0] <= value <= ends[1]]
    if ends == OPEN or len(inside) == level > 0:
        return OPEN
    if level and len(inside) != 1:
        raise InputError(f"{name!r} is nominal, so its bounds must hold one value or all of them")
    return (inside[0], inside[0]) if level else interval(*ends)


class RuleMeasures:
    """Measures one run's populations."""

    def __init__(self, setup: "Setup") -> None:
        self._problem, self._ties = setup.problem, setup.ties
        self._parameters = setup.parameters
        self._identity = cache(partial(rule_identity, setup.problem))

    def specificity(self, rules: Classifiers) -> float:
        """An interval's specificity is the share of its attribute's range that it leaves out."""
        if not len(rules):
            return math.nan
        problem, texts = self._problem, rules["condition"].astype(str)
        if problem.space.ordered:
            low, high = as_boxes(problem.space, texts.tolist()).transpose(2, 0, 1)
            least, most = problem.inputs.ranges.T
            outside = (low - least).clip(0, 1e300) + (most - high).clip(0, 1e300)
            shares = np.minimum(outside, most - least) / np.where(most > least, most - least, 1)
            single = (low == np.inf) | ((np.array(problem.space.levels) > 0) & (low > -np.inf))
            each = np.where(single, 1, shares).mean(axis=1)
        else:
            each = 1 - np.char.count(texts, "#") / problem.length
        return float(np.average(each, weights=rules["numerosity"]))

    def percent_present(self, rules: Classifiers) -> float:
        return self._percent(rules, established=False)

    def percent_established(self, rules: Classifiers) -> float:
        return self._percent(rules[rules["experience"] > self._parameters.theta_sub], True)

    def _percent(self, rules: Classifiers, established: bool) -> float:
        if not (ties := self._ties):
            return math.nan
        if not len(rules):
            return 0.0
        pairs = [
            (text.decode(), action) for text, action in rules[["condition", "action"]].tolist()
        ]
        if self._problem.space.ordered:
            places = counting_as(self._problem, pairs)
            copies = [int(rules["numerosity"][places(rule)].sum()) for rule in ties.rules]
        else:
            counts: Counter[Hashable] = Counter()
            for pair, numerosity in zip(pairs, rules["numerosity"].tolist(), strict=True):
                counts[self._identity(*pair)] += numerosity
            copies = [counts[self._identity(rule.condition, rule.action)] for rule in ties.rules]
        size = len(ties.closest(copies))
        least = established_numerosity(self._parameters.population_size, size) if established else 1
        held = {rule: count >= least for rule, count in zip(ties.rules, copies, strict=True)}
        return 100 * sum(map(held.__getitem__, ties.closest(list(held.values())))) / size

    def is_mastered(self, rules: Classifiers) -> bool:
        """Whether every best-predicted action is right, on every input."""
        problem = self._problem
        if process := problem.transitions:
            inputs, best = process.inputs, process.best
        else:
            inputs, best = problem.table.inputs, is_best(problem.table.payoffs)
        if not len(rules):
            return bool(best.all())
        chosen = is_best(predictions(problem.space, rules, inputs, problem.actions))
        return not (chosen & ~best).any()
