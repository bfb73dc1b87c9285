"""A study's page as a list of blocks, which Markdown and HTML both render."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from xcs_sim.report.methods import methods
from xcs_sim.studies.criteria import FAMILY_ERROR, Judgement
from xcs_sim.studies.study import Findings, Plot, tally
from xcs_sim.validation.claims import span

QUICK_NOTE = (
    "This is a quick run, with far fewer runs than the full study. What they cannot settle is "
    "inconclusive, and the results are not interpreted."
)


class Text(NamedTuple):
    kind: Literal["title", "heading", "subheading", "paragraph", "note", "command"]
    text: str


class Link(NamedTuple):
    """A `target` that ends in / is a folder's page."""

    text: str
    target: str


class Links(NamedTuple):
    label: str
    links: Sequence[Link]


class Grid(NamedTuple):
    """Cells are values, verdicts or Links."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]


class Image(NamedTuple):
    file: str
    text: str


Block = Text | Links | Grid | Image


def paragraphs(text: str) -> list[Text]:
    return [Text("paragraph", " ".join(part.split())) for part in text.split("\n\n") if part]


def in_words(counts: Mapping[str, int]) -> str:
    holds, fails, open_ = counts.values()
    return (
        f"{holds} hold{'s' * (holds == 1)}, {fails} fail{'s' * (fails == 1)} and "
        f"{open_} {'is' if open_ == 1 else 'are'} inconclusive"
    )


def command_of(name: str, quick: bool, seed: int) -> str:
    return f"xcslab reproduce {name}{' --quick' * quick}{f' --seed {seed}' * (seed != 0)}"


def _short(value: float) -> float:
    """Three significant digits are all that a sampled statistic has."""
    return float(f"{value:.3g}")


def _verdict_row(judged: Judgement) -> tuple[object, ...]:
    claim, wanted = judged.claim, judged.claim.prediction
    observed = claim.row()[4]
    if judged.confidence is None:
        accepted, ours = "equal" if wanted.low == wanted.high else claim.row()[3], observed
    else:
        accepted = span(_short(wanted.low), _short(wanted.high))
        low, high = (float(f"{end:.4g}") for end in claim.observed[1:])
        estimate = f"{_short(observed):g}" if isinstance(observed, float) else observed
        ours = "not measured" if observed is None else f"{estimate} ({span(low, high)})"
    statement = f"`{claim.id}` ({judged.source}). {wanted.statement}"
    return claim.verdict, statement, judged.statistic, wanted.predicted, accepted, ours


def _verdicts(judgements: Sequence[Judgement]) -> Iterator[Block]:
    header = "verdict", "claim", "statistic", "stated", "holds if", "ours (interval)"
    yield Grid(header, [_verdict_row(judged) for judged in judgements])
    if sampled := [j.confidence for j in judgements if j.confidence]:
        yield Text(
            "paragraph",
            "A claim holds if its whole interval is in the accepted range, and fails if none of "
            f"it is. Each interval has {100 * sampled[0]:.4g}% confidence, so that those of this "
            f"table have {1 - FAMILY_ERROR:.0%} together.",
        )


def _tests(findings: Findings) -> str:
    if not any(judged.confidence for judged in findings.judgements):
        return "Every claim was computed exactly."
    return (
        f"The study's seed was {findings.seed}. Each claim was taken to hold if its statistic's "
        "interval lay within the accepted range in the table of verdicts, and to fail if it lay "
        f"wholly outside. The intervals have {1 - FAMILY_ERROR:.0%} confidence together, by "
        "Bonferroni's correction, and those of any follow-ups are corrected apart."
    )


def study_blocks(findings: Findings, files: Sequence[str]) -> Iterator[Block]:
    """`files` are the CSV files beside the page."""
    yield Text("title", findings.title)
    if findings.quick:
        yield Text("note", QUICK_NOTE)
    yield from paragraphs(findings.introduction)

    yield Text("heading", "Verdicts")
    counts = tally(claim.verdict for claim in findings.claims)
    yield Text("paragraph", f"Of the claims stated before the runs, {in_words(counts)}.")
    yield from _verdicts([j for j in findings.judgements if not j.follow_up])
    if findings.remarks:
        yield Text("heading", "What this shows")
        for remark in findings.remarks:
            yield from paragraphs(remark.text)
    if follow_ups := [j for j in findings.judgements if j.follow_up]:
        yield Text("heading", "Follow-ups")
        yield Text(
            "paragraph",
            "These were added to explain results that had already been seen.",
        )
        yield from _verdicts(follow_ups)

    yield Text("heading", "Results")
    for exhibit in findings.exhibits:
        if isinstance(exhibit, Plot):
            yield Text("subheading", exhibit.title)
            yield Image(f"{exhibit.name}.png", exhibit.title)
            yield from paragraphs(exhibit.caption)
        elif exhibit.shown:
            yield Text("subheading", exhibit.title)
            yield Grid(exhibit.header, exhibit.rows)
            yield from paragraphs(exhibit.caption)

    yield Text("heading", "Methods")
    yield Text("paragraph", methods(findings.experiments, _tests(findings)))
    yield Text("command", command_of(findings.name, findings.quick, findings.seed))
    yield Links("Data", [Link(file, file) for file in files])
    yield Links("See also", [Link("the index of findings", "../")])
