"""The fewest boxes by brute force. A box is the set of rows that it holds; None is missing."""

from functools import cache
from itertools import combinations_with_replacement, product


def all_boxes(rows, ordered):
    choices = []
    for column, has_order in zip(zip(*rows, strict=True), ordered, strict=True):
        values = sorted({value for value in column if value is not None})
        spans = (
            combinations_with_replacement(values, 2)
            if has_order
            else zip(values, values, strict=True)
        )
        allowed = [{v for v in values if low <= v <= high} for low, high in spans]
        allowed += [{None}, set(column)]
        choices.append({frozenset(r for r, v in enumerate(column) if v in own) for own in allowed})
    return {frozenset.intersection(*sets) for sets in product(*choices)} - {frozenset()}


def fewest(boxes, count, overlap):
    @cache
    def needed(left):
        if not left:
            return 0
        first = min(left)
        return 1 + min(needed(left - b) for b in boxes if first in b and (overlap or b <= left))

    return needed(frozenset(range(count)))


def sizes(rows, ordered, payoffs):
    """The size of each kind of rule set, for distinct rows and their payoffs by action."""
    boxes, found = all_boxes(rows, ordered), {"optimal": 0, "cover": 0, "general": 0}
    for paid in zip(*payoffs, strict=True):
        accurate = [box for box in boxes if len({paid[row] for row in box}) == 1]
        found["optimal"] += fewest(accurate, len(rows), overlap=False)
        found["cover"] += fewest(accurate, len(rows), overlap=True)
        found["general"] += sum(not any(box < other for other in accurate) for box in accurate)
    best = [{a for a, payoff in enumerate(paid) if payoff == max(paid)} for paid in payoffs]
    right = [box for box in boxes if set.intersection(*(best[row] for row in box))]
    return found | {"best": fewest(right, len(rows), overlap=False)}
