"""The page of a search for a problem that tells a variant from its base."""

from collections.abc import Iterator
from pathlib import Path

from xcs_sim.comparing.decisions import CONFIDENCE, MOST_CONFIRMATIONS
from xcs_sim.comparing.measures import meaning, values_of
from xcs_sim.comparing.outcome import VariantSearch
from xcs_sim.report.figures import BAND_CAPTION
from xcs_sim.report.methods import settings_blocks
from xcs_sim.report.pages import write_document
from xcs_theory.display import write_csv
from xcs_theory.display.document import Block, Details, Document, Link, Links, Text, paragraph
from xcs_theory.display.figures import publish

_METHODS = (
    "Problems were tried from the smallest up. Those of one size got a few runs each, and the most "
    "promising got more. A counterexample then had to be confirmed on fresh seeds, which differ "
    f"between the two learners: after 40, 100 or 250 runs of each, the {CONFIDENCE:.1%} interval "
    "of the difference in means had to exclude 0. That is Welch's interval, widened for skewness. "
    f"A search makes at most {MOST_CONFIRMATIONS} confirmations, so its chance of a false alarm is "
    "below 5%. Unless the budget ended first, the effect and the curves are from further fresh "
    "runs, which had no part in choosing the problem. The effect is above 0 where the variant is "
    "better."
)


def write_variant_report(found: VariantSearch, folder: Path | str) -> Path:
    """Write a page with the search's result and both learning curves, and return its path."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return write_document(folder, Document(_page(found, folder)))


def _page(found: VariantSearch, folder: Path) -> Iterator[Block]:
    yield Text("title", f"Is the variant {found.claim.replace('-', ' ')} than its base?")
    yield from found.blocks()
    if found.results:
        yield Text("heading", "Learning curves on the counterexample")
        yield publish(found.plot(), folder / "curves", "Both learners' curves", BAND_CAPTION)
    yield Text("heading", "Methods")
    yield paragraph(f"{_METHODS} {meaning(found.measure) or ''}".strip())
    for side, results in found.results.items():
        yield Details(f"Every setting of the {side}", settings_blocks(results.experiment))
    if found.results:
        rows = (
            (side, results.experiment.seed, run, value)
            for side, results in found.results.items()
            for run, value in enumerate(values_of(found.measure, results).tolist())
        )
        write_csv(folder / "effect.csv", ("learner", "seed", "run", found.measure), rows)
        yield Links("Data", [Link("effect.csv", "effect.csv")])
