"""The flags that `check` and `submit` share, and what they mean for reading and for a job."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from sudokuq.errors import MalformedJob
from sudokuq.formats import FORMATS, ReadOptions, read_json
from sudokuq.formats.marks import SEPARATORS
from sudokuq.models import Rules
from sudokuq.models.answers import INCLUDES
from sudokuq.models.job import parse_shared

F = TypeVar("F", bound=Callable[..., Any])

output_option = click.option(
    "--output", "-o", type=Path, help="Write a row a board: .csv, .jsonl, .parquet or .xlsx."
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
    click.option("--records", metavar="POINTER", help="Read only this JSON list, or this sheet."),
    click.option("--explain", is_flag=True, help="Say how each file is read."),
    click.option("--json", "as_json", is_flag=True, help="Print an object for each board."),
    output_option,
)


def board_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_options(flags: Mapping[str, Any]) -> ReadOptions:
    named = ("format", "size", "column", "symbols", "puzzle_column", "ref_column", "records")
    kept = (name.strip() for names in flags["keep"] for name in names.split(","))
    return ReadOptions(
        **{name: flags[name] for name in named},
        keep=tuple(dict.fromkeys(filter(None, kept))),
        blanks=_blanks(flags["blanks"], flags["symbols"]),
    )


def _blanks(given: Iterable[str], symbols: str | None) -> tuple[str, ...]:
    """A number or a word is one mark, and so is any other character."""
    marks = tuple(re.findall(r"-?[0-9]+|[^\W\d_]+|[^\s,]", " ".join(given)))
    for mark in marks:
        if mark in [*SEPARATORS, "#"] or mark.casefold() in [*(symbols or "123456789").casefold()]:
            raise click.BadParameter(f"{mark!r} has another meaning", param_hint="--blanks")
    if given and not marks:
        raise click.BadParameter("a space or a comma cannot be a blank", param_hint="--blanks")
    return marks


def job_fields(flags: Mapping[str, Any]) -> dict[str, Any]:
    rules = _read_rules(flags["rules"]) if flags["rules"] else {}
    if flags["box"]:
        if not (box := re.fullmatch(r"(\d{1,2})\s*[xX×]\s*(\d{1,2})", flags["box"].strip())):
            raise click.BadParameter("give rows and columns, such as 2x3", param_hint="--box")
        rules["box"] = [int(side) for side in box.groups()]
    if flags["no_blanks"]:
        rules["no_blanks"] = True
    given = {
        "check": "solutions" if flags["solutions"] else None,
        "include": " ".join(flags["include"]).lower().replace(",", " ").split() or None,
        "budget": flags["budget"],
        "notify": flags.get("notify") or None,
        "symbols": flags["symbols"],
        "rules": rules or None,
    }
    fields = {name: value for name, value in given.items() if value is not None}
    parse_shared(fields)  # Refuse a bad flag once, not for each file.
    return fields


def _read_rules(path: Path) -> dict[str, Any]:
    """The file holds the rules, bare or as {"rules": ...}."""
    try:
        rules = read_json(path)
        if isinstance(rules, dict) and rules.keys() == {"rules"}:
            rules = rules["rules"]
        return Rules.parse(rules).model_dump(exclude_defaults=True)
    except MalformedJob as error:
        raise MalformedJob(f"--rules {path}: {error}") from None
