"""A problem file of any format, told from its content."""

from pathlib import Path

from xcs_theory.formats.files import naming, notify, read_text
from xcs_theory.formats.maps import is_map, read_map
from xcs_theory.formats.pla import is_pla, read_pla
from xcs_theory.formats.tables import read_table
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.names import refuse_option
from xcs_theory.problems.problem import Problem


def read_problem(path: Path, options: ProblemOptions) -> Problem:
    rewards, gamma, output = options.get("rewards"), options.get("gamma"), options.get("output")
    name = str(path)
    with naming(path):
        text = read_text(path)
        if is_pla(text):
            refuse_option("gamma", gamma, "mazes")
            pla = read_pla(text)
            if pla.outputs > 1:
                name += f" (output {output or 0})"
                if output is None:
                    notify("Reading output 0 of %d; --output picks another.", pla.outputs)
            return Problem(name, pla.source(output or 0, rewards))
        refuse_option("output", output, "PLA files")
        if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
            from xcs_theory.formats.documents import read_document

            refuse_option("rewards", rewards, "files that hold no payoffs")
            return Problem(name, read_document(text, gamma))
        if path.suffix.lower() == ".map" or is_map(text):
            refuse_option("rewards", rewards, "two-level problems")
            return Problem(name, read_map(text, gamma))
        refuse_option("gamma", gamma, "mazes")
        return Problem(name, read_table(text, rewards))
