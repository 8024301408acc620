"""Job IDs from the Idempotency-Key header, so that a repeated request makes no second job."""

import re
from hashlib import sha256

from sudokuq.errors import MalformedJob
from sudokuq.models.job import JOB_ID

_KEY = re.compile(r"[!-~]{1,255}")


def id_for_key(header: str, number: int = 1) -> str:
    """Return the ID of a request's job: the key for the first, then `key.2`, `key.3` and so on.

    Where that is no valid ID, as with many random tokens, a hash of the key takes its place.
    """
    key = header.strip('"')  # The header's standard quotes its value; most clients do not.
    if not _KEY.fullmatch(key):
        raise MalformedJob("Idempotency-Key must be 1 to 255 ASCII characters, with no space")
    suffix = f".{number}" if number > 1 else ""
    if JOB_ID.fullmatch(key + suffix):
        return key + suffix
    return f"key-{sha256(key.encode()).hexdigest()[:32]}{suffix}"
