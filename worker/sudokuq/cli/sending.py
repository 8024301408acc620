"""Send batches of the input to the service, as a batch or as a job a board."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from sudokuq.cli.inputs import BadFile
from sudokuq.cli.terminal import note
from sudokuq.cli.waiting_client import WaitingClient
from sudokuq.errors import IdConflict, MalformedJob, QueueFull, SubmitError
from sudokuq.formats.file_batch import FileBatch
from sudokuq.judge.parsing import ref_of
from sudokuq.models import ErrorInfo, ErrorRow, Job

_PAUSE = 0.2


class SentBatch(NamedTuple):
    file_batch: FileBatch
    id: str


class SentJobs(NamedTuple):
    """For each board, its job's ID or why it has none. `cut_short` is why no more can be sent."""

    file_batch: FileBatch
    outcomes: list[str | ErrorRow]
    cut_short: SubmitError | KeyboardInterrupt | None = None


Sent: TypeAlias = SentBatch | SentJobs | BadFile


class Sender:
    """A full queue is waited for, as long as the client has time left."""

    def __init__(self, client: WaitingClient) -> None:
        self.client = client
        self._has_waited = False

    def send_batch(
        self, file_batch: FileBatch, make_room: Callable[[], bool]
    ) -> Iterator[SentBatch | BadFile]:
        """Send one batch, or several where the service could never take it whole."""
        try:
            yield SentBatch(file_batch, self._submit_batch(file_batch, make_room))
        except (QueueFull, IdConflict, MalformedJob) as error:  # The last is the size limit.
            can_be_halved = len(file_batch) > 1 and not file_batch.job.id
            if isinstance(error, QueueFull) and not (error.never_fits and can_be_halved):
                raise
            if can_be_halved:
                for half in file_batch.halves():
                    yield from self.send_batch(half, make_room)
            else:
                message = f"the batch on line {file_batch.section.lines[0]}: {error}"
                yield BadFile(file_batch.source, ErrorInfo(code=error.code, message=message))

    def send_jobs(self, file_batch: FileBatch) -> SentJobs:
        jobs: dict[int, Job] = {}
        outcomes: dict[int, str | ErrorRow] = {}
        for position in range(len(file_batch)):
            try:
                jobs[position] = file_batch.job_at(position)
            except MalformedJob as error:
                outcomes[position] = _refused(file_batch, position, ErrorInfo.of(error))
        cut_short: SubmitError | KeyboardInterrupt | None = None
        try:
            outcomes.update(zip(jobs, self._submit_many([*jobs.values()]), strict=True))
        except SubmitError as error:
            accepted = set(error.accepted)
            for position, job_id in zip(jobs, error.job_ids, strict=True):
                refusal = _refused(file_batch, position, ErrorInfo.of(error))
                outcomes[position] = job_id if job_id in accepted else refusal
            if isinstance(error.__cause__, KeyboardInterrupt):
                cut_short = error.__cause__
            elif not isinstance(error, IdConflict):
                cut_short = error
        return SentJobs(file_batch, [outcomes[at] for at in range(len(file_batch))], cut_short)

    def _submit_batch(self, file_batch: FileBatch, make_room: Callable[[], bool]) -> str:
        batch = file_batch.to_store()
        while True:
            try:
                return self.client.submit(batch)
            except QueueFull as error:
                if not error.never_fits and make_room():
                    continue
                error.never_fits = error.never_fits or (len(file_batch) > 1 and self._is_idle())
                if error.never_fits:
                    raise
                self._pause(error)

    def _submit_many(self, jobs: list[Job]) -> list[str]:
        """Once some are accepted, even Ctrl-C comes out as an error that says which."""
        refusal: QueueFull | None = None
        try:
            while True:
                try:
                    return self.client.submit_many(jobs, ids=refusal.job_ids if refusal else None)
                except SubmitError as error:
                    error.accepted = [*{*error.accepted, *(refusal.accepted if refusal else ())}]
                    if not isinstance(error, QueueFull):
                        raise
                    self._pause(refusal := error)
        except KeyboardInterrupt as interrupt:
            if refusal:
                raise refusal from interrupt
            raise

    def _is_idle(self) -> bool:
        """With nothing waiting, no room is about to come free."""
        return not any(queue.boards for queue in self.client.status().queues)

    def _pause(self, error: QueueFull) -> None:
        if not self.client.time_left:
            raise error
        if not self._has_waited:
            note("The queue is full. Waiting for room...")
            self._has_waited = True
        time.sleep(_PAUSE)


def _refused(file_batch: FileBatch, position: int, error: ErrorInfo) -> ErrorRow:
    return ErrorRow(index=position, ref=ref_of(file_batch.section.items[position]), error=error)
