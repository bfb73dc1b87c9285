"""One door for every way of naming a problem."""

import os
import re
from pathlib import Path
from typing import Unpack, cast

from xcs_theory.formats.maps import with_sensor_bits
from xcs_theory.problem_options import OPTIONS, ProblemOptions, allow_only, flag_of, key_of
from xcs_theory.problems.names import is_name, named_problem, refuse_option, rewards_or_default
from xcs_theory.problems.problem import Problem, Rewards


def load_problem(
    spec: Problem | str | os.PathLike[str], **options: Unpack[ProblemOptions]
) -> Problem:
    """The problem that `spec` names: a name, an `expr:` expression or a file's path.

    A name wins over a file of that name, which `./woods2` or a Path reaches. A Problem is returned
    as it is. An option that does not apply to the problem is an error.

    Args:
        spec: What to load.
        **options: The command line's problem options: `rewards=(right, wrong)`, `gamma`,
            `sensor_bits`, `inputs`, `output` and `class_`. docs/commands.md describes each.
    """
    options = _by_keyword(options)
    if isinstance(spec, Problem):
        for keyword, value in options.items():
            refuse_option(flag_of(keyword)[2:], value, "a problem given by name")
        return spec
    if isinstance(spec, str):
        kind, _, expression = spec.partition(":")
        if kind.strip().lower() == "expr":
            allow_only(options, "rewards")
            return _expression(expression, options.get("rewards"))
        if is_name(spec) or not (os.path.exists(spec) or re.search(r"^[^:]*\.|[/\\]", spec)):
            allow_only(options, "rewards", "gamma", "sensor_bits")
            problem = named_problem(spec, options.get("rewards"), options.get("gamma"))
            return with_sensor_bits(problem, options.get("sensor_bits"))
    from xcs_theory.formats.problem_files import read_problem

    return read_problem(Path(spec), options)


def _by_keyword(options: ProblemOptions) -> ProblemOptions:
    """A sweep file's spelling of an option is taken too."""
    keywords = {name: keyword for keyword in OPTIONS for name in (keyword, key_of(keyword))}
    for name in options.keys() - keywords.keys():
        raise TypeError(f"load_problem() got an unexpected keyword argument {name!r}")
    return cast(ProblemOptions, {keywords[name]: value for name, value in options.items()})


def _expression(text: str, rewards: Rewards | None) -> Problem:
    from xcs_theory.formats.expressions import read_expression
    from xcs_theory.formats.files import naming

    with naming("expr"):
        source = read_expression(text, rewards_or_default(rewards))
    return Problem(f"expr:{' '.join(text.split())}", source)
