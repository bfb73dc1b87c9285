"""The public names, and how their results show in a notebook."""

import pickle
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import xcslab
from xcslab import Problem, Table

ROOT = Path(__file__).parents[1]
MANUAL = set(re.findall(r"^::: xcslab\.(\w+)$", (ROOT / "docs/python.md").read_text("utf-8"), re.M))
# The paths that the manual of release 0.1.0 showed.
RELEASED = (ROOT / "tests/released_names.txt").read_text("utf-8").split()
NAME = "<script>alert(1)</script>"
PROBLEM = Problem(NAME, Table.full([[1000, 0], [0, 1000], [0, 1000], [1000, 0]]))
SMALL = {"runs": 2, "trials": 200}


def scored(folder):
    xcslab.Simulation(PROBLEM).step(200).population().to_csv(folder / "own.csv", index=False)
    return xcslab.score(PROBLEM, folder / "own.csv")


RESULTS = {
    "analyze": lambda _: xcslab.analyze(PROBLEM),
    "census": lambda _: xcslab.census(2),
    "falsify": lambda _: xcslab.falsify("optima == 1"),
    "formulas": lambda _: xcslab.formulas("mux"),
    "landscape": lambda _: xcslab.landscape(PROBLEM),
    "law_values": lambda _: xcslab.law_values(PROBLEM),
    "score": scored,
    "suite": lambda _: xcslab.suite(length=2),
    "check": lambda _: xcslab.check(PROBLEM, **SMALL),
    "predict": lambda _: xcslab.predict(PROBLEM),
    "reproduce": lambda _: xcslab.reproduce("kk-examples"),
    "run": lambda _: xcslab.run(PROBLEM, **SMALL),
    "sweep": lambda _: xcslab.sweep({"problems": [PROBLEM], "grid": {"mu": (0, 0.1)}, **SMALL}),
    "ranking": lambda folder: RESULTS["sweep"](folder).ranking,
    "scale": lambda _: xcslab.scale("parity", [2], runs=1, trials=1500, max_population=40),
}


def test_the_manual_has_every_public_name_and_the_released_paths_give_the_same():
    assert set(dir(xcslab)) == MANUAL
    for module, name in (path.rsplit(".", 1) for path in RELEASED):
        assert getattr(import_module(module), name) is getattr(xcslab, name)
    assert all(hasattr(xcslab, name) for name in MANUAL) and not hasattr(xcslab, "runs")


def test_the_version_is_that_of_pyproject_and_heads_the_changelog():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert xcslab.__version__ == version
    assert "\nversion:" not in (ROOT / "CITATION.cff").read_text("utf-8")
    assert re.search(r"^## (.+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[1] == version


def test_the_examples_import_only_from_the_front_door():
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.py")):
        assert not re.search(r"^(from|import) xcs(_|lab\.)", path.read_text("utf-8"), re.M), path


@pytest.mark.parametrize("function", RESULTS)
def test_a_result_is_immutable_and_shows_itself(function, tmp_path):
    result = RESULTS[function](tmp_path)
    assert "<table" in result._repr_html_() and NAME not in result._repr_html_()
    assert "\n" in str(result) and len(result.to_frame())
    has_figure = function in ("landscape", "check", "run", "sweep", "ranking", "scale")
    assert hasattr(result, "plot") == (has_figure or function == "reproduce")
    assert not has_figure or result.plot().axes
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    with pytest.raises(AttributeError):
        result.added = 1


def test_results_give_their_summary_and_any_runs_population():
    results = xcslab.run("mux:3", runs=3, trials=300, first_run=5, against="none")
    assert results.summary().estimate["mean_loss"] == pytest.approx(
        results.to_frame().mean_loss.mean()
    )
    alone = xcslab.Simulation("mux:3", run=6).step(300).population()
    assert results.population(run=1).equals(alone.drop(columns="time_stamp"))
    assert results.ties is None


def test_a_batch_starts_from_a_population_as_one_simulation_does(tmp_path):
    rules, options = xcslab.analyze("mux:6").rules, {"runs": 1, "trials": 200, "out": tmp_path}
    (empty,), (seeded,) = (xcslab.run("mux:6", population=p, **options).runs for p in (None, rules))
    assert seeded == xcslab.Simulation("mux:6", population=rules).step(200).result()
    table = xcslab.analyze("mux:6").to_frame()
    assert xcslab.run("mux:6", population=table, runs=1, trials=200).runs == (seeded,)
    assert seeded.mean_loss == 0 < empty.mean_loss


def test_a_stored_arm_gives_the_frame_of_its_runs(tmp_path):
    results = xcslab.run("mux:3", out=tmp_path, **SMALL)
    (arm,) = xcslab.read_store(tmp_path)
    shared = ["run", "solved_at", "mastered_at", "mean_loss"]
    assert arm.to_frame()[shared].equals(results.to_frame()[shared])


def test_a_summary_says_why_it_has_no_interval_and_no_solved_run():
    few, enough = (str(xcslab.run("mux:3", runs=n, trials=t)) for n, t in ((5, 999), (6, 1000)))
    for words in ("An interval needs", "a shorter run"):
        assert words in few and words not in enough


def test_a_suite_gives_problems():
    # The parities of 0, 1 and 2 bits have 2, 4 and 8 optimal rules.
    assert sorted(xcslab.analyze(each).size for each in xcslab.suite(length=2)) == [2, 4, 8]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: xcslab.run("mux:3", {"beta": 0.1}), "settings="),
        (lambda: xcslab.check("mux:3", {"beta": 0.1}), "settings="),
        (lambda: xcslab.run("mux:3", trails=5), "did you mean 'trials'"),
        (lambda: xcslab.run("mux:3", population_size=5), "settings="),
        (lambda: xcslab.run("mux:3", noise="flip:0.1"), "load_problem"),
        (lambda: xcslab.run("mux:3", population=xcslab.analyze("mux:3")), "a list of rules"),
        (lambda: xcslab.check("mux:3", until="solved"), "use run"),
        (lambda: xcslab.sweep({"problem": ["mux:3"]}), "did you mean 'problems'"),
    ],
)
def test_a_wrong_call_is_told_the_right_one(call, words):
    with pytest.raises(xcslab.InputError, match=words):
        call()


@pytest.mark.parametrize(
    "typed", ["chequerboard:3,3", "mox:6", "mux6", "parrity:3,3", "wods2", "cary:7"]
)
def test_a_suggested_name_is_a_valid_one(typed):
    with pytest.raises(xcslab.InputError, match="unknown problem") as error:
        xcslab.load_problem(typed)
    for name in re.findall(r"did you mean '(.*)'", str(error.value)):
        assert xcslab.load_problem(name).name == name


def test_the_command_line_starts_without_the_heavy_libraries():
    program = "import sys, xcslab.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "numba", "scipy", "sympy", "pandas", "matplotlib"} & set(loaded)
