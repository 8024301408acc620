"""`sudokuq result`, `cancel` and `forget`: the commands that act on jobs by their IDs.

A "problem" is a board that has an error, is invalid, has a mistake, or had its solutions counted
and is not known to have exactly one. In a batch with `canonical`, so is a duplicate.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

import click

from sudokuq.cli import describe
from sudokuq.cli.exits import Exit
from sudokuq.cli.parameters import output_option
from sudokuq.cli.tally import MAX_PROBLEMS_LISTED, exit_for
from sudokuq.cli.terminal import complain, say
from sudokuq.cli.waiting_client import WaitingClient
from sudokuq.client import Client
from sudokuq.client.paging import only_row
from sudokuq.errors import JobNotFound, WaitTimeout
from sudokuq.formats.reports import Report, open_report
from sudokuq.formats.reports.jobs import MissingJob, write_jobs
from sudokuq.formats.reports.text import json_line
from sudokuq.models import ErrorInfo, JobStatus, Results, Row
from sudokuq.presentation.summary import Summary, locate_in
from sudokuq.presentation.text import printable

_ids_argument = click.argument("job_ids", metavar="ID...", nargs=-1, required=True)


@click.command()
@_ids_argument
@click.option("--wait", is_flag=True, help="Wait for the jobs to end.")
@click.option(
    "--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Stop waiting after this long."
)
@click.option("--json", "as_json", is_flag=True, help="Print an object for each board.")
@output_option
def result(
    job_ids: tuple[str, ...], wait: bool, timeout: float | None, as_json: bool, output: Path | None
) -> Exit:
    """Print the verdicts of jobs or batches. An ID of - reads IDs from standard input."""
    client = WaitingClient(None, timeout if wait else 0)
    to_write: list[JobStatus | MissingJob] = []

    def show(job_id: str) -> Exit:
        try:
            status = client.get(job_id)
        except JobNotFound as error:
            if output:
                to_write.append(MissingJob(job_id, ErrorInfo.of(error)))
            raise
        if wait and not status.ended:
            with suppress(WaitTimeout):
                client.wait(job_id, client.time_left)
            status = client.get(job_id)
        if output:
            to_write.append(status)
        if status.counts and status.ended:  # Only a batch has counts.
            return _show_batch(client, status, as_json)
        return _show_job(status, as_json, alone=len(job_ids) == 1 and job_ids != ("-",))

    with client, open_report(output) if output else nullcontext() as report:
        code = _for_each(job_ids, show, as_json)
        if report:
            _write_report(report, client, to_write)
    return code


@click.command()
@_ids_argument
@click.option("--json", "as_json", is_flag=True, help="Print each job's status.")
def cancel(job_ids: tuple[str, ...], as_json: bool) -> Exit:
    """Cancel jobs that have not ended. An ID of - reads IDs from standard input."""

    def cancel_one(job_id: str) -> Exit:
        status = client.cancel(job_id)
        words = "cancelled" if status.state == "cancelled" else f"already {status.state}"
        say(json.dumps(status.model_dump(mode="json")) if as_json else f"{job_id}  {words}")
        return Exit.OK

    with Client() as client:
        return _for_each(job_ids, cancel_one, as_json)


@click.command()
@_ids_argument
@click.option("--json", "as_json", is_flag=True, help="Print each job's last status.")
def forget(job_ids: tuple[str, ...], as_json: bool) -> Exit:
    """Cancel jobs and free all that they hold. An ID of - reads IDs from standard input."""

    def forget_one(job_id: str) -> Exit:
        status = client.forget(job_id)
        say(json.dumps(status.model_dump(mode="json")) if as_json else f"{job_id}  forgotten")
        return Exit.OK

    with Client() as client:
        return _for_each(job_ids, forget_one, as_json)


def _for_each(arguments: Iterable[str], act: Callable[[str], Exit], as_json: bool) -> Exit:
    """Call `act` for each job ID, and return the highest status. An unknown ID stops nothing."""
    codes = set()
    for job_id in _job_ids(arguments):
        try:
            codes.add(act(job_id))
        except JobNotFound as error:
            complain(str(error))
            if as_json:
                say(json.dumps({"id": job_id, "error": ErrorInfo.of(error).model_dump()}))
            codes.add(Exit.NO_RESULT)
    if not codes:
        raise click.UsageError("no ID came on standard input")
    return max(codes)


def _job_ids(arguments: Iterable[str]) -> Iterator[str]:
    """Yield the ID arguments, with `-` replaced by the IDs on standard input."""
    for argument in arguments:
        if argument != "-":
            yield argument
        elif sys.stdin:
            for line in sys.stdin.buffer:
                yield from line.decode("utf-8-sig", "replace").split()


def _write_report(report: Report, client: Client, jobs: list[JobStatus | MissingJob]) -> None:
    def read_results(job_id: str) -> Iterator[Results]:
        return (table.results for _, table in client.parts(job_id))

    for _ in write_jobs(report, jobs, read_results):
        pass  # The rows go straight to the file, so there is nothing to do between chunks.


def _show_job(status: JobStatus, as_json: bool, alone: bool) -> Exit:
    """Print a single job's verdict, or the state of a job that has none. Return its exit status.

    `alone` says that no other job is shown, so the verdict is given in full and not in one line.
    """
    row = only_row(status)
    if not row:
        progress = status.progress and f", {status.progress.done:,} of {status.progress.total:,}"
        text = f"{status.id}  {status.state}{progress or ''}"
        say(json.dumps(status.model_dump(mode="json")) if as_json else text)
    elif as_json:
        say(json_line(row, None, {"id": status.id, "state": status.state}))
    elif alone:
        say("\n".join(describe.in_full(row, None)))
    else:
        say(f"{status.id}  {_with_ref(row)}")
    if not row or status.state != "done":
        return Exit.NO_RESULT
    return Exit.INVALID if row.is_problem else Exit.OK


def _show_batch(client: Client, status: JobStatus, as_json: bool) -> Exit:
    """Print an ended batch's problems and summary, or all rows as JSON. Return its exit status."""
    summary, listed = Summary(), 0
    summary.add_job(status)
    for _, table in client.parts(status.id):
        results, locate = table.results, locate_in(table.results)
        duplicates = summary.add_results(results, locate)
        if as_json:
            _print_as_json(status, results, duplicates)
            continue
        problems = results.problems()
        shown = problems[: max(0, MAX_PROBLEMS_LISTED - listed)]
        for position, row in zip(shown, results.rows(shown), strict=True):
            say(f"{locate(position)}: {describe.in_a_line(row, None)}")
        listed += len(problems)
    if listed > MAX_PROBLEMS_LISTED:
        say("... and more: --json lists them all")
    if not as_json:
        say(summary.headline())
        say(f"{status.id}  {status.state}, " + "\n".join(summary.lines()))
    return exit_for(summary.counts) if status.state == "done" else Exit.NO_RESULT


def _print_as_json(status: JobStatus, results: Results, duplicates: dict[int, str]) -> None:
    for position, row in enumerate(results):
        extra = {"id": status.id, "state": status.state, "index": row.index}
        if "canonical" in results.include:
            extra["duplicate_of"] = duplicates.get(position)
        sys.stdout.write(json_line(row, row.line, extra) + "\n")


def _with_ref(row: Row) -> str:
    """Return a row's verdict in one line, after its ref if it has one."""
    verdict = describe.in_a_line(row, None)
    return f"({printable(row.ref)}): {verdict}" if row.ref else verdict
