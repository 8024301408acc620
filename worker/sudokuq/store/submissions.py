"""Get a job ready for admission: its stored form, its digest, its queue and what it will cost."""

import json
import secrets
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from operator import itemgetter
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from sudokuq.core.board import to_text
from sudokuq.core.rules import RuleSet
from sudokuq.errors import MalformedJob
from sudokuq.models.job import MAX_JOB_BYTES, Job
from sudokuq.models.rules import Rules
from sudokuq.store.keys import BULK_QUEUE, QUEUE

# *Room* is an upper bound on the bytes of a result. Admission holds it back for each job, so
# that accepted jobs can end even if every board is full of conflicts.
_JSON_ROOM_A_MEMBER = 24  # For each cell of each group, in a single job's findings.
_JSON_ROOM_A_CELL = 44  # A changed given, and a digit of the solution.
_PACKED_ROOM_A_MEMBER = 7  # Two bytes, and half the head of a conflict.
_PACKED_ROOM_A_GIVEN = 12
_ROOM_AN_ERROR = 250
_RECORD_BYTES = 400

# Chunks are cut by room, which grows with the work: about 4,000 9×9 boards to check, or 250
# to solve. That is a few milliseconds of checking, and a single job waits for no more than it.
_CHUNK_BOARDS = 4_000
_CHUNK_ROOM = 16 * 2**20
_SOLVING_COSTS = 16
_OWN_RULES_COST = 8  # Each such item may need a table of its own.

_ORDERED_KEYS = {("board",), ("board", "puzzle"), ("board", "ref"), ("board", "puzzle", "ref")}


class Submission(NamedTuple):
    """`fields` is what lua/lib/admission.lua reads. `chunks` are a batch's boards, as JSON."""

    id: str
    fields: dict[str, Any]
    chunks: Sequence[bytes] = ()

    @property
    def size(self) -> int:
        size: int = self.fields["bytes"]
        return size


def make_submission(job: Job, job_id: str | None = None) -> Submission:
    job_id = job_id or job.id or secrets.token_hex(16)
    fields, chunks = _single(job) if job.boards is None else _batch(job, job.boards)
    fields["id"] = job_id
    if job.ref is not None:
        fields["ref"] = job.ref
    return Submission(job_id, fields, chunks)


def digest_of(*parts: bytes | memoryview) -> str:
    """Tells whether a job sent again under its ID is the same job."""
    digest = sha256()
    for part in parts:
        digest.update(part)
        digest.update(b",")
    return digest.hexdigest()[:20]


def _single(job: Job) -> tuple[dict[str, Any], list[bytes]]:
    """Boards are stored in one spelling, so that all spellings of a job are the same job."""
    board, givens, rules, _ = job.case
    stored = _options(job) | {"board": to_text(board)}
    if givens is not None:
        stored["puzzle"] = to_text(givens)
    text = to_json(stored)
    solving = job.check == "solutions"
    fields = {
        "job": text,
        "digest": digest_of(text, to_json(job.ref)),
        "queue": BULK_QUEUE if solving else QUEUE,
        "boards": 1,
        "weight": (1 + len(text) // 512) * (4 if solving else 1),
        "room": _room_for_findings(rules),
        "bytes": _RECORD_BYTES + len(text) + 4 * len(job.ref or ""),
    }
    return fields, []


def _batch(job: Job, items: Sequence[Any]) -> tuple[dict[str, Any], list[bytes]]:
    shared = {"puzzle": job.puzzle, "symbols": job.symbols}
    text = _as_json(_options(job) | {name: v for name, v in shared.items() if v is not None})
    chunks, costs, size = [], [], len(text)
    for chunk, boards, room in _cut(job, items):
        size += len(chunk)
        if size > MAX_JOB_BYTES:
            message = f"the batch is over {MAX_JOB_BYTES // 2**20} MiB as JSON: split it"
            raise MalformedJob(message, "/boards")
        chunks.append(chunk)
        costs.append({"boards": boards, "room": room})
    fields = {
        "job": text,
        # Without their brackets, so that the digest does not depend on where chunks are cut.
        "digest": digest_of(text, to_json(job.ref), *(memoryview(c)[1:-1] for c in chunks)),
        "queue": BULK_QUEUE,
        "boards": len(items),
        "check": job.check,
        "chunks": costs,
        "room": sum(cost["room"] for cost in costs),
        "bytes": _RECORD_BYTES + size,
    }
    return fields, chunks


def _options(job: Job) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if job.check != "rules":
        options["check"] = job.check
    if job.budget is not None:
        options["budget"] = job.budget
    if job.rules is not None and (rules := job.rules.model_dump(exclude_defaults=True)):
        options["rules"] = rules
    return options


def _cut(job: Job, items: Sequence[Any]) -> Iterator[tuple[bytes, int, int]]:
    """Yield each chunk as JSON, with its number of boards and its room."""
    share = _SOLVING_COSTS if job.check == "solutions" else 1
    start, step = 0, _CHUNK_BOARDS // share
    while start < len(items):
        some = items[start : start + step]
        chunk = _in_key_order(_as_json(some), some)
        room = _room_for_rows(job, chunk, len(some))
        cost = room * max(share, _OWN_RULES_COST if b"{" in chunk and b'"rules"' in chunk else 1)
        fitting = max(len(some) * _CHUNK_ROOM // cost, 1)
        step = min(fitting, _CHUNK_BOARDS // share)
        if len(some) <= 2 * fitting or len(chunk) > MAX_JOB_BYTES:
            yield chunk, len(some), room
            start += len(some)


def _as_json(value: object) -> bytes:
    try:
        return to_json(value, fallback=_plain)
    except (PydanticSerializationError, ValueError):
        message = "boards is not JSON: it is nested too deeply, or holds text that is not Unicode"
        raise MalformedJob(message, "/boards") from None


def _in_key_order(chunk: bytes, items: Sequence[Any]) -> bytes:
    """JSON objects have no order, so a batch with its keys in another one is the same batch."""
    if b"{" not in chunk:
        return chunk
    orders = {tuple(item) for item in items if isinstance(item, dict)}
    if orders <= _ORDERED_KEYS and b'"rules"' not in chunk:
        return chunk
    return to_json(
        json.loads(chunk, object_pairs_hook=lambda pairs: dict(sorted(pairs, key=itemgetter(0))))
    )


def _plain(value: Any) -> object:
    """Arrays become lists. Any other stranger becomes an item that is malformed in its own row."""
    if isinstance(value, BaseModel):
        return value.model_dump()
    return value.tolist() if hasattr(value, "tolist") else {type(value).__name__: None}


@lru_cache(maxsize=32)
def _room_for_findings(rules: RuleSet) -> int:
    members = sum(len(group.cells) for group in rules.groups)
    members += sum(len(cage.cells) for cage in rules.sums)
    return _JSON_ROOM_A_MEMBER * members + _JSON_ROOM_A_CELL * rules.size**2


def _room_for_rows(job: Job, chunk: bytes, boards: int) -> int:
    """Bound a chunk's result without parsing it: every cell takes a byte of its JSON at least."""
    rules = job.rules or Rules()
    groups_a_cell = 3
    for variant, groups in (("diagonal", 1), ("anti_knight", 8), ("anti_king", 8)):
        if getattr(rules, variant) or (b"{" in chunk and f'"{variant}":true'.encode() in chunk):
            groups_a_cell += groups
    a_byte = _PACKED_ROOM_A_MEMBER * groups_a_cell
    if job.puzzle is not None:
        a_byte += _PACKED_ROOM_A_GIVEN
    listed = sum(map(len, rules.groups)) + 3 * sum(len(cage.cells) for cage in rules.cages)
    return len(chunk) * a_byte + boards * (_ROOM_AN_ERROR + _PACKED_ROOM_A_MEMBER * listed)
