"""Stream a report on ended jobs, for `POST /v1/reports`.

The report is written by the same blocking code that the command uses. It runs in Starlette's
thread pool, so that a large report does not hold up the event loop.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from io import BytesIO
from itertools import chain

from fastapi.concurrency import iterate_in_threadpool, run_in_threadpool

from sudokuq.client import AsyncClient
from sudokuq.formats.reports import REPORT_TYPES
from sudokuq.formats.reports.jobs import ResultsReader, write_jobs
from sudokuq.models import JobStatus, Results


async def stream_report(
    client: AsyncClient, statuses: Sequence[JobStatus], suffix: str
) -> AsyncIterator[bytes]:
    """Return a report's bytes as they are written. `suffix`, such as `.csv`, picks its format.

    The first piece is written here, before the response starts. That reads the start of every
    batch, so one whose rows are gone gives a 404. A later error breaks the connection.
    """
    pieces = _report_bytes(statuses, _blocking_reader(client), suffix)
    first_piece = await run_in_threadpool(next, pieces, b"")
    return iterate_in_threadpool(chain([first_piece], pieces))


def _report_bytes(
    statuses: Sequence[JobStatus], read_results: ResultsReader, suffix: str
) -> Iterator[bytes]:
    buffer = _DrainableBuffer()
    with REPORT_TYPES[suffix](buffer, ()) as report:
        # The `job` answer is a copy of the board that is kept for drawings, so it gets no column.
        for _ in write_jobs(
            report, statuses, read_results, omitted_answers={"job"}, with_file_column=True
        ):
            yield buffer.drain()
    yield buffer.drain()


def _blocking_reader(client: AsyncClient) -> ResultsReader:
    """Return a function with which another thread can read results through this event loop."""
    loop = asyncio.get_running_loop()

    def read_results(job_id: str) -> Iterator[Results]:
        parts = client.parts(job_id)

        async def next_chunk() -> Results | None:
            part = await anext(parts, None)
            return None if part is None else part.table.results

        while (chunk := asyncio.run_coroutine_threadsafe(next_chunk(), loop).result()) is not None:
            yield chunk

    return read_results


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
