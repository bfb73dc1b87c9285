"""A behaviour version names what each seed gives, and the compiled cache never changes that.

The cases are made from the parameters' declarations, so a new learner, operator or kind of noise
fails here until it has a recorded run. `python -m tests.sim.test_behaviour` records the missing
ones, and changes no other. If a change is meant to alter a run, raise BEHAVIOUR_VERSION first.
"""

import json
import os
import shutil
import subprocess
import sys
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xcs_sim
from tests.sim import operators
from xcs_sim import Parameters, Simulation, run
from xcs_sim.kernel.build import CHOICES
from xcs_sim.layout.environment import states_of
from xcs_sim.learners import LEARNERS
from xcs_sim.learners.parameters import choices
from xcs_sim.learners.plugin import SLOTS
from xcs_sim.runs import running
from xcs_theory import Problem, Table, decision_process, load_problem
from xcs_theory.problems.noise import KINDS as NOISES

RECORDED = Path(__file__).parent / "stored/behaviour.json"
EXAMPLES = Path(__file__).parents[2] / "examples"

PRESET_TRIALS = {"mux:11": 2500, "mux:70": 800, "decoder:3": 1000, "woods1": 120, "woods2": 60}
PRESETS = ("standard", "kovacs2001", "lanzi2007", "xcslib")
COMBINATIONS = {
    "plain": "",
    "tournament": "selection=tournament mutation=free as_subsumption=true deletion=t2 "
    "update_order=prediction-first population_size=300",
    "gradient": "gradient=true specify=true nu=2.5 averaging=false deletion=t1 max_steps=7 "
    "action_mutation=off ga_subsumption=off population_size=150",
}
PLUG_INS = {
    "accuracy": operators.exponential,
    "prediction_rate": f"{EXAMPLES}/gradient.py:gradient",
    "subsumer": operators.accurate,
    "deletion": operators.t3,
    "selection": operators.roulette,
    "crossover": operators.two_point,
    "mutation": operators.niche,
    "exploration": operators.anything,
}
HOOKS = {"covering": operators.cover, "after_update": operators.editor}
# A small population and a busy GA, so that every operator acts within a short run.
BUSY = {"population_size": 120, "theta_ga": 5, "theta_sub": 5, "mu": 0.1}
# What a choice needs in order to make a difference.
NEEDS = {"error_scale": {"epsilon_0": 0.3}, "strict_subsumption": {"ga_subsumption": "niche"}}


def fruit(rows):
    """Nominal data with missing values, repeated rows, and rows whose classes conflict."""
    colours, sizes = ("red", "green", "blue", None, "red"), ("small", "large", None)
    table = [(colours[k % 5], sizes[k % 3], "abcd"[k // 2 % 4]) for k in rows]
    classes = ["keep" if (k % 5 in (0, 4)) != (k % 23 == 0) else "sell" for k in rows]
    return pd.DataFrame(table, columns=["colour", "size", "farm"]).assign(fate=classes)


def wide_table():
    """Its conditions take two words, and its attributes have from 1 to 62 values."""
    levels = [3, 1, 5, 2, 62] * 6
    inputs = np.arange(20)[:, None] * np.arange(1, 31) // 3 % levels
    payoffs = [[1000 * (row % 3 == action) for action in range(3)] for row in range(20)]
    names = [(f"a{i}", range(level)) for i, level in enumerate(levels)]
    return Problem("wide", Table.of(inputs, payoffs, weights=range(1, 21), attributes=names))


def harvest(rows):
    """Real numbers in their own units, some missing, beside a nominal attribute."""
    weights = [None if k % 7 == 0 else 80.5 + k * 37 % 61 for k in rows]
    table = {"weight": weights, "sugar": [k * 13 % 29 / 7 - 2 for k in rows]}
    table = pd.DataFrame(table | {"farm": ["abc"[k % 3] for k in rows]})
    return table.assign(fate=np.where((table.weight > 100) == (table.sugar > 0), "keep", "sell"))


def gamble():
    """A process with chance moves, rewards on the way, unequal starts and nominal inputs."""
    chances = np.zeros((4, 2, 4))
    for state in range(3):
        chances[state, 0, state + 1] = 1
        chances[state, 1, [0, 3]] = 0.7, 0.3
    return decision_process(
        chances,
        [[0, 100], [50, 0], [1000, 200], [0, 0]],
        inputs=[[0, 0], [1, 1], [2, 0], [2, 1]],
        starts=[3, 2, 1, 0],
        ends=[3],
        attributes=[("room", "abc"), ("lamp", "01")],
    )


@cache
def problems():
    sparse = [[int(bit) for bit in f"{k:05b}"] for k in range(0, 32, 3)]
    return {
        "bits": load_problem("mux:6"),
        "many actions": load_problem("decoder:3"),
        "graded payoffs": load_problem("kk:fig5"),
        "long": load_problem("mux:20"),
        **{f"{kind} noise": load_problem("mux:6", noise=f"{kind}:0.1") for kind in NOISES},
        **{f"long, {kind} noise": load_problem("mux:20", noise=f"{kind}:0.1") for kind in NOISES},
        "imbalance": load_problem("mux:6", imbalance=5),
        "long, imbalance": load_problem("mux:20", imbalance=5),
        "don't cares": Problem("sparse", Table.of(sparse, [[r[1], 1 - r[1]] for r in sparse])),
        "nominal": load_problem(fruit(range(150)), class_="fate"),
        "wide nominal": wide_table(),
        "real": load_problem("real-mux:6"),
        "real, imbalance and noise": load_problem(
            "checkerboard:2,3", imbalance=5, noise="flip:0.1"
        ),
        "oblique": load_problem("diagonal:3"),
        "mixed": load_problem(harvest(range(60)), class_="fate"),
        "maze": load_problem("woods1"),
        "aliased maze": load_problem("woods101"),
        "slip": load_problem("woods1", slip=0.2),
        "noisy maze": load_problem("woods1", noise="gaussian:50"),
        "corridor": load_problem("corridor:6"),
        "lanes": load_problem("lanes:6,4,2,1,0.1"),
        "decision process": gamble(),
    }


def summary(end, *more):
    names = [n for n in end.classifiers.dtype.names if end.classifiers.dtype[n].kind == "f"]
    sums = [end.classifiers[name].sum() for name in names]
    sums += [np.nansum(end.curves[:, :7]), end.regret or 0, end.percent_established or 0, *more]
    # Rounded, since another system's exp and log may differ in their last place.
    return f"{end.solved_at} {end.mastered_at} " + " ".join(f"{value:.9g}" for value in sums)


def preset_run(problem, preset, combination):
    settings = dict(pair.split("=") for pair in COMBINATIONS[combination].split())
    against = None if problem == "mux:70" else "optimal"
    simulation = Simulation(problem, preset, settings, seed=3, against=against)
    return summary(simulation.step(PRESET_TRIALS[problem]).step(100, condense=True).result())


def short_run(kind, settings, **options):
    problem = problems()[kind]
    options |= {"trials": 150 if problem.transitions else 1200, "keep_population": True}
    options |= {"against": None} if kind in ("wide nominal", "mixed") else {}
    (end,) = run(problem, "standard", BUSY | settings, runs=1, seed=3, jobs=1, **options).runs
    by_class = end.class_performance if problem.noisy or problem.weighted else None
    return summary(end, end.test_accuracy or 0, *(by_class or ()))


def taken_by(learner):
    return Parameters(learner=learner).model_dump()


def variations(learner):
    """Each parameter that takes a word or a truth value, with all its values."""
    words = {
        name: (False, True) if isinstance(default, bool) else choices(name)
        for name, default in taken_by(learner).items()
    }
    return {name: values for name, values in words.items() if values and name != "learner"}


def learner_cases(learner):
    base = {"learner": learner}
    kinds = [k for k, p in problems().items() if LEARNERS[learner].sequential or not p.transitions]
    cases = {kind: partial(short_run, kind, base) for kind in kinds}
    cases["folds"] = partial(short_run, "nominal", base, folds=3)
    cases["test set"] = partial(short_run, "nominal", base, test=fruit(range(140, 200)))
    cases["mixed, folds"] = partial(short_run, "mixed", base, folds=3)
    cases["mixed, test set"] = partial(short_run, "mixed", base, test=harvest(range(50, 90)))
    cases["until"] = partial(short_run, "bits", base, until="mastered")
    cases["condensation"] = partial(short_run, "bits", base | {"condensation_trials": 300})
    for kind in (k for k in ("many actions", "nominal", "maze", "mixed") if k in kinds):
        for name, values in variations(learner).items():
            for value in values if name != "intervals" or kind == "mixed" else ():
                settings = base | NEEDS.get(name, {}) | {name: value}
                cases[f"{kind}, {name}={value}"] = partial(short_run, kind, settings)
    own = {slot: PLUG_INS[slot] for slot in SLOTS.keys() - HOOKS if slot in taken_by(learner)}
    for kind in (k for k in ("nominal", "maze") if k in kinds):
        cases[f"{kind}, plug-ins"] = partial(short_run, kind, base | own)
        hooks = HOOKS | {"contrary": 0, "task": 3}
        cases[f"{kind}, hooks"] = partial(short_run, kind, base | hooks)
    return cases


def cases_of(group):
    if group in LEARNERS:
        return learner_cases(group)
    return {
        f"{preset}, {combination}": partial(preset_run, group, preset, combination)
        for preset, combination in product(PRESETS, COMBINATIONS)
    }


GROUPS = (*PRESET_TRIALS, *choices("learner"))


def recorded(group):
    return json.loads(RECORDED.read_text())[running.ENGINE].get(group, {})


@pytest.mark.parametrize("group", GROUPS)
def test_a_seed_gives_what_this_version_recorded(group):
    assert {name: make() for name, make in cases_of(group).items()} == recorded(group)


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_choice_of_an_operator_makes_a_difference_to_some_recorded_run(learner):
    runs = recorded(learner)
    for name, values in variations(learner).items():
        outcomes = {
            tuple(end for case, end in runs.items() if case.endswith(f", {name}={value}"))
            for value in values
        }
        assert len(outcomes) == len(values), name


def test_each_way_of_drawing_inputs_has_a_recorded_run():
    drawn = {states_of(problem)["kind"] for problem in problems().values()}
    assert drawn == set(range(len(CHOICES["kind"])))


def test_an_edit_or_a_damaged_cache_compiles_again_and_keeps_the_engine(tmp_path):
    source = Path(xcs_sim.__file__).parent
    shutil.copytree(source, tmp_path / "xcs_sim", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "small.py").write_text("def double(x):\n    return 2 * x\n")
    program = (
        "from xcs_sim.kernel.runtime.caching import Entry; "
        "from xcs_sim.runs.running import ENGINE; "
        "from small import double; print(ENGINE, Entry(double, 'double', slow=True)(21))"
    )

    def compiles():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True
        )
        assert done.stdout.decode().split() == [running.ENGINE, "42"], done.stderr
        return b"Compiling" in done.stderr

    assert compiles() and not compiles()
    for pattern in ("*.nbi", "*.nbc"):
        (file,) = (tmp_path / "cache").rglob(pattern)
        file.write_bytes(file.read_bytes()[:100])
        assert compiles()
    with (tmp_path / "xcs_sim/kernel/operators/updates.py").open("a") as file:
        file.write("# A comment.\n")
    assert compiles()


if __name__ == "__main__":
    versions = json.loads(RECORDED.read_text())
    for group in GROUPS:
        runs = versions.setdefault(running.ENGINE, {}).setdefault(group, {})
        runs |= {name: make() for name, make in cases_of(group).items() if name not in runs}
    RECORDED.write_text(json.dumps(versions, indent=1) + "\n")
