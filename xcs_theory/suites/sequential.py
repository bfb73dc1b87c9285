"""The sequential suite: four series of `lanes` that each vary one measure from one base problem."""

from dataclasses import dataclass, replace

from xcs_theory.analysis import analyze
from xcs_theory.errors import LimitError
from xcs_theory.suites.members import Draft, Member, Progress, member

LENGTH = 6
_LENGTHS = range(4, 11)
_CHAIN, _LONGEST_CHAIN = 4, 16
_RATIOS, _SLIPS = (1, 4, 16, 64), (0, 0.1, 0.2, 0.3)


@dataclass(frozen=True)
class SequentialMember(Member):
    longest_chain: int
    visit_imbalance: float
    slip: float
    optimal_steps: float | None
    reward_chance: float


def sequential(length: int, progress: Progress) -> Draft:
    if length not in _LENGTHS:
        raise LimitError(
            f"a sequential suite has {_LENGTHS[0]} to {_LENGTHS[-1]} bits, not {length}"
        )

    def even(chain: int) -> tuple[int, int]:
        """With the parity that leaves one bit irrelevant, and so gives |[O]| = 2^length."""
        return chain, length - chain.bit_length()

    chains = [1 << k for k in range(length - 1) if 1 << k <= _LONGEST_CHAIN]
    plans: list[tuple[str, tuple[float, ...]]] = [
        *(("chain length", even(chain)) for chain in chains),
        *(("|[O]|", (_CHAIN, parity)) for parity in range(1, even(_CHAIN)[1] + 2)),
        *(("visit imbalance", (*even(_CHAIN), ratio)) for ratio in _RATIOS),
        *(("slip", (*even(_CHAIN), 1, slip)) for slip in _SLIPS),
    ]
    measured: dict[tuple[float, ...], SequentialMember] = {}
    members: list[Member] = []
    for group, numbers in plans:
        slip = numbers[3] if len(numbers) > 3 else 0.0
        # The base problem has one name in every series.
        numbers = numbers[:2] if numbers[2:] in ((1,), (1, 0)) else numbers
        if numbers not in measured:
            found = analyze(f"lanes:{length},{','.join(map(str, numbers))}")
            assert found.difficulty
            names = "longest_chain", "visit_imbalance", "optimal_steps", "reward_chance"
            own = {name: getattr(found.difficulty, name) for name in names}
            measured[numbers] = SequentialMember(**vars(member(found)), **own, slip=float(slip))
        members.append(replace(measured[numbers], group=group))
        progress(len(members) / len(plans))
    note = (
        "Each group varies one measure and keeps the other three constant. Because episodes stop "
        "after 50 steps, the visits in the longest chain are even only to within 1%."
    )
    return Draft(members, (note,))
