import json
from dataclasses import replace
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.oracles.minimiser import BruteForce, matched
from xcs_theory.analysis import analyze
from xcs_theory.errors import InputError
from xcs_theory.loading import load_problem
from xcs_theory.problems.published import HAMMING_CONDITIONS
from xcs_theory.suites import search
from xcs_theory.suites.members import member
from xcs_theory.suites.suite import suite
from xcs_theory.suites.symmetry import canonical, fingerprint


def column(made, name):
    return [getattr(problem, name) for problem in made.problems]


def brute_size(outputs):
    length = len(outputs).bit_length() - 1
    return 2 * BruteForce({f"{x:0{length}b}": [int(y)] for x, y in enumerate(outputs)}).size


@pytest.fixture
def small_pool(monkeypatch):
    monkeypatch.setattr(search, "_POOL", 15)
    monkeypatch.setattr(search, "_PATIENCE", 150)


def test_the_series_of_figure_8():
    made = suite(length=6)
    assert made.specs[:2] + made.specs[-1:] == tuple(
        f"parity-of:{marks}" for marks in ("111111", "011111", "000000")
    )
    assert column(made, "size") == [128, 64, 32, 16, 8, 4, 2]


def test_any_order_has_the_metrics_that_the_solver_finds():
    made = suite(length=np.int64(4), order=np.array([2, 0, 3, 1]))
    assert json.dumps(made.to_dict()["settings"]) == '{"length": 4, "order": [2, 0, 3, 1]}'
    assert [spec[-4:] for spec in made.specs] == ["1111", "1101", "0101", "0100", "0000"]
    for problem in made.problems:
        assert problem == member(analyze(problem.spec), "drop 2 0 3 1")


def test_a_suite_longer_than_any_table():
    assert column(suite(length=70), "size") == [2**k for k in range(71, 0, -1)]


def test_seeded_suites_differ_repeat_and_grow():
    every = suite(length=3, count=6, seed=5)
    assert set(column(every, "group")) == {f"drop {' '.join(p)}" for p in permutations("012")}
    assert suite(length=3, count=2, seed=5).problems == every.problems[:8]
    assert suite(every.kind, **every.settings) == every
    assert suite(length=9, seed=1).specs != suite(length=9, seed=2).specs


def test_the_class_of_figures_6_and_7():
    made = suite("conditions", conditions="00, 01, 1#")
    assert set(made.specs) == {"bits:0100", "bits:1000", "bits:0111", "bits:1011"}
    assert (set(column(made, "size")), made.exhaustive) == ({6}, True)


@pytest.mark.parametrize(
    "conditions",
    ["###", "00# 01# 1#0 1#1", "000 111 01# #01 1#0", "000 001 010 011 1##", "00# 010 011 1#0 1#1"],
)
def test_a_class_is_every_assignment_that_needs_all_its_conditions(conditions):
    listed, inputs = conditions.split(), [f"{x:03b}" for x in range(8)]
    owners = [next(n for n, c in enumerate(listed) if matched([x], c)) for x in inputs]
    functions = ("".join(way[n] for n in owners) for way in product("01", repeat=len(listed)))
    expected = {f"bits:{each}" for each in functions if brute_size(each) == 2 * len(listed)}
    assert set(suite("conditions", conditions=listed).specs) == expected


def test_a_sample_of_a_class_says_so():
    whole = suite("conditions", conditions=HAMMING_CONDITIONS["h4"])
    sample = suite("conditions", conditions=HAMMING_CONDITIONS["h4"], count=3, seed=1)
    assert (len(whole.specs), len(set(sample.specs)), sample.exhaustive) == (16, 3, False)
    assert set(sample.specs) < set(whole.specs)


def test_figure_12_both_ways():
    made = suite("hamming", length=6)
    assert column(made, "size") == [4, 8, 12, 16] + [16] * 4
    assert column(made, "mhd")[4:] == [2, 2.75, 2.9375, 3.125]
    assert column(made, "general_size")[4:] == [16, 24, 28, 36]


def test_reward_ranges_vary_nothing_else():
    made = suite("reward-range", count=3)
    assert column(made, "reward_range") == [100, round((100 * 20_000) ** 0.5), 20_000]
    assert len({replace(p, spec="", reward_range=0) for p in made.problems}) == 1
    assert suite("reward-range", ranges=[800, 1e9, 800.0, 100.5]).specs == tuple(
        f"kk:fig10,{x}" for x in ("800", "1000000000", "100.5")
    )


@pytest.mark.parametrize("size", range(2, 17, 2))
def test_small_orders_span_the_true_range(size):
    functions = (f"{n:08b}" for n in range(256))
    classes = [each for each in set(map(canonical, functions)) if brute_size(each) == size]
    made = suite("sized", length=3, size=size, count=20)
    assert sorted(canonical(spec[5:]) for spec in made.specs) == sorted(classes)
    assert made.exhaustive and f"only {len(classes)}," in made.notes[-1]


def test_few_rules_on_many_bits_come_from_the_census():
    made = suite("sized", length=7, size=10, count=2)
    assert (column(made, "length"), column(made, "size"), made.exhaustive) == (
        [7, 7],
        [10] * 2,
        True,
    )
    assert column(made, "mhd") == column(suite("sized", length=4, size=10, count=2), "mhd")


def test_searched_orders_are_right_distinct_spread_and_repeatable(small_pool):
    made = suite("sized", length=5, size=14, count=5, seed=3)
    outputs = [spec.removeprefix("bits:") for spec in made.specs]
    assert [brute_size(each) for each in outputs] == column(made, "size") == [14] * 5
    assert len(set(map(canonical, outputs))) == 5
    mhds = column(made, "mhd")
    assert all(0 < high - low < (mhds[-1] - mhds[0]) / 2 for low, high in pairwise(mhds))
    assert made.exhaustive is False and f"{mhds[0]:.5g} to {mhds[-1]:.5g}" in made.notes[0]
    assert "may be wider" in made.notes[0]
    assert suite("sized", **made.settings) == made


def test_a_search_that_finds_nothing_claims_no_impossibility():
    with pytest.raises(InputError, match="one may exist"):
        suite("sized", length=6, size=40, time_limit=1e-9)


@settings(max_examples=10)
@given(st.integers(0, 2**128 - 1), st.permutations(range(7)), st.sets(st.integers(0, 6)))
def test_no_symmetry_changes_a_long_fingerprint(number, order, negated):
    outputs = f"{number:0128b}"
    grid = np.array(list(map(int, outputs))).reshape((2,) * 7)
    moved = "".join(map(str, 1 - np.flip(grid, tuple(negated)).transpose(order).ravel()))
    assert fingerprint(moved) == fingerprint(outputs)
    # One output changed makes the count of ones odd or even, which no symmetry does.
    assert fingerprint(outputs) != fingerprint(f"{number ^ 1:0128b}")


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("kovac", {}, "did you mean 'kovacs'"),
        ("kovacs", {}, "needs --length"),
        ("kovacs", {"length": 0}, "1 to 1100 bits"),
        ("kovacs", {"length": 3, "order": [0, 1, 1]}, "each of the bits 0 to 2 once"),
        ("kovacs", {"length": 2, "order": [0, 1], "seed": 0}, "already decides the suite"),
        ("kovacs", {"length": 3, "count": 7}, "6 orders"),
        ("kovacs", {"length": 99, "count": 201}, "up to 200"),
        ("kovacs", {"length": 3, "count": 0}, "--count must be 1 to"),
        ("kovacs", {"length": 3, "seed": -1}, "0 or more"),
        ("kovacs", {"length": 3, "size": 4}, "only to --kind sized"),
        ("hamming", {"length": 5}, "have 6 bits"),
        ("reward-range", {"ranges": [50]}, "each range must be 100"),
        ("reward-range", {"ranges": [float("nan")]}, "each range must be 100"),
        ("conditions", {"conditions": "0#,#0"}, "0# and #0 overlap"),
        ("conditions", {"conditions": "0#,10"}, "matches 11"),
        ("conditions", {"conditions": "0,1#"}, "equally long"),
        ("conditions", {"conditions": ""}, "equally long"),
        ("conditions", {"conditions": "0,1", "seed": 1}, "with --count"),
        ("sized", {"length": 3, "size": 7}, "even, from 2 to 16"),
        ("sized", {"length": 3, "size": 18}, "even, from 2 to 16"),
        ("sized", {"length": 13, "size": 18}, "1 to 12 bits"),
        ("sized", {"length": 6, "size": 18, "time_limit": 0}, "above 0"),
    ],
)
def test_impossible_orders_are_refused(kind, arguments, message):
    with pytest.raises(InputError, match=message):
        suite(kind, **arguments)


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [("kovacs", {"length": 3, "count": 2}), ("hamming", {}), ("reward-range", {"count": 2})],
)
def test_saved_problems_read_back_the_same(tmp_path, kind, arguments):
    made = suite(kind, **arguments)
    manifest = json.loads(made.save(tmp_path / "new").read_text())
    assert (manifest["version"], manifest["settings"]) == (1, arguments)
    for listed, problem in zip(manifest["problems"], made.problems, strict=True):
        saved = load_problem(tmp_path / "new" / listed.pop("file"))
        assert np.array_equal(saved.table.payoffs, load_problem(problem.spec).table.payoffs)
        assert listed == vars(problem)


def test_saving_replaces_nothing(tmp_path):
    def contents():
        return {path.name: path.read_text() for path in tmp_path.iterdir()}

    (tmp_path / "notes.txt").write_text("mine")
    suite(length=2).save(tmp_path)
    before = contents()
    suite(length=2).save(tmp_path)
    with pytest.raises(InputError, match=r"manifest\.json exists and differs"):
        suite(length=3).save(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        suite(length=3).save(tmp_path / "notes.txt")
    with pytest.raises(InputError, match="past the limit"):
        suite(length=20).save(tmp_path / "long")
    assert contents() == before and before["notes.txt"] == "mine"
