"""A sweep's arms, ranked over all its problems on one measure.

Two questions get a test each. Whether two arms differ on these problems is asked of the runs, and
decides what is reported as a difference. Whether the order would hold on other problems like them
is asked of the problems, by Friedman's test.

Run k has one seed on every problem, so the problems are not independent, but the sums of each run's
ranks are. Arms that share a seed only make the test of a pair more cautious. The usual signed-rank
test over problems would discard the runs: on seven problems its least p is 0.016, so with four arms
no pair could pass Holm's correction.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import stats

from xcs_sim.experiments.sweep import OF_A_RULE_SET, Arm, by_problem
from xcs_sim.runs.results import TIMES
from xcs_sim.validation.statistics import Sample, median
from xcs_sim.validation.summaries import comparable, unreached
from xcs_theory.display import counted, listed
from xcs_theory.display.document import Block, Grid, Result, Text, notes, paragraph
from xcs_theory.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVEL = 0.05
MOST_RANKED = 100
RANK_HEADER = ("arm", "mean rank (1 is best)")
PAIR_HEADER = ("arm", "against", "won-tied-lost", "superiority", "p (Holm)", "better")
READING_PAIRS = (
    "Won-tied-lost counts the problems on which the left arm ranked higher, the same or lower. "
    "Superiority is the probability that a run of the arm on the "
    "left beats a run of the other arm on the same problem, so 0.5 means no difference. An arm is "
    f"called better if p, corrected for the number of pairs, is below {LEVEL}."
)


class Rank(NamedTuple):
    """1 is the best."""

    arm: str
    mean_rank: float


class Pair(NamedTuple):
    """`problems` counts those that the first arm won, tied and lost. `superiority` is the chance
    that its run is the better on one of them, with ties as half. `better` is the arm that the test
    shows to be so, if any."""

    arms: tuple[str, str]
    problems: tuple[int, int, int]
    superiority: float
    p: float
    p_adjusted: float
    better: str | None

    def row(self) -> tuple[object, ...]:
        """The cells under PAIR_HEADER."""
        counts, better = "-".join(map(str, self.problems)), self.better or "not significant"
        return *self.arms, counts, round(self.superiority, 3), f"{self.p_adjusted:.2g}", better


class Friedman(NamedTuple):
    statistic: float
    p: float


@dataclass(frozen=True)
class Ranking(Result):
    """`ranks` has the best arm first, and is empty if nothing could be ranked; `notes` says why.
    `groups` numbers the problems that count. `friedman` needs two of them, and two arms.

    Lower is better for times, `mean_loss`, `regret`, `macroclassifiers`, `specificity`, and a
    `performance` that counts steps. Where the arms differ in length, times and `mean_loss` are
    taken up to the end of the shortest. Among medians that were not reached, the arm with fewer
    censored runs ranks first. With two arms, the exact sign test replaces Friedman's.
    """

    measure: str
    groups: tuple[int, ...] = ()
    ranks: tuple[Rank, ...] = ()
    pairs: tuple[Pair, ...] = ()
    friedman: Friedman | None = None
    notes: tuple[str, ...] = ()

    @property
    def answer(self) -> str:
        if not self.pairs:
            return "There is only one arm." if self.ranks else "The arms are not ranked."
        count, (first, rank) = len(self.groups), self.ranks[0]
        lead = f"On {self.measure}, over {counted(count, 'problem')}, "
        shown = sum(pair.better is not None for pair in self.pairs)
        if not shown:
            return (
                f"{lead}no two arms differ significantly. That does not show that they are equal."
            )
        rivals = self.pairs[: len(self.ranks) - 1]
        sentences = [f"{lead}{first} has the best mean rank, {rank:.2f}."]
        if self.ranks[1].mean_rank == rank:
            sentences = [f"{lead}{first} shares the best mean rank, {rank:.2f}."]
        for words, arms in (
            ("It is significantly better than", [p.arms[1] for p in rivals if p.better == first]),
            (
                "It does not differ significantly from",
                [p.arms[1] for p in rivals if p.better is None],
            ),
            (
                "But when single runs are compared, it is significantly worse than",
                [p.arms[1] for p in rivals if p.better == p.arms[1]],
            ),
        ):
            if arms:
                joined = listed(arms, "or" if " not " in words else "and")
                named = joined if len(arms) <= 3 else f"{len(arms)} other arms"
                sentences.append(f"{words} {named}.")
        return " ".join(sentences)

    @property
    def scope(self) -> str:
        """What the tests allow one to say."""
        text = "The tests between pairs of arms apply only to these problems, taken together."
        if self.friedman is None:
            return text
        statistic, p = self.friedman
        if p >= LEVEL:
            finding = "It finds no consistent difference"
        elif any(pair.better for pair in self.pairs):
            finding = "It finds a consistent difference"
        else:
            finding = (
                "It is significant, but do not rely on it: the problems share their seeds, and no "
                "pair of arms differs significantly"
            )
        return (
            f"{text} Friedman's test asks whether the arms would also differ on other problems "
            f"like these. {finding} (statistic {statistic:.2f}, p = {p:.2g})."
        )

    def rows(self) -> list[tuple[str, str]]:
        """The cells under RANK_HEADER."""
        return [(arm, f"{rank:.2f}") for arm, rank in self.ranks]

    def records(self) -> list[dict[str, Any]]:
        """A row an arm, the best first."""
        return [rank._asdict() for rank in self.ranks]

    def blocks(self) -> Iterator[Block]:
        if self.pairs:
            yield Grid(RANK_HEADER, self.rows())
            yield Grid(PAIR_HEADER, [pair.row() for pair in self.pairs])
            yield paragraph(READING_PAIRS)
            yield Text("answer", self.answer)
            yield paragraph(self.scope)
        elif not self.notes:
            yield Text("answer", self.answer)
        yield from notes(self.notes)

    def plot(self) -> "Figure":
        """The mean ranks, with a bar joining arms that are not shown to differ."""
        from xcs_sim.report.sweep_figures import difference_diagram

        if not self.pairs:
            raise InputError(f"there is no ranking to draw. {self.answer}")
        return difference_diagram(self)

    def to_dict(self) -> dict[str, Any]:
        pairs = [p._asdict() | {"arms": [*p.arms], "problems": [*p.problems]} for p in self.pairs]
        return {
            "measure": self.measure,
            "ranking": [rank._asdict() for rank in self.ranks],
            "pairs": pairs,
            "friedman": self.friedman and self.friedman._asdict(),
            "problems_ranked": len(self.groups),
            "notes": list(self.notes),
        }


def samples(arms: Sequence[Arm], measure: str) -> Sample:
    """One problem's values, shape (arms, runs)."""
    return np.array(comparable([arm.results for arm in arms], measure))


def centres(values: Sample, measure: str) -> Sample:
    # Sorted, so that rounding cannot part two arms that have the same values in another order.
    return median(values) if measure in TIMES else np.sort(values).mean(axis=-1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(raised, 1)[np.argsort(order)]]


def friedman(ranks: Sample) -> Friedman:
    """From ranks of shape (problems, arms). For two arms it is the sign test, which is exact."""
    if not np.ptp(ranks):
        return Friedman(0.0, 1.0)
    if ranks.shape[1] > 2:
        return Friedman(*map(float, stats.friedmanchisquare(*ranks.T)))
    won, lost = (int(count) for count in (ranks == 1).sum(axis=0))
    return Friedman(
        (won - lost) ** 2 / (won + lost), float(stats.binomtest(won, won + lost).pvalue)
    )


def _contest(first: Sample, second: Sample) -> tuple[float, float, bool]:
    """From costs of shape (problems, runs): the first arm's superiority, the p-value, and whether
    the test leans its way.

    Run k has one seed on every problem, so an arm's results on two problems are not independent.
    The unit is therefore the run's number, scored by the sum of its ranks within the problems.
    """
    problems, runs = first.shape
    scores = stats.rankdata(np.hstack([first, second]), axis=1).sum(axis=0)
    if not np.ptp(scores):
        return 0.5, 1.0, False
    test = stats.mannwhitneyu(scores[:runs], scores[runs:])
    superiority = (scores[runs:].sum() / problems - runs * (runs + 1) / 2) / runs**2
    return float(superiority), float(test.pvalue), bool(test.statistic < runs**2 / 2)


def ranked(
    labels: Sequence[str], costs: Sample, measure: str
) -> tuple[tuple[Rank, ...], tuple[Pair, ...], Friedman | None]:
    """`costs` has shape (problems, arms, runs); lower is better, and infinite is censored."""
    middles = centres(costs, measure)
    # Among arms whose median is censored, the one with fewer censored runs comes first.
    censored = np.isinf(costs).mean(axis=-1) * np.isinf(middles)
    ranks = stats.rankdata(stats.rankdata(middles, "dense", axis=1) + censored, axis=1)
    means = ranks.mean(axis=0)
    # Arms of one mean rank are listed by the ranks of their runs.
    pooled = stats.rankdata(costs.reshape(len(costs), -1), axis=1).reshape(costs.shape)
    order = np.lexsort((pooled.sum(axis=(0, 2)), means)).tolist()
    matches = list(combinations(order, 2))
    contests = [_contest(costs[:, a], costs[:, b]) for a, b in matches]
    pairs = []
    for (a, b), (superiority, p, leads), adjusted in zip(
        matches, contests, holm([p for _, p, _ in contests]), strict=True
    ):
        won, lost = (int((ranks[:, x] < ranks[:, y]).sum()) for x, y in ((a, b), (b, a)))
        better = labels[a if leads else b] if adjusted < LEVEL else None
        counts = won, len(ranks) - won - lost, lost
        pairs.append(Pair((labels[a], labels[b]), counts, superiority, p, adjusted, better))
    overall = friedman(ranks) if min(ranks.shape) > 1 else None
    return tuple(Rank(labels[a], float(means[a])) for a in order), tuple(pairs), overall


def rank(arms: Sequence[Arm], measure: str) -> Ranking:
    """A problem on which any run lacks the `measure` is left out for every arm, with a note."""
    problems = by_problem(arms)
    labels = [arm.label for arm in problems[0]]
    if len(labels) > MOST_RANKED:
        return Ranking(
            measure, notes=(f"The arms are not ranked, because there are more than {MOST_RANKED}.",)
        )
    costs: dict[int, Sample] = {}
    left_out: dict[str, list[str]] = {}
    for own in problems:
        values = samples(own, measure)
        if np.isnan(values).any():
            reasons = filter(None, (arm.results.reasons.get(measure) for arm in own))
            left_out.setdefault(next(reasons, "some runs do not have it"), []).append(
                own[0].short_problem
            )
        else:
            lower_is_better = own[0].results.experiment.measure(measure).lower_is_better
            costs[own[0].group] = values if lower_is_better else -values
    remarks = [
        f"The ranking leaves out {listed(names)}, where there is no {measure}: {reason}."
        for reason, names in left_out.items()
    ]
    if not costs:
        return Ranking(measure, notes=tuple(remarks))
    table = np.array(list(costs.values()))
    remarks += _caveats(problems[next(iter(costs))], table, measure)
    return Ranking(measure, tuple(costs), *ranked(labels, table, measure), tuple(remarks))


def _caveats(arms: Sequence[Arm], costs: Sample, measure: str) -> list[str]:
    caveats, runs, pairs = [], costs.shape[-1], math.comb(len(arms), 2)
    if censored := int(np.isinf(costs).sum()):
        caveats.append(
            f"{unreached([measure], censored, costs.size)} Such runs are ranked equal to each "
            "other, and behind all other runs."
        )
    if pairs:
        apart = stats.mannwhitneyu(np.arange(runs), runs + np.arange(runs))
        if pairs * apart.pvalue >= LEVEL:
            caveats.append(
                f"With only {counted(runs, 'run')} of each of {len(arms)} arms, even an arm that "
                "wins every run may not be significantly better. Make more runs."
            )
    experiments = [arm.results.experiment for arm in arms]
    if measure in OF_A_RULE_SET and len({e.against for e in experiments}) > 1:
        targets = "; ".join(f"{a.label}: {a.results.experiment.against}" for a in arms)
        caveats.append(
            f"The arms' {measure} counts the rules of different rule sets ({targets}), so it does "
            "not say which arm learns the correct answers sooner. Rank on mastered_at for that."
        )
    if measure not in (*TIMES[:2], "mean_loss") and (
        experiments[0].until or len({e.horizon for e in experiments}) > 1
    ):
        caveats.append(
            f"The runs differ in length, and each run's {measure} was taken at its own end."
        )
    return caveats
