"""What the flags that go with a file mean, for reading it and for its jobs."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import SEPARATORS
from sudokuq.formats.merging import merge_rules
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.section import Section
from sudokuq.models import Rules
from sudokuq.models.job import parse_shared


def read_options(flags: Mapping[str, Any]) -> ReadOptions:
    named = ("format", "size", "column", "symbols", "puzzle_column", "ref_column", "records")
    return ReadOptions(
        **{name: flags[name] for name in named},
        keep=_names(flags["keep"]),
        ignore=_names(flags["ignore"]),
        blanks=_blanks(flags["blanks"], flags["symbols"]),
    )


def _names(lists: Iterable[str]) -> tuple[str, ...]:
    names = (name.strip() for each in lists for name in each.split(","))
    return tuple(dict.fromkeys(filter(None, names)))


def _blanks(given: Iterable[str], symbols: str | None) -> tuple[str, ...]:
    """A number or a word is one mark, and so is any other character."""
    marks = tuple(re.findall(r"-?[0-9]+|[^\W\d_]+|[^\s,]", " ".join(given)))
    for mark in marks:
        if mark in [*SEPARATORS, "#"] or mark.casefold() in [*(symbols or "123456789").casefold()]:
            raise MalformedJob(f"--blanks: {mark!r} has another meaning")
    if given and not marks:
        raise MalformedJob("--blanks: a space or a comma cannot be a blank")
    return marks


def job_fields(flags: Mapping[str, Any], rules: Mapping[str, Any]) -> dict[str, Any]:
    """`rules` is what `parse_rules` made of --rules."""
    rules = {**rules}
    if flags["box"]:
        if not (box := re.fullmatch(r"(\d{1,2})\s*[xX×]\s*(\d{1,2})", flags["box"].strip())):
            raise MalformedJob("--box: give rows and columns, such as 2x3")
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


def parse_rules(document: object) -> dict[str, Any]:
    """It holds the rules, bare or as {"rules": ...}."""
    if isinstance(document, dict) and document.keys() == {"rules"}:
        document = document["rules"]
    return Rules.parse(document).model_dump(exclude_defaults=True)


def apply_flags(section: Section, flags: dict[str, Any]) -> None:
    """Set the flags' job fields on a section, which keeps its own symbols and its own rules."""
    own = {name: section.fields.get(name) for name in ("symbols", "rules")}
    if "include" in flags:
        own["include"] = [*{*flags["include"], *section.fields.get("include", ())}]
    section.fields = section.fields | flags | {name: v for name, v in own.items() if v is not None}
    for holder in (section.fields, *section.items) if "rules" in flags else ():
        if isinstance(holder, dict) and isinstance(rules := holder.get("rules"), dict):
            holder["rules"] = merge_rules(rules, flags["rules"])
