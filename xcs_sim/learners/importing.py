"""Finding the function that FILE.py:NAME or MODULE:NAME names. Only this runs a user's file."""

import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from xcs_theory.errors import InputError, unknown


def beside(folder: Path, value: Any) -> Any:
    """A setting from a file in `folder`: if it names a file of code, the path starts there."""
    file, colon, name = str(value).rpartition(":")
    return f"{folder / file}:{name}" if colon and file.endswith(".py") else value


def import_function(spec: str) -> Any:
    where, _, name = (part.strip() for part in spec.rpartition(":"))
    if where.endswith(".py"):
        path = Path(where).expanduser()
        if not path.is_file():
            raise InputError(f"{spec}: there is no file {path}")
        names = _run_file(str(path), path.resolve().parent, path.read_bytes())
    else:
        with importing(where, Path.cwd()):
            names = vars(importlib.import_module(where))
    if name not in names:
        functions = [key for key, value in names.items() if callable(value)]
        if not functions:
            raise InputError(f"{where} defines no function")
        raise InputError(f"{where}: {unknown('function', name, functions)}")
    return names[name]


def _run_file(path: str, folder: Path, content: bytes) -> dict[str, Any]:
    """From its bytes, since Python's own cache can miss a quick edit."""
    names: dict[str, Any] = {"__name__": f"<file {Path(path).stem}>", "__file__": path}
    with importing(path, folder):
        exec(compile(content, path, "exec", dont_inherit=True), names)
    return names


@contextmanager
def importing(what: str, folder: Path | None) -> Iterator[None]:
    """The code finds its neighbours in `folder`, and what it prints stays out of our results.

    The neighbours are forgotten afterwards, so that an edit or another folder's are read anew.
    """
    known, caching, sys.dont_write_bytecode = set(sys.modules), sys.dont_write_bytecode, True
    folders = [str(folder)] if folder else []
    sys.path[:0] = folders
    importlib.invalidate_caches()
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"]
        if isinstance(error, SyntaxError) and error.filename:
            where, reason = f"{error.filename}, line {error.lineno}", error.msg
        else:
            where = f"{frames[0].filename}, line {frames[0].lineno}" if frames else what
            reason = str(error)
        raise InputError(f"{where}: {type(error).__name__}: {reason}") from error
    finally:
        for each in folders:
            sys.path.remove(each)
        sys.dont_write_bytecode = caching
        for name in sys.modules.keys() - known:
            top = name.partition(".")[0]
            beside = folder and ((folder / top).is_dir() or (folder / f"{top}.py").exists())
            if top not in known and beside:
                del sys.modules[name]
