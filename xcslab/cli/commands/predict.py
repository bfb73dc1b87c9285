from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show


@o.takes_problem
def command(
    problem: o.LoadedProblem,
    preset: o.Preset = None,
    settings: o.Settings = None,
    time_limit: o.TimeLimit = 20,
    json: o.Json = False,
) -> None:
    """Predict how long XCS will need and which settings to use, without running it."""
    from xcs_sim.prediction.predict import predict

    with progress_bar("Predicting"):
        given = o.settings_from(settings)
        outlook = predict(problem, preset or "standard", given, time_limit=time_limit)
    show(outlook, json)
