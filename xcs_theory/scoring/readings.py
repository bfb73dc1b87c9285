"""What a population's cells mean: the data's own values, or codes that number those values.

A program prints the values that it was given, and a user often encodes them first. So the cell 1
may be the value called 1 or the second value. Every reading that fits the cells is tried.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

from xcs_theory.conditions import SYMBOLS, VALUES
from xcs_theory.errors import InputError
from xcs_theory.formats import cells
from xcs_theory.formats.attribute_lists import INTERVAL_CAUSE, is_interval
from xcs_theory.formats.files import LineError, quoted, read_each
from xcs_theory.formats.named import not_a_value, place_of, symbol_of
from xcs_theory.formats.nominal import number
from xcs_theory.formats.population_columns import Written
from xcs_theory.problems.inputs import MISSING, Attribute
from xcs_theory.problems.problem import Problem, mean_and_error
from xcs_theory.scoring.intervals import interval_words

_ANY = -1


class Classifier(NamedTuple):
    """One row of a population. None stands for a field that the program did not give."""

    condition: str
    action: int
    prediction: float | None
    error: float | None
    experience: float | None
    numerosity: int | None
    fitness: float | None = None


@dataclass(frozen=True)
class Population:
    """`notes` says how doubtful cells were read, and what was left out."""

    format: str
    classifiers: tuple[Classifier, ...]
    notes: tuple[str, ...] = ()


class _Column(NamedTuple):
    """The number of the value that each distinct cell stands for, or _ANY for a wildcard."""

    attribute: Attribute
    places: dict[str, int]
    coded: bool


class _Reading(NamedTuple):
    """One way to read the conditions' columns, or the action's."""

    values: str
    order: str
    columns: list[_Column]


def interpret(
    written: Written,
    problem: Problem,
    values: str | None = None,
    code_order: str | None = None,
    scaled: bool = False,
) -> Population:
    """The rules under the usual reading of their format.

    If another reading fits too, the usual one must agree better with the problem's payoffs.
    Otherwise the population is refused: to pick the best reading would flatter the learner.
    """
    if values not in (None, "names", "codes"):
        raise InputError(f"--values must be names or codes, not {values!r}")
    if code_order not in (None, "problem", "sorted"):
        raise InputError(f"--code-order must be problem or sorted, not {code_order!r}")
    if scaled and not problem.space.ordered:
        raise InputError("--scaled applies only to problems with real-valued inputs; leave it out")
    attributes = dict(enumerate(problem.inputs.attributes or ()))
    ordered = [at for at, attribute in attributes.items() if attribute.ordered]
    words = {at: interval_words(written, at, problem, scaled) for at in ordered}
    nominal = {at: attribute for at, attribute in attributes.items() if at not in words}
    classes = Attribute("class", problem.classes or tuple(map(str, range(problem.actions))))
    reader = _Reader(
        written, problem, words, *((None, None) if written.own else (values, code_order))
    )
    usual, *others = product(reader.readings(nominal), reader.readings({reader.action: classes}))
    rules = reader.rules(*usual)
    agreement = _agreement(rules, problem) if others else 0
    for other in others:
        if _agreement(reader.rules(*other), problem) >= agreement:
            raise _ambiguity(usual, other)
    coded = [column for reading in usual for column in reading.columns if column.coded]
    notes = () if written.packed else _codes_note(coded)
    return Population(written.format, rules, written.notes + notes)


@dataclass(frozen=True)
class _Reader:
    """`words` has the one reading of each ordered attribute's cells."""

    written: Written
    problem: Problem
    words: dict[int, dict[str, str]]
    values: str | None
    order: str | None

    @property
    def action(self) -> int:
        return len(self.written.grid.columns) - 1

    def readings(self, attributes: dict[int, Attribute]) -> list[_Reading]:
        """The distinct readings that fit these columns, with the usual one first."""
        packed, own = self.written.packed, self.written.own
        usual = self.values or ("codes" if packed else "names")
        kinds = [usual, "names" if usual == "codes" else "codes"]
        if own and packed and self.action not in attributes:
            kinds = ["codes"]
        # The symbols of a packed condition are our own notation, which has the problem's order.
        orders = ["problem"] if packed or own else ["problem", "sorted"]
        found: list[_Reading] = []
        faults = []
        for kind, order in product(kinds, [self.order] if self.order else orders):
            if (own or self.values) and found and found[0].values != kind:
                break
            try:
                steps = (partial(self._column, *pair, kind, order) for pair in attributes.items())
                columns = read_each(steps)
            except LineError as fault:
                faults.append(fault)
                continue
            if not any(_difference(columns, reading.columns) is None for reading in found):
                found.append(_Reading(kind, order, columns))
        if not found:
            raise faults[0]
        return found

    def _column(self, at: int, attribute: Attribute, kind: str, order: str) -> _Column:
        texts, values = dict.fromkeys(self.written.grid.columns[at]), attribute.values
        names = {text: self._name(text, at, attribute) for text in texts}
        codes = self._codes(list(texts), at, _ordered(values, order))
        # A program that takes only numbers can have been given words only as codes.
        words = any(number(value) is None for value in values if value != MISSING)
        for coded in [True] if kind == "codes" else [False, True] if words else [False]:
            meanings = codes if coded else names
            places = {text: place for text, place in meanings.items() if place is not None}
            if len(places) == len(texts):
                return _Column(attribute, places, coded)
        strays = [text for text in texts if (codes if kind == "codes" else names)[text] is None]
        stray = min(strays, key=lambda text: (names[text], codes[text]) != (None, None))
        cause = INTERVAL_CAUSE if is_interval(stray) else self._cause(at, attribute)
        raise self.written.grid.fault(at, stray, cause)

    def _cause(self, at: int, attribute: Attribute) -> str:
        last = len(attribute.values) - 1
        if at == self.action:
            cure = ", or all by their classes' names" * bool(self.problem.classes)
            return f"is not one of the problem's actions; write them as 0 to {last}{cure}"
        if self.written.packed:
            name = quoted(attribute.name)
            return f"does not fit the problem: the symbol for {name} is # or 0 to {SYMBOLS[last]}"
        return f"{not_a_value(attribute)}, or codes from 0 to {last} throughout"

    def _is_wildcard(self, text: str, at: int) -> bool:
        """In a packed condition over nominal attributes, x is a value's symbol."""
        is_symbol = self.written.packed and text.isalpha() and not self.problem.inputs.binary
        return at != self.action and cells.ternary(text) == "#" and not is_symbol

    def _name(self, text: str, at: int, attribute: Attribute) -> int | None:
        if (place := place_of(text, attribute.values)) is not None:
            return place
        if self._is_wildcard(text, at):
            return _ANY
        if at == self.action or self.written.packed:
            return None
        return VALUES.get(symbol_of(text, attribute) or "")

    def _codes(self, texts: list[str], at: int, places: list[int]) -> dict[str, int | None]:
        width = (len(places) - 1).bit_length()
        in_bits = at == self.action and cells.are_bit_strings(texts) and len(texts[0]) == width

        def place(text: str) -> int | None:
            if self._is_wildcard(text, at):
                return _ANY
            code = None
            if in_bits:
                code = int(text, 2)
            elif number(text) is not None or (at == self.action and not self.problem.classes):
                code = cells.whole(text)
            elif self.written.packed and at != self.action:
                code = VALUES.get(text)
            return places[code] if code is not None and code < len(places) else None

        return {text: place(text) for text in texts}

    def rules(self, conditions: _Reading, actions: _Reading) -> tuple[Classifier, ...]:
        *texts, action_texts = self.written.grid.columns
        nominal = iter(conditions.columns)
        for at in range(len(self.problem.inputs.attributes or ())):
            if (symbols := self.words.get(at)) is None:
                places = next(nominal).places
                symbols = {text: (SYMBOLS + "#")[place] for text, place in places.items()}
            texts[at] = list(map(symbols.__getitem__, texts[at]))
        numbers = map(actions.columns[0].places.__getitem__, action_texts)
        joined = map((" " if self.words else "").join, zip(*texts, strict=True))
        return tuple(map(Classifier, joined, numbers, *self.written.figures))


def _ordered(values: Sequence[str], order: str) -> list[int]:
    """The value that each code stands for. Encoders sort numbers by size, and words as text."""
    places = list(range(len(values)))
    if order == "problem":
        return places
    with suppress(ValueError):
        return sorted(places, key=lambda at: float(values[at].replace(MISSING, "inf")))
    return sorted(places, key=values.__getitem__)


def _agreement(rules: Sequence[Classifier], problem: Problem) -> float:
    """How well the rules tell high payoffs from low. A rule with no prediction claims a high one.

    Predictions are compared only with each other, since the learner may have had other rewards.
    """
    predictions = [rule.prediction for rule in rules if rule.prediction is not None]
    least, most = min(predictions, default=0), max(predictions, default=0)
    threshold = (least + most) / 2 if least < most else 0
    claims: Counter[tuple[str, int]] = Counter()
    for rule in rules:
        high = rule.prediction is None or rule.prediction > threshold
        claims[rule.condition, rule.action] += (rule.numerosity or 1) * (1 if high else -1)
    middle, total = sum(problem.paid_bounds) / 2, 0.0
    for (condition, action), claim in claims.items():
        if shares := problem.payoff_shares(condition, action):
            total += claim * (mean_and_error(shares)[0] - middle)
    return round(total / (problem.reward_range or 1), 9)


def _difference(one: list[_Column], other: list[_Column]) -> str | None:
    """The first cell that two readings take for different values, in words."""
    for (attribute, places, _), rival in zip(one, other, strict=True):
        for text, place in places.items():
            if place != rival.places[text]:
                first, second = ((*attribute.values, "#")[p] for p in (place, rival.places[text]))
                name = quoted(attribute.name)
                return f"{quoted(text)} in {name} may mean {quoted(first)} or {quoted(second)}"
    return None


def _ambiguity(usual: Sequence[_Reading], other: Sequence[_Reading]) -> InputError:
    one, rival = next(pair for pair in zip(usual, other, strict=True) if pair[0] is not pair[1])
    cure = (
        "--values names if the cells are the data's own values, or --values codes if they number "
        "those from 0"
        if one.values != rival.values
        else "--code-order problem if codes follow the problem's order of values, or "
        "--code-order sorted if scikit-learn or pandas encoded them"
    )
    return InputError(f"{_difference(one.columns, rival.columns)}; give {cure}")


def _codes_note(columns: Sequence[_Column]) -> tuple[str, ...]:
    meanings = [
        f"in {quoted(attribute.name)}, " + ", ".join(pairs[:4] + ["..."] * (len(pairs) > 4))
        for attribute, places, _ in columns
        if (
            pairs := [
                f"{text} is {quoted(attribute.values[place])}"
                for text, place in sorted(places.items())
                if place != _ANY and place_of(text, attribute.values) != place
            ]
        )
    ]
    listed = "; ".join(meanings[:4] + ["..."] * (len(meanings) > 4))
    return (f"Numbers are read as codes: {listed}.",) if meanings else ()
