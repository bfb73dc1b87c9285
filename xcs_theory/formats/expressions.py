"""Boolean expressions over x0, x1, ... They are parsed here, and never handed to Python."""

import operator
import re
from collections.abc import Callable

import numpy as np

from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.files import notify, quoted
from xcs_theory.problems.builder import Builder
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.problem import Rewards, two_level
from xcs_theory.problems.table import Table, all_inputs, require_shape

MAX_CHARACTERS = 100_000
MAX_DEPTH = 200
_MAX_TABULATED = 20
_BINDING = {"(": 0, "|": 1, "^": 2, "&": 3, "~": 4}
_OPERATORS = {"|": operator.or_, "^": operator.xor, "&": operator.and_}
_OPERAND = re.compile("x[0-9]{1,9}|0|1")


def read_expression(text: str, rewards: Rewards) -> Table | Diagram:
    """The right action is the expression's value. The last variable named sets the length."""
    program = _postfix(text)
    positions = list(dict.fromkeys(int(token[1:]) for token in program if token[0] == "x"))
    if not positions:
        raise InputError("the expression has no variable; write one such as x0 & ~x1")
    length = max(positions) + 1
    require_shape(length, 2)
    if sorted(positions) == list(range(1, length)):
        notify("Variables count from x0, so the input has %d bits and x0 is irrelevant.", length)
    if length <= _MAX_TABULATED:
        return Table.full(two_level(_truth_table(program, length), 2, rewards))

    # Variables that are written side by side are read side by side, which keeps the diagram small.
    builder: Builder[int] = Builder(length, positions)
    false, true = builder.leaf(0), builder.leaf(1)
    neutral = {"|": false, "^": false, "&": true}
    root = _evaluate(
        program,
        {p: builder.branch(p, false, true) for p in positions},
        (false, true),
        lambda sign, a, b: builder.combine(a, b, _OPERATORS[sign], neutral[sign]),
    )
    return builder.diagram(root, two_level(builder.leaves(root), 2, rewards))


def _truth_table(program: list[str], length: int) -> np.ndarray:
    """Evaluates all inputs at once, as the bits of long integers."""
    columns = np.packbits(all_inputs(length).T, axis=1)
    size = columns.shape[1]
    value = _evaluate(
        program,
        {position: int.from_bytes(column.tobytes()) for position, column in enumerate(columns)},
        (0, (1 << 8 * size) - 1),
        lambda sign, a, b: _OPERATORS[sign](a, b),
    )
    return np.unpackbits(np.frombuffer(value.to_bytes(size), dtype=np.uint8), count=1 << length)


def _evaluate(
    program: list[str],
    variables: dict[int, int],
    constants: tuple[int, int],
    apply: Callable[[str, int, int], int],
) -> int:
    """A run of one operator is joined in pairs: term by term, long parities cost length squared."""
    # Each entry is an operator that is yet to be applied, and its (terms joined, value) pairs.
    stack: list[tuple[str, list[tuple[int, int]]]] = []

    def popped() -> int:
        sign, terms = stack.pop()
        value = terms.pop()[1]
        while terms:
            value = apply(sign, terms.pop()[1], value)
        return value

    for token in program:
        if token in _OPERATORS:
            count, value = 1, popped()
            terms = stack.pop()[1] if stack[-1][0] == token else [(1, popped())]
            while terms and terms[-1][0] == count:
                count, value = 2 * count, apply(token, terms.pop()[1], value)
            stack.append((token, [*terms, (count, value)]))
        elif token == "~":
            stack.append(("", [(1, apply("^", popped(), constants[1]))]))
        else:
            value = variables[int(token[1:])] if token[0] == "x" else constants[int(token)]
            stack.append(("", [(1, value)]))
    return popped()


def _postfix(text: str) -> list[str]:
    """Dijkstra's shunting yard."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"an expression has at most {MAX_CHARACTERS:,} characters; use a PLA file")
    program: list[str] = []
    waiting: list[str] = []
    depth, wants_operand = 0, True
    for found in re.finditer(r"\w+|\S", text.lower()):
        token = found[0]
        if wants_operand and _OPERAND.fullmatch(token):
            program.append(token)
            wants_operand = False
        elif wants_operand and token in ("(", "~"):
            waiting.append(token)
            depth += token == "("
            if depth > MAX_DEPTH:
                raise LimitError(f"brackets nest at most {MAX_DEPTH} deep; flatten the expression")
        elif not wants_operand and token in _OPERATORS:
            while waiting and _BINDING[waiting[-1]] >= _BINDING[token]:
                program.append(waiting.pop())
            waiting.append(token)
            wants_operand = True
        elif not wants_operand and token == ")" and depth:
            while (sign := waiting.pop()) != "(":
                program.append(sign)
            depth -= 1
        else:
            wanted = "a variable such as x0, ~ or (" if wants_operand else "&, | or ^"
            raise InputError(
                f"{quoted(token)} at character {found.start() + 1} is out of place; "
                f"write {wanted} there"
            )
    if wants_operand:
        raise InputError("the expression ends too soon; end it with a variable such as x0")
    if depth:
        raise InputError("a bracket is left open; close it with )")
    return program + waiting[::-1]
