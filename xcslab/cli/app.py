"""The `xcslab` command."""

import atexit
import gc
import os
import sys
from importlib import import_module
from itertools import chain
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

import xcslab
from xcs_theory.errors import InputError
from xcslab.cli.output import show_notes


class _Command(TyperCommand):
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        """The parameters are listed only when help is shown, as loading them takes time."""
        if any("--set" in option.opts for option in self.params):
            from xcs_sim.learners.parameters import descriptions

            with formatter.section(
                "Parameters for --set, with the standard preset's values on a multiplexer"
            ):
                formatter.write_dl([(f"{name}={v}", text) for name, v, text in descriptions()])


# Each command is the function `command` in its module of commands/.
_GROUPS = {
    "Measure a problem's difficulty": ("analyze", "formulas", "landscape", "predict"),
    "Generate and search problems": ("suite", "census", "falsify"),
    "Run learners": ("run", "check", "explain", "sweep", "scale", "tune", "reproduce"),
    "Exchange files with other programs": ("score", "export"),
}


class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in _GROUPS.items():
            with formatter.section(job):
                helps = (self.commands[name].get_short_help_str(200) for name in names)
                formatter.write_dl([(f"{n:9}", text) for n, text in zip(names, helps, strict=True)])


app = typer.Typer(
    cls=_Group,
    help="Find out how hard a problem is for XCS, and test that with real runs.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    no_args_is_help=True,
)
for _name in chain(*_GROUPS.values()):
    app.command(_name, cls=_Command)(import_module(f"xcslab.cli.commands.{_name}").command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"xcslab {xcslab.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Print the version and exit."
    ),
) -> None:
    pass


def main() -> None:
    # The libraries make many objects and little garbage. Searching them for it, as they load and
    # again at exit, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    show_notes()
    try:
        app()
    except (InputError, OSError) as error:
        print(f"xcslab: {' '.join(str(error).splitlines())}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == 130:
            # A solver or the compiler may be busy in another thread; do not wait for it.
            print("xcslab: stopped", file=sys.stderr, flush=True)
            os._exit(130)
        raise
