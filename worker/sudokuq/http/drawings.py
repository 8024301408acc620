"""Rows with their drawings and their words."""

from sudokuq.errors import MalformedJob
from sudokuq.http.parsing import parse_json
from sudokuq.http.schemas import DrawnPage, DrawnRow
from sudokuq.judge import validate
from sudokuq.models import Page, Row, VerdictRow, parse_job
from sudokuq.models.job import Case
from sudokuq.presentation.drawing import caption, case_in, draw_row


def draw_body(body: bytes) -> DrawnRow:
    """Only the rules are checked: any work that could take long is for a worker."""
    job = parse_job(parse_json(body))
    if job.boards is not None or job.include or job.check != "rules":
        raise MalformedJob(
            "only one board's rules are checked here. For more, submit the job with "
            'include: ["job"], and get /v1/jobs/{id}/drawings'
        )
    return _drawn(VerdictRow(index=0, ref=job.ref, **dict(validate(job))), job.case)


def draw_page(page: Page) -> DrawnPage:
    return DrawnPage(drawings=[_drawn(row, case_in(row)) for row in page.rows], next=page.next)


def _drawn(row: Row, case: Case | None) -> DrawnRow:
    svg = draw_row(row, case)
    headline, sentences = caption(row, case)
    return DrawnRow(
        row=row, is_problem=row.is_problem, headline=headline, sentences=sentences, svg=svg
    )
