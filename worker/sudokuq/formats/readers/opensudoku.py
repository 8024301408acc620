"""OpenSudoku's XML: a board in the `data` of each `<game>`."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NoReturn
from xml.parsers import expat

from sudokuq.errors import MalformedJob
from sudokuq.formats.findings import Damaged, FoundBoard, Reading, damaged
from sudokuq.formats.merging import with_rules
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts import Parts
from sudokuq.formats.source import Source

MAX_TAG = 2**20
_CELLS = re.compile(r"[\d.]{40}")
_START = re.compile(r"(?=\s*<).*?<(opensudoku|!ENTITY)", re.DOTALL | re.IGNORECASE)


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    if not _START.match("\n".join(source.head)):
        return None
    return Reading("OpenSudoku XML", _read(source, Parts(options, "attribute or element")))


def _read(source: Source, parts: Parts) -> Iterator[FoundBoard | Damaged]:
    parser, games, tags = expat.ParserCreate(), list[FoundBoard | Damaged](), [""]
    parts.settled = {"data", "command_stack"}  # The second is the history of a player's moves.

    # XML allows nothing before its declaration, not even an empty line.
    before, _, rest = next(source.buffers).partition(b"<")
    skipped = before.count(b"\n")

    def start(tag: str, attributes: dict[str, str]) -> None:
        line, tags[0] = skipped + parser.CurrentLineNumber, tag
        if tag.lower() != "game" and "data" not in attributes:
            parts.check([(tag, attributes or None), *attributes.items()])
            return
        try:
            rules = parts.rules_in(attributes.items(), 9)
        except MalformedJob as error:
            games.append(Damaged(line, error))
            return
        game = _game(line, attributes.get("data", ""))
        games.append(
            FoundBoard(line, with_rules(game.item, rules)) if isinstance(game, FoundBoard) else game
        )

    def text(content: str) -> None:
        if _CELLS.search(content) and not parts.is_ignored(tags[0]):
            games.append(damaged(skipped + parser.CurrentLineNumber, "a board is outside a <game>"))
        elif content.strip():
            parts.check([(tags[0], content)])

    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.EntityDeclHandler = _refuse_entities
    given = 0
    try:
        for piece in chain([b"<" + rest], source.buffers):
            parser.Parse(piece)
            if (given := given + len(piece)) > parser.CurrentByteIndex + MAX_TAG:
                raise MalformedJob(f"the XML has a tag of over {MAX_TAG >> 20} MiB")
            yield from games
            games.clear()
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # The last two for an encoding.
        yield from games
        if isinstance(error, MalformedJob):
            raise
        raise MalformedJob(f"bad XML, so the rest was not read: {error}") from None
    yield from games


def _game(line: int, data: str) -> FoundBoard | Damaged:
    """A game in progress has for each cell its value, its notes, and 0 if it is a given."""
    if not (saved := re.match(r"version: \d+\s*(.*)", data, re.DOTALL)):
        return FoundBoard(line, data)
    fields = [field for field in saved[1].strip().split("|") if field]
    step, rest = divmod(len(fields), 81)
    if rest or step < 2:
        return damaged(line, "the saved game does not have 81 cells")
    values, editable = fields[::step], fields[step - 1 :: step]
    puzzle = [value if free == "0" else "0" for value, free in zip(values, editable, strict=True)]
    return FoundBoard(line, {"board": values, "puzzle": puzzle})


def _refuse_entities(*_: object) -> NoReturn:
    raise MalformedJob("the XML declares entities, which can unpack to any size: remove them")
