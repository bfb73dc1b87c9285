"""Tables and rule lists, as papers print them and as people save them."""

import gzip
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.theory.files import loaded, outputs, pays, refused
from xcs_theory.analysis import analyze
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats import files, rows
from xcs_theory.loading import load_problem
from xcs_theory.problems.diagram import Diagram

# The facts of Kovacs & Kerber 2001, figures 1, 2, 3 and 5: the 3-multiplexer.
MUX = {f"{n:03b}": int(output) for n, output in enumerate("00110101")}
RULES = {"00#": 0, "01#": 1, "1#0": 0, "1#1": 1}
PAID = ("Input", "Action", "Reward")
FIGURES = {
    1: [("Input", "Output"), *MUX.items()],
    2: [PAID, *((x, a, 1000 * (a == MUX[x])) for x in MUX for a in (0, 1))],
    3: [PAID, *((c, a, 1000 * (a == RULES[c])) for c in RULES for a in (0, 1))],
    5: [PAID, *((x, a, 1000 * (a == MUX[x]) + 100 * int(x, 2)) for x in MUX for a in (0, 1))],
}
CLEAN = "input,output\n" + "".join(f"{x},{y}\n" for x, y in MUX.items())
BITS = "".join(f"{','.join(x)},{y}\n" for x, y in MUX.items())


@pytest.mark.parametrize(("figure", "size"), [(1, 8), (2, 8), (3, 8), (5, 16)])
@pytest.mark.parametrize("caption", ["", "2. The 3 multiplexer, with rewards.", "Figure 3 of 5"])
def test_the_papers_figures_read_as_pasted(figure, size, caption):
    gap = " \N{NO-BREAK SPACE} "
    pasted = "".join(gap + gap.join(map(str, row)) + "\n" for row in FIGURES[figure])
    assert analyze(loaded(pasted + caption)).size == size


SAVED = {
    "no header": CLEAN.split("\n", 1)[1],
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "semicolons": CLEAN.replace(",", ";").upper(),
    "tabs": CLEAN.replace(",", "\t"),
    "padded tabs": CLEAN.replace(",", "\t\t "),
    "spaces after commas": CLEAN.replace(",", " ,  "),
    "quoted": "".join('"{}","{}"\n'.format(*row) for row in FIGURES[1]),
    "kept as text": "input,output\n" + "".join(f"'{x},{y}\n" for x, y in MUX.items()),
    "title": "The 3-multiplexer, 2001,,\n,,\n" + CLEAN.replace("\n", ",,\n,,,\n"),
    "title that starts as a row": "11 multiplexer\n" + CLEAN.replace(",", " "),
    "title in Latin-1": "Größe\n".encode("latin-1") + CLEAN.encode(),
    "title and no header": "My multiplexer\n" + BITS,
    "comments": "# made by hand, twice\n" + CLEAN.replace("100,", "# the upper half, too\n100,"),
    "truth values": "a,b,c,Class\n" + BITS.replace("0", "FALSE").replace("1", "True"),
    "T and F": "p q r f\n" + BITS.replace("0", "F").replace("1", "T").replace(",", " "),
    "names": CLEAN.replace(",0", ",edible").replace(",1", ",Poisonous"),
    "long names": CLEAN.replace(",0", ",good to eat").replace(",1", ",not good to eat"),
    "numbered": "#,a,b,c,y\n" + "".join(f"{n},{row}\n" for n, row in enumerate(BITS.split(), 1)),
    "signs": CLEAN.replace(",0", ",-1"),
    "bits": BITS,
    "savetxt": "# a,b,c,y\n" + BITS.replace("0", "0.000e+00").replace("1", "1.000e+00"),
    "pandas": ",0,1,2,3\n" + "".join(f"{n},{row}\n" for n, row in enumerate(BITS.split())),
    "class first": "class,a,b,c\n" + "".join(f"{y},{','.join(x)}\n" for x, y in MUX.items()),
    "columns swapped": "".join(f"{y},{x}\n" for x, y in FIGURES[1]),
    "notes": "a,b,c,class,notes\n" + BITS.replace("\n", ",checked\n"),
    "markdown": "| input | output |\n|---|---|\n" + "".join(f"| {x} | {MUX[x]} |\n" for x in MUX),
    "two files joined": CLEAN + CLEAN,
    "zeros lost": "input,output\n" + "".join(f"{int(x)},{y}\n" for x, y in MUX.items()),
    "X as the wildcard": "x,y,f,g\n0,0,x,0\n0,1,x,1\n1,X,0,0\n1,X,1,1\n",
    "X within inputs": "x11 1\n00X 0\n01x 1\n1x0 0\n1x1 1\n",
    "y and n": "a,b,c,class\n" + BITS.replace("0", "n").replace("1", "y"),
    "y and n with no header": BITS.replace("0", "n").replace("1", "y"),
    "numbered title": "1. Introduction\n2024-01-02\n" + BITS,
    "two header lines": "Inputs,,,Output\nA,B,C,Y\n" + BITS,
    "a quote in a comment": CLEAN.replace("100,", '# the upper half,"roughly\n100,'),
    "full stops": CLEAN.replace(",0", ",cat").replace(",1", ",dog").replace("cat", "cat.", 1),
    "wildcards": "00-,0\n01*,1\n1#0,0\n1-1,1\n",
    "rules that begin with #": "#00 0\n#11 1\n001 0\n010 1\n101 1\n110 0\n",
    "bits that begin with #": "# 0 0 0\n# 1 1 1\n0 0 1 0\n0 1 0 1\n1 0 1 1\n1 1 0 0\n",
    "rules that begin with -": "-00,0\n-11,1\n00-,0\n01-,1\n1-0,0\n1-1,1\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_is_the_clean_file(form):
    assert pays(loaded(SAVED[form])) == pays(load_problem("mux:3"))


@pytest.mark.parametrize(
    ("mark", "written", "values"),
    [
        (";", ("0,5", "1.250,25"), (0.5, 1250.25)),
        (";", ("357,911", "1000"), (357.911, 1000)),
        (";", ("1.000", "0,5"), (1000, 0.5)),
        (";", ("1.000", "0.5"), (1, 0.5)),
        (",", ("357.911", "1e3"), (357.911, 1000)),
        (",", ('"1,000"', "0.5"), (1000, 0.5)),
        (",", ('"1,000"', '"1,000,000"'), (1e3, 1e6)),
        ("\t", ("357.911", "1000"), (357.911, 1000)),
        ("\t", ("357.911", "504.100"), (357.911, 504.1)),
        ("\t", ("1.000", "0.000"), (1, 0)),
        (",", ("1.125", "0"), (1.125, 0)),
        (" ", ("\N{MINUS SIGN}0,5", "2"), (-0.5, 2)),
    ],
)
def test_decimal_marks(mark, written, values):
    text = "".join(mark.join(("0#", str(a), reward)) + "\n" for a, reward in enumerate(written))
    assert pays(loaded(text)) == {"00": values, "01": values}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "\n001,1\n", "line 3 and line 11 give the input 001 different outputs"),
        ("0#,0,5\n0#,1,0\n#1,0,6\n#1,1,0", "line 1 and line 3 give the input 01 different rewards"),
        ("00,0,5\n00,1,0\n01,1,5", "line 3: the input 01 has no reward for action 0"),
        ("input,output\n1,0\n10,1\n101,1", "line 2: the input '1' is shorter than the 3 bits"),
        ("input,output\n1.01E+19,0", "a spreadsheet has made it a number"),
        ("0O1,1\n010,1", "line 1: '0O1, 1' may name the columns or be a row"),
        ("input,class\nO01,yes\n010,yes", "line 2: 'O01' is not a string"),
        ("a,b,c,class\n0,?,?,cat\n0,1,1,dog", "line 2: '?'"),
        ("000,1\nsome words\n001,0", "line 2: 'some words' is not a row"),
        ("000 1\n001\n010 0", "line 2: '001' is not a row"),
        ("000,1\n001,\n", "line 2: '001,' is not a row"),
        ("000,1\n001,l\n010,1", "line 2: 'l'"),
        ("0,0,1000\n0,1,0\n1,0,0\n1,1,1000", "may be a class or a reward"),
        ("00;0;1,000\n00;1;0", "line 1: '1,000' is ambiguous: it may hold a decimal mark"),
        ("00\t0\t1.000\n00\t1\t0", "line 1: '1.000' is ambiguous: it may hold a decimal mark"),
        ("input,action,reward\n00,0,0,5", "has 3 cells where the table has 4"),
        ("input,action,reward\n00,0,\n", "line 2: an empty cell is not a valid reward"),
        ("00,0,nan", "line 1: 'nan' is not a valid reward"),
        ("a,b,y,notes\n0,0,0,seen\n0,1,1,seen", "line 2: 'seen' is the only class"),
        ("input,reward\n00,5", "no action column"),
        ("x0,x1,x10,x2,class\n0,0,0,0,1", "out of order"),
        ('00,1\n"01,0\n10,1', "check its quotes"),
        ('input,output\n"000O,"0"\n001,0', "check its quotes"),
        ("a,b,class\n0,0,0\n0,1,?!\n1,0,1", "line 3: '?!'"),
        ("0,0,0,0\n0,7,1,0\n7,0,0,1\n", "line 2: '7'"),
        ("00;0\n01,1\n10,1\n11,0", "line 1: '00;0'"),
        ("00,0,1\n01,1\n10,1\n11,0", "line 1: '00,0,1' is not a row"),
        ("class,a,b\n0,0,0,0\n1,0,1,0", "line 1: 'class,a,b' is not a row"),
        ("a,b,c,class\nn,n,n n\nn,y,n,y\ny,n,y,y\ny,y,n,n", "line 2: 'n,n,n n' is not a row"),
        ("input,output\n", "no row"),
        (" \n", "empty"),
        (CLEAN.encode("utf-16"), "save it as CSV in UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line_and_cause(text, words):
    assert words in refused(text)


def test_omitted_inputs_are_dont_cares():
    problem = loaded("00#,1\n000,1\n110,0\n111,x\n")
    assert outputs(problem) == {"000": 1, "001": 1, "110": 0}
    assert ("don't-care inputs", "5 (they never occur)") in analyze(problem).summary()


def test_actions_may_be_bit_strings():
    assert outputs(loaded("00,00\n01,01\n10,01\n11,10")) == {"00": 0, "01": 1, "10": 1, "11": 2}


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("zeros lost", "padded to 3 bits"),
        ("names", "'edible' is 0"),
        ("notes", "left out"),
        ("title and no header", "left out: line 1"),
    ],
)
def test_a_reading_that_may_surprise_is_announced(form, words, caplog):
    loaded(SAVED[form])
    assert words in caplog.text


def test_options_apply_or_are_refused():
    assert pays(loaded("0,0\n1,1", rewards=(1, -1))) == {"0": (1, -1), "1": (-1, 1)}
    assert "--rewards" in refused("00,0,5", rewards=(1, 0))
    assert "--gamma" in refused(CLEAN, gamma=0.5)
    assert "--output" in refused(CLEAN, output=0)


def test_a_name_wins_over_a_file_and_a_missing_file_is_called_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("woods1", "mine"):
        (tmp_path / name).write_text(CLEAN)
    assert [load_problem(spec).length for spec in ("woods1", "./woods1", "mine")] == [16, 3, 3]
    with pytest.raises(InputError, match=r"mine\.csv: there is no such file"):
        load_problem("mine.csv")
    with pytest.raises(InputError, match="folder"):
        load_problem(tmp_path)


def test_limits(monkeypatch):
    assert loaded("1" * 1099 + "0,1").length == 1100
    for text in ("0" * 1101 + ",1", "0," * 1101 + "1", "0," * 2000 + "1", "1" + "#" * 40 + ",1"):
        with pytest.raises(LimitError):
            loaded(text)
    monkeypatch.setattr(files, "MAX_BYTES", 500)
    assert "the file is past the limit" in refused(CLEAN * 10)
    assert "the unpacked file is past the limit" in refused(
        gzip.compress(CLEAN.encode() * 10, mtime=0)
    )


def test_a_long_rule_list_becomes_a_diagram():
    # The 37-multiplexer with its address last, where reading in file order would not end.
    listed = [
        f"{'#' * at}{bit}{'#' * (31 - at)}{at:05b},{bit}\n" for at in range(32) for bit in (0, 1)
    ]
    problem = loaded("".join(listed))
    assert isinstance(problem.source, Diagram)
    inputs = np.random.default_rng(0).integers(2, size=(200, 37), dtype=np.uint8)
    right = inputs[np.arange(200), inputs[:, 32:] @ [16, 8, 4, 2, 1]]
    assert (problem.source.payoffs_of(inputs).argmax(axis=1) == right).all()
    assert "line 2 and line 65" in refused("".join(listed) + "#" * 32 + "00000,0")
    assert "don't-cares" in refused("".join(listed[1:]))


def _meaning(listed):
    """What rows say of each input, or why they are no problem."""
    said = {}
    for condition, action, reward in listed:
        for bits in product(*("01" if symbol == "#" else symbol for symbol in condition)):
            if said.setdefault("".join(bits), {}).setdefault(action, reward) != reward:
                return "different rewards"
    actions = range(1 + max(row[1] for row in listed))
    if any(len(paid) < len(actions) for paid in said.values()):
        return "has no reward"
    return {bits: tuple(paid[action] for action in actions) for bits, paid in said.items()}


@pytest.mark.parametrize("by_diagram", [False, True])
@given(
    st.lists(
        st.tuples(
            st.text("01##", min_size=4, max_size=4),
            st.sampled_from([(0,), (0, 1), (0, 1), (0, 1), (1, 0)]),
            st.sampled_from([5, 5, 5, -1.5]),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_rule_lists_mean_what_their_rows_say(by_diagram, drawn):
    listed = [(c, a, reward + a) for c, actions, reward in drawn for a in actions]
    text, expected = "".join("{},{},{}\n".format(*row) for row in listed), _meaning(listed)
    with pytest.MonkeyPatch.context() as patch:
        if by_diagram:
            patch.setattr(rows, "MAX_BYTES", 0)
        if isinstance(expected, str):
            assert expected in refused(text)
        else:
            assert pays(loaded(text)) == expected
