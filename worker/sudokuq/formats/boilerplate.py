"""Recognise the boilerplate that people and programs write around boards.

That is empty lines, comments, timestamps, numeric headers and the like, which readers skip.
"""

import re

from sudokuq.core.box_drawing import is_box_line

# A spreadsheet's error value, such as `#N/A` or `#REF!`. It starts with # but is not a comment.
_FORMULA_ERROR = r"\#(N/A|NAME\?|(VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|DIV/0)!)"
# What programs write where a value is missing.
NO_VALUE = re.compile(rf"{_FORMULA_ERROR}|\b(N/A|n/a|NA|NaN|nan|NULL|null|None|undefined)\b")
# The last line that the generator qqwing prints.
QQWING_FOOTER = re.compile(r"\s*\d+ puzzles? (generated|solved) in [\d.e+-]+ seconds\.?\s*$")

# 2024-01-31, 2024/01/31, 31.1.2024, 1/31/2024, or 20240131 before a T.
_DATE = r"(?:19|20)\d\d(?:-\d\d-|/\d\d/)\d\d|\d\d?[./]\d\d?[./](?:19|20)\d\d|(?:19|20)\d{6}(?=T\d)"
# Hours and minutes, with optional separators, seconds and fraction.
_TIME = r"\d\d?[:-]?\d\d(?:[:-]?\d\d(?:[.,]\d{1,9}(?![\d.]))?)?(?![\d.])"
# AM or PM, a time zone, and the monotonic clock reading (`m=+0.01`) that Go prints.
_ZONE = r"(?:\ ?(?:[AP]M|Z|[+-]\d\d:?\d\d|[A-Z]{2,4}T|UTC)\b){0,3}(?:\ m=[+-]\d+\.\d+)?"
# A Unix time between 2017 and 2033, in any unit from seconds to nanoseconds.
_EPOCH = re.compile(r"1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d{1,9})?")
# A date with an optional time. It must not touch digits or dots, which may belong to a board.
_TIMESTAMP = re.compile(rf"(?<![\d.])(?:{_DATE})(?:[\ T_]{_TIME}{_ZONE})?(?![\d.])")
# One to three positive numbers, such as a count of boards and their size.
_HEADER = re.compile(r" *[1-9]\d{0,7}( +[1-9]\d{0,7}){0,2} *")

# `#` or `//`, except that `#12` before a board is the board's number.
_COMMENT_START = r"(\#(?!\d{1,9}[\s,;:)]+[\d.*_]{16})|//)"
_COMMENT = re.compile(rf"\s{_COMMENT_START}")
# The start of a line to skip. The first alternatives are an empty line, a comment, a Markdown code
# fence, Excel's `sep=;`, qqwing's footer and a lone timestamp.
_BOILERPLATE = re.compile(
    rf"""(?!\s*{_FORMULA_ERROR}) [\s\ufeff]* (
        $ | {_COMMENT_START} | ``` | sep=.$ | (?-x:{QQWING_FOOTER.pattern})
        | {_TIMESTAMP.pattern} \s*$
        | [-=*~]{{3,}} \s+ [A-Za-z]{{0,20}} [q-wyz] (?!.{{0,200}}[\d.]{{16}})  # --- Puzzle 1 ---
        | [IE]\d{{3,12}} \s*$  # a move in Simple Sudoku's history
    )""",
    re.VERBOSE,
)


def is_boilerplate(line: str) -> bool:
    """Whether a line is empty, a comment, or other text that certainly holds no board."""
    return _BOILERPLATE.match(line) is not None


def without_comment(line: str) -> str:
    return _COMMENT.split(line, maxsplit=1)[0].strip()


def without_timestamps(text: str) -> str:
    return _TIMESTAMP.sub(" ", text)


def is_unix_time(text: str) -> bool:
    """Whether text looks like a Unix time. It could equally be a fragment of a board."""
    return _EPOCH.fullmatch(text.strip()) is not None


def is_header(first: str, second: str) -> bool:
    """Whether a file's first line is a numeric header: a count, a size or a time, such as `100 4`.

    The `second` line may show that the first is something else: a row of a grid, a single cell, or
    an ID whose board is missing.
    """
    if not _HEADER.fullmatch(first) and not is_unix_time(first):
        return False
    above, below = _word_lengths(first), _word_lengths(second)
    is_row = above == below
    is_cell = len(above) == len(below) == 1 and max(above + below) <= 2
    # The second line has as many short words, and then one of a board's length (16 or more).
    is_id = len(below) > len(above) and max(below[: len(above)]) < 16 <= below[len(above)]
    return is_box_line(second) or not (is_row or is_cell or is_id)


def _word_lengths(line: str) -> list[int]:
    return [len(word) for word in re.split(r"[\s,;:]+", line.strip())]
