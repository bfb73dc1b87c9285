import textwrap

from xcslab.cli import options as o
from xcslab.cli.output import print_json, print_table, progress_bar


@o.takes_problem
def command(
    problem: o.LoadedProblem,
    preset: o.Preset = "standard",
    settings: o.Settings = None,
    time_limit: o.TimeLimit = 20,
    json: o.Json = False,
) -> None:
    """Say how long XCS will need, which bound binds and what to set, with no simulation."""
    from xcs_sim.prediction.predict import ADVICE_HEADER, BOUND_HEADER, predict

    with progress_bar("Predicting"):
        outlook = predict(problem, preset, o.settings_from(settings), time_limit=time_limit)
    if json:
        print_json(outlook.to_dict())
        return
    missed = [f"{bound.name}: {bound.explanation}" for bound in outlook.bounds if bound.missed]
    reasons = [f"{name}: {reason}" for name, reason in outlook.advice.reasons.items()]
    for header, rows, texts in (
        (None, outlook.summary(), outlook.notes),
        (BOUND_HEADER, outlook.bound_rows(), missed),
        (ADVICE_HEADER, outlook.advice_rows(), reasons),
    ):
        if header:
            print()
        print_table(header, rows)
        for text in texts:
            print(f"\n{textwrap.fill(text, 100)}")
