"""PLA files, maze maps and expressions."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.theory.files import loaded, outputs, pays, refused
from xcs_theory.analysis import analyze
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats import expressions, rows
from xcs_theory.loading import load_problem
from xcs_theory.problems.diagram import Diagram


@pytest.mark.parametrize("by_diagram", [False, True])
@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("", {"00": 1, "10": 0, "11": 0}),
        (".type fd", {"00": 1, "10": 0, "11": 0}),
        (".type f", {"00": 1, "01": 1, "10": 0, "11": 0}),
        (".type fr", {"00": 1, "01": 1, "10": 0}),
        (".type fdr", {"00": 1, "10": 0}),
        (".type r", {"00": 1, "01": 1, "10": 0, "11": 1}),
    ],
)
def test_each_type_hears_its_own_symbols(kind, expected, by_diagram, monkeypatch):
    if by_diagram:
        monkeypatch.setattr(rows, "MAX_BYTES", 0)
    assert outputs(loaded(f".i 2\n.o 1\n{kind}\n0- 1\n01 -\n10 0\n11 ~\n.e\n")) == expected


def test_an_untidy_pla_and_its_outputs(caplog):
    text = (
        "A title\n# a comment\n.i 3\n.o 2 # two\n.ilb sel a\n b\n.ob mux other\n.p 3\n#########\n"
        "0 4\t2|4~# after a row\n1-\n1 1\n0\n#000 11\n000|01\n"
    )
    assert pays(loaded(text)) == pays(load_problem("mux:3"))
    assert caplog.messages == ["Reading output 0 of 2; --output picks another."]
    assert [x for x, y in outputs(loaded(text, output=1)).items() if y] == ["000"]
    assert "--output must be 0 to 1" in refused(text, output=2)


def test_a_pla_that_was_cut_short_is_announced(caplog):
    loaded(".i 2\n.o 1\n.p 2\n11 1\n")
    assert "declares 2 rows with .p, but has 1" in caplog.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (".mv 3 1 3 1\n0 100 1\n", "line 1: .mv makes this a multi-valued PLA"),
        (".i 2\n.o 1\n.kiss\n", "line 3: .kiss"),
        (".i 2\n.o 1\n.type fr\n0- 1\n-1 0\n", "line 4 and line 5 give the input 01"),
        (".i 3\n.o 1\n0#1 1\n011 1\n", "line 3: # starts a comment"),
        (".i 3\n.o 1\n#01 1\n", "line 3: # starts a comment"),
        (".i 3\n.o 1\n01 1\n011 1\n", "line 3: the row that starts here"),
        (".i 3\n.o 1\n011\n.e\n", "line 3: the row that starts here"),
        (".i 2\n.o 1\n0y 1\n", "line 3: 'y'"),
        (".mv 3 0 2 2 1\n00 01 1\n", "line 2: a variable of two values"),
        (".mv 9 2 1\n", "line 1: .mv takes"),
        (".i 2\n.o 2\n#.phase 0\n", "line 3: #.phase"),
        (".i 2\n.o 1\n.type fr\n00 3\n", "line 4: '3'"),
        (".i 2\n.o 1\n.type esop\n", "line 3: .type must be one of"),
        (".i 2\n.o 1\n00 1\n.e\n11 1\n", "line 5 comes after .e"),
        (".i 2\n00 1\n", "before .i and .o"),
        (".i 2\n.o 1\n-- -\n", "every input is a don't-care"),
        (".i 5000\n.o 1\n", "1 to 1100 bits"),
    ],
)
def test_a_bad_pla_is_refused(text, words):
    assert words in refused(text)


@pytest.mark.parametrize(
    "text",
    [
        ".i 3\n.o 1\n.olb\nmux\n.option unmerged\n01- 1\n1-1 1\n",
        ".i 3\n.o 1\n# 110\n#110\n01x 1\n1X1 1\n",
        ".mv 4 3 1\n01- 1\n1-1 1\n",
        ".mv 4 1 2 2 1\n.label var=1 low high\n0 01 11 1\n1|11|01|1\n",
        ".i 3\n.o 1\n#.phase 0\n00- 1\n1-0 1\n",
        ".i 3\n.o 1\n#.phase 0\n#.phase 0\n01- 1\n1-1 1\n",
        # Without its #, the line is a wish about the result, and the rows are the function.
        ".i 3\n.o 1\n.phase 0\n01- 1\n1-1 1\n",
    ],
)
def test_what_espresso_reads_or_writes(text):
    assert pays(loaded(text)) == pays(load_problem("mux:3"))


def test_a_phase_turns_only_its_own_output_and_keeps_dont_cares(caplog):
    text = ".i 2\n.o 2\n.tipe fr\n#.phase 10\n11 11\n00 0-\n"
    assert outputs(loaded(text, output=0)) == {"00": 0, "01": 0, "10": 0, "11": 1}
    assert outputs(loaded(text, output=1)) == {"01": 1, "10": 1, "11": 0}
    assert "'.tipe' is not an Espresso" in caplog.text and "complement of output 1" in caplog.text


def test_truth_files():
    # From input 7 down to 0: x0, which is the lowest bit, and then x2 and not x1.
    text = "10101010\r\n00110000\r\n"
    assert pays(loaded(text, "f.truth")) == pays(load_problem("bits:00001111"))
    assert pays(loaded(text, "f.truth", output=1)) == pays(load_problem("expr:x2 & ~x1"))
    assert "line 2 has 4 digits" in refused("10101010\n0011\n", "f.truth")
    assert "line 1: 'E'" in refused("E4\n", "f.truth")
    assert "NAME.truth" in refused(text)


def test_a_long_pla_is_solved():
    # x0 x1 + x2 x3 has 3 ON and 4 OFF cubes in its least partition, for each of two actions.
    problem = loaded(f".i 60\n.o 1\n11{'-' * 58} 1\n--11{'-' * 56} 1\n")
    assert isinstance(problem.source, Diagram)
    assert analyze(problem).size == 14


WOODS1 = ".....\n.....\nTTF..\nTTT..\nTTT..\n"


@pytest.mark.parametrize(
    "text",
    [
        WOODS1,
        WOODS1.replace(".", "*"),
        "\ufeffWoods1, by Wilson\r\n\r\n" + WOODS1.lower().replace("\n", " \r\n"),
        " ".join(WOODS1) + "Figure 2: the maze",
        "\n".join(",".join(row) for row in WOODS1.split()),
        WOODS1.translate(str.maketrans(".TF", "019")),
        " ".join(WOODS1.translate(str.maketrans(".TF", "019"))),
    ],
)
def test_maps(text):
    assert loaded(text, gamma=0.9).digest == load_problem("woods1", gamma=0.9).digest


def test_sensor_bits(caplog):
    text = WOODS1.replace("T", "O")
    assert loaded(text, sensor_bits=2).digest == load_problem("woods1").digest
    assert not caplog.text
    assert loaded(text).length == 24 and "--sensor-bits 2" in caplog.text
    assert load_problem("woods1", sensor_bits=3).digest == loaded(text).digest
    # Woods2 repeats Woods1, with two kinds of rock and of food.
    assert pays(load_problem("woods2", sensor_bits=2)) == pays(load_problem("woods1"))
    assert "2 or 3" in refused(text, sensor_bits=4)
    assert "an obstacle" in refused("..\n.F", sensor_bits=3)
    with pytest.raises(InputError, match="--sensor-bits applies only to mazes"):
        load_problem("mux:3", sensor_bits=2)


def test_a_table_whose_class_is_9_is_no_map():
    problem = loaded("0 0 0 9\n0 1 1 1\n")
    assert (outputs(problem), problem.classes) == ({"000": 1, "011": 0}, ("1", "9"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1111\n1091\n1281\n", "line 3: '2' is not a maze cell"),
        ("OOOO\nO.F0\nOOOO\n", "line 2: '0' is not a maze cell"),
        ("TTXT\nT.FT\n", "line 1: 'X' is not a maze cell"),
        ("####\nT.FT\n", "line 1: '#' is not a maze cell"),
        ("TTTT\nT.F\n", "line 2 has 3 cells where line 1 has 4"),
        ("TTTT\nsome words\nT.FT\n", "line 2 is not a row"),
        ("TTTT\nT..T\n", "food"),
        (("." * 400 + "F\n") * 400, "at most 100,000 cells"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_map_is_refused(text, words):
    assert words in refused(text, "my.map")


TERMS = st.recursive(
    st.sampled_from(["x0", "x1", "x2", "x3", "0", "1"]),
    lambda inner: (
        st.tuples(inner, st.sampled_from(["&", " | ", "^"]), inner).map("".join)
        | inner.map("({})".format)
        | inner.map("~{}".format)
    ),
    max_leaves=25,
)


@pytest.mark.parametrize("tabulated", [20, 0])
@given(TERMS)
def test_expressions_bind_as_pythons_do(tabulated, terms):
    text = f"{terms} ^ x3"
    expected = {
        "".join(map(str, bits)): eval(text, {f"x{n}": bit for n, bit in enumerate(bits)}) & 1
        for bits in product((0, 1), repeat=4)
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(expressions, "_MAX_TABULATED", tabulated)
        assert outputs(load_problem(f"expr:{text}")) == expected


def test_long_expressions():
    parity = load_problem("expr:" + "^".join(f"x{n}" for n in range(1100)))
    inputs = np.random.default_rng(0).integers(2, size=(50, 1100), dtype=np.uint8)
    assert (parity.source.payoffs_of(inputs).argmax(axis=1) == inputs.sum(axis=1) % 2).all()
    assert analyze("EXPR: X0 & ~x99 | ~x0 & x50").size == 8
    assert outputs(load_problem("expr:" + "~" * 5001 + "x0")) == {"0": 1, "1": 0}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "ends too soon"),
        ("x0 &", "ends too soon"),
        ("(x0", "left open"),
        ("x0)", "')' at character 3"),
        ("x0 and x1", "'and' at character 4"),
        ("print(x0)", "'print' at character 1"),
        ("1 | 0", "no variable"),
    ],
)
def test_a_bad_expression_is_refused(text, words):
    with pytest.raises(InputError) as caught:
        load_problem(f"expr:{text}")
    assert words in str(caught.value)


def test_expression_limits():
    tangled = "&".join(f"x{n}" for n in range(30)) + "".join(f"|x{n}&x{n + 30}" for n in range(30))
    for text in ("(" * 201 + "x0" + ")" * 201, "x0|" * 40_000 + "x0", "x1100", tangled):
        with pytest.raises(LimitError):
            load_problem(f"expr:{text}")
