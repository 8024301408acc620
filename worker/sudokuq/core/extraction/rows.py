"""Find the rows of cells in free text. A *block* is a run of rows with no prose between them."""

import re
from collections.abc import Iterator, Sequence

from sudokuq.core.board import BLANKS, MIN_SIZE, SYMBOLS
from sudokuq.core.box_drawing import BARS, is_box_line
from sudokuq.core.extraction.markup import plain_lines, with_lists_on_one_line
from sudokuq.core.extraction.shapes import Row, Shapes
from sudokuq.core.kernels import check_in
from sudokuq.core.notation import Notation

_OTHER_BLANKS = "-?xX·□"
_EMPTY_LINES = {"", "---", "***"}  # Markdown's rules part paragraphs too.
_LINES_PER_CHECK_IN = 1_000
# The usual row, which needs no closer look. `1. ` could be a label, and `9.` the end of a sentence.
_SIMPLE_ROW = re.compile(r"(?:[\d,| ]++|(?<!\d)\.|\.(?! |$))++")
# A row's label, as in `- Row 1:`, `R1`, `1)`, `A:` or `1.`. A bare number looks like a cell.
_LABEL = re.compile(
    r"""[\s>*`|#("'{-]*+ (?: (?i: row[ _]? | r ) (\d\d?|[A-Z]) \b (?: \.(?=\s) | ["'\s]*+[:=)] )?
      | (\d\d?|[A-Z]) \s*+ [:)] | (\d\d?) \. (?=\s) )""",
    re.VERBOSE,
)
# Boxes of cells, of which the first only looks like a label: `1. 34` or `12. 456`.
_BOXES = re.compile(r"\d\.[ |]+[\d.]{2}|\d\d\.(?:[ |]+[\d.]{3}){1,3}")
_BETWEEN_ROWS = re.compile(r"[\[\](){};/]")
# Four or more separate cells with no dot among them, and then the full stop of a sentence.
_SENTENCE = re.compile(r"((?:[\s,|]*+\w++){4,}+)\.++(?:\s|$)")


class RowFinder(Notation):
    """Finds rows in one alphabet. With `has_letters`, the default one goes on past 9 to letters."""

    def __init__(self, symbols: str, has_letters: bool) -> None:
        super().__init__(symbols)
        blanks = [blank for blank in _OTHER_BLANKS if blank not in symbols + symbols.swapcase()]
        self._shapes = Shapes(is_on=not symbols)
        self._to_dots = dict.fromkeys(map(ord, blanks), ".")
        values = symbols or (SYMBOLS if has_letters else "")
        exact = r"\d" + re.escape(values + BLANKS + "".join(blanks))
        either_case = exact + re.escape(values.swapcase())
        self._bare = re.compile(rf"[\d{re.escape(values + BLANKS)}]+")
        self._may_hold_a_row = re.compile(
            rf"[\\\[\]{BARS}]|[{either_case}](?:[\s,&;'\"]*+[{either_case}]){{{MIN_SIZE - 1}}}"
        )
        # A word is cells if it is in the alphabet, or is a letter that may be a label. In the other
        # case it needs a digit too, since many words of prose are made of the letters a to p.
        word = rf"[\w{exact}]"
        cells = rf"(?:[{exact}]++|[A-Z{either_case}]|(?={word}*?\d)[{either_case}]++)(?!{word})"
        self._prose = re.compile(
            rf"(?<!{word})(?!{cells}){word}++(?: - (?!-))?"
            rf"|[:=+](?<![{exact}])|```|\[\s*+\[|\]\s*+\]"
        )
        self._decoration = re.compile(rf"[^\w\s{exact},;&/\"'\[\](){{}}{BARS}]")

    def is_bare(self, text: str) -> bool:
        """Whether text is nothing but cells, which `board.py` reads as they are."""
        return self._bare.fullmatch(text) is not None

    def normalise(self, cells: Sequence[str]) -> str | list[str]:
        if isinstance(cells, str):
            return cells.translate(self._to_dots)
        return super().normalise([cell.translate(self._to_dots) for cell in cells])

    def blocks(self, text: str) -> Iterator[list[Row]]:
        """Yield the blocks of the text, the last one first. The rows in each are in order."""
        lines = with_lists_on_one_line(text).split("\n")
        block: list[Row] = []
        paragraph = 0
        for index in reversed(range(len(lines))):
            if index % _LINES_PER_CHECK_IN == _LINES_PER_CHECK_IN - 1:
                check_in()
            if (line := lines[index].strip()) in _EMPTY_LINES:
                paragraph += 1
                continue
            if (rows := self._shapes.rows_like(line, paragraph)) is None:
                rows = self._read_new_line(line, lines[max(index - 1, 0) : index + 2], paragraph)
            for row in reversed(rows):
                if row:
                    block.append(row)
                elif block:
                    yield block[::-1]
                    block = []
        if block:
            yield block[::-1]

    def _read_new_line(self, line: str, neighbours: list[str], paragraph: int) -> list[Row | None]:
        """Return the rows in a line of an unknown shape, and learn the shape if it has any."""
        if is_box_line(line):  # Its neighbours decide what it is, so its shape is not learnt.
            return self._rows_in(line, paragraph) if _is_empty_row(line, neighbours) else []
        rows = self._rows_in(line, paragraph)
        if any(rows):
            self._shapes.learn(line, self._rows_in)
        return rows

    def _rows_in(self, line: str, paragraph: int) -> list[Row | None]:
        """Return the rows in a line, with None wherever there is prose."""
        if _SIMPLE_ROW.fullmatch(line):
            cells = self.cells(line)
            return [Row(cells, line, paragraph) if len(cells) >= MIN_SIZE else None]
        if not self._may_hold_a_row.search(line):
            return [None]
        return [row for part in plain_lines(line) for row in self._rows_in_plain(part, paragraph)]

    def _rows_in_plain(self, line: str, paragraph: int) -> list[Row | None]:
        """Return what `_rows_in` does, for a line with no markup and at most one label."""
        label = None
        if (found := _LABEL.match(line)) and not _BOXES.fullmatch(line):
            name, line = found[found.lastindex or 0], line[found.end() :]
            label = int(name) if name.isdecimal() else ord(name)
        texts: list[str | None] = []
        for stretch in self._prose.split(line):
            for text in _BETWEEN_ROWS.split(self._decoration.sub(" ", stretch)):
                if "." in text and (sentence := _SENTENCE.match(text)):
                    texts += [sentence[1], None, text[sentence.end() :]]
                elif text.strip(" ,"):
                    texts.append(text)
            texts.append(None)
        rows: list[Row | None] = []
        is_beside_prose = None in texts[:-1]
        for each in texts[:-1]:
            cells = "" if each is None else self.cells(_with_bars(each))
            if each and len(cells) >= MIN_SIZE:
                rows.append(Row(cells, each, paragraph, None, is_beside_prose))
            elif each is None or cells:
                rows.append(None)
        # A label vouches for its row, so a remark after the row does not end the block.
        if label is not None and rows and rows[0] and not any(rows[1:]):
            return [Row(rows[0].cells, rows[0].text, 0, label)]
        return rows


def _with_bars(text: str) -> str:
    """Write a row of a LaTeX table as one of a Markdown table, which keeps its empty cells."""
    return f"| {text.replace('&', ' | ')} |" if "&" in text else text


def _is_empty_row(line: str, neighbours: list[str]) -> bool:
    """Whether a line such as `- - - -` is blanks, as a row beside it shows, and is not drawn."""
    mark = line.strip(BARS + " ")[:1]
    if not mark or mark not in "".join(row for row in neighbours if row.strip() != line):
        return False
    rows = (row.strip() for row in neighbours if mark in row and not is_box_line(row))
    return any(re.sub(r"[^\W_]", mark, row) == line for row in rows)
