"""Draws a board and its verdict as SVG, for the web page, for `--output` and for notebooks."""

from html import escape
from typing import Any

from sudokuq.constraints.pen import CELL_SIZE, Pen
from sudokuq.errors import MalformedJob
from sudokuq.judge import validate
from sudokuq.models import Job, JobLike, Row, Verdict, parse_job
from sudokuq.models.job import Case
from sudokuq.presentation.answers import marks
from sudokuq.presentation.drawing.captions import Caption, caption
from sudokuq.presentation.drawing.pencil_marks import before_step
from sudokuq.presentation.drawing.rules import draw_rules
from sudokuq.presentation.drawing.values import draw_values
from sudokuq.presentation.text import plural, printable

__all__ = [
    "Caption",
    "Drawing",
    "at_step",
    "caption",
    "case_of_row",
    "draw",
    "draw_case",
    "draw_row",
]

# Notes are the entries of the legend under the grid.
_NOTE_HEIGHT = 1 / 30  # As a fraction of the drawing's width.
_MAX_NOTE_LINE_LENGTH = 52  # Characters.
_LINE_SPACING = 1.4  # As a multiple of the text's height.


class Drawing(str):
    """The text of an SVG file. A notebook shows it as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


def draw(
    job: JobLike, verdict: Verdict | None = None, *, step: int | None = None, **fields: Any
) -> Drawing:
    """Draw a board with its rules, and mark what `verdict` found.

    If no verdict is given, the board is judged in this process. Keywords set further fields of the
    job: `draw(board, include=["hint"])`. `step` is an index into the verdict's `steps`, and draws
    the board as that step finds it. Raises MalformedJob.
    """
    parsed = parse_job(job, **fields)
    if step is not None and not verdict:
        parsed = parse_job(parsed, include=["steps"])
    if parsed.boards is not None:
        raise MalformedJob("draw takes one board, not a batch", "/boards")
    if verdict and not _could_belong_to(verdict, parsed):
        raise MalformedJob("the verdict is that of another board, or of other rules")
    case, verdict = parsed.case, verdict or validate(parsed)
    return draw_case(
        *((case, verdict) if step is None else at_step(case, verdict, step)), parsed.ref
    )


def at_step(case: Case, verdict: Verdict, index: int) -> tuple[Case, Verdict]:
    """Return the board before one of the verdict's `steps`, and a verdict that starts with it."""
    if (steps := verdict.steps) is None:
        raise MalformedJob('the verdict has no steps: its job needs include: ["steps"]')
    if not 0 <= index < len(steps):
        raise MalformedJob(
            f"there is no step {index}: the verdict has {plural(len(steps), 'step')}"
        )
    fields = {"valid": True, "complete": False, "solved": False, "conflicts": []}
    return before_step(case, steps[:index]), Verdict.model_validate(
        {**fields, "steps": steps[index:]}
    )


def draw_case(case: Case, verdict: Verdict, ref: str | None = None) -> Drawing:
    """Draw a parsed board and its verdict. `ref` names the board in the SVG's title."""
    size, words = case.rules.size, caption(verdict, case)
    pen = Pen(size, case.symbols)
    draw_rules(pen, case.rules)
    draw_values(pen, case, verdict)
    width = size + 2 * pen.margin
    height = width + _write_notes(pen, width)
    left, width, height = (round(CELL_SIZE * each) for each in (-pen.margin, width, height))
    title = f"{ref or f'A {size}×{size} board'}: {words.headline}"
    return Drawing(
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="{left} {left} {width} {height}" fill="none" stroke-linecap="round" '
        'stroke-linejoin="round" text-anchor="middle" font-family="system-ui, sans-serif">'
        f"<title>{escape(printable(title))}</title>"
        f"<desc>{escape(' '.join(words.sentences))}</desc>"
        f'<rect x="{left}" y="{left}" width="100%" height="100%" class="paper-fill" fill="#fff"/>'
        f"{''.join(stroke for layer in pen.layers.values() for stroke in layer)}</svg>"
    )


def draw_row(row: Row, case: Case | None) -> Drawing | None:
    """Draw one row of a batch. Return None if the row has an error or its board is not known."""
    return draw_case(case, row, row.ref) if case and isinstance(row, Verdict) else None


def case_of_row(row: Row) -> Case | None:
    """Return the row's parsed board, which it has only if the job's `include` listed `job`."""
    return parse_job(row.job).case if isinstance(row, Verdict) and row.job else None


def _write_notes(pen: Pen, width: float) -> float:
    """Write the legend under the grid, and return the height that it takes."""
    lines: list[str] = []
    for note in pen.notes:
        if lines and len(lines[-1] + note) <= _MAX_NOTE_LINE_LENGTH:
            lines[-1] += f" · {note}"
        else:
            lines.append(note)
    height = width * _NOTE_HEIGHT
    top = pen.size - 0.5 + pen.margin
    for index, line in enumerate(lines):
        row = top + height * (0.8 + _LINE_SPACING * index)
        pen.write((row, (pen.size - 1) / 2), line, height, "pencil")
    padding = 0.3 * height if lines else 0
    return _LINE_SPACING * height * len(lines) + padding


def _could_belong_to(verdict: Verdict, job: Job) -> bool:
    """Return whether the verdict could belong to this job.

    Any conflicts that it lists must be the board's own, and its cells and solution must fit the
    board.
    """
    size, conflicts = job.case.rules.size, validate(job, check="rules", include=()).conflicts
    if verdict.conflicts and verdict.conflicts != conflicts:
        return False
    steps = [*(verdict.steps or ()), *(verdict.hint.steps if verdict.hint else ())]
    changes = [each for step in steps for each in step.place + step.remove]
    cells = [*marks(verdict), *(verdict.wrong_marks or ()), *(each.cell for each in changes)]
    cells += [cell for step in steps for cell in step.because]
    fits = all(max(cell) < size for cell in cells) and all(each.value <= size for each in changes)
    fits = fits and (not verdict.candidates or len(verdict.candidates) == size)
    return fits and (not verdict.solution or len(verdict.solution) == size)
