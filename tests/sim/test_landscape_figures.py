from itertools import combinations

import pytest

from tests.oracles.conditions import subsumes
from xcs_sim.report.landscape_figures import karnaugh_figure
from xcs_theory.difficulty.landscape import landscape
from xcs_theory.difficulty.landscape_figures import graph_figure, save_landscape
from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table


@pytest.mark.parametrize("draw", [graph_figure, karnaugh_figure])
def test_every_optimal_rule_is_labelled_and_no_labels_overlap(draw):
    found = landscape("carry:4")
    figure = draw(found)
    figure.draw_without_rendering()
    for action, axes in enumerate(figure.axes):
        optimal = {rule.condition for rule in found.basins if rule.action == action}
        assert optimal <= {text.get_text() for text in axes.texts}
        boxes = [text.get_window_extent() for text in axes.texts]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_each_cell_of_the_map_names_the_rule_for_its_input():
    inputs = [f"{x:03b}" for x in (0, 1, 2, 4, 6, 7)]
    table = Table.of([list(map(int, x)) for x in inputs], [[0], [0], [5], [5], [5], [9]])
    (axes,) = karnaugh_figure(landscape(Problem("partial", table))).axes
    assert len(axes.texts) == 8
    for text in axes.texts:
        x, y = text.get_position()
        bits = axes.get_yticklabels()[y].get_text() + axes.get_xticklabels()[x].get_text()
        assert subsumes(text.get_text(), bits) if bits in inputs else text.get_text() == "-"


def test_a_problem_too_large_to_draw_writes_nothing(tmp_path):
    with pytest.raises(LimitError, match="limited to 8 bits"):
        save_landscape(landscape("decoder:4"), tmp_path / "pictures")
    assert not list(tmp_path.iterdir())
