"""Get a job ready for admission: its record, its digest, its queue and its chunks."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from pydantic_core import to_json

from sudokuq.core.board import SYMBOLS, to_text
from sudokuq.errors import MalformedJob
from sudokuq.models.job import MAX_ITEM_BYTES, Case, Job
from sudokuq.store.chunks import Chunk, as_json, cut
from sudokuq.store.ids import new_batch_id, new_ids
from sudokuq.store.keys import BULK_QUEUE, QUEUE
from sudokuq.store.records import pack_lines

# The digest tells whether a job sent again under its ID is the same job. Records of every release
# hold one, so how it is made must not change.
_DIGEST_LENGTH = 20


class Submission(NamedTuple):
    """`record` is the end of the job's record, from its digest on. Redis writes the start.

    A single job has a `weight`, which is its share of a task. A batch has `chunks`.
    """

    id: str
    queue: str
    record: bytes
    weight: int = 1
    chunks: Sequence[Chunk] = ()

    @property
    def boards(self) -> int:
        return sum(chunk.boards for chunk in self.chunks) or 1

    def traced(self, traceparent: str | None) -> "Submission":
        """It is no part of the digest: a retry in another trace is the same job."""
        if not traceparent:
            return self
        return self._replace(
            record=b'%s,"traceparent":%s}' % (self.record[:-1], to_json(traceparent))
        )


def make_submission(job: Job, job_id: str | None = None, case: Case | None = None) -> Submission:
    """With `case`, it is the same job but for that board."""
    job_id = job_id or job.id
    if job.boards is None:
        return _single(job_id or new_ids(1)[0], job, case or job.case)
    return _batch(job_id or new_batch_id(), job, job.items())


def unreadable_submission(job_id: str, content: bytes) -> Submission:
    """Stands for what was sent under this ID and is no job, so that it can end as failed."""
    return Submission(job_id, QUEUE, _record(sha256(content + b",").hexdigest(), None, b""))


def _single(job_id: str, job: Job, case: Case) -> Submission:
    """Boards are stored in one spelling, so that all spellings of a job are the same job."""
    board, givens, _, symbols = case
    stored = _options(job)
    stored["board"] = to_text(board)
    if givens is not None:
        stored["puzzle"] = to_text(givens)
    if "job" in job.include and not SYMBOLS.startswith(symbols):  # The one answer that has them.
        stored |= {"board": [*board], "puzzle": givens and [*givens], "symbols": symbols}
    text = to_json(stored)
    record = _record(sha256(_digested(job, text)).hexdigest(), job.ref, text, job.notify)
    weight = 1 + len(text) // 512
    if job.check == "solutions":
        return Submission(job_id, BULK_QUEUE, record, 4 * weight)
    return Submission(job_id, QUEUE, record, weight)


def _batch(job_id: str, job: Job, items: Sequence[Any]) -> Submission:
    shared = {"puzzle": job.puzzle, "symbols": job.symbols}
    text = as_json(_options(job) | {name: v for name, v in shared.items() if v is not None})
    if len(text) > MAX_ITEM_BYTES:
        limit = f"{MAX_ITEM_BYTES // 2**20} MiB"
        raise MalformedJob(f"puzzle and rules are over {limit} as JSON", "/puzzle")
    digest = sha256(_digested(job, text))
    chunks = cut(items, job.check, digest.update)
    progress: dict[str, Any] = {
        "total": len(items),
        "done": 0,
        "check": job.check,
        "counts": {"valid": 0},
    }
    if job.lines:  # They are no part of the digest: the same boards elsewhere are the same job.
        progress["lines"] = pack_lines(job.lines)
    record = _record(digest.hexdigest(), job.ref, text, job.notify, **progress)
    return Submission(job_id, BULK_QUEUE, record, chunks=chunks)


def _digested(job: Job, text: bytes) -> bytes:
    """What the digest is made of. A batch's boards follow it."""
    ref = b"null" if job.ref is None else to_json(job.ref)
    return b"%s,%s,%s" % (text, ref, b"notify," if job.notify else b"")


def _record(
    digest: str, ref: str | None, job: bytes, notify: bool = False, **progress: object
) -> bytes:
    fields = {"digest": digest[:_DIGEST_LENGTH], "job": job, **progress}
    if ref is not None:
        fields["ref"] = ref
    if notify:
        fields["notify"] = True
    return to_json(fields)[1:]


def _options(job: Job) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if job.check != "rules":
        options["check"] = job.check
    if job.include:
        options["include"] = job.include
    if job.budget is not None:
        options["budget"] = job.budget
    if job.rules is not None and (rules := job.rules.model_dump(exclude_defaults=True)):
        options["rules"] = rules
    return options
