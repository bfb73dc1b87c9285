"""The paper's worked tables, recomputed. The constants here are what it prints."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xcs_sim.studies.criteria import Criterion, exactly, known, paper
from xcs_sim.studies.kovacs.setup import suite_members
from xcs_sim.studies.study import Exhibit, Lab, Remark, Sheet, Study
from xcs_theory.analysis import Analysis, analyze
from xcs_theory.conditions import Rule
from xcs_theory.difficulty.metrics import mean_hamming_distance
from xcs_theory.problems.published import HAMMING_CONDITIONS, PRINTED_ACTIONS
from xcs_theory.suites.census import census
from xcs_theory.suites.suite import suite

_MULTIPLEXER, _PARITY = "00110101", "10010110"
_FIGURE_2 = [[0, 1000] if output == "1" else [1000, 0] for output in _MULTIPLEXER]
_FIGURE_3 = {"00#": 0, "01#": 1, "1#0": 0, "1#1": 1}
_FIGURE_5 = [
    [1000, 0], [1100, 100], [200, 1200], [300, 1300],
    [1400, 400], [500, 1500], [1600, 600], [700, 1700],
]  # fmt: skip
_FIGURE_6 = ("00", "01", "1#")
_FIGURE_7 = {"bits:0100", "bits:1000", "bits:0111", "bits:1011"}
_FIGURE_10 = {0b0000: [100, 0], 0b0001: [0, 100], 0b0010: [0, 100], 0b0110: [100, 0]}
_FIGURE_12 = {"h1": 2, "h2": 2.75, "h3": 2.9375, "h4": 3.125}
_MULTIPLEXER_SIZES = {"mux:6": 16, "mux:11": 32, "mux:20": 64}
_SPECS = (
    *("mux:3", "parity:3", "kk:fig5", "constant:3", "kk:fig10,800"),
    *sorted(_FIGURE_7),
    *(f"kk:{name}" for name in _FIGURE_12),
    *_MULTIPLEXER_SIZES,
)


class Facts(NamedTuple):
    solved: dict[str, Analysis]
    class_of_figure_6: set[str]
    suite_sizes: list[int]
    suite_shares: list[float]


def _gather(_: Lab) -> Facts:
    members = suite_members()
    return Facts(
        {spec: analyze(spec) for spec in _SPECS},
        {member.spec for member in suite("conditions", conditions=_FIGURE_6).problems},
        [member.size for member in members],
        [member.accurate_share or 0 for member in members],
    )


def _payoffs(facts: Facts, spec: str) -> list[list[float]]:
    payoffs: list[list[float]] = facts.solved[spec].problem.table.payoffs.tolist()
    return payoffs


def _outputs(facts: Facts, spec: str) -> str:
    return "".join(str(row.index(max(row))) for row in _payoffs(facts, spec))


def _agreeing(ours: Sequence[object], printed: Sequence[object]) -> int:
    return sum(a == b for a, b in zip(ours, printed, strict=True))


def _both_actions(right: dict[str, int]) -> list[Rule]:
    return [Rule(c, a, 1000.0 * (a == best)) for c, best in right.items() for a in (0, 1)]


def _printed_mhd(name: str) -> float:
    right = dict(zip(HAMMING_CONDITIONS[name], PRINTED_ACTIONS, strict=True))
    return mean_hamming_distance(_both_actions(right))


def _at_the_bounds() -> int:
    return sum(row.class_size for row in census(4) if row.size in (2, 32))


_REMARKS = (
    Remark(
        """The worked tables are right, except for two stated values of |[O]|. Figure 7's functions
        need 6 rules, not 4. With the actions that the text prescribes, figure 12's four functions
        do not share one |[O]|.""",
        {"kk-fig7-size": "fails", "kk-fig12-size": "fails"},
        headline=True,
    ),
    Remark(
        """With the alternating actions that the text prescribes, neighbouring conditions pay alike
        and merge. H1 to H4 then need 2, 4, 6 and 8 conditions. The actions 0, 1, 1, 0, 1, 0, 0, 1
        keep all eight, so the text may just misdescribe what was run. The study `kk-hamming` runs
        both.""",
        {"kk-fig12-size": "fails"},
    ),
    Remark(
        """Each function of figure 7 has three conditions, and so six rules. The paper's 4 is most
        likely a slip for the number of functions.""",
        {"kk-fig7-size": "fails"},
    ),
)


def _present(facts: Facts) -> Iterator[Exhibit]:
    mux, graded = _payoffs(facts, "mux:3"), _payoffs(facts, "kk:fig5")
    outputs = _outputs(facts, "mux:3"), _outputs(facts, "parity:3")
    yield Sheet(
        "functions",
        "Figures 1, 2, 4 and 5: the 3-bit problems",
        ("input", "multiplexer", "parity", "figure 2 pays", "figure 5 pays"),
        [
            (f"{i:03b}", *(o[i] for o in outputs), *("{:g}, {:g}".format(*p) for p in payoffs))
            for i, payoffs in enumerate(zip(mux, graded, strict=True))
        ],
        "Payoffs are for action 0, then action 1.",
    )
    figures = {"mux:3": 3, **dict.fromkeys(sorted(_FIGURE_7), 7), "constant:3": 9}
    yield Sheet(
        "optimal",
        "Figures 3, 6, 7 and 9: [O]",
        ("figure", "problem", "|[O]|", "tied optima", "conditions and their right actions"),
        [
            (figure, spec, found.size, found.optima, _right_rules(found))
            for spec, figure in figures.items()
            for found in [facts.solved[spec]]
        ],
        "Each condition has a second rule, for the wrong action. Of tied optima, one is shown.",
    )
    parity = _payoffs(facts, "kk:fig10,800")
    yield Sheet(
        "parity-rewards",
        "Figure 10: parity with one large reward",
        ("input", "action 0 pays", "action 1 pays"),
        [(f"{row:04b}", *parity[row]) for row in (*_FIGURE_10, 0b1111)],
        "The rows that the paper prints, with x = 800 and y = 0. Its text gives neither.",
    )
    yield Sheet(
        "hamming",
        "Figure 12: H1 to H4, with the actions as printed",
        ("function", "MHD, printed", "MHD, ours", "conditions needed", "the true [O]", "its MHD"),
        [
            (name.upper(), mhd, _printed_mhd(name), found.size // 2, _right_rules(found), found.mhd)
            for name, mhd in _FIGURE_12.items()
            for found in [facts.solved[f"kk:{name}"]]
        ],
    )
    yield Sheet(
        "suite",
        "Section 5: the 6-bit suite",
        ("|[O]|", "share of all rules that are accurate"),
        list(zip(facts.suite_sizes, facts.suite_shares, strict=True)),
    )


def _right_rules(found: Analysis) -> str:
    return ", ".join(f"`{rule.condition} {rule.action}`" for rule in found.rules if rule.payoff)


def _claim(
    name: str,
    source: str,
    statement: str,
    statistic: str,
    printed: float,
    count: Callable[[Facts], float],
) -> Criterion[Facts]:
    return Criterion(
        name, source, statement, statistic, exactly(printed), lambda f, _: known(count(f))
    )


STUDY = Study(
    "kk-examples",
    "The worked tables (figures 1 to 7, 9, 10 and 12)",
    """These claims need no simulation. Each table or number that the paper prints is computed
    again, with a solver that proves its rule sets minimal. |[O]| counts the rules of both actions,
    as the paper does for the multiplexers.""",
    (
        _claim(
            "kk-fig1",
            paper("figure 1"),
            "The table is the 3-multiplexer.",
            "rows that agree",
            8,
            lambda f: _agreeing(_outputs(f, "mux:3"), _MULTIPLEXER),
        ),
        _claim(
            "kk-fig2",
            paper("figure 2"),
            "The table pays 1000 for the multiplexer's output, or else 0.",
            "inputs that agree",
            8,
            lambda f: _agreeing(_payoffs(f, "mux:3"), _FIGURE_2),
        ),
        _claim(
            "kk-fig3",
            paper("figure 3"),
            "These eight rules are the 3-multiplexer's [O].",
            "rules in one set and not the other",
            0,
            lambda f: len(set(f.solved["mux:3"].rules) ^ set(_both_actions(_FIGURE_3))),
        ),
        _claim(
            "kk-fig4",
            paper("figure 4"),
            "The table is even 3-bit parity.",
            "rows that agree",
            8,
            lambda f: _agreeing(_outputs(f, "parity:3"), _PARITY),
        ),
        _claim(
            "kk-parity-specific",
            paper("section 2.2"),
            "In parity, only rules with no # are accurate.",
            "accurate rules of 3-bit parity",
            16,
            lambda f: f.solved["parity:3"].accurate_rules or 0,
        ),
        _claim(
            "kk-fig5",
            paper("figure 5"),
            "The table adds 100 an input to the multiplexer's payoffs.",
            "inputs that agree",
            8,
            lambda f: _agreeing(_payoffs(f, "kk:fig5"), _FIGURE_5),
        ),
        _claim(
            "kk-fig5-size",
            paper("section 2.2"),
            "With those payoffs, [O] needs a rule for every row.",
            "|[O]|",
            16,
            lambda f: f.solved["kk:fig5"].size,
        ),
        _claim(
            "kk-fig7",
            paper("figures 6 and 7"),
            "The conditions 00, 01 and 1# stand for four functions.",
            "functions in the class or the figure, and not in both",
            0,
            lambda f: len(f.class_of_figure_6 ^ _FIGURE_7),
        ),
        _claim(
            "kk-fig7-size",
            paper("section 2.2"),
            "Each of those functions has |[O]| = 4.",
            "their least |[O]|",
            4,
            lambda f: min(f.solved[spec].size for spec in _FIGURE_7),
        ),
        _claim(
            "kk-fig9",
            paper("figure 9"),
            "The constant function's [O] is ### with each action.",
            "rules in one set and not the other",
            0,
            lambda f: len(set(f.solved["constant:3"].rules) ^ set(_both_actions({"###": 0}))),
        ),
        _claim(
            "kk-fig10",
            paper("figure 10"),
            "The printed rows are those of 4-bit parity.",
            "inputs that agree",
            4,
            lambda f: sum(_payoffs(f, "kk:fig10,800")[i] == p for i, p in _FIGURE_10.items()),
        ),
        _claim(
            "kk-fig12-mhd",
            paper("figure 12"),
            "The four sets of conditions have the printed MHDs.",
            "sets that agree",
            4,
            lambda _: sum(_printed_mhd(name) == mhd for name, mhd in _FIGURE_12.items()),
        ),
        _claim(
            "kk-fig12-size",
            paper("section 3.4"),
            "With alternating actions, each set is an [O].",
            "functions that need all eight conditions",
            4,
            lambda f: sum(f.solved[f"kk:{name}"].size == 16 for name in _FIGURE_12),
        ),
        _claim(
            "kk-multiplexers",
            paper("section 3"),
            "The multiplexers of 6, 11 and 20 bits have |[O]| = 16, 32 and 64.",
            "sizes that agree",
            3,
            lambda f: sum(f.solved[s].size == size for s, size in _MULTIPLEXER_SIZES.items()),
        ),
        _claim(
            "kk-accurate-share",
            paper("section 3.2"),
            "Along the suite, fewer rules are accurate as |[O]| grows.",
            "steps of the 6-bit suite at which the share falls",
            6,
            lambda f: sum(b < a for a, b in pairwise(f.suite_shares)),
        ),
        _claim(
            "kk-extremes",
            paper("section 4"),
            "Only the two constant and the two parity functions reach the bounds of |[O]|.",
            "4-bit functions with |[O]| = 2 or 32",
            4,
            lambda _: _at_the_bounds(),
        ),
        _claim(
            "kk-classes",
            paper("section 4"),
            "|[O]| sorts the functions of l bits into 2^l classes.",
            "distinct values of |[O]| at 4 bits",
            16,
            lambda _: len({row.size for row in census(4)}),
        ),
        _claim(
            "kk-suite",
            paper("section 5 and figure 8"),
            "The 6-bit suite has |[O]| = 2, 4, 8, 16, 32, 64 and 128.",
            "sizes that agree",
            7,
            lambda f: _agreeing(f.suite_sizes, (2, 4, 8, 16, 32, 64, 128)),
        ),
    ),
    _gather,
    _present,
    _REMARKS,
)
