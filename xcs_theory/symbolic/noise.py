"""A rule's error under noise, and where epsilon_0 then fails, as laws with their derivations."""

from functools import cache

import sympy as sp

from xcs_theory.symbolic import learning_derivations as derived
from xcs_theory.symbolic.learning import Law
from xcs_theory.symbolic.learning_derivations import Expression, R, beta, c, eps0, p

sd = sp.Symbol("sd", positive=True)
_z = sp.Symbol("z", real=True)
_NORMAL = "Each payoff gets independent normal noise of standard deviation sd."
_FLIPS = "Each payoff is the other of two levels, R apart, with chance p, independently."


@cache
def _partial_moments() -> tuple[Expression, Expression]:
    """Antiderivatives of the normal density, and of z times it."""
    density = sp.exp(-(_z**2) / 2) / sp.sqrt(2 * sp.pi)
    return sp.integrate(density, _z), sp.integrate(_z * density, _z)


def _distance(gap: Expression, spread: Expression) -> Expression:
    """E|gap + spread Z| for a standard normal Z: the part above the root less the part below."""
    mass, moment = (
        f.subs(_z, sp.oo) + f.subs(_z, -sp.oo) - 2 * f.subs(_z, -gap / spread)
        for f in _partial_moments()
    )
    return gap * mass + spread * moment


def _estimated() -> Expression:
    """The prediction is a weighted mean of earlier payoffs, so it is normal too, and independent of
    the next payoff. Its variance is the one that an update leaves as it is."""
    variance = sp.Dummy()
    (settled,) = sp.solve((1 - beta) ** 2 * variance + beta**2 * sd**2 - variance, variance)
    return _distance(0, sd) * sp.sqrt(sp.factor(1 + settled / sd**2))


def _flipped(right: Expression) -> Expression:
    return derived.error().subs(c, right * (1 - p) + (1 - right) * p)


def _folded(gap: Expression) -> Expression:
    z = gap / (sd * sp.sqrt(2))
    return sd * sp.sqrt(2 / sp.pi) * sp.exp(-(z**2)) + gap * sp.erf(z)


GAUSSIAN_FLOOR = Law(
    "gaussian_floor",
    "An accurate rule's mean absolute error about its true payoff.",
    _NORMAL,
    sd * sp.sqrt(2 / sp.pi),
    lambda: _distance(0, sd),
)
GAUSSIAN_ESTIMATE = Law(
    "gaussian_estimate",
    "XCS's mean estimate of that error, which is higher because the prediction fluctuates.",
    f"{_NORMAL} Error is updated first, and the prediction at the fixed rate beta.",
    2 * sd / sp.sqrt(sp.pi * (2 - beta)),
    _estimated,
)
GAUSSIAN_OVERGENERAL = Law(
    "gaussian_overgeneral",
    "The mean absolute error of a rule that is right with chance c.",
    f"{_NORMAL} Before it, the rule is paid R or 0.",
    c * _folded(R * (1 - c)) + (1 - c) * _folded(R * c),
    lambda: c * _distance(R * (1 - c), sd) + (1 - c) * _distance(R * c, sd),
)
GAUSSIAN_LIMIT = Law(
    "gaussian_limit",
    "The sd above which XCS's mean estimate of an accurate rule's error passes epsilon_0.",
    GAUSSIAN_ESTIMATE.assumptions,
    eps0 * sp.sqrt(sp.pi * (2 - beta)) / 2,
    lambda: sp.solve(_estimated() - eps0, sd)[0],
)
FLIP_FLOOR = Law(
    "flip_floor",
    "An accurate rule's mean absolute error about its expected payoff. XCS's mean estimate is the "
    "same, because fluctuations of a prediction between the two levels cancel out.",
    f"{_FLIPS} Error is updated first.",
    2 * R * p * (1 - p),
    lambda: _flipped(1),
)
FLIP_OVERGENERAL = Law(
    "flip_overgeneral",
    "The same for a rule that is right with chance c.",
    FLIP_FLOOR.assumptions,
    2 * R * (p * (1 - p) + c * (1 - c) * (1 - 2 * p) ** 2),
    lambda: _flipped(c),
)
FLIP_LIMIT = Law(
    "flip_limit",
    "The least chance p at which an accurate rule's error reaches epsilon_0.",
    f"{FLIP_FLOOR.assumptions} epsilon_0 is at most R / 2.",
    (1 - sp.sqrt(1 - 2 * eps0 / R)) / 2,
    lambda: sp.Min(*sp.solve(_flipped(1) - eps0, p), evaluate=False),
)

NOISE_LAWS = tuple(law for law in list(globals().values()) if isinstance(law, Law))
"""The laws of a rule's error under noise, each with its assumptions and its derivation.

R is the reward range, and c the probability that an overgeneral rule is right.

Under normal noise of standard deviation s, an accurate rule's error is s sqrt(2/pi). XCS measures
it against a prediction that fluctuates, so its mean estimate is 2s / sqrt(pi (2 - beta)), which is
5.4% more at beta = 0.2. An overgeneral rule's error is c f(R(1 - c)) + (1 - c) f(Rc), where f(d) is
the mean of |d + sZ| for a standard normal Z.

Under flips with probability p, an accurate rule's error and XCS's mean estimate of it are both
2Rp(1 - p). An overgeneral rule's error is 2R (p(1 - p) + c(1 - c)(1 - 2p)^2).

If the prediction is updated before the error, both estimates are 1 - beta times as large.
"""
