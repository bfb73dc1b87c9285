"""One door for every way of naming a problem."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from numpy.typing import ArrayLike

from xcs_theory.errors import InputError, unknown
from xcs_theory.formats.maps import read_map, with_sensor_bits, with_slip
from xcs_theory.problem_options import OPTIONS, ProblemOptions, allow_only, flag_of, key_of
from xcs_theory.problems.names import (
    Named,
    is_name,
    named_problem,
    refuse_option,
    rewards_or_default,
)
from xcs_theory.problems.problem import Problem, Rewards
from xcs_theory.problems.reading import Reading

if TYPE_CHECKING:
    from pandas import DataFrame

    from xcs_theory.formats.grid import Grid
    from xcs_theory.formats.observations import Observations
    from xcs_theory.formats.roles import Roles

_SUFFIX = re.compile(r"(.+)@(noise|imbalance)=([^@]*)", re.DOTALL)
# The names that the strategies give hold the whole problem.
_IN_FULL = re.compile(r"maze [.TFOQG/]+|process .*,.*")
_COLUMNS = ("class_", "inputs", "output", "drop")


def load_problem(
    spec: "Problem | Named | str | os.PathLike[str] | DataFrame | ArrayLike",
    y: ArrayLike | None = None,
    *,
    weights: ArrayLike | Mapping[str, float] | None = None,
    **options: Unpack[ProblemOptions],
) -> Problem:
    """The problem that `spec` names: a name, an `expr:` expression, a file's path or data.

    A name wins over a file of that name, which `./woods2` or a Path reaches. A Problem is returned
    as it is, but for new weights or noise. An option that does not apply to it is an error.

    Args:
        spec: What to load. A DataFrame is a data set, with its class among the columns.
        y: Each row's class, if `spec` is the inputs `X` alone.
        weights: How often each row of the data occurs or, for any other problem, each input: see
            `Problem.with_weights`.
        **options: The command line's problem options: `rewards=(right, wrong)`, `gamma`,
            `sensor_bits`, `slip`, `inputs`, `output`, `class_`, `data`, `header`, `drop`,
            `letter_case`, `ordered`, `nominal`, `noise` and `imbalance`. docs/commands.md
            describes each.
    """
    options = _by_keyword(options)
    if isinstance(spec, Named):
        spec = spec.spec
    if isinstance(spec, str):
        spec = _without_suffixes(spec, options)
    noise, imbalance = options.pop("noise", None), options.pop("imbalance", None)
    if not options.get("data"):
        options.pop("data", None)
    if y is None and isinstance(spec, Problem | str | os.PathLike):
        problem = _plain(spec, options)
        if problem.read and problem is not spec:
            problem.read.tell(problem.name)
        problem = problem if weights is None else problem.with_weights(weights)
    else:
        problem = _of_data(spec, y, weights, options)
    problem = problem if imbalance is None else problem.with_imbalance(imbalance)
    return problem if noise is None else problem.with_noise(noise)


def load_observations(
    source: "str | os.PathLike[str] | DataFrame | ArrayLike",
    y: ArrayLike | None = None,
    *,
    under: Problem | None = None,
    **options: Unpack[ProblemOptions],
) -> "Observations":
    """A data set's rows, in the order given.

    Args:
        source: A file's path, a DataFrame, or the inputs `X`.
        y: Each row's class, if `source` is `X`.
        under: The problem whose attributes and classes are to number the rows, as for a test set.
        **options: The options that bear on rows: `class_`, `inputs`, `output`, `header`, `drop` and
            `letter_case`. Those that `under` was loaded with apply unless they are given here.
    """
    from xcs_theory.formats.data_sources import in_file, in_memory
    from xcs_theory.formats.files import naming
    from xcs_theory.formats.grid import Grid
    from xcs_theory.formats.roles import roles_of
    from xcs_theory.formats.tables import observations_in

    read, given = under and under.read, _by_keyword(options)
    options = cast(ProblemOptions, {**(read.options if read else {}), **given, "data": True})
    letter_case = options.get("letter_case")
    if isinstance(source, str | os.PathLike):
        name, rows, roles = os.fspath(source), in_file(Path(source), options, under), None
    else:
        name, (rows, roles) = "data", in_memory(source, y, given)
    with naming(name):
        if isinstance(rows, Grid):
            grid = replace(rows, letter_case=letter_case)
            if read and all(options.get(name) == read.options.get(name) for name in _COLUMNS):
                roles = _roles_of_test(grid, roles, read)
            rows = observations_in(grid, options, roles or roles_of(grid, options, nominal=True))
            # Values in memory are exact, so a difference in their spelling leaves no doubt.
            letter_case = letter_case or ("keep" if grid.unit == "row" else None)
        matched = rows if under is None else rows.under(under, letter_case)
    if rows.read:
        rows.read.tell(name)
    return matched


def _roles_of_test(grid: "Grid", paired: "Roles | None", read: Reading) -> "Roles | None":
    """The roles that the problem's table had. `paired` are those of a test set's X and y."""
    from xcs_theory.formats.roles import roles_like

    if paired and len(paired.inputs) == len(read.attributes):
        return paired
    if paired and grid.names:  # X still has columns that were left out, and y has no name.
        grid = replace(grid, names=(*grid.names[:-1], read.names[read.class_ or 0]))
    return roles_like(grid, read) or paired


def _without_suffixes(spec: str, options: ProblemOptions) -> str:
    """Move the options of a name such as mux:6@noise=flip:0.1 into `options`."""
    while (found := _SUFFIX.fullmatch(spec)) and not os.path.exists(spec):
        spec, name, value = found.groups()
        if options.get(name) is not None:
            raise InputError(f"the problem's name gives its {name} already; leave out --{name}")
        try:
            options.update({"noise": value} if name == "noise" else {"imbalance": float(value)})
        except ValueError:
            raise InputError(
                f"the imbalance must be a number, such as 9, not {value[:40]!r}"
            ) from None
    return spec


def _of_data(data: Any, y: Any, weights: Any, options: ProblemOptions) -> Problem:
    from xcs_theory.formats.data_sources import in_memory
    from xcs_theory.formats.roles import roles_of
    from xcs_theory.formats.tables import TABLE_OPTIONS, note_classes, observations_in

    allow_only(options, *TABLE_OPTIONS)
    refuse_option("header", options.get("header"), "files")
    grid, roles = in_memory(data, y, options)
    grid, options = replace(grid, letter_case=options.get("letter_case")), options | {"data": True}
    rows = observations_in(grid, options, roles or roles_of(grid, options, nominal=True))
    rows = rows if weights is None else rows.weighted(weights)
    note_classes(rows.classes)
    if rows.read:
        rows.read.tell("data")
    return Problem("data", rows.table(rewards_or_default(options.get("rewards"))), read=rows.read)


def _plain(spec: Problem | str | os.PathLike[str], options: ProblemOptions) -> Problem:
    if isinstance(spec, Problem):
        for keyword, value in options.items():
            refuse_option(flag_of(keyword)[2:], value, "a problem given by name")
        return spec
    slip = options.pop("slip", None)
    return with_slip(_loaded(spec, options), slip)


def _loaded(spec: str | os.PathLike[str], options: ProblemOptions) -> Problem:
    if isinstance(spec, str):
        if _IN_FULL.fullmatch(spec) and not os.path.exists(spec):
            return _in_full(spec, options)
        kind, _, expression = spec.partition(":")
        if kind.strip().lower() == "data" and expression and not os.path.exists(spec):
            from xcs_theory.formats.data_sources import in_name

            allow_only(options, "rewards", "data")
            table = in_name(expression).table(rewards_or_default(options.get("rewards")))
            return Problem(spec, table)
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
    if options.get("letter_case") not in (None, "keep", "ignore"):
        raise unknown("--letter-case", str(options["letter_case"]), ("keep", "ignore"))
    return cast(ProblemOptions, {keywords[name]: value for name, value in options.items()})


def _in_full(name: str, options: ProblemOptions) -> Problem:
    from xcs_theory.formats.grid import read_grid
    from xcs_theory.formats.transition_tables import COLUMNS, read_transitions

    kind, _, rows = name.partition(" ")
    if kind == "maze":
        allow_only(options, "gamma", "sensor_bits")
        text = rows.replace("/", "\n")
        return Problem(name, read_map(text, options.get("gamma"), options.get("sensor_bits")))
    allow_only(options, "gamma")
    text = "\n".join([",".join(COLUMNS), *rows.split()])
    return replace(read_transitions(name, read_grid(text, True), options), read=None)


def _expression(text: str, rewards: Rewards | None) -> Problem:
    from xcs_theory.formats.expressions import read_expression
    from xcs_theory.formats.files import naming

    with naming("expr"):
        source = read_expression(text, rewards_or_default(rewards))
    return Problem(f"expr:{' '.join(text.split())}", source)
