"""The index of findings. It is built from the verdicts saved beside each study's page, so it stays
whole when one study is run again."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from xcs_sim.report.study_document import Block, Grid, Link, Text, command_of, in_words
from xcs_sim.studies.catalogue import GROUPS, PAPERS, group_of
from xcs_sim.studies.study import VERDICTS, Findings, Sheet, tally
from xcs_theory.errors import InputError

FORMAT_VERSION = 1
_STUDY_HEADER = ("format", "name", "group", "title", "quick", "seed", "finding")
_VERDICT_HEADER = (
    "id", "verdict", "source", "statement", "statistic", "predicted", "accepted_low",
    "accepted_high", "observed", "interval_low", "interval_high", "confidence", "follow_up",
)  # fmt: skip
Row = dict[str, str]


class Saved(NamedTuple):
    study: Row
    claims: list[Row]

    @property
    def link(self) -> Link:
        return Link(self.study["title"], f"{self.study['name']}/")


def saved_tables(findings: Findings) -> list[Sheet]:
    """What the index needs to know of a study."""
    name, finding = findings.name, " ".join(r.text for r in findings.remarks if r.headline)
    about = FORMAT_VERSION, name, group_of(name), findings.title, findings.quick, findings.seed
    rows = []
    for judged in findings.judgements:
        claim = judged.claim.to_dict()
        rows.append(
            (
                *(claim["id"], claim["verdict"], judged.source, claim["statement"]),
                *(judged.statistic, claim["predicted"], *claim["accepted"], claim["observed"]),
                *(*claim["interval"], judged.confidence, judged.follow_up),
            )
        )
    return [
        Sheet("verdicts", "Verdicts", _VERDICT_HEADER, rows),
        Sheet("study", "Study", _STUDY_HEADER, [(*about, " ".join(finding.split()))]),
    ]


def _read(path: Path, header: Sequence[str]) -> list[Row]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.DictReader(file, restval="")
        rows = list(reader)
    known = {row.get("format", str(FORMAT_VERSION)) for row in rows} == {str(FORMAT_VERSION)}
    if not known or tuple(reader.fieldnames or ()) != tuple(header):
        raise InputError(
            f"{path} is not as this xcslab writes it; remove that study's folder, or run it again"
        )
    return rows


def _load(folder: Path) -> list[Saved]:
    saved = []
    for path in sorted(folder.glob("*/study.csv")):
        study = _read(path, _STUDY_HEADER)[0]
        claims = _read(path.with_name("verdicts.csv"), _VERDICT_HEADER)
        saved.append(Saved(study, [claim for claim in claims if claim["follow_up"] == "False"]))
    return saved


def _variants(saved: Sequence[Saved]) -> Iterator[Block]:
    """The claims whose verdict is not the same under all the settings that they were judged in."""
    judged: dict[tuple[Link, str], list[Row]] = defaultdict(list)
    for entry in saved:
        for claim in entry.claims:
            judged[entry.link, claim["id"].partition("/")[0]].append(claim)
    rows = [
        (
            f"`{name}`. {claims[0]['statement']}",
            "; ".join(f"{c['id'].partition('/')[2]}: {c['verdict']}" for c in claims),
            link,
        )
        for (link, name), claims in judged.items()
        if len({claim["verdict"] for claim in claims}) > 1
    ]
    if rows:
        yield Text("subheading", "Claims whose verdict depends on a setting")
        yield Grid(("claim", "verdicts", "study"), rows)


def _group(saved: Sequence[Saved]) -> Iterator[Block]:
    rows = []
    for entry in saved:
        study, counts = entry.study, tally(claim["verdict"] for claim in entry.claims)
        command = command_of(study["name"], study["quick"] == "True", int(study["seed"]))
        rows.append((entry.link, *counts.values(), study["finding"] or None, f"`{command}`"))
    yield Grid(("study", "hold", "fail", VERDICTS[2], "finding", "command"), rows)
    yield from _variants(saved)


def index_blocks(folder: Path) -> Iterator[Block]:
    saved = _load(folder)
    yield Text("title", "Findings")
    yield Text(
        "paragraph",
        "Each study states its claims and the rules that decide them, runs its experiments, and "
        "gives each claim a verdict. `xcslab reproduce` writes these pages from the stored runs.",
    )
    if any(entry.study["quick"] == "True" for entry in saved):
        yield Text("note", "Studies that were run with `--quick` leave most claims inconclusive.")
    if claims := [c for entry in saved if entry.study["group"] in PAPERS for c in entry.claims]:
        distinct = len({claim["id"].partition("/")[0] for claim in claims})
        yield Text(
            "paragraph",
            f"The papers' {distinct} claims here have {len(claims)} verdicts, one for each setting "
            f"that a claim is judged in: {in_words(tally(c['verdict'] for c in claims))}.",
        )
    for group, title in GROUPS.items():
        if members := [entry for entry in saved if entry.study["group"] == group]:
            yield Text("heading", title)
            yield from _group(members)
