"""Read the XML files of the Android app OpenSudoku, which have a board in each `<game>`.

<opensudoku>
  <game data="530070000600195000..."/>
</opensudoku>
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NoReturn
from xml.parsers import expat

from sudokuq.errors import MalformedJob
from sudokuq.formats.findings import Damaged, FoundBoard, Reading, damaged
from sudokuq.formats.merging import with_rules
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import PartClassifier
from sudokuq.formats.source import Source

# The parser holds an unfinished tag in memory, so the length of a tag is limited.
MAX_TAG_BYTES = 2**20
# About half a board, which is enough to show that text is one.
_CELLS = re.compile(r"[\d.]{40}")
# XML with an <opensudoku> element, or with an entity declaration, which gets its own error.
_START = re.compile(r"(?=\s*<).*?<(opensudoku|!ENTITY)", re.DOTALL | re.IGNORECASE)


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the file is OpenSudoku XML."""
    if not _START.match("\n".join(source.head)):
        return None
    return Reading("OpenSudoku XML", _read(source, PartClassifier(options, "attribute or element")))


def _read(source: Source, classifier: PartClassifier) -> Iterator[FoundBoard | Damaged]:
    """Parse the XML as a stream, and yield the games that each buffer completes."""
    parser, games, last_tag = expat.ParserCreate(), list[FoundBoard | Damaged](), ""
    classifier.handled = {"data", "command_stack"}  # The second is the history of a player's moves.

    # XML allows nothing before its declaration, not even an empty line, so skip to the first tag.
    before, _, rest = next(source.buffers).partition(b"<")
    skipped_lines = before.count(b"\n")

    def on_start_tag(tag: str, attributes: dict[str, str]) -> None:
        nonlocal last_tag
        line, last_tag = skipped_lines + parser.CurrentLineNumber, tag
        if tag.lower() != "game" and "data" not in attributes:
            classifier.check([(tag, attributes or None), *attributes.items()])
            return
        try:
            rules = classifier.rules_in(attributes.items(), 9)
        except MalformedJob as error:
            games.append(Damaged(line, error))
            return
        game = _game(line, attributes.get("data", ""))
        games.append(
            FoundBoard(line, with_rules(game.item, rules)) if isinstance(game, FoundBoard) else game
        )

    def on_text(content: str) -> None:
        if _CELLS.search(content) and not classifier.is_ignored(last_tag):
            games.append(
                damaged(skipped_lines + parser.CurrentLineNumber, "a board is outside a <game>")
            )
        elif content.strip():
            classifier.check([(last_tag, content)])

    parser.StartElementHandler, parser.CharacterDataHandler = on_start_tag, on_text
    parser.EntityDeclHandler = _refuse_entities
    bytes_fed = 0
    try:
        for buffer in chain([b"<" + rest], source.buffers):
            parser.Parse(buffer)
            if (bytes_fed := bytes_fed + len(buffer)) > parser.CurrentByteIndex + MAX_TAG_BYTES:
                raise MalformedJob(f"the XML has a tag of over {MAX_TAG_BYTES >> 20} MiB")
            yield from games
            games.clear()
        parser.Parse(b"", True)
    # An unsupported encoding raises LookupError or ValueError.
    except (expat.ExpatError, LookupError, ValueError) as error:
        yield from games
        if isinstance(error, MalformedJob):
            raise
        raise MalformedJob(f"bad XML, so the rest was not read: {error}") from None
    yield from games


def _game(line: int, data: str) -> FoundBoard | Damaged:
    """Return the board in a game's `data`, which is either plain digits or a game in progress.

    A game in progress starts with `version: N`. Then come fields separated by `|`, for each cell:
    its value, its notes, and whether it is editable (0 for a given).
    """
    if not (saved := re.match(r"version: \d+\s*(.*)", data, re.DOTALL)):
        return FoundBoard(line, data)
    fields = [field for field in saved[1].strip().split("|") if field]
    fields_per_cell, rest = divmod(len(fields), 81)
    if rest or fields_per_cell < 2:
        return damaged(line, "the saved game does not have 81 cells")
    values, editable = fields[::fields_per_cell], fields[fields_per_cell - 1 :: fields_per_cell]
    puzzle = [
        value if is_editable == "0" else "0"
        for value, is_editable in zip(values, editable, strict=True)
    ]
    return FoundBoard(line, {"board": values, "puzzle": puzzle})


def _refuse_entities(*_: object) -> NoReturn:
    raise MalformedJob("the XML declares entities, which can unpack to any size: remove them")
