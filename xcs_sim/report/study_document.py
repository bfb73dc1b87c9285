"""A study's page."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from xcs_sim.experiments.sweep import as_typed
from xcs_sim.report.methods import methods
from xcs_sim.studies.counting import count_claims, summary
from xcs_sim.studies.criteria import FAMILY_ERROR, FOLLOW_UP, Judgement
from xcs_sim.studies.robustness import reversals
from xcs_sim.studies.study import Findings, Plot, Reseeded
from xcs_sim.validation.claims import Claim, span
from xcs_sim.validation.statistics import short
from xcs_theory.display import cell
from xcs_theory.display.document import Block, Grid, Image, Link, Links, Text

QUICK_NOTE = (
    "This is a quick run, with far fewer runs than the full study. What they cannot settle is "
    "inconclusive, and the results are not interpreted."
)


def paragraphs(text: str) -> list[Text]:
    return [Text("paragraph", " ".join(part.split())) for part in text.split("\n\n") if part]


def command_of(name: str, quick: bool, seed: int, others: Iterable[object] = ()) -> str:
    options = " --quick" * quick + f" --seed {seed}" * (seed != 0)
    return f"xcslab reproduce {name}{options}{''.join(f' --other-seed {n}' for n in others)}"


def _estimate(claim: Claim) -> str:
    value = claim.observed.estimate
    if not math.isfinite(value):
        return "not reached" if value == math.inf else "not measured"
    *_, estimate, interval = claim.row()
    return f"{cell(estimate)} ({interval})"


def _verdict_row(judged: Judgement) -> tuple[object, ...]:
    claim, wanted = judged.claim, judged.claim.prediction
    ours: object
    if judged.confidence is None:
        accepted = "equal" if wanted.low == wanted.high else span(wanted.low, wanted.high)
        ours = claim.observed.estimate
    else:
        accepted, ours = span(short(wanted.low), short(wanted.high)), _estimate(claim)
    plain = judged.source in ("", FOLLOW_UP, "ours", "our own")
    source = wanted.section or ("ours" if plain else f"ours: {judged.source}")
    if judged.reading_of not in ("", claim.id.partition("/")[0]):
        source += f"; a reading of `{judged.reading_of}`"
    statement = f"`{claim.id}` ({source}). {wanted.statement}"
    return claim.verdict, statement, judged.statistic, wanted.predicted, accepted, ours


def _elsewhere(claim: Claim, others: Sequence[Reseeded]) -> str:
    changed = [(seed, v[claim.id]) for seed, v in others if v[claim.id] != claim.verdict]
    return "; ".join(f"seed {seed}: {verdict}" for seed, verdict in changed) or "the same"


def _verdicts(judgements: Sequence[Judgement], others: Sequence[Reseeded]) -> Iterator[Block]:
    header = ["verdict", "claim", "statistic", "stated", "holds if", "measured (interval)"]
    rows = [_verdict_row(judged) for judged in judgements]
    if others:
        header.append("on other seeds")
        rows = [(*r, _elsewhere(j.claim, others)) for r, j in zip(rows, judgements, strict=True)]
    yield Grid(header, rows)
    if sampled := [j.confidence for j in judgements if j.confidence]:
        yield Text(
            "paragraph",
            "A claim holds if its whole interval is in the accepted range, and fails if none of "
            f"it is. Each interval has {100 * sampled[0]:.4g}% confidence, so that those of this "
            f"table have {1 - FAMILY_ERROR:.0%} together.",
        )


def _robustness(findings: Findings) -> Iterator[Block]:
    reruns, verdicts = findings.reruns, findings.verdicts
    ids, names = [claim.id for claim in reruns[0].claims], list(reruns[0].settings)
    crossed = len(names) > 1 and all(list(rerun.settings) == names for rerun in reruns)
    claims = [claim for rerun in reruns for claim in rerun.claims]
    same = sum(claim.verdict == verdicts[claim.id] for claim in claims)
    yield Text("heading", "Robustness")
    yield Text(
        "paragraph",
        "The claims behind the finding, judged again under other settings, on fewer runs. Each "
        f"interval has {1 - FAMILY_ERROR:.0%} confidence by itself. Of these {len(claims)} "
        f"verdicts, {same} are the study's own and {reversals(reruns, verdicts)} reverse it. The "
        "runs are listed in robustness-experiments.csv.",
    )
    rows = []
    for settings, own in reruns:
        typed = [as_typed(v) if crossed else f"`{k}={as_typed(v)}`" for k, v in settings.items()]
        cells = (each for claim in own for each in (claim.verdict, _estimate(claim)))
        rows.append((*(typed if crossed else [", ".join(typed)]), *cells))
    judged = (each for claim in ids for each in (f"`{claim}`", "measured"))
    yield Grid((*(names if crossed else ["change"]), *judged), rows)
    if crossed:
        levels = defaultdict(list)
        for name, (settings, own) in product(names, reruns):
            levels[f"`{name}={as_typed(settings[name])}`"].append([c.observed[0] for c in own])
        means = [(k, *map(short, np.mean(v, axis=0))) for k, v in levels.items()]
        yield Text("paragraph", "The mean of each statistic over the rows that share a setting:")
        yield Grid(("setting", *(f"`{claim}`" for claim in ids)), means)


def _tests(findings: Findings) -> str:
    if not any(judged.confidence for judged in findings.judgements):
        return "Every claim was computed exactly."
    return (
        f"The study's seed was {findings.seed}. Each claim was taken to hold if its statistic's "
        "interval lay within the accepted range in the table of verdicts, and to fail if it lay "
        f"wholly outside. The intervals have {1 - FAMILY_ERROR:.0%} confidence together, by "
        "Bonferroni's correction, and those of any follow-ups are corrected apart."
    )


def study_blocks(
    findings: Findings, files: Sequence[str], images: Mapping[str, Image]
) -> Iterator[Block]:
    """`files` are the CSV files beside the page, and `images` its figures by name."""
    yield Text("title", findings.title)
    if findings.quick:
        yield Text("note", QUICK_NOTE)
    if findings.headline:
        yield Text("note", findings.headline)
    yield from paragraphs(findings.introduction)

    yield Text("heading", "Verdicts")
    counts = count_claims(judged.to_dict() for judged in findings.judgements)
    yield Text("paragraph", f"{summary(counts)} The table has a row for each reading.")
    others = findings.other_seeds
    yield from _verdicts([j for j in findings.judgements if not j.follow_up], others)
    if remarks := [remark for remark in findings.remarks if not remark.headline]:
        yield Text("heading", "What this shows")
        for remark in remarks:
            yield from paragraphs(remark.text)
    if follow_ups := [j for j in findings.judgements if j.follow_up]:
        yield Text("heading", "Follow-ups")
        yield Text(
            "paragraph",
            "These rules were set after results had been seen, so only runs on another seed can "
            "confirm them. They are not counted as claims, unless they are a reading of one.",
        )
        yield from _verdicts(follow_ups, others)
    if findings.reruns:
        yield from _robustness(findings)

    yield Text("heading", "Results")
    for exhibit in findings.exhibits:
        if isinstance(exhibit, Plot):
            yield Text("subheading", exhibit.title)
            yield images[exhibit.name]
            yield from paragraphs(exhibit.caption)
        elif exhibit.shown:
            yield Text("subheading", exhibit.title)
            yield Grid(exhibit.header, exhibit.rows)
            yield from paragraphs(exhibit.caption)

    yield Text("heading", "Methods")
    yield Text("paragraph", methods(findings.experiments, _tests(findings)))
    yield Text("command", command_of(findings.name, findings.quick, findings.seed, dict(others)))
    yield Links("Data", [Link(file, file) for file in files])
    yield Links("See also", [Link("the index of findings", "../")])
