"""The `xcslab` command."""

import importlib
import os
import pkgutil
import sys
from typing import Any

import typer
from typer.core import TyperCommand

from xcs_sim.cli import commands
from xcs_sim.cli.output import show_notes
from xcs_theory.errors import InputError

app = typer.Typer(
    help="How hard a problem is for XCS, checked against real runs.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    no_args_is_help=True,
)


class _Command(TyperCommand):
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        """The parameters are listed only when help is shown, as loading them takes time."""
        if any("--set" in option.opts for option in self.params):
            from xcs_sim.parameters import descriptions

            with formatter.section("Parameters for --set, before any preset"):
                formatter.write_dl([(f"{name}={v}", text) for name, v, text in descriptions()])


for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name, cls=_Command)(
        importlib.import_module(f"{commands.__name__}.{_module.name}").command
    )


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"xcslab {version('xcslab')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Print the version and exit."
    ),
) -> None:
    pass


def main() -> None:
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
