"""What goes wrong in rare niches without the advice's slower GA and specify, as it is measured."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.explaining.evidence import Evidence, measure
from xcs_sim.studies.study import Exhibit, Lab, Sheet

_PROBLEMS, _RUNS, _TRIALS = ("decoder:4", "decoder:5", "position:6"), 4, 60_000
_SETTINGS: dict[str, Mapping[str, object]] = {
    "neither": {"theta_ga": 25, "specify": False},
    "slower GA": {"specify": False},
    "specify": {"theta_ga": 25},
    "both (advised)": {},
}

# By problem and settings.
Measured = dict[tuple[str, str], Evidence]


def gather(lab: Lab) -> Measured:
    sizes = lab.size((_RUNS, _TRIALS), (1, 2000))
    return {
        (name, label): measure(
            replace(
                Experiment.of(name, "advised", own, runs=sizes[0], trials=sizes[1]), seed=lab.seed
            )
        )[0]
        for name in lab.size(_PROBLEMS, _PROBLEMS[:1])
        for label, own in _SETTINGS.items()
    }


def _percent(share: float) -> str | None:
    return None if np.isnan(share) else f"{share:.1%}"


def present(measured: Measured) -> Iterator[Exhibit]:
    yield Sheet(
        "rare-niches",
        "Why rare niches need a slower GA and specify",
        (
            *("problem", "settings", "inputs answered wrongly"),
            "of those, with no accurate rule for the right action",
            "vote of overgeneral rules on them",
            "vote of those that pass for accurate",
            *("GA calls in the median niche", "in the niche with fewest"),
        ),
        [
            (
                *key,
                *map(_percent, (each.wrong, each.unsupported, each.overgeneral, each.passing)),
                *(round(each.median_ga_calls), round(each.least_ga_calls)),
            )
            for key, each in measured.items()
        ],
        f"""The measurements are those of `xcslab explain`, as means over {_RUNS} runs of
        {_TRIALS:,} trials. The shares are from the second half of a run. All other settings are the
        advised ones. These problems helped to shape the advice, and the table tests no claim.""",
    )
