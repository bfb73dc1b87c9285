"""Our own JSON: any problem exactly, and a rule set beside it."""

import json
from collections.abc import Mapping
from graphlib import CycleError
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from xcs_theory.errors import InputError
from xcs_theory.formats.cells import as_strings, as_symbols
from xcs_theory.formats.writing import require_readable
from xcs_theory.problems.builder import Builder
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.names import refuse_option
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table, require_shape

FORMAT = "xcslab"
VERSION = 1

Model = TypeVar("Model", bound=BaseModel)


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Table(_Part):
    inputs: Annotated[list[Annotated[str, Field(pattern="^[01]+$")]], Field(min_length=1)]
    payoffs: list[list[float]]


class _Diagram(_Part):
    payoffs: Annotated[list[list[float]], Field(min_length=1)]
    branches: list[tuple[int, int, int]]


class _Maze(_Part):
    rows: list[str]
    gamma: float


class _Document(_Part):
    length: int
    actions: int
    table: _Table | None = None
    diagram: _Diagram | None = None
    maze: _Maze | None = None


def parse_json(text: str) -> Any:
    """The file's value. One of ours from a later release is refused."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise InputError("the JSON nests too deeply, or holds too long a number") from None
    if (
        isinstance(value, dict)
        and value.get("format") == FORMAT
        and value.get("version") != VERSION
    ):
        raise InputError(
            f"the file has version {repr(value.get('version'))[:20]}, and this xcslab reads "
            f"version {VERSION}; upgrade xcslab"
        )
    return value


def validated(model: type[Model], value: object) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the value"
        raise InputError(f"{place}: {first['msg']}; export the file again") from None


def read_document(text: str, gamma: float | None = None) -> Table | Diagram | Maze:
    value = parse_json(text)
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise InputError("this JSON holds no problem; write one with xcslab export --format json")
    document = validated(_Document, value)
    require_shape(document.length, document.actions)
    parts = [part for part in (document.table, document.diagram, document.maze) if part]
    if len(parts) != 1:
        raise InputError("the JSON needs just one of the keys table, diagram and maze")
    part = parts[0]
    if isinstance(part, _Maze):
        return Maze(tuple(part.rows), part.gamma if gamma is None else gamma)
    refuse_option("gamma", gamma, "mazes")
    if set(map(len, part.payoffs)) != {document.actions}:
        raise InputError(f"each row of payoffs needs {document.actions} numbers, one an action")
    if isinstance(part, _Diagram):
        return _diagram(part, document.length)
    if set(map(len, part.inputs)) != {document.length}:
        raise InputError(f"each of the inputs needs {document.length} bits")
    return Table.of(as_symbols(part.inputs), part.payoffs)


def _diagram(part: _Diagram, length: int) -> Diagram:
    """Built anew, as the solver relies on a diagram being ordered and reduced."""
    builder: Builder[tuple[float, ...]] = Builder(length, range(length))
    nodes = [builder.leaf(tuple(payoffs)) for payoffs in part.payoffs]
    for position, low, high in part.branches:
        if not (0 <= position < length and 0 <= low < len(nodes) and 0 <= high < len(nodes)):
            raise InputError(f"the diagram's node {len(nodes)} names no position or earlier node")
        nodes.append(builder.branch(position, nodes[low], nodes[high]))
    given = [(-1, 0, 0)] * len(part.payoffs) + part.branches
    try:
        Diagram(length, np.array(given), np.array(part.payoffs)).reading_order()
    except CycleError:
        raise InputError("the diagram's paths must read the positions in one order") from None
    return builder.diagram(nodes[-1])


def write_document(problem: Problem, rule_set: Mapping[str, object] | None = None) -> str:
    content: dict[str, object]
    if maze := problem.maze:
        content = {"maze": {"rows": maze.rows, "gamma": maze.gamma}}
    elif diagram := problem.diagram:
        branches = diagram.nodes[len(diagram.payoffs) :].tolist()
        content = {"diagram": {"payoffs": diagram.payoffs.tolist(), "branches": branches}}
    else:
        source = problem.table
        require_readable(source.inputs.size + 5 * (source.payoffs.size + len(source.inputs)))
        table = {"inputs": as_strings(source.inputs), "payoffs": source.payoffs.tolist()}
        content = {"table": table}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "problem": problem.name,
        "length": problem.length,
        "actions": problem.actions,
        **(rule_set or {}),
        **content,
    }
    entries = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"
