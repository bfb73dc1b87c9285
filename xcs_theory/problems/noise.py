"""Noise on the payoffs, and the error that it leaves in a rule."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from xcs_theory.errors import InputError
from xcs_theory.problems.table import MAX_PAYOFF, Floats

KINDS = ("gaussian", "flip")
_FORMS = "noise must be gaussian:SD or flip:P, such as gaussian:100 or flip:0.1"


@dataclass(frozen=True)
class Noise:
    """Noise that is drawn anew for each payoff.

    Args:
        kind: "gaussian" adds a normal variate. "flip" pays a two-level problem's other level.
        amount: The standard deviation, or the chance of a flip.
    """

    kind: Literal["gaussian", "flip"]
    amount: float

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"{_FORMS}, not {self.kind!r}")
        object.__setattr__(self, "amount", float(self.amount) + 0.0)
        if self.kind == "flip" and not 0 <= self.amount <= 1:
            raise InputError(f"the probability of a flip must be 0 to 1, not {self.amount:g}")
        if not 0 <= self.amount <= MAX_PAYOFF:
            raise InputError(f"the noise's SD must be 0 to {MAX_PAYOFF:g}, not {self.amount:g}")

    def __str__(self) -> str:
        return f"{self.kind}:{self.amount!r}".removesuffix(".0")

    @classmethod
    def parse(cls, text: "str | Noise") -> "Noise":
        """The noise that `text` names, such as "flip:0.1"."""
        if isinstance(text, Noise):
            return text
        kind, _, amount = str(text).lower().partition(":")
        try:
            number = float(amount)
        except ValueError:
            raise InputError(f"{_FORMS}, not {str(text)[:40]!r}") from None
        return cls(kind.strip(), number)  # type: ignore[arg-type]

    @property
    def erases(self) -> bool:
        """Whether every expected payoff is alike."""
        return self.kind == "flip" and self.amount == 0.5

    def expected(self, payoffs: Floats, levels: tuple[float, float]) -> Floats:
        """What `payoffs` become on average. `levels` are the lowest and highest that are paid."""
        if self.kind == "gaussian":
            return payoffs
        if self.erases:  # Rounding must not keep the levels apart.
            return np.full_like(payoffs, sum(levels) / 2)
        return payoffs + self.amount * (sum(levels) - 2 * payoffs)

    def draw(
        self, payoff: float, levels: tuple[float, float], generator: np.random.Generator
    ) -> float:
        if self.kind == "gaussian":
            return payoff + self.amount * generator.standard_normal()
        flipped = generator.random() < self.amount
        return levels[payoff == levels[0]] if flipped else payoff


def moments(
    shares: Mapping[float, float], noise: Noise | None, levels: tuple[float, float]
) -> tuple[float, float]:
    """The mean of payoffs that have these shares before the noise, and their mean absolute error
    about that mean after it."""
    paid, chances = np.array(list(shares)), np.array(list(shares.values()))
    mean = float((noise.expected(paid, levels) if noise else paid) @ chances)
    return mean, float(mean_distance(paid, mean, noise, levels) @ chances)


def mean_distance(
    paid: Floats | float, centre: Floats | float, noise: Noise | None, levels: tuple[float, float]
) -> Floats:
    """How far from `centre` the noise leaves a payoff of `paid`, on average."""
    gap = np.abs(np.subtract(paid, centre))
    if noise is None or not noise.amount:
        return np.asarray(gap)
    if noise.kind == "flip":
        return np.asarray(gap + noise.amount * (np.abs(sum(levels) - paid - centre) - gap))
    from scipy.special import erf

    z = np.minimum(gap, 40 * noise.amount) / (noise.amount * math.sqrt(2))
    return np.asarray(noise.amount * math.sqrt(2 / math.pi) * np.exp(-z * z) + gap * erf(z))
