"""How long a corridor XCS and XCSG can learn, against what the payoff gap predicts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.prediction.sequential import sequential_advice, sequential_niches
from xcs_sim.studies.contrasts import mean_cells, mean_of, ratio
from xcs_sim.studies.criteria import Criterion, at_least, within_factor
from xcs_sim.studies.study import Exhibit, Lab, Plot, Remark, Sheet, Study
from xcs_sim.validation.statistics import Interval, Sample
from xcs_theory.display.figures import COLOURS, DASHES, MARKERS, legend_above, panels
from xcs_theory.loading import load_problem
from xcs_theory.problems.maze import FOOD_REWARD

_LENGTHS, _QUICK_LENGTHS = (4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48), (4, 12, 24)
_TRIALS, _RUNS = 5000, 12
_FACTOR = 1.5
_SYSTEMS = ("XCS", "XCSG")
# Each setting's gamma and epsilon_0.
_SETTINGS = {"standard": (0.71, 10.0), "gamma-0.9": (0.9, 10.0), "epsilon-0.1": (0.71, 0.1)}

# XCSG solves this length under the standard setting, although it is past the gap's limit.
_PAST_THE_GAP = 12


class Data(NamedTuple):
    """`solving` has the runs on each length, by setting and system. `watched` has XCSG's runs past
    the gap's limit with their rules, by the moment at which they end."""

    solving: dict[tuple[str, str], dict[int, Results]]
    watched: dict[str, Results]


def _predicted(setting: str) -> int:
    """The most cells for which the last one's two payoffs lie twice epsilon_0 apart."""
    gamma, epsilon_0 = _SETTINGS[setting]
    return next(n for n in count() if FOOD_REWARD * gamma**n * (1 - gamma) < 2 * epsilon_0)


def _gather(lab: Lab) -> Data:
    lengths = lab.size(_LENGTHS, _QUICK_LENGTHS)
    arms: dict[tuple[str, str, int], Experiment] = {}
    for length in lengths:
        problem = load_problem(f"corridor:{length}")
        niches = sequential_niches(problem, 60)
        advised = sequential_advice(problem, niches, may_memorise=False).settings
        for setting, (gamma, epsilon_0) in _SETTINGS.items():
            for system in _SYSTEMS:
                own = {"gamma": gamma, "epsilon_0": epsilon_0, "gradient": system == "XCSG"}
                arms[setting, system, length] = Experiment.of(
                    problem,
                    settings={**advised, **own},
                    runs=lab.size(_RUNS, 2),
                    trials=lab.size(_TRIALS, 1000),
                    seed=len(arms),
                    against=None,
                    until="solved",
                )
    kept = replace(arms["standard", "XCSG", _PAST_THE_GAP], keep_population=True)
    watched = {"when first solved": kept, "at the end of a full run": replace(kept, until=None)}
    results = lab.part(0, 2).run(arms)
    solving = {key[:2]: {n: results[*key[:2], n] for n in lengths} for key in results}
    return Data(solving, lab.part(1, 2).run(watched))


def _far_votes(results: Results) -> list[str]:
    """In the cells past the gap's limit, the mean share of a match set's fitness that is held by
    rules that meet one payoff, by mixed rules that count as accurate, and by other mixed rules."""
    problem, epsilon_0 = results.experiment.problem, results.experiment.parameters.epsilon_0
    process, shares = problem.transitions, []
    assert process
    far = np.unique(process.input_numbers[process.distances > _predicted("standard")])
    for run in results.runs:
        assert run.classifiers is not None
        votes = np.zeros((len(far), 3))
        for rule in run.classifiers:
            condition = rule["condition"].decode()
            mixed = len(problem.payoff_shares(condition, rule["action"])) > 1
            kind = (1 if rule["error"] < epsilon_0 else 2) if mixed else 0
            votes[np.isin(far, process.shown.matched(condition)), kind] += rule["fitness"]
        matched = votes[votes.any(axis=1)]
        shares += (matched / matched.sum(axis=1, keepdims=True)).tolist()
    return [f"{share:.0%}" for share in np.mean(shares, axis=0)]


def _solving_at_the_end(results: Results) -> str:
    experiment = results.experiment
    assert experiment.problem.transitions
    most = float(experiment.problem.transitions.solved_within(experiment.parameters.max_steps))
    return f"{(results.values('performance') <= most).sum()} of {len(results.runs)}"


def _solved(runs: dict[int, Results]) -> Sample:
    """Shape (lengths, runs)."""
    return np.array([np.isfinite(results.values("solved_at")) for results in runs.values()], float)


def _reach(runs: dict[int, Results]) -> Sample:
    """For each run number, the cells that its solved lengths stand for. The mean is the area under
    the share that solve, which is the mean longest length if shorter ones are solved too."""
    lengths = np.array(list(runs))
    edges = np.concatenate([[0], (lengths[:-1] + lengths[1:] - 1) / 2, lengths[-1:]])
    return np.asarray(np.diff(edges) @ _solved(runs))


def _longest(key: tuple[str, str], data: Data, confidence: float) -> Interval:
    return mean_of(_reach(data.solving[key]), confidence)


def _gain(
    first: tuple[str, str], second: tuple[str, str], data: Data, confidence: float
) -> Interval:
    return ratio(_reach(data.solving[first]), _reach(data.solving[second]), confidence)


def _present(data: Data) -> Iterator[Exhibit]:
    figure, all_axes = panels(len(_SETTINGS), height=3)
    for axes, (setting, (gamma, epsilon_0)) in zip(all_axes, _SETTINGS.items(), strict=True):
        for k, system in enumerate(_SYSTEMS):
            runs = data.solving[setting, system]
            shares = 100 * _solved(runs).mean(axis=1)
            axes.plot(
                list(runs), shares, MARKERS[k], c=COLOURS[k], ls=DASHES[k], ms=4, label=system
            )
        axes.axvline(_predicted(setting), color="black", ls=":", label="the payoff gap's limit")
        title = f"gamma {gamma:g}, epsilon_0 {epsilon_0:g}"
        axes.set(title=title, xlabel="Cells", ylabel="Runs that solve it (%)", ylim=(-4, 104))
    caption = "The share of runs that solve each corridor."
    yield Plot("solved", "Corridors solved", legend_above(figure), caption)
    yield Sheet(
        "longest",
        "The longest corridor learnt",
        ("gamma", "epsilon_0", "predicted", *(n for s in _SYSTEMS for n in (s, f"± ({s})"))),
        [
            (
                *own,
                _predicted(name),
                *(c for s in _SYSTEMS for c in mean_cells(_reach(data.solving[name, s]))),
            )
            for name, own in _SETTINGS.items()
        ],
        "In cells, with the half-width of the 95% interval.",
    )
    first, last = data.watched.values()
    accurate, passing, _ = _far_votes(first)
    yield Remark(
        f"""The gap says only when a rule that mixes payoffs may count as accurate. When XCSG first
        solves `corridor:{_PAST_THE_GAP}`, such rules hold {passing} of the fitness in the cells
        past the gap's limit, but rules that meet a single payoff still hold {accurate}. Solving
        asks for only 100 good episodes. If the runs go on for {_TRIALS:,} trials,
        {_solving_at_the_end(last)} solve it at the end.""",
        {"corridor-gap-xcsg/standard": "fails"},
    )
    yield Sheet(
        "past-the-gap",
        "Which rules decide past the gap's limit",
        (
            *("moment", "runs that solve it then", "rules that meet one payoff"),
            *("mixed rules that count as accurate", "other mixed rules"),
        ),
        [
            (when, _solving_at_the_end(each), *_far_votes(each))
            for when, each in data.watched.items()
        ],
        f"""XCSG on `corridor:{_PAST_THE_GAP}`, at the standard gamma and epsilon_0. Each share is
        of the fitness in a match set, as a mean over runs and over the cells that are more than
        {_predicted("standard")} steps from the reward. A mixed rule meets more than one payoff.""",
    )
    yield Sheet(
        "solved",
        "Runs that solve each corridor",
        ("setting", "system", "cells", "solved", "runs"),
        [
            (*key, length, int(row.sum()), len(row))
            for key, runs in data.solving.items()
            for length, row in zip(runs, _solved(runs), strict=True)
        ],
        shown=False,
    )


_CRITERIA: list[Criterion[Data]] = [
    *(
        Criterion(
            f"corridor-gap-{system.lower()}",
            "the payoff gap",
            f"{system} learns corridors up to about the length at which the payoff gap closes.",
            "the longest corridor learnt, in cells",
            within_factor(_FACTOR, _predicted(setting)),
            partial(_longest, (setting, system)),
            setting,
        )
        for system in _SYSTEMS
        for setting in _SETTINGS
    ),
    *(
        Criterion(
            "corridor-gradient",
            "after LBG section 1",
            "The gradient lets XCS learn longer chains.",
            "XCSG's longest corridor over XCS's",
            at_least(1.1),
            partial(_gain, (setting, "XCSG"), (setting, "XCS")),
            setting,
        )
        for setting in _SETTINGS
    ),
    *(
        Criterion(
            "corridor-wider-gap",
            "the payoff gap",
            "A setting that keeps far payoffs apart lets XCSG learn longer corridors.",
            "its longest corridor over that under the standard gamma and epsilon_0",
            at_least(1.1),
            partial(_gain, (setting, "XCSG"), ("standard", "XCSG")),
            setting,
        )
        for setting in list(_SETTINGS)[1:]
    ),
]
_REMARKS = (
    Remark(
        """XCSG learns longer corridors than XCS. That holds under all three settings, and a higher
        gamma or a lower `epsilon_0` lets it learn longer ones still.""",
        {c.id: "holds" for c in _CRITERIA if c.name in ("corridor-gradient", "corridor-wider-gap")},
        headline=True,
    ),
    Remark(
        """Under the standard settings, XCSG goes well past the length at which the payoffs of the
        two moves come within twice `epsilon_0` of each other.""",
        {"corridor-gap-xcsg/standard": "fails"},
        headline=True,
    ),
)
STUDY = Study(
    "corridor",
    "How long a corridor can XCS learn?",
    f"""Kovacs & Kerber say that sequential problems need tests of their own (section 2.1). In the
    last of n cells of a corridor, the right move leads the wrong one by `1000 gamma^(n-1) (1 -
    gamma)`. Once that is below twice `epsilon_0`, a rule that mixes such payoffs counts as
    accurate. So the gap predicts a longest corridor:
    {", ".join(str(_predicted(setting)) for setting in _SETTINGS)} cells under the three settings
    here.

    XCS and XCSG run on `corridor:N` for N from {_LENGTHS[0]} to {_LENGTHS[-1]}, until they solve it
    or for {_TRIALS:,} trials. Every other setting is the one advised for that length, except
    that XCS always generalises: the advice would have it memorise the longest corridor.
    The longest
    corridor learnt is the area under the share of runs that solve each length, so it is at most
    {_LENGTHS[-1]}. Solving allows 1/15 more than the optimal steps, and a run need hold that for
    only 100 episodes.""",
    _CRITERIA,
    _gather,
    _present,
    _REMARKS,
)
