"""An experiment's results as CSV."""

from pathlib import Path

from xcs_sim.experiments.batch import Results
from xcs_sim.runs.results import named_columns
from xcs_sim.validation.summaries import CURVE_HEADER, curve_rows
from xcs_theory.display import write_csv, write_records


def write_tables(results: Results, folder: Path) -> None:
    """runs.csv, curves.csv and, if it has them, the first run's population.csv and compact.csv."""
    first = results.runs[0]
    write_records(folder / "runs.csv", results.records())
    write_csv(folder / "curves.csv", CURVE_HEADER, curve_rows(results))
    if results.experiment.compact:
        results.decision_list().save(folder / "compact.csv")
    if first.classifiers is not None:
        named = named_columns(first.classifiers, results.experiment.problem)
        rules = (
            (condition.decode(), *rest, *names)
            for (condition, *rest), *names in zip(
                first.classifiers.tolist(), *named.values(), strict=True
            )
        )
        header = *(first.classifiers.dtype.names or ()), *named
        write_csv(folder / "population.csv", header, rules)
