"""The Click arguments and options that several commands share.

The options that say how to read and judge a file are built from the table in `formats/flags.py`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from sudokuq.formats.flags import Flag, FrontEnd, flags_of

F = TypeVar("F", bound=Callable[..., Any])

output_option = click.option(
    "--output",
    "-o",
    type=Path,
    help="Write rows (.csv, .jsonl, .parquet, .xlsx) or drawings (.svg, .html).",
)


def file_parameters(command_name: FrontEnd) -> Callable[[F], F]:
    """Return a decorator that gives `check` or `submit` its FILE arguments and their options."""
    parameters = [
        click.argument("files", metavar="FILE...", nargs=-1, required=True),
        *map(_option_for, flags_of(command_name)),
        click.option("--explain", is_flag=True, help="Say how each file is read."),
        click.option("--json", "as_json", is_flag=True, help="Print an object for each board."),
        output_option,
    ]

    def decorate(command: F) -> F:
        for parameter in reversed(parameters):  # Stacked decorators apply from the bottom up.
            command = parameter(command)
        return command

    return decorate


def _option_for(flag: Flag) -> Callable[[Any], Any]:
    """Return the `click.option` decorator for one row of the table."""
    settings: dict[str, Any]
    match flag.type:
        case "switch":
            settings = {"is_flag": True}
        case "text":
            settings = {"type": str}
        case "list":
            settings = {"multiple": True}
        case "integer":
            settings = {"type": click.IntRange(flag.minimum, flag.maximum)}
        case "choice":
            settings = {"type": click.Choice(flag.choices, case_sensitive=False)}
        case "json":
            settings = {"type": Path}
    name = f"--{flag.name.replace('_', '-')}"
    return click.option(name, metavar=flag.metavar, help=f"{flag.help}.", **settings)
