"""`formulas`: a family's closed forms, and their values for one of its problems."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from types import MappingProxyType
from typing import Any

import sympy as sp

from xcs_theory.display import cell
from xcs_theory.display.document import Block, Grid, Result, Text
from xcs_theory.errors import InputError, unknown
from xcs_theory.loading import load_problem
from xcs_theory.problems.names import is_name
from xcs_theory.problems.problem import Family, Problem
from xcs_theory.symbolic.families import DERIVATIONS, Expression, Forms

_COUNTS = ("size", "cover_size", "general_size", "optima")
# Python refuses to print an integer of more than 4,300 digits.
_MAX_PRINTED = 10**4000
HEADER = ("metric", "value", "status", "formula")
_MEANINGS = {
    "size": "|[O]|, the fewest accurate, non-overlapping rules for all inputs and actions",
    "cover_size": "the same, if rules may overlap",
    "general_size": "the number of maximally general rules",
    "mhd": "the mean Hamming distance between the rules of [O]",
    "specificity": "the share of the positions in [O] that are not #",
    "accurate_share": "the share of all possible rules that are accurate",
    "optima": "the number of rule sets that are as small as [O]",
}


@dataclass(frozen=True)
class Formula:
    """`expression` is sympy's. It is proved for the whole family unless `checked_up_to` says how
    far it was compared with the solver. `value` is exact, and None for a family."""

    expression: Expression
    checked_up_to: str | None
    value: int | Fraction | None

    @property
    def proved(self) -> bool:
        return self.checked_up_to is None

    @property
    def text(self) -> str:
        return str(self.expression).replace("**", "^")

    @property
    def latex(self) -> str:
        return str(sp.latex(self.expression))

    @property
    def number(self) -> int | float | None:
        """The value as JSON holds it. A count of more than 4,000 digits is None."""
        if isinstance(self.value, Fraction):
            return float(self.value)
        return None if self.value is None or self.value >= _MAX_PRINTED else self.value

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"


@dataclass(frozen=True, repr=False)
class Formulas(Result):
    """The closed forms of a family or a problem.

    `formulas["size"]` is one metric's Formula. A metric with no known form is left out.
    """

    family: str
    problem: str | None
    _parameters: tuple[tuple[str, str, int | None], ...]
    _metrics: tuple[tuple[str, Formula], ...]

    @property
    def metrics(self) -> Mapping[str, Formula]:
        return MappingProxyType(dict(self._metrics))

    def __getitem__(self, metric: str) -> Formula:
        if metric not in self.metrics:
            raise InputError(
                f"{self.family} has no closed form for {metric!r}, only for "
                f"{', '.join(self.metrics)}; `analyze` finds the rest"
            )
        return self.metrics[metric]

    def legend(self) -> list[str]:
        """What each symbol means, with its value."""
        return [
            f"{name}{'' if value is None else f' = {value}'}: {meaning}"
            for name, meaning, value in self._parameters
        ]

    def rows(self, latex: bool = False) -> list[tuple[str, str, str, str]]:
        """A row under `HEADER` for each metric, with its formula as text or in `latex`."""
        return [
            (
                metric,
                _short(formula),
                "proved" if formula.proved else f"UNPROVED, checked to {formula.checked_up_to}",
                formula.latex if latex else formula.text,
            )
            for metric, formula in self._metrics
        ]

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab formulas --json` prints.

        Each of `formulas` has `text`, `latex`, `proved`, `checked_up_to` and `value`. The value is
        null for a family, and for a number of over 4,000 digits.
        """
        return {
            "family": self.family,
            "problem": self.problem,
            "parameters": {n: {"meaning": m, "value": v} for n, m, v in self._parameters},
            "formulas": {record.pop("metric"): record for record in self.records()},
        }

    def __repr__(self) -> str:
        return f"Formulas({self.problem or self.family!r}: {', '.join(self.metrics)})"

    def records(self) -> list[dict[str, Any]]:
        """A row a metric."""
        keys = ("text", "latex", "proved", "checked_up_to")
        return [
            {"metric": metric, **{k: getattr(formula, k) for k in keys}, "value": formula.number}
            for metric, formula in self._metrics
        ]

    def blocks(self, latex: bool = False) -> list[Block]:
        legend = "\n".join([self.problem or self.family, *self.legend()])
        table = [HEADER, *self.rows(latex)]
        # A family has no values.
        header, *rows = (row if self.problem else (row[0], *row[2:]) for row in table)
        meanings = [(metric, _MEANINGS[metric]) for metric in self.metrics]
        return [Text("verbatim", legend), Grid(header, rows), Grid(None, meanings)]


def formulas(subject: Problem | str) -> Formulas:
    """The closed forms of `subject`: a family, such as `mux`, or a problem, such as `mux:135`."""
    if isinstance(subject, str):
        if (name := subject.strip().lower()) in DERIVATIONS:
            return _built(name, None, None)
        if name == "parity-of":
            return _built("hidden-parity", None, None)
        if name.replace("-", "").isalpha() and not is_name(name):
            raise unknown("family", subject, DERIVATIONS)
        if name.isalpha():
            raise _no_forms(name)
    problem = load_problem(subject)
    family = problem.family
    # Flips of chance 1/2 leave one payoff, and no parity.
    if problem.name.startswith("parity-of:") and not (problem.noise and problem.noise.erases):
        family = Family(
            "hidden-parity", (problem.name.partition("@")[0].count("1"), problem.length)
        )
    if family is None or family.name not in DERIVATIONS:
        raise _no_forms(problem.name)
    return _built(family.name, problem.name, family.arguments)


def _no_forms(name: str) -> InputError:
    return InputError(
        f"{name[:60]} has no closed forms, so use `analyze`; the families that have them are "
        f"{', '.join(DERIVATIONS)}"
    )


def values(family: str, *numbers: int) -> dict[str, int | Fraction]:
    """Each metric of the member that has these numbers in its name, which are not checked."""
    derivation = DERIVATIONS[family]
    at = dict(zip(derivation.symbols, map(sp.Integer, derivation.values(*numbers)), strict=True))
    found: dict[str, int | Fraction] = {}
    for metric, expression in _derived(family).items():
        # Term by term, as sympy would search for a closed form of any long sum.
        exact = (
            expression.xreplace(at)
            .replace(sp.Sum, lambda *parts: sp.Add(*_terms(*parts)))
            .replace(sp.Product, lambda *parts: sp.Mul(*_terms(*parts)))
        )
        found[metric] = int(exact) if metric in _COUNTS else Fraction(exact.p, exact.q)
    return found


def _terms(term: Expression, limits: Expression) -> list[Expression]:
    index, first, last = limits
    return [term.xreplace({index: sp.Integer(each)}) for each in range(first, last + 1)]


@cache
def _derived(family: str) -> Forms:
    return DERIVATIONS[family].derive()


def _built(family: str, problem: str | None, numbers: tuple[int, ...] | None) -> Formulas:
    derivation = DERIVATIONS[family]
    found = values(family, *numbers) if numbers else {}
    at = dict(zip(derivation.symbols, derivation.values(*numbers), strict=True)) if numbers else {}
    return Formulas(
        family,
        problem,
        tuple((str(s), meaning, at.get(s)) for s, meaning in derivation.symbols.items()),
        tuple(
            (metric, Formula(expression, derivation.checked.get(metric), found.get(metric)))
            for metric, expression in _derived(family).items()
        ),
    )


def _short(formula: Formula) -> str:
    if isinstance(value := formula.value, int) and value >= 10**15:
        return str(sp.Integer(value).evalf(5))
    return cell(formula.number)
