"""From the verdicts of readings to those of claims."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from xcs_theory.display import listed

# A judgement, as in JSON or in verdicts.csv.
Reading = Mapping[str, Any]
SOURCES = {"paper": "from the papers", "ours": "of our own"}
_WORDS = {
    "holds": ("holds", "hold"),
    "fails": ("fails", "fail"),
    "depends": ("depends on the reading", "depend on the reading"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
}


def by_claim(readings: Iterable[Reading]) -> dict[str, list[Reading]]:
    claims = defaultdict(list)
    for reading in readings:
        if reading["reading_of"]:
            claims[reading["reading_of"]].append(reading)
    return dict(claims)


def verdict_of(readings: Sequence[Reading]) -> str:
    """A claim has a verdict only if every reading gives it."""
    verdict, *others = {reading["verdict"] for reading in readings}
    return "depends" if others else str(verdict)


def count_claims(*studies: Iterable[Reading]) -> dict[str, dict[str, int]]:
    claims = (readings for study in studies for readings in by_claim(study).values())
    counts = Counter((readings[0]["source"], verdict_of(readings)) for readings in claims)
    return {source: {verdict: counts[source, verdict] for verdict in _WORDS} for source in SOURCES}


def in_words(counts: Mapping[str, int]) -> str:
    """Such as "3 hold and 1 fails"."""
    return listed(f"{n} {_WORDS[verdict][n != 1]}" for verdict, n in counts.items() if n)


def summary(counts: Mapping[str, Mapping[str, int]]) -> str:
    """A sentence for each source that has a claim."""
    return " ".join(
        f"Of {total} claim{'s' * (total != 1)} {SOURCES[source]}, {in_words(own)}."
        for source, own in counts.items()
        if (total := sum(own.values()))
    )
