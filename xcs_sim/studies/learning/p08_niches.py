"""How often a niche has no rule."""

from xcs_sim.studies.contrasts import curve_mean
from xcs_sim.studies.learning import setup
from xcs_sim.studies.learning.series import USUAL, Chart, Data, Margin, Panel, Series
from xcs_sim.studies.study import Lab, Remark, Study
from xcs_sim.validation.statistics import SHARE
from xcs_theory.symbolic.learning import NICHE_LOSS_WITH_COVERING

_NICHES, _SETTLED = 128, 10_000
_SUPPORTS = (1, 2, 4, 6, 8, 10)
_UNIFORM, _OWN = "uniform deletion", "XCS's deletion"
_ARMS: dict[str, setup.Settings] = {_UNIFORM: setup.FROZEN, _OWN: {}}
_MARGIN = Margin(0.25, relative=True)


def _gather(lab: Lab) -> Data:
    found = lab.run(
        {
            (label, support): setup.experiment(
                "parity:6",
                {**setup.CLONING, **own, "p_wildcard": 0, "population_size": support * _NICHES},
                runs=lab.size(20, setup.QUICK_RUNS),
                # An empty niche is rare at high support, so it takes longer to count.
                trials=_SETTLED + lab.size(5000 * support**2 if own else 50_000, 10_000),
                record_every=50,
            )
            for label, own in _ARMS.items()
            for support in _SUPPORTS
        }
    )
    given = [{"N": support * _NICHES, "p": 1 / _NICHES, "n": 2} for support in _SUPPORTS]
    return {
        label: Series(
            _SUPPORTS,
            [
                1 - curve_mean(found[label, s], "macroclassifiers", _SETTLED) / _NICHES
                for s in _SUPPORTS
            ],
            [NICHE_LOSS_WITH_COVERING(**values) for values in given],
            [NICHE_LOSS_WITH_COVERING.as_usual(**values) for values in given],
            within=SHARE,
        )
        for label in _ARMS
    }


_REMARKS = (
    Remark(
        """Uniform deletion loses more niches than the usual formula says. That formula is (1 -
        p)^N, and the result is for a mean support of 6 to 10 rules. XCS's own deletion loses fewer
        niches than uniform deletion.""",
        {
            "learn-niches-derived": "holds",
            "learn-niches-usual": "fails",
            "learn-niches-own": "fails",
        },
        headline=True,
    ),
    Remark(
        """The GA's two offspring make support vary more than the usual form assumes. XCS's own
        deletion spares small niches, and about halves the derived loss at high support. So the
        derived form is on the safe side for XCS from a support of 4.""",
        {"learn-niches-own": "fails", "learn-niches-usual": "fails"},
    ),
)
_CHART = Chart(
    "Niches that have no rule",
    Panel(list(_ARMS), "Mean support N p", "Share of niches empty", _MARGIN, "y"),
)
STUDY = Study(
    "learn-niches",
    "The loss of niches",
    f"""The usual form, credited to Butz, says that a niche of frequency p is empty with chance `(1
    - p)^N`, about `exp(-N p)`. {setup.SECOND_HAND} The form is right for a GA with one offspring.
    XCS's has two, which makes support vary more and gives `exp(-3 N p / 4)`. Covering then refills
    an empty niche sooner than the GA would, which divides that by up to 2n. The derived line has
    both effects.

    `parity:6` has {_NICHES} equally frequent niches. With P# = 0 and a GA that only clones, each
    has one macro-classifier or none, so they can be counted. The GA runs in every trial.
    {setup.FROZEN_TEXT} The other series has XCS's own deletion, which spares small niches. A point
    is missing where no niche was ever seen empty.""",
    (
        _CHART.agreement(
            "learn-niches-derived",
            "From a support of 4, where covering is rare, the share of empty niches is as derived.",
            [_UNIFORM],
            places=(4, 10),
        ),
        _CHART.agreement(
            "learn-niches-usual", "It is (1 - p)^N there.", [_UNIFORM], USUAL, places=(4, 10)
        ),
        _CHART.agreement(
            "learn-niches-own",
            "It is as derived under XCS's own deletion too.",
            [_OWN],
            "past the assumptions",
            places=(4, 10),
        ),
    ),
    _gather,
    _CHART.exhibits,
    _REMARKS,
)
