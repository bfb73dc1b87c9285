"""The solver for boxes, and what is built on it."""

import json
import signal
import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.datasets import load_iris, load_wine

from tests.oracles.boxes import sizes
from xcs_theory import strategies
from xcs_theory.analysis import analyze
from xcs_theory.conditions import Rule
from xcs_theory.conjectures.search import falsify
from xcs_theory.difficulty.landscape import landscape
from xcs_theory.difficulty.niches import niches_of
from xcs_theory.errors import InputError
from xcs_theory.exporting import export
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem, two_level
from xcs_theory.problems.sampling import observed_table
from xcs_theory.rulesets.boxes import fewest, sides
from xcs_theory.rulesets.boxes.regrowing import Regrower
from xcs_theory.rulesets.boxes.sat import Question
from xcs_theory.rulesets.candidates.sets import Sets
from xcs_theory.rulesets.effort import Deadline
from xcs_theory.rulesets.solve import solve
from xcs_theory.rulesets.verify import SolverError, verify, verify_best
from xcs_theory.suites.suite import suite
from xcs_theory.symbolic.formulas import formulas

KINDS = ("optimal", "cover", "general", "best")


def random_data(seed, levels=None):
    """Ordered and nominal attributes, missing numbers, conflicts and tied best actions."""
    random = np.random.default_rng(seed)
    levels = levels or [0, *random.choice([0, 0, 2, 3], random.integers(3)).tolist()]
    inputs = random.integers([level or 5 for level in levels], size=(14, len(levels))) * 1.0
    inputs[(random.random(inputs.shape) < 0.15 * (seed % 2)) & (np.array(levels) == 0)] = np.nan
    actions = 2 + (seed % 3 == 0)
    attributes = [(f"a{at}", "xyz"[:level]) for at, level in enumerate(levels)]
    payoffs = two_level(random.integers(actions, size=14), actions)
    return Problem("random", observed_table(inputs, payoffs, attributes=attributes))


def by_brute_force(table):
    rows = [[None if value != value else value for value in row] for row in table.inputs.tolist()]
    return sizes(rows, [not level for level in table.levels], table.payoffs.tolist())


@pytest.mark.parametrize("only_sat", [False, True])
def test_the_solver_equals_brute_force(only_sat, monkeypatch):
    if only_sat:
        monkeypatch.setattr(Regrower, "improve", lambda *_: None)
        monkeypatch.setattr(fewest._Witnesses, "search", lambda *_: None)
    monkeypatch.setattr(fewest, "_STEPS_A_BOX", 1e5)
    monkeypatch.setattr(fewest, "_WITNESS_STEPS", 1e6)
    for seed in range(30):
        problem = random_data(seed)
        found = {kind: solve(problem, kind) for kind in KINDS}
        assert {kind: f.size for kind, f in found.items()} == by_brute_force(problem.table), seed
        assert all(each.proved for each in found.values())


def test_coarse_bitsets_keep_the_answer_exact(monkeypatch):
    monkeypatch.setattr(sides, "MAX_BITSET_BYTES", 50)
    monkeypatch.setattr(fewest, "_sample_size", lambda _: 1)
    monkeypatch.setattr(fewest, "_STEPS_A_BOX", 1e6)
    for seed in range(6):
        problem = random_data(seed, [0, 0])
        assert solve(problem, "cover").size == by_brute_force(problem.table)["cover"]


@pytest.mark.parametrize("overlap", [False, True])
def test_nominal_rows_are_solved_as_boxes_too(overlap):
    for seed in range(5):
        table = random_data(seed, [3, 3, 2]).table
        labels, alone = table.payoffs[:, 0], Sets.of(table.count, np.arange(table.count)[:, None])
        found, bound = fewest.improved(
            table.inputs, table.levels, labels, alone, overlap, Deadline()
        )
        wanted = by_brute_force(replace(table, payoffs=labels[:, None]))
        assert len(found) == bound == wanted["cover" if overlap else "optimal"]


@pytest.mark.parametrize(("load", "best", "optimal"), [(load_iris, 7, 15), (load_wine, 4, 11)])
def test_sizes_that_an_independent_encoding_proved(load, best, optimal):
    problem = load_problem(*load(return_X_y=True))
    for kind, size in (("best", best), ("optimal", optimal)):
        found = analyze(problem, rules=kind)
        assert (found.size, found.proved) == (size, True)


def test_bounds_lie_halfway_and_needless_ones_are_dropped():
    found = analyze("data:4.9/1=0,5/2=1,0.1/3=0,7/1.5=1", rules="best").to_dict()
    assert [rule["bounds"] for rule in found["rules"]] == [
        {"x0": [None, 4.95]},
        {"x0": [4.95, None]},
    ]
    assert found["mhd"] is None and "Hamming" in found["reasons"]["mhd"]
    json.dumps(found, allow_nan=False)


def test_neighbouring_floats_are_told_apart():
    x = np.array([[0.1], [np.nextafter(0.1, 1)], [-1e300], [1e300], [5e-324]])
    assert analyze(load_problem(x, [0, 1, 1, 0, 0]), rules="best").size == 4


@pytest.mark.parametrize(
    "name",
    ["real-mux:3", "real-mux:11,0.75", "checkerboard:3,5", "checkerboard:2,3,2,4@imbalance=5"],
)
def test_the_families_have_their_closed_forms(name):
    forms, found = formulas(name), analyze(name)
    assert (found.size, found.proved, found.optima) == (forms["size"].value, True, 1)
    assert found.specificity == pytest.approx(float(forms["specificity"].value))
    for kind in ("cover", "general"):
        assert solve(found.problem, kind).size == forms[f"{kind}_size"].value
    assert 2 * solve(found.problem, "best").size == found.size


def test_regions_that_are_not_boxes(tmp_path):
    # Action 1 is right where x0 >= 0.25 and x1 >= 0.5, so the rest is an L of two boxes.
    part = {"tests": [[0, 1, 0.25], [1, 2, 0.5]], "payoffs": [[1, 0], [0, 1]]}
    part["branches"] = [[1, 0, 1], [0, 0, 2]]
    document = {"format": "xcslab", "version": 3, "length": 3, "actions": 2, "regions": part}
    (tmp_path / "l.json").write_text(json.dumps(document))
    problem = load_problem(tmp_path / "l.json")
    assert [solve(problem, kind).size for kind in KINDS] == [6, 6, 6, 3]


def test_an_oblique_boundary_has_no_finite_rule_set():
    found = analyze("diagonal:2")
    assert found.size is None and "oblique" in found.to_dict()["reasons"]["size"]
    assert "oblique" in str(found)


@pytest.mark.parametrize("name", ["checkerboard:2,3", "real-mux:3", "data:0.1=0,0.2=1,0.3=1,0.4=0"])
def test_the_check_finds_wrong_answers(name):
    problem = load_problem(name)
    rules, anything = solve(problem).rules, " ".join("#" * problem.length)
    for wrong, fault in (
        (rules[1:], "miss an input"),
        (rules + rules[:1], "overlap"),
        ((*rules, Rule(anything, 0, 1000)), "not accurate"),
    ):
        with pytest.raises(SolverError, match=fault):
            verify(problem, wrong, disjoint=True, tolerance=None)
    with pytest.raises(SolverError, match="best action"):
        verify_best(problem, [Rule(anything, 0, 1000)])


def noise(rows):
    random = np.random.default_rng(0)
    return load_problem(random.random((rows, 4)), random.integers(2, size=rows))


@pytest.mark.parametrize("time_limit", [1e-9, 0.5])
def test_at_the_time_limit_there_is_an_answer_and_a_bound(time_limit):
    found = analyze(noise(300), rules="best", time_limit=time_limit)
    assert not found.proved and 2 <= found.lower_bound < found.size <= 300


def test_ctrl_c_stops_a_sat_call(request):
    table = noise(300).table
    needed = table.payoffs[:, 0] > 0
    task = sides.Task.of(
        sides.Sides(table.inputs, table.levels).scores, needed[:, None], needed, False
    )
    question = Question(task, 16, [], list(range(len(task.rows))))
    # A background job ignores SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        question.work(1e9, Deadline.after(30))


def test_niches():
    found = niches_of(load_problem("checkerboard:2,2,1,3"))
    assert (found.count, found.period, found.order) == (8, pytest.approx(2 * 16), 2)


def test_a_suite_varies_one_thing_at_a_time(tmp_path):
    made = suite("boxes")
    varied = {"boxes": "size", "unevenness": "unevenness", "irrelevant inputs": "irrelevant_inputs"}
    for group, name in varied.items():
        own = [member for member in made if member.group == group]
        assert [key for key in varied.values() if len({getattr(m, key) for m in own}) > 1] == [name]
    listed = json.loads(made.save(tmp_path).read_text())["problems"][-1]
    assert load_problem(tmp_path / listed["file"]).digest == load_problem(listed["spec"]).digest


def test_falsify_searches_real_problems():
    found = falsify("size <= 6", problems=strategies.real_data_sets(2), examples=50)
    assert analyze(found.counterexample).size > 6


@settings(max_examples=20)
@given(strategies.checkerboards(), strategies.boxes(3))
def test_a_boxs_payoffs_have_shares_that_add_up(problem, condition):
    condition = " ".join(condition.split()[: problem.length])
    assert sum(problem.payoff_shares(condition, 0).values()) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_a_csv_export_reads_back(seed, tmp_path):
    problem = random_data(seed, [0, 0, 2])
    made = export(problem)
    made.save(tmp_path / "data.csv")
    assert any("--ordered 0,1" in warning for warning in made.warnings)
    again = load_problem(tmp_path / "data.csv", ordered="0,1")
    np.testing.assert_array_equal(again.table.inputs, problem.table.inputs)
    np.testing.assert_allclose(again.table.payoffs, problem.table.payoffs)


@pytest.mark.parametrize(
    "call",
    [
        landscape,
        export,
        lambda name: export(name, "pla"),
        lambda name: export(name, "latex"),
        lambda name: analyze(name, tolerance=10),
    ],
)
def test_what_has_no_meaning_for_boxes_is_refused(call):
    with pytest.raises(InputError, match=r"real|boxes"):
        call("real-mux:3")


def test_a_suite_of_noise_on_boxes():
    made = suite("noise", problem="real-mux:3", levels=["flip:0.1"])
    assert (made[0].size, made[0].error_floor, made[0].least_error) == (8, pytest.approx(180), None)
