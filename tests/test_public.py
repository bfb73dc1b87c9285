"""The public names, and how their results show in a notebook."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import xcs_sim
import xcs_theory
from xcs_theory import Problem, Table

ROOT = Path(__file__).parents[1]
PUBLIC = set(re.findall(r"^::: (.*)\.(\w+)$", (ROOT / "docs/python.md").read_text("utf-8"), re.M))
NAME = "<script>alert(1)</script>"
PROBLEM = Problem(NAME, Table.full([[1000, 0], [0, 1000], [0, 1000], [1000, 0]]))
SMALL = {"runs": 2, "trials": 200}


def scored(folder):
    xcs_sim.Simulation(PROBLEM).step(200).population().to_csv(folder / "own.csv", index=False)
    return xcs_theory.score(PROBLEM, folder / "own.csv")


def swept(folder):
    (folder / "plan.toml").write_text('problems = ["mux:3"]\nruns = 2\ntrials = 200\n')
    return xcs_sim.sweep(folder / "plan.toml")


RESULTS = {
    "analyze": lambda _: xcs_theory.analyze(PROBLEM),
    "census": lambda _: xcs_theory.census(2),
    "falsify": lambda _: xcs_theory.falsify("optima == 1"),
    "formulas": lambda _: xcs_theory.formulas("mux"),
    "landscape": lambda _: xcs_theory.landscape(PROBLEM),
    "law_values": lambda _: xcs_theory.law_values(PROBLEM),
    "score": scored,
    "suite": lambda _: xcs_theory.suite(length=2),
    "check": lambda _: xcs_sim.check(PROBLEM, **SMALL),
    "predict": lambda _: xcs_sim.predict(PROBLEM),
    "reproduce": lambda _: xcs_sim.reproduce("kk-examples"),
    "run": lambda _: xcs_sim.run(PROBLEM, **SMALL),
    "sweep": swept,
}


@pytest.mark.parametrize("package", [xcs_theory, xcs_sim])
def test_every_public_name_loads_and_is_in_the_manual(package):
    for name in package.__all__:
        assert getattr(package, name).__name__.endswith(name)
        assert (package.__name__, name) in PUBLIC


def test_the_examples_import_only_public_names():
    for module, name in PUBLIC:
        assert hasattr(import_module(module), name)
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.py")):
        imports = re.findall(r"^from (xcs_[\w.]+) import (.*)", path.read_text("utf-8"), re.M)
        used = {(module, name) for module, names in imports for name in names.split(", ")}
        assert used <= PUBLIC, path


@pytest.mark.parametrize("function", RESULTS)
def test_a_result_is_immutable_and_shows_as_a_table(function, tmp_path):
    result = RESULTS[function](tmp_path)
    assert "<table" in result._repr_html_()
    assert NAME not in result._repr_html_()
    with pytest.raises(AttributeError):
        result.added = 1


def test_the_command_line_starts_without_the_heavy_libraries():
    program = "import sys, xcslab.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "numba", "scipy", "sympy", "pandas", "matplotlib"} & set(loaded)
