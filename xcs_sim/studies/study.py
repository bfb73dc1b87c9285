"""What a study is, what it may use, and what it yields."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, get_args

import numpy as np

from xcs_sim.experiments.experiment import Experiment, Results
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.studies.criteria import Criterion, Data, Judgement, judge
from xcs_sim.validation.claims import Claim, Verdict, claims_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Key = TypeVar("Key", bound=Hashable)
Size = TypeVar("Size")
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Plot(NamedTuple):
    """It is saved as `name`.png, .pdf and .svg."""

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


@dataclass
class Lab:
    """How a study is being run. A study that simulates by other means than `run` takes its seed
    from here, and tells `progress` the share that it has done."""

    quick: bool = False
    seed: int = 0
    jobs: int | None = None
    out: Path | None = None
    progress: Progress = lambda _: None
    performed: list[Results] = field(default_factory=list)

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    def run(self, arms: Mapping[Key, Experiment]) -> dict[Key, Results]:
        """Each experiment, with the lab's seed added to its own. Stored runs are not run again."""
        seeded = [replace(e, seed=(e.seed + self.seed) % 2**63) for e in arms.values()]
        results = run_experiments(seeded, jobs=self.jobs, out=self.out, progress=self.progress)
        self.performed += results
        return dict(zip(arms, results, strict=True))

    def run_groups(self, *groups: Mapping[Key, Experiment]) -> list[dict[Key, Results]]:
        """Several groups of arms as one batch, with one stretch of progress."""
        results = self.run({(n, k): e for n, arms in enumerate(groups) for k, e in arms.items()})
        return [{key: results[n, key] for key in arms} for n, arms in enumerate(groups)]


def tally(verdicts: Iterable[str]) -> dict[str, int]:
    counts = Counter(verdicts)
    return {verdict: counts[verdict] for verdict in VERDICTS}


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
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

    @property
    def claims(self) -> tuple[Claim, ...]:
        """Those that were stated before the runs; `judgements` has the follow-ups too."""
        return tuple(j.claim for j in self.judgements if not j.follow_up)

    def __repr__(self) -> str:
        return f"Findings({self.name!r}, {tally(claim.verdict for claim in self.claims)})"

    def _repr_html_(self) -> str:
        return claims_html(self.claims)


@dataclass(frozen=True)
class Study(Generic[Data]):
    """`gather` computes the data, `criteria` judge it and `present` shows it. The `remarks`
    interpret the verdicts, as do any that `present` yields.

    All prose is plain text, with `code` in backticks and a blank line between paragraphs.
    """

    name: str
    title: str
    introduction: str
    criteria: Sequence[Criterion[Data]]
    gather: Callable[[Lab], Data]
    present: Callable[[Data], Iterable[Exhibit]]
    remarks: Sequence[Remark] = ()

    def perform(self, lab: Lab) -> Findings:
        data = self.gather(lab)
        judgements = judge(self.criteria, data)
        verdicts = {j.claim.id: j.claim.verdict for j in judgements}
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
        )


AnyStudy = Study[Any]
