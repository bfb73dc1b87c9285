from fractions import Fraction
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.oracles.minimiser import BruteForce
from xcs_theory.conjectures.language import parse
from xcs_theory.conjectures.metrics import NAMES, Metrics, UndecidedError, census_metrics
from xcs_theory.conjectures.search import falsify
from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.problem import Problem
from xcs_theory.strategies import mazes
from xcs_theory.suites.census import census


def brute_force(name, kind="optimal"):
    outputs = name.removeprefix("bits:")
    length = len(outputs).bit_length() - 1
    return BruteForce(
        {f"{x:0{length}b}": (y == "0", y == "1") for x, y in enumerate(outputs)}, kind
    )


def test_a_partition_can_be_larger_than_a_cover():
    found = falsify("size == cover_size")
    size, cover = (brute_force(found.counterexample, kind).size for kind in ("optimal", "cover"))
    assert size > cover
    assert (found.metrics[0]["size"], found.metrics[0]["cover_size"]) == (size, cover)
    assert (found.problems[0].length, found.proved_length) == (4, 3)
    for name in (f"bits:{outputs:08b}" for outputs in range(256)):
        assert brute_force(name).size == brute_force(name, "cover").size


def test_optima_tie_from_two_bits():
    found = falsify("optima == 1")
    assert (found.problems[0].length, found.proved_length, found.sampled_length) == (2, 1, None)
    assert brute_force(found.counterexample).optima == found.metrics[0]["optima"] == 4


def test_a_true_conjecture_says_how_far_it_is_proved_and_sampled():
    shares = []
    found = falsify("size <= 2 ** (length + 1)", max_length=5, examples=20, progress=shares.append)
    assert (found.counterexample, found.proved_length, found.sampled_length) == (None, 4, 5)
    assert [stage.functions for stage in found.stages[:4]] == [4, 16, 256, 65_536]
    assert 242 < found.tried <= 262
    assert "all 65,812 cases, in 242 symmetry classes" in dict(found.summary())["proved"]
    assert shares == sorted(shares) and shares[-1] > 0.99
    assert falsify("size >= 2", max_length=2).to_dict()["tried"] == 6


def test_a_counterexample_past_the_census_is_found_and_a_seed_repeats_it():
    first, again = (falsify("length < 5 or size < 6", seed=3) for _ in range(2))
    assert (first.problems[0].length, first.proved_length) == (5, 4)
    assert brute_force(first.counterexample).size >= 6
    assert first.to_dict() == again.to_dict()


def test_an_unproved_metric_is_skipped_and_never_reported(monkeypatch):
    def unproved(*_):
        raise UndecidedError("size is unproved or unknown")

    monkeypatch.setattr(Metrics, "_size", unproved)
    found = falsify("length < 5 and size > 0", examples=5)
    assert (found.counterexample, found.sampled_length, found.tried) == (None, None, 242)
    assert found.skipped == found.skip_reasons["size is unproved or unknown"] > 0


def test_a_metric_that_the_solver_cannot_prove_is_undecided():
    metrics = Metrics("random:10,1", time_limit=0.01)
    with pytest.raises(UndecidedError, match="size is unproved"):
        parse("size < 0").holds(metrics)


def test_a_skipped_case_ends_the_proof():
    found = falsify("1 / (size - 10) < 1", max_length=4)
    assert (found.counterexample, found.proved_length) == (None, 2)
    assert found.skip_reasons["it divides by zero"] == sum(row.size == 10 for row in census())
    assert falsify("size == 10 or 1 / (size - 10) < 1", max_length=4).proved_length == 4


def test_the_census_and_the_solver_give_the_same_exact_metrics():
    for row in census(3):
        listed, solved = census_metrics(row), Metrics(row.spec)
        assert [getattr(listed, n) for n in NAMES] == [getattr(solved, n) for n in NAMES]
    assert Metrics("majority:3").mhd == Fraction(13, 6)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        # The 3-multiplexer has 8, 8 and 12 rules, 28 accurate of 54, and one [O].
        ("accurate_share == 28 / 54", True),
        ("accurate_share * 27 == 14", True),
        ("accurate_share == 0.5185185185185185", False),
        ("size * (0.1 + 0.2) == 2.4", True),
        ("size + 1e-30 > size", True),
        ("size + 2 ** 200 > 2 ** 200 + 7", True),
        ("2 ** -length == 0.125", True),
        ("-size ** 2 == -64 and 2 ** length ** 2 == 512", True),
        ("length < size <= cover_size < general_size", True),
        ("length < general_size < size", False),
        ("size // length == 2 == size % length", True),
        ("max(1, size, 3) - min(size, length) == abs(length - size)", True),
        ("implies(optima == 1, not attainable)", False),
        ("implies(optima > 1, 1 / (optima - 1) > 5)", True),
        ("attainable == (optima == 1) == True", True),
        ("(-1) ** (10 ** 1000 + length) == -1", True),
        ("  Size ≤ 8\n and attainable == true ", True),
    ],
)
def test_arithmetic_is_exact(text, holds):
    assert parse(text).holds(Metrics("mux:3")) is holds


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "write a comparison"),
        ("size <", "write a comparison"),
        ("size > 1 # or less", "write a comparison"),
        ("size > 1\0", "write a comparison"),
        ("size = 4", "compare with =="),
        ("size <= 2 ^ length", r"as \*\*"),
        ("attainable => optima == 1", "implies"),
        ("|[O]| > 1", "as size"),
        ("size > 1 && attainable", "and, or and not"),
        ("sise > 1", "did you mean 'size'"),
        ("log2(size) > 1", "unknown function"),
        ("abs(size, 1) > 1", "one number"),
        ("implies(attainable)", "two claims"),
        ("size", "not a claim"),
        ("size and attainable", "not a claim"),
        ("1 < 2", "names no metric"),
        ("size.real > 1", "not allowed"),
        ("size in [2, 4]", "not allowed"),
        ("size > 'a'", "not allowed"),
        ("size > 1j", "not allowed"),
        ("size < 1 << 10", "not allowed"),
        ("min(*size) > 1", "two numbers"),
        ("(lambda: size)() > 1", "not allowed"),
        ("size < 9 ** 9 ** 9", "past the limit"),
        ("size < 1e999999999", "past the limit"),
        ("size < 2 ** 0.5", "not whole"),
        ("size < 1 / 0", "divides by zero"),
        ("-" * 60 + "size < 0", "50 operations deep"),
        ("(" * 240 + "size" + ")" * 240, "write a comparison"),
        ("size > 1" + " " * 500, "at most 500 characters"),
    ],
)
def test_bad_text_is_refused_with_the_cure(text, words):
    with pytest.raises(InputError, match=words):
        parse(text)


def test_text_is_never_run(tmp_path):
    with pytest.raises(InputError):
        parse(f"open('{tmp_path}/made', 'w') == size")
    assert not list(tmp_path.iterdir())


def test_a_power_that_depends_on_the_case_is_bounded():
    with pytest.raises(UndecidedError, match="past the limit"):
        parse("size ** size ** size ** size > 0").holds(Metrics("mux:3"))


@given(st.lists(st.sampled_from([*"()+-*/%<>,0.9e ", "**", "==", "size", "mhd", " not ", "max("])))
def test_any_text_gets_an_answer_or_an_input_error(tokens):
    try:
        answer = parse("size > " + "".join(tokens)).holds(Metrics("bits:01"))
    except InputError:
        return
    assert isinstance(answer, bool)


def test_a_function_is_not_assumed_to_be_symmetric():
    def not_this_one(problem):
        return problem.name != "bits:11111101"

    assert falsify(not_this_one).counterexample == "bits:11111101"
    declared = falsify(not_this_one, max_length=4, symmetric=True)
    assert (declared.counterexample, declared.proved_length) == (None, 4)
    assert falsify(lambda problem: True, max_length=4, examples=5).proved_length == 3


def test_a_function_of_two_problems():
    def more_rules_need_more_bits(first, second):
        return Metrics(first).size <= Metrics(second).size or first.length > second.length

    found = falsify(more_rules_need_more_bits)
    assert found.counterexample == "bits:01 bits:00"
    assert [metrics["size"] for metrics in found.to_dict()["metrics"]] == [4, 2]
    longer = falsify(lambda a, b: a.length + 2 != b.length)
    assert ([p.length for p in longer.problems], longer.proved_length) == ([1, 3], 2)


def test_luck_is_never_reported():
    seeds = []

    def coin(problem, seed):
        seeds.append(seed)
        return Random(seed).random() < 0.5

    found = falsify(coin, max_length=3)
    assert (found.counterexample, found.proved_length, found.tried) == (None, 0, 276)
    assert 100 < found.unconfirmed < 176
    assert len(set(seeds)) == len(seeds)
    assert "proved" not in dict(found.summary())


def test_a_dependable_failure_is_confirmed_on_fresh_seeds():
    def noisy(problem, *, seed):
        return Random(seed).random() < (0.05 if problem.length == 3 else 0.7)

    found = falsify(noisy)
    failures, seeds = found.to_dict()["confirmation"]
    assert found.problems[0].length == 3
    assert 20 <= failures <= seeds


def test_any_strategy_of_problems_can_be_searched():
    found = falsify(lambda problem: problem.maze.optimal_steps == 1, problems=mazes())
    assert (found.counterexample, found.proved_length) == ("maze F...", 0)


def test_an_aliased_maze_is_skipped():
    aliased = Problem("corridor", Maze(("TTTTTTT", "TF....T", "TTTTTTT")))
    found = falsify("size > 99", problems=st.just(aliased))
    assert (found.counterexample, found.tried, found.skipped) == (None, 0, 1)


def test_a_strategy_may_give_names():
    found = falsify("size == cover_size", problems=st.sampled_from(["mux:6", "dv1"]))
    assert found.counterexample == "dv1"


def test_a_function_that_decides_nothing_says_so():
    found = falsify(lambda problem: None, max_length=2)
    assert (found.tried, found.skipped, found.proved_length) == (0, 20, 0)
    assert "no problem was judged" in found._repr_html_()


def test_a_functions_own_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        falsify(lambda problem: 1 / (problem.length - 4) < 9)


@pytest.mark.parametrize(
    ("conjecture", "options", "error", "words"),
    [
        ("attainable", {"max_length": 11}, LimitError, "1 to 10"),
        ("attainable", {"examples": 0}, LimitError, "examples"),
        ("attainable", {"seed": -1}, LimitError, "seed"),
        ("attainable", {"time_limit": 0}, InputError, "time limit"),
        ("attainable", {"problems": st.integers()}, InputError, "strategy of problems"),
        ("attainable", {"problems": ["mux:6"]}, InputError, "strategy of problems"),
        ("attainable", {"time_limit": "2"}, InputError, "time limit"),
        (lambda seed, problem: True, {}, InputError, "then perhaps `seed`"),
        (lambda problem, *, runs: True, {}, InputError, "'runs'"),
        (3, {}, InputError, "text or a function"),
        (lambda a, b, c: True, {}, InputError, "one or two problems"),
        (lambda problem: problem.length, {}, InputError, "returns True, False"),
    ],
)
def test_bad_arguments_are_refused(conjecture, options, error, words):
    with pytest.raises(error, match=words):
        falsify(conjecture, **options)


@pytest.mark.parametrize("empty", [st.nothing(), st.sampled_from([])], ids=["nothing", "invalid"])
def test_a_strategy_that_gives_no_problem_is_refused(empty):
    with pytest.raises(InputError, match="the strategy of `problems`"):
        falsify("size > 0", problems=empty)
