"""The groups of `by`, which the record of an uploaded batch keeps for its summary."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from pydantic_core import from_json, to_json

_MAX_NAME_LENGTH = 80


class Groups(NamedTuple):
    by: str
    names: Sequence[str]  # That of each board's group.

    def packed(self) -> str:
        names = [*map(_shortened, self.names)]
        return b64encode(zlib.compress(to_json([self.by, names]))).decode()


def read_groups(record: bytes) -> Groups | None:
    packed = from_json(record).get("groups")
    return Groups(*from_json(zlib.decompress(b64decode(packed)))) if packed else None


def _shortened(name: str) -> str:
    """Cut a long name. It ends in a digest, so that different groups stay apart."""
    if len(name) <= _MAX_NAME_LENGTH:
        return name
    return f"{name[:_MAX_NAME_LENGTH]}…{sha256(to_json(name)).hexdigest()[:8]}"
