"""`make refit`: simulate, fit and test the models, and write their files."""

import json
import math
import sys
from collections.abc import Callable, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import track

from xcs_sim.parameters import Parameters, parameters_for
from xcs_sim.prediction import corpus
from xcs_sim.prediction.bench import Bench
from xcs_sim.prediction.corpus import Function
from xcs_sim.prediction.fitting import Sample, fit, score
from xcs_sim.prediction.model import FORMAT_VERSION, FORMS, MODEL_FILE, Form, Model, terms_of
from xcs_sim.prediction.refit_times import refit_sequential, refit_times
from xcs_sim.prediction.sequential_times import SEQUENTIAL
from xcs_sim.prediction.times import SINGLE_STEP
from xcs_sim.running import ENGINE
from xcs_theory.atomic import write_file
from xcs_theory.difficulty.lattice import Lattice
from xcs_theory.rulesets.solve import solve

RUNS, HORIZON = 15, 100_000
# The share of the corpus that is run a second time.
_REPEATED = 1 / 10
# |[O]| is only ranked, so past this many seconds the best size found will do.
_SOLVER_SECONDS = 0.2
_BASELINE: Form = {"base": ("ln size",), "spread": ()}


def standard(function: Function) -> Parameters:
    return parameters_for(function.problem, settings={"population_size": function.population_size})


def _medians(bench: Bench, functions: Sequence[Function], seed: int = 0) -> list[float]:
    cases = [(function.problem, standard(function)) for function in functions]
    return bench.medians(cases, "mastered", RUNS, HORIZON, seed)


def _sample(bench: Bench, functions: Sequence[Function]) -> Sample:
    rows = [terms_of(Lattice(function.outputs), standard(function)) for function in functions]
    return Sample.of(rows, _medians(bench, functions), HORIZON)


def _scored(model: Model, sample: Sample) -> dict[str, float | None]:
    return score(*model.distribution(sample.terms), sample)


def _test_standard(
    bench: Bench, model: Model, training: Sample, functions: corpus.Corpus, repeated: int
) -> dict[str, Any]:
    tested = _sample(bench, functions.held_out)
    sizes = [
        solve(f.problem, time_limit=_SOLVER_SECONDS, ties=False).size
        for f in track(functions.held_out, "Solving", transient=True)
    ]
    # Fitted on the very functions that test it, which can only flatter it.
    by_size = Sample({"1": tested.terms["1"], "ln size": np.log(sizes)}, tested.medians, HORIZON)
    again = _medians(bench, functions.held_out[:repeated], seed=1)

    def without(generator: str) -> dict[str, float | None]:
        kept = np.array([f.generator != generator for f in functions.training])
        own = np.array([f.generator == generator for f in functions.held_out])
        return _scored(fit(FORMS["standard"], training.where(kept)), tested.where(own))

    lengths = tested.terms["length"]
    return {
        "held_out": _scored(model, tested),
        "size_alone": _scored(fit(_BASELINE, by_size), by_size),
        "repeat_runs": score(np.log(again), None, tested.where(np.arange(len(sizes)) < repeated)),
        "unseen_generator": _scored(model, _sample(bench, functions.unseen)),
        "unfitted_lengths": _scored(model, _sample(bench, functions.beyond)),
        "by_length": {
            f"{n:g}": _scored(model, tested.where(lengths == n)) for n in np.unique(lengths)
        },
        "generator_left_out": {
            g: without(g) for g in sorted({f.generator for f in functions.held_out})
        },
    }


def refit(folder: Path, size: int = corpus.FUNCTIONS, jobs: int | None = None) -> dict[str, Any]:
    """The model's document. Runs are stored in `folder`, so a stopped refit carries on."""
    bench, functions = Bench(folder, jobs), corpus.corpus(size)
    training, repeated = _sample(bench, functions.training), math.ceil(size * _REPEATED)
    model = fit(FORMS["standard"], training)
    return {
        "format": FORMAT_VERSION,
        "models": {"standard": model.weights},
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
            "fitted_functions": {"standard": len(training.medians)},
        },
        "evaluation": {"standard": _test_standard(bench, model, training, functions, repeated)},
    }


_MAKERS: dict[str, Callable[[Path], dict[str, Any]]] = {
    SEQUENTIAL.file: refit_sequential,
    SINGLE_STEP.file: refit_times,
    MODEL_FILE: refit,
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= _MAKERS.keys():
        sys.exit(f"Name any of {', '.join(_MAKERS)}, or none to remake them all.")
    for _name in sys.argv[1:] or _MAKERS:
        _path = Path(__file__).with_name(_name)
        _text = json.dumps(_MAKERS[_name](Path("xcslab-out", "refit")), indent=1, allow_nan=False)
        write_file(_path, _text + "\n")
        print(f"Wrote {_path}.")
