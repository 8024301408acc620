"""Turn a validated job into a `Submission`: the form in which it is sent to Redis."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from sudokuq.core.board import SYMBOLS, to_text
from sudokuq.errors import MalformedJob
from sudokuq.judge.parsing import ref_of
from sudokuq.models.job import MAX_ITEM_BYTES, UNREAD, Case, Job, Priority
from sudokuq.store.chunks import Chunk, as_json, split, strict_json
from sudokuq.store.ids import new_batch_id, new_ids
from sudokuq.store.keys import BULK_QUEUE, QUEUE
from sudokuq.store.records import open_size, pack_lines, unpack_lines

# A job's digest is a hash that shows whether a job sent again under its ID is the same job. Stored
# records hold their digests, so the way in which one is computed must never change.
_DIGEST_LENGTH = 20
_RECORD_BYTES = 300  # As in lua/lib/holdings.lua.


class Submission(NamedTuple):
    """A job that is ready to be sent to Redis.

    `record_end` is its record's JSON without the first fields, which the Lua script writes.
    A single job has a `weight`, which is how much of a task it takes up, and a `size` in bytes.
    A batch has `chunks`.
    """

    id: str
    queue: str
    record_end: bytes
    weight: int = 1
    size: int = 0
    chunks: Sequence[Chunk] = ()
    priority: Priority = "normal"

    @property
    def boards(self) -> int:
        return sum(chunk.boards for chunk in self.chunks) or 1

    @property
    def stored_bytes(self) -> int:
        """About how many bytes of Redis's memory the job will take."""
        return _RECORD_BYTES + len(self.record_end) + sum(len(chunk.text) for chunk in self.chunks)

    @property
    def notifies(self) -> bool:
        return b'"notify":' in self.record_end  # Inside a JSON string, a quote would be escaped.

    def as_json(self) -> bytes:
        """Return the job as a caller would write it."""
        record = from_json(b"{" + self.record_end)
        own = {name: record[name] for name in ("ref", "notify") if name in record}
        if self.priority != "normal":
            own["priority"] = self.priority
        if "lines" in record:
            own["lines"] = unpack_lines(record["lines"]).tolist()
        parts = [to_json({"id": self.id, **own})[1:-1], record["job"][1:-1].encode()]
        fields = b",".join(filter(None, parts))
        if not self.chunks:
            return b"{%b}" % fields
        # A single join copies the boards only once. They can be megabytes long.
        pieces = [each for chunk in self.chunks for each in (memoryview(chunk.text)[1:-1], b",")]
        return strict_json(b"".join([b'{%b,"boards":[' % fields, *pieces[:-1], b"]}"]))

    def traced(self, traceparent: str | None) -> "Submission":
        """Add a trace context. The digest ignores it, so a retry in a new trace still matches."""
        return self.with_field("traceparent", traceparent) if traceparent else self

    def with_field(self, name: str, text: str) -> "Submission":
        """Add a field to the record, which is no part of the job's identity."""
        field = to_json({name: text})[1:]
        return self._replace(record_end=b"%s,%s" % (self.record_end[:-1], field))


def make_submission(job: Job, job_id: str | None = None, case: Case | None = None) -> Submission:
    """Make a job's submission. `job_id` and `case` (a parsed board), if given, replace its own."""
    job_id = job_id or job.id
    if job.boards is None:
        return _single(job_id or new_ids(1)[0], job, case or job.case)
    return _batch(job_id or new_batch_id(), job, job.items())


def unreadable_submission(job_id: str, content: bytes) -> Submission:
    """Make a submission for a message with no valid job, so that its failure can be recorded."""
    return Submission(job_id, QUEUE, _record_end(sha256(content + b",").hexdigest(), None, b""))


def _single(job_id: str, job: Job, case: Case) -> Submission:
    """Make a single job's submission. Its board is normalised, so any notation gives one digest."""
    board, givens, _, symbols, marks = case
    stored = _options(job)
    stored["board"] = to_text(board)
    if givens is not None:
        stored["puzzle"] = to_text(givens)
    if marks:
        stored["marks"] = marks
    # The caller's own symbols are stored only if the verdict is to repeat the job, with them.
    if "job" in job.include and not SYMBOLS.startswith(symbols):
        stored |= {"board": [*board], "puzzle": givens and [*givens], "symbols": symbols}
    text = to_json(stored)
    record = _record_end(sha256(_digest_input(job, text)).hexdigest(), job.ref, text, job.notify)
    weight, size = 1 + len(text) // 512, open_size(text, job.ref)
    if job.check == "solutions":
        return Submission(job_id, BULK_QUEUE, record, 4 * weight, size, (), job.priority)
    return Submission(job_id, QUEUE, record, weight, size, (), job.priority)


def _batch(job_id: str, job: Job, items: Sequence[Any]) -> Submission:
    shared = {"puzzle": job.puzzle, "symbols": job.symbols, "extract": job.extract or None}
    if job.extract:
        items = [_within_limit(job, item) for item in items]
    text = as_json(_options(job) | {name: v for name, v in shared.items() if v is not None})
    if len(text) > MAX_ITEM_BYTES:
        limit = f"{MAX_ITEM_BYTES // 2**20} MiB"
        raise MalformedJob(f"puzzle and rules are over {limit} as JSON", "/puzzle")
    digest = sha256(_digest_input(job, text))
    chunks = split(items, job.check, digest.update)
    progress: dict[str, Any] = {
        "total": len(items),
        "done": 0,
        "check": job.check,
        "counts": {"valid": 0},
    }
    if job.lines:  # Line numbers are not in the digest, so moved boards are still the same job.
        progress["lines"] = pack_lines(job.lines)
    if job.priority != "normal":  # This names the batch's subqueue. Nor is it in the digest.
        progress["priority"] = job.priority
    record = _record_end(digest.hexdigest(), job.ref, text, job.notify, **progress)
    return Submission(job_id, BULK_QUEUE, record, chunks=chunks, priority=job.priority)


def _within_limit(job: Job, item: object) -> object:
    """Return an item of a batch with `extract`, with just its grids if it is too large to store.

    Each of its two texts may be as large as a whole item.
    """
    if len(as_json(item)) <= MAX_ITEM_BYTES:
        return item
    try:
        return job.extracted(item)
    except MalformedJob as error:
        return {UNREAD: str(error), "ref": ref_of(item)}


def _digest_input(job: Job, text: bytes) -> bytes:
    """Return the bytes that a job's digest is a hash of. For a batch, its boards follow these."""
    ref = b"null" if job.ref is None else to_json(job.ref)
    return b"%s,%s,%s" % (text, ref, b"notify," if job.notify else b"")


def _record_end(
    digest: str, ref: str | None, job: bytes, notify: bool = False, **progress: object
) -> bytes:
    """Return the JSON of a record without its opening brace."""
    fields = {"digest": digest[:_DIGEST_LENGTH], "job": job, **progress}
    if ref is not None:
        fields["ref"] = ref
    if notify:
        fields["notify"] = True
    return to_json(fields)[1:]


def _options(job: Job) -> dict[str, Any]:
    """Return the fields that say how to judge the job, leaving out those at their defaults."""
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
