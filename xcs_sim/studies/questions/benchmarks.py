"""`check` on the field's benchmarks, and its rules that followed data on fresh problems."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import count, islice
from random import Random
from typing import NamedTuple

from xcs_sim.prediction.memorising import memorises
from xcs_sim.studies.contrasts import share_true
from xcs_sim.studies.criteria import Criterion, at_least
from xcs_sim.studies.questions import rare_niches
from xcs_sim.studies.questions.grid_worlds import GRID_WORLDS
from xcs_sim.studies.study import Exhibit, Lab, Remark, Sheet, Study
from xcs_sim.validation.check import plan_check
from xcs_sim.validation.check_result import QUESTIONS, Check
from xcs_sim.validation.claims import CLAIM_HEADER, Claim
from xcs_sim.validation.statistics import Interval
from xcs_theory.analysis import analyze
from xcs_theory.display import listed

_UCS = "UCS on "
_BENCHMARKS = (
    *("mux:6", "mux:11", "mux:20", "parity:5", "parity:6", "hidden-parity:4,10", "parity-mux:2,3"),
    *("count-ones:3,7", "count-ones:5,10", "carry:6", "carry:8", "majority:5", "majority:7", "dv1"),
    *("position:5", "position:6", "decoder:4", "decoder:5"),
    *("layered-mux:6", "layered-mux:11", "layered-count-ones:3,7"),
    *(f"mux:6@noise={noise}" for noise in ("gaussian:100", "gaussian:300", "flip:0.1")),
    *("mux:11@noise=gaussian:100", "mux:6@imbalance=8", "mux:6@imbalance=32", "mux:11@imbalance=4"),
    *(_UCS + name for name in ("mux:11", "parity:5", "carry:6", "position:6", "decoder:4")),
    *(_UCS + name for name in ("mux:6@noise=flip:0.1", "mux:6@imbalance=8")),
    *("woods1", "woods2", "maze4", "maze5", "woods14", "woods101"),
    *("exactly:3,11", *GRID_WORLDS),
)
_QUICK = ("mux:6", _UCS + "decoder:4", "woods1")
_FRESH, _RUNS = 40, 20


class Data(NamedTuple):
    """`subsuming` has the `fresh` problems again, with action-set subsumption."""

    benchmarks: dict[str, Check]
    fresh: dict[str, Check]
    subsuming: dict[str, Check]
    rare_niches: rare_niches.Measured


def fresh_problems() -> Iterator[str]:
    """Sums of two to five random products of 5 or 6 bits, whose [O] is not attainable. They have
    few rules that XCS should drop, so they are the hard cases for a claim that it drops them."""
    seen = set()
    for seed in count(170_000):
        draw = Random(seed).random  # the one method whose stream Python keeps across versions
        length = 5 + seed % 2
        terms = [
            {bit: draw() < 0.5 for bit in range(length) if draw() < 0.5}
            for _ in range(2 + seed // 2 % 4)
        ]
        name = "bits:" + "".join(
            str(int(any(all(x >> bit & 1 == on for bit, on in term.items()) for term in terms)))
            for x in range(2**length)
        )
        if name not in seen and analyze(name).attainable is False:
            seen.add(name)
            yield name


def _checked(lab: Lab, names: Iterable[str], **settings: object) -> dict[str, Check]:
    """`check` on each problem, as one batch."""
    plans = {
        name: plan_check(
            GRID_WORLDS[name]() if name in GRID_WORLDS else name.removeprefix(_UCS),
            settings={"learner": "ucs" if name.startswith(_UCS) else "xcs", **settings},
            runs=lab.size(_RUNS, 2),
            trials=lab.size(None, 1000),
        )
        for name in names
    }
    results = lab.run({name: plan.experiment for name, plan in plans.items()})
    return {name: plan.judge(results[name]) for name, plan in plans.items()}


def _gather(lab: Lab) -> Data:
    fresh = list(islice(fresh_problems(), lab.size(_FRESH, 1)))
    return Data(
        _checked(lab, lab.size(_BENCHMARKS, _QUICK)),
        _checked(lab, fresh),
        _checked(lab, fresh, as_subsumption=True),
        rare_niches.gather(lab),
    )


def _claims(checks: Mapping[str, Check], name: str) -> list[Claim]:
    return [claim for each in checks.values() for claim in each.claims if claim.id == name]


def _confirmed(group: str, name: str, data: Data, confidence: float) -> Interval:
    return share_true(
        [c.estimate_in_range for c in _claims(getattr(data, group), name)], confidence
    )


# Each rule that was set after seeing data: its claim, the runs that test it, and what it says.
_LATE_RULES = (
    ("generality", "fresh", "Most of the population is accurate and maximally general."),
    ("mastered_at", "fresh", "The observed median lies in the time model's 99% interval."),
    (
        "ceiling",
        "subsuming",
        "With action-set subsumption, little more of [O] than its maximally general rules is "
        "established.",
    ),
    (
        "specificity",
        "fresh",
        "Specificity settles between that of an unattainable [O] and the maximally general rules'.",
    ),
)
_CRITERIA: list[Criterion[Data]] = [
    Criterion(
        "benchmarks-performance",
        "the purpose of the advice",
        "Under the advice, most benchmarks are learnt.",
        "share of the `performance` claims that hold",
        at_least(0.5),
        lambda data, c: share_true(
            [claim.verdict == "holds" for claim in _claims(data.benchmarks, "performance")], c
        ),
    ),
    Criterion(
        "benchmarks-unrefuted",
        "the purpose of `check`",
        "On most benchmarks, the laws hold.",
        "share of the benchmarks whose `laws` verdict is `holds`",
        at_least(0.5),
        lambda data, c: share_true(
            [each.verdicts["laws"] == "holds" for each in data.benchmarks.values()], c
        ),
    ),
    *(
        Criterion(
            f"benchmarks-fresh-{name.replace('_', '-')}",
            "a rule of `check` that was set after seeing data",
            statement,
            f"share of fresh problems whose observed `{name}` is in its range",
            at_least(0.75),
            partial(_confirmed, group, name),
        )
        for name, group, statement in _LATE_RULES
    ),
]


def _ids(checked: Check, verdict: str) -> str | None:
    return ", ".join(claim.id for claim in checked.claims if claim.verdict == verdict) or None


def _memorised(checks: Mapping[str, Check]) -> Iterator[Remark]:
    names = [n for n, each in checks.items() if memorises(each.results.experiment.parameters)]
    if names:
        yield Remark(
            f"""On {listed(names)}, the advice falls back on memorising: XCS learns a lookup table,
            with no GA. The laws about the rules that XCS evolves are not judged there.""",
            {},
        )


def _present(data: Data) -> Iterator[Exhibit]:
    checks = data.benchmarks
    learning, laws = (Counter(c.verdicts[k] for c in checks.values()) for k in ("learning", "laws"))
    yield Remark(
        f"""Of {len(checks)} benchmarks, {learning["holds"]} are learnt under the advised settings,
        and the theory's laws hold on {laws["holds"]} and fail on {laws["fails"]}. The advice and
        the claims of `check` were both revised after runs on this list, so other kinds of problem
        may fare worse.""",
        {"benchmarks-performance": "holds", "benchmarks-unrefuted": "holds"},
        headline=True,
    )
    for kind, question in QUESTIONS.items():
        counts = Counter(each.verdicts[kind] for each in checks.values())
        yield Remark(
            f"{question} Of {len(checks)} benchmarks, `{kind}` holds on {counts['holds']}, is "
            f"inconclusive on {counts['inconclusive']}, fails on {counts['fails']} and is not "
            f"tested on {counts[None]}.",
            {},
        )
    yield from _memorised(checks)
    yield Sheet(
        "benchmarks",
        "The benchmarks",
        ("problem", "N", "trials", *QUESTIONS, "claims that fail", "inconclusive claims"),
        [
            (
                name,
                each.results.experiment.parameters.population_size,
                each.results.experiment.trials,
                *each.verdicts.values(),
                _ids(each, "fails"),
                _ids(each, "inconclusive"),
            )
            for name, each in checks.items()
        ],
        "A verdict is that of the worst claim of its kind. claims.csv has every claim.",
    )
    yield from rare_niches.present(data.rare_niches)
    yield Sheet(
        "claims",
        "Every claim",
        ("group", "problem", *CLAIM_HEADER, "inconclusive because"),
        [
            (group, name, *claim.row(), claim.reason)
            for group in ("benchmarks", "fresh", "subsuming")
            for name, each in getattr(data, group).items()
            for claim in each.claims
        ],
        shown=False,
    )


STUDY = Study(
    "benchmarks",
    "Does theory hold on the field's benchmarks?",
    f"""`xcslab check` runs on {len(_BENCHMARKS)} benchmarks with its defaults: the advised settings
    and {_RUNS} runs. The list is no random sample, so a share of it speaks only of problems like
    these. FrozenLake and CliffWalking are Gymnasium's problems, at a discount of 0.71. `woods101`
    has states that look alike, so it is not expected to be learnt.

    Four of `check`'s rules were set after seeing data. They are tested here on {_FRESH} fresh
    functions of 5 and 6 bits, each a sum of two to five random products whose [O] is not
    attainable.""",
    _CRITERIA,
    _gather,
    _present,
    (
        Remark(
            """The four rules that were set after seeing data are borne out on fresh problems. For
            the time that says little where the model's interval is wide.""",
            {c.id: "holds" for c in _CRITERIA if "-fresh-" in c.id},
        ),
    ),
)
