"""The command's exit statuses. When several apply, the highest is used."""

from enum import IntEnum

from sudokuq import errors


class Exit(IntEnum):
    OK = 0
    INVALID = 1  # A board is invalid, has a mistake, or has not exactly one solution.
    MALFORMED = 2  # The input, the flags or the settings are wrong.
    UNAVAILABLE = 3  # The service is down, or its queue is full.
    NO_RESULT = 4  # A job is unknown, unfinished, failed or cancelled.
    BUG = 70  # EX_SOFTWARE in sysexits.h.
    INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it.
    BROKEN_PIPE = 141  # 128 + SIGPIPE.

    @classmethod
    def of(cls, error: errors.SudokuqError) -> "Exit":
        """Return the status for an error that ends the command."""
        if isinstance(error, errors.NoPermission):
            return cls.MALFORMED
        if isinstance(error, errors.Unavailable | errors.QueueFull):
            return cls.UNAVAILABLE
        if isinstance(error, errors.JobNotFound | errors.WaitTimeout):
            return cls.NO_RESULT
        return cls.MALFORMED
