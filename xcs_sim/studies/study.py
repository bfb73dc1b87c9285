"""What a study is, what it may use, and what it yields."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, get_args

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.studies.criteria import Criterion, Data, Judgement, judge
from xcs_sim.studies.lab import Lab as Lab
from xcs_sim.studies.robustness import ROBUST, Rerun, Robustness, reversals
from xcs_sim.validation.claims import Claim, Verdict, claims_table
from xcs_theory.display.document import Block, Result, paragraph
from xcs_theory.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Plot(NamedTuple):
    """A study's figure.

    It is saved as `name`.png, .pdf and .svg.
    """

    name: str
    title: str
    figure: "Figure"
    caption: str


class Sheet(NamedTuple):
    """It is saved as `name`.csv, and printed on the page too if it is `shown`."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    shown: bool = True


def curves_table(arms: Mapping[str, Results], curves: Sequence[str]) -> Sheet:
    """The mean curves behind a study's figures, at no more than 100 points each."""
    rows = []
    for label, results in arms.items():
        means = np.array([results.curves(name).mean(axis=0) for name in curves]).T
        stride = -(-len(means) // 100)
        for trial, point in list(zip(results.recorded_trials, means, strict=True))[::stride]:
            rows.append((label, int(trial), *(float(f"{mean:.4g}") for mean in point)))
    return Sheet("curves", "Mean curves", ("arm", "trial", *curves), rows, shown=False)


class Remark(NamedTuple):
    """An interpretation. It is printed only for a full run whose verdicts are those `given`, by
    claim id. A `headline` goes into the index of findings too."""

    text: str
    given: Mapping[str, Verdict]
    headline: bool = False


Exhibit = Plot | Sheet | Remark


def tally(verdicts: Iterable[str]) -> dict[str, int]:
    counts = Counter(verdicts)
    return {verdict: counts[verdict] for verdict in VERDICTS}


def _verdicts(judgements: Iterable[Judgement]) -> dict[str, Verdict]:
    return {judged.claim.id: judged.claim.verdict for judged in judgements}


class Reseeded(NamedTuple):
    """Each verdict on another seed, by id."""

    seed: int
    verdicts: Mapping[str, Verdict]


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Result):
    """One study, performed. `cpu_seconds` is what its experiments cost, whenever they ran."""

    name: str
    title: str
    introduction: str
    quick: bool
    seed: int
    judgements: tuple[Judgement, ...]
    remarks: tuple[Remark, ...]
    exhibits: tuple[Plot | Sheet, ...]
    experiments: tuple[Experiment, ...]
    cpu_seconds: float
    reruns: tuple[Rerun, ...] = ()
    rerun_experiments: tuple[Experiment, ...] = ()
    other_seeds: tuple[Reseeded, ...] = ()

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return _verdicts(self.judgements)

    @property
    def headline(self) -> str:
        return " ".join(" ".join(r.text for r in self.remarks if r.headline).split())

    @property
    def headline_kept(self) -> dict[int, bool]:
        """For each other seed, whether it gives every verdict that the headline rests on."""
        given = [pair for r in self.remarks if r.headline for pair in r.given.items()]
        return {
            seed: all(verdicts[claim] == verdict for claim, verdict in given if claim != ROBUST)
            for seed, verdicts in self.other_seeds
            if self.headline
        }

    @property
    def claims(self) -> tuple[Claim, ...]:
        """Those that were stated before the runs; `judgements` has the follow-ups too."""
        return tuple(j.claim for j in self.judgements if not j.follow_up)

    def __repr__(self) -> str:
        return f"Findings({self.name!r}, {tally(claim.verdict for claim in self.claims)})"

    def records(self) -> list[dict[str, Any]]:
        """A row a claim."""
        return [{"study": self.name, **judged.to_dict()} for judged in self.judgements]

    def plot(self, number: int = 0) -> "Figure":
        """The study's figure at this place, from 0."""
        return figure_at([self], number)

    def blocks(self) -> Iterator[Block]:
        yield paragraph(f"{self.name}: {self.headline or self.title}")
        yield claims_table(self.claims)
        for seed, kept in self.headline_kept.items():
            yield paragraph(f"On seed {seed} the headline is {'kept' if kept else 'NOT kept'}.")


def figure_at(studies: Sequence[Findings], number: int) -> "Figure":
    figures = [each.figure for s in studies for each in s.exhibits if isinstance(each, Plot)]
    if not 0 <= number < len(figures):
        names = ", ".join(study.name for study in studies)
        raise InputError(f"{names} drew {len(figures)} figures, so none is numbered {number}")
    return figures[number]


@dataclass(frozen=True)
class Study(Generic[Data]):
    """Experiments, and the claims that they test.

    `gather` computes the data, `criteria` judge it and `present` shows it. The `remarks` interpret
    the verdicts, as do any that `present` yields.

    All prose is plain text, with `code` in backticks and a blank line between paragraphs.
    """

    name: str
    title: str
    introduction: str
    criteria: Sequence[Criterion[Data]]
    gather: Callable[[Lab], Data]
    present: Callable[[Data], Iterable[Exhibit]]
    remarks: Sequence[Remark] = ()
    robustness: Robustness[Data] | None = None

    def perform(self, lab: Lab, other_seeds: Sequence[int] = ()) -> Findings:
        """Gather the data in `lab`, and judge the claims.

        A quick run makes no robustness table. Other seeds give verdicts alone.
        """
        robustness = None if lab.quick else self.robustness
        count = 1 + len(other_seeds) + bool(robustness)
        data = self.gather(lab.part(0, count))
        judgements = judge(self.criteria, data)
        verdicts, reseeded = _verdicts(judgements), []
        for place, seed in enumerate(other_seeds, 1):
            other = self.gather(replace(lab.part(place, count), seed=seed, performed=[]))
            reseeded.append(Reseeded(seed, _verdicts(judge(self.criteria, other))))
        aside = replace(lab.part(count - 1, count), performed=[])
        reruns = robustness.perform(self.criteria, self.gather, aside) if robustness else ()
        if self.robustness:
            verdicts[ROBUST] = "fails" if reversals(reruns, verdicts) else "holds"
        exhibits = [*self.remarks, *self.present(data)]
        # A list, so that a misspelt id raises whatever the other verdicts are.
        remarks = tuple(
            e
            for e in exhibits
            if isinstance(e, Remark)
            and all([verdicts[claim] == verdict for claim, verdict in e.given.items()])  # noqa: C419
            and not lab.quick
        )
        return Findings(
            self.name,
            self.title,
            self.introduction,
            lab.quick,
            lab.seed,
            judgements,
            remarks,
            tuple(e for e in exhibits if not isinstance(e, Remark)),
            tuple(results.experiment for results in lab.performed),
            sum(run.cpu_seconds for results in lab.performed for run in results.runs),
            reruns,
            tuple(results.experiment for results in aside.performed),
            tuple(reseeded),
        )


AnyStudy = Study[Any]
