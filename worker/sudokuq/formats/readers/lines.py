"""A board a line, perhaps with an ID before it and a solution after it, or a link to a puzzle."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from sudokuq.core.board import MAX_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import as_item
from sudokuq.formats.findings import Damaged, Found, FoundBoard, Reading, Run, damaged, sized
from sudokuq.formats.fpuzzles import LINK
from sudokuq.formats.marks import Marks
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts import Parts, labels_of
from sudokuq.formats.readers import links
from sudokuq.formats.readers.line_parts import are_cell_names, find_board
from sudokuq.formats.readers.line_tails import SOLUTION, Tails
from sudokuq.formats.remarks import NO_VALUE, is_remark, without_comment
from sudokuq.formats.source import Source
from sudokuq.formats.spelling import Speller

_IF_TITLE = "if this is a title, start it with #"
_LETTERS = re.compile(r"[^\W\d_]{2}|[^\W\x00-\xff]")
_SETTING = re.compile(r"\s*[A-Za-z][A-Za-z _]{2,30}[:=]\s*([^\W_]+|\d+\.\d+)\s*")
_CONTENT = re.compile(r"[^\W_]|\.")


def read(source: Source, options: ReadOptions) -> Reading:
    reader = LineReader(options, source.sample)
    form = "a puzzle and its solution a line" if reader.judges_solutions else "a board a line"
    return Reading(form, reader.read(source), sized(reader.speller.size) | labels_of(reader.parts))


def has_pairs(sample: Sequence[str], options: ReadOptions) -> bool:
    """Whether lines give a solution after the puzzle."""
    return LineReader(replace(options, ignore=()), sample).judges_solutions


def recognise_links(source: Source, options: ReadOptions) -> Reading | None:
    if not links.are_puzzles(source.sample, options):
        return None
    reader = LineReader(options, source.sample, expects_links=True)
    return Reading("a link or a board a line", reader.read(source))


class LineReader:
    """Reads the lines of one file. Those in `sample` show what a line usually holds."""

    def __init__(
        self, options: ReadOptions, sample: Sequence[str] = (), expects_links: bool = False
    ) -> None:
        self._expects_links = expects_links
        self._marks = marks = Marks(options)
        sample = [line for line in sample if not (expects_links and LINK.search(line))]
        found = [parts for line in sample if (parts := find_board(line, marks))]
        self.speller = speller = Speller(options, [board for _, board, _ in found])
        self.parts = Parts(options, "field")
        self.tails = Tails(speller, self.parts, found)
        self.judges_solutions = self.tails.has_pairs and not self.parts.is_ignored(SOLUTION)
        self._has_boards = bool(found)
        ids = [_shape(marks.words(ref)) for ref, _, _ in found if ref]
        self._id_shapes = set(ids) if 2 * len(ids) >= len(found) else set()
        self._usual = self._usual_line(speller.length)
        for line in sample[:3]:  # They show the labels, for --explain.
            self._closer_look(0, line)

    def _usual_line(self, length: int) -> re.Pattern[str]:
        """Match the commonest lines in one step: an ID, a board, a solution and short labels."""
        word, gap, solved = r"\w{1,12}+", r"[\s,;:]++", self.tails.solved.pattern
        board = self.speller.plain.pattern
        # Too short to hide a board. Words as short as a 4×4 board may be one board's rows.
        labels = f".{{0,{length // 2 - 1}}}" if length > MAX_SIZE else r"\S{0,7}"
        solution = "(?P<solution>)"
        if self.tails.has_pairs:
            board = f"(?!{solved}){board}"
            # The first cell of a map of regions equals the next one, or the one below it.
            no_map = rf"(?=(?P<first>.)(?!(?P=first)).{{{self.speller.size - 1}}}(?!(?P=first)))"
            solution = rf"(?:{gap}(?:\d{{1,9}}+{gap})?{no_map}(?P<solution>{solved}))"
            solution += "" if self.tails.needs_pairs else "?"
        return re.compile(
            f"(?:(?P<ref>{word}){gap})?(?P<board>{board}){solution}(?:{gap}(?P<labels>{labels}))?$"
        )

    def read(self, source: Source) -> Iterator[Found]:
        for page in source.pages():
            if items := self._usual_items(page.lines):
                yield Run(page.numbers, items)
            elif any(page.lines):
                for number, line in zip(*page, strict=True):
                    yield from self.read_line(number, line)

    def _usual_items(self, lines: list[str]) -> Sequence[object] | None:
        if not self.tails.has_pairs and (bare := self.speller.plain_boards(lines)):
            return bare
        found = [*filter(None, map(self._usual.match, lines))]
        if self._expects_links or len(found) < len(lines):
            return None
        if not self.tails.are_labels([*filter(None, map(itemgetter("labels"), found))]):
            return None
        if self.judges_solutions:
            return [*map(_with_solution, found)]
        return [{"board": at[2], "ref": at[1]} if at[1] else at[2] for at in found]

    def read_line(self, number: int, line: str) -> Sequence[FoundBoard | Damaged]:
        if linked := links.read_line(number, line, self.tails, self._expects_links):
            return linked
        if is_remark(line):
            return []
        found = self.board_on(number, line) or (self._has_boards and self._remains(number, line))
        return [found] if found else []

    def board_on(self, number: int, line: str) -> FoundBoard | Damaged | None:
        """Return None for a title. Raises MalformedJob for one that states a rule."""
        usual = self._usual.match(line)
        if usual and (not usual["labels"] or self.tails.are_labels([usual["labels"]])):
            item = (
                _with_solution(usual) if self.judges_solutions else as_item(usual[2], ref=usual[1])
            )
            return FoundBoard(number, item)
        found = None if self.is_setting(line) else self._closer_look(number, line)
        if not isinstance(found, FoundBoard) and not self.speller.stretch.search(line):
            self.parts.check_title(number, line, self.speller.size)
        return found

    def is_setting(self, line: str) -> bool:
        """Whether a line is such as `seed=508675`, with a value that is no board and no row."""
        if not (setting := _SETTING.fullmatch(line)):
            return False
        return len(setting[1]) != self.speller.size and not self._marks.resembles_board(setting[1])

    def _closer_look(self, number: int, line: str) -> FoundBoard | Damaged | None:
        if not (found := find_board(line, self._marks)):
            return None
        try:
            return FoundBoard(number, self.tails.item(found, line))
        except MalformedJob as error:
            return Damaged(number, error, found.ref)

    def _remains(self, number: int, line: str) -> Damaged | None:
        """Pass over a title or a decoration. Anything else is what is left of a board's line."""
        text = line.strip() if NO_VALUE.match(line.strip()) else without_comment(line)
        words = self._marks.words(text)
        is_lost = NO_VALUE.search(line) and len(self._marks.words(NO_VALUE.sub("", text))) < 2
        for shape in sorted(self._id_shapes, key=len, reverse=True):
            # An ID with a digit is known by its shape. One of letters is, if no title goes on.
            ref, rest = words[: len(shape)], " ".join(words[len(shape) :])
            if _shape(ref) == shape and ("0" in shape or is_lost or not _LETTERS.search(rest)):
                return damaged(number, f"no board follows the ID; {_IF_TITLE}", " ".join(ref))
        is_cells = not text.strip(self._marks.plain(self.speller.length))
        is_words = _LETTERS.search(text) and not is_cells and not is_lost
        if is_words or not _CONTENT.search(text) or are_cell_names(words):
            return None
        return damaged(number, f"the line holds {text[:40]!r}, which is not a board; {_IF_TITLE}")


def _with_solution(line: re.Match[str]) -> object:
    ref, board, solution = line.group("ref", "board", "solution")
    item = {"board": solution, "puzzle": board} if solution else {"board": board}
    return item | {"ref": ref} if ref else item if solution else board


def _shape(words: list[str]) -> str:
    """A character for each word: `0` if it has a digit, `a` if letters only, else `-`."""
    return "".join(
        "0" if any(map(str.isdigit, word)) else "a" if any(map(str.isalpha, word)) else "-"
        for word in words
    )
