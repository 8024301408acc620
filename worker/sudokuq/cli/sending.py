"""Send pieces of the input to the service, as a batch or as a job a board."""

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
    piece: FileBatch
    id: str


class SentJobs(NamedTuple):
    """For each board, its job's ID or why it has none. `cut_short` is why no more can be sent."""

    piece: FileBatch
    outcomes: list[str | ErrorRow]
    cut_short: SubmitError | KeyboardInterrupt | None = None


Sent: TypeAlias = SentBatch | SentJobs | BadFile


class Sender:
    """A full queue is waited for, as long as the client has time left."""

    def __init__(self, client: WaitingClient) -> None:
        self.client = client
        self._has_waited = False

    def send_batch(
        self, piece: FileBatch, make_room: Callable[[], bool]
    ) -> Iterator[SentBatch | BadFile]:
        """Send one batch, or several where the service could never take it whole."""
        try:
            yield SentBatch(piece, self._submit_batch(piece, make_room))
        except (QueueFull, IdConflict, MalformedJob) as error:  # The last is the size limit.
            can_be_halved = len(piece) > 1 and not piece.batch.id
            if isinstance(error, QueueFull) and not (error.never_fits and can_be_halved):
                raise
            if can_be_halved:
                for half in piece.halves():
                    yield from self.send_batch(half, make_room)
            else:
                message = f"the batch on line {piece.block.lines[0]}: {error}"
                yield BadFile(piece.source, ErrorInfo(code=error.code, message=message))

    def send_jobs(self, piece: FileBatch) -> SentJobs:
        jobs: dict[int, Job] = {}
        outcomes: dict[int, str | ErrorRow] = {}
        for position in range(len(piece)):
            try:
                jobs[position] = piece.job_at(position)
            except MalformedJob as error:
                outcomes[position] = _refused(piece, position, ErrorInfo.of(error))
        cut_short: SubmitError | KeyboardInterrupt | None = None
        try:
            outcomes.update(zip(jobs, self._submit_many([*jobs.values()]), strict=True))
        except SubmitError as error:
            accepted = set(error.accepted)
            for position, job_id in zip(jobs, error.job_ids, strict=True):
                refusal = _refused(piece, position, ErrorInfo.of(error))
                outcomes[position] = job_id if job_id in accepted else refusal
            if isinstance(error.__cause__, KeyboardInterrupt):
                cut_short = error.__cause__
            elif not isinstance(error, IdConflict):
                cut_short = error
        return SentJobs(piece, [outcomes[at] for at in range(len(piece))], cut_short)

    def _submit_batch(self, piece: FileBatch, make_room: Callable[[], bool]) -> str:
        batch = piece.to_store()
        while True:
            try:
                return self.client.submit(batch)
            except QueueFull as error:
                if not error.never_fits and make_room():
                    continue
                error.never_fits = error.never_fits or (len(piece) > 1 and self._is_idle())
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


def _refused(piece: FileBatch, position: int, error: ErrorInfo) -> ErrorRow:
    return ErrorRow(index=position, ref=ref_of(piece.block.items[position]), error=error)
