"""Interpret a line's tail, which is the text after its board.

A tail may hold a solution, a jigsaw's map of regions, and labels (metadata such as a rating).
Anything else could change the verdict, so it is an error. A "pair" is a puzzle and its solution.
"""

import re
from collections.abc import Sequence
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import as_item
from sudokuq.formats.cell_syntax import EXPONENT, TEXT_BLANKS, keeps_givens
from sudokuq.formats.merging import with_rules
from sudokuq.formats.names import flag_with
from sudokuq.formats.normalising import Normaliser
from sudokuq.formats.parts.classifier import PartClassifier
from sudokuq.formats.parts.contents import are_plain_labels, is_region_map
from sudokuq.formats.parts.rule_names import free_text_names_a_variant, may_state_a_rule
from sudokuq.formats.readers.line_parts import LineParts

# What `--ignore` calls the second board on a line, and all else that follows the first.
SOLUTION, REST = "solution", "rest"

# The name in `name: value` or `name=value`. _SETTING captures the value too.
_SETTING_NAME = re.compile(r"(?<!\w)([^\W\d][\w-]{1,30})\s*[:=]")
_SETTING = re.compile(rf"{_SETTING_NAME.pattern}\s*(\S+)")


class TailReader:
    """Reads the tails of one file's lines, given a `sample` of its first lines.

    `has_pairs` says that some lines give a solution. `needs_pairs` says that most do, so that a
    line without one is an error. `solved` matches a board with no blanks.
    """

    def __init__(
        self, normaliser: Normaliser, classifier: PartClassifier, sample: Sequence[LineParts]
    ) -> None:
        self._normaliser, self.syntax, self.classifier = normaliser, normaliser.syntax, classifier
        self.solved = re.compile(
            f"[{re.escape(self.syntax.value_symbols(normaliser.length))}]{{{normaliser.length}}}"
        )
        # A run of cells that is long enough to be a fragment of a board.
        self._fragment = self.syntax.cell_run(normaliser.length, max(16, normaliser.length // 6))
        # For each pair in the sample, the text before and after its solution.
        pairs = [
            (before, after)
            for _, board, tail in sample
            for before, second, after in [self._split(tail, normaliser.length // 2)]
            if second and self._is_answer(board, second)
        ]
        self.has_pairs = bool(pairs)
        self._has_mostly_pairs = 2 * len(pairs) > len(sample)
        # If a count comes in between, as in `puzzle:1:solution`, a line with a count of 0 rightly
        # has no solution. So only the solutions that directly follow their puzzle are counted.
        adjacent = sum(not self.syntax.words(before) for before, _ in pairs)
        self.needs_pairs = 2 * adjacent > len(sample) and not classifier.is_ignored(SOLUTION)
        # How many words follow the solution on those lines.
        self._word_counts_after = {len(self.syntax.words(after)) for _, after in pairs}

    def item(self, found: LineParts, line: str) -> Any:
        """Return the line's batch item. Raises MalformedJob."""
        first = self._normaliser.normalise(found.board)
        length = min(len(first), self._normaliser.length)
        before, second, after = self._split(found.tail, length // 2)
        rest, regions = f"{before} {after}", None
        if second and is_region_map(second):
            regions, (before, second, after) = second, self._split(rest, length // 2)
            rest = f"{before} {after}"
        if not second or self.classifier.is_ignored(SOLUTION):
            self._check_alone(found, line, has_second=bool(second))
            item = as_item(first, ref=found.ref)
        elif self._is_answer(found.board, second) or self._has_mostly_pairs:
            item = as_item(self._solution(second, length), first, found.ref)
        else:
            raise _lost_line_break(f"if not, give {flag_with('--ignore', SOLUTION)}")
        self.check_labels(rest, line, found.board)
        return with_rules(
            item, self.classifier.rules_in([("regions", regions)], self._normaliser.size)
        )

    def _split(self, tail: str, min_length: int) -> tuple[str, str, str]:
        """Split a tail around its first word that resembles a board, as `str.partition` does."""
        for word in self.syntax.words(tail):
            is_long = len(word) >= min_length or EXPONENT.fullmatch(word)
            if is_long and self.syntax.resembles_board(word):
                return tail.partition(word)
        return tail, "", ""

    def _is_answer(self, board: str, second: str) -> bool:
        """Whether the second board on a line is a solution to the first.

        It is if it has under half as many blanks, or if it keeps all the givens.
        """
        puzzle, answer = self.syntax.cells(board), self.syntax.cells(second)
        if len(puzzle) != len(answer) or is_region_map(answer):
            # Only a grid of pencil marks has a solution of another length.
            return len(puzzle) == 9**3 and len(answer) == 81
        blanks, blanks_left = (
            sum(cell in TEXT_BLANKS for cell in each) for each in (puzzle, answer)
        )
        return 2 * blanks_left < blanks or keeps_givens(puzzle, answer)

    def _solution(self, word: str, length: int) -> Any:
        """Return a normalised solution. Raises MalformedJob if another board has run into it."""
        if len(word) > 1.5 * length:
            raise _lost_line_break()
        return self._normaliser.normalise(word, SOLUTION)

    def _check_alone(self, found: LineParts, line: str, has_second: bool) -> None:
        """Raise MalformedJob if a board that is judged alone seems to be half of a pair.

        `has_second` means that the line does have a second board, which `--ignore` skips.
        """
        if has_second:
            self.classifier.record_label(SOLUTION)
            return
        words_after = len(self.syntax.words(found.tail))
        is_in_solution_position = words_after in self._word_counts_after or line.startswith(":")
        if is_in_solution_position and self.solved.fullmatch(found.board):
            raise MalformedJob("the line has a solution, but no puzzle before it", "/board")
        if self.needs_pairs:
            raise MalformedJob(
                "the line has no solution after its puzzle, as the others have; "
                f"{flag_with('--ignore', SOLUTION)} judges the puzzles alone",
                "/board",
            )

    def check_labels(self, rest: str, line: str = "", board: str = "") -> None:
        """Raise MalformedJob unless `rest`, the unused text of a line, holds only labels.

        `line` and its `board` are needed only for the advice in the error.
        """
        if not self.syntax.words(rest):
            return
        if self.classifier.is_ignored(REST):
            self.classifier.record_label(REST)
            return
        # Look for another board, even one that a typo has split or that has run into a label.
        length = self._normaliser.length
        fragments = [
            fragment
            for fragment in self._fragment.findall(rest)
            if len(fragment) >= length or ".." in fragment
        ]
        if 2 * sum(map(len, fragments)) > length:
            raise _lost_line_break(
                f"if not, give {self._column_advice(line, board)}--ignore {REST}"
            )
        self.classifier.check([(REST, rest), *_SETTING.findall(rest)], self._normaliser.size)

    def are_labels(self, tails: Sequence[str]) -> bool:
        """Whether the tails of many lines hold only labels, tested all at once for speed.

        False means only that they need a closer look.
        """
        text = "\n".join(set(tails))
        has_settings = ("=" in text or ":" in text) and any(
            may_state_a_rule(name) for name in set(_SETTING_NAME.findall(text))
        )
        is_plain = not has_settings and are_plain_labels(tails, self._normaliser.size)
        return is_plain and not free_text_names_a_variant(text)

    def _column_advice(self, line: str, board: str) -> str:
        """Return advice on the flags that judge a line's last board, if its words are columns."""
        words = self.syntax.words(line)
        positions = [position for position, word in enumerate(words, 1) if len(word) == len(board)]
        if len(positions) < 2 or board not in words:
            return ""
        return f"--column {positions[-1]} --puzzle-column {words.index(board) + 1} to judge it, or "


def _lost_line_break(otherwise: str = "") -> MalformedJob:
    """Return the error for a line with a board too many, with further advice in `otherwise`."""
    message = "another board follows on the same line: a line break may be lost"
    return MalformedJob(f"{message}; {otherwise}" if otherwise else message, "/board")
