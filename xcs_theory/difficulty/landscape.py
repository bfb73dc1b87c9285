"""The rule landscape: accurate rules, joined where one mutation turns one into another.

Kovacs & Kerber explain difficulty by it. Search climbs from specific accurate rules to general
ones, so a rule with a small basin is found late (section 3.2), and a mutation that makes a rule
inaccurate is wasted (section 3.4).
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.difficulty.mutations import Conditions
from xcs_theory.difficulty.spread import spread
from xcs_theory.display import cell, counted
from xcs_theory.display.document import Block, Grid, Result, paragraph
from xcs_theory.errors import LimitError, unknown
from xcs_theory.formats.named import records, with_meanings
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.accuracy import accurate, means
from xcs_theory.rulesets.candidates.sets import Flags, Indices
from xcs_theory.rulesets.solve import TIME_LIMIT, Solver

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

MUTATIONS = ("niche", "free")
MAX_RULES, MAX_EDGES = 150_000, 1_500_000
_READING = (
    "The table lists the rules of [O]. A climb starts at a random accurate rule, and generalises "
    "it one mutation at a time, keeping it accurate, until it reaches a peak. A rule's basin is "
    "the number of rules from which a climb can pass through it, and its attraction is the share "
    'of climbs that end at it. "Stays accurate" and "stays optimal" are the probabilities that a '
    "rule is still accurate, or still in [O], after one mutation."
)


@dataclass(frozen=True)
class Basin:
    """One rule of [O] in its landscape. `Landscape` defines each field."""

    condition: str
    action: int
    payoff: float
    peak: bool
    basin: int
    attraction: float
    stays_accurate: float
    stays_optimal: float


BASIN_COLUMNS = tuple(field.name for field in fields(Basin))


@dataclass(frozen=True, eq=False, repr=False)
class Landscape(Result):
    """A problem's accurate rules, joined by mutation.

    A mutation changes one position or the action, each as likely. A climb starts at any accurate
    rule and takes accurate generalisations, each as likely, until it reaches a peak, which has
    none. With exact accuracy and no don't-cares, the peaks are the maximally general rules.

    The fields, which are also the keys of the JSON, are:

    - `accurate_rules`, `edges`, `peaks`: counts. With don't-cares, two spellings of one rule are
      two nodes, and a mutant that matches nothing is not accurate.
    - `components`, `largest_component`: the number of connected groups, and the largest one's size.
    - `stays_accurate`: the mean probability that an accurate rule's mutant is accurate.
    - `optimal_stays_accurate`: the same, over the rules of [O].
    - `optimal_stays_optimal`: the probability that the mutant of a rule of [O] is in [O].
    - `mean_basin`: the mean number of rules from which some climb passes a given rule of [O].
    - `optimal_attraction`: the share of climbs that end in [O].
    - `basins`: each rule of [O], with its `peak`, `basin`, `attraction`, `stays_accurate` and
      `stays_optimal`.

    [O] is the tied optimum that `analyze` lists, and another may measure differently. Unless
    `proved`, `basins` describes a valid partition that may be larger than [O].

    `graph` is a frozen networkx graph. A node is named as "01#:1", and has the attributes
    `condition`, `action`, `payoff`, `peak` and `optimal`.
    """

    problem: Problem
    mutation: str
    mutate_action: bool
    tolerance: float | None
    proved: bool
    accurate_rules: int
    edges: int
    components: int
    largest_component: int
    peaks: int
    stays_accurate: float
    optimal_stays_accurate: float
    optimal_stays_optimal: float
    mean_basin: float
    optimal_attraction: float
    basins: tuple[Basin, ...]
    graph: "nx.Graph[str]"

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab landscape --json` prints."""
        plain = {name: value for name, value in vars(self).items() if name != "graph"}
        return plain | {"problem": self.problem.name, "basins": self.records()}

    def summary(self) -> list[tuple[str, str]]:
        """Each measure's name and value in words."""
        sites = "the condition or the action" if self.mutate_action else "only the condition"
        proof = "proved" if self.proved else "UNPROVED: a smaller set may exist"
        return [
            ("problem", self.problem.name),
            ("mutation", f"{self.mutation} mutation, which changes {sites}"),
            *([("tolerance", cell(self.tolerance))] if self.tolerance else []),
            (
                "accurate rules",
                f"{self.accurate_rules:,}; one mutation connects "
                f"{counted(self.edges, 'pair')} of them",
            ),
            (
                "components",
                f"{counted(self.components, 'group')} connected by mutations; the largest has "
                f"{counted(self.largest_component, 'rule')}",
            ),
            ("peaks", f"{counted(self.peaks, 'rule')} that no mutation can generalise accurately"),
            ("|[O]|", f"{len(self.basins):,} ({proof})"),
            ("mean basin in [O]", cell(self.mean_basin)),
            ("climbs that end in [O]", cell(self.optimal_attraction)),
            ("accurate rule stays accurate", cell(self.stays_accurate)),
            ("rule of [O] stays accurate", cell(self.optimal_stays_accurate)),
            ("rule of [O] stays in [O]", cell(self.optimal_stays_optimal)),
        ]

    def __repr__(self) -> str:
        counts = f"{self.accurate_rules:,} accurate rules, {self.components:,} components"
        return f"Landscape({self.problem.name!r}, {counts})"

    def records(self) -> list[dict[str, Any]]:
        """A row for each rule of [O], with its basin."""
        return records(self.problem, self.basins)

    def plot(self) -> "Figure":
        """The graph of accurate rules. `karnaugh_figure` draws [O] as a map."""
        from xcs_theory.difficulty.landscape_figures import graph_figure

        return graph_figure(self)

    def blocks(self) -> list[Block]:
        header = [name.replace("_", " ") for name in BASIN_COLUMNS]
        basins = with_meanings(self.problem, self.basins, header, map(astuple, self.basins))
        return [Grid(None, self.summary()), Grid(*basins, "rules"), paragraph(_READING)]


class _Moves(NamedTuple):
    """Mutations from one accurate rule to another, each with its chance."""

    sources: Indices
    targets: Indices
    chances: Floats


def landscape(
    problem: Problem | str,
    *,
    mutation: str = "niche",
    mutate_action: bool = True,
    tolerance: float | None = None,
    time_limit: float = TIME_LIMIT,
) -> Landscape:
    """The graph of a problem's accurate rules, its components, and the basins of [O]'s rules.

    Args:
        problem: A Problem, or a name or path that `load_problem` takes.
        mutation: `niche` swaps # and the input's value; `free` takes any other symbol.
        mutate_action: Whether the action is as likely to mutate as any one position.
        tolerance: As in `analyze`, which gives the [O] that is used.
        time_limit: Seconds for finding [O].
    """
    import networkx as nx

    if mutation not in MUTATIONS:
        raise unknown("mutation", mutation, MUTATIONS)
    problem = load_problem(problem)
    problem.space.require_unordered("the rule landscape")
    conditions = Conditions(problem)
    solver = Solver(problem, "optimal", tolerance, time_limit)
    mutate_action &= problem.actions > 1
    rules, indices = _accurate_rules(problem, conditions, tolerance)
    moves = _moves(conditions, indices, mutation == "free", mutate_action)
    found = solver.rule_set(ties=True)
    best = spread(found.ties, solver.effort).least if found.ties else found.rules

    names = [_name(rule) for rule in rules]
    numbers = {name: number for number, name in enumerate(names)}
    places = [numbers[_name(rule)] for rule in best]
    optimal = np.isin(np.arange(len(rules)), places)
    wild = np.array([rule.condition.count("#") for rule in rules])
    up = wild[moves.targets] > wild[moves.sources]
    peak, attraction = _climbs(moves.sources[up], moves.targets[up], wild)
    kept = np.bincount(moves.sources, moves.chances, len(rules))
    kept_optimal = np.bincount(moves.sources, moves.chances * optimal[moves.targets], len(rules))

    graph: nx.Graph[str] = nx.Graph()
    for name, rule, top, chosen in zip(names, rules, peak.tolist(), optimal.tolist(), strict=True):
        graph.add_node(name, **vars(rule), peak=top, optimal=chosen)
    ends = np.column_stack(moves[:2])[moves.sources < moves.targets]
    graph.add_edges_from((names[one], names[other]) for one, other in ends.tolist())
    sizes = [len(component) for component in nx.connected_components(graph)]

    def below(name: str) -> Iterator[str]:
        return (other for other in graph[name] if other.count("#") < name.count("#"))

    basins = tuple(
        Basin(
            **vars(rule),
            peak=bool(peak[at]),
            basin=1 + sum(1 for _ in nx.generic_bfs_edges(graph, names[at], below)),
            attraction=_rounded(attraction[at]),
            stays_accurate=_rounded(kept[at]),
            stays_optimal=_rounded(kept_optimal[at]),
        )
        for rule, at in zip(best, places, strict=True)
    )
    return Landscape(
        problem=problem,
        mutation=mutation,
        mutate_action=mutate_action,
        tolerance=tolerance,
        proved=found.proved,
        accurate_rules=len(rules),
        edges=len(ends),
        components=len(sizes),
        largest_component=max(sizes),
        peaks=int(peak.sum()),
        stays_accurate=_rounded(kept.mean()),
        optimal_stays_accurate=_rounded(kept[places].mean()),
        optimal_stays_optimal=_rounded(kept_optimal[places].mean()),
        mean_basin=sum(each.basin for each in basins) / len(basins),
        optimal_attraction=_rounded(attraction[places].sum()),
        basins=basins,
        graph=nx.freeze(graph),
    )


def _name(rule: Rule) -> str:
    return f"{rule.condition}:{rule.action}"


def _rounded(chance: float) -> float:
    """Without the noise of a long sum, so that a certainty is exactly 1."""
    return round(float(chance), 12)


def _accurate_rules(
    problem: Problem, conditions: Conditions, tolerance: float | None
) -> tuple[list[Rule], list[Indices]]:
    """The rules, action by action, and each action's conditions."""
    rules: list[Rule] = []
    indices = []
    weights = problem.table.weights
    for action, payoffs in enumerate(problem.table.payoffs.T):
        own = np.flatnonzero(accurate(conditions.matches, payoffs, tolerance, weights))
        if len(rules) + len(own) > MAX_RULES:
            raise LimitError(
                f"a landscape is limited to {MAX_RULES:,} accurate rules; use a smaller problem"
            )
        paid = means(conditions.matches.take(own), payoffs, weights).tolist()
        rules += (Rule(c, action, p) for c, p in zip(conditions.written(own), paid, strict=True))
        indices.append(own)
    return rules, indices


def _moves(
    conditions: Conditions, indices: list[Indices], free: bool, mutate_action: bool
) -> _Moves:
    actions = np.arange(len(indices)).repeat(list(map(len, indices)))
    held = np.concatenate(indices)
    # The number of the accurate rule with each action and condition, or -1.
    numbers = np.full((len(indices), len(conditions.matches)), -1)
    numbers[actions, held] = np.arange(len(held))

    def mutants() -> Iterator[tuple[Indices, Floats]]:
        for mutated, chances in conditions.mutants(held, free):
            yield numbers[actions, mutated], chances
        for step in range(1, len(indices)) if mutate_action else ():
            chances = np.full(len(held), 1 / (len(indices) - 1))
            yield numbers[(actions + step) % len(indices), held], chances

    parts, count = [], 0
    for targets, chances in mutants():
        sources = np.flatnonzero((targets >= 0) & (chances > 0))
        # Every mutation can be undone, so each edge is two moves.
        if (count := count + len(sources)) > 2 * MAX_EDGES:
            raise LimitError(
                f"a landscape is limited to {MAX_EDGES:,} mutations between accurate rules; use a "
                "smaller problem"
            )
        sites = conditions.length + mutate_action
        parts.append((sources, targets[sources], chances[sources] / sites))
    return _Moves(*map(np.concatenate, zip(*parts, strict=True)))


def _climbs(sources: Indices, targets: Indices, wild: Indices) -> tuple[Flags, Floats]:
    """Which rules are peaks, and the share of all climbs that end at each.

    A climb starts at any accurate rule and takes any accurate generalisation, all as likely.
    """
    ways = np.bincount(sources, minlength=len(wild))
    passing = np.ones(len(wild))
    for level in range(wild.max()):
        step = wild[sources] == level
        passing += np.bincount(targets[step], (passing / ways.clip(1))[sources[step]], len(wild))
    return ways == 0, np.where(ways == 0, passing / len(wild), 0.0)
