"""New accurate rules from old ones: drop a few literals, add the best until no barred row is
matched, and drop those that this has made needless. Many rules are bred at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xcs_theory.conditions.ternary import ANY, Cubes
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.matching import Index, as_words
from xcs_theory.rulesets.candidates.sets import Flags, Indices
from xcs_theory.rulesets.effort import Deadline

# One batch works on arrays of about this many cells, between two looks at the clock.
_BATCH_CELLS = 2**21
_LITERALS, _GROWTH = 16, 8


@dataclass
class Breeder:
    """`steps` adds up its work, in operations on a word."""

    index: Index
    random: np.random.Generator
    deadline: Deadline
    steps: float = 0

    def batches(self, sizes: Indices) -> Iterator[slice]:
        """Runs of rules with these `sizes`, until the time is up."""
        cells = self.index.holding.shape[1] * _LITERALS + sizes * _GROWTH * len(self.index.levels)
        ends, first = cells.cumsum(), 0
        while first < len(sizes) and not self.deadline.passed():
            last = int(np.searchsorted(ends, ends[first] + _BATCH_CELLS))
            self.steps += 4 * cells[first:last].sum() + _BATCH_CELLS / 2
            yield slice(first, last)
            first = last

    def loosened(self, cubes: Cubes) -> Cubes:
        """Without a literal or two, and now and then without many."""
        specific = cubes != ANY
        keys = np.where(specific, self.random.random(cubes.shape), 2)
        drops = np.minimum(self.random.geometric(0.5, len(cubes)), cubes.shape[1])
        last = np.sort(keys, axis=1)[np.arange(len(cubes)), drops - 1]
        return np.where(keys <= last[:, None], np.uint8(ANY), cubes)

    def narrowed(self, cubes: Cubes, worth: Floats, barred: Flags) -> Cubes:
        """Each with literals added until it matches no `barred` row, and for as long as that raises
        the `worth` of the rows matched. Those that match no row of any worth are left out."""
        from scipy.sparse import csc_array

        inputs, length = self.index.inputs, cubes.shape[1]
        sets = self.index.matched(cubes, as_words(barred | (worth != 0)))
        chances = worth.clip(min=0)[sets.members]
        totals = np.bincount(sets.owners(), chances, len(cubes))
        # Where dropping a literal has let in very many rows, only some rules are followed up.
        taken = np.flatnonzero((totals > 0) & (sets.starts * length <= 2 * _BATCH_CELLS))
        # A rule keeps one of its rows, drawn by worth, so each attribute offers just one literal.
        drawn = totals.cumsum() - totals * self.random.uniform(0.001, 0.999, len(cubes))
        places = np.searchsorted(chances.cumsum(), drawn[taken]).clip(max=len(chances) - 1)
        # Rounding may land on a neighbour, which is barred or in another set.
        sound = (chances[places] > 0) & (sets.owners()[places] == taken)
        taken, seeds = taken[sound], inputs[sets.members[places[sound]]]
        cubes, sets = cubes[taken], sets.take(taken)
        owners, rows = sets.owners(), sets.members
        agrees = inputs.take(rows, axis=0) == seeds.take(owners, axis=0)
        weights, bad = np.where(barred, 1, worth).astype(np.float32)[rows], barred[rows]
        caution = self.random.uniform(0.3, 1, (len(cubes), 1)).astype(np.float32)
        live = np.arange(len(cubes))
        while len(live):
            lines = (weights, 2 * owners + bad, np.arange(len(owners) + 1))
            tally = csc_array(lines, shape=(2 * len(live), len(owners)))
            good, wrong = (tally @ agrees.astype(np.float32)).reshape(-1, 2, length).swapaxes(0, 1)
            had, owed = np.bincount(lines[1], weights, 2 * len(live)).reshape(-1, 2).T[:, :, None]
            useful = np.where(owed > 0, wrong < owed, good > had + 1e-4)
            useful &= cubes[live] == ANY
            scores = good * (1 + wrong) ** -caution[live] * self.random.uniform(1, 1.1, good.shape)
            best = np.where(useful, scores, -np.inf).argmax(axis=1)
            going = useful.any(axis=1)
            kept = np.flatnonzero(going[owners] & agrees[np.arange(len(owners)), best[owners]])
            live, best, owners = live[going], best[going], (going.cumsum() - 1)[owners[kept]]
            cubes[live, best] = seeds[live, best]
            agrees, weights, bad = agrees.take(kept, axis=0), weights[kept], bad[kept]
        return np.asarray(cubes)

    def widened(self, cubes: Cubes, barred: Flags) -> Cubes:
        """Without each literal, in random order, that is not needed to exclude the `barred`."""
        holding, every = self.index.holding, np.arange(len(cubes))
        order = int((cubes != ANY).sum(axis=1).max(initial=0))
        places = np.argsort((cubes == ANY) + self.random.random(cubes.shape), axis=1)[:, :order]
        literals = np.take_along_axis(self.index.literals(cubes), places, axis=1)
        # For each turn, the barred rows that the later literals let through.
        later = [np.tile(as_words(barred), (len(cubes), 1))]
        for turn in range(order - 1, 0, -1):
            later.append(later[-1] & holding[literals[:, turn]])
        cubes, earlier = cubes.copy(), np.tile(holding[-1], (len(cubes), 1))
        for turn in range(order):
            needed = (earlier & later.pop()).any(axis=1)
            earlier &= holding[np.where(needed, literals[:, turn], -1)]
            cubes[every[~needed], places[~needed, turn]] = ANY
        return cubes
