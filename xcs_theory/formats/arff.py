"""Weka's ARFF files, as grids."""

import re

from xcs_theory.errors import InputError
from xcs_theory.formats import nominal
from xcs_theory.formats.files import HEAD, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.problems.inputs import MISSING

# A quoted word, a remark, a brace, a plain word, or a quote that is not closed.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%'"][^\s,{}%]*|['"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC, _TEXT = ("numeric", "real", "integer"), ("string", "date")


def is_arff(text: str) -> bool:
    return bool(re.search(r"(?im)^[ \t]*@(relation|attribute)\s", text[:HEAD]))


def arff_grid(text: str) -> Grid:
    """Instance weights, if any row has one, become a last column called `weight`."""
    lines, in_data = text.split("\n"), False
    names: list[str] = []
    kinds: list[str | tuple[str, ...]] = []
    rows, numbers = [], []
    for number, line in enumerate(lines, 1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
        try:
            if not tokens or (not in_data and tokens[0].lower() == "@relation"):
                continue
            if in_data:
                rows.append(_row(tokens, kinds))
                numbers.append(number)
            elif tokens[0].lower() == "@attribute" and tokens[2:]:
                names.append(_unquoted(tokens[1]))
                kinds.append(_kind(tokens[2:]))
            elif not (in_data := tokens[0].lower() == "@data" and not tokens[1:]):
                raise ValueError(
                    "is out of place; an ARFF file has @relation, then each @attribute, then @data"
                )
        except ValueError as error:
            raise InputError(f"line {number}: {quoted(line.strip())} {error}") from None
    if not rows:
        raise InputError("there is no row under @data")
    columns, declared = list(map(list, zip(*rows, strict=True))), {}
    for place, kind in enumerate(kinds):
        texts = dict.fromkeys(text for text in columns[place] if text != MISSING)
        if kind not in _NUMERIC:
            declared[place] = tuple(nominal.in_order(texts) if kind in _TEXT else kind)
        for cell in texts if kind not in _TEXT else ():
            if nominal.number(cell) is None if kind in _NUMERIC else cell not in kind:
                number = numbers[columns[place].index(cell)]
                cause = f"holds a value, {quoted(cell)}, that its @attribute does not allow"
                raise InputError(f"line {number}: {quoted(lines[number - 1].strip())} {cause}")
        if kind in _NUMERIC:  # Here 01 and 1.000 are just 1.
            meaning = {text: nominal.key(text) for text in texts}
            columns[place] = [meaning.get(text, text) for text in columns[place]]
    names += ["weight"] * (set(columns[-1]) != {"1"})
    return Grid(tuple(names), tuple(columns[: len(names)]), numbers, ",", declared=declared)


def _unquoted(token: str) -> str:
    if token in ("'", '"'):
        raise ValueError("has a quote that is not closed")
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _kind(tokens: list[str]) -> str | tuple[str, ...]:
    """A type's name, or the values that are listed. A range after a type has no meaning."""
    if tokens[0] == "{" and tokens[-1] == "}":
        return tuple(value for value in map(_unquoted, tokens[1:-1]) if value != MISSING)
    if (kind := tokens[0].lower().partition("[")[0]) not in _NUMERIC + _TEXT:
        raise ValueError(
            "declares a type that xcslab does not read; list its values, as in {red,blue}"
        )
    return kind


def _row(tokens: list[str], kinds: list[str | tuple[str, ...]]) -> list[str]:
    """A row's values, and then its weight."""
    weight = "1"
    if tokens[3:] and tokens[-3::2] == ["{", "}"]:
        *tokens, _, weight, _ = tokens
    if tokens[0] == "{" and tokens[-1] == "}":
        # A sparse row lists places and values. It leaves out 0, or the first listed value.
        given = dict(zip(tokens[1:-1:2], map(_unquoted, tokens[2:-1:2]), strict=False))
        defaults = ("0" if isinstance(kind, str) or not kind else kind[0] for kind in kinds)
        values = [given.pop(str(place), default) for place, default in enumerate(defaults)]
        if not given and len(tokens) % 2 == 0:
            return [*values, weight]
    elif len(tokens) == len(kinds):
        return [*map(_unquoted, tokens), weight]
    raise ValueError("needs one value for each @attribute; quote a value that holds a space")
