"""`make refit`: simulate the corpus, fit the difficulty model, test it, and write its file."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from rich.progress import track

from xcs_sim.experiments.experiment import MAX_TRIALS, Experiment
from xcs_sim.experiments.runner import run_experiments
from xcs_sim.parameters import Parameters, parameters_for
from xcs_sim.prediction import corpus
from xcs_sim.prediction.corpus import Function
from xcs_sim.prediction.fitting import Sample, fit, score
from xcs_sim.prediction.model import FORMAT_VERSION, FORMS, MODEL_FILE, Form, Model, terms_of
from xcs_sim.prediction.sufficiency import advised, excesses
from xcs_sim.running import ENGINE
from xcs_theory.atomic import write_file
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.rulesets.solve import solve

RUNS, HORIZON = 15, 100_000
_LADDER_RUNS = 5
# When this many runs, the first, all fail, the median counts as censored without the rest.
_GIVE_UP_AFTER = 3
# Of the corpus's size: the functions that fit the advised model, that are run a second time, and
# whose smallest sufficient N is searched for.
_ADVISED, _REPEATED, _SEARCHED = 1 / 3, 1 / 10, 1 / 25
# |[O]| is only ranked, so past this many seconds the best size found will do.
_SOLVER_SECONDS = 0.2
_BASELINE: Form = {"base": ("ln size",), "spread": ()}


def standard(function: Function) -> Parameters:
    return parameters_for(function.problem, settings={"population_size": function.population_size})


@dataclass(frozen=True)
class Bench:
    """Where the runs are stored, and how many threads make them."""

    folder: Path
    jobs: int | None

    def medians(
        self, cases: Sequence[tuple[Function, Parameters]], runs: int = RUNS, seed: int = 0
    ) -> list[float]:
        """Each case's median mastered_at over an odd number of runs, infinite if censored."""
        times: list[list[float]] = [[] for _ in cases]

        def middle(found: list[float]) -> float:
            return sorted(found + [math.inf] * runs)[runs // 2]

        def is_open(found: list[float]) -> bool:
            failed = found.count(math.inf)
            return failed <= runs // 2 and not failed == len(found) == _GIVE_UP_AFTER

        for number in track(range(runs), "Simulating", transient=True):
            going = [
                (*case, found) for case, found in zip(cases, times, strict=True) if is_open(found)
            ]
            experiments = [
                Experiment(
                    function.problem,
                    parameters,
                    runs=1,
                    # Once a majority has arrived, a run that is slower than they changes nothing.
                    trials=int(min(HORIZON, middle(found))),
                    seed=function.seed + seed,
                    record_every=MAX_TRIALS,
                    against=None,
                    first_run=number,
                    until="mastered",
                )
                for function, parameters, found in going
            ]
            done = run_experiments(experiments, jobs=self.jobs, out=self.folder)
            for (_, _, found), results in zip(going, done, strict=True):
                found.append(float(results.values("mastered_at")[0]))
        return list(map(middle, times))

    def sample(
        self, functions: Sequence[Function], settings: Callable[[Function], Parameters]
    ) -> Sample:
        cases = [(function, settings(function)) for function in functions]
        rows = [terms_of(Lattice(f.outputs), parameters) for f, parameters in cases]
        terms = {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}
        return Sample(terms, np.array(self.medians(cases)), HORIZON)


def _scored(model: Model, sample: Sample) -> dict[str, float | None]:
    return score(*model.distribution(sample.terms), sample)


def _test_standard(
    bench: Bench, model: Model, training: Sample, functions: corpus.Corpus, repeated: int
) -> dict[str, Any]:
    tested = bench.sample(functions.held_out, standard)
    sizes = [
        solve(f.problem, time_limit=_SOLVER_SECONDS, ties=False).size
        for f in track(functions.held_out, "Solving", transient=True)
    ]
    # Fitted on the very functions that test it, which can only flatter it.
    by_size = Sample({"1": tested.terms["1"], "ln size": np.log(sizes)}, tested.medians, HORIZON)
    again = bench.medians([(f, standard(f)) for f in functions.held_out[:repeated]], seed=1)

    def without(generator: str) -> dict[str, float | None]:
        kept = np.array([f.generator != generator for f in functions.training])
        own = np.array([f.generator == generator for f in functions.held_out])
        return _scored(fit(FORMS["standard"], training.where(kept)), tested.where(own))

    lengths = tested.terms["length"]
    return {
        "held_out": _scored(model, tested),
        "size_alone": _scored(fit(_BASELINE, by_size), by_size),
        "repeat_runs": score(np.log(again), None, tested.where(np.arange(len(sizes)) < repeated)),
        "unseen_generator": _scored(model, bench.sample(functions.unseen, standard)),
        "unfitted_lengths": _scored(model, bench.sample(functions.beyond, standard)),
        "by_length": {
            f"{n:g}": _scored(model, tested.where(lengths == n)) for n in np.unique(lengths)
        },
        "generator_left_out": {
            g: without(g) for g in sorted({f.generator for f in functions.held_out})
        },
    }


def _test_advice(
    bench: Bench, model: Model, functions: corpus.Corpus, searched: int
) -> dict[str, Any]:
    ratios = excesses(
        functions.held_out[:searched],
        lambda cases: list(map(math.isfinite, bench.medians(cases, _LADDER_RUNS))),
    )
    return {
        "held_out": _scored(model, bench.sample(functions.held_out, advised)),
        "unseen_generator": _scored(model, bench.sample(functions.unseen, advised)),
        "excess": {
            "functions": len(ratios),
            "median": round(median(ratios), 2),
            "within_4": round(sum(ratio < 4.001 for ratio in ratios) / len(ratios), 3),
            "greatest": round(max(ratios), 2),
        },
    }


def refit(folder: Path, size: int = corpus.FUNCTIONS, jobs: int | None = None) -> dict[str, Any]:
    """The model's document. Runs are stored in `folder`, so a stopped refit carries on."""
    bench, functions = Bench(folder, jobs), corpus.corpus(size)
    samples = {
        "standard": bench.sample(functions.training, standard),
        "advised": bench.sample(functions.training[: math.ceil(size * _ADVISED)], advised),
    }
    models = {name: fit(FORMS[name], sample) for name, sample in samples.items()}
    repeated, searched = (math.ceil(size * share) for share in (_REPEATED, _SEARCHED))
    return {
        "format": FORMAT_VERSION,
        "models": {name: model.weights for name, model in models.items()},
        "range": {
            "length": [min(corpus.LENGTHS), max(corpus.LENGTHS)],
            "population_size": list(corpus.POPULATION_SIZES),
            "horizon": HORIZON,
        },
        "provenance": {
            "command": "make refit",
            "date": date.today().isoformat(),
            "engine": ENGINE,
            "versions": {name: version(name) for name in ("xcslab", "numpy", "scipy")},
            "runs": RUNS,
            "fitted_functions": {name: len(sample.medians) for name, sample in samples.items()},
        },
        "evaluation": {
            "standard": _test_standard(
                bench, models["standard"], samples["standard"], functions, repeated
            ),
            "advised": _test_advice(bench, models["advised"], functions, searched),
        },
    }


if __name__ == "__main__":
    _path = Path(__file__).with_name(MODEL_FILE)
    _text = json.dumps(refit(Path("xcslab-out", "refit")), indent=1, allow_nan=False)
    write_file(_path, _text + "\n")
    print(f"Wrote {_path}.")
