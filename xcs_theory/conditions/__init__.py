"""Attributes, and the conditions over them.

A condition is text. What the text means is known to a `Space`, which has a subclass, in a file of
its own, for each kind of condition.
"""

from dataclasses import dataclass

from xcs_theory.conditions.boxes import BoxSpace
from xcs_theory.conditions.space import MISSING, SYMBOLS, VALUES, Attribute, Space
from xcs_theory.conditions.ternary import TernarySpace

__all__ = ["MISSING", "SYMBOLS", "VALUES", "Attribute", "Rule", "Space", "space_of"]


@dataclass(frozen=True, order=True)
class Rule:
    """A condition, an action, and the mean payoff of that action over the inputs matched."""

    condition: str
    action: int
    payoff: float


def space_of(length: int, attributes: tuple[Attribute, ...] | None = None) -> Space:
    """The space over these attributes, with the kind of condition that suits them."""
    ordered = any(attribute.ordered for attribute in attributes or ())
    return (BoxSpace if ordered else TernarySpace)(length, attributes)
