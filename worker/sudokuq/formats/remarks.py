"""What people and programs write around boards."""

import re

_FORMULA_ERROR = r"\#(N/A|NAME\?|(VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|DIV/0)!)"
# What programs write where a value is missing.
NO_VALUE = re.compile(rf"{_FORMULA_ERROR}|\b(N/A|n/a|NA|NaN|nan|NULL|null|None|undefined)\b")
FOOTER = re.compile(r"\s*\d+ puzzles? (generated|solved) in [\d.e+-]+ seconds\.?\s*$")  # qqwing's

# `#12` before a board numbers it, and starts no comment.
_COMMENT_START = r"(\#(?!\d{1,9}[\s,;:)]+[\d.*_]{16})|//)"
_COMMENT = re.compile(rf"\s{_COMMENT_START}")
_REMARK = re.compile(
    rf"""(?!\s*{_FORMULA_ERROR}) [\s\ufeff]* (
        $ | {_COMMENT_START} | ``` | sep=.$ | (?-x:{FOOTER.pattern})
        | ( \d{{4}}-\d\d-\d\d | \d\d?[./]\d\d?[./](19|20)\d\d ) ([ T][\d:]{{5,8}})? \s*$  # a date
        | [-=*~]{{3,}} \s+ [A-Za-z]{{0,20}} [q-wyz] (?!.{{0,200}}[\d.]{{16}})  # a ruled title
        | [IE]\d{{3,12}} \s*$  # a move in Simple Sudoku's history
    )""",
    re.VERBOSE,
)


def is_remark(line: str) -> bool:
    return _REMARK.match(line) is not None


def without_comment(line: str) -> str:
    return _COMMENT.split(line, maxsplit=1)[0].strip()
