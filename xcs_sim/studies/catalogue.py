"""Finding studies. Each group is a package here, and each of its modules may define a STUDY."""

import importlib
import pkgutil
from collections.abc import Iterator, Sequence

from xcs_sim.studies.study import AnyStudy
from xcs_theory.errors import unknown

GROUPS = {
    "kovacs": "Kovacs & Kerber 2001",
    "lanzi": "Lanzi, Butz & Goldberg 2007",
    "questions": "Questions that Kovacs & Kerber leave open",
    "learning": "Learning theory",
    "data": "Data sets",
}
PAPERS = ("kovacs", "lanzi")
# The study whose first figure opens the index.
LEAD = "dimensions"
_SELECTIONS = {"papers": PAPERS, "all": tuple(GROUPS), **{group: (group,) for group in GROUPS}}


def studies_in(group: str) -> list[AnyStudy]:
    package = importlib.import_module(f"{__package__}.{group}")
    names = sorted(module.name for module in pkgutil.iter_modules(package.__path__))
    modules = (importlib.import_module(f"{package.__name__}.{name}") for name in names)
    return [module.STUDY for module in modules if hasattr(module, "STUDY")]


def catalogue() -> Iterator[tuple[str, AnyStudy]]:
    """Each study with its group. A group is imported only when it is reached."""
    return ((group, study) for group in GROUPS for study in studies_in(group))


def group_of(name: str) -> str:
    return next(group for group, study in catalogue() if study.name == name)


def select(names: Sequence[str]) -> list[AnyStudy]:
    """The studies that are named, alone, by group, as `papers` or as `all`; each once."""
    chosen: list[AnyStudy] = []
    for given in names:
        name = given.strip().lower()
        if name in _SELECTIONS:
            chosen += (study for group in _SELECTIONS[name] for study in studies_in(group))
        elif found := next((study for _, study in catalogue() if study.name == name), None):
            chosen.append(found)
        else:
            raise unknown("study", given, [*(study.name for _, study in catalogue()), *_SELECTIONS])
    return list({study.name: study for study in chosen}.values())
