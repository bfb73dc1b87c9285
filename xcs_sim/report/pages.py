"""Self-contained HTML pages, in which users' text is always escaped."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from xcs_sim.experiments.sweep import as_typed
from xcs_sim.running import ENGINE
from xcs_theory.atomic import write_file
from xcs_theory.display import cell

_TEMPLATES = Environment(
    loader=PackageLoader("xcs_sim.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["cell"] = cell
_TEMPLATES.filters["as_typed"] = as_typed


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("xcslab", "numba", "numpy", "scipy")}
    return {**packages, "engine": ENGINE, "Python": platform.python_version()}


def write_page(path: Path, template: str, **context: Any) -> Path:
    page = _TEMPLATES.get_template(template).render(versions=versions(), **context)
    write_file(path, page.encode(errors="replace"))
    return path
