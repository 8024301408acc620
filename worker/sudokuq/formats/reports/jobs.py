"""Write the stored results of jobs to a report, for `sudokuq result --output` and the gateway."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from sudokuq.client.paging import only_row
from sudokuq.formats.reports.base import Report
from sudokuq.models import ErrorInfo, ErrorRow, JobStatus, Results
from sudokuq.models.answers import INCLUDES
from sudokuq.presentation.summary import locate_in
from sudokuq.presentation.text import plural

# Given the ID of a batch that has ended, yields its results from Redis, one chunk at a time.
ResultsReader: TypeAlias = Callable[[str], Iterator[Results]]


class MissingJob(NamedTuple):
    """An ID for which no job was found. It gets a row with the error."""

    id: str
    error: ErrorInfo


def write_jobs(
    report: Report,
    jobs: Iterable[JobStatus | MissingJob],
    read_results: ResultsReader,
    *,
    omitted_answers: Collection[str] = (),
    with_file_column: bool = False,
    on_results: Callable[[str, Results], None] | None = None,
) -> Iterator[None]:
    """Write the rows of the jobs in order, each with its job's `id` and its `index` in a batch.

    This is a generator that pauses after each row, so that the caller can send what has been
    written. The caller must run it to its end. It goes through `jobs` twice.

    A table gets a column for each answer that any job has, except for `omitted_answers`. The `file`
    column holds a batch's `ref`, which for an upload is the name of the file. `on_results` gets
    each chunk that is written, with its job's ID.
    """
    answers, job_count = set[str](), 0
    for job in jobs:
        job_count += 1
        if isinstance(job, JobStatus):
            answers.update(_answers_of(job, read_results))
        yield
    report.include = [name for name in INCLUDES if name in answers and name not in omitted_answers]

    summary = report.summary
    for job in jobs:
        extra: dict[str, object] = {"id": job.id, "index": None}
        if with_file_column:
            file = job.ref if isinstance(job, JobStatus) and job.counts else None
            extra = {"file": file, **extra}
        if "canonical" in answers:
            extra = {"duplicate_of": None, **extra}
        if isinstance(job, MissingJob):
            summary.unknown_jobs += 1
            _write_error(report, job.error, extra)
            continue
        summary.add_job(job)
        for results in read_results(job.id) if _is_ended_batch(job) else ():
            locate = locate_in(results, (job.ref or job.id) if job_count > 1 else None)
            duplicates = summary.add_results(results, locate)
            if on_results:
                on_results(job.id, results)
            for position, row in enumerate(results):
                own = _with_duplicate(extra, duplicates.get(position)) | {"index": row.index}
                report.write(row, row.line, own)
                yield
        if row_of_job := only_row(job):
            report.write(
                row_of_job, None, _with_duplicate(extra, summary.add_row(row_of_job, job.id))
            )
        elif job.state != "done":
            _write_unfinished(report, job, extra)
        yield


def _with_duplicate(extra: dict[str, object], first_place: str | None) -> dict[str, object]:
    return extra | {"duplicate_of": first_place} if first_place else extra


def _is_ended_batch(status: JobStatus) -> bool:
    return bool(status.counts and status.ended)  # Only a batch has counts.


def _answers_of(status: JobStatus, read_results: ResultsReader) -> Collection[str]:
    """Return the names of the extra answers, such as `hint`, that the job's rows have."""
    if _is_ended_batch(status):
        first_chunk = next(read_results(status.id), None)
        return () if first_chunk is None else first_chunk.include
    return (status.result and status.result.model_extra) or ()


def _write_unfinished(report: Report, status: JobStatus, extra: Mapping[str, object]) -> None:
    """Write an error row for a job that lacks some of its verdicts."""
    message = f"the job is {status.state}"
    if progress := status.progress:
        remaining = progress.total - progress.done
        message += f", with {remaining:,} of {plural(progress.total, 'board')} not judged"
    _write_error(report, ErrorInfo(code=status.state, message=message), extra)


def _write_error(report: Report, error: ErrorInfo, extra: Mapping[str, object]) -> None:
    report.write(ErrorRow(index=0, error=error), None, extra)
