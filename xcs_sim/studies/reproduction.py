"""`reproduce`: perform studies, and give each of their claims a verdict."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xcs_sim.experiments.experiment import require_whole
from xcs_sim.experiments.runner import MAX_JOBS, Progress
from xcs_sim.runs.running import ENGINE
from xcs_sim.studies.catalogue import select
from xcs_sim.studies.counting import count_claims, summary
from xcs_sim.studies.study import Findings, Lab, figure_at, tally
from xcs_sim.validation.claims import Claim
from xcs_theory.display.document import Block, Result, paragraph
from xcs_theory.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _about(study: Findings) -> dict[str, Any]:
    return {
        "name": study.name,
        "title": study.title,
        "cpu_seconds": study.cpu_seconds,
        "headline": study.headline or None,
        "robustness": [
            {"settings": dict(settings), "claims": [claim.to_dict() for claim in claims]}
            for settings, claims in study.reruns
        ],
        "other_seeds": [
            {"seed": seed, "headline_kept": study.headline_kept.get(seed), "verdicts": verdicts}
            for seed, verdicts in study.other_seeds
        ],
    }


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Result):
    """The findings of some `studies`, and all their `claims`."""

    studies: tuple[Findings, ...]
    quick: bool
    seed: int

    @property
    def claims(self) -> tuple[Claim, ...]:
        return tuple(claim for study in self.studies for claim in study.claims)

    @property
    def verdicts(self) -> dict[str, int]:
        """How many readings got each verdict."""
        return tally(claim.verdict for claim in self.claims)

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """How many claims, the papers' and ours, hold, fail, are inconclusive or depend on the
        reading."""
        return count_claims(*([j.to_dict() for j in study.judgements] for study in self.studies))

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `reproduce`.

        It has `quick`, `seed`, `engine`, `counts` (of claims, under `paper` and `ours`), `verdicts`
        (the counts of readings) and `studies`. Each study has its `name`, `title`, `cpu_seconds`,
        `headline`, `robustness` and `other_seeds`.

        `claims` and `follow_ups` have an entry for each reading of a claim:

        - `id`: after any `/` comes the setting in which it was judged.
        - `study`, `reading_of`: its study, and the claim that it counts toward.
        - `source`: `paper` or `ours`. `section` is a claim's place in its paper, and `basis` is
          that place or what else led to the claim.
        - `statement`, `statistic`: the claim in our words, and the number that tests it.
        - `predicted`: the value that the source states, or null.
        - `accepted`: the range in which the claim holds; null is no bound.
        - `observed`, `interval`, `confidence`: our estimate. An exact claim has no confidence.
        - `verdict`: `holds`, `fails` or `inconclusive`.
        """
        judged = self.records()
        return {
            "quick": self.quick,
            "seed": self.seed,
            "engine": ENGINE,
            "verdicts": self.verdicts,
            "counts": self.counts,
            "studies": list(map(_about, self.studies)),
            "claims": [claim for claim in judged if not claim["follow_up"]],
            "follow_ups": [claim for claim in judged if claim["follow_up"]],
        }

    def __repr__(self) -> str:
        return f"Reproduction({len(self.studies)} studies, {self.verdicts})"

    def records(self) -> list[dict[str, Any]]:
        """A row a claim."""
        return [record for study in self.studies for record in study.records()]

    def plot(self, number: int = 0) -> "Figure":
        """The figure at this place among those of all the `studies`, from 0."""
        return figure_at(self.studies, number)

    def blocks(self) -> Iterator[Block]:
        for study in self.studies:
            yield from study.blocks()
        yield paragraph(summary(self.counts))


def reproduce(
    studies: str | Sequence[str] = "papers",
    *,
    quick: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    out: Path | str | None = None,
    progress: Progress | None = None,
    finished: Callable[[Findings], object] | None = None,
    other_seeds: Sequence[int] = (),
    data: Path | str | None = None,
) -> Reproduction:
    """Perform studies, and give each of their claims a verdict.

    Args:
        studies: Names of studies or of their groups; by default, those of both papers.
        quick: Make far fewer runs.
        seed: Added to every experiment's own seed.
        jobs: Threads; by default, one a core.
        out: A folder that stores the runs, so that a later call picks up where this one stopped.
        progress: Gets the share of the studies that is done.
        finished: Gets each study's findings as soon as they are known.
        other_seeds: Judge each claim on these too, and say whether each headline is kept.
        data: A folder of further data sets, for the study `accuracy`.
    """
    for each in (seed, *other_seeds):
        require_whole("seed", each, 0, 2**63 - 1)
    if seed in other_seeds:
        raise InputError(f"the other seeds must differ from the seed, {seed}")
    others = [int(each) for each in dict.fromkeys(other_seeds)]
    require_whole("jobs", 1 if jobs is None else jobs, 1, MAX_JOBS)
    chosen = select([studies] if isinstance(studies, str) else studies)

    def report(place: int, share: float) -> None:
        if progress:
            progress((place + share) / len(chosen))

    if data is not None and "accuracy" not in (study.name for study in chosen):
        raise InputError("only the study accuracy takes --data; name it, or leave --data out")
    files = None if data is None else Path(data)
    folder, found = None if out is None else Path(out), []
    for place, study in enumerate(chosen):
        lab = Lab(quick, int(seed), jobs, folder, partial(report, place), data=files)
        found.append(study.perform(lab, others))
        if finished:
            finished(found[-1])
        report(place, 1)
    return Reproduction(tuple(found), quick, int(seed))
