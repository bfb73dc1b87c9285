"""A sequential check's figures: the baseline's curve, and the states on their map."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from xcs_sim.experiments.batch import Results
from xcs_sim.validation.baseline import Baseline
from xcs_sim.validation.drawing import draw_curve, draw_level
from xcs_sim.validation.states import States
from xcs_sim.validation.summaries import band
from xcs_theory.display.figures import COLOURS, legend_above, literal, panels
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import Grid

_MOST_LABELLED = 16
# A long map is folded into rows this wide.
_FOLD = 12


def baseline_figure(system: str, results: Results, baseline: Baseline) -> Figure:
    """Performance over the whole run and, as the table learns early, over its first tenth."""
    process = results.experiment.problem.transitions
    assert process
    best = float(process.optimal_steps) if process.scored_by == "steps" else process.start_value
    figure, all_axes = panels(2, height=3.2)
    mean, low, high = band(baseline.curves)
    for axes in all_axes:
        draw_curve(axes, results, "performance", system)
        axes.fill_between(baseline.trials, low, high, color=COLOURS[1], alpha=0.18, linewidth=0)
        axes.plot(baseline.trials, mean, "--", color=COLOURS[1], label="tabular Q-learning")
        draw_level(axes, best, "optimum")
    all_axes[1].set_xlim(0, baseline.trials[-1] / 10)
    return legend_above(figure)


def states_figure(states: States) -> Figure:
    grid = states.measures.process.grid
    figure, all_axes = panels(4 if grid else 2, height=3.2)
    _draw_chain(states, *all_axes[-2:])
    if grid:
        grid, misses = _folded(grid), states.values.mean(axis=0) - states.true_values
        reach = float(np.abs(misses).max()) or 1.0
        title = "Predicted value minus true value"
        _draw_map(all_axes[0], grid, misses, title, cmap="RdBu_r", vmin=-reach, vmax=reach)
        title, wrong = "Runs with a wrong action (%)", 100 - 100 * states.right.mean(axis=0)
        _draw_map(all_axes[1], grid, wrong, title, cmap="Oranges", vmin=0, vmax=100)
        for state in {state for group in states.measures.process.aliased for state in group}:
            for axes in all_axes[:2] if len(grid.rows[0]) <= 3 * _MOST_LABELLED else ():
                row, column = grid.cells[state]
                corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * 0.45
                axes.plot(*(corners + np.array([column, row])).T, color=COLOURS[2], linewidth=2)
    return figure


def _draw_chain(states: States, left: Axes, right: Axes) -> None:
    chains = states.measures.chains
    left.plot(chains, states.true_values, "_", color="black", markersize=12, label="true")
    left.plot(chains, states.values.mean(axis=0), "o", color=COLOURS[0], ms=3.5, label="predicted")
    left.set(ylabel="Value of the state")
    left.legend(frameon=False)
    right.plot(chains, 100 * states.right.mean(axis=0), "o", color=COLOURS[1], ms=3.5)
    right.set(ylabel="Runs with an optimal action (%)", ylim=(-4, 104))
    for axes in (left, right):
        axes.set_xlabel(
            "Steps from a reward" + " (0: the optimal policy reaches none)" * (not chains.all())
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _folded(grid: Grid) -> Grid:
    (row, *others), columns = grid.rows, grid.cells[:, 1]
    if others or len(row) <= _FOLD:
        return grid
    width = max(_FOLD, int((4 * len(row)) ** 0.5))
    rows = tuple(row[at : at + width].ljust(width) for at in range(0, len(row), width))
    return Grid(rows, np.column_stack(np.divmod(columns, width)))


def _draw_map(axes: Axes, grid: Grid, values: Floats, title: str, **colours: Any) -> None:
    symbols = np.array(list(map(list, grid.rows)))
    shades = np.full(symbols.shape, np.nan)
    shades[tuple(grid.cells.T)] = values
    axes.imshow(symbols != " ", cmap=ListedColormap(["white", "#8c8c8c"]), vmin=0, vmax=1)
    image = axes.imshow(shades, interpolation="nearest", **colours)
    axes.figure.colorbar(image, ax=axes, shrink=0.8)
    axes.set(title=title)
    axes.set_axis_off()
    for row, column in (
        np.ndindex(symbols.shape) if max(symbols.shape) <= 2 * _MOST_LABELLED else ()
    ):
        shade, symbol = shades[row, column], grid.rows[row][column]
        if np.isnan(shade):
            text, is_dark = literal(symbol.strip("TOQ.")), True
        else:
            text = f"{shade:z.{max(0, 1 - math.floor(math.log10(colours['vmax'])))}f}"
            text *= max(symbols.shape) <= _MOST_LABELLED
            is_dark = abs(shade) > 0.6 * colours["vmax"]
        colour = "white" if is_dark else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=6.5, color=colour)
