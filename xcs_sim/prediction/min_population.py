"""The search for the least population size that works, among sizes a fixed ratio apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

STEPS_TO_DOUBLE = 4
# The rungs to try below the lowest that works, halving first. One failure may be luck, so the
# descent ends only when all of these fail.
_BELOW = (4, 2, 1, 3)

# For each ladder's place in the list and a population size, whether that size works.
Works = Callable[[Sequence[tuple[int, int]]], Sequence[bool]]


@dataclass
class Ladder:
    """Population sizes from `least` to `most`, of which rung 0 is `start`."""

    start: int
    least: int
    most: int
    worked: dict[int, bool] = field(default_factory=dict)

    def size(self, rung: int) -> int:
        return min(max(round(self.start * 2 ** (rung / STEPS_TO_DOUBLE)), self.least), self.most)

    @property
    def lowest(self) -> int | None:
        """The lowest rung known to work."""
        return min((rung for rung, works in self.worked.items() if works), default=None)

    def next_rung(self) -> int | None:
        """Double until a size works, and then descend. None when the search is over."""
        if not self.worked:
            return 0
        tried, lowest = set(map(self.size, self.worked)), self.lowest
        if lowest is None:
            rungs = [max(self.worked) + STEPS_TO_DOUBLE]
        else:
            rungs = [lowest - steps for steps in _BELOW]
        return next((rung for rung in rungs if self.size(rung) not in tried), None)


def climb(ladders: Sequence[Ladder], works: Works) -> None:
    """Search all the ladders abreast, so that their runs can share the cores."""
    while going := [
        (place, rung)
        for place, ladder in enumerate(ladders)
        if (rung := ladder.next_rung()) is not None
    ]:
        answers = works([(place, ladders[place].size(rung)) for place, rung in going])
        for (place, rung), answer in zip(going, answers, strict=True):
            ladders[place].worked[rung] = answer
