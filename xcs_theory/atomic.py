"""Files that are replaced whole or not at all, so that a full disk or a kill loses nothing."""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_DRAFT = ".xcslab-{}.part"
# A younger draft may belong to a live process, perhaps on another machine.
_ABANDONED_SECONDS = 3600
_STREAM_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place if the block ends without an error.

    The draft's name ends in `.part`, so give an open file to a writer that goes by the ending.
    Missing folders are made. A link is followed, an older file keeps its permissions, and a
    stream such as /dev/stdout is yielded as it is.
    """
    path = Path(path)
    if str(path.parent) in _STREAM_FOLDERS or (path.exists() and not path.is_file()):
        yield path
        return
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(_DRAFT.format(os.urandom(8).hex()))
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file)
        with suppress(OSError):  # there may be no older file, or no modes on this disk
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file at `path` with `content`. Text goes as UTF-8, with its own line ends."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@cache
def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(_DRAFT.format("*")):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
