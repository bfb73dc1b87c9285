"""A user's file as text, within limits."""

import gzip
import logging
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from xcs_theory.errors import InputError, LimitError

MAX_BYTES = 128 * 2**20
# A format is told from this many of a file's first characters.
HEAD = 2**16

_held_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def notify(message: str, *values: object) -> None:
    """Tell of a reading that the user may not expect. Unconfigured, logging uses standard error."""
    text = message % values if values else message
    if (held := _held_notes.get()) is None:
        logging.getLogger("xcslab").warning("%s", text)
    else:
        held.append(text)


class LineError(InputError):
    """A line that is bad in itself, whatever the other lines hold."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def read_each(steps: Iterable[Callable[[], Any]]) -> list[Any]:
    """Each step's result. If several meet a bad line, the error is that of the earliest."""
    results, faults = [], []
    for step in steps:
        try:
            results.append(step())
        except LineError as fault:
            faults.append(fault)
        except InputError:
            if not faults:
                raise
    if faults:
        raise min(faults, key=lambda fault: fault.line)
    return results


def read_text(path: Path) -> str:
    """The file's text, unpacked if it is a gzip file, with \\n for every line end."""
    if path.is_dir():
        raise InputError("this is a folder; name a file in it")
    if not path.exists():
        raise InputError("there is no such file; check the path")
    _require_size(path.stat().st_size, "the file")
    with path.open("rb") as file:
        packed = file.peek(2).startswith(b"\x1f\x8b")
        try:
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("the gzip file is damaged or cut short; copy it again") from None
    _require_size(len(data), "the unpacked file" if packed else "the file")
    if b"\0" in data:
        raise InputError(
            "this is not UTF-8 text (a workbook, a pickle or UTF-16?); save it as CSV in UTF-8"
        )
    # Data is ASCII in every format, so a stray byte can only be in a title, a name or a comment.
    text = data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


def is_json(text: str) -> bool:
    return bool(re.match(r"""\s*\{\s*(["'}]|$)""", text))


def _require_size(size: int, what: str) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"{what} is past the limit of {MAX_BYTES >> 20} MiB; use a smaller file")


@contextmanager
def naming(source: str | os.PathLike[str]) -> Iterator[None]:
    """Start each error's message with what was being read.

    Notes wait until the end. After a bad line they are dropped, since it may have caused them.
    """
    notes: list[str] = []
    token = _held_notes.set(notes)
    try:
        yield
    except LineError as error:
        notes.clear()
        raise InputError(f"{os.fspath(source)}: {error}") from None
    except InputError as error:
        raise type(error)(f"{os.fspath(source)}: {error}") from None
    finally:
        _held_notes.reset(token)
        for note in notes:
            notify(note)


@contextmanager
def silenced() -> Iterator[None]:
    token = _held_notes.set([])
    try:
        yield
    finally:
        _held_notes.reset(token)


def quoted(text: str) -> str:
    """A user's text, short enough for a one-line message."""
    return repr(text if len(text) <= 48 else text[:45] + "...")
