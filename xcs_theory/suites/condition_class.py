"""The functions that a set of conditions stands for (Kovacs & Kerber, figures 6 and 7).

They are those that give one output under each condition and have the conditions as an [O]. Two
conditions that differ in one bit need different outputs, or they would merge. That leaves one
free choice for each connected group of them, and the solver decides the rest.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from xcs_theory.analysis import analyze
from xcs_theory.conditions.ternary import region
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.table import Bits, painted
from xcs_theory.rulesets.candidates.sets import Sets
from xcs_theory.suites.members import Draft, Member, Progress, member
from xcs_theory.suites.symmetry import MAX_GRID_LENGTH, digits

MAX_ASSIGNMENTS = 4096


def condition_class(
    conditions: Sequence[str], count: int | None, seed: int, progress: Progress
) -> Draft:
    """The whole class or, given a `count`, that many of its functions drawn at random."""
    _require_partition(conditions)
    groups = merge_groups(conditions)
    free = max(groups) + 1
    if count is None and 2**free > MAX_ASSIGNMENTS:
        raise LimitError(
            f"outputs can be assigned to these conditions in 2^{free} ways, and the limit is "
            f"{MAX_ASSIGNMENTS:,}; draw a sample with --count"
        )
    ways = min(2**free, MAX_ASSIGNMENTS)
    choices: Iterable[int] = range(ways) if count is None else _drawn(free, ways, seed)
    members: list[Member] = []
    tried = 0
    for tried, choice in enumerate(choices, start=1):
        grid = alternating(conditions, [choice >> group & 1 for group in groups])
        found = analyze(f"bits:{digits(grid)}")
        # A smaller partition rules the function out, proved minimal or not.
        if found.size >= 2 * len(conditions):
            members.append(member(found))
        progress(max(tried / ways, len(members) / (count or ways)))
        if len(members) == count:
            break
    exhaustive = tried == 2**free
    if not members:
        raise InputError(
            f"no assignment of outputs{'' if exhaustive else f' (of {tried:,} tried)'} needs all "
            f"{len(conditions)} conditions; take conditions from an [O], as `analyze` lists it"
        )
    note = (
        "These are all the functions whose [O] has these conditions."
        if exhaustive
        else "These are a sample of the functions whose [O] has these conditions."
    )
    return Draft(sorted(members, key=lambda each: each.spec), (note,), exhaustive)


def merge_groups(conditions: Sequence[str]) -> list[int]:
    """A number for each condition, shared by those that a chain of one-bit differences joins."""
    numbers = {condition: number for number, condition in enumerate(conditions)}
    pairs = [
        (number, numbers.get(f"{condition[:at]}1{condition[at + 1 :]}", number))
        for condition, number in numbers.items()
        for at, symbol in enumerate(condition)
        if symbol == "0"
    ]
    labels = Sets(len(numbers), np.full(len(pairs), 2), np.ravel(pairs)).labels()
    return list(map(int, np.unique_inverse(labels).inverse_indices))


def alternating(conditions: Sequence[str], flips: Sequence[int]) -> Bits:
    """The function whose output under a condition is the parity of its ones and its flip."""
    pairs = zip(conditions, flips, strict=True)
    return painted(conditions, [(condition.count("1") + flip) % 2 for condition, flip in pairs])


def _drawn(bits: int, count: int, seed: int) -> Iterator[int]:
    random, seen = np.random.default_rng(seed), set[int]()
    while len(seen) < count:
        if (choice := int.from_bytes(random.bytes(bits // 8 + 1)) % 2**bits) not in seen:
            seen.add(choice)
            yield choice


def _require_partition(conditions: Sequence[str]) -> None:
    length = len(conditions[0]) if conditions else 0
    if not length or any(len(c) != length or c.strip("01#") for c in conditions):
        raise InputError("conditions must be equally long strings of 0, 1 and #, such as 00,01,1#")
    if length > MAX_GRID_LENGTH:
        raise LimitError(f"conditions here have up to {MAX_GRID_LENGTH} bits, not {length}")
    owners = np.full((2,) * length, -1)
    for index, condition in enumerate(conditions):
        if (other := int(owners[region(condition)].max())) >= 0:
            raise InputError(
                f"{conditions[other]} and {condition} overlap; each input needs one condition"
            )
        owners[region(condition)] = index
    if owners.min() < 0:
        raise InputError(
            f"no condition matches {int(owners.argmin()):0{length}b}; each input needs one"
        )
