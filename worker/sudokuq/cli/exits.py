"""Exit statuses. When several apply, the highest wins."""

from enum import IntEnum

from sudokuq import errors


class Exit(IntEnum):
    OK = 0
    INVALID = 1
    MALFORMED = 2
    UNAVAILABLE = 3
    NO_RESULT = 4
    BUG = 70
    INTERRUPTED = 130
    BROKEN_PIPE = 141

    @classmethod
    def of(cls, error: errors.SudokuqError) -> "Exit":
        if isinstance(error, errors.NoPermission):
            return cls.MALFORMED
        if isinstance(error, errors.Unavailable | errors.QueueFull):
            return cls.UNAVAILABLE
        if isinstance(error, errors.JobNotFound | errors.WaitTimeout):
            return cls.NO_RESULT
        return cls.MALFORMED
