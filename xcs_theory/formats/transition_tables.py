"""Transition tables: a row an outcome, under the header state,input,action,next,chance,reward."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from operator import getitem

import numpy as np

from xcs_theory.conditions import SYMBOLS, VALUES
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.files import HEAD, notify, quoted
from xcs_theory.formats.writing import numeral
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
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}

Row = dict[str, str]


def _meaning(name: str) -> str | None:
    return _MEANINGS.get(re.sub(r"[\W_]", "", name.lower()))


def _header_line(text: str) -> int | None:
    for number, line in enumerate(text[:HEAD].split("\n")):
        named = {_meaning(word) for word in re.findall(r"\w+", line)}
        if {"state", "action", "next"} <= named and not line.lstrip().startswith("#"):
            return number
    return None


def is_transition_table(text: str) -> bool:
    return _header_line(text) is not None


def _rows(text: str) -> Iterator[tuple[int, Row]]:
    """Each row with its line's number. Whatever stands above the header is a title."""
    first = _header_line(text) or 0
    lines = text.split("\n")[first:]
    if len(lines) > MAX_OUTCOMES + 2:
        raise LimitError(f"a process has at most {MAX_OUTCOMES:,} outcomes")
    delimiter = next((sign for sign in "\t;,|" if sign in lines[0]), " ")
    header: list[str | None] = []
    for number, line in enumerate(lines, first + 1):
        if not line.strip(' \t,;|:"-') or line.lstrip().startswith("#"):
            continue
        try:
            read = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"line {number}: {error}; mend it") from None
        cells = [cell.strip() for cell in (line.split() if delimiter == " " else read)]
        if not header:
            header = _columns(cells)
        elif any(cells[len(header) :]) or any(header[len(cells) :]):
            raise InputError(
                f"line {number} has {len(cells)} cells where the header has {len(header)}; mend it"
            )
        else:
            yield number, {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _columns(names: list[str]) -> list[str | None]:
    header = list(map(_meaning, names))
    for name, meaning in zip(names, header, strict=True):
        if name and meaning is None:
            notify(
                "The column %s has no meaning in a transition table, and is left out.", quoted(name)
            )
        if meaning and header.count(meaning) > 1:
            raise InputError(f"two columns give the {meaning}; remove one")
    for name in _NEEDED:
        if name not in header:
            raise InputError(f"there is no {name} column; use the header {','.join(COLUMNS)}")
    return header


def _number(text: str, what: str, line: int) -> float:
    """As a spreadsheet or a person writes it: 0.25, 0,25, 25% or 1/4."""
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", text) and what != "chance":
        raise InputError(f"line {line}: the comma in {text} may mark thousands; write it without")
    plain = text.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("%", "/100")
    above, slash, below = plain.partition("/")
    try:
        value = float(above) / (float(below) if slash else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"line {line}: the {what} {quoted(text)} is not a number; mend it")
    return value


def _label(text: str) -> str:
    """Pandas writes 3 as 3.0 in a column with blanks, and `write_transitions` guards formulas."""
    return re.sub(r"^(-?[0-9]+)\.0$", r"\1", unicodedata.normalize("NFC", text.removeprefix("'")))


def _of_states(rows: Sequence[tuple[int, Row]], column: str) -> dict[str, tuple[int, str]]:
    """What a column says of each state, on any of its rows, and on which line."""
    said: dict[str, tuple[int, str]] = {}
    for line, row in rows:
        if cell := row.get(column, "").removeprefix("'"):
            first, earlier = said.setdefault(_label(row["state"]), (line, cell))
            if earlier != cell:
                raise InputError(
                    f"line {first} and line {line} give the state {quoted(row['state'])} "
                    f"different {column}s; make them agree"
                )
    return said


def _inputs(
    rows: Sequence[tuple[int, Row]], states: Sequence[str]
) -> tuple[Bits, list[tuple[str, str]] | None]:
    if "input" not in rows[0][1]:
        notify("There is no input column, so each state shows its number, from 0, in binary.")
        return numbered(len(states)), None
    said = _of_states(rows, "input")
    for state in states:
        if state not in said:
            raise InputError(f"the state {quoted(state)} has no input; give it one")
    shown = [(said[state][0], said[state][1].replace(" ", "")) for state in states]
    for line, text in shown:
        if not text or set(text) - VALUES.keys():
            raise InputError(f"line {line}: an input is digits or letters, not {quoted(text)}")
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
    numbers = np.column_stack(list(map(np.searchsorted, seen, values.T))).astype(np.uint8)
    return numbers, [(f"x{k}", "".join(SYMBOLS[v] for v in own)) for k, own in enumerate(seen)]


def _actions(rows: Sequence[tuple[int, Row]]) -> dict[str, int]:
    names = list(dict.fromkeys(_label(row["action"]) for _, row in rows))
    if all(re.fullmatch("[0-9]{1,9}", name) for name in names):
        names.sort(key=int)
    if names != list(map(str, range(len(names)))):
        notify("The actions are numbered from 0 in this order: %s.", quoted(", ".join(names)))
    return {name: number for number, name in enumerate(names)}


def read_transitions(text: str, gamma: float | None = None) -> Transitions:
    """A next state that has no action of its own ends the episode, as does `end` or a blank."""
    rows = []
    for line, row in _rows(text):
        if not row["state"] or (row["next"] and not row["action"]):
            raise InputError(f"line {line}: an outcome needs its state and its action; give both")
        if row["action"] and row["state"].lower() == "end":
            raise InputError(
                f"line {line}: `end` ends an episode, so it has no actions; remove its rows, or "
                "rename the state"
            )
        rows += [(line, row)] * bool(row["action"])
    if not rows:
        raise InputError("the transition table has no rows; give one for each outcome")
    names = list(dict.fromkeys(_label(row["state"]) for _, row in rows))
    states, actions = {name: number for number, name in enumerate(names)}, _actions(rows)
    outcomes, ends = [], dict[str, None]()
    has_commas = any("," in row["reward"] + row.get("chance", "") for _, row in rows)
    for line, row in rows:
        if has_commas and re.fullmatch(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}", row["reward"]):
            raise InputError(
                f"line {line}: the point in {row['reward']} may mark thousands; write it without"
            )
        following, done = _label(row["next"]), _TRUTHS.get(row.get("done", "").lower())
        if done is None:
            raise InputError(f"line {line}: done is true or false, not {quoted(row['done'])}")
        if not (done or following in states or following.lower() in _ENDS):
            ends[following] = None
        outcomes.append(
            (
                states[_label(row["state"])],
                actions[_label(row["action"])],
                END if done else states.get(following, END),
                _number(row.get("chance", "1"), "chance", line),
                _number(row["reward"], "reward", line),
            )
        )
    if ends:
        notify("These states have no actions, so they end an episode: %s.", quoted(", ".join(ends)))
    starts = None
    if "start" in rows[0][1]:
        said = _of_states(rows, "start")
        weights = {name: _number(cell, "start", line) for name, (line, cell) in said.items()}
        starts = [weights.get(name, 0.0) for name in names]
    inputs, attributes = _inputs(rows, names)
    made = from_outcomes(inputs, outcomes, gamma, starts, names, attributes)
    if unused := len(names) - made.states:
        notify("No start leads to %s of the states, which are left out.", unused)
    return made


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
    for state, action, following, *numbers in outcome_rows(process):
        spelled = map(numeral, [*numbers, *(chances[state] for chances in starts)])
        writer.writerow([names[state], inputs[state], action, names[following], *spelled])
    return text.getvalue()
