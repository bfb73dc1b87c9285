"""What is exported reads back the same, or is refused."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.theory.files import loaded, pays, refused, through_file
from xcs_theory.analysis import analyze
from xcs_theory.errors import InputError
from xcs_theory.exporting import export
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem, two_level
from xcs_theory.problems.table import Table
from xcs_theory.scoring.score import score


@st.composite
def problems(draw, boolean=False):
    length = draw(st.integers(1, 4))
    numbers = draw(st.sets(st.integers(0, 2**length - 1), min_size=1) | st.just(range(2**length)))
    inputs = [list(map(int, f"{n:0{length}b}")) for n in numbers]
    actions = 2 if boolean else draw(st.sampled_from([1, 2, 3, 11]))
    if boolean or (actions > 1 and draw(st.booleans())):
        classes = [draw(st.integers(0, actions - 1)) for _ in inputs]
        payoffs = two_level(classes, actions, draw(st.sampled_from([(1000, 0), (0.1, -3)])))
    else:
        levels = draw(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=3))
        payoffs = [[draw(st.sampled_from(levels)) for _ in range(actions)] for _ in inputs]
    return Problem("drawn", Table.of(inputs, payoffs))


@given(problems(), st.sampled_from(["csv", "json"]))
def test_any_table_reads_back(problem, format):
    assert loaded(export(problem, format).text).digest == problem.digest


@given(problems(boolean=True), st.sampled_from([None, "optimal", "cover", "general"]))
def test_any_boolean_function_reads_back_from_a_pla(problem, rules):
    assert loaded(export(problem, "pla", rules=rules).text).digest == problem.digest


@pytest.mark.parametrize(
    ("name", "format", "rules"),
    [
        *(
            (name, format, rules)
            for name in ("mux:6", "kk:h2", "majority:3", "constant:1")
            for format in ("csv", "pla", "json")
            for rules in (None, "optimal")
        ),
        ("kk:fig5", "csv", None),
        ("position:4", "csv", "cover"),
        ("woods1", "csv", None),
        ("woods1", "map", None),
        ("woods1", "json", "optimal"),
        ("mux:135", "json", None),
        ("mux:37", "csv", "optimal"),
        ("mux:37", "pla", "optimal"),
    ],
)
def test_export_then_analyze_gives_the_same_rule_set(name, format, rules):
    again = loaded(export(name, format, rules=rules).text)
    assert analyze(again).rules == analyze(name).rules


@pytest.mark.parametrize("format", ["csv", "pla", "json"])
def test_an_exported_rule_set_scores_in_full(format):
    text = export("carry:4", format, rules="optimal").text
    scored = through_file(lambda path: score("carry:4", path), text)
    assert (scored.rules, scored.percent_optimal) == (16, 100)


def test_a_diagram_keeps_its_order_and_a_maze_its_gamma():
    carry = load_problem("carry:40")
    inputs = np.random.default_rng(0).integers(2, size=(99, 40), dtype=np.uint8)
    again = loaded(export(carry, "json").text)
    assert (again.source.payoffs_of(inputs) == carry.source.payoffs_of(inputs)).all()
    text = export(load_problem("maze4", gamma=0.9), "json").text
    assert (loaded(text).maze.gamma, loaded(text, gamma=0.5).maze.gamma) == (0.9, 0.5)


@pytest.mark.parametrize(
    ("name", "format", "options", "words"),
    [
        ("kk:fig5", "pla", {}, "graded"),
        ("position:3", "pla", {}, "2 actions"),
        ("mux:6", "pla", {"rules": "optimal", "tolerance": 5}, "mean payoffs"),
        ("mux:135", "csv", {}, "2^135 inputs is too large"),
        ("mux:135", "pla", {}, "--rules optimal"),
        ("mux:20", "latex", {}, "at most 4,096 rows"),
        ("mux:6", "map", {}, "only a maze"),
        ("mux:6", "csv", {"tolerance": 5}, "--rules"),
        ("mux:6", "xlsx", {}, "unknown format"),
    ],
)
def test_a_format_that_cannot_hold_it_says_why(name, format, options, words):
    with pytest.raises(InputError, match=re.escape(words)):
        export(name, format, **options)


def test_a_map_refuses_to_lose_gamma():
    with pytest.raises(InputError, match="gamma"):
        export(load_problem("woods1", gamma=0.9), "map")


def test_a_rule_list_warns_of_what_it_loses():
    assert "which inputs occur" in export("woods1", "csv", rules="optimal").warnings[0]
    assert not export("mux:3", "csv", rules="optimal").warnings


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 4}, "upgrade xcslab"),
        ({"format": "other"}, "holds no problem"),
        ({"actions": 3}, "3 numbers"),
        ({"diagram": None}, "exactly one of"),
        ({"diagram": {"payoffs": [[1, 0]], "branches": [[0, 0, 1]]}}, "node 1"),
        ({"diagram": {"payoffs": [[1, 0]], "branches": [[0, 0, 0], [0, 0, 1]]}}, "one order"),
        ({"diagram": {"payoffs": [[1, "high"]], "branches": []}}, "diagram.payoffs.0.1"),
    ],
)
def test_damaged_json_is_refused(change, words):
    assert words in refused(json.dumps(json.loads(export("mux:3", "json").text) | change))


def test_version_1_stays_readable():
    start = '{"format": "xcslab", "version": 1, "length": 1, "actions": 2, '
    table = '"table": {"inputs": ["1", "0"], "payoffs": [[0, 5], [5, 0]]}}'
    diagram = '"diagram": {"payoffs": [[5, 0], [0, 5]], "branches": [[0, 0, 1]]}}'
    for content in (table, diagram):
        assert pays(loaded(start + content)) == {"0": (5, 0), "1": (0, 5)}


def test_a_name_stays_text():
    named = Problem("\\bf{50%_a}&<b>$~^\n.e", load_problem("bits:0011").source)
    latex = export(named, "latex", rules="optimal")
    assert (
        r"of \textbackslash{}bf\{50\%\_a\}\&\textless{}b\textgreater{}\$"
        r"\textasciitilde{}\textasciicircum{} .e: 4 rules.}"
    ) in latex.text
    assert r"\texttt{1\#} & $1$ & $1000$ \\" in latex.text
    pla = export(named, "pla")
    assert loaded(pla.text).digest == named.digest
    assert "<b>" not in pla._repr_html_()
