"""Read files that have one board on each line. This is the format when no other is recognised.

A line may have an ID before the board, and a solution and labels (metadata) after it. It may also
hold an f-puzzles link.

    1..4.3....2.4...
    p17 1004040000404001 1234341221434321 easy
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from sudokuq.core.board import MAX_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.boilerplate import NO_VALUE, is_boilerplate, without_comment
from sudokuq.formats.candidates import as_item
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.findings import Damaged, Found, FoundBoard, Reading, Run, damaged, size_choice
from sudokuq.formats.fpuzzles import LINK
from sudokuq.formats.normalising import Normaliser
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import PartClassifier, labels_choice
from sudokuq.formats.readers import links
from sudokuq.formats.readers.line_parts import are_cell_names, find_board
from sudokuq.formats.readers.line_tails import SOLUTION, TailReader
from sudokuq.formats.source import Source

_IF_TITLE = "if this is a title, start it with #"
# Evidence of words: two letters in a row, or one letter outside Latin-1, as in Chinese.
_LETTERS = re.compile(r"[^\W\d_]{2}|[^\W\x00-\xff]")
# A whole line such as `seed=508675` or `Time: 0.25`. The value is captured.
_SETTING = re.compile(r"\s*[A-Za-z][A-Za-z _]{2,30}[:=]\s*([^\W_]+|\d+\.\d+)\s*")
# A letter, a digit or a dot. A line with none of these is only decoration.
_CONTENT = re.compile(r"[^\W_]|\.")


def read(source: Source, options: ReadOptions) -> Reading:
    """Return the reading of a file as one board on each line."""
    reader = LineReader(options, source.sample)
    form = "a puzzle and its solution a line" if reader.judges_solutions else "a board a line"
    return Reading(
        form,
        reader.read(source),
        size_choice(reader.normaliser.size) | labels_choice(reader.classifier),
    )


def has_pairs(sample: Sequence[str], options: ReadOptions) -> bool:
    """Whether lines give a solution after the puzzle."""
    return LineReader(replace(options, ignore=()), sample).judges_solutions


def recognise_links(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the first lines hold links to puzzles."""
    if not links.are_puzzles(source.sample, options):
        return None
    reader = LineReader(options, source.sample, expects_links=True)
    return Reading("a link or a board a line", reader.read(source))


class LineReader:
    """Reads one-line boards. The lines in `sample` show what a line of the file usually holds.

    Other readers use one too, for the lines of their files that hold a whole board.
    """

    def __init__(
        self, options: ReadOptions, sample: Sequence[str] = (), expects_links: bool = False
    ) -> None:
        self._expects_links = expects_links
        self._syntax = syntax = CellSyntax(options)
        sample = [line for line in sample if not (expects_links and LINK.search(line))]
        found = [split for line in sample if (split := find_board(line, syntax))]
        self.normaliser = normaliser = Normaliser(options, [board for _, board, _ in found])
        self.classifier = PartClassifier(options, "field")
        self.tails = TailReader(normaliser, self.classifier, found)
        self.judges_solutions = self.tails.has_pairs and not self.classifier.is_ignored(SOLUTION)
        self._has_boards = bool(found)
        ids = [_id_shape(syntax.words(ref)) for ref, _, _ in found if ref]
        self._id_shapes = set(ids) if 2 * len(ids) >= len(found) else set()
        self._ordinary_line = self._ordinary_line_pattern(normaliser.length)
        # Read a few lines now, so that --explain can list the labels that are skipped.
        for line in sample[:3]:
            self._read_slowly(0, line)

    def _ordinary_line_pattern(self, length: int) -> re.Pattern[str]:
        """Return the pattern for the fast path, which matches an ordinary line in one step.

        Its groups are `ref`, `board`, `solution` and `labels`, of which only the board is required.
        """
        word, gap, solved = r"\w{1,12}+", r"[\s,;:]++", self.tails.solved.pattern
        board = self.normaliser.plain.pattern
        # The labels must be too short to hide a board. Words as short as a 4×4 board may be the
        # rows of a larger one, so only one short word may follow such a board.
        labels = f".{{0,{length // 2 - 1}}}" if length > MAX_SIZE else r"\S{0,7}"
        solution = "(?P<solution>)"
        if self.tails.has_pairs:
            # A full board in the puzzle's place may be a solution whose puzzle was lost.
            board = f"(?!{solved}){board}"
            # Leave a map of regions to the slow path. Its first cell equals the next one or the one
            # below, which is never so in a correct solution.
            no_map = rf"(?=(?P<first>.)(?!(?P=first)).{{{self.normaliser.size - 1}}}(?!(?P=first)))"
            # A count of solutions may come before the solution.
            solution = rf"(?:{gap}(?:\d{{1,9}}+{gap})?{no_map}(?P<solution>{solved}))"
            solution += "" if self.tails.needs_pairs else "?"
        return re.compile(
            f"(?:(?P<ref>{word}){gap})?(?P<board>{board}){solution}(?:{gap}(?P<labels>{labels}))?$"
        )

    def read(self, source: Source) -> Iterator[Found]:
        """Yield a file's boards, a whole chunk at a time where every line is ordinary."""
        for chunk in source.chunks():
            if items := self._ordinary_items(chunk.lines):
                yield Run(chunk.numbers, items)
            elif any(chunk.lines):
                for number, line in zip(*chunk, strict=True):
                    yield from self.read_line(number, line)

    def _ordinary_items(self, lines: list[str]) -> Sequence[object] | None:
        """Return a batch item for each line, or None if any line needs the slow path."""
        if not self.tails.has_pairs and (bare := self.normaliser.plain_boards(lines)):
            return bare
        found = [*filter(None, map(self._ordinary_line.match, lines))]
        if self._expects_links or len(found) < len(lines):
            return None
        if not self.tails.are_labels([*filter(None, map(itemgetter("labels"), found))]):
            return None
        if self.judges_solutions:
            return [*map(_with_solution, found)]
        # Groups 1 and 2 are the ref and the board. Numbers are faster to look up than names.
        return [{"board": match[2], "ref": match[1]} if match[1] else match[2] for match in found]

    def read_line(self, number: int, line: str) -> Sequence[FoundBoard | Damaged]:
        """Return what one line holds: nothing, a board, an error, or a board for each link."""
        if linked := links.read_line(number, line, self.tails, self._expects_links):
            return linked
        if is_boilerplate(line):
            return []
        found = self.board_on(number, line) or (
            self._has_boards and self._lost_board_error(number, line)
        )
        return [found] if found else []

    def board_on(self, number: int, line: str) -> FoundBoard | Damaged | None:
        """Return the board on a line, or None if the line is a title.

        Raises MalformedJob for a title that states a rule.
        """
        match = self._ordinary_line.match(line)
        if match and (not match["labels"] or self.tails.are_labels([match["labels"]])):
            item = (
                _with_solution(match) if self.judges_solutions else as_item(match[2], ref=match[1])
            )
            return FoundBoard(number, item)
        found = None if self.is_setting(line) else self._read_slowly(number, line)
        if not isinstance(found, FoundBoard) and not self.normaliser.cell_run.search(line):
            self.classifier.check_title(number, line, self.normaliser.size)
        return found

    def is_setting(self, line: str) -> bool:
        """Whether a line is such as `seed=508675`, with a value that is no board and no row."""
        if not (setting := _SETTING.fullmatch(line)):
            return False
        value = setting[1]
        return len(value) != self.normaliser.size and not self._syntax.resembles_board(value)

    def _read_slowly(self, number: int, line: str) -> FoundBoard | Damaged | None:
        """Read a line by the slow path, and return None if it has no board."""
        if not (found := find_board(line, self._syntax)):
            return None
        try:
            return FoundBoard(number, self.tails.item(found, line))
        except MalformedJob as error:
            return Damaged(number, error, found.ref)

    def _lost_board_error(self, number: int, line: str) -> Damaged | None:
        """Return an error if a line with no board seems to have lost one.

        Return None for a title or a decoration, which is skipped.
        """
        text = line.strip() if NO_VALUE.match(line.strip()) else without_comment(line)
        words = self._syntax.words(text)
        is_lost = NO_VALUE.search(line) and len(self._syntax.words(NO_VALUE.sub("", text))) < 2
        for shape in sorted(self._id_shapes, key=len, reverse=True):
            # An ID with a digit is recognised by its shape alone. An ID of letters is recognised
            # only if no further words follow, since those would make the line a title.
            ref, rest = words[: len(shape)], " ".join(words[len(shape) :])
            if _id_shape(ref) == shape and ("0" in shape or is_lost or not _LETTERS.search(rest)):
                return damaged(number, f"no board follows the ID; {_IF_TITLE}", " ".join(ref))
        is_cells = not text.strip(self._syntax.plain_characters(self.normaliser.length))
        is_words = _LETTERS.search(text) and not is_cells and not is_lost
        if is_words or not _CONTENT.search(text) or are_cell_names(words):
            return None
        return damaged(number, f"the line holds {text[:40]!r}, which is not a board; {_IF_TITLE}")


def _with_solution(line: re.Match[str]) -> object:
    """Return the batch item for a match of the fast path's pattern, judging any solution."""
    ref, board, solution = line.group("ref", "board", "solution")
    item = {"board": solution, "puzzle": board} if solution else {"board": board}
    if ref:
        return item | {"ref": ref}
    return item if solution else board


def _id_shape(words: list[str]) -> str:
    """Return the shape of an ID, so that the IDs of different lines can be compared.

    It has a character for each word: `0` if the word has a digit, else `a` if a letter, else `-`.
    """
    return "".join(
        "0" if any(map(str.isdigit, word)) else "a" if any(map(str.isalpha, word)) else "-"
        for word in words
    )
