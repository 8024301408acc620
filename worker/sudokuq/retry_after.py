"""Read HTTP's Retry-After header, which is a number of seconds or a date."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime


def seconds_to_wait(header: str | None) -> float:
    """Return how long the header asks to wait, or 0 if it is missing or unreadable."""
    if header and header.isascii() and header.isdigit():
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(header or "").timestamp() - time.time(), 0)
    return 0
