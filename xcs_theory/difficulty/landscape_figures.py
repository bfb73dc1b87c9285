"""A rule landscape as two pictures: the graph of accurate rules, and a Karnaugh map of [O]."""

from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from xcs_theory.conditions.ternary import order
from xcs_theory.difficulty.landscape import Landscape
from xcs_theory.display import cell, counted
from xcs_theory.display.figures import COLOURS, literal, panels, publish
from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats

MAX_DRAWN_LENGTH = MAX_DRAWN_ACTIONS = 8
_NAMED_LEVELS = 6
# Inches: a character of a label, the room that an upright label needs, and the widest graph.
_CHARACTER, _UPRIGHT, _WIDEST = 0.068, 0.15, 18.0
_LABEL = {"family": "monospace", "size": 8}
_SHAPES = {"o": "accurate rule", "^": "peak, not in [O]", "s": "rule of [O]"}


def require_drawable(problem: Problem) -> None:
    problem.space.require_binary("a Karnaugh map", "leave out --out to get only the numbers")
    if problem.length > MAX_DRAWN_LENGTH or problem.actions > MAX_DRAWN_ACTIONS:
        raise LimitError(
            f"pictures are limited to {MAX_DRAWN_LENGTH} bits and {MAX_DRAWN_ACTIONS} actions; "
            "leave out --out to get only the numbers"
        )


def save_landscape(found: Landscape, folder: Path | str) -> list[Path]:
    """Write `landscape` and `karnaugh` in `folder` as PNG, PDF and SVG, and return the paths."""
    figures = {"landscape": graph_figure(found), "karnaugh": karnaugh_figure(found)}
    for name, figure in figures.items():
        publish(figure, Path(folder, name), name, keep_png=True)
    return [Path(folder, f"{name}.{kind}") for name in figures for kind in ("png", "pdf", "svg")]


class _Palette:
    """A colour for each payoff: a named one for a few levels, and a scale for many."""

    def __init__(self, payoffs: Iterable[float], paleness: float) -> None:
        self._levels = sorted(set(payoffs))
        self._named = len(self._levels) <= _NAMED_LEVELS
        full = COLOURS if self._named else colormaps["viridis"](np.arange(256))
        self._colours = to_rgba_array(full) * (1 - paleness) + paleness
        span = Normalize(self._levels[0], self._levels[-1])
        self._scale = ScalarMappable(span, ListedColormap(self._colours))

    def __call__(self, payoffs: ArrayLike) -> Floats:
        if self._named:
            return np.asarray(self._colours[np.searchsorted(self._levels, payoffs)])
        return np.asarray(self._scale.to_rgba(np.asarray(payoffs)))

    def explain(self, figure: Figure, others: Iterable[Artist]) -> None:
        handles = list(others)
        if self._named:
            pairs = zip(self._levels, self._colours.tolist(), strict=False)
            handles += [Patch(color=colour, label=f"pays {cell(p)}") for p, colour in pairs]
        else:
            figure.colorbar(self._scale, ax=figure.axes, label="Payoff", shrink=0.7)
        if handles:
            figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False)


def graph_figure(found: Landscape) -> Figure:
    """A panel an action, with general rules above specific ones. Action mutations, which would run
    between panels, are not drawn. Where labels would collide, [O] and the peaks keep theirs."""
    require_drawable(found.problem)
    nodes, length, actions = found.graph.nodes, found.problem.length, found.problem.actions
    graphs = [
        nx.Graph(found.graph.subgraph(n for n in nodes if nodes[n]["action"] == action))
        for action in range(actions)
    ]
    layouts = [_rows(graph) for graph in graphs]
    widest = max(len(row) for rows in layouts for row in rows.values())
    width = min(max(5.5, _UPRIGHT * 1.1 * widest), _WIDEST)
    heights = [0.5 + (len(rows) + 0.3) * (0.5 + _CHARACTER * length) for rows in layouts]
    columns = 2 if width < 7 and actions > 1 else 1
    figure, all_axes = panels(actions, columns)
    figure.set_size_inches(columns * (width + 1), max(heights) * -(-actions // columns) + 0.8)
    palette = _Palette((nodes[name]["payoff"] for name in nodes), 0)
    for action, (axes, graph, rows) in enumerate(zip(all_axes, graphs, layouts, strict=True)):
        _draw_graph(axes, graph, rows, palette, width)
        axes.set_title(f"Action {action}", loc="left", size=10)
    key = [
        Line2D([], [], marker=shape, label=meaning, color="white", markeredgecolor="black")
        for shape, meaning in _SHAPES.items()
    ]
    palette.explain(figure, key)
    _title(figure, found, f"accurate rules, joined by one {found.mutation} mutation")
    return figure


def _rows(graph: "nx.Graph[str]") -> dict[int, list[str]]:
    """The rules of each order, by component, and within one near their neighbours."""
    nodes = graph.nodes
    components = sorted(nx.connected_components(graph), key=min)
    part = {name: number for number, names in enumerate(components) for name in names}
    rows: dict[int, list[str]] = {}
    for name in sorted(graph, key=lambda name: (order(nodes[name]["condition"]), part[name], name)):
        rows.setdefault(order(nodes[name]["condition"]), []).append(name)
    across = _across(rows)
    for level in [*rows, *reversed(rows)] * 3:
        pulls = {name: fmean(across[n] for n in (name, *graph[name])) for name in rows[level]}
        rows[level].sort(key=lambda name: (part[name], pulls[name]))
        across |= _across({level: rows[level]})
    return rows


def _across(rows: dict[int, list[str]]) -> dict[str, float]:
    return {name: (at + 0.5) / len(row) for row in rows.values() for at, name in enumerate(row)}


def _link(one: tuple[float, int], other: tuple[float, int]) -> Floats:
    """A line, or within one row an arch, which the rules in between do not hide."""
    if one[1] != other[1]:
        return np.array([one, other])
    rise = 0.5 * abs(one[0] - other[0]) ** 0.5 * np.sin(np.linspace(0, np.pi, 16))
    return np.linspace(one, other, 16) - np.outer(rise, (0, 1))


def _draw_graph(
    axes: Axes, graph: "nx.Graph[str]", rows: dict[int, list[str]], palette: _Palette, width: float
) -> None:
    nodes, across = graph.nodes, _across(rows)
    at = {name: (across[name], level) for level, row in rows.items() for name in row}
    links = [_link(at[one], at[other]) for one, other in sorted(map(sorted, graph.edges))]
    faint = min(0.6, max(0.04, 12 / (1 + len(links)) ** 0.6))
    axes.add_collection(LineCollection(links, colors="#555555", linewidths=0.6, alpha=faint))
    for level, row in rows.items():
        shapes = {n: "s" if nodes[n]["optimal"] else "^" if nodes[n]["peak"] else "o" for n in row}
        room = width / len(row)
        for shape in _SHAPES:
            names = [name for name in row if shapes[name] == shape]
            axes.scatter(
                [across[name] for name in names],
                [level] * len(names),
                s=np.clip(60 * room, 2, 5.5) ** 2 * (1 if shape == "o" else 2),
                c=palette([nodes[name]["payoff"] for name in names]),
                marker=shape,
                edgecolors="none" if shape == "o" else "black",
                linewidths=0.7,
                zorder=3,
            )
        flat = room > _CHARACTER * (len(nodes[row[0]]["condition"]) + 1)
        below = level == max(rows)
        labelled: list[float] = []
        for name in sorted(row, key=lambda name: "s^o".index(shapes[name])):
            crowded = shapes[name] == "o" and room < _UPRIGHT
            if crowded or any(abs(across[name] - x) * width < _UPRIGHT for x in labelled):
                continue
            labelled.append(across[name])
            axes.annotate(
                nodes[name]["condition"],
                at[name],
                xytext=(0, -7 if below else 6),
                textcoords="offset points",
                ha="center",
                va="top" if below else "bottom",
                rotation=0 if flat else 90,
                font={**_LABEL, "weight": "bold" if shapes[name] == "s" else "normal"},
                bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.3},
            )
    axes.set(xlim=(0, 1), ylim=(max(rows) + 0.7, min(rows) - 0.6), xticks=[], yticks=list(rows))
    axes.set_ylabel("Specific positions")
    axes.spines["bottom"].set_visible(False)
    axes.grid(False)


def karnaugh_figure(found: Landscape) -> Figure:
    """The [O] of the landscape `found`, with a map an action. Each cell is an input and names its
    rule, and heavy lines part the rules. As on any Karnaugh map, a rule may lie in pieces."""
    problem = found.problem
    require_drawable(problem)
    down, length = problem.length // 2, problem.length
    rows, columns = _gray(down), _gray(length - down)
    inputs = np.array([[int(row + column, 2) for column in columns] for row in rows])
    width = max(3.2, len(columns) * (_CHARACTER * length + 0.16) + 0.9)
    across = min(problem.actions, max(1, int(_WIDEST // width)), 4)
    figure, all_axes = panels(problem.actions, across)
    height = (0.4 * len(rows) + 1) * -(-problem.actions // across)
    figure.set_size_inches(max(across * width, 6.4), height + 0.8)
    palette = _Palette((rule.payoff for rule in found.basins), 0.5)
    numbers = np.array(problem.table.numbers)
    for action, axes in enumerate(all_axes):
        rules = [rule for rule in found.basins if rule.action == action]
        owners = np.full(1 << length, -1)
        for number, rule in enumerate(rules):
            owners[numbers[problem.table.matched(rule.condition)]] = number
        grid = owners[inputs]
        colours = palette(np.array([rule.payoff for rule in rules])[grid])
        colours[grid < 0] = 1
        axes.imshow(colours, aspect="auto", interpolation="nearest")
        borders = []
        for (y, x), number in np.ndenumerate(grid):
            text = rules[number].condition if number >= 0 else "-"
            axes.text(x, y, text, ha="center", va="center", font=_LABEL)
            if x and grid[y, x - 1] != number:
                borders.append([(x - 0.5, y - 0.5), (x - 0.5, y + 0.5)])
            if y and grid[y - 1, x] != number:
                borders.append([(x - 0.5, y - 0.5), (x + 0.5, y - 0.5)])
        axes.add_collection(LineCollection(borders, colors="black", capstyle="projecting"))
        axes.set_xticks(range(len(columns)), columns, font=_LABEL)
        axes.set_yticks(range(len(rows)), rows, font=_LABEL)
        axes.set(xlabel=_bits(range(down, length)), ylabel=_bits(range(down)))
        axes.set_title(f"Action {action}", loc="left", size=10)
        axes.spines[:].set(visible=True, linewidth=1.5)
        axes.tick_params(length=0)
        axes.grid(False)
    absent = Patch(facecolor="white", edgecolor="black", label="never occurs")
    palette.explain(figure, [absent] * bool(problem.dont_cares))
    what = "[O]" if found.proved else "a non-overlapping rule set, not proved minimal"
    _title(figure, found, f"{what}, {counted(len(found.basins), 'rule')}")
    return figure


def _gray(bits: int) -> list[str]:
    return [f"{n ^ n >> 1:0{bits}b}" for n in range(1 << bits)] if bits else [""]


def _bits(positions: range) -> str:
    return " ".join(f"x{position}" for position in positions)


def _title(figure: Figure, found: Landscape, what: str) -> None:
    name = found.problem.name
    tolerance = f" (tolerance {cell(found.tolerance)})" if found.tolerance else ""
    short = name if len(name) <= 40 else f"{name[:37]}..."
    figure.suptitle(literal(f"{short}{tolerance}: {what}"), size=11, wrap=True)
