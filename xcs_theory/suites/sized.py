"""Functions to order: a given length and |[O]|, with MHD spread over its range.

An [O] of n conditions specifies at most n - 1 bits (Tarsi's lemma), so the census holds every
answer up to |[O]| = 10 or 4 bits. Past that, a search fills a pool of functions that the solver
proves to have the size.
"""

import numpy as np

from xcs_theory.analysis import Analysis, analyze
from xcs_theory.errors import InputError, LimitError
from xcs_theory.rulesets.effort import Deadline
from xcs_theory.suites.census import census
from xcs_theory.suites.members import Draft, Progress, member
from xcs_theory.suites.search import search
from xcs_theory.suites.symmetry import MAX_CLASSES_LENGTH, MAX_GRID_LENGTH, digits


def sized(
    length: int, size: int, count: int, seed: int, time_limit: float, progress: Progress
) -> Draft:
    if not 1 <= length <= MAX_GRID_LENGTH:
        raise LimitError(
            f"problems with a given |[O]| can be made for 1 to {MAX_GRID_LENGTH} bits, not {length}"
        )
    if size % 2 or not 2 <= size <= 2 << length:
        raise InputError(
            f"no function of {length} bits has |[O]| = {size}: each condition gives a rule for "
            f"both actions, so |[O]| is even, from 2 to {2 << length}"
        )
    random = np.random.default_rng(seed)
    notes = []
    pool = _listed(length, size)
    exhaustive = bool(pool)
    if not exhaustive:
        deadline = Deadline.after(time_limit)
        pool = search(length, size, count, random, deadline, progress)
        if not pool:
            raise LimitError(
                f"the search found no function of {length} bits that is proved to have |[O]| = "
                f"{size}, though one may exist; try another --seed or a longer --time-limit"
            )
        if not deadline.left:
            notes.append(
                "The time limit ended the search, so a faster or slower machine may find other "
                "functions."
            )
    low, high = min(found.mhd for found in pool), max(found.mhd for found in pool)
    notes.append(
        f"MHD runs from {low:.5g} to {high:.5g} over all such functions."
        if exhaustive
        else f"MHD runs from {low:.5g} to {high:.5g} over the functions found ({len(pool):,}); "
        "the true range may be wider."
    )
    if len(pool) < count:
        notes.append(
            f"{count} were asked for, but {'there are' if exhaustive else 'the search found'} "
            f"only {len(pool)}, counting symmetric functions as one."
        )
    chosen = _spread([pool[index] for index in random.permutation(len(pool))], count)
    return Draft([member(found) for found in chosen], tuple(notes), exhaustive)


def _listed(length: int, size: int) -> list[Analysis]:
    """One function of each class with that size, where they are all known; otherwise none."""
    if size == 2 << length:
        # No two neighbouring inputs share an output, or their rules would merge.
        parity = np.bitwise_count(np.arange(1 << length)).astype(np.uint8) % 2
        return [analyze(f"bits:{digits(parity)}")]
    bits = min(length, MAX_CLASSES_LENGTH)
    if length > bits and size // 2 - 1 > bits:
        return []
    outputs = [row.spec.removeprefix("bits:") for row in census(bits) if row.size == size]
    return [analyze("bits:" + "".join(d * 2 ** (length - bits) for d in each)) for each in outputs]


def _spread(pool: list[Analysis], count: int) -> list[Analysis]:
    """Those whose MHDs lie closest, by least squares, to an even spacing over the range."""
    from scipy.optimize import linear_sum_assignment

    mhds = np.array([found.mhd for found in pool])
    ends = mhds.min(), mhds.max()
    targets = np.linspace(*ends, count) if count > 1 else np.array([np.mean(ends)])
    _, picks = linear_sum_assignment(np.subtract.outer(targets, mhds) ** 2)
    return sorted((pool[pick] for pick in picks), key=lambda a: (a.mhd, a.problem.name))
