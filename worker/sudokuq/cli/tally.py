"""Where verdicts go: to the screen, to JSON, to a report, and into the exit status."""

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
from sudokuq.formats.reports import Report, open_report
from sudokuq.formats.reports.text import json_line
from sudokuq.formats.section import Kept
from sudokuq.models import ErrorRow, Results, Row
from sudokuq.models.job import Case
from sudokuq.presentation import answers, verdicts
from sudokuq.presentation.text import printable

_ALL_LISTED = 20  # With more boards than this, a person is shown only the problems...
PROBLEMS_LISTED = 100  # ...and only this many of those.


def exit_for(counts: Counter[str]) -> Exit:
    if counts["failed"]:
        return Exit.NO_RESULT
    if counts["malformed"]:
        return Exit.MALFORMED
    return Exit.INVALID if counts["problems"] else Exit.OK


class Tally:
    def __init__(
        self,
        inputs: Inputs,
        as_json: bool,
        report: Report | None,
        show_progress: Callable[[int, int | None], None],
        with_ids: bool,
    ) -> None:
        self.total = inputs.count
        self._lone_board = inputs.count == 1
        self._lists_all = inputs.count is not None and inputs.count <= _ALL_LISTED
        self._names_files = len(inputs.files) > 1
        self._kept_names = inputs.kept_names
        self._as_json = as_json
        self._report = report
        self._show_progress = show_progress
        self._with_ids = with_ids
        self._counts = Counter[str]()
        self._answers = answers.Summary()
        self._hides_answers = bool(inputs.include and not self._lists_all and not report)
        self.done = 0
        self._problems = 0
        self._lines: list[str] = []
        self._exit = Exit.OK

    @property
    def exit(self) -> Exit:
        return max(self._exit, exit_for(self._counts))

    def fault(self, message: str, status: Exit) -> None:
        complain(message)
        self._exit = max(self._exit, status)

    def add_bad_file(self, bad: BadFile) -> None:
        self.fault(": ".join(filter(None, [bad.source, bad.error.message])), Exit.MALFORMED)
        self._write(bad.source, None, ErrorRow(index=0, error=bad.error))

    def add_results(
        self, file_batch: FileBatch, results: Results, batch_id: str | None = None
    ) -> None:
        """Rows are built only if someone is going to see them."""
        problems = results.problems()
        self._counts.update(results.tally(), problems=len(problems))
        if results.answers and not self._as_json:
            places, refs = results.places, results.refs or [None] * len(results)
            self._answers.add(
                results.included, lambda at: self._locate(file_batch, places[at], refs[at])
            )
        if self._as_json or self._report:
            for row in results:
                self._write_row(file_batch, file_batch.with_advice(row), batch_id, row.index)
        if not self._as_json:
            listed = problems[: PROBLEMS_LISTED - len(self._lines)]
            for row in results if self._lists_all else results.rows(listed):
                self._lines += self._describe(file_batch, file_batch.with_advice(row))
        self._problems += len(problems)
        self.advance(len(results))

    def add_job(self, file_batch: FileBatch, row: Row, job_id: str | None) -> None:
        """A board that was a job of its own is always shown, for the sake of its ID."""
        row = file_batch.with_advice(row)
        self._counts.update(verdicts.count_row(row))
        self._hides_answers = False
        self._write_row(file_batch, row, job_id, None)
        if not self._as_json:
            asked = row.model_dump(include={*(row.model_extra or ())})
            included = {name: [value] for name, value in asked.items()}
            self._answers.add(included, lambda _: self._locate(file_batch, row.index, row.ref))
            lines = self._describe(file_batch, row)
            if self._lone_board:
                lines = [f"job {job_id}", *lines] if job_id else lines
            else:
                lines = [f"{job_id or '-':32}  {line}" for line in lines]
            say("\n".join(lines))
        self.advance(1)

    def add_refusal(self, file_batch: FileBatch, row: ErrorRow) -> None:
        """A board that will get no verdict, in a run that prints only IDs."""
        explained = file_batch.with_advice(row)
        line = click.unstyle(describe.in_a_line(explained, None))
        self.fault(
            f"{self._locate(file_batch, explained.index, explained.ref)}: {line}", Exit.MALFORMED
        )

    def advance(self, boards: int) -> None:
        self.done += boards
        self._show_progress(self.done, self.total)

    def conclude(self) -> None:
        if self._report and (names := sorted(self._report.left_out)):
            complain(f"--output lacks answers that later jobs had: add --include {','.join(names)}")
        if self._as_json:
            return
        for line in self._lines:
            say(line)
        if self._problems > PROBLEMS_LISTED:
            say(f"... and {self._problems - PROBLEMS_LISTED:,} more: --output lists them all")
        if self._counts and self.done > 1:
            say("\n".join([verdicts.summary(self._counts), *self._answers.lines()]))
            if self._hides_answers:
                say("--output or --json gives the answers for each board")

    def _write_row(
        self, file_batch: FileBatch, row: Row, job_id: str | None, index: int | None
    ) -> None:
        case = partial(file_batch.case_at, row.index)
        line, kept = file_batch.section.lines[row.index], file_batch.section.kept.get(row.index, ())
        self._write(file_batch.source, line, row, job_id, index, case, kept)

    def _write(
        self,
        source: str,
        line: int | None,
        row: Row,
        job_id: str | None = None,
        index: int | None = None,
        case: Callable[[], Case | None] | None = None,
        kept: Kept = (),
    ) -> None:
        extra: dict[str, object] = {"file": source or None}
        if self._with_ids:
            extra |= {"id": job_id, "index": index}
        if self._kept_names:
            extra.update(zip_longest(self._kept_names, kept))
        if self._as_json:
            sys.stdout.write(json_line(row, line, extra) + "\n")
        if self._report:
            self._report.write(row, line, extra, case)

    def _describe(self, file_batch: FileBatch, row: Row) -> list[str]:
        case = file_batch.case_at(row.index)
        if self._lone_board and (case or not file_batch.source):
            return list(describe.in_full(row, case))
        return [f"{self._locate(file_batch, row.index, row.ref)}: {describe.in_a_line(row, case)}"]

    def _locate(self, file_batch: FileBatch, index: int, ref: str | None) -> str:
        where = f"line {file_batch.section.lines[index]}"
        if self._names_files or file_batch.section.sheet:
            where = f"{file_batch.source} {where}".lstrip()
        return printable(f"{where} ({ref})" if ref else where)


@contextmanager
def open_tally(
    inputs: Inputs, as_json: bool, output: Path | None, with_ids: bool = False
) -> Iterator[Tally]:
    if output and output.exists() and any(_is_same(output, file) for file in inputs.files):
        raise MalformedJob(f"--output {output} is also an input, and would be overwritten")
    with ExitStack() as stack:
        # With no board to report on, as after a mistyped name, an earlier report is kept.
        report = (
            stack.enter_context(open_report(output, inputs.include, inputs.count != 1))
            if output and inputs.count != 0
            else None
        )
        show_progress = stack.enter_context(progress_bar(inputs.count != 1))
        tally = Tally(inputs, as_json, report, show_progress, with_ids)
        try:
            yield tally
        finally:
            stack.close()
            tally.conclude()  # What was judged before an error is still worth having.


def _is_same(output: Path, file: str) -> bool:
    try:
        return output.samefile("/dev/stdin" if file == "-" else file)
    except (OSError, ValueError):
        return False
