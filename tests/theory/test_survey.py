"""The survey of a problem's inputs, against values derived by hand."""

import pytest

from xcs_theory import Problem, load_problem
from xcs_theory.difficulty.survey import survey_of


def test_hidden_parity_is_blind_in_all_its_bits():
    survey = survey_of(load_problem("hidden-parity:4,40"))
    assert (survey.relevant, survey.order, survey.niche) == (4, 4, 16)
    assert (survey.sensitivity, survey.blind_order) == (4, 4)
    # A rule is a guide only if it keeps all four bits.
    assert survey.disagreements == pytest.approx([(1 - kept**4) / 2 for kept in (0, 0.2, 0.5)])


def test_a_multiplexers_rules_are_found_among_its_overlapping_ones():
    survey = survey_of(load_problem("mux:37"))
    assert (survey.order, survey.solving_order, survey.needed_order) == pytest.approx((6, 6, 6))
    # The data bit always matters, and each address bit half the time.
    assert survey.sensitivity == pytest.approx(1 + 5 / 2, abs=0.15)


def test_a_conjunction_has_one_hard_input():
    survey = survey_of(load_problem("expr:x0 & x1 & x2"))
    assert (survey.order, survey.solving_order) == pytest.approx((7 / 8 + 3 / 8, 3))
    assert (survey.guess, survey.blind_order) == (7 / 8, 4 / 8)


def test_a_table_is_surveyed_as_its_diagram_is():
    problem = load_problem("position:5")
    assert survey_of(Problem("table", problem.table)) == survey_of(problem)


@pytest.mark.parametrize("name", ["woods1", "majority:301"])
def test_there_is_no_survey_of_a_maze_or_of_a_huge_diagram(name):
    assert survey_of(load_problem(name)) is None
