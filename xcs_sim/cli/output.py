"""What commands print: results on standard output, progress on standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from xcs_theory.display import cell


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. Nothing is cut or read as markup, so long conditions and names survive."""
    lines = [[cell(value) for value in row] for row in ([header] if header else []) + list(rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if header:
        lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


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
