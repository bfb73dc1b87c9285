"""How hard a problem is for XCS, checked against real runs. Every public name is here."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

# __init__.pyi lists the names. Each is imported at first use, so that commands start at once.
_MODULE_OF = {
    alias.name: str(line.module)
    for line in ast.parse(Path(__file__).with_suffix(".pyi").read_text("utf-8")).body
    if isinstance(line, ast.ImportFrom)
    for alias in line.names
}
# These two need an optional extra, which `from xcslab import *` must not.
__all__ = sorted(_MODULE_OF.keys() - {"XCSClassifier", "ENV_ID"})


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("xcslab")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'xcslab' has no attribute {name!r}", name=name)
    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)
