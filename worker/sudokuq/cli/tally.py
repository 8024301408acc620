"""Collect the verdicts of a run of `check` or `submit`.

Each verdict is printed as text or JSON, written to the --output report, and counted for the summary
and the exit status.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path

import click

from sudokuq.cli import describe
from sudokuq.cli.exits import Exit
from sudokuq.cli.inputs import BadFile, Inputs
from sudokuq.cli.terminal import complain, progress_bar, say
from sudokuq.errors import MalformedJob
from sudokuq.formats.file_batch import FileBatch
from sudokuq.formats.groups import groups_of
from sudokuq.formats.reports import Report, open_report
from sudokuq.formats.reports.text import json_line
from sudokuq.formats.section import Kept
from sudokuq.models import ErrorRow, Results, Row
from sudokuq.models.job import Case
from sudokuq.presentation.grades import Grades
from sudokuq.presentation.summary import Summary, own_line, place_of

# An input of up to this many boards has all of them printed. A larger one has only its problems
# printed: the boards that would give an exit status other than 0.
_MAX_BOARDS_TO_LIST_ALL = 20
MAX_PROBLEMS_LISTED = 100


def exit_for(counts: Counter[str]) -> Exit:
    """Return the exit status for these counts of failed, malformed and problem boards."""
    if counts["failed"]:
        return Exit.NO_RESULT
    if counts["malformed"]:
        return Exit.MALFORMED
    return Exit.INVALID if counts["problems"] else Exit.OK


class Tally:
    """Receives every verdict and error of a run, in input order. `open_tally` makes one.

    `done` and `total` are the numbers of boards on the progress bar. With `with_ids`, JSON and
    reports also get each board's job ID and its index in its batch.
    """

    def __init__(
        self,
        inputs: Inputs,
        as_json: bool,
        report: Report | None,
        show_progress: Callable[[int, int | None], None],
        with_ids: bool,
    ) -> None:
        self.total = inputs.count
        self._is_single_board = inputs.count == 1
        self._lists_all = inputs.count is not None and inputs.count <= _MAX_BOARDS_TO_LIST_ALL
        self._shows_file_names = len(inputs.files) > 1
        self._kept_names = inputs.kept_names
        self._as_json = as_json
        self._report = report
        self._show_progress = show_progress
        self._with_ids = with_ids
        self._summary = report.summary if report else Summary()
        self._finds_duplicates = "canonical" in inputs.include
        options = inputs.read_options
        self._grades = Grades(options.by) if options.by else None
        self._find_groups = partial(groups_of, options=options)
        self._groups: tuple[FileBatch | None, list[str]] = None, []  # Those of the latest batch.
        if report:
            report.grades = self._grades
        # Whether some answers of --include will be shown nowhere, which the summary points out.
        self._hides_answers = bool(inputs.include and not (self._lists_all or report or options.by))
        self.done = 0
        self._problems = 0
        self._lines: list[str] = []  # Printed at the end, by `print_summary`.
        self._exit = Exit.OK

    @property
    def exit(self) -> Exit:
        """The exit status for everything that has been added so far."""
        return max(self._exit, exit_for(self._summary.counts))

    def add_error(self, message: str, status: Exit) -> None:
        """Print an error, and make the exit status at least `status`."""
        complain(message)
        self._exit = max(self._exit, status)

    def add_bad_file(self, bad: BadFile) -> None:
        self._summary.unreadable_files += 1
        self.add_error(": ".join(filter(None, [bad.source, bad.error.message])), Exit.MALFORMED)
        self._write(bad.source, None, ErrorRow(index=0, error=bad.error))

    def add_results(
        self, file_batch: FileBatch, results: Results, batch_id: str | None = None
    ) -> None:
        """Add the results for some or all of a batch's boards.

        Results are held as columns, and an object for each row is slow to make. So one is made only
        for a row that will be printed or written.
        """
        problems = results.problems()
        places, refs = results.batch_indexes, results.refs
        duplicates = self._summary.add_results(
            results, lambda at: self._locate(file_batch, places[at], refs[at] if refs else None)
        )
        if self._grades:
            groups = self._groups_in(file_batch)
            self._grades.add_results(results, [groups[index] for index in results.batch_indexes])
        if self._as_json or self._report:
            for position, row in enumerate(map(file_batch.with_advice, results)):
                self._write_row(file_batch, row, batch_id, row.index, duplicates.get(position))
        if not self._as_json:
            listed = problems[: MAX_PROBLEMS_LISTED - len(self._lines)]
            for row in results if self._lists_all else results.rows(listed):
                self._lines += self._describe(file_batch, file_batch.with_advice(row))
        self._problems += len(problems)
        self.advance(len(results))

    def add_job(self, file_batch: FileBatch, row: Row, job_id: str | None) -> None:
        """Add the row of a board that was its own job. It is always printed, to show its ID."""
        row = file_batch.with_advice(row)
        duplicate_of = self._summary.add_row(row, self._locate(file_batch, row.index, row.ref))
        if self._grades:
            group = self._groups_in(file_batch)[row.index]
            self._grades.add_row(row, group, is_scored="score" in file_batch.job.include)
        self._hides_answers = False
        self._write_row(file_batch, row, job_id, None, duplicate_of)
        if not self._as_json:
            lines = self._describe(file_batch, row)
            if self._is_single_board:
                lines = [f"job {job_id}", *lines] if job_id else lines
            else:
                # A generated ID has 32 characters.
                lines = [f"{job_id or '-':32}  {line}" for line in lines]
            say("\n".join(lines))
        self.advance(1)

    def add_refusal(self, file_batch: FileBatch, row: ErrorRow) -> None:
        """Print the error of a board that will get no verdict, in a run that prints only IDs."""
        explained = file_batch.with_advice(row)
        line = click.unstyle(describe.in_a_line(explained, None))
        self.add_error(
            f"{self._locate(file_batch, explained.index, explained.ref)}: {line}", Exit.MALFORMED
        )

    def advance(self, boards: int) -> None:
        """Move the progress bar on by this many boards."""
        self.done += boards
        self._show_progress(self.done, self.total)

    def print_summary(self) -> None:
        """Print the lines that were held back while the progress bar showed, and the summary."""
        if self._report and (names := sorted(self._report.left_out)):
            complain(f"--output lacks answers that later jobs had: add --include {','.join(names)}")
        if self._as_json:
            for grade in self._grades.grades() if self._grades else ():
                say(json.dumps(grade.model_dump()))
            return
        for line in self._lines:
            say(line)
        if self._problems > MAX_PROBLEMS_LISTED:
            say(f"... and {self._problems - MAX_PROBLEMS_LISTED:,} more: --output lists them all")
        if self._summary.counts and self.done > 1:
            say("\n".join([self._summary.headline(), *self._summary.lines()]))
            if self._hides_answers:
                say("--output or --json gives the answers for each board")
        if self._grades and self.done:
            say("\n".join(self._grades.lines()))

    def _groups_in(self, file_batch: FileBatch) -> list[str]:
        if self._groups[0] is not file_batch:
            self._groups = file_batch, self._find_groups(file_batch)
        return self._groups[1]

    def _write_row(
        self,
        file_batch: FileBatch,
        row: Row,
        job_id: str | None,
        index: int | None,
        duplicate_of: str | None,
    ) -> None:
        """Write a board's row as `_write` does, with its line and its --keep columns."""
        case = partial(file_batch.case_at, row.index)
        line = file_batch.section.lines[row.index]
        kept = file_batch.section.kept.get(row.index, ())
        self._write(file_batch.source, line, row, job_id, index, case, kept, duplicate_of)

    def _write(
        self,
        source: str,
        line: int | None,
        row: Row,
        job_id: str | None = None,
        index: int | None = None,
        case: Callable[[], Case | None] | None = None,
        kept: Kept = (),
        duplicate_of: str | None = None,
    ) -> None:
        """Print a row as JSON if --json was given, and add it to the report if there is one."""
        extra: dict[str, object] = {"file": source or None}
        if self._with_ids:
            extra |= {"id": job_id, "index": index}
        if self._finds_duplicates:
            extra["duplicate_of"] = duplicate_of
        if self._kept_names:
            extra.update(zip_longest(self._kept_names, kept[: len(self._kept_names)]))
        if self._as_json and not self._grades:  # With --by, the objects are those of the groups.
            sys.stdout.write(json_line(row, line, extra) + "\n")
        if self._report:
            self._report.write(row, line, extra, case)

    def _describe(self, file_batch: FileBatch, row: Row) -> list[str]:
        """Return the text for a row: a drawing if it is the only board, and otherwise one line."""
        case = file_batch.case_at(row.index)
        if self._is_single_board and (case or not file_batch.source):
            return list(describe.in_full(row, case))
        return [f"{self._locate(file_batch, row.index, row.ref)}: {describe.in_a_line(row, case)}"]

    def _locate(self, file_batch: FileBatch, index: int, ref: str | None) -> str:
        """Return where a board is in the input, such as `book.txt line 7 (its ref)`."""
        has_many_sources = self._shows_file_names or file_batch.section.sheet
        source = file_batch.source if has_many_sources else None
        line = own_line(file_batch.section.lines, index)
        return place_of(line, file_batch.section.start + index, ref, source)


@contextmanager
def open_tally(
    inputs: Inputs, as_json: bool, output: Path | None, with_ids: bool = False
) -> Iterator[Tally]:
    """Yield a Tally with its report and progress bar, and print its summary at the end."""
    if output and output.exists() and any(_is_same_file(output, file) for file in inputs.files):
        raise MalformedJob(f"--output {output} is also an input, and would be overwritten")
    has_many = inputs.count != 1
    with ExitStack() as stack:
        # If there is no board, as after a mistyped file name, an existing report is left alone.
        report = None
        if output and inputs.count != 0:
            report = stack.enter_context(open_report(output, inputs.include, has_many))
        show_progress = stack.enter_context(progress_bar(has_many))
        tally = Tally(inputs, as_json, report, show_progress, with_ids)
        try:
            yield tally
        finally:
            stack.close()  # The progress bar must be gone before the summary is printed.
            tally.print_summary()  # What was judged before an error is still worth having.


def _is_same_file(output: Path, file: str) -> bool:
    """Return whether the --output path is the same file as a FILE argument."""
    try:
        return output.samefile("/dev/stdin" if file == "-" else file)
    except (OSError, ValueError):
        return False
