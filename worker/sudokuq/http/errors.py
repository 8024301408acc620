"""The errors that only HTTP has."""

from sudokuq.errors import SudokuqError


class NotJson(SudokuqError):
    code = "not_json"


class TooLarge(SudokuqError):
    code = "too_large"


class TooSlow(SudokuqError):
    code = "too_slow"


class ReaderFailed(SudokuqError):
    code = "reader_failed"


class Unauthorized(SudokuqError):
    code = "unauthorized"


class Forbidden(SudokuqError):
    code = "forbidden"
