"""Write what is stored of a job to a report. Each row gets its job's `id` and its `index`."""

from sudokuq.client.paging import only_row
from sudokuq.formats.reports.base import Report
from sudokuq.models import ErrorInfo, ErrorRow, JobStatus, Results
from sudokuq.models.answers import INCLUDES
from sudokuq.presentation.text import plural


def answers_in(found: JobStatus | Results) -> set[str]:
    """Return the answers that a single job has, or that the rows of a batch have."""
    if isinstance(found, Results):
        return set(found.include)
    return set((found.result and found.result.model_extra) or ()).intersection(INCLUDES)


def write_results(report: Report, status: JobStatus, results: Results, **extra: object) -> None:
    for row in results:
        report.write(row, row.line, {**extra, "id": status.id, "index": row.index})


def write_status(report: Report, status: JobStatus, **extra: object) -> None:
    """A single job's row. A job with no verdict, or not all of them, gets a row that says so."""
    if row := only_row(status):
        report.write(row, None, {**extra, "id": status.id, "index": None})
    elif status.state != "done":
        message = f"the job is {status.state}"
        if progress := status.progress:
            rest = progress.total - progress.done
            message += f", with {rest:,} of {plural(progress.total, 'board')} not judged"
        write_error(report, status.id, ErrorInfo(code=status.state, message=message), **extra)


def write_error(report: Report, job_id: str, error: ErrorInfo, **extra: object) -> None:
    report.write(ErrorRow(index=0, error=error), None, {**extra, "id": job_id, "index": None})
