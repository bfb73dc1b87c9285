"""`xcslab score`."""

from pathlib import Path
from typing import Annotated

import typer

from xcs_theory.errors import InputError
from xcslab.cli import options
from xcslab.cli.output import note, progress_bar, show


@options.takes_problem
def command(
    problem: options.LoadedProblem,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="POPULATION_FILE...",
            help="A population or a compact list, or one run's snapshots.",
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
    scaled: Annotated[
        bool, typer.Option("--scaled", help="The learner saw each attribute scaled from 0 to 1.")
    ] = False,
    compact: options.Compact = None,
    max_rules: Annotated[
        int | None, typer.Option(metavar="K", help="Compact to at most K rules, with the default.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows on which to measure test_accuracy.")
    ] = None,
    predict: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Give each row's class and deciding rule.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write compact.csv and predictions.csv here.")
    ] = None,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = 60.0,
    json: options.Json = False,
) -> None:
    """Judge any program's population against a problem's rule sets."""
    from xcs_theory.display import write_records
    from xcs_theory.scoring.results import LIST_FORMAT
    from xcs_theory.scoring.score import score_series
    from xcs_theory.scoring.snapshots import snapshots_of

    if out and not (compact or max_rules or predict):
        raise InputError("--out writes what --compact and --predict give; add one of them")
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
            scaled=scaled,
            compact=bool(compact),
            max_rules=max_rules,
            test=test,
            predict=predict,
            progress=progress,
        )
    last = series.scores[-1]
    for warning in last.warnings * json:
        note(warning)
    written = []
    if out:
        out.mkdir(parents=True, exist_ok=True)
        # A list that was given is not written over, as a person may have edited it.
        if last.compact and last.format != LIST_FORMAT:
            written.append(out / "compact.csv")
            last.compact.save(written[-1])
        if rows := last.predictions:
            written.append(out / "predictions.csv")
            write_records(written[-1], rows)
    show(last if single else series, json)
    for path in written:
        note(f"Wrote {path}.")
