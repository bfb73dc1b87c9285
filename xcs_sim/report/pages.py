"""A report's page as a file, with the versions that made it."""

import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from xcs_sim.runs.running import ENGINE
from xcs_theory.atomic import write_file
from xcs_theory.display.document import Document


@cache
def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("xcslab", "numba", "numpy", "scipy")}
    return {**packages, "engine": ENGINE, "Python": platform.python_version()}


def made_with() -> str:
    return f"Made with {', '.join(f'{name} {number}' for name, number in versions().items())}."


def write_document(folder: Path, document: Document) -> Path:
    """Write index.html. Files that only the replaced page linked to are removed, so that an earlier
    answer does not lie beside this one."""
    path = folder / "index.html"
    earlier = _linked_files(path)
    write_file(path, document.html(made_with()).encode(errors="replace"))
    for name in earlier - _linked_files(path):
        path.with_name(name).unlink(missing_ok=True)
    return path


def _linked_files(path: Path) -> set[str]:
    """The figures and tables beside a page of ours."""
    page = path.read_text("utf-8", "replace") if path.is_file() else ""
    if "· xcslab</title>" not in page:
        return set()
    return set(re.findall(r'href="([\w-]+\.(?:pdf|svg|png|tex|csv))"', page))
