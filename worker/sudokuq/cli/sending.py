"""Submit the batches of the input for `sudokuq submit`, whole or as one job for each board."""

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

_RETRY_SECONDS = 0.2


class SentBatch(NamedTuple):
    """A batch that the service accepted, and its job ID."""

    file_batch: FileBatch
    id: str


class SentJobs(NamedTuple):
    """Boards that were submitted as one job each.

    `outcomes` has, for each board, its job's ID or the error that says why it has none.
    `fatal_error`, if set, is why nothing more can be submitted. The caller raises it after it has
    dealt with the IDs.
    """

    file_batch: FileBatch
    outcomes: list[str | ErrorRow]
    fatal_error: SubmitError | KeyboardInterrupt | None = None


Sent: TypeAlias = SentBatch | SentJobs | BadFile


class Submitter:
    """Submits jobs. When the queue is full it waits for room, until the client's --timeout."""

    def __init__(self, client: WaitingClient) -> None:
        self.client = client
        self._has_waited = False

    def send_batch(
        self, file_batch: FileBatch, make_room: Callable[[], bool]
    ) -> Iterator[SentBatch | BadFile]:
        """Submit a batch, splitting it in halves for as long as it is too large to be accepted.

        When the queue is full, `make_room` is called. It waits for earlier work of this run to
        finish, and returns False if there is none.

        A batch cannot be split if it has one board, or an ID of its own. Such a batch is yielded as
        a BadFile if it has too many bytes or its ID is taken. QueueFull is raised if such a batch
        can never fit in the queue, or if --timeout passes while any batch waits for room.
        """
        try:
            yield SentBatch(file_batch, self._submit_batch(file_batch, make_room))
        except (QueueFull, IdConflict, MalformedJob) as error:
            # MalformedJob here means that the batch is over the limit on a job's bytes.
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
        """Submit each board of the batch as a job of its own."""
        jobs: dict[int, Job] = {}
        outcomes: dict[int, str | ErrorRow] = {}
        for position in range(len(file_batch)):
            try:
                jobs[position] = file_batch.job_at(position)
            except MalformedJob as error:
                outcomes[position] = _refused(file_batch, position, ErrorInfo.of(error))
        fatal_error: SubmitError | KeyboardInterrupt | None = None
        try:
            outcomes.update(zip(jobs, self._submit_many([*jobs.values()]), strict=True))
        except SubmitError as error:
            accepted = set(error.accepted)
            for position, job_id in zip(jobs, error.job_ids, strict=True):
                refusal = _refused(file_batch, position, ErrorInfo.of(error))
                outcomes[position] = job_id if job_id in accepted else refusal
            if isinstance(error.__cause__, KeyboardInterrupt):
                fatal_error = error.__cause__
            elif not isinstance(error, IdConflict):  # A taken ID affects only its own job.
                fatal_error = error
        return SentJobs(
            file_batch, [outcomes[position] for position in range(len(file_batch))], fatal_error
        )

    def _submit_batch(self, file_batch: FileBatch, make_room: Callable[[], bool]) -> str:
        """Submit a batch and return its ID, trying again for as long as room may come free."""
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
        """Submit jobs and return their IDs, trying again while the queue is full.

        Every try uses the same IDs, so no job is queued twice. A SubmitError lists the jobs
        accepted by any try. After a refusal, even Ctrl-C is raised as that refusal, with the
        KeyboardInterrupt as its cause, so that the accepted IDs are not lost.
        """
        refusal: QueueFull | None = None
        try:
            while True:
                try:
                    return self.client.submit_many(jobs, ids=refusal.job_ids if refusal else None)
                except SubmitError as error:
                    accepted_before = refusal.accepted if refusal else ()
                    error.accepted = list({*error.accepted, *accepted_before})
                    if not isinstance(error, QueueFull):
                        raise
                    refusal = error
                    self._pause(error)
        except KeyboardInterrupt as interrupt:
            if refusal:
                raise refusal from interrupt
            raise

    def _is_idle(self) -> bool:
        """Return whether the queues are empty, in which case waiting would free no room."""
        return not any(queue.boards for queue in self.client.status().queues)

    def _pause(self, error: QueueFull) -> None:
        """Sleep before the next try, or raise the error if the time is up."""
        if not self.client.time_left:
            raise error
        if not self._has_waited:
            note("The queue is full. Waiting for room...")
            self._has_waited = True
        time.sleep(_RETRY_SECONDS)


def _refused(file_batch: FileBatch, position: int, error: ErrorInfo) -> ErrorRow:
    """Return the error row for a board that did not become a job."""
    return ErrorRow(index=position, ref=ref_of(file_batch.section.items[position]), error=error)
