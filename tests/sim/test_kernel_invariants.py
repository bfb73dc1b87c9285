"""Whatever the settings, the population's size, indexes and running sums stay true."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xcs_sim.experiments.simulation import Simulation
from xcs_sim.learners.parameters import choices
from xcs_sim.learners.ucs import UcsParameters
from xcs_sim.learners.xcs import XcsParameters
from xcs_theory import Problem, Table, load_problem

SWITCHES = {
    name: st.booleans() if field.annotation is bool else st.sampled_from(choices(name))
    for name, field in XcsParameters.model_fields.items()
    if name != "learner" and (field.annotation is bool or choices(name))
}
SETTINGS = st.fixed_dictionaries(
    {
        **SWITCHES,
        "population_size": st.sampled_from([16, 17, 63, 254, 700]),
        "theta_ga": st.sampled_from([0, 5, 25]),
        "theta_sub": st.sampled_from([0, 20]),
        **{
            name: st.sampled_from([0, 0.1, 0.5, 1]) for name in ("p_wildcard", "mu", "chi", "delta")
        },
        **{name: st.sampled_from([0.01, 0.2, 1]) for name in ("beta", "tau")},
    }
)
LEVELS = [3, 1, 5, 2, 62] * 6
NOMINAL = Problem(
    "nominal",
    Table.of(
        np.random.default_rng(0).integers(LEVELS, size=(20, 30)),
        [[1000 * (row % 2), 1000 - 1000 * (row % 2)] for row in range(20)],
        weights=range(1, 21),
        attributes=[(f"a{i}", range(level)) for i, level in enumerate(LEVELS)],
    ),
)
PROBLEMS = [
    NOMINAL.with_noise("flip:0.1"),
    load_problem("mux:20").with_imbalance(5).with_noise("gaussian:9"),
]
PROBLEMS += [
    "bits:01",
    "mux:6",
    "decoder:3",
    "constant:64",
    "mux:70",
    "mux:135",
    "woods1",
    "woods2",
]


def members(bitset):
    return set(np.flatnonzero(np.unpackbits(bitset.view(np.uint8), bitorder="little")).tolist())


def chain(first, following):
    while first != -1:
        yield int(first)
        first = following[first]


def assert_sound(pop):
    rules, status, limits = pop.rules[:-2], pop.status, pop.settings
    slots = np.flatnonzero(rules["numerosity"])
    live = rules[slots]
    table = pop.conditions
    conditions = table.read(np.arange(len(rules))).astype(str).tolist()
    # The index for matching knows only bits.
    care, value = (
        np.unpackbits(words.view(np.uint8), axis=1, count=table.starts[-1], bitorder="little")
        for words in (table.care, table.value)
    )
    bits = {slot: "".join(np.where(care[slot], value[slot].astype(str), "#")) for slot in slots}
    copies = live["numerosity"]
    assert (copies > 0).all() and not (table.value & ~table.care).any()
    assert copies.sum() == status.micro_count <= limits.population_size
    assert len({(conditions[s], rules["action"][s]) for s in slots}) == len(slots)
    assert len(slots) == status.macro_count and slots.max() < 64 * status.used_words
    assert all(np.isfinite(live[name]).all() for name in ("prediction", "error", "fitness"))

    orders = [limits.length - conditions[slot].count("#") for slot in slots]
    assert status.order_sum == np.dot(orders, copies)
    assert status.fitness_sum == pytest.approx(live["fitness"].sum(), abs=1e-9)
    assert status.error_sum == pytest.approx(np.dot(live["error"], copies), abs=1e-5)

    assert members(pop.slots_by_action[-1]) == set(slots)
    for action in range(limits.actions):
        assert members(pop.slots_by_action[action]) == set(slots[live["action"] == action])
    for row, bitset in enumerate(table.rejects):
        at, seen = row // 16 * 4, f"{row % 16:04b}"[::-1]
        fours = ((slot, bits[slot][at : at + 4]) for slot in slots)
        rejecting = {
            s
            for s, four in fours
            if any(a not in b + "#" for a, b in zip(four, seen, strict=False))
        }
        assert members(bitset) & set(slots) == rejecting
    following = pop.slot_info["next_in_bucket"]
    hashed = [slot for first in pop.buckets.tolist() for slot in chain(first, following)]
    assert sorted(hashed) == slots.tolist()

    # What deletion's rejection sampling rests on.
    owners = Counter(pop.micros["slot"][: status.micros_used].tolist())
    assert [owners[slot] for slot in slots] == copies.tolist()
    assert owners.total() - owners[-1] == status.micro_count
    assert live["set_size"].max() <= status.set_size_bound
    suspects = pop.low_fitness_slots[: status.low_fitness_count].tolist()
    unfit = live["fitness"] < status.low_fitness_limit * copies
    assert len(set(suspects)) == len(suspects)
    assert set(slots[unfit & (live["experience"] > limits.deletion_delay)]) <= set(suspects)


@settings(max_examples=120)
@given(st.sampled_from(PROBLEMS), SETTINGS, st.integers(0, 9))
def test_the_population_stays_sound(problem, chosen, seed):
    if seed < 3 and "woods" not in str(problem):
        chosen = {name: chosen[name] for name in chosen.keys() & UcsParameters.model_fields}
        chosen |= {"learner": "ucs", "fitness_sharing": seed == 0}
    against = "optimal" if problem in ("mux:6", "woods1") else None
    simulation = Simulation(problem, settings=chosen, seed=seed, against=against)
    for trials, condense in ((1, False), (400, False), (300, True)):
        simulation.step(-(-trials // (10 if "woods" in str(problem) else 1)), condense=condense)
        assert_sound(simulation._run.pop)


def test_no_index_is_out_of_bounds_on_a_generic_cpu_and_the_results_are_the_same():
    """One slow compilation serves both. It is in memory, as for a user with no writable cache."""
    program = (
        "from tests.sim.test_kernel_invariants import *; "
        "test_the_population_stays_sound(); print(fingerprint())"
    )
    environment = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator",
    }
    done = subprocess.run(
        [sys.executable, "-c", "import tests.conftest; " + program],
        cwd=Path(__file__).parents[2],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "no cache folder is writable" in done.stderr
    assert done.stdout.strip() == fingerprint()


def fingerprint():
    ends = [
        Simulation(problem, preset, {"selection": selection}).step(trials).result()
        for problem, trials in (("mux:11", 4000), ("mux:70", 2000), ("woods1", 200))
        for preset, selection in (("kovacs2001", "roulette"), ("xcslib", "tournament"))
    ]
    return repr([(end, end.classifiers.tolist(), end.curves.tolist()) for end in ends])
