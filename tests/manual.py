"""Runs a page of the manual, and writes its output and pictures again.

A page's blocks run in order, in a folder that holds only `examples/`.

- A block with title="NAME" is written to that file.
- `python` blocks run in one namespace.
- The `xcslab` lines of `sh` blocks run. A comment such as `# learning: fails` states a verdict.
- In a `console` block, each `$ xcslab` line is followed by what it prints. A line `...` stands for
  any lines, and `...` within a line for any text.
- A block below the line `<!--slow-->` runs only on request.
- A picture whose title is a path, such as "out/curves.pdf", shows the figure saved there.
- The table of parameters holds the descriptions that `--help` prints.
"""

import logging
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from typer.testing import CliRunner

from xcs_sim.learners.parameters import descriptions
from xcslab.cli.app import app
from xcslab.cli.output import show_notes

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^(<!--slow-->\n)?```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.M | re.S)
COMMAND = re.compile(r"^\$ (xcslab (?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
PICTURE = re.compile(r'!\[[^]]*\]\((\S+) "(\S+)"\)')
VERDICT = re.compile(r"(laws|learning|time): (holds|fails|inconclusive|not tested)")
PARAMETERS = re.compile(r"(?<=\| Values \| Meaning \|\n\|---\|---\|---\|\n)(?:\|.*\n)*")
OMITTED = "..."
PICTURE_WIDTH = 760


def rewritten(page: Path, slow: bool = False, draw: bool = False) -> str:
    """Run the page, and return its text with the output that the commands really print."""
    text, namespace = page.read_text("utf-8"), {}

    def run_block(block: re.Match) -> str:
        is_slow, language, title, body = block.groups()
        if title:
            Path(title).write_text(body, encoding="utf-8")
        elif is_slow and not slow:
            pass
        elif language == "python":
            exec(compile(body, page.name, "exec"), namespace)
        elif language == "sh":
            for line in re.findall(r"^xcslab (?:.*\\\n)*.*", body, re.M):
                run_command(line)
        elif language == "console":
            return block[0].replace(body, COMMAND.sub(with_real_output, body))
        return block[0]

    pictures = {Path(source): page.parent / name for name, source in PICTURE.findall(text)}
    with TemporaryDirectory() as folder, chdir(folder), _drawing(pictures if draw else {}):
        shutil.copytree(ROOT / "examples", "examples")
        return PARAMETERS.sub(lambda _: _parameter_rows(), BLOCK.sub(run_block, text))


def _parameter_rows() -> str:
    return "".join(f"| `{name}` | {values} | {text} |\n" for name, values, text in descriptions())


def run_command(line: str) -> tuple[str, str]:
    """The command's notes and its result, which go to standard error and standard output."""
    logger = logging.getLogger("xcslab")
    level = logger.level
    with patch.object(logger, "handlers", []):
        show_notes()
        done = CliRunner().invoke(app, shlex.split(line.replace("\\\n", ""), comments=True)[1:])
    logger.setLevel(level)
    assert done.exit_code == 0, (line, done.exception)
    for kind, verdict in VERDICT.findall(line.partition("  # ")[2]):
        assert re.search(rf"^{kind} .* {verdict}$", done.stdout, re.M), line
    return done.stderr, done.stdout


def with_real_output(command: re.Match) -> str:
    notes, result = run_command(command[1])
    shown = command[2].splitlines()
    if not shown:
        return command[0]
    # The notes count only if the page starts with one of them.
    lines = [line.rstrip() for line in result.splitlines()]
    both = [line.rstrip() for line in notes.splitlines()] + lines
    if _closest(shown[0], both) < len(both) - len(lines) and shown[0] != OMITTED:
        lines = both
    return "\n".join([f"$ {command[1]}", *excerpt(shown, lines), ""])


def excerpt(shown: list[str], printed: list[str]) -> list[str]:
    """`shown` if it is true to `printed`, and otherwise the printed lines in its place."""
    pattern = "".join(
        r"(?:.*\n)*" if line == OMITTED else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
        for line in shown
    )
    if re.fullmatch(pattern, "".join(f"{line}\n" for line in printed)):
        return shown

    parts = [part.splitlines() for part in re.split(r"(?m)^\.\.\.$\n?", "\n".join(shown))]
    lines, rest = [], printed
    for number, part in enumerate(parts):
        if part and rest:
            start = _closest(part[0], rest) if number else 0
            is_last = number == len(parts) - 1
            stop = len(rest) if is_last else start + _closest(part[-1], rest[start:]) + 1
            lines += [OMITTED] * (start > 0) + [_kept(line, part) for line in rest[start:stop]]
            rest = rest[stop:]
    return lines + [OMITTED] * bool(rest)


def _closest(line: str, lines: list[str]) -> int:
    """The index of the likeliest new form of `line`. A row of a table keeps its first word."""
    words = line.split()

    def likeness(at: int) -> float:
        other = lines[at].split()
        ratio = SequenceMatcher(None, " ".join(words), " ".join(other)).ratio()
        return ratio + (words[:1] == other[:1]) / 2

    return max(range(len(lines)), key=likeness)


def _kept(printed: str, shown: list[str]) -> str:
    """A shown line that hides a timing stays, for as long as it fits."""
    for line in shown:
        if OMITTED in line and re.fullmatch(re.escape(line).replace(r"\.\.\.", ".*"), printed):
            return line
    return printed


@contextmanager
def _drawing(pictures: dict[Path, Path]) -> Iterator[None]:
    """Also save as a small PNG each figure that a command writes to a key of `pictures`."""
    if not pictures:
        yield
        return
    from matplotlib.figure import Figure
    from PIL import Image

    from xcs_theory.display import figures

    replacing, savefig, waiting, last = figures.replacing, Figure.savefig, dict(pictures), []

    def remember(figure, *arguments, **options):
        last[:] = [figure]
        savefig(figure, *arguments, **options)

    def copy(path):
        if target := waiting.pop(path, None):
            savefig(last[0], target, dpi=min(110, PICTURE_WIDTH / last[0].get_figwidth()))
            Image.open(target).convert("RGB").quantize(128).save(target, optimize=True)
        return replacing(path)

    with patch.object(Figure, "savefig", remember), patch.object(figures, "replacing", copy):
        yield
    assert not waiting, f"no command drew {list(waiting)}"
