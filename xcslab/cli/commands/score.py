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
            help="A file with a population or a compact list, or several snapshots of one run's "
            "population.",
        ),
    ],
    trials: Annotated[
        str | None,
        typer.Option(
            metavar="N,N,...|names",
            help="The trial of each snapshot, or 'names' to take it from each file's name.",
        ),
    ] = None,
    theta_sub: Annotated[
        float, typer.Option(help="A rule counts as experienced if its experience exceeds this.")
    ] = 20,
    population_size: Annotated[
        int | None,
        typer.Option(
            help="The N that the learner used, which decides when a rule counts as numerous "
            "(default: the file's total numerosity)."
        ),
    ] = None,
    reverse_bits: Annotated[
        bool, typer.Option("--reverse-bits", help="The file's conditions have x0 on the right.")
    ] = False,
    values: Annotated[
        str | None,
        typer.Option(
            metavar="names|codes",
            help="Whether the rules use the data's own values (names), or number them from 0 "
            "(codes).",
        ),
    ] = None,
    code_order: Annotated[
        str | None,
        typer.Option(
            metavar="problem|sorted",
            help="Whether codes number the values in the problem's order, or in sorted order.",
        ),
    ] = None,
    scaled: Annotated[
        bool, typer.Option("--scaled", help="The learner saw each attribute scaled from 0 to 1.")
    ] = False,
    compact: options.Compact = None,
    max_rules: Annotated[
        int | None,
        typer.Option(
            metavar="K",
            help="Reduce the population to a list of at most K rules, counting the default rule.",
        ),
    ] = None,
    test: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A file of test rows, on which accuracy is measured."),
    ] = None,
    predict: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Predict the class of each row in this file, and name the deciding rule.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write compact.csv and predictions.csv here.")
    ] = None,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = 60.0,
    json: options.Json = False,
) -> None:
    """Compare a population from any program with a problem's optimal rules."""
    from xcs_theory.display import write_records
    from xcs_theory.scoring.results import LIST_FORMAT
    from xcs_theory.scoring.score import score_series
    from xcs_theory.scoring.snapshots import snapshots_of

    if out and not (compact or max_rules or predict):
        raise InputError("--out writes the results of --compact and --predict; add one of them")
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
