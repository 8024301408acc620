"""The rows of ended jobs as one file, which is sent while it is written."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from io import BytesIO

from sudokuq.client import AsyncClient
from sudokuq.formats.reports import KINDS
from sudokuq.formats.reports.jobs import answers_in, write_results, write_status
from sudokuq.models import JobStatus
from sudokuq.models.answers import INCLUDES


class _Outbox(BytesIO):
    def take(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written

    def close(self) -> None:
        """A report closes its file, and its last bytes are taken after that."""


async def report_on(
    client: AsyncClient, statuses: Sequence[JobStatus], suffix: str
) -> AsyncIterator[bytes]:
    outbox, answers = _Outbox(), await _answers_of(client, statuses) - {"job"}
    with KINDS[suffix](outbox, [name for name in INCLUDES if name in answers]) as report:
        for status in statuses:
            file = status.ref if status.counts else None
            if status.counts:
                async for _, table in client.parts(status.id):
                    await asyncio.to_thread(write_results, report, status, table.results, file=file)
                    yield outbox.take()
            await asyncio.to_thread(write_status, report, status, file=file)
    yield outbox.take()


async def _answers_of(client: AsyncClient, statuses: Sequence[JobStatus]) -> set[str]:
    """Return the answers that any of the jobs has. A table needs them before its first row."""
    answers = set[str]().union(*map(answers_in, statuses))
    for status in statuses:
        if status.counts and (first := await anext(client.parts(status.id), None)):
            answers |= answers_in(first[1].results)
    return answers
