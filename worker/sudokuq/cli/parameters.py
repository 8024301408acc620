"""The flags that `check` and `submit` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from sudokuq.formats import FORMATS
from sudokuq.models.answers import INCLUDES

F = TypeVar("F", bound=Callable[..., Any])

output_option = click.option(
    "--output",
    "-o",
    type=Path,
    help="Write rows (.csv, .jsonl, .parquet, .xlsx) or drawings (.svg, .html).",
)
_OPTIONS = (
    click.argument("files", metavar="FILE...", nargs=-1, required=True),
    click.option("--solutions", is_flag=True, help="Also count solutions: none, one or many."),
    click.option(
        "--include", multiple=True, metavar="A,B", help=f"More answers: {', '.join(INCLUDES)}."
    ),
    click.option("--budget", type=click.IntRange(1), help="The solver's work on each board."),
    click.option("--no-blanks", is_flag=True, help="A board that is not full is invalid."),
    click.option("--symbols", help="The alphabet, in order, such as 0123456789ABCDEF."),
    click.option("--blanks", multiple=True, metavar="A,B", help="More marks for a blank: X,?,-1."),
    click.option("--box", metavar="2x3", help="Rows and columns of a box."),
    click.option("--rules", type=Path, metavar="FILE.json", help="Variant rules."),
    click.option(
        "--format", type=click.Choice(FORMATS, case_sensitive=False), help="How to read the files."
    ),
    click.option("--size", type=click.IntRange(4, 25), help="Cells in a row of a board."),
    click.option("--column", metavar="NAME", help="The column or key of the boards to judge."),
    click.option("--puzzle-column", metavar="NAME", help="That of their givens, or none."),
    click.option("--ref-column", metavar="NAME", help="That of their refs, or none."),
    click.option("--keep", multiple=True, metavar="A,B", help="Copy these columns to the output."),
    click.option(
        "--ignore", multiple=True, metavar="A,B", help="These columns or keys are labels."
    ),
    click.option("--records", metavar="POINTER", help="Read only this JSON list, or this sheet."),
    click.option("--explain", is_flag=True, help="Say how each file is read."),
    click.option("--json", "as_json", is_flag=True, help="Print an object for each board."),
    output_option,
)


def board_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
