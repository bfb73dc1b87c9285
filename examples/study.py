"""A study of your own: experiments, a claim about them, and a figure.

python examples/study.py

To add a study to `xcslab reproduce`, put a module that defines `STUDY` in a group's package under
`xcs_sim/studies/`. Commit its criteria before the full runs, and make pilot runs on another seed.

`gather` may return anything, and need not use `lab.run`. A claim that one of the papers makes has
`source=paper("section 3.2")`. A `Remark` with `headline=True` states the finding. The index shows
only its first sentence, which must therefore stand alone.
"""

from xcslab import (
    BAND_CAPTION,
    Criterion,
    Experiment,
    Lab,
    Plot,
    Remark,
    Robustness,
    Study,
    at_least,
    learning_curves,
    one_at_a_time,
    ratio,
)


def gather(lab):
    runs = lab.size(200, quick=10)
    return lab.run({p: Experiment.of(p, runs=runs, trials=5000) for p in ("mux:6", "parity:6")})


def regret_ratio(data, confidence):
    return ratio(data["parity:6"].values("regret"), data["mux:6"].values("regret"), confidence)


def present(data):
    figure = learning_curves(list(data.items()), ["percent_optimal"])
    yield Plot("curves", "%[O] on both problems", figure, BAND_CAPTION)
    yield Remark("Parity is the harder of the two.", given={"parity-harder": "holds"})


STUDY = Study(
    name="parity-or-mux",
    title="Parity against the multiplexer",
    introduction="Both problems have six bits.",
    criteria=[
        Criterion(
            "parity-harder",
            source="our own",
            statement="Parity is harder than the multiplexer.",
            statistic="regret of parity over that of the multiplexer",
            rule=at_least(1),
            measure=regret_ratio,
        )
    ],
    gather=gather,
    present=present,
    robustness=Robustness(["parity-harder"], one_at_a_time(theta_ga=(0, 100), mutation="free")),
)

if __name__ == "__main__":
    print(STUDY.perform(Lab(quick=True)))
