"""`xcslab analyze`."""

from itertools import islice
from typing import Annotated

import typer

from xcs_theory.display.document import Text
from xcs_theory.errors import InputError, LimitError
from xcslab.cli import options
from xcslab.cli.output import note, print_blocks, print_json, progress_bar

_MAX_LISTED_RULES = 1_000_000


@options.takes_problem
def command(
    problem: options.LoadedProblem,
    rules: Annotated[
        str,
        typer.Option(
            help="The rule set to find: optimal ([O], without overlap), cover (with overlap), "
            "general (all maximally general rules) or best (the best action map)."
        ),
    ] = "optimal",
    tolerance: options.Tolerance = None,
    ties: Annotated[
        int, typer.Option(metavar="N", help="Also list up to N rule sets that are equally small.")
    ] = 0,
    time_limit: options.TimeLimit = 60.0,
    max_steps: Annotated[
        int | None, typer.Option(metavar="N", help="The most steps in an episode (default: 50).")
    ] = None,
    metrics: Annotated[
        bool,
        typer.Option(
            help="Count the equally small rule sets and the accurate rules. Without that, it is "
            "quicker."
        ),
    ] = True,
    json: options.Json = False,
) -> None:
    """Find a problem's smallest rule set and measure how hard it is."""
    from xcs_theory.analysis import analyze
    from xcs_theory.difficulty.metrics import mean_hamming_distance
    from xcs_theory.formats.named import records

    if ties < 0:
        raise InputError(f"--ties takes how many optima to list, such as 10, not {ties}")
    with progress_bar(f"Analysing {problem.name[:40]}"):
        analysis = analyze(
            problem,
            rules=rules,
            tolerance=tolerance,
            time_limit=time_limit,
            max_steps=max_steps,
            metrics=metrics,
        )
        shown = analysis.to_dict() if json else list(analysis.blocks())
    if analysis.rules and not analysis.proved:
        note(
            f"Not proved minimal: the smallest rule set has between {analysis.lower_bound} and "
            f"{analysis.size} rules. A longer --time-limit may narrow that."
        )
    count = min(ties, analysis.optima or ties) if analysis.ties else 0
    if count * len(analysis.rules) > _MAX_LISTED_RULES:
        raise LimitError(
            f"--ties lists at most {_MAX_LISTED_RULES:,} rules in all; "
            f"try --ties {_MAX_LISTED_RULES // analysis.size}"
        )
    if ties and not analysis.ties:
        note(f"No tied optima are listed: {analysis.reasons['ties']}.")
    listed = [
        (tie, None if problem.space.ordered else mean_hamming_distance(tie))
        for tie in islice(analysis.ties or (), count)
    ]

    if isinstance(shown, dict):
        tied = [{"mhd": mhd, "rules": records(problem, tie)} for tie, mhd in listed]
        print_json(shown | ({"ties": tied or None} if ties else {}))
        return
    for number, (tie, mhd) in enumerate(listed, start=1):
        shown += [
            Text("heading", f"Tied optimum {number}" + ("" if mhd is None else f", MHD {mhd:.5g}")),
            *analysis.rule_blocks(tie),
        ]
    print_blocks(shown)
