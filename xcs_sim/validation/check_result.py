"""What `check` found, as data and in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.learners.parameters import system_name
from xcs_sim.validation.baseline import Baseline
from xcs_sim.validation.claims import (
    WORST_FIRST,
    Claim,
    Kind,
    Verdict,
    why_inconclusive,
    worst,
)
from xcs_sim.validation.expectations import CONFIDENCE
from xcs_sim.validation.states import States
from xcs_sim.validation.statistics import short
from xcs_theory.analysis import Analysis
from xcs_theory.display import cell, counted
from xcs_theory.display.document import (
    Block,
    Details,
    Document,
    Grid,
    Result,
    Styled,
    Text,
    paragraph,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTIONS: dict[Kind, str] = {
    "laws": "Do the rules that were learnt agree with theory?",
    "learning": "Did these settings learn the problem?",
    "time": "Did learning take as long as predicted?",
}
CLASS_HEADER = ("class", "share answered correctly", "in the worst run")


@dataclass(frozen=True, repr=False)
class Check(Result):
    """A problem's `claims`, judged on the `results` of runs, and their `verdicts` by kind.

    `analysis` is exact; `expected` is the analysis under eps0, where that differs. A sequential
    problem also has its `states`, one by one, and Q-learning's `baseline`. `advised` has the
    settings that were taken from the advice, and `advice_note` is the note that gives their
    reasons. `unjudged` says why each law was left out whose assumptions were not met.
    """

    analysis: Analysis
    expected: Analysis
    results: Results
    claims: tuple[Claim, ...]
    notes: tuple[str, ...]
    states: States | None = None
    baseline: Baseline | None = None
    advised: Mapping[str, Any] = field(default_factory=dict)
    unjudged: Mapping[str, str] = field(default_factory=dict)
    advice_note: str | None = None

    @property
    def verdicts(self) -> dict[Kind, Verdict | None]:
        """For `laws`, `learning` and `time`: the worst verdict of that kind's claims, if any."""
        return {kind: worst(c.verdict for c in self.claims if c.kind == kind) for kind in QUESTIONS}

    @property
    def verdict(self) -> Verdict:
        """The worse of `laws` and `learning`."""
        return worst(self.verdicts[kind] for kind in ("laws", "learning")) or "inconclusive"

    @property
    def answer(self) -> str:
        """The three verdicts, in a sentence."""
        return "; ".join(f"{kind}: {v or 'not tested'}" for kind, v in self.verdicts.items()) + "."

    @property
    def setting(self) -> str:
        """What was run, in a line."""
        analysis, experiment = self.analysis, self.results.experiment
        name = "The best action map" if analysis.kind == "best" else "The optimal population [O]"
        if analysis.aliased or not analysis.rules:
            size = "No accurate rule set exists for this problem"
        elif analysis.proved:
            size = f"{name} has {counted(analysis.size, 'rule')}"
        else:
            size = f"{name} has at most {counted(analysis.size, 'rule')} (UNPROVED: fewer may do)"
        return (
            f"{counted(experiment.runs, 'run')} of {counted(experiment.trials, 'trial')}, with "
            f"N = {experiment.parameters.population_size}. {size}"
        )

    def claims_table(self, in_words: bool = False) -> Grid:
        """The claims by kind, with the worst verdicts first, and `in_words` what each says."""
        rows = []
        for claim in sorted(self.claims, key=lambda c: (c.kind, WORST_FIRST.index(c.verdict))):
            name, _, _, accepted, observed, interval = claim.row()
            interval = "no interval" if interval == "unknown" else interval
            verdict, seen = Styled(claim.verdict, claim.verdict), f"{cell(observed)} ({interval})"
            said = [f"{claim.prediction.gist}."] * in_words
            rows.append((claim.kind, name, verdict, seen, accepted, *said))
        header = "kind", "claim", "verdict", f"observed ({CONFIDENCE:.0%} interval)", "holds if"
        return Grid((*header, *["the claim in words"] * in_words), rows, "claims")

    def _why_claims_do_not_hold(self) -> list[str]:
        failed = [
            f'{claim.id} fails. The runs contradict the claim "{claim.prediction.gist}".'
            for claim in self.claims
            if claim.verdict == "fails"
        ]
        return [*failed, *why_inconclusive((claim.id, claim.reason) for claim in self.claims)]

    def brief_notes(self) -> list[tuple[str, str]]:
        """Each note as its first sentence and the rest. A terminal shows only the former."""
        taken = ", ".join(f"{name} = {cell(value)}" for name, value in self.advised.items())
        return [
            (f"These settings were advised for this problem: {taken}.", note)
            if note == self.advice_note
            else _split(note)
            for note in self.notes
        ]

    def class_rows(self) -> list[tuple[object, ...]]:
        """The rows under CLASS_HEADER, if the runs measured each class."""
        problem = self.analysis.problem
        measured = [run.class_performance for run in self.results.runs if run.class_performance]
        rows: list[tuple[object, ...]] = []
        for action, shares in enumerate(zip(*measured, strict=True)):
            if shares[0] is not None:
                name = problem.classes[action] if problem.classes else action
                rows.append((name, short(np.mean(shares)), short(min(shares))))
        return rows

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab check --json` prints.

        It has `verdict`; `verdicts`, with `laws`, `learning` and `time`, each null if it was not
        tested; `claims`; `unjudged`, the reason for each law that was left out; `notes`;
        `analysis`; and the keys of `Results.to_dict`. The command adds the path of its `report`. A
        sequential problem adds `states`, `breaks` and `q_learning`.

        Each claim has `id`, `kind`, `statement`, `predicted`, `accepted` (the range), `observed`,
        `interval` and `verdict`, all unrounded. `source` is `paper` or `ours`, and a paper's claim
        has its `section`. An inconclusive claim has a `reason`, and one that is not judged by its
        interval has a `note`. A `learning` claim's `predicted` is null where theory expects the
        runs to fail.
        """
        return {
            "verdict": self.verdict,
            "verdicts": self.verdicts,
            "claims": [claim.to_dict() for claim in self.claims],
            "unjudged": dict(self.unjudged),
            "notes": list(self.notes),
            "confidence": CONFIDENCE,
            "analysis": self.analysis.to_dict(),
            **(self.states.to_dict() if self.states else {}),
            **({"q_learning": self.baseline.to_dict()} if self.baseline else {}),
            **self.results.to_dict(),
        }

    def __repr__(self) -> str:
        return f"Check({self.analysis.problem.name!r}, {self.verdict})"

    def records(self) -> list[dict[str, Any]]:
        """A row a claim."""
        return [claim.to_dict() for claim in self.claims]

    def plot(self) -> "Figure":
        """The learning curves, with the predicted levels as dashed lines."""
        from xcs_sim.report.check_page import curves_figure

        return curves_figure(self)

    def blocks(self, in_words: bool = False) -> Iterator[Block]:
        system, name = system_name(self.results.experiment.parameters), self.analysis.problem.name
        yield Text("answer", f"Verdict: {self.verdict}, for {system} on {name}.")
        answers = [
            (kind, QUESTIONS[kind], Styled(verdict, verdict) if verdict else "not tested")
            for kind, verdict in self.verdicts.items()
        ]
        yield Grid(None, answers)
        yield self.claims_table(in_words)
        yield from map(paragraph, self._why_claims_do_not_hold())
        if classes := self.class_rows():
            yield Grid(CLASS_HEADER, classes)
        yield Text("aside", f"{self.setting}.")
        for first, rest in self.brief_notes():
            yield Details(first, [Text("aside", rest)]) if rest else Text("note", first)

    def _repr_html_(self) -> str:
        return Document(self.blocks(in_words=True)).html()


def _split(note: str) -> tuple[str, str]:
    first, stop, rest = note.partition(". ")
    return first + stop.strip(), rest
