"""The index of findings, and the page that counts the verdicts of all claims.

Both are built from the CSV files beside each study's page, so they stay complete when one study is
run again.
"""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from xcs_sim.report.study_document import command_of
from xcs_sim.studies.catalogue import GROUPS, LEAD, catalogue, group_of
from xcs_sim.studies.counting import Reading, by_claim, count_claims, in_words, summary, verdict_of
from xcs_sim.studies.criteria import Section
from xcs_sim.studies.robustness import reversals
from xcs_sim.studies.study import Findings, Plot, Sheet
from xcs_theory.display.document import Block, Grid, Image, Link, Links, Text
from xcs_theory.errors import InputError

FORMAT_VERSION = 2
CLAIMS_FOLDER = "all-claims"
_GROUP_NOTES = {
    "kovacs": "Difficulty here is the paper's measure: how much of [O] is missing over a run.",
    "lanzi": "XCSG is XCS with gradient descent.",
    "learning": "We know the usual formulas at second hand, so their authors' may differ.",
}
_STUDY_HEADER = (
    "format", "name", "group", "title", "quick", "seed", "finding",
    "figure", "caption", "other_seeds", "headline_lost_on", "reruns", "reversals",
)  # fmt: skip
_VERDICT_HEADER = (
    "id", "verdict", "source", "statement", "statistic", "predicted", "accepted_low",
    "accepted_high", "observed", "interval_low", "interval_high", "confidence", "follow_up",
    "section", "reading_of",
)  # fmt: skip
# How many of those columns each format has.
_WIDTHS = {"1": (7, 13), "2": (13, 15)}
Row = dict[str, str]


class Saved(NamedTuple):
    study: Row
    readings: list[Row]

    @property
    def link(self) -> Link:
        """From the page of all claims."""
        return Link(self.study["title"], f"../{self.study['name']}/")


def saved_tables(findings: Findings) -> list[Sheet]:
    """What the index needs to know of a study."""
    name, reruns = findings.name, findings.reruns
    plot = next((e for e in findings.exhibits if isinstance(e, Plot)), None)
    about = (
        *(FORMAT_VERSION, name, group_of(name), findings.title, findings.quick, findings.seed),
        *(findings.headline, plot and plot.name, plot and " ".join(plot.caption.split())),
        " ".join(str(seed) for seed, _ in findings.other_seeds),
        " ".join(str(seed) for seed, kept in findings.headline_kept.items() if not kept),
        *(sum(len(rerun.claims) for rerun in reruns), reversals(reruns, findings.verdicts)),
    )
    rows = []
    for judged in findings.judgements:
        cells = judged.to_dict()
        for ends in ("accepted", "interval"):
            cells[f"{ends}_low"], cells[f"{ends}_high"] = cells[ends]
        rows.append([cells[column] for column in _VERDICT_HEADER])
    return [
        Sheet("verdicts", "Verdicts", _VERDICT_HEADER, rows),
        Sheet("study", "Study", _STUDY_HEADER, [about]),
    ]


def _read(path: Path) -> tuple[Sequence[str], list[Row]]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.DictReader(file, restval="")
        return tuple(reader.fieldnames or ()), list(reader)


def _from_format_1(readings: list[Row]) -> list[Row]:
    """Its `source` did not say whose a claim is, so that is taken from today's studies."""
    today = {c.id: c for _, study in catalogue() for c in study.criteria}
    for row in readings:
        known = today.get(row["id"])
        name = row["id"].partition("/")[0] if row["follow_up"] == "False" else ""
        row["source"] = "paper" if known and isinstance(known.source, Section) else "ours"
        row["reading_of"] = (known and known.reading_of) or name
    return readings


def _load(path: Path) -> Saved:
    (first, about), (second, readings) = map(_read, (path, path.with_name("verdicts.csv")))
    widths = _WIDTHS.get(about[0].get("format", "")) if about else None
    if not widths or (first, second) != (_STUDY_HEADER[: widths[0]], _VERDICT_HEADER[: widths[1]]):
        raise InputError(
            f"{path} is not as this xcslab writes it; remove that study's folder, or run it again"
        )
    study = dict.fromkeys(_STUDY_HEADER, "") | about[0]
    return Saved(study, _from_format_1(readings) if study["format"] == "1" else readings)


def _reading(row: Reading, claim: str) -> str:
    late = " (set after the results were seen)" * (row["follow_up"] == "True")
    return f"{row['id'].removeprefix(claim + '/')}{late}: {row['verdict']}"


def _not_upheld(saved: Sequence[Saved]) -> Iterator[Block]:
    rows = []
    for entry in saved:
        for name, readings in by_claim(entry.readings).items():
            if readings[0]["source"] == "paper" and (verdict := verdict_of(readings)) != "holds":
                own = min(readings, key=lambda r: r["id"].partition("/")[0] != name)
                each = (_reading(r, name) for r in readings)
                place = f" ({own['section']})" if own.get("section") else ""
                shown = "; ".join(each) if verdict == "depends" else verdict
                rows.append((f"`{name}`{place}. {own['statement']}", shown, entry.link))
    if rows:
        yield Text("subheading", "The paper's claims that do not hold under every reading")
        yield Grid(("claim", "verdict", "study"), rows)


def _tried_again(study: Row) -> str | None:
    """How the finding fared under other settings and seeds."""
    said = []
    if int(study["reruns"] or 0):
        said.append(f"{int(study['reversals']) or 'none'} of {study['reruns']} verdicts reversed")
    if study["finding"] and study["other_seeds"]:
        lost = study["headline_lost_on"]
        seeds = " and ".join((lost or study["other_seeds"]).split())
        said.append(f"{'not ' * bool(lost)}kept on seed{'s' * (' ' in seeds)} {seeds}")
    return "; ".join(said) or None


def _group(saved: Sequence[Saved]) -> Iterator[Block]:
    rows = []
    for entry in saved:
        counts = (in_words(own) or None for own in count_claims(entry.readings).values())
        rows.append(
            (entry.link, entry.study["finding"] or None, *counts, _tried_again(entry.study))
        )
    yield Grid(("study", "finding", "the paper's claims", "ours", "other settings; seeds"), rows)
    yield from _not_upheld(saved)


def _commands(saved: Sequence[Saved]) -> Iterator[Block]:
    """One command for each way in which these studies were run."""
    ways: dict[tuple[bool, int, tuple[str, ...]], list[str]] = {}
    for study, _ in saved:
        way = study["quick"] == "True", int(study["seed"]), tuple(study["other_seeds"].split())
        ways.setdefault(way, []).append(study["name"])
    for way, names in ways.items():
        whole = set(names) == {study.name for _, study in catalogue()}
        yield Text("command", command_of("all" if whole else " ".join(names), *way))


def load_saved(folder: Path) -> list[Saved]:
    return list(map(_load, sorted(folder.glob("*/study.csv"))))


def _groups(saved: Sequence[Saved]) -> Iterator[tuple[str, list[Saved]]]:
    for group in GROUPS:
        if members := [entry for entry in saved if entry.study["group"] == group]:
            yield group, members


def _first_sentence(study: Row) -> str:
    """A study whose verdicts support no headline is listed by its title."""
    first, stop, _ = study["finding"].partition(". ")
    lost = " Another seed does not confirm this." * bool(study["headline_lost_on"])
    return first + stop.strip() + lost if first else study["title"]


def index_blocks(saved: Sequence[Saved]) -> Iterator[Block]:
    yield Text("title", "Findings")
    if any(entry.study["quick"] == "True" for entry in saved):
        yield Text("note", "Studies that were run with `--quick` leave most claims inconclusive.")
    for study, _ in saved:
        if study["name"] == LEAD and study["figure"]:
            yield Image(f"{LEAD}/{study['figure']}", study["title"])
    yield Text(
        "paragraph",
        "[O] is a problem's smallest complete set of accurate rules that do not overlap, and |[O]| "
        f"is its size. {summary(count_claims(*(entry.readings for entry in saved)))}",
    )
    yield Links("Details", [Link("verdicts by study, and how to rerun them", f"{CLAIMS_FOLDER}/")])
    for group, members in _groups(saved):
        yield Text("heading", GROUPS[group])
        if group in _GROUP_NOTES:
            yield Text("paragraph", _GROUP_NOTES[group])
        rows = [(_first_sentence(s), Link(s["name"], f"{s['name']}/")) for s, _ in members]
        yield Grid(("finding", "study"), rows)


def claims_blocks(saved: Sequence[Saved]) -> Iterator[Block]:
    yield Text("title", "Verdicts by study")
    yield Text(
        "paragraph",
        "A claim holds, or fails, only if it does so under every reading that we judged. The "
        "papers state no margins, so those are ours. So is the choice of other settings: a count "
        "of reversed verdicts describes the settings that we tried, and is not a probability.",
    )
    for group, members in _groups(saved):
        yield Text("heading", GROUPS[group])
        yield from _group(members)
    yield Text("heading", "To make these again")
    yield from _commands(saved)
    yield Links("See also", [Link("the index of findings", "../")])
