"""`make refit`: simulate, fit and test the models, and write their files."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import track

from tools.bound_ratios import calibrate, ratios
from tools.fitting import Sample, calibrated, scored, widened
from tools.measuring import Bench
from tools.plans import PLANS, Case, Plan
from xcs_sim.prediction import model
from xcs_sim.runs.running import BEHAVIOUR_VERSION
from xcs_theory.atomic import write_file

RUNS = 5
MODELS = Path(model.__file__).with_name(model.MODELS_FILE)
RECORD = Path(__file__).with_name("record.json")
BOUNDS = "bound_ratios"
# A problem that is advised more rules costs too much to fit on.
_MOST_RULES = 15_000


def training_cases(plan: Plan, tests: Sequence[Case]) -> list[Case]:
    tested = {case.likeness for case in tests}
    return [
        case
        for case in track(plan.training(), "Analysing", transient=True)
        if case.parameters.population_size <= _MOST_RULES and case.likeness not in tested
    ]


def measured(
    bench: Bench, cases: Sequence[Case], goal: str, horizon: int, window: int
) -> tuple[list[str], Sample]:
    """The groups and the medians of the cases that the model covers."""
    covered = {case: terms for case in cases if (terms := case.terms(goal))}
    medians = bench.medians([(c.problem, c.parameters) for c in covered], goal, RUNS, horizon)
    rows, lag = list(covered.values()), model.lag_of(window)
    columns = {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}
    sample = Sample(columns, np.array(medians) - lag, horizon - lag, window, RUNS)
    return [case.group for case in covered], sample


def refit(bench: Bench, goal: str, plan: Plan) -> tuple[dict[str, Any], dict[str, Any]]:
    """A model's entries in models.json and in record.json."""
    tests = list(plan.tests())
    groups, sample = measured(bench, training_cases(plan, tests), goal, plan.horizon, plan.window)
    fitted, left_out = calibrated(plan.form, sample, groups, plan.least_widening)
    lists, tested = measured(bench, tests, goal, plan.longest, plan.window)
    fitted = widened(fitted, tested.where(np.equal(lists, plan.covered)))
    fitted = replace(fitted, horizon=plan.longest, most_risk=plan.most_risk)
    scores = {
        name: scored(fitted, tested.where(np.equal(lists, name))) for name in sorted({*lists})
    }
    return asdict(fitted), {
        "date": date.today().isoformat(),
        "behaviour_version": BEHAVIOUR_VERSION,
        "versions": {name: version(name) for name in ("xcslab", "numpy", "scipy")},
        "fitted_problems": len(groups),
        "scores": {"generator_left_out": left_out, **scores},
    }


def main(names: Sequence[str], bench: Bench) -> None:
    shipped, record = (json.loads(path.read_bytes()) for path in (MODELS, RECORD))
    for name in names:
        if name == BOUNDS:
            record[name] = calibrate(bench)
            shipped[name] = {bound: ratios(cases) for bound, cases in record[name].items()}
        else:
            shipped["models"][name], record[name] = refit(bench, name.split()[1], PLANS[name])
        for path, document in ((MODELS, shipped), (RECORD, record)):
            write_file(path, json.dumps(document, indent=1, allow_nan=False) + "\n")
        print(f"Refitted {name}.")


if __name__ == "__main__":
    _NAMES = [*PLANS, BOUNDS]
    if not set(sys.argv[1:]) <= set(_NAMES):
        sys.exit(f"Name any of {', '.join(map(repr, _NAMES))}, or none to remake them all.")
    main(sys.argv[1:] or _NAMES, Bench(Path("xcslab-out", "refit"), None))
