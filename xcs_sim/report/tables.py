"""An experiment's results as CSV."""

from pathlib import Path

from xcs_sim.experiments.experiment import Results
from xcs_sim.validation.summaries import CURVE_HEADER, curve_rows
from xcs_theory.display import write_csv


def write_tables(results: Results, folder: Path) -> None:
    """runs.csv, curves.csv and, if it was kept, the first run's population.csv."""
    first = results.runs[0]
    rows = (list(run.to_dict().values()) for run in results.runs)
    write_csv(folder / "runs.csv", list(first.to_dict()), rows)
    write_csv(folder / "curves.csv", CURVE_HEADER, curve_rows(results))
    if first.classifiers is not None:
        rules = ((condition.decode(), *rest) for condition, *rest in first.classifiers.tolist())
        write_csv(folder / "population.csv", first.classifiers.dtype.names or (), rules)
