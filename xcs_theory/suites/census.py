"""Every Boolean function of up to 4 bits, one row a symmetry class.

The table ships in the package. `xcslab census --recompute --out xcs_theory/suites` rewrites it.
"""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, get_type_hints, overload

from xcs_theory.analysis import analyze
from xcs_theory.difficulty.landscape import landscape
from xcs_theory.display import write_csv
from xcs_theory.display.document import Block, Grid, Result, paragraph
from xcs_theory.errors import LimitError
from xcs_theory.problems.names import Named
from xcs_theory.rulesets.verify import SolverError
from xcs_theory.suites.members import member
from xcs_theory.suites.symmetry import MAX_CLASSES_LENGTH, symmetry_classes

FILE_NAME = "census-v1.csv"
_LENGTHS = range(1, MAX_CLASSES_LENGTH + 1)


@dataclass(frozen=True)
class CensusRow(Named):
    """One class of `class_size` functions, named by the first. `Census` has the columns."""

    length: int
    class_size: int
    size: int
    cover_size: int
    general_size: int
    mhd: float
    mhd_greatest: float
    specificity: float
    accurate_share: float
    optima: int
    attainable: bool
    components: int
    stays_accurate: float
    mean_basin: float

    @property
    def mhd_range(self) -> tuple[float, float]:
        return self.mhd, self.mhd_greatest


COLUMNS = tuple(field.name for field in fields(CensusRow))
TOTALS = ("length", "|[O]|", "classes", "functions", "with one [O]", "attainable")


@dataclass(frozen=True, repr=False)
class Census(Sequence[CensusRow], Result):
    """The functions' symmetry classes, in `rows`: by length, then |[O]|, then name.

    Each row has the metrics of a suite's problem, and the landscape's `components`,
    `stays_accurate` and `mean_basin`. `spec` names the first function of the class, and
    `class_size` counts its functions. The JSON has the rows under `classes`, and their total under
    `functions`.
    """

    rows: tuple[CensusRow, ...]

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> CensusRow: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[CensusRow, ...]: ...
    def __getitem__(self, index: int | slice) -> CensusRow | tuple[CensusRow, ...]:
        return self.rows[index]

    @property
    def functions(self) -> int:
        return sum(row.class_size for row in self)

    def totals(self) -> list[tuple[int, ...]]:
        """For each length and |[O]|: the classes, their functions, and how many of those have a
        single [O], and how many an [O] of maximally general rules."""
        totals: list[tuple[int, ...]] = []
        for key, group in groupby(self, lambda row: (row.length, row.size)):
            counts = [
                (1, n := row.class_size, n * (row.optima == 1), n * row.attainable) for row in group
            ]
            totals.append((*key, *map(sum, zip(*counts, strict=True))))
        return totals

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab census --json` prints."""
        return {"functions": self.functions, "classes": self.records()}

    def save(self, folder: Path | str) -> Path:
        """Write the table as a CSV file in `folder`, and return its path."""
        path = Path(folder, FILE_NAME)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_csv(path, COLUMNS, map(astuple, self))
        return path

    def __repr__(self) -> str:
        return f"Census({len(self)} classes, {self.functions:,} functions)"

    def records(self) -> list[dict[str, Any]]:
        """A row a class."""
        return list(map(asdict, self))

    def blocks(self) -> Iterator[Block]:
        yield Grid(TOTALS, self.totals())
        yield paragraph(
            f"{self.functions:,} functions in {len(self)} classes. Functions are in one class if "
            "they differ only by reordering or negating inputs, or by swapping the actions. The "
            "last two columns count the functions that have only one smallest rule set, and those "
            "that have a smallest rule set of maximally general rules."
        )


def census(
    length: int | None = None,
    *,
    recompute: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Census:
    """Every Boolean function of up to 4 bits, one row a symmetry class.

    Args:
        length: Only the functions of this many bits.
        recompute: Solve them again, and do not read the table that ships.
        progress: Called with the share that is done.
    """
    if length is not None and length not in _LENGTHS:
        raise LimitError(
            f"the census holds 1 to {MAX_CLASSES_LENGTH} bits, not {length}; "
            "for longer functions, generate a suite"
        )
    lengths = _LENGTHS if length is None else (length,)
    if not recompute:
        return Census(tuple(row for row in _shipped() if row.length in lengths))
    classes = [each for bits in lengths for each in symmetry_classes(bits).items()]
    rows = []
    for outputs, class_size in classes:
        rows.append(_measured(f"bits:{outputs}", class_size))
        if progress:
            progress(len(rows) / len(classes))
    return Census(tuple(sorted(rows, key=lambda row: (row.length, row.size, row.spec))))


def _measured(spec: str, class_size: int) -> CensusRow:
    found = analyze(spec)
    measures = vars(landscape(found.problem)) | vars(member(found))
    measures["class_size"] = class_size
    if unknown := [column for column in COLUMNS if measures[column] is None]:
        raise SolverError(f"{spec}: the analysis leaves {', '.join(unknown)} unknown")
    return CensusRow(*(measures[column] for column in COLUMNS))


@cache
def _shipped() -> tuple[CensusRow, ...]:
    readers: dict[str, Any] = {
        column: "True".__eq__ if kind is bool else kind
        for column, kind in get_type_hints(CensusRow).items()
    }
    with Path(__file__).with_name(FILE_NAME).open(encoding="utf-8", newline="") as file:
        return tuple(
            CensusRow(*(read(row[column]) for column, read in readers.items()))
            for row in csv.DictReader(file)
        )
