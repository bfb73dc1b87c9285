"""How a report's runs were made, in a paragraph that a paper could adapt."""

from collections.abc import Iterable, Sequence

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.sweep import as_typed
from xcs_sim.report.pages import versions
from xcs_theory.display import cell, counted
from xcs_theory.display.document import Block, Text, paragraph

_SEEDS_NAMED = 4


def settings_table(experiments: Sequence[Experiment]) -> tuple[list[str], list[list[object]]]:
    """The names of what varies among the experiments, and a row of it for each."""
    rows = [_settings(e) | {"problem": e.problem.name} for e in experiments]
    varying = ["problem", *_split(experiments)[1]]
    return varying, [[row.get(name) for name in varying] for row in rows]


def _settings(e: Experiment) -> dict[str, object]:
    start = {"starting_rules": len(e.population.columns["action"])} if e.population else {}
    return {"runs": e.runs, "trials": e.trials, "seed": e.seed} | e.parameters.model_dump() | start


def _split(experiments: Sequence[Experiment]) -> tuple[dict[str, object], list[str]]:
    """The settings that all share, and the names of the others."""
    rows = list(map(_settings, experiments))
    names = dict.fromkeys(name for row in rows for name in row)
    varying = [n for n in names if any(row.get(n) != rows[0].get(n) for row in rows)]
    return {n: value for n, value in rows[0].items() if n not in varying}, varying


def _spread(counts: Iterable[int], noun: str) -> str:
    ordered = sorted(counts)
    return f"{ordered[0]:,} to " * (ordered[0] < ordered[-1]) + counted(ordered[-1], noun)


def methods(experiments: Sequence[Experiment], tests: str) -> str:
    """`tests` says how the runs were judged. Settings that vary belong in experiments.csv."""
    made = versions()
    libraries = ", ".join(f"{name} {made[name]}" for name in ("Python", "numba", "numpy", "scipy"))
    sentences = [f"We used xcslab {made['xcslab']} (engine {made['engine']}; {libraries})."]
    if experiments:
        shared, varying = _split(experiments)
        seeds = sorted({e.seed for e in experiments})
        named = " or ".join(map(cell, seeds)) if len(seeds) <= _SEEDS_NAMED else "as listed"
        subject = (
            f"Each of {len(experiments):,} experiments" if experiments[1:] else "The experiment"
        )
        parameters = ", ".join(
            f"{name}={as_typed(value)}"
            for name, value in shared.items()
            if name not in ("runs", "trials", "seed")
        )
        sentences += [
            f"{subject} had {_spread((e.runs for e in experiments), 'run')} of "
            f"{_spread((e.trials for e in experiments), 'trial')}, and its run k was seeded with "
            f"(seed, k), the seed being {named}.",
            f"The {'common ' * bool(varying)}parameters were {parameters}.",
        ]
        if until := experiments[0].until:
            sentences.append(f"A run's learning ended as soon as it had {until} its problem.")
        if ways := dict.fromkeys(str(e.holdout) for e in experiments if e.holdout):
            sentences.append(f"Test accuracy was measured {' or '.join(ways)}.")
        if first := experiments[0].first_run:
            sentences.append(f"Runs were numbered from {first}.")
        if varying:
            sentences.append(f"What varied ({', '.join(varying)}) is listed in experiments.csv.")
    return " ".join([*sentences, tests]).strip()


def settings_blocks(experiment: Experiment) -> list[Block]:
    """Every setting of one experiment."""
    least, most = (cell(experiment.problem.payoff_levels[end]) for end in (0, -1))
    pairs = (f"{name}={as_typed(v)}" for name, v in experiment.parameters.model_dump().items())
    return [
        paragraph(
            f"{_spread([experiment.runs], 'run')} of {_spread([experiment.trials], 'trial')}. "
            f"Run k is seeded with ({experiment.seed}, k). "
            f"Curves are recorded every {experiment.record_every} trials. "
            f"The payoffs go from {least} to {most}."
        ),
        Text("aside", ", ".join(pairs)),
    ]
