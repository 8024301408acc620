"""Build the replies of the `/drawings` routes: results with an SVG drawing and a description."""

from sudokuq.errors import MalformedJob
from sudokuq.http.parsing import parse_json
from sudokuq.http.schemas import DrawnPage, DrawnRow
from sudokuq.judge import validate
from sudokuq.models import Page, Row, VerdictRow, parse_job
from sudokuq.models.job import Case
from sudokuq.presentation.drawing import at_step, caption, case_of_row, draw_case, draw_row


def draw_body(body: bytes) -> str:
    """Check the rules of the one board in a request's body, and return a DrawnRow as JSON.

    This runs in the gateway, so a job that asks for anything slower is refused: it needs a worker.
    """
    job = parse_job(parse_json(body))
    if job.boards is not None or job.include or job.check != "rules":
        raise MalformedJob(
            "only one board's rules are checked here. For more, submit the job with "
            'include: ["job"], and get /v1/jobs/{id}/drawings'
        )
    row = VerdictRow(index=0, ref=job.ref, **dict(validate(job)))
    return _with_drawing(row, job.case).model_dump_json()


def draw_page(page: Page, step: int | None = None) -> DrawnPage:
    """Return a page of a job's results with a drawing and a description added to each row.

    With `step`, both show the step at that index of the row's `steps`.
    """
    drawings = [
        _with_drawing(row, case_of_row(row)) if step is None else _step_of(row, step)
        for row in page.rows
    ]
    return DrawnPage(drawings=drawings, next=page.next)


def _step_of(row: Row, index: int) -> DrawnRow:
    case = case_of_row(row)
    if not case or not isinstance(row, VerdictRow) or index >= len(row.steps or ()):
        return _with_drawing(row, case)
    steps = row.steps or []
    return DrawnRow(
        row=row,
        is_problem=False,  # A step is sound, whatever the player's pencil marks are.
        headline=f"step {index + 1} of {len(steps)}",
        sentences=[steps[index].with_symbols(case.symbols)],
        svg=draw_case(*at_step(case, row, index), row.ref),
    )


def _with_drawing(row: Row, case: Case | None) -> DrawnRow:
    """Return a row with its description, and with a drawing if its board (`case`) is known."""
    svg = draw_row(row, case)
    headline, sentences = caption(row, case)
    return DrawnRow(
        row=row, is_problem=row.is_problem, headline=headline, sentences=sentences, svg=svg
    )
