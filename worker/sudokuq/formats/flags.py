"""The table of flags that go with a file of boards, and the code that parses their values.

`FLAGS` is the only list of them. `cli/parameters.py` builds the Click options of `check` and
`submit` from it, and `http/files/query.py` builds the query parameters of `/v1/files`. Both hand
the values that they receive to `parse_flags`.

To add a flag, add a row to `FLAGS`. If it says how to read a file, also give `ReadOptions` an
attribute of the same name, which the readers can then use.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SYMBOLS
from sudokuq.core.notation import SEPARATORS
from sudokuq.errors import MalformedJob
from sudokuq.formats import read_json
from sudokuq.formats.names import normalise_name
from sudokuq.formats.options import FORMATS, ReadOptions
from sudokuq.formats.readers import json_nodes
from sudokuq.models import Rules
from sudokuq.models.answers import INCLUDES
from sudokuq.models.job import Priority, parse_shared

FlagType: TypeAlias = Literal[
    "switch",  # On or off, with no value.
    "text",
    "list",  # Text that may be given several times.
    "integer",  # From `minimum` to `maximum`.
    "choice",  # One of `choices`, in any case.
    "json",  # The path of a JSON file for the command, and the JSON itself for the gateway.
]
FlagTarget: TypeAlias = Literal[
    "reading",  # An attribute of ReadOptions.
    "job",  # A field of every job that is made from the file.
    "rules",  # A key in the `rules` field of those jobs.
]
FrontEnd: TypeAlias = Literal["check", "submit", "gateway"]

# One mark for a blank: a whole number such as -1, a word, or any other character but a separator.
_BLANK_MARK = re.compile(r"-?[0-9]+|[^\W\d_]+|[^\s,]")
# The rows and columns of a box, such as 2x3 or 2 × 3.
_BOX_SHAPE = re.compile(r"(\d{1,2})\s*[xX×]\s*(\d{1,2})")


@dataclass(frozen=True)
class Flag:
    """One flag. `no_blanks` is `--no-blanks` for the command and `?no_blanks` for the gateway."""

    name: str
    type: FlagType
    help: str
    _: KW_ONLY
    targets: Sequence[FlagTarget] = ("reading",)  # Where the parsed value goes.
    key: str | None = None  # The value's name in its targets, if that is not `name`.
    # Converts a value that was given. It may raise MalformedJob, or return None to set nothing.
    parse: Callable[[Any], object] = lambda value: value
    metavar: str | None = None  # What --help shows in place of the value.
    minimum: int | None = None
    maximum: int | None = None
    choices: Sequence[str] = ()
    offered_by: Sequence[FrontEnd] = ("check", "submit", "gateway")


@dataclass(frozen=True)
class ParsedFlags:
    """What the flags ask for: how to read a file, and which fields to set on its jobs."""

    read_options: ReadOptions
    job_fields: dict[str, Any]


def _parse_names(values: Sequence[str]) -> tuple[str, ...]:
    """Return the names in some comma-separated lists, each once and in order."""
    names = (name.strip() for value in values for name in value.split(","))
    return tuple(dict.fromkeys(filter(None, names)))


def _parse_blanks(values: Sequence[str]) -> tuple[str, ...]:
    marks = tuple(_BLANK_MARK.findall(" ".join(values)))
    if not marks:
        raise MalformedJob("--blanks: a space or a comma cannot be a blank")
    return marks


def _parse_box(text: str) -> list[int] | None:
    if not text:
        return None
    if not (shape := _BOX_SHAPE.fullmatch(text.strip())):
        raise MalformedJob("--box: give rows and columns, such as 2x3")
    return [int(side) for side in shape.groups()]


def _parse_rules(source: Path | str) -> dict[str, Any] | None:
    """Return the rules in a JSON file or text, which holds them bare or as {"rules": ...}."""
    if not source:
        return None
    try:
        document = read_json(source) if isinstance(source, Path) else json_nodes.parse(source).value
        if isinstance(document, dict) and document.keys() == {"rules"}:
            document = document["rules"]
        return Rules.parse(document).model_dump(exclude_defaults=True) or None
    except MalformedJob as error:
        flag = f"--rules {source}" if isinstance(source, Path) else "--rules"
        raise MalformedJob(f"{flag}: {error}") from None


def _parse_include(values: Sequence[str]) -> list[str] | None:
    """Return the names of answers, which are separated by commas or spaces, in lower case."""
    return " ".join(values).lower().replace(",", " ").split() or None


# --help and the OpenAPI document list the flags in this order. Generated clients may take the
# parameters by position, so a new flag goes at the end.
FLAGS = (
    Flag("format", "choice", "How to read the file", choices=FORMATS),
    Flag("size", "integer", "Cells in a row of a board", minimum=MIN_SIZE, maximum=MAX_SIZE),
    Flag("column", "text", "The column or key of the boards to judge", metavar="NAME"),
    Flag("puzzle_column", "text", "The column or key of the givens, or `none`", metavar="NAME"),
    Flag("ref_column", "text", "The column or key of the refs, or `none`", metavar="NAME"),
    Flag(
        "keep",
        "list",
        "Copy these columns to the output",
        parse=_parse_names,
        metavar="A,B",
        offered_by=("check", "submit"),
    ),
    Flag(
        "ignore", "list", "Treat these columns or keys as labels", parse=_parse_names, metavar="A,B"
    ),
    Flag("records", "text", "Read only this JSON list, or this sheet", metavar="POINTER"),
    Flag(
        "blanks",
        "list",
        "More marks for a blank, such as `X,?,-1`",
        parse=_parse_blanks,
        metavar="A,B",
    ),
    Flag(
        "symbols",
        "text",
        "The alphabet, in order, such as 0123456789ABCDEF",
        targets=("reading", "job"),
    ),
    Flag(
        "box",
        "text",
        "Rows and columns of a box, such as 2x3",
        targets=("rules",),
        parse=_parse_box,
        metavar="2x3",
    ),
    Flag("no_blanks", "switch", "A board that is not full is invalid", targets=("rules",)),
    Flag(
        "rules",
        "json",
        "Variant rules, as JSON",
        targets=("job",),
        parse=_parse_rules,
        metavar="FILE.json",
    ),
    Flag(
        "solutions",
        "switch",
        "Also count solutions: none, one or many",
        targets=("job",),
        key="check",
        parse=lambda _: "solutions",
    ),
    Flag(
        "include",
        "list",
        f"More answers: {', '.join(INCLUDES)}",
        targets=("job",),
        parse=_parse_include,
        metavar="A,B",
    ),
    Flag("budget", "integer", "Limit the solver's work on each board", targets=("job",), minimum=1),
    Flag(
        "priority",
        "choice",
        "The jobs' place among their own tenant's",
        targets=("job",),
        choices=get_args(Priority),
        offered_by=("submit", "gateway"),
    ),
    Flag(
        "notify",
        "switch",
        "Call the tenant's webhook as each job ends",
        targets=("job",),
        offered_by=("submit", "gateway"),
    ),
    Flag(
        "extract",
        "switch",
        "Take the last grid out of each text, such as a model's reply",
        targets=("reading", "job"),
    ),
    Flag(
        "by",
        "text",
        "Sum up for each value of this column, or of `difficulty` or `size`",
        parse=lambda name: normalise_name(name) or None,
        metavar="NAME",
    ),
)


def flags_of(front_end: FrontEnd) -> list[Flag]:
    """Return the flags that `sudokuq check`, `sudokuq submit` or the gateway offers."""
    return [flag for flag in FLAGS if front_end in flag.offered_by]


def parse_flags(values: Mapping[str, Any]) -> ParsedFlags:
    """Parse the flags' values, which are keyed by name. Raises MalformedJob for a bad value."""
    parsed: dict[FlagTarget, dict[str, Any]] = {"reading": {}, "job": {}, "rules": {}}
    for flag in FLAGS:
        value = values.get(flag.name)
        if _is_given(flag, value) and (value := flag.parse(value)) is not None:
            for target in flag.targets:
                parsed[target][flag.key or flag.name] = value

    job_fields = parsed["job"]
    if parsed["rules"]:  # --box and --no-blanks override the same keys in --rules.
        job_fields["rules"] = job_fields.get("rules", {}) | parsed["rules"]
    parse_shared(job_fields)  # Refuse a bad flag once here, and not again for each file.

    read_options = ReadOptions(**parsed["reading"])
    _check_blanks(read_options)
    if read_options.extract and read_options.size:  # A job has no size, but its symbols imply one.
        job_fields.setdefault("symbols", SYMBOLS[: read_options.size])
    return ParsedFlags(read_options, job_fields)


def _is_given(flag: Flag, value: object) -> bool:
    """Return whether the user gave the flag. If not, a switch is False and a list is empty."""
    return bool(value) if flag.type in ("switch", "list") else value is not None


def _check_blanks(options: ReadOptions) -> None:
    """Raise MalformedJob if a mark for a blank is also a symbol, a separator or a comment sign."""
    if options.blanks and options.extract:
        raise MalformedJob("--blanks cannot go with --extract, for which . 0 * _ - ? x are blanks")
    symbols = set((options.symbols or "123456789").casefold())
    for mark in options.blanks:
        if mark in {*SEPARATORS, "#"} or mark.casefold() in symbols:
            raise MalformedJob(f"--blanks: {mark!r} has another meaning")
