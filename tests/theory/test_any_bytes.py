"""Whatever a file holds, each reader gives a result or our own one-line error."""

import gzip
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.theory.files import loaded, through_file
from tests.theory.test_score import POPULATION, WRITERS, listed
from xcs_theory.errors import InputError
from xcs_theory.exporting import export
from xcs_theory.loading import load_problem
from xcs_theory.scoring.score import read_population

EXAMPLES = int(os.environ.get("XCSLAB_FUZZ_EXAMPLES", "60"))
MUX = load_problem("mux:3")
PROBLEMS = {
    "truth table": "Title\ninput,output\n00#,0\n011,1\n110,1\n",
    "payoff table": "input;action;reward\n0#;0;0,5\n0#;1;1.000\n",
    "data set": "id a b class\n0 0 1 cat\n1 1 1 dog\n",
    "pla": ".i 3\n.o 2\n.type fdr\n.ilb a b c\n0-1 1-\n11- 0~ # note\n.e\n",
    "phased pla": ".mv 3 1 2 2\n#.phase 01\n0 11 1-\n1 01 01\n",
    "digit map": "1 1 1\n0 9 1\n",
    "truth": "0110\n1000\n",
    "map": "TTTT\nT.FT\nTTTT\n",
    "json table": export("bits:0110", "json").text,
    "json diagram": export(MUX, "json").text,
    "json maze": export("woods1", "json").text,
}
POPULATIONS = {name: write(POPULATION[:2]) for name, write in WRITERS.items()}
POPULATIONS |= {format: export(MUX, format, rules="optimal").text for format in ("pla", "json")}
POPULATIONS["listed"] = listed([("01#", 1), ("#11", 1)], "abc")
POPULATIONS["no header"] = "7 00# 0 1000 0.5\n8 1#1 1 0 0.5\n"
PIECES = st.binary(max_size=3) | st.sampled_from(
    [
        *(sign.encode() for sign in "01#-*,;|\t\n \"'.=[{²٣"),
        *(b"", b"9" * 30, b"1e999", b"nan", b"null", b"[]", b"action", b"# ", b"\n.o 0\n"),
    ]
)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("01#.TF\n", max_size=3),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@st.composite
def damaged(draw, text):
    if text.startswith("{") and draw(st.booleans()):
        document = part = json.loads(text)
        while True:
            key = draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
            if not isinstance(part[key], dict | list) or not draw(st.integers(0, 3)):
                part[key] = draw(JSON_VALUES)
                return json.dumps(document).encode()
            part = part[key]
    data = text.encode()
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(PIECES) + data[at + draw(st.sampled_from([0, 1, 4, 15, 999])) :]
    return data


def _result_or_our_error(read):
    try:
        return read()
    except InputError as error:
        assert "\n" not in str(error)
        return None


def _check_problem(data, name="file.txt"):
    if problem := _result_or_our_error(lambda: loaded(data, name)):
        assert loaded(export(problem, "json").text).payoff_levels == problem.payoff_levels


def _check_population(data):
    def read(path):
        return read_population(path, MUX).classifiers

    for rule in _result_or_our_error(lambda: through_file(read, data)) or ():
        assert MUX.payoff_shares(rule.condition, rule.action)


@pytest.mark.parametrize("shape", PROBLEMS)
@settings(max_examples=EXAMPLES)
@given(st.data())
def test_damaged_problem_files(shape, data):
    _check_problem(data.draw(damaged(PROBLEMS[shape])), f"file.{shape}")


@pytest.mark.parametrize("shape", POPULATIONS)
@settings(max_examples=EXAMPLES)
@given(st.data())
def test_damaged_populations(shape, data):
    _check_population(data.draw(damaged(POPULATIONS[shape])))


@settings(max_examples=3 * EXAMPLES)
@given(st.binary() | st.binary().map(gzip.compress) | st.lists(PIECES, max_size=30).map(b"".join))
def test_any_bytes(data):
    for content in (data, b"\x1f\x8b" + data):
        _check_problem(content)
        _check_population(content)


@settings(max_examples=3 * EXAMPLES)
@given(st.text(max_size=9) | st.lists(st.sampled_from([*"()~&|^01 ", "x0", "x3"])).map("".join))
def test_any_expression(text):
    if problem := _result_or_our_error(lambda: load_problem(f"expr:{text}")):
        assert problem.actions == 2


def test_deep_json():
    _check_problem(b'{"a":' * 100_000)
    _check_population(b"[" * 100_000)
