"""Our own JSON: any problem exactly, and a rule set beside it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError
from itertools import groupby, pairwise
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from xcs_theory.errors import InputError
from xcs_theory.formats.cells import as_strings, as_values
from xcs_theory.formats.process_documents import ProcessPart, process_part
from xcs_theory.formats.writing import require_readable
from xcs_theory.problems.builder import Builder
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.names import refuse_option
from xcs_theory.problems.noise import Noise
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.regions import Regions
from xcs_theory.problems.sampling import LEAST_REAL_SHARE, observed_table
from xcs_theory.problems.table import (
    MAX_CELLS,
    Bits,
    Table,
    checked_weights,
    distinct_rows,
    given_weights,
    require_shape,
)
from xcs_theory.problems.transitions import Transitions

FORMAT = "xcslab"
# A file has the lowest version that can hold it. Version 2 adds these keys, and 3 real inputs.
VERSION = 3
_SINCE_2 = {"weights", "outcomes", "repeats", "attributes", "classes", "noise", "slip"}

Model = TypeVar("Model", bound=BaseModel)


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


_Chances = list[Annotated[float, Field(gt=0)]]


class _Outcomes(_Part):
    rows: list[Annotated[int, Field(ge=0, lt=2**31)]]
    payoffs: list[list[float]]
    chances: _Chances


class _Table(_Part):
    inputs: Annotated[
        list[Annotated[str, Field(pattern="^[0-9a-zA-Z]+$")]] | list[list[float | None]],
        Field(min_length=1),
    ]
    payoffs: list[list[float]]
    weights: _Chances | None = None
    outcomes: _Outcomes | None = None
    repeats: list[Annotated[int, Field(ge=1, le=MAX_CELLS)]] | None = None
    attributes: list[tuple[str, list[str]]] | None = None
    classes: list[str] | None = None


class _Diagram(_Part):
    payoffs: Annotated[list[list[float]], Field(min_length=1)]
    branches: list[tuple[int, int, int]]
    weights: _Chances | None = None


class _Regions(_Diagram):
    tests: Annotated[list[tuple[int, int, float]], Field(min_length=1)]


class _Maze(_Part):
    rows: list[str]
    gamma: float
    slip: float = 0.0


class _Document(_Part):
    length: int
    actions: int
    table: _Table | None = None
    diagram: _Diagram | None = None
    regions: _Regions | None = None
    maze: _Maze | None = None
    process: ProcessPart | None = None
    noise: str | None = None


def parse_json(text: str) -> Any:
    """The file's value. One of ours from a later release is refused."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise InputError(
            "the JSON nests too deeply, or holds a number with too many digits"
        ) from None
    if (
        isinstance(value, dict)
        and value.get("format") == FORMAT
        and value.get("version") not in range(1, VERSION + 1)
    ):
        raise InputError(
            f"the file has version {repr(value.get('version'))[:20]}, and this xcslab reads "
            f"up to version {VERSION}; upgrade xcslab"
        )
    return value


def validated(model: type[Model], value: object) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the value"
        raise InputError(f"{place}: {first['msg']}; export the file again") from None


def read_document(text: str, gamma: float | None = None) -> Problem:
    value = parse_json(text)
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise InputError("this JSON holds no problem; write one with xcslab export --format json")
    document = validated(_Document, value)
    noise = None if document.noise is None else Noise.parse(document.noise)
    return Problem("", _source(document, gamma), noise=noise)


def _source(document: _Document, gamma: float | None) -> Table | Diagram | Regions | Transitions:
    require_shape(document.length, document.actions)
    parts = [part for _, part in document if isinstance(part, BaseModel)]
    if len(parts) != 1:
        raise InputError(
            "the JSON needs exactly one of the keys table, diagram, regions, maze and process"
        )
    part: Any = parts[0]
    if isinstance(part, _Maze):
        return Maze(tuple(part.rows), part.gamma if gamma is None else gamma, part.slip)
    if isinstance(part, ProcessPart):
        return part.process(gamma)
    refuse_option("gamma", gamma, "mazes")
    if set(map(len, part.payoffs)) != {document.actions}:
        raise InputError(
            f"each row of payoffs needs {document.actions} numbers, one for each action"
        )
    if isinstance(part, _Regions):
        return _regions(part, document.length)
    if isinstance(part, _Diagram):
        return _diagram(part, document.length)
    if set(map(len, part.inputs)) != {document.length}:
        raise InputError(f"each of the inputs needs {document.length} bits or values")
    spelled = isinstance(part.inputs[0], str)
    inputs: NDArray[Any] = as_values(part.inputs) if spelled else np.array(part.inputs, float)
    table = Table.of(inputs, part.payoffs, part.weights, part.attributes, part.classes)
    if part.outcomes:
        return _with_outcomes(table, inputs, part.outcomes, part.repeats)
    if part.repeats is None:
        return table
    _require_repeats(part.repeats, len(inputs))
    return replace(table, repeats=np.array(part.repeats)[distinct_rows(inputs)[0]])


def _require_repeats(repeats: list[int] | None, count: int) -> None:
    if repeats is not None and (len(repeats) != count or sum(repeats) > MAX_CELLS):
        raise InputError("the repeats do not fit the table; export the file again")


def _with_outcomes(table: Table, inputs: Bits, part: _Outcomes, repeats: list[int] | None) -> Table:
    """The outcomes say all that the table does, so the two must agree."""
    wrong = InputError("the outcomes do not fit the table; export the file again")
    if not np.array_equal(np.unique(part.rows), np.arange(len(inputs))):
        raise wrong
    if set(map(len, part.payoffs)) != {table.payoffs.shape[1]}:
        raise wrong
    _require_repeats(repeats, len(part.rows))
    made = observed_table(
        inputs[part.rows], part.payoffs, part.chances, table.attributes, repeats=repeats
    )
    if not (np.allclose(made.payoffs, table.payoffs) and np.allclose(made.chances, table.chances)):
        raise wrong
    return replace(table, outcomes=made.outcomes, repeats=made.repeats)


def _diagram(part: _Diagram, length: int) -> Diagram:
    """Built anew, as the solver relies on a diagram being ordered and reduced."""
    builder: Builder[tuple[float, ...]] = Builder(length, range(length))
    weights = given_weights(part.weights or [1.0] * len(part.payoffs), len(part.payoffs))
    nodes = [builder.leaf((*paid, w)) for paid, w in zip(part.payoffs, weights, strict=True)]
    for position, low, high in part.branches:
        if not (0 <= position < length and 0 <= low < len(nodes) and 0 <= high < len(nodes)):
            raise InputError(f"the diagram's node {len(nodes)} names no position or earlier node")
        nodes.append(builder.branch(position, nodes[low], nodes[high]))
    given = [(-1, 0, 0)] * len(part.payoffs) + part.branches
    try:
        Diagram(length, np.array(given), np.array(part.payoffs)).reading_order()
    except CycleError:
        raise InputError("the diagram's paths must read the positions in one order") from None
    leaves = np.array(builder.leaves(nodes[-1]))
    diagram = builder.diagram(nodes[-1], leaves[:, :-1])
    return replace(diagram, weights=checked_weights(leaves[:, -1]))


def _regions(part: _Regions, length: int) -> Regions:
    spans = [span for span, _ in groupby(test[:2] for test in part.tests)]
    ends = [0, *(end for span in spans for end in span), length]
    inside = all(0 < cut < stop - first for first, stop, cut in part.tests)
    if not inside or any(a > b for a, b in pairwise(ends)) or part.tests != sorted({*part.tests}):
        raise InputError(
            "each test is [first, stop, threshold], with a threshold that some inputs pass and "
            "some fail; list the tests in rising order, and let their spans be equal or disjoint"
        )
    diagram = _diagram(part, len(part.tests))
    tests, children = diagram.nodes[:, 0], diagram.nodes[:, 1:]
    if ((tests[children] >= 0) & (tests[children] <= tests[:, None])).any():
        raise InputError("the diagram's paths must read the tests in the order of their list")
    regions = Regions.of(length, part.tests, diagram)
    if regions.weights is not None:
        shares = replace(regions, weights=None).chances
        if shares @ regions.weights < LEAST_REAL_SHARE / 2 * regions.weights.max():
            raise InputError("the regions with the most weight are too small to draw inputs from")
    return regions


def _table_part(table: Table) -> dict[str, object]:
    cells = (
        table.payoffs.size + table.count + (table.outcomes.payoffs.size if table.outcomes else 0)
    )
    require_readable(table.inputs.size + 5 * cells)
    outcomes = table.outcomes and {k: v.tolist() for k, v in table.outcomes._asdict().items()}
    return {
        "inputs": (
            np.where(np.isnan(table.inputs), np.array(None), table.inputs).tolist()
            if table.space.ordered
            else as_strings(table.inputs)
        ),
        "payoffs": table.payoffs.tolist(),
        "weights": None if table.weights is None else table.weights.tolist(),
        "outcomes": outcomes,
        "repeats": None if table.repeats is None else table.repeats.tolist(),
        "attributes": table.attributes,
        "classes": table.classes,
    }


def write_document(problem: Problem, rule_set: Mapping[str, object] | None = None) -> str:
    content: dict[str, dict[str, object]]
    if maze := problem.maze:
        content = {"maze": {"rows": maze.rows, "gamma": maze.gamma, "slip": maze.slip or None}}
    elif problem.transitions:
        content = {"process": process_part(problem.transitions)}
    elif isinstance(diagram := problem.source, Diagram | Regions):
        branches = diagram.nodes[len(diagram.payoffs) :].tolist()
        weights = None if diagram.weights is None else diagram.weights.tolist()
        part = {"payoffs": diagram.payoffs.tolist(), "branches": branches, "weights": weights}
        content = {"diagram": part}
        if isinstance(diagram, Regions):
            tests = zip(*diagram.spans.T.tolist(), diagram.thresholds.tolist(), strict=True)
            content = {"regions": {"tests": list(tests), **part}}
    else:
        content = {"table": _table_part(problem.source.tabulate())}
    ((kind, given),) = content.items()
    given = {key: value for key, value in given.items() if value is not None}
    noise = {"noise": str(problem.noise)} if problem.noise else {}
    version = 1 if _SINCE_2.isdisjoint([*given, *noise]) else 2
    document = {
        "format": FORMAT,
        "version": 3 if problem.space.ordered else version,
        "problem": problem.name,
        "length": problem.length,
        "actions": problem.actions,
        **(rule_set or {}),
        **noise,
        kind: given,
    }
    entries = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"
