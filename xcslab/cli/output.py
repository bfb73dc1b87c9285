"""What commands print: results on standard output, progress on standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xcs_theory.display.document import Block, Document, Grid


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    print_blocks([Grid(header, list(rows))])


def print_blocks(blocks: Iterable[Block]) -> None:
    print(Document(blocks).text(), flush=True)


def show(result: Any, json: bool, write_report: Callable[[], Path] | None = None) -> None:
    """Print a result as tables or as JSON. Tables come before the report, which is slow to draw."""
    if json:
        print_json(result.to_dict() | ({"report": str(write_report())} if write_report else {}))
        return
    print_blocks(result.blocks())
    if write_report:
        with progress_bar("Writing the report"):
            page = write_report()
        print(f"\nReport: {page}")


def note(message: str) -> None:
    print(message, file=sys.stderr)


def show_notes() -> None:
    """Print all of the readers' notes, such as the line that says what was read from a table."""
    logger = logging.getLogger("xcslab")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Notes())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())  # A progress bar may have replaced standard error.


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. Until it is called, the bar pulses."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task(escape(label), total=None)
        yield lambda share: progress.update(task, total=1.0, completed=share)
