"""Interval conditions in the kernel, held to the plain twin and to the theory's boxes."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.oracles.intervals import UCSR, XCSR, RealMultiplexer, Rows
from tests.sim.twins import NO_GA
from xcs_sim import Simulation, run
from xcs_sim.learners.parameters import choices, parameters_for
from xcs_theory import Problem, Table, load_problem
from xcs_theory.errors import InputError

# In standard errors. A right kernel passes all of this file with a chance above 99%.
LIMIT = 4.5
ENCODINGS = choices("intervals")
TWINS = {"xcs": XCSR, "ucs": UCSR}
# Two ordered attributes, the second with missing numbers, and a nominal one. In counting order.
SHARES = [(0.0, 0.5, "0"), (0.25, 1.0, "1"), (0.5, 0.0, "2"), (0.75, "?", "1"), (1.0, 0.25, "1")]
LEAST, WIDTH = np.array([-8.0, 100.0, 0.0]), np.array([16.0, 0.5, 1.0])
PAYOFFS = [(1000, 0), (0, 1000), (1000, 0), (0, 1000), (0, 1000)]
MIXED = Problem(
    "mixed",
    Table.of(
        LEAST + WIDTH * [[np.nan if x == "?" else float(x) for x in row] for row in SHARES],
        PAYOFFS,
        attributes=[("depth", ()), ("density", ()), ("rock", "012")],
    ),
)


def stream(seeds):
    draw = np.random.Generator(np.random.SFC64(seeds)).random
    draw()  # the kernel's first gap between mutations
    return draw


def twin(problem, settings, own, inputs):
    parameters = parameters_for(problem, settings=settings)
    rows = dict(zip(SHARES, PAYOFFS, strict=True))
    world = Rows(rows, inputs) if problem is MIXED else RealMultiplexer(2, inputs)
    return TWINS[parameters.learner](world, parameters, own)


def kernel_bounds(problem, conditions):
    """(rules, length, 2) as shares of the ranges. # is (-1, 3), and ? is (3, 3)."""
    boxes = problem.space.boxes(np.array(conditions, str).tolist())
    least, width = (LEAST[:, None], WIDTH[:, None]) if problem is MIXED else (0, 1)
    nominal = np.array(problem.space.levels)[:, None] > 0
    shares = np.where(nominal, boxes, (boxes.clip(least, least + width) - least) / width)
    is_open = (boxes == (-np.inf, np.inf)).all(axis=-1, keepdims=True)
    return np.where(is_open, (-1, 3), np.where(boxes == np.inf, 3, shares))


def twin_bounds(population):
    def bounds(part):
        return (
            part if isinstance(part, tuple) else {"#": (-1, 3), "?": (3, 3)}.get(part, [part] * 2)
        )

    return np.array([list(map(bounds, cl.condition.parts)) for cl in population], float)


@pytest.mark.parametrize("problem", [MIXED, load_problem("real-mux:6")], ids=["mixed", "mux"])
@pytest.mark.parametrize("intervals", ENCODINGS)
@pytest.mark.parametrize("settings", [{}, {"gradient": True}, {"learner": "ucs"}], ids=str)
def test_without_the_ga_the_kernel_and_the_twin_make_the_same_run(problem, intervals, settings):
    settings = settings | NO_GA | {"intervals": intervals, "spread": 0.7, "p_wildcard": 0.2}
    seeds = np.random.SeedSequence((0, 0))
    own, inputs = stream(seeds), stream(seeds.spawn(2)[0])
    plain = twin(problem, settings, own, inputs)
    ours = Simulation(problem, "standard", settings, against=None).step(150).population()
    for _ in range(150):
        plain.trial()

    def table(bounds, *columns):
        rows = np.column_stack([bounds.reshape(len(bounds), -1), *columns])
        return rows[np.lexsort(rows.round(6).T)]

    names = ("action", "experience", "fitness", "set_size")
    theirs = ([getattr(cl, name) for cl in plain.population] for name in names)
    np.testing.assert_allclose(
        table(kernel_bounds(problem, ours.condition), *(ours[name] for name in names)),
        table(twin_bounds(plain.population), *theirs),
        atol=1e-9,
    )


CROSSING, MUTATING = {"chi": 1, "mu": 0}, {"chi": 0, "mu": 0.7, "mutation_step": 0.5}
# The settings under test, the row that the GA runs on, and a change that must show.
BREEDING = {
    "ordered": (CROSSING, 1, {"intervals": "centre-spread"}),
    "unordered": (CROSSING | {"intervals": "unordered"}, 1, {"intervals": "ordered"}),
    "centre-spread": (CROSSING | {"intervals": "centre-spread"}, 1, {"intervals": "ordered"}),
    "one-point": (CROSSING | {"crossover": "one-point"}, 1, {"crossover": "two-point"}),
    "two-point": (CROSSING | {"crossover": "two-point"}, 1, {"crossover": "one-point"}),
    "symbols": (CROSSING, 3, {"chi": 0.5}),
    "niche mutation": (MUTATING, 1, {"mutation": "free"}),
    "free mutation": (MUTATING | {"mutation": "free"}, 1, {"mutation_step": 0.25}),
    "moving centres": (MUTATING | {"intervals": "centre-spread"}, 1, {"intervals": "ordered"}),
    "missing input": (MUTATING, 3, {"mutation": "free"}),
}
# For each of those rows, two parents as text and as the twin's bounds.
PARENTS = {
    1: {
        "[-6,0] [100.375,inf) 1": [(0.125, 0.5), (0.75, 1), "1"],
        "[-5,4] (-inf,inf) #": [(0.1875, 0.75), (0, 1), "#"],
    },
    3: {"[2,6] ? 1": [(0.625, 0.875), "?", "1"], "# # #": [(0, 1), "#", "#"]},
}
BIRTHS, COPIES = 3000, 200_000


def bred_by_the_kernel(settings, row):
    """The parents are so numerous and fit that their offspring are hardly ever chosen."""
    weights = np.where(np.arange(5) == row, 1, 1e-12)
    table = Table.of(
        MIXED.table.inputs, [[1]] * 5, weights=weights, attributes=MIXED.table.attributes
    )
    rules = [
        {"condition": c, "action": 0, "prediction": 1, "numerosity": COPIES} for c in PARENTS[row]
    ]
    fixed = {"beta": 1e-200, "theta_ga": 0, "ga_subsumption": "off", "population_size": 3 * COPIES}
    simulation = Simulation(
        Problem("one", table), "standard", settings | fixed, population=rules, against=None
    )
    if settings.get("intervals") == "unordered":
        genes = simulation._run.pop.conditions.genes
        genes[0, :2] = genes[0, 1::-1].copy()
    ends = simulation.step(BIRTHS // 2).population()
    return kernel_bounds(MIXED, ends.condition).repeat(ends.numerosity % COPIES, axis=0)


def bred_by_the_twin(settings, row):
    draw = random.Random(1).random
    plain, children = twin(MIXED, settings, draw, draw), []
    genes = [list(parent) for parent in PARENTS[row].values()]
    if plain.p.intervals == "centre-spread":
        genes = [
            [g if isinstance(g, str) else (sum(g) / 2, (g[1] - g[0]) / 2) for g in p] for p in genes
        ]
    if plain.p.intervals == "unordered":
        genes[0][0] = genes[0][0][::-1]
    for _ in range(BIRTHS // 2):
        pair = [plain.condition(genes[plain.below(2)]) for _ in range(2)]
        pair = plain.crossed(*pair) if draw() < plain.p.chi else pair
        children += [plain.rule(plain.mutated(child, SHARES[row]), 0) for child in pair]
    return twin_bounds(children)


def frequencies_apart(one, other):
    """In standard errors, over each rounded condition and each attribute's rounded interval."""
    counts = [
        Counter(
            key
            for box in (32 * each).round().tolist()
            for key in (str(box), *enumerate(map(str, box)))
        )
        for each in (one, other)
    ]
    return max(
        abs(counts[0][k] - counts[1][k]) / n**0.5 for k, n in (counts[0] + counts[1]).items()
    )


@pytest.mark.parametrize("case", BREEDING)
def test_offspring_are_distributed_as_the_twins(case):
    settings, row, change = BREEDING[case]
    theirs = bred_by_the_twin(settings, row)
    assert frequencies_apart(bred_by_the_kernel(settings, row), theirs) < LIMIT
    assert frequencies_apart(bred_by_the_kernel(settings | change, row), theirs) > LIMIT


BUSY = {"theta_ga": 0, "mu": 0.5, "mutation_step": 0.5, "theta_sub": 0, "p_wildcard": 0.2}
REPEATS, TRIALS = 100, 12
GA_CASES = {
    "set subsumption": ({"as_subsumption": True}, {"as_subsumption": False}),
    "ucs": ({"learner": "ucs"}, {"ga_subsumption": "off"}),
}


def traits(bounds, numerosities):
    """Of one population: its size, and each attribute's share of # and ?, and mean interval."""
    is_open, is_missing = bounds[..., 0] == -1, bounds[..., 0] == 3
    low, high = np.where(is_open | is_missing, 0, bounds.transpose(2, 0, 1))
    each = np.hstack([is_open, is_missing, low, high - low, (high - low) ** 2])
    return [len(bounds), *np.average(each, axis=0, weights=numerosities)]


def kernel_traits(settings):
    options = {"runs": REPEATS, "trials": TRIALS, "keep_population": True, "against": None}
    ends = [end.classifiers for end in run(MIXED, "standard", settings, jobs=1, **options).runs]
    return np.array([traits(kernel_bounds(MIXED, e["condition"]), e["numerosity"]) for e in ends])


def standard_errors_apart(one, other):
    error = np.sqrt((one.var(axis=0) + other.var(axis=0)) / REPEATS)
    return (abs(one.mean(axis=0) - other.mean(axis=0)) / (error + 1e-9)).max()


@pytest.mark.parametrize("case", GA_CASES)
def test_the_ga_makes_the_populations_that_the_twin_makes(case):
    settings, change = GA_CASES[case]
    draw, theirs = random.Random(1).random, []
    for _ in range(REPEATS):
        plain = twin(MIXED, BUSY | settings, draw, draw)
        for _ in range(TRIALS):
            plain.trial()
        copies = [cl.numerosity for cl in plain.population]
        theirs.append(traits(twin_bounds(plain.population), copies))
    assert standard_errors_apart(kernel_traits(BUSY | settings), np.array(theirs)) < LIMIT
    assert standard_errors_apart(kernel_traits(BUSY | settings | change), np.array(theirs)) > LIMIT


AWKWARD = {
    "neighbours": [0.0, 0.1, np.nextafter(0.1, 1), np.nextafter(0.1, 0), 1.0, np.nan],
    "outlier": [-1.0, 1e-20, 2e-20, 3e-20, 1e12],
    "huge": [-1e300, 0.0, 1e299, 1e300, np.nan],
    "tiny": [0.0, 5e-324, 1e-323],
    "constant": [4.0, np.nan],
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("intervals", ENCODINGS)
def test_a_rule_matches_exactly_the_inputs_that_its_text_names(name, intervals):
    """UCS counts a rule's matches in its experience, and its right answers in its accuracy."""
    values = AWKWARD[name]
    numbers = [float(value) for value in values if not np.isnan(value)]
    words = ["#", *(["?"] if len(numbers) < len(values) else [])]
    words += [f"[{low!r},{high!r}]" for low, high in product(numbers, numbers) if low <= high]
    settings = {"learner": "ucs", "intervals": intervals, "population_size": 5000, **NO_GA}
    for value in values:
        payoffs = [[1, 0] if x is value else [0, 1] for x in values]
        problem = Problem("x", Table.of([[x] for x in values], payoffs, attributes=[("x", ())]))
        rules = [{"condition": word, "action": 0} for word in words]
        simulation = Simulation(problem, "standard", settings, population=rules, against=None)
        ours = simulation.step(300).population().query("action == 0")
        matches = problem.space.matcher(ours.condition.tolist())(np.array([[value]]))[0]
        assert ((ours.accuracy > 0) & (ours.experience > 0)).tolist() == matches.tolist()


@pytest.mark.parametrize("intervals", ENCODINGS)
def test_a_saved_run_goes_on_exactly(intervals, tmp_path):
    settings = {"intervals": intervals, "population_size": 150, "theta_ga": 2, "mu": 0.2}
    for problem in (MIXED, load_problem("real-mux:6", imbalance=3)):
        first = Simulation(problem, "standard", settings, against=None).step(600)
        first.save(tmp_path / "run.npz")
        second = Simulation.restore(tmp_path / "run.npz")
        pd.testing.assert_frame_equal(first.step(600).population(), second.step(600).population())


def test_units_make_no_difference():
    """Scaling by a power of two rounds nothing."""
    inputs = np.random.default_rng(0).random((40, 3))
    ends = [
        run(
            load_problem((inputs * units, inputs[:, 0] > inputs[:, 1])),
            runs=1,
            trials=3000,
            against=None,
        ).runs[0]
        for units in (1, np.array([2**30, 2**-30, 8]))
    ]
    assert ends[0] == ends[1] and ends[0].performance > 0.9


def test_test_rows_change_no_rule_and_are_matched_beyond_the_range():
    x = np.linspace(0, 1, 30)[:, None]
    problem, options = load_problem((x, x[:, 0] > 0.5)), {"keep_population": True, "against": None}
    far = (np.array([[-1e6], [1e6]]), np.array([False, True]))
    (plain,), (tested,) = (
        run(problem, runs=1, trials=2000, **options, **test).runs for test in ({}, {"test": far})
    )
    assert plain.classifiers.tolist() == tested.classifiers.tolist()
    assert tested.test_accuracy == 1


def test_each_fold_is_scaled_by_its_own_training_rows():
    """Were the outlier in the range, covering would reach over all the other rows."""
    x = np.append(np.linspace(0, 1, 11), 1e9)[:, None]
    problem = load_problem((x, x[:, 0] > 0.5))
    holdout = run(problem, runs=1, trials=1, folds=2, against=None).experiment.holdout
    widths = sorted(training.inputs.ranges[0, 1] for training, _ in holdout.splits(0, 0))
    assert widths[0] <= 1 and widths[1] == 1e9


@pytest.mark.parametrize("learner", TWINS)
def test_the_real_multiplexer_is_learnt(learner):
    results = run("real-mux:6", settings={"learner": learner}, runs=3, trials=40_000, against=None)
    assert results.values("performance").min() > 0.95


def test_imbalance_decides_how_often_each_class_is_drawn():
    """A rule that matches everything is right as often as its class is drawn."""
    rules = [{"condition": "# #", "action": action} for action in (0, 1)]
    problem = load_problem("checkerboard:2,3", imbalance=4)
    simulation = Simulation(
        problem, settings={"learner": "ucs", **NO_GA}, population=rules, against=None
    )
    shares = sorted(simulation.step(20_000).population().accuracy)
    assert shares == pytest.approx([0.2, 0.8], abs=0.012)


def stretch(condition, situation, rng, settings):
    condition[0], condition[1] = situation[0] - 0.125, situation[0] + 2
    condition[2], condition[3] = -np.inf, np.inf
    condition[4] = condition[5] = situation[2] + settings.fault


def test_a_plug_in_sees_two_shares_of_the_range_for_each_attribute():
    """Each offspring reaches from 2 below its input's depth to the end, and names its rock."""
    settings = {"mutation": stretch, "theta_ga": 0, "ga_subsumption": "off", "p_wildcard": 1}
    simulation = Simulation(MIXED, "standard", settings | {"fault": 0}, against=None)
    wanted = {"# # #", "# # 0", "[-6,inf) # 1", "[-2,inf) # 2", "[2,inf) # 1", "[6,inf) # 1"}
    assert set(simulation.step(60).population().condition) == wanted
    with pytest.raises(InputError, match="stretch left a bad symbol"):
        Simulation(MIXED, "standard", settings | {"fault": 0.5}, against=None).step(60)


def test_the_store_and_dask_give_the_same_runs(tmp_path):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    options = {"runs": 2, "trials": 500, "keep_population": True, "against": None}
    with LocalCluster(n_workers=1, processes=False, **local) as cluster:
        for problem, held_out in ((MIXED, {"folds": 2}), ("checkerboard:2,3", {})):
            here = run(problem, **options, **held_out).runs
            far = run(
                problem, scheduler=cluster.scheduler_address, out=tmp_path, **options, **held_out
            ).runs
            stored = run(problem, out=tmp_path, **options, **held_out).runs
            assert here == far == stored and far[1].cpu_seconds == stored[1].cpu_seconds
            assert here[1].classifiers.tolist() == stored[1].classifiers.tolist()
