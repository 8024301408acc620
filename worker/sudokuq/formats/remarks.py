"""What people and programs write around boards."""

import re

from sudokuq.formats.drawings import is_box_line

_FORMULA_ERROR = r"\#(N/A|NAME\?|(VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|DIV/0)!)"
# What programs write where a value is missing.
NO_VALUE = re.compile(rf"{_FORMULA_ERROR}|\b(N/A|n/a|NA|NaN|nan|NULL|null|None|undefined)\b")
FOOTER = re.compile(r"\s*\d+ puzzles? (generated|solved) in [\d.e+-]+ seconds\.?\s*$")  # qqwing's

_DATE = r"(?:19|20)\d\d(?:-\d\d-|/\d\d/)\d\d|\d\d?[./]\d\d?[./](?:19|20)\d\d|(?:19|20)\d{6}(?=T\d)"
_TIME = r"\d\d?[:-]?\d\d(?:[:-]?\d\d(?:[.,]\d{1,9}(?![\d.]))?)?(?![\d.])"
_ZONE = r"(?:\ ?(?:[AP]M|Z|[+-]\d\d:?\d\d|[A-Z]{2,4}T|UTC)\b){0,3}(?:\ m=[+-]\d+\.\d+)?"
_EPOCH = re.compile(r"1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d{1,9})?")  # In seconds, down to nanoseconds.
_TIMESTAMP = re.compile(rf"(?<![\d.])(?:{_DATE})(?:[\ T_]{_TIME}{_ZONE})?(?![\d.])")
_HEADER = re.compile(r" *[1-9]\d{0,7}( +[1-9]\d{0,7}){0,2} *")

# `#12` before a board numbers it, and starts no comment.
_COMMENT_START = r"(\#(?!\d{1,9}[\s,;:)]+[\d.*_]{16})|//)"
_COMMENT = re.compile(rf"\s{_COMMENT_START}")
_REMARK = re.compile(
    rf"""(?!\s*{_FORMULA_ERROR}) [\s\ufeff]* (
        $ | {_COMMENT_START} | ``` | sep=.$ | (?-x:{FOOTER.pattern})
        | {_TIMESTAMP.pattern} \s*$
        | [-=*~]{{3,}} \s+ [A-Za-z]{{0,20}} [q-wyz] (?!.{{0,200}}[\d.]{{16}})  # a ruled title
        | [IE]\d{{3,12}} \s*$  # a move in Simple Sudoku's history
    )""",
    re.VERBOSE,
)


def is_remark(line: str) -> bool:
    return _REMARK.match(line) is not None


def without_comment(line: str) -> str:
    return _COMMENT.split(line, maxsplit=1)[0].strip()


def without_timestamps(text: str) -> str:
    return _TIMESTAMP.sub(" ", text)


def is_epoch(text: str) -> bool:
    """Whether text is a time as Unix counts it. Among boards, that may as well be a fragment."""
    return _EPOCH.fullmatch(text.strip()) is not None


def is_header(first: str, second: str) -> bool:
    """Whether a file's first line is a count, a size or a time, such as `100 4`.

    It is not if the second line shows it to be a row, a cell, or an ID that has lost its board.
    """
    if not _HEADER.fullmatch(first) and not is_epoch(first):
        return False
    own, others = ([*map(len, re.split(r"[\s,;:]+", line.strip()))] for line in (first, second))
    is_cell = len(own) == len(others) == 1 and max(own + others) <= 2
    is_id = len(others) > len(own) and max(others[: len(own)]) < 16 <= others[len(own)]
    return is_box_line(second) or not (own == others or is_cell or is_id)
