"""A conjecture's text. It is parsed into a tree and interpreted in exact arithmetic, never run."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from xcs_theory.conjectures.metrics import ALL_NAMES, NAMES, Metrics, UndecidedError, Value
from xcs_theory.errors import InputError, LimitError, unknown

MAX_CHARACTERS = 500
MAX_DEPTH = 50
MAX_POWER_BITS = 4096
MAX_DECIMAL_EXPONENT = 300

Values = Mapping[str, Value]


class _Term(NamedTuple):
    value: Callable[[Values], Value]
    is_truth: bool


def _power(base: Value, exponent: Value) -> Value:
    base, exponent = Fraction(base), Fraction(exponent)
    if exponent.denominator != 1:
        raise UndecidedError("an exponent is not whole; use // in it, or square both sides")
    # Bits less one, so that 0, 1 and -1 may have any exponent and 2 may have MAX_POWER_BITS.
    bits = max(abs(base.numerator), base.denominator).bit_length() - 1
    if bits * abs(exponent) > MAX_POWER_BITS:
        raise UndecidedError(f"a power is past the limit of about 2 ** {MAX_POWER_BITS}")
    return base**exponent.numerator


_ARITHMETIC: dict[type[ast.AST], Callable[..., Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: Fraction(a) / b,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# Each with its fewest and most arguments.
_FUNCTIONS: dict[str, tuple[Callable[..., Value], int, int]] = {
    "abs": (abs, 1, 1),
    "min": (min, 2, MAX_CHARACTERS),
    "max": (max, 2, MAX_CHARACTERS),
}
_TRUTHS = {"true": True, "false": False}
_SLIPS = {
    r"\^": "write a power as **, not ^",
    r"=>|->": "write an implication as implies(a, b), and 'at least' as >=",
    r"(?<![<>=!])=(?!=)": "compare with ==, <= or >=, not =",
    r"\|\[?o\]?\|": "write |[O]| as size",
    r"[&|~]|!(?!=)": "join comparisons with and, or and not",
}
_TYPOGRAPHY = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "\N{MINUS SIGN}": "-"})


@dataclass(frozen=True)
class Conjecture:
    text: str
    names: tuple[str, ...]
    _term: _Term

    def holds(self, metrics: Metrics) -> bool:
        """Raises UndecidedError if a metric that it names is unknown, or its arithmetic fails."""
        return bool(_evaluated(self._term, {name: getattr(metrics, name) for name in self.names}))


def _evaluated(term: _Term, values: Values) -> Value:
    try:
        return term.value(values)
    except ZeroDivisionError:
        raise UndecidedError("it divides by zero") from None


def parse(text: str) -> Conjecture:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"a conjecture has at most {MAX_CHARACTERS} characters, not {len(text):,}")
    shown = " ".join(text.split())
    source = shown.translate(_TYPOGRAPHY).lower()
    for pattern, cure in _SLIPS.items():
        if re.search(pattern, source):
            raise InputError(f"cannot read the conjecture {shown!r}: {cure}")
    try:
        # Python would drop the rest of the line after #, and the conjecture would say less.
        if "#" in source:
            raise SyntaxError
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise InputError(
            f"cannot read the conjecture {shown!r}; write a comparison, such as 'optima == 1'"
        ) from None
    term = _Reader(source).truth(tree, 0)
    if not _names(tree):
        raise InputError(f"the conjecture names no metric; use any of {', '.join(NAMES)}")
    return Conjecture(shown, _names(tree), term)


def _names(tree: ast.AST) -> tuple[str, ...]:
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return tuple(name for name in ALL_NAMES if name in used)


@dataclass(frozen=True)
class _Reader:
    source: str

    def _text(self, node: ast.expr) -> str:
        return ast.get_source_segment(self.source, node) or ""

    def truth(self, node: ast.expr, depth: int) -> _Term:
        term = self._read(node, depth)
        if not term.is_truth:
            text = self._text(node)
            raise InputError(f"{text!r} is a number, not a claim; compare it, as in '{text} > 1'")
        return term

    def _read(self, node: ast.expr, depth: int) -> _Term:
        if depth > MAX_DEPTH:
            raise LimitError(f"a conjecture nests at most {MAX_DEPTH} operations deep; simplify it")
        term = self._built(node, depth + 1)
        if _names(node):
            return term
        # What has no metric is the same on every case, so a fault in it is refused at once.
        try:
            constant = _evaluated(term, {})
        except UndecidedError as error:
            raise LimitError(f"{self._text(node)!r} has no value: {error}") from None
        return _Term(lambda _: constant, term.is_truth)

    def _applied(self, function: Callable[..., Value], nodes: list[ast.expr], depth: int) -> _Term:
        terms = [self._read(node, depth) for node in nodes]
        return _Term(lambda values: function(*(term.value(values) for term in terms)), False)

    def _built(self, node: ast.expr, depth: int) -> _Term:
        match node:
            case ast.Constant(value=int() | float()):
                number = self._number(node)
                return _Term(lambda _: number, False)
            case ast.Name(id=name) if name in _TRUTHS:
                return _Term(lambda _: _TRUTHS[name], True)
            case ast.Name(id=name):
                if name not in ALL_NAMES:
                    raise unknown("metric", name, ALL_NAMES)
                return _Term(operator.itemgetter(name), name in ("attainable", "aliased"))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                denied = self.truth(operand, depth)
                return _Term(lambda values: not denied.value(values), True)
            case ast.BoolOp(op=op, values=operands):
                parts = [self.truth(operand, depth) for operand in operands]
                join = all if isinstance(op, ast.And) else any
                return _Term(lambda values: join(part.value(values) for part in parts), True)
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _ARITHMETIC:
                return self._applied(_ARITHMETIC[type(op)], [operand], depth)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return self._applied(_ARITHMETIC[type(op)], [left, right], depth)
            case ast.Compare(ops=ops) if all(type(op) in _COMPARISONS for op in ops):
                return self._chain(node, depth)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, arguments, depth)
        raise InputError(
            f"{self._text(node)!r} is not allowed in a conjecture; use metrics, numbers, "
            "+ - * / // % **, comparisons, and, or, not, implies, abs, min and max"
        )

    def _number(self, node: ast.Constant) -> Value:
        if isinstance(node.value, int):
            return node.value
        # From the digits as typed, so that 0.1 is one tenth.
        text = self._text(node)
        if abs(int(text.partition("e")[2] or 0)) > MAX_DECIMAL_EXPONENT:
            raise LimitError(f"{text} is past the limit of {MAX_DECIMAL_EXPONENT} in an exponent")
        return Fraction(Decimal(text))

    def _chain(self, node: ast.Compare, depth: int) -> _Term:
        terms = [self._read(operand, depth) for operand in (node.left, *node.comparators)]
        tests = [_COMPARISONS[type(op)] for op in node.ops]

        def value(values: Values) -> bool:
            pairs = pairwise(term.value(values) for term in terms)
            return all(test(*pair) for test, pair in zip(tests, pairs, strict=True))

        return _Term(value, True)

    def _call(self, name: str, arguments: list[ast.expr], depth: int) -> _Term:
        if name == "implies":
            if len(arguments) != 2:
                raise InputError("implies takes two claims, as in implies(optima == 1, attainable)")
            premise, conclusion = (self.truth(argument, depth) for argument in arguments)
            return _Term(lambda v: not premise.value(v) or conclusion.value(v), True)
        if name not in _FUNCTIONS:
            raise unknown("function", name, [*_FUNCTIONS, "implies"])
        function, fewest, most = _FUNCTIONS[name]
        if not fewest <= len(arguments) <= most:
            raise InputError(f"{name} takes {'one number' if most == 1 else 'two numbers or more'}")
        return self._applied(function, arguments, depth)
