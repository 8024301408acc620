"""A board a line, perhaps with an ID before it and labels after it, or a link to a puzzle."""

import re
from collections.abc import Iterator, Sequence
from statistics import median_low

from sudokuq.core.board import BLANKS, MAX_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import as_item
from sudokuq.formats.findings import Damaged, Entry, Found, Reading, Run, damaged, sized
from sudokuq.formats.fpuzzles import LINK
from sudokuq.formats.marks import Marks
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers import links
from sudokuq.formats.readers.line_parts import are_cell_names, find_board
from sudokuq.formats.remarks import NO_VALUE, is_remark, without_comment
from sudokuq.formats.source import Source
from sudokuq.formats.spelling import Speller

_IF_TITLE = "if this is a title, start it with #"
_LETTERS = re.compile(r"[^\W\d_]{2}|[^\W\x00-\xff]")
_CONTENT = re.compile(r"[^\W_]|\.")


def read(source: Source, options: ReadOptions) -> Reading:
    reader = LineReader(options, source.sample)
    return Reading("a board a line", reader.read(source), sized(reader.speller.size))


def recognise_links(source: Source, options: ReadOptions) -> Reading | None:
    if not links.are_puzzles(source.sample, options):
        return None
    reader = LineReader(options, source.sample, expects_links=True)
    return Reading("a link or a board a line", reader.read(source))


class LineReader:
    """Reads the lines of one file. Those in `sample` show what a sound line holds."""

    def __init__(
        self, options: ReadOptions, sample: Sequence[str] = (), expects_links: bool = False
    ) -> None:
        self._expects_links = expects_links
        self._marks = marks = Marks(options)
        sample = [line for line in sample if not (expects_links and LINK.search(line))]
        found = [parts for line in sample if (parts := find_board(line, marks))]
        self.speller = speller = Speller(options, [board for _, board, _ in found])
        self._solved = re.compile(
            f"[{re.escape(marks.givens(speller.length))}]{{{speller.length}}}"
        )
        self._has_boards = bool(found)
        ids = [_shape(marks.words(ref)) for ref, _, _ in found if ref]
        self._id_shapes = set(ids) if 2 * len(ids) >= len(found) else set()
        self._piece = marks.stretch(speller.length, max(16, speller.length // 6))
        tails = [tail for _, _, tail in found] or [""]
        self._usual_extras = median_low(map(self._count_boards, tails))
        if len(found) == 1:  # A lone line sets no pattern, so its boards have to belong together.
            extras = speller.stretch.findall(tails[0])
            self._usual_extras -= sum(not _agree(found[0].board, extra) for extra in extras)
        # For each way in which lines give a solution, the number of labels after it.
        solutions = filter(None, map(self._solved.search, tails))
        self._after_solution = {len(marks.words(at.string[at.end() :])) for at in solutions}
        self._usual = self._usual_line(speller.length)

    def _usual_line(self, length: int) -> re.Pattern[str]:
        """Matches the commonest sound lines in one step, giving the ID and the board."""
        word, gap = r"\w{1,12}+", r"[\s,;:]++"
        plain = self._marks.fill(self._marks.plain(length))
        board = f"[{re.escape(plain)}]{{{length}}}(?<!{self.speller.rounding.ending})"
        # Labels too short to hide a board. Words as short as a 4×4 board may be one board's rows.
        labels = f".{{0,{length - 1}}}" if length > MAX_SIZE else r"\S{0,11}"
        if self._after_solution:
            board = f"(?!{self._solved.pattern}){board}"
            labels += rf"|(?:{word}{gap})?{self._solved.pattern}(?:{gap}\S{{0,11}})?"
        return re.compile(f"(?:({word}){gap})?({board})(?:{gap}(?:{labels}))?$")

    def read(self, source: Source) -> Iterator[Found]:
        for page in source.pages():
            if items := self._usual_items(page.lines):
                yield Run(page.numbers, items)
            elif any(page.lines):
                for number, line in zip(*page, strict=True):
                    yield from self.read_line(number, line)

    def _usual_items(self, lines: list[str]) -> Sequence[object] | None:
        if not self._after_solution and (bare := self.speller.plain_boards(lines)):
            return bare
        if self._expects_links or not all(found := [*map(self._usual.match, lines)]):
            return None
        return [{"board": at[2], "ref": at[1]} if at[1] else at[2] for at in filter(None, found)]

    def read_line(self, number: int, line: str) -> Sequence[Entry | Damaged]:
        if linked := links.read_line(number, line, self._marks, self._expects_links):
            return linked
        if is_remark(line):
            return []
        found = self.board_on(number, line) or (self._has_boards and self._remains(number, line))
        return [found] if found else []

    def board_on(self, number: int, line: str) -> Entry | Damaged | None:
        if usual := self._usual.match(line):
            return Entry(number, as_item(usual[2], ref=usual[1]))
        if not (parts := find_board(line, self._marks)):
            return None
        try:
            item = as_item(self.speller.spell(parts.board), ref=parts.ref)
        except MalformedJob as error:
            return Damaged(number, error, parts.ref)
        problem = self._miscount(parts.board, parts.tail, line)
        return damaged(number, problem, parts.ref) if problem else Entry(number, item)

    def _miscount(self, board: str, tail: str, line: str) -> str | None:
        """With one board too few or too many on a line, the wrong one may be judged."""
        extras, is_solved = self.speller.stretch.findall(tail), self._solved.fullmatch(board)
        if not (count := self._count_boards(tail)):
            is_last = len(self._marks.words(tail)) in self._after_solution or line.startswith(":")
            return (
                "the line has a solution, but no puzzle before it"
                if is_solved and is_last
                else None
            )
        has_solution = not is_solved and any(map(self._solved.fullmatch, extras[:1]))
        is_run_on = any(len(extra) > self.speller.length for extra in extras)
        if count > max(self._usual_extras, has_solution) or is_run_on:
            return "another board follows on the same line: a line break may be lost"
        return None

    def _count_boards(self, tail: str) -> int:
        """A puzzle counts even if a slip has broken it in pieces."""
        length = self.speller.length
        pieces = [p for p in self._piece.findall(tail) if len(p) >= length or ".." in p]
        return round(sum(map(len, pieces)) / length)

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


def _agree(board: str, other: str) -> bool:
    return all(a == b or {a, b} & {*BLANKS, "-"} for a, b in zip(board, other, strict=False))


def _shape(words: list[str]) -> str:
    """A character for each word: `0` if it has a digit, `a` if letters only, else `-`."""
    return "".join(
        "0" if any(map(str.isdigit, word)) else "a" if any(map(str.isalpha, word)) else "-"
        for word in words
    )
