"""`in_words`: each expected sentence was worked out from the problem's definition."""

import re
from itertools import product

import pytest

from xcs_theory.describing import in_words
from xcs_theory.loading import load_problem

WORDS = {
    "parity-of:100000": "6 bits; the right action is the opposite of the first bit",
    "bits:1010": "2 bits; the right action is the opposite of the last bit",
    "bits:00110011": "3 bits; the right action is bit 1 (counted from 0)",
    "bits:1001": "2 bits; the right action is 1 if the sum of the bits is even, and 0 otherwise",
    "bits:1111": "2 bits; action 1 is always right",
    "bits:00001000": "3 bits; action 1 is right for 100, and action 0 otherwise",
    "bits:0122": "2 bits; action 0 is right for 00, action 1 for 01, and action 2 otherwise",
    "mux:3": "3 bits; action 0 is right for 00# or 1#0, and action 1 otherwise",
    "mux:70": "70 bits; 2 actions",
    "bits:01@noise=flip:0.1": "1 bit; the right action is the bit; the other payoff is paid with "
    "probability 0.1",
    "process a,0,0,b,1,0 a,0,1,end,1,5 b,1,0,end,1,9 b,1,1,a,1,0": "1 bit; episodes of several "
    "steps, with 2 states and 2 actions; on 0, action 0 pays 0 and leads to 1, action 1 pays 5 and "
    "ends the episode; on 1, action 0 pays 9 and ends the episode, action 1 pays 0 and leads to 0",
}


@pytest.mark.parametrize("name", WORDS)
def test_a_problem_is_put_in_words(name):
    assert in_words(load_problem(name)) == WORDS[name]


def test_the_listed_rules_give_back_the_function():
    checked = 0
    for outputs in map("".join, product("012", repeat=4)):
        words = in_words(load_problem(f"bits:{outputs}"))
        if not (usual := re.search(r"action (\d) (otherwise|is always)", words)):
            continue
        clauses = re.findall(r"action (\d)(?: is right)? for ([^,]+)", words)
        patterns = {a: text.replace(" or ", "|").replace("#", ".") for a, text in clauses}
        said = [
            next((a for a in patterns if re.fullmatch(patterns[a], bits)), usual[1])
            for bits in ("00", "01", "10", "11")
        ]
        assert "".join(said) == outputs
        checked += 1
    # Six of the functions are parities, and get a formula.
    assert checked == 3**4 - 6
