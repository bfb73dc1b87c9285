"""Transition tables: a row an outcome, under the header state,input,action,next,chance,reward."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from operator import getitem

import numpy as np

from xcs_theory.conditions import SYMBOLS, VALUES
from xcs_theory.conditions.boxes import numeral
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.cells import numbers, whole
from xcs_theory.formats.files import notify, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.observations import reading
from xcs_theory.formats.roles import Roles, dropped_columns
from xcs_theory.problem_options import ProblemOptions, allow_only
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.processes import MAX_OUTCOMES, from_outcomes, numbered
from xcs_theory.problems.table import Bits
from xcs_theory.problems.transitions import END, Transitions

COLUMNS = ("state", "input", "action", "next", "chance", "reward")
_NEEDED = ("state", "action", "next", "reward")
_MEANINGS = {name: name for name in (*COLUMNS, "start", "done")} | {
    "nextstate": "next",
    "probability": "chance",
    "prob": "chance",
    "terminated": "done",
}
_ENDS = ("", "end")


def _meanings(grid: Grid) -> tuple[str, ...]:
    return tuple(_MEANINGS.get(re.sub(r"[\W_]", "", name), "") for name in grid.header)


def is_transition_table(grid: Grid) -> bool:
    return {"state", "action", "next"} <= set(_meanings(grid))


def _label(text: str) -> str:
    """Pandas writes 3 as 3.0 in a column with blanks, and `write_transitions` guards formulas."""
    return re.sub(r"^(-?[0-9]+)\.0$", r"\1", unicodedata.normalize("NFC", text.removeprefix("'")))


def _of_states(grid: Grid, column: int, states: Sequence[str]) -> dict[str, int]:
    """The first row on which a column speaks of each state. Its other rows may be empty."""
    said: dict[str, int] = {}
    texts = grid.columns[column]
    for row, (state, text) in enumerate(zip(states, texts, strict=True)):
        if text and _label(texts[first := said.setdefault(state, row)]) != _label(text):
            raise InputError(
                f"line {grid.lines[first]} and line {grid.lines[row]} give the state "
                f"{quoted(state)} different {grid.header[column]}s; make them agree"
            )
    return said


def _inputs(grid: Grid, of_rows: Sequence[str]) -> tuple[Bits, list[tuple[str, str]] | None]:
    states = dict.fromkeys(of_rows)
    if (column := grid.find("input")) is None:
        notify(
            "There is no input column, so each state's input is its number in binary, counting "
            "from 0."
        )
        return numbered(len(states)), None
    said = _of_states(grid, column, of_rows)
    for state in states:
        if state not in said:
            raise InputError(f"the state {quoted(state)} has no input; give it one")
    texts = [text.removeprefix("'").replace(" ", "") for text in grid.columns[column]]
    shown = [(grid.lines[said[state]], texts[said[state]]) for state in states]
    for line, text in shown:
        if not text or set(text) - VALUES.keys():
            raise InputError(f"line {line}: an input must be digits or letters, not {quoted(text)}")
        if len(text) != len(shown[0][1]):
            raise InputError(
                f"the inputs on line {shown[0][0]} and line {line} differ in length; if a "
                "spreadsheet dropped leading zeros, format the column as text"
            )
    values = np.array([[VALUES[symbol] for symbol in text] for _, text in shown], np.uint8)
    if values.max() < 2:
        return values, None
    notify("The inputs are not all bits, so each position is read as a nominal attribute.")
    # As in a data set, an attribute has the values that occur: r, g and b are three, not 28.
    seen = [np.unique(column) if column.max() > 1 else np.arange(2) for column in values.T]
    codes = np.column_stack(list(map(np.searchsorted, seen, values.T))).astype(np.uint8)
    return codes, [(f"x{k}", "".join(SYMBOLS[v] for v in own)) for k, own in enumerate(seen)]


def _actions(of_rows: Sequence[str]) -> list[int]:
    names = list(dict.fromkeys(of_rows))
    if all(re.fullmatch("[0-9]{1,9}", name) for name in names):
        names.sort(key=int)
    if names != list(map(str, range(len(names)))):
        notify("The actions are numbered from 0 in this order: %s.", quoted(", ".join(names)))
    places = {name: number for number, name in enumerate(names)}
    return [places[name] for name in of_rows]


def _outcomes(grid: Grid) -> Grid:
    """The rows that have an action. A state that ends the episode may have a row without one."""
    for name in (name for name in _NEEDED if grid.find(name) is None):
        raise InputError(f"there is no {name} column; use the header {','.join(COLUMNS)}")
    if len(grid.lines) > MAX_OUTCOMES:
        raise LimitError(f"a process has at most {MAX_OUTCOMES:,} outcomes")
    states, actions, followers = (grid.columns[grid.find(name) or 0] for name in _NEEDED[:3])
    for line, state, action, following in zip(grid.lines, states, actions, followers, strict=True):
        if not state or (following and not action):
            raise InputError(f"line {line}: an outcome needs its state and its action; give both")
        if action and state.lower() == "end":
            cure = "remove its rows, or rename the state"
            raise InputError(
                f"line {line}: `end` ends an episode, so it cannot have actions; {cure}"
            )
    if not any(actions):
        raise InputError("the transition table has no rows; give one for each outcome")
    columns = tuple(list(compress(column, actions)) for column in grid.columns)
    return replace(grid, columns=columns, lines=list(compress(grid.lines, actions)))


def read_transitions(name: str, table: Grid, options: ProblemOptions) -> Problem:
    """A next state that has no action of its own ends the episode, as does `end` or a blank."""
    allow_only(options, "gamma", "header", "drop")
    dropped = dropped_columns(table, options)
    meanings = tuple("" if c in dropped else meaning for c, meaning in enumerate(_meanings(table)))
    grid = _outcomes(replace(table, names=meanings))
    states, actions, followers = (
        list(map(_label, grid.columns[grid.find(name) or 0])) for name in _NEEDED[:3]
    )
    if (column := grid.find("done")) is not None:
        for text in (text for text in grid.distinct[column] if text and whole(text) not in (0, 1)):
            raise grid.fault(column, text, "is not allowed; done must be true or false")
        pairs = zip(followers, grid.columns[column], strict=True)
        followers = ["" if whole(done) else following for following, done in pairs]
    places = {state: number for number, state in enumerate(dict.fromkeys(states))}
    if ends := [n for n in dict.fromkeys(followers) if n not in places and n.lower() not in _ENDS]:
        notify("These states have no actions, so they end an episode: %s.", quoted(", ".join(ends)))
    if (column := grid.find("chance")) is not None and "," in "".join(grid.distinct[column]):
        grid = replace(grid, delimiter=";")  # With decimal commas, a point may mark thousands.
    outcomes = zip(
        [places[state] for state in states],
        _actions(actions),
        [places.get(following, END) for following in followers],
        [1.0] * len(states) if column is None else numbers(grid, column, "chance").tolist(),
        numbers(grid, grid.find("reward") or 0, "reward").tolist(),
        strict=True,
    )
    starts = None
    if (column := grid.find("start")) is not None:
        said, given = _of_states(grid, column, states), numbers(grid, column, "start", finite=False)
        starts = [float(given[said[state]]) if state in said else 0.0 for state in places]
    inputs, attributes = _inputs(grid, states)
    made = from_outcomes(
        inputs, list(outcomes), options.get("gamma"), starts, list(places), attributes
    )
    if unused := len(places) - made.states:
        notify("No episode can reach %s of the states, so they are left out.", unused)
    roles = Roles(
        [column for column, meaning in enumerate(meanings) if meaning], meanings.index("state")
    )
    read = reading(replace(table, names=None), roles, options, inputs.shape[1])
    return Problem(name, made, read=replace(read, names=table.names or (), class_=None))


def outcome_rows(process: Transitions) -> list[tuple[int, int, int, float, float]]:
    """Each outcome's state, action, next state or END, chance and reward."""
    pairs = np.repeat(np.arange(len(process.offsets) - 1), np.diff(process.offsets))
    columns = *np.divmod(pairs, process.actions), process.next_states
    return list(
        zip(*(c.tolist() for c in (*columns, process.chances, process.rewards)), strict=True)
    )


def _as_typed(process: Transitions) -> list[str]:
    """The inputs in their values' own names, if those read back in the same order."""
    named = [attribute.values for attribute in process.attributes or ()]
    numbers = [[VALUES.get(name, -1) for name in values] for values in named]
    if not named or any(own[0] < 0 or own != sorted(own) for own in numbers):
        return process.spelled
    return ["".join(map(getitem, named, row)) for row in process.inputs.tolist()]


def write_transitions(process: Transitions) -> str:
    # The quote keeps a spreadsheet from running a name, and the reader from skipping it.
    names = [re.sub(r"^(?=[=+\-@#'])", "'", name) for name in process.names or ()]
    if not names or not {*_ENDS}.isdisjoint(map(str.lower, names)):
        names = list(map(str, range(process.states)))
    names.append("end")
    starts = [] if process.starts is None else [process.starts.tolist()]
    inputs, text = _as_typed(process), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*COLUMNS, *["start"] * len(starts)])
    for state, action, following, *figures in outcome_rows(process):
        spelled = map(numeral, [*figures, *(chances[state] for chances in starts)])
        writer.writerow([names[state], inputs[state], action, names[following], *spelled])
    return text.getvalue()
