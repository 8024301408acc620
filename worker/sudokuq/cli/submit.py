"""`sudokuq submit`, which queues the boards of files and prints their IDs or their verdicts."""

import json
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from sudokuq.cli import local
from sudokuq.cli.exits import Exit
from sudokuq.cli.inputs import SMALL_INPUT_BOARDS, BadFile, Inputs
from sudokuq.cli.parameters import file_parameters
from sudokuq.cli.sending import Sent, SentBatch, SentJobs, Submitter
from sudokuq.cli.tally import Tally, open_tally
from sudokuq.cli.terminal import note, say
from sudokuq.cli.waiting_client import WaitingClient
from sudokuq.client.paging import only_row
from sudokuq.errors import SudokuqError
from sudokuq.formats.file_batch import FileBatch
from sudokuq.formats.flags import parse_flags
from sudokuq.formats.reports.text import json_line
from sudokuq.judge.parsing import parse, ref_of
from sudokuq.models import ErrorInfo, ErrorRow
from sudokuq.models.job import MAX_BATCH

_MAX_BATCH_WHEN_WAITING = 8_000  # With --wait, batches are small so that several can run at once.
# Enough to keep many workers busy. No more than about this many boards are held in memory.
_MAX_BOARDS_IN_FLIGHT = 64_000
_BOARDS_PER_PARSE = 4_000  # When a batch is checked for malformed boards.
_CANCELLED = ErrorInfo(code="cancelled", message="the job was cancelled")


@click.command()
@file_parameters("submit")
@click.option("--batch", is_flag=True, help="An ID for each batch, not for each board.")
@click.option("--wait", is_flag=True, help="Wait, and print the verdicts.")
@click.option("--embedded", is_flag=True, help="Start a private Redis and worker, and wait.")
@click.option(
    "--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Stop waiting after this long."
)
def submit(
    files: tuple[str, ...],
    explain: bool,
    batch: bool,
    wait: bool,
    embedded: bool,
    timeout: float | None,
    as_json: bool,
    output: Path | None,
    **flags: Any,
) -> Exit:
    """Queue boards, and print an ID for each.

    FILE may be -, for standard input, or a board itself.
    """
    wait = wait or embedded
    if embedded and flags["notify"]:
        raise click.UsageError("--notify needs a service that outlasts this run, not --embedded")
    if output and not wait:
        raise click.UsageError("--output writes verdicts, so it needs --wait")
    if flags["keep"] and not wait:
        raise click.UsageError("--keep copies columns to the verdicts, so it needs --wait")
    if flags["by"] and not wait:
        raise click.UsageError("--by sums up the verdicts, so it needs --wait")
    if wait:
        max_boards = _MAX_BATCH_WHEN_WAITING
    elif batch:
        max_boards = MAX_BATCH
    else:
        max_boards = SMALL_INPUT_BOARDS
    inputs = Inputs(files, parse_flags(flags), max_boards, note if explain else None)
    with ExitStack() as stack:
        url = stack.enter_context(local.embedded()) if embedded else None
        # Without --wait or --batch, a full queue or an outage is an error at once.
        client = stack.enter_context(WaitingClient(url, timeout if wait or batch else 0))
        submitter = Submitter(client)
        tally = stack.enter_context(open_tally(inputs, as_json, output, with_ids=True))
        if not wait:
            _send_only(inputs, submitter, tally, batch, as_json)
            return tally.exit
        in_flight: deque[Sent] = deque()
        try:
            _send_and_wait(inputs, submitter, tally, batch, in_flight)
        except (SudokuqError, KeyboardInterrupt):
            if in_flight and not embedded:
                note("What was accepted goes on. Give these IDs to: sudokuq result")
                for sent in in_flight:
                    _print_ids(sent, tally, as_json)
            raise
    return tally.exit


def _is_batch(file_batch: FileBatch, wanted: bool) -> bool:
    """Return whether to submit the boards as one batch, and not as one job each.

    A job that the file wrote with `boards` is always a batch, and any other job with an ID of its
    own never is. Otherwise `wanted` decides.
    """
    return file_batch.section.is_batch or (wanted and file_batch.job.id is None)


def _send_only(
    inputs: Inputs, submitter: Submitter, tally: Tally, batch: bool, as_json: bool
) -> None:
    """Submit everything and print the IDs, without waiting for verdicts."""
    for file_batch in inputs:
        if isinstance(file_batch, BadFile):
            tally.add_bad_file(file_batch)
            continue
        if _is_batch(file_batch, batch):
            for sent in submitter.send_batch(file_batch, make_room=lambda: False):
                _print_ids(sent, tally, as_json)
        else:
            sent_jobs = submitter.send_jobs(file_batch)
            _print_ids(sent_jobs, tally, as_json)
            if sent_jobs.fatal_error:
                raise sent_jobs.fatal_error
        tally.advance(len(file_batch))


def _print_ids(sent: Sent, tally: Tally, as_json: bool) -> None:
    if isinstance(sent, BadFile):
        tally.add_bad_file(sent)
    elif isinstance(sent, SentBatch):
        _print_batch(sent, tally, as_json)
    else:
        _print_jobs(sent, tally, as_json)


def _print_batch(sent: SentBatch, tally: Tally, as_json: bool) -> None:
    """Print a batch's ID, and its malformed boards so that the user can fix the file at once."""
    file_batch, items = sent.file_batch, sent.file_batch.section.items
    fields = {"id": sent.id, "file": file_batch.source or None, "line": file_batch.section.lines[0]}
    say(json.dumps({**fields, "boards": len(file_batch)}) if as_json else sent.id)
    for first in range(0, len(items), _BOARDS_PER_PARSE):
        errors = parse(file_batch.job, items[first : first + _BOARDS_PER_PARSE]).errors
        for position, error in errors.items():
            tally.add_refusal(file_batch, ErrorRow(index=first + position, error=error))


def _print_jobs(sent: SentJobs, tally: Tally, as_json: bool) -> None:
    """Print the ID of each board's job, or the error of a board that was refused."""
    file_batch, lines = sent.file_batch, []
    for item, line, outcome in zip(
        file_batch.section.items, file_batch.section.lines, sent.outcomes, strict=True
    ):
        file = {"file": file_batch.source or None}
        if isinstance(outcome, str):
            fields = {"id": outcome, **file, "line": line, "ref": ref_of(item)}
            lines.append(json.dumps(fields) if as_json else outcome)
            continue
        if as_json:
            lines.append(json_line(file_batch.with_advice(outcome), line, file))
        if outcome.error.is_refusal:  # Any other error is the fatal one, which is printed later.
            tally.add_refusal(file_batch, outcome)
    if lines:
        say("\n".join(lines))


def _send_and_wait(
    inputs: Inputs, submitter: Submitter, tally: Tally, batch: bool, in_flight: deque[Sent]
) -> None:
    """Submit everything, and add the verdicts to the tally in input order.

    `in_flight` holds what has been submitted but not yet collected. It belongs to the caller, which
    prints its IDs if the run is interrupted.
    """
    if not submitter.client.status().workers:
        note("No worker is running yet. Start one with: sudokuq worker")
    boards = 0

    def collect_oldest() -> bool:
        """Wait for the oldest submission and tally it. Return False if there is none."""
        if not in_flight:
            return False
        oldest = in_flight[0]
        if isinstance(oldest, BadFile):
            tally.add_bad_file(oldest)
        else:
            _collect(oldest, submitter, tally)
        in_flight.popleft()
        return True

    for file_batch in inputs:
        if isinstance(file_batch, BadFile):
            in_flight.append(file_batch)
            continue
        is_large_input = inputs.count is None
        if _is_batch(file_batch, batch or is_large_input):
            for sent_batch in submitter.send_batch(file_batch, make_room=collect_oldest):
                in_flight.append(sent_batch)
        else:
            sent_jobs = submitter.send_jobs(file_batch)
            in_flight.append(sent_jobs)
            if sent_jobs.fatal_error:
                raise sent_jobs.fatal_error
        boards += len(file_batch)
        while boards - tally.done > _MAX_BOARDS_IN_FLIGHT and collect_oldest():
            pass
    tally.total = boards
    while collect_oldest():
        pass


def _collect(sent: SentBatch | SentJobs, submitter: Submitter, tally: Tally) -> None:
    """Wait for the verdicts of one submission, and add them to the tally."""
    client, file_batch = submitter.client, sent.file_batch
    if isinstance(sent, SentBatch):
        rows = 0
        for _, table in client.parts(sent.id, timeout=client.time_left):
            tally.add_results(file_batch, table.results, sent.id)
            rows += len(table)
        if rows < len(file_batch):
            tally.advance(len(file_batch) - rows)
            missing = f"{len(file_batch) - rows:,} boards were not judged"
            tally.add_error(
                f"batch {sent.id} is {client.get(sent.id).state}: {missing}", Exit.NO_RESULT
            )
        return
    job_ids = [outcome for outcome in sent.outcomes if isinstance(outcome, str)]
    statuses = iter(client.wait_many(job_ids, client.time_left))
    for position, outcome in enumerate(sent.outcomes):
        if isinstance(outcome, ErrorRow):
            tally.add_job(file_batch, outcome, None)
        else:
            status = next(statuses)
            cancelled = ErrorRow(index=position, ref=status.ref, error=_CANCELLED)
            tally.add_job(file_batch, only_row(status, position) or cancelled, outcome)
