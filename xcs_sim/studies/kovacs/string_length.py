"""Section 3.1: a long, regular function against a short, irregular one."""

from collections.abc import Iterator
from functools import partial

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.contrasts import smallest_step
from xcs_sim.studies.criteria import Criterion, at_least, at_most, paper
from xcs_sim.studies.kovacs.setup import OPEN_SETTINGS, SETUP, arm, regret, regret_ratio, summary
from xcs_sim.studies.robustness import ROBUST, Robustness
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Study
from xcs_sim.validation.drawing import MEANS_CAPTION, draw_level, draw_means
from xcs_theory.display.figures import legend_above, one_panel

Runs = dict[str, Results]
_LENGTHS = (6, 9, 12, 16, 20)
_EASY = tuple(f"hidden-parity:2,{length}" for length in _LENGTHS)
_HARD = "parity:6"


def _gather(lab: Lab) -> Runs:
    return lab.run({problem: arm(problem, lab.size(100, 8)) for problem in (*_EASY, _HARD)})


_REMARKS = (
    Remark(
        """Longer inputs are harder, but 2 relevant bits in 20 are easier than 6-bit parity. Both
        results are by regret, and no setting tried reverses either.""",
        {ROBUST: "holds", "kk-length-rises": "holds", "kk-length-long-easy": "holds"},
        headline=True,
    ),
)


def _present(runs: Runs) -> Iterator[Exhibit]:
    figure, axes = one_panel()
    draw_means(axes, _LENGTHS, [regret(runs[p]) for p in _EASY], "2 relevant bits, |[O]| = 8")
    draw_level(axes, float(regret(runs[_HARD]).mean()), "6-bit parity, |[O]| = 128")
    axes.set(xlabel="String length", ylabel="Regret", xticks=_LENGTHS, ylim=(0, None))
    caption = f"The paper argues this without an experiment. {MEANS_CAPTION}"
    yield Plot("length", "Section 3.1: regret against length", legend_above(figure), caption)
    yield summary(runs)


STUDY = Study(
    "kk-length",
    "String length (section 3.1)",
    f"""The parity of two bits is hidden in strings of {_LENGTHS[0]} to {_LENGTHS[-1]} bits, and set
    against the parity of all the bits of a string of 6.\n\n{SETUP}""",
    (
        Criterion(
            "kk-length-rises",
            paper("section 3.1"),
            "Difficulty generally rises with the length of the string.",
            "smallest rise in regret from one length to the next, at one |[O]|",
            at_least(0),
            lambda runs, c: smallest_step([regret(runs[problem]) for problem in _EASY], c),
        ),
        Criterion(
            "kk-length-long-easy",
            paper("section 3.1"),
            "A regular function of a long string can be easier than an irregular one of a short.",
            "regret of 2-bit parity in 20 bits over that of 6-bit parity",
            at_most(1),
            partial(regret_ratio, _EASY[-1], _HARD),
        ),
    ),
    _gather,
    _present,
    _REMARKS,
    Robustness(("kk-length-rises", "kk-length-long-easy"), OPEN_SETTINGS),
)
