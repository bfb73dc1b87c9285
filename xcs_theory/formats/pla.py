"""Berkeley PLA files, as Espresso's manual page espresso(5) describes them.

The type's letters say which output symbols speak: f for 1 (the ON-set), r for 0 (the OFF-set) and
d for - (the don't-cares, which win over both). Where a type has only one of f and r, the inputs
that no row names belong to the other set; where it has both, they are don't-cares.

Where Espresso has minimised an output's complement, it says so with a 0 in a `#.phase` line.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from xcs_theory.conditions import Rule
from xcs_theory.conditions.boxes import numeral
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.cells import as_strings, as_symbols
from xcs_theory.formats.files import HEAD, notify, quoted
from xcs_theory.formats.rows import DONT_CARE, of_classes
from xcs_theory.formats.writing import classes_of, require_readable, table_of
from xcs_theory.problem_options import parse_rewards
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.names import rewards_or_default
from xcs_theory.problems.problem import REWARDS, Problem, Rewards
from xcs_theory.problems.table import Table, require_shape

MAX_OUTPUTS = 10_000
_TYPES = ("f", "fd", "fr", "fdr", "r", "dr")
_MULTI_VALUED = (".kiss", ".symbolic", ".symbolic-output")
# These steer Espresso's search, or name things, and leave the function as it is.
_IGNORED = (".phase", ".pair", ".model", ".name", ".label")
# A variable of two values has a symbol for each, which says whether the row holds it.
_PAIRS = {"10": "0", "01": "1", "11": "-"}
_MEANINGS = (("f", "1", 1), ("r", "0", 0), ("d", "-", DONT_CARE))
_SYNONYMS = str.maketrans("24*", "-1-", " \t|\N{NO-BREAK SPACE}")
_REWARDS_COMMENT = "# xcslab rewards "


def is_pla(text: str) -> bool:
    return bool(re.search(r"^[ \t]*\.(?:i|o|mv)[ \t]+\d", text[:HEAD], re.MULTILINE | re.I))


@dataclass
class Pla:
    """Each of `rows` is `inputs` symbols over 0 1 -, then `outputs` symbols over 0 1 - ~.

    The file spells the last `paired` inputs with two symbols. The rows give the complement of each
    output in `inverted`.
    """

    inputs: int = 0
    outputs: int = 0
    paired: int = 0
    type: str = "fd"
    inverted: set[int] = field(default_factory=set)
    rewards: Rewards | None = None
    products: int | None = None
    rows: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    @property
    def width(self) -> int:
        """How many symbols a row has in the file."""
        return self.inputs + self.paired + self.outputs

    def terms(self, output: int) -> list[tuple[str, int, int]]:
        """The condition, value and line of each row that speaks of one output."""
        value = {symbol: said for letter, symbol, said in _MEANINGS if letter in self.type}
        return [
            (row[: self.inputs].replace("-", "#"), value[symbol], line)
            for row, line in zip(self.rows, self.lines, strict=True)
            if (symbol := row[self.inputs + output]) in value
        ]

    def source(self, output: int, rewards: Rewards | None) -> Table | Diagram:
        terms = self.terms(output)
        complete = {"f", "r"} <= set(self.type)
        if not complete:
            terms.append(("#" * self.inputs, int("r" in self.type), 0))
        if not terms:
            raise InputError(f"no row gives output {output} a 0 or a 1; check the .type line")
        symbols = as_symbols([term[0] for term in terms])
        values, lines = (np.array([term[part] for term in terms]) for part in (1, 2))
        if output in self.inverted:
            notify("#.phase says that the rows give the complement of output %d.", output)
            values = np.where(values == DONT_CARE, DONT_CARE, 1 - values)
        ranks = (values != DONT_CARE).astype(np.int64)
        ranks[-1] += not complete
        return of_classes(
            symbols, values, lines, rewards_or_default(rewards or self.rewards), ranks
        )


def read_pla(text: str) -> Pla:
    pla, row, start, labels = Pla(), "", 0, 0
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        content, hashed, _ = line.partition("#")
        if hashed:
            _read_comment(pla, line, row, number)
        symbols = content.translate(_SYNONYMS)
        if not symbols:
            continue
        if symbols[0] == ".":
            keyword, *words = content.lower().split()
            if row or keyword in (".e", ".end"):
                break
            labels = _read_keyword(pla, keyword, words, number)
        elif symbols.strip("01-~3") and (labels > 0 or not pla.inputs):
            # Either a list of labels wraps, or a title stands above the keywords.
            labels -= len(content.split())
        elif not (pla.inputs and pla.outputs):
            raise InputError(f"line {number}: a row comes before .i and .o; move them above it")
        else:
            row, start, labels = row + symbols, start if row else number, 0
            if len(row) >= pla.width:
                pla.rows.append(_checked(pla, row, start))
                pla.lines.append(start)
                row = ""
    if row:
        _checked(pla, row, start)
    if not (pla.inputs and pla.outputs):
        raise InputError("a PLA file needs the lines .i and .o, with its inputs and outputs")
    for number, line in lines:
        if re.match(r"\s*(?:\.i\s|[01-]+[\s|]+[01~-]+\s*$)", line):
            raise InputError(f"line {number} comes after .e; remove it or the .e")
    if pla.products not in (None, len(pla.rows)):
        notify("The file declares %d rows with .p, but has %d.", pla.products, len(pla.rows))
    return pla


def _read_comment(pla: Pla, line: str, begun: str, number: int) -> None:
    words = line.split()
    if line.startswith(_REWARDS_COMMENT):
        pla.rewards = parse_rewards(line.removeprefix(_REWARDS_COMMENT)[:99])
    elif words[0].lower() == "#.phase":
        phases = "".join(words[1:])
        if len(phases) != pla.outputs or phases.strip("01"):
            raise InputError(
                f"line {number}: #.phase must follow .o, with a 0 or 1 for each output"
            )
        # Espresso copies comments through, so a second pass adds its line to the first one's.
        pla.inverted ^= {output for output, phase in enumerate(phases) if phase == "0"}
    symbols = begun + line.translate(_SYNONYMS)
    as_row = len(symbols) == pla.width and not symbols.strip("01-~#")
    if not (as_row and symbols.strip("#-") and "#" not in symbols[pla.inputs :]):
        return
    if symbols[0] != "#" or list(map(len, words)) == [pla.inputs, pla.outputs]:
        raise InputError(f"line {number}: # starts a comment in a PLA; write the wildcard as -")
    notify("Line %d is a comment, as in Espresso; a PLA's wildcard is -.", number)


def _read_variables(pla: Pla, words: list[str], number: int) -> None:
    """.mv counts the variables and the binary ones, then sizes the others. The output is last."""
    sizes = [int(word) for word in words if re.fullmatch("-?[0-9]{1,18}", word)]
    if not 2 < len(words) == len(sizes) == sizes[0] - sizes[1] + 2 or sizes[1] < 0:
        raise InputError(f"line {number}: .mv takes two counts and the sizes, as in .mv 4 3 1")
    if any(size != 2 for size in sizes[2:-1]) or sizes[-1] < 0:
        raise _multi_valued(".mv", number)
    pla.inputs, pla.paired, pla.outputs = sizes[0] - 1, len(sizes) - 3, sizes[-1]


def _multi_valued(keyword: str, number: int) -> InputError:
    return InputError(
        f"line {number}: {keyword} makes this a multi-valued PLA, and only binary inputs are "
        "read; encode its variables as bits"
    )


def _read_keyword(pla: Pla, keyword: str, words: list[str], number: int) -> int:
    """Returns how many labels are still to come."""
    if keyword in _MULTI_VALUED:
        raise _multi_valued(keyword, number)
    if keyword in (".ilb", ".ob", ".olb"):
        return (pla.inputs if keyword == ".ilb" else pla.outputs) - len(words)
    if keyword in (".i", ".o", ".mv", ".type") and pla.rows:
        raise InputError(f"line {number}: {keyword} comes after the first row; move it above")
    if keyword == ".type":
        if len(words) != 1 or words[0] not in _TYPES:
            raise InputError(f"line {number}: .type must be one of {', '.join(_TYPES)}")
        pla.type = words[0]
    elif keyword in (".i", ".o", ".p"):
        if len(words) != 1 or not re.fullmatch("[0-9]{1,18}", words[0]):
            raise InputError(f"line {number}: {keyword} takes one whole number, as in {keyword} 4")
        setattr(pla, {".i": "inputs", ".o": "outputs", ".p": "products"}[keyword], int(words[0]))
    elif keyword == ".mv":
        _read_variables(pla, words, number)
    elif keyword not in _IGNORED:
        notify("Line %d is left out: %s is not an Espresso keyword.", number, quoted(keyword))
    if keyword in (".i", ".mv"):
        require_shape(pla.inputs, 2)
    if pla.outputs > MAX_OUTPUTS:
        raise LimitError(f"a PLA has at most {MAX_OUTPUTS:,} outputs, not {pla.outputs}")
    return 0


def _checked(pla: Pla, row: str, line: int) -> str:
    if pla.paired:
        start, end = pla.inputs - pla.paired, pla.inputs + pla.paired
        pairs = [_PAIRS.get(row[at : at + 2]) for at in range(start, end, 2)]
        if None in pairs:
            raise InputError(f"line {line}: a variable of two values is written 10, 01 or 11")
        row = row[:start] + "".join(filter(None, pairs)) + row[end:]
    if "x" in row or "X" in row:
        row = row[: pla.inputs].lower().replace("x", "-") + row[pla.inputs :]
    # Espresso's manual takes 3 for ~ and its code takes it for 0. Without r, both say nothing.
    outputs = row[pla.inputs :] if "r" in pla.type else row[pla.inputs :].replace("3", "~")
    if stray := row[: pla.inputs].strip("01-") or outputs.strip("01-~"):
        raise InputError(
            f"line {line}: {stray[0]!r} is out of place; inputs are 0, 1 or -, and outputs are "
            "0, 1, - or ~"
        )
    if len(outputs) != pla.outputs:
        raise InputError(
            f"line {line}: the row that starts here does not have the {pla.inputs} + "
            f"{pla.outputs} symbols that .i and .o declare; correct the row or those lines"
        )
    return row


def require_pla(problem: Problem) -> Rewards:
    """The right and wrong rewards of a problem that a PLA can hold."""
    if problem.actions != 2:
        raise InputError(
            f"a PLA's output picks one of 2 actions, and this problem has {problem.actions}; "
            "use --format csv or json"
        )
    problem.space.require_binary("a PLA", "use --format csv or json")
    if not (classes := classes_of(problem.payoffs.payoffs)):
        raise InputError(
            "a PLA says only which action is right, and this problem has graded or tied payoffs; "
            "use --format csv or json"
        )
    return classes.rewards


def write_pla(problem: Problem, rules: Sequence[Rule] | None = None, title: str = "") -> str:
    """A row an input or, given exact `rules`, a row for each rule of action 1, or for each rule of
    a best action map. Comments say what the bits stand for, if they have names."""
    right, wrong = require_pla(problem)
    gaps = []
    if rules is None:
        table = table_of(problem)
        require_readable(len(table.inputs) * (table.length + 3))
        ones = (table.payoffs[:, 1] == right).tolist()
        terms = list(zip(as_strings(table.inputs), ones, strict=True))
    else:
        best = all(rule.payoff == right for rule in rules)
        terms = [
            (rule.condition.replace("#", "-"), (rule.action == 1) == (rule.payoff == right))
            for rule in rules
            if best or rule.action == 1
        ]
        gaps = list(_gaps(problem.table)) if problem.dont_cares else []
    lines = [
        *([f"# {' '.join(title.split())}"] if title else []),
        *[f"{_REWARDS_COMMENT}{numeral(right)},{numeral(wrong)}"] * ((right, wrong) != REWARDS),
        *(
            " ".join(f"# x{at} is {name}: 0 for {zero}, 1 for {one}".split())
            for at, (name, (zero, one)) in enumerate(problem.inputs.attributes or ())
        ),
        f".i {problem.length}",
        ".o 1",
        ".type fdr" if gaps else ".type fr",
        f".p {len(terms) + len(gaps)}",
        *(f"{cube} {one:d}" for cube, one in terms),
        *(f"{cube} -" for cube in gaps),
        ".e\n",
    ]
    return "\n".join(lines)


def _gaps(table: Table) -> Iterator[str]:
    """Disjoint cubes that hold just the don't-cares: the dead ends of the inputs' prefix tree."""
    prefixes, size = set(as_strings(table.inputs)), 0
    while "" not in prefixes:
        parents = {prefix[:-1] for prefix in prefixes}
        for prefix in sorted({parent + bit for parent in parents for bit in "01"} - prefixes):
            require_readable(size := size + table.length + 3)
            yield prefix.ljust(table.length, "-")
        prefixes = parents
