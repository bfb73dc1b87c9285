"""Tables of awkward words, written by pandas, read as the problems of their DataFrames."""

import csv
import random
import re

import pandas as pd
import pytest

from tests.theory.files import loaded
from xcs_theory import InputError, export, load_problem

WORDS = [
    *("table", "Table 1", "fig", "figure", "Source:", "total", "-", "+", "--", "---", "#", "# x"),
    *("*", "T", "F", "t", "x", "y", "n", "A", "Aa", "aa", "01", "1", "0", "2", "=1", "@home", "."),
    *("Na", "Nan", "None", "NAB", "a", "b", "c", "class", "label", "state", "action", "next"),
    *("light blue", "a,b", "a;b", "a|b", 'say "no"', "it's", "é"),
]
DIALECTS = [
    {},
    {"sep": ";"},
    {"sep": "\t"},
    {"sep": "|"},
    {"sep": " "},
    {"quoting": csv.QUOTE_ALL},
    {"sep": ";", "lineterminator": "\r\n"},
    {"index": True},
]
CURES = {"--header": "header", "--letter-case": "letter_case"}
TABLES = 400


def drawn(seed):
    draw = random.Random(seed)
    names = [*"abcd"[: draw.randint(1, 4)], draw.choice(["class", "class", "kind"])]
    rows = draw.randint(4, 30)
    while True:
        pools = [draw.sample(WORDS, draw.randint(2, 4)) for _ in names]
        frame = pd.DataFrame([[draw.choice(p) for p in pools] for _ in range(rows)], columns=names)
        # In a file, a lone column of bit strings holds whole inputs, and not one attribute.
        whole = len(names) == 2 and "01" in pools[0]
        if (frame.nunique() > 1).all() and not whole:
            return frame, draw.choice(DIALECTS), draw.random() < 0.7


def same(one, other):
    def values(problem):
        return [own for _, own in problem.inputs.attributes or [("", ("0", "1"))] * problem.length]

    return (one.digest, values(one), one.classes) == (other.digest, values(other), other.classes)


def read_or_cured(text, header):
    """The problem, after taking up each option that a refusal names, and those options."""
    options = {}
    while True:
        try:
            return loaded(text, data=True, **options), options
        except InputError as error:
            (name,) = {name for flag, name in CURES.items() if flag in str(error)} - set(options)
            options[name] = header if name == "header" else "keep"


def test_a_table_reads_as_its_frame_or_is_refused_with_the_cure():
    refusals = []
    for seed in range(TABLES):
        frame, dialect, header = drawn(seed)
        text = frame.to_csv(
            **{"index": False} | (dialect if header else {**dialect, "index": False}), header=header
        )
        problem, options = read_or_cured(text, header)
        assert same(problem, load_problem(frame.iloc[:, :-1], frame.iloc[:, -1])), (seed, text)
        assert problem.read.rows == len(frame)
        if header and "class" in frame:
            refusals.append(bool(options))
    assert sum(refusals) <= len(refusals) / 10


@pytest.mark.parametrize("start", [0, 50])
def test_an_export_reads_back_with_the_options_that_it_names(start):
    for seed in range(start, start + 50):
        frame = drawn(seed)[0].drop_duplicates()
        problem = load_problem(frame.iloc[:, :-1], frame.iloc[:, -1])
        exported = export(problem)
        flags = re.findall(r"--(data|header|letter-case)", " ".join(exported.warnings))
        options = {flag.replace("-", "_"): flag != "letter-case" or "keep" for flag in flags}
        again = loaded(exported.text, **options)
        assert again.table.inputs.tolist() == problem.table.inputs.tolist(), (seed, exported.text)
        assert again.table.payoffs == pytest.approx(problem.table.payoffs)
