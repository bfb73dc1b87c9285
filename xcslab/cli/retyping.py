"""A command's own arguments as words again, so that it can print a related command."""

from collections.abc import Mapping

import typer

# They change no run.
_LEFT_OUT = ("json", "out", "strict", "jobs", "scheduler")


def words_of(context: typer.Context, *left_out: str) -> list[str]:
    """The problem and the options that were given, but for those whose keywords are `left_out`."""
    words = []
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if value is None or parameter.name in (*_LEFT_OUT, *left_out):
            continue
        if parameter.param_type_name == "argument":
            words.append(str(value))
        elif isinstance(value, bool):
            words += (parameter.opts if value else parameter.secondary_opts)[:1]
        else:
            values = value if isinstance(value, list | tuple) else [value]
            for each in values:
                text = str(each).removesuffix(".0") if isinstance(each, float) else str(each)
                words += parameter.opts[0], text
    return words


def set_words(settings: Mapping[str, object]) -> list[str]:
    from xcs_sim.experiments.sweep import as_typed

    return [word for n, value in settings.items() for word in ("--set", f"{n}={as_typed(value)}")]
