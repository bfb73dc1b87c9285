"""Measurements beside a law's predictions: the claim that they agree, the plot, and the range."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from xcs_sim.studies.contrasts import ALIKE_CAPTION, Estimate, farthest_from_zero, mean_of
from xcs_sim.studies.criteria import Accepted, Criterion, at_most
from xcs_sim.studies.study import Exhibit, Plot, Sheet
from xcs_sim.validation.claims import Prediction
from xcs_sim.validation.statistics import ANY, Interval, Range, Sample, mean_interval
from xcs_theory.display.figures import COLOURS, MARKERS, log_ticks, panels

DERIVED, USUAL = "derived", "usual form"
_CAPTION = (
    f"Points are means over runs, with 95% intervals. {ALIKE_CAPTION} "
    "Solid lines are the derived predictions: "
    "black where all the series share one, and otherwise in their series' colour."
)


class Series(NamedTuple):
    """At each of `places`: a sample with one value a run, and what is predicted of its mean."""

    places: Sequence[float]
    samples: Sequence[Sample] | Sample
    predicted: Sequence[float] | None
    usual: Sequence[float] | None = None
    within: Range = ANY

    def interval(self, sample: Sample) -> Interval:
        return mean_interval(sample, within=self.within)


Data = Mapping[str, Series]


class Margin(NamedTuple):
    """How far a mean may lie from its prediction; if `relative`, as a share of the prediction."""

    size: float
    relative: bool = False

    def __str__(self) -> str:
        return f"{self.size:.0%}" if self.relative else f"{self.size:g}"

    def gaps(self, series: Series, usual: bool = False) -> Iterator[tuple[float, Estimate]]:
        wanted = (series.usual if usual else series.predicted) or ()
        for place, sample, value in zip(series.places, series.samples, wanted, strict=True):
            unit = value if self.relative else 1
            within = Range(*sorted((end - value) / unit for end in series.within[:2]))
            yield place, partial(mean_of, (sample - value) / unit, within=within)


class Panel(NamedTuple):
    """`logarithmic` holds x, y, both or neither."""

    labels: Sequence[str]
    x: str
    y: str
    margin: Margin | None
    logarithmic: str = ""


def at_place(
    name: str,
    statement: str,
    statistic: str,
    point: tuple[str, float],
    rule: Accepted,
    source: str = DERIVED,
) -> Criterion[Data]:
    """A claim about the mean at one `point`: a series' label, and a place in it."""
    label, place = point

    def measure(data: Data, confidence: float) -> Interval:
        series = data[label]
        return mean_of(series.samples[series.places.index(place)], confidence, series.within)

    return Criterion(name, source, statement, statistic, rule, measure)


def _draw(axes: Axes, panel: Panel, data: Data) -> None:
    shown = [data[label] for label in panel.labels]
    shared = len({(*s.places, *s.predicted) for s in shown if s.predicted}) == 1
    for number, (label, series) in enumerate(zip(panel.labels, shown, strict=True)):
        mean, low, high = np.array(list(map(series.interval, series.samples))).T
        if "y" in panel.logarithmic:
            mean[mean <= 0] = np.nan
        colour = COLOURS[number]
        if series.predicted:
            axes.plot(series.places, series.predicted, color="black" if shared else colour, lw=1)
        axes.errorbar(
            series.places,
            mean,
            np.nan_to_num([mean - low, high - mean], posinf=0).clip(0),
            color=colour,
            ls="",
            marker=MARKERS[number],
            ms=4.5,
            lw=1,
            label=label,
            zorder=3,
        )
    if first := next((series for series in shown if series.usual), None):
        axes.plot(first.places, first.usual or (), color="#666666", ls=":", label=USUAL)
    axes.set(xlabel=panel.x, ylabel=panel.y, yscale="log" if "y" in panel.logarithmic else "linear")
    if "x" in panel.logarithmic:
        log_ticks(axes, shown[0].places, panel.x)
    # Above the panel, where it can hide no point.
    axes.legend(frameon=False, fontsize="small", loc="lower left", bbox_to_anchor=(0, 1))


def _ranges(series: Series, margin: Margin, usual: bool) -> list[str]:
    """The places at which the prediction holds, and those at which it fails, in words."""
    allowed = Prediction("", "", 0, -margin.size, margin.size)
    verdicts = [(p, allowed.judge(gap(0.95)).verdict) for p, gap in margin.gaps(series, usual)]
    spans: dict[str, list[str]] = {"holds": [], "fails": [], "inconclusive": []}
    for verdict, run in groupby(verdicts, lambda pair: pair[1]):
        places = [f"{place:.4g}" for place, _ in run]
        spans[verdict].append(" to ".join(dict.fromkeys((places[0], places[-1]))))
    return [", ".join(parts) or "-" for parts in spans.values()]


class Chart:
    """A study's panels, and the claims about the series in them."""

    def __init__(self, title: str, *layout: Panel) -> None:
        self.title, self.layout = title, layout

    def agreement(
        self,
        name: str,
        statement: str,
        labels: Sequence[str],
        source: str = DERIVED,
        places: tuple[float, float] = (-math.inf, math.inf),
        margin: Margin | None = None,
    ) -> Criterion[Data]:
        """That the series meet the prediction, from one place to another, within their panel's
        margin unless one is given. A `source` of USUAL holds them to the usual form."""
        margins = (p.margin for p in self.layout if p.margin and labels[0] in p.labels)
        allowed = margin or next(margins)

        def measure(data: Data, confidence: float) -> Interval:
            gaps = [
                gap
                for label in labels
                for place, gap in allowed.gaps(data[label], source == USUAL)
                if places[0] <= place <= places[1]
            ]
            return farthest_from_zero(gaps, confidence)

        statistic = f"greatest {'relative ' * allowed.relative}gap from the prediction"
        return Criterion(name, source, statement, statistic, at_most(allowed.size, 0), measure)

    def exhibits(self, data: Data) -> Iterator[Exhibit]:
        """The figure, the table of where each prediction holds, and the points behind both."""
        figure, all_axes = panels(len(self.layout), height=4.2)
        ranges, points = [], []
        for axes, panel in zip(all_axes, self.layout, strict=True):
            _draw(axes, panel, data)
            for label in panel.labels:
                series = data[label]
                for form, values in ((DERIVED, series.predicted), (USUAL, series.usual)):
                    if values and panel.margin:
                        where = _ranges(series, panel.margin, form == USUAL)
                        ranges.append((label, form, str(panel.margin), panel.x, *where))
                for n, (place, sample) in enumerate(
                    zip(series.places, series.samples, strict=True)
                ):
                    wanted = (v[n] if v else None for v in (series.predicted, series.usual))
                    numbers = (place, *series.interval(sample), *wanted)
                    rounded = (
                        None if x is None or math.isinf(x) else float(f"{x:.5g}") for x in numbers
                    )
                    points.append((label, len(sample), *rounded))
        yield Plot("prediction", self.title, figure, _CAPTION)
        yield Sheet(
            "ranges",
            "Where the predictions hold",
            ("series", "prediction", "margin", "along", "holds at", "fails at", "open at"),
            ranges,
            "Each point is judged alone here, by whether its 95% interval is within the margin. "
            "Where all runs gave one value, that value is judged.",
        )
        header = "series", "runs", "place", "mean", "low", "high", "derived", "usual"
        yield Sheet("points", "Points", header, points, shown=False)
