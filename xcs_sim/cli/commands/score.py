"""`xcslab score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xcs_sim.cli import options
from xcs_sim.cli.output import note, print_json, print_table, progress_bar
from xcs_theory.display import cell

if TYPE_CHECKING:
    from xcs_theory.scoring.results import Score

_RULES_IN_A_TABLE = 1024


@options.takes_problem
def command(
    problem: options.LoadedProblem,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="POPULATION_FILE...", help="One population, or one run's snapshots."
        ),
    ],
    trials: Annotated[
        str | None,
        typer.Option(
            metavar="N,N,...|names",
            help="Each snapshot's trial; 'names' takes it from each file's name.",
        ),
    ] = None,
    theta_sub: Annotated[
        float, typer.Option(help="An established rule has more experience than this.")
    ] = 20,
    population_size: Annotated[
        int | None, typer.Option(help="N, for the established share (the file's total numerosity).")
    ] = None,
    reverse_bits: Annotated[
        bool, typer.Option("--reverse-bits", help="The file's conditions have x0 on the right.")
    ] = False,
    values: Annotated[
        str | None,
        typer.Option(metavar="names|codes", help="Whether cells are the data's values, or codes."),
    ] = None,
    code_order: Annotated[
        str | None,
        typer.Option(metavar="problem|sorted", help="The order in which codes number the values."),
    ] = None,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = 60.0,
    json: options.Json = False,
) -> None:
    """Judge any program's population against a problem's rule sets."""
    from xcs_theory.scoring.results import SERIES_HEADER
    from xcs_theory.scoring.score import score_series
    from xcs_theory.scoring.snapshots import snapshots_of

    single = len(files) == 1 and trials is None
    snapshots = {1: files[0]} if single else snapshots_of(files, trials)
    with progress_bar("Scoring") as progress:
        series = score_series(
            problem,
            snapshots,
            tolerance=tolerance,
            time_limit=time_limit,
            theta_sub=theta_sub,
            population_size=population_size,
            reverse_bits=reverse_bits,
            values=values,
            code_order=code_order,
            progress=progress,
        )
    last = series.scores[-1]
    for warning in last.warnings:
        note(warning)
    if json:
        return print_json(last.to_dict() if single else series.to_dict())
    if single:
        print_table(None, last.summary())
        return _print_rules(last)
    print_table(SERIES_HEADER, series.points())
    print(f"\nRegret {cell(series.regret)} over {series.trials[-1]:,} trials. The last snapshot:\n")
    print_table(None, last.summary())


def _print_rules(score: "Score") -> None:
    from xcs_theory.formats.named import with_meanings
    from xcs_theory.scoring.results import RULE_HEADER

    for title, header, rules in (
        ("Missing from the closest [O]", ("condition", "action", "payoff"), score.missing),
        ("The population, with true payoffs and errors", RULE_HEADER, score.classifiers),
    ):
        if rules:
            print(f"\n{title}")
            shown = rules[:_RULES_IN_A_TABLE]
            rows = [list(vars(rule).values()) for rule in shown]
            print_table(*with_meanings(score.problem, shown, header, rows))
            if len(rules) > _RULES_IN_A_TABLE:
                print(f"and {len(rules) - _RULES_IN_A_TABLE:,} more; --json lists them all")
