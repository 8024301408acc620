"""Derive job IDs from the Idempotency-Key header, so that a repeated request creates no new job."""

import re
from hashlib import sha256

from sudokuq.errors import MalformedJob
from sudokuq.models.job import JOB_ID

_KEY = re.compile(r"[!-~]{1,255}")  # Visible ASCII characters, which excludes the space.


def id_for_key(header: str, number: int = 1) -> str:
    """Return the ID of a request's job: the key for the first, then `key.2`, `key.3` and so on.

    `number` counts the request's jobs from 1. If the result would not be a valid ID, as happens
    with many random tokens, the key is replaced by `key-` and 32 hex digits of its hash.
    """
    key = header.strip('"')  # The header's standard quotes its value; most clients do not.
    if not _KEY.fullmatch(key):
        raise MalformedJob("Idempotency-Key must be 1 to 255 ASCII characters, with no space")
    suffix = f".{number}" if number > 1 else ""
    if JOB_ID.fullmatch(key + suffix):
        return key + suffix
    return f"key-{sha256(key.encode()).hexdigest()[:32]}{suffix}"
