"""`suite`: a series of problems that varies one dimension of difficulty."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from xcs_theory.display.document import Block, Grid, Result, notes
from xcs_theory.errors import InputError, LimitError, unknown
from xcs_theory.problems.names import refuse_option
from xcs_theory.suites import papers
from xcs_theory.suites.boxes import boxes
from xcs_theory.suites.condition_class import condition_class
from xcs_theory.suites.graded import graded
from xcs_theory.suites.members import Member, Progress
from xcs_theory.suites.sequential import LENGTH, sequential
from xcs_theory.suites.sized import sized

MAX_COUNT = 2000
# What each kind needs, and what else it takes. Any kind takes the length that it has anyway.
KINDS = {
    "kovacs": (("length",), ("order", "count", "seed")),
    "conditions": (("conditions",), ("count", "seed")),
    "hamming": ((), ()),
    "reward-range": ((), ("ranges", "count")),
    "sized": (("length", "size"), ("count", "seed", "time_limit")),
    "sequential": ((), ()),
    "boxes": ((), ()),
    "noise": ((), ("problem", "levels", "count")),
    "imbalance": ((), ("problem", "levels", "count")),
}
_COLUMNS = {
    "spec": "problem",
    "group": "group",
    "reward_range": "reward range",
    "size": "|[O]|",
    "general_size": "general rules",
    "mhd": "MHD",
    "accurate_share": "accurate share",
    "longest_chain": "longest chain",
    "visit_imbalance": "visit imbalance",
    "slip": "slip",
    "unevenness": "unevenness",
    "irrelevant_inputs": "irrelevant inputs",
    "rarest_box": "rarest rule's frequency",
    "error_floor": "accurate rule's error",
    "least_error": "least overgeneral error",
}


@dataclass(frozen=True, repr=False)
class Suite(Result):
    """A series of `problems`, with their names in `specs`. Iterating gives the `problems`, and
    each will do wherever a problem is asked for.

    `exhaustive` says whether `conditions` or `sized` had every possible function in hand.
    """

    kind: str
    problems: tuple[Member, ...]
    exhaustive: bool | None
    notes: tuple[str, ...]
    _settings: tuple[tuple[str, Any], ...]

    @property
    def settings(self) -> Mapping[str, Any]:
        """The arguments given: `suite(kind, **settings)` makes this suite again."""
        return MappingProxyType(dict(self._settings))

    @property
    def specs(self) -> tuple[str, ...]:
        return tuple(problem.spec for problem in self.problems)

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab suite --json` prints.

        It has `kind`, `settings`, `exhaustive`, `notes` and `problems`. Each problem has the
        metrics of docs/metrics.md, and these:

        - `spec`, `group`: its name, and its series within the suite.
        - `relevant_bits`: how many bits affect the payoff.
        - `reward_range`: the highest payoff less the lowest.
        - `cover_size`, `general_size`: the sizes of the other rule sets.
        - `mhd_greatest`: the greatest MHD over the tied optima.
        - `level`: its noise or imbalance.
        - `error_floor`: the greatest error of an accurate rule.
        - `least_error`, `least_error_proved`: the least error of an overgeneral rule.
        - `unevenness`, `irrelevant_inputs`: what a suite of boxes varies.
        - `rarest_box`: the least probability that one of its boxes matches an input.
        """
        return {
            "kind": self.kind,
            "settings": dict(self.settings),
            "exhaustive": self.exhaustive,
            "notes": list(self.notes),
            "problems": self.records(),
        }

    def save(self, folder: Path | str, progress: Progress | None = None) -> Path:
        """Write the problems in `folder`, telling `progress`, and return their manifest."""
        from xcs_theory.suites.saving import save

        return save(self.to_dict(), Path(folder), progress)

    def __repr__(self) -> str:
        return f"Suite({self.kind}, {len(self.problems)} problems)"

    def __iter__(self) -> Iterator[Member]:
        return iter(self.problems)

    def __len__(self) -> int:
        return len(self.problems)

    def __getitem__(self, index: int) -> Member:
        return self.problems[index]

    def records(self) -> list[dict[str, Any]]:
        """A row a problem."""
        return list(map(asdict, self.problems))

    def blocks(self) -> Iterator[Block]:
        keys = [key for key in _COLUMNS if getattr(self.problems[0], key, "") != ""]
        keys = [key for key in keys if any(getattr(p, key) is not None for p in self.problems)]
        rows = [[getattr(problem, key) for key in keys] for problem in self.problems]
        yield Grid([_COLUMNS[key] for key in keys], rows)
        yield from notes(self.notes)


def suite(
    kind: str = "kovacs",
    *,
    length: int | None = None,
    size: int | None = None,
    count: int | None = None,
    seed: int | None = None,
    order: Sequence[int] | None = None,
    conditions: Sequence[str] | None = None,
    ranges: Sequence[float] | None = None,
    time_limit: float | None = None,
    problem: str | None = None,
    levels: Sequence[str | float] | None = None,
    progress: Progress | None = None,
) -> Suite:
    """Generate problems, each with a proved |[O]|. docs/suites.md has examples.

    `kovacs` makes problems of up to 1,100 bits, and a greater `count` keeps the earlier suites.
    `conditions` and `sized` allow 12 bits. `conditions` draws a sample of `count` functions if
    there are over 4,096 ways to assign outputs. `reward-range` defaults to 12 log-spaced ranges
    from 100 to 20,000.

    `noise` and `imbalance` make 6 levels by default, and at most 40. Ratios double from 1. Noise
    rises evenly to a standard deviation of half the reward range, and to flips of 0.25. With
    `length`, they start from that multiplexer or, if there is none, from a hidden parity of three
    bits.

    `sized` picks from every symmetry class there is up to 4 bits, for |[O]| up to 10, and for |[O]|
    = 2^(l+1). Otherwise it picks from 150 + 2 x `count` functions, which it finds by growing random
    decision trees and mutating them, most often at the ends of the MHD range. The same options give
    the same functions, unless a note says that the time limit ended the search, as is usual from
    about 10 bits.

    Args:
        kind: `kovacs` (K&K's `length` + 1 parities), `conditions` (the functions that have those
            as an [O]), `hamming` (K&K's H1 to H4), `reward-range` (K&K's figure 10), `sized`
            (functions of one |[O]|, no two symmetric, with MHD spread evenly), `sequential`
            (chain length, |[O]|, visit imbalance and slip, one at a time), `boxes` (the number of
            boxes, their unevenness and irrelevant inputs, one at a time), `noise` or `imbalance`
            (one problem under rising levels of it).
        length: The bits of an input; for `boxes`, the relevant inputs (2).
        size: The |[O]| of a `sized` suite.
        count: How many functions (10 if `sized`), random orders, ranges or levels.
        seed: For what is drawn at random.
        order: The order in which `kovacs` drops bits; from the left unless given.
        conditions: Conditions that match every input once.
        ranges: The reward ranges.
        time_limit: Seconds for the search of `sized` (300).
        problem: The name of the problem that `noise` and `imbalance` start from.
        levels: Their noises, such as "flip:0.1", or ratios.
        progress: Called with the share that is done.
    """
    if isinstance(conditions, str):
        conditions = conditions.replace(",", " ").split()
    given = {"length": length, "size": size, "count": count, "seed": seed, "time_limit": time_limit}
    lists = {"order": order, "conditions": conditions, "ranges": ranges, "levels": levels}
    # As plain Python values, which JSON can hold.
    settings: dict[str, Any] = {k: np.asarray(v).item() for k, v in given.items() if v is not None}
    settings |= {k: tuple(np.asarray(v).tolist()) for k, v in lists.items() if v is not None}
    settings |= {} if problem is None else {"problem": str(problem)}
    _check(kind, settings)
    report = progress or (lambda _: None)
    if kind == "kovacs":
        draft = papers.kovacs(settings["length"], settings.get("order"), count, seed)
    elif kind == "conditions":
        draft = condition_class(settings["conditions"], count, seed or 0, report)
    elif kind == "hamming":
        draft = papers.hamming()
    elif kind == "reward-range":
        draft = papers.reward_range(settings.get("ranges"), count)
    elif kind in ("noise", "imbalance"):
        draft = graded(kind, settings.get("problem"), length, settings.get("levels"), count, report)
    elif kind == "boxes":
        draft = boxes(settings.get("length", 2), report)
    elif kind == "sequential":
        draft = sequential(settings.get("length", LENGTH), report)
    else:
        order_of = settings["length"], settings["size"], count or 10
        draft = sized(*order_of, seed or 0, time_limit or 300.0, report)
    if length not in (None, actual := draft.members[0].length):
        raise InputError(f"these problems have {actual} bits, not {length}; leave out --length")
    remarks = draft.notes
    if unsearched := sum(not each.canonical and each.mhd is not None for each in draft.members):
        remarks += (
            f"For {unsearched} of these problems there are too many tied optima to search, so MHD "
            "is that of one optimum, and another may have a lower one.",
        )
    return Suite(kind, tuple(draft.members), draft.exhaustive, remarks, tuple(settings.items()))


def _check(kind: str, settings: Mapping[str, Any]) -> None:
    if kind == "separating":
        raise InputError("this kind runs two learners; make it with xcslab.separating_suite")
    if kind not in KINDS:
        raise unknown("kind of suite", kind, [*KINDS, "separating"])
    needed, optional = KINDS[kind]
    for name, value in settings.items():
        if name not in ("length", *needed, *optional):
            kinds = [each for each, (one, other) in KINDS.items() if name in one + other]
            refuse_option(name.replace("_", "-"), value, f"--kind {' or '.join(kinds)}")
    if missing := [f"--{name}" for name in needed if name not in settings]:
        raise InputError(f"a suite of the kind {kind} needs {' and '.join(missing)}")
    if not 1 <= settings.get("count", 1) <= MAX_COUNT:
        raise LimitError(f"--count must be 1 to {MAX_COUNT:,}, not {settings['count']}")
    if settings.get("seed", 0) < 0:
        raise InputError(f"--seed must be a whole number, 0 or more, not {settings['seed']}")
    if not 0 < settings.get("time_limit", 1) < float("inf"):
        raise InputError(
            f"--time-limit must be a number of seconds above 0, not {settings['time_limit']:g}"
        )
    if kind == "conditions" and "seed" in settings and "count" not in settings:
        raise InputError("--seed draws a random sample; give its size with --count")
