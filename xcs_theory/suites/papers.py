"""The series of problems in Kovacs & Kerber 2001."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xcs_theory.analysis import analyze
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.problem import REWARDS
from xcs_theory.problems.published import HAMMING_CONDITIONS, HAMMING_REWARDS
from xcs_theory.problems.table import MAX_PAYOFF, require_shape
from xcs_theory.suites.members import Draft, Member, member

MAX_MEMBERS = 20_000
_REWARD_RANGES = (100.0, 20_000.0)


def kovacs(length: int, order: Sequence[int] | None, count: int | None, seed: int | None) -> Draft:
    """Section 5: parity, then the parity of one bit fewer at a time, down to the constant."""
    require_shape(length, 2)
    if order is not None:
        if (count, seed) != (None, None):
            raise InputError("--order already decides the suite; leave out --count and --seed")
        if sorted(order) != list(range(length)):
            raise InputError(
                f"--order must list each of the bits 0 to {length - 1} once, in the order in "
                "which they are dropped"
            )
        orders = [tuple(order)]
    elif count is None and seed is None:
        orders = [tuple(range(length))]
    else:
        orders = _orders(length, count or 1, seed or 0)
    steps = [_parity(relevant, length) for relevant in range(length, -1, -1)]
    members = []
    for each in orders:
        group, marks = f"drop {' '.join(map(str, each))}", ["1"] * length
        for step, position in zip(steps, (*each, 0), strict=True):
            members.append(replace(step, spec=f"parity-of:{''.join(marks)}", group=group))
            marks[position] = "0"
    return Draft(members)


def _parity(relevant: int, length: int) -> Member:
    """From the closed forms, so at any length. Which bits are relevant changes no metric."""
    from xcs_theory.symbolic.formulas import values

    exact = values("hidden-parity", relevant, length)
    metrics: dict[str, Any] = {k: v if isinstance(v, int) else float(v) for k, v in exact.items()}
    return Member(
        spec="",
        group="",
        length=length,
        relevant_bits=relevant,
        reward_range=REWARDS[0] - REWARDS[1],
        canonical=True,
        mhd_greatest=metrics["mhd"],
        attainable=True,
        **metrics,
    )


def _orders(length: int, count: int, seed: int) -> list[tuple[int, ...]]:
    """Different orders. A greater count adds to those of a smaller one."""
    if count > (possible := math.factorial(length)):
        raise InputError(
            f"{length} bits can be dropped in only {possible} orders; use a --count up to that"
        )
    if count > (most := MAX_MEMBERS // (length + 1)):
        raise LimitError(f"the limit is {MAX_MEMBERS:,} problems; use a --count up to {most:,}")
    random = np.random.default_rng(seed)
    orders: dict[tuple[int, ...], None] = {}
    while len(orders) < count:
        orders[tuple(random.permutation(length).tolist())] = None
    return list(orders)


def hamming() -> Draft:
    """Figure 12: H1 to H4 with the actions that the text prescribes, then with |[O]| held."""
    members = [
        member(analyze(f"kk:{name}{ending}"), group)
        for ending, group in (("", "as printed"), ("-fixed", "fixed size"))
        for name in HAMMING_CONDITIONS
    ]
    note = (
        "With the actions as printed in the paper, some conditions can be merged, so |[O]| "
        "varies, and MHD is that of the true [O]. In the group 'fixed size', the actions are "
        "changed so that the printed conditions are [O]."
    )
    return Draft(members, (note,))


def reward_range(ranges: Sequence[float] | None, count: int | None) -> Draft:
    """Figure 10: 4-bit parity in which one input pays the whole range."""
    if ranges is None:
        ranges = np.geomspace(*_REWARD_RANGES, count or 12).round().tolist()
    elif count is not None:
        raise InputError("--ranges already decides the problems; leave out --count")
    least = HAMMING_REWARDS[0]
    if not ranges or not all(least <= each <= MAX_PAYOFF for each in ranges):
        raise InputError(
            f"the other inputs pay {least:g} and 0, so each range must be {least:g} to "
            f"{MAX_PAYOFF:g}, as in --ranges 100,800,5000"
        )
    names = dict.fromkeys(np.format_float_positional(float(x), trim="-") for x in ranges)
    return Draft([member(analyze(f"kk:fig10,{name}")) for name in names])
