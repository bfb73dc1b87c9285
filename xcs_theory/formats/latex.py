"""LaTeX tables that need no package."""

from collections.abc import Sequence

from xcs_theory.conditions import Rule
from xcs_theory.display import cell
from xcs_theory.errors import LimitError
from xcs_theory.formats.cells import as_strings
from xcs_theory.formats.named import input_names, value_names
from xcs_theory.formats.writing import table_of
from xcs_theory.problems.problem import Problem

MAX_ROWS = 4096
_ESCAPES = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
    }
)


def escaped(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable.translate(_ESCAPES)


def write_latex(problem: Problem, rules: Sequence[Rule] | None, caption: str) -> str:
    """The rules or, without them, a row an input with a column for each action's payoff."""
    if rules is None and problem.regions:
        table_of(problem)
    count = problem.inputs.count if rules is None else len(rules)
    if count > MAX_ROWS:
        cure = "export the rule set (--rules optimal)" if rules is None else "use --format csv"
        raise LimitError(f"a LaTeX table has at most {MAX_ROWS:,} rows, not {count:,}; {cure}")
    attributes, classes = problem.inputs.attributes, problem.classes

    def where(condition: str) -> list[str]:
        if attributes:
            return list(map(escaped, value_names(attributes, condition)))
        return [rf"\texttt{{{escaped(condition)}}}"]

    left = [escaped(name) for name, _ in attributes or ()]
    names = list(map(escaped, classes or ()))
    if rules is None:
        table = table_of(problem)
        left = left or ["Input"]
        right = names or [f"Action {action}" for action in range(problem.actions)]
        if attributes:
            inputs = [[*map(escaped, input_names(attributes, x))] for x in table.inputs.tolist()]
        else:
            inputs = list(map(where, as_strings(table.inputs)))
        pairs = zip(inputs, table.payoffs.tolist(), strict=True)
        rows = [[*cells, *map(_number, payoffs)] for cells, payoffs in pairs]
    else:
        left, right = left or ["Condition"], ["Action", "Payoff"]
        actions = names or list(map(_number, range(problem.actions)))
        rows = [[*where(r.condition), actions[r.action], _number(r.payoff)] for r in rules]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}",
        rf"\begin{{tabular}}{{{'l' * len(left)}{'r' * len(right)}}}",
        r"\hline",
        " & ".join(left + right) + r" \\",
        r"\hline",
        # After a line break, [ and * would be read as its options.
        *("{}" * row[0].startswith(("[", "*")) + " & ".join(row) + r" \\" for row in rows),
        r"\hline",
        r"\end{tabular}",
        "\\end{table}\n",
    ]
    return "\n".join(lines)


def _number(value: float) -> str:
    digits, _, power = cell(value).partition("e")
    return rf"${digits} \times 10^{{{int(power)}}}$" if power else f"${digits}$"
