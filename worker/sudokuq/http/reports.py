"""Stream a report on ended jobs, for `POST /v1/reports`.

The report is written by the same blocking code that the command uses. It runs in a thread, a piece
at a time, so that the tenant's other requests get their turn.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from io import BytesIO
from time import monotonic

from sudokuq.errors import JobNotFound, MalformedJob
from sudokuq.formats.reports import REPORT_TYPES
from sudokuq.formats.reports.jobs import write_jobs
from sudokuq.http.grades import JobGrades
from sudokuq.http.shares import Share
from sudokuq.http.stored_jobs import Statuses, StoredJob
from sudokuq.http.thread_client import ThreadClient
from sudokuq.models.gateway import Refusal

_PIECE_BYTES = 256 * 1024
_SECONDS_PER_TURN = 0.05


async def stream_report(
    client: ThreadClient, share: Share, job_ids: Sequence[str], suffix: str
) -> AsyncIterator[bytes]:
    """Return a report's bytes as they are written. `suffix`, such as `.csv`, picks its format.

    The first piece is written here, before the response starts. That reads the start of every
    batch, so one whose rows are gone gives a 404. A later error breaks the connection.
    """
    await share.reserve("download")
    report = _report_bytes(client, job_ids, suffix)

    async def next_piece() -> bytes | None:
        while (piece := await share.in_thread(lambda: next(report, None))) == b"":
            pass
        return piece

    async def pieces(piece: bytes | None) -> AsyncIterator[bytes]:
        while piece:
            yield piece
            piece = await next_piece()

    return pieces(await next_piece())


def _report_bytes(client: ThreadClient, job_ids: Sequence[str], suffix: str) -> Iterator[bytes]:
    """Yield the report in pieces, and an empty piece whenever one is long in coming."""
    jobs, buffer = ended_jobs(client, job_ids), _DrainableBuffer()
    by_group = JobGrades(jobs)
    turn_ends = monotonic() + _SECONDS_PER_TURN
    with REPORT_TYPES[suffix](buffer, ()) as report:
        # The `job` answer is a copy of the board that is kept for drawings, so it gets no column.
        for _ in write_jobs(
            report,
            Statuses(jobs),
            client.chunks,
            omitted_answers={"job"},
            with_file_column=True,
            on_results=by_group.add_results if suffix == ".html" else None,
        ):
            if (is_full := buffer.tell() > _PIECE_BYTES) or monotonic() > turn_ends:
                yield buffer.drain() if is_full else b""
                turn_ends = monotonic() + _SECONDS_PER_TURN
        report.grades = by_group.grades
    yield buffer.drain()


def ended_jobs(client: ThreadClient, job_ids: Sequence[str]) -> list[StoredJob]:
    """Return each job once. Raise an error if any is unknown, or has not ended."""
    ended = []
    for job in client.look_up(list(dict.fromkeys(job_ids))):
        if isinstance(job, Refusal):
            raise JobNotFound(job.error.message)
        if not job.has_ended:
            raise MalformedJob(f"job {job.id} is {job.status().state}: wait until it has ended")
        ended.append(job)
    return ended


class _DrainableBuffer(BytesIO):
    """An in-memory file whose bytes can be taken out while it is being written."""

    def drain(self) -> bytes:
        """Return the bytes written since the last call, and drop them from the buffer."""
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written

    def close(self) -> None:
        """Stay open, because the last bytes are drained after the report has closed its file."""
