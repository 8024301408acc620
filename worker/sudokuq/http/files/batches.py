"""Turn an uploaded file into batches to submit, or into a preview of its first board.

`submissions_in` and `preview_of` run in a helper process, so their arguments and results are
pickled.
"""

import pickle
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sudokuq.errors import MalformedJob
from sudokuq.formats import DEFAULT_SECTION_BOARDS, Reading, Section
from sudokuq.formats.advice import add_advice
from sudokuq.formats.file_batch import FileBatch
from sudokuq.formats.flags import parse_flags
from sudokuq.formats.groups import groups_of
from sudokuq.formats.input_file import InputFile
from sudokuq.http.errors import PayloadTooLarge
from sudokuq.http.files.query import FileQuery
from sudokuq.http.idempotency import id_for_key
from sudokuq.http.schemas import FileContents, FilePreview, FileReading
from sudokuq.judge.parsing import ref_of
from sudokuq.models import ErrorInfo, parse_job
from sudokuq.models.gateway import MAX_BULK
from sudokuq.models.job import MAX_BATCH, MAX_JOB_BYTES, MAX_REF_LENGTH
from sudokuq.store.chunks import as_json
from sudokuq.store.groups import Groups
from sudokuq.store.submissions import Submission, make_submission
from sudokuq.store.webhooks import check_notify

# The limits of one upload. The bytes are those of its boards as JSON, not those of the file.
MAX_BOARDS = 1_000_000
MAX_BYTES = 128 * 2**20
# Half of the limit on a job, which leaves room for the line numbers and errors that are added.
_MAX_JOINED_BYTES = MAX_JOB_BYTES // 2
_DIGITS_AND_DOTS = re.compile(r"[0-9.]*")


class Uploader(NamedTuple):
    """What the child process needs to know about the caller in order to make its batches."""

    idempotency_key: str  # The batches' IDs are made from it.
    queue_limit: int  # In boards. A larger batch could never be accepted.
    has_webhook: bool


def submissions_in(
    path: Path, query: FileQuery, uploader: Uploader
) -> tuple[FileContents, list[Submission]]:
    """Return a summary of the file, and its batches in the form in which they are stored."""
    upload = _Upload(path, query)
    # Each batch's ref says how many batches there are, so the whole file is read first. Until then
    # the sections are kept pickled, since as objects they would take far more memory.
    pickled: list[bytes] = []
    for section in _join_sections(upload.sections(), min(uploader.queue_limit, MAX_BATCH)):
        if len(pickled) == MAX_BULK:
            raise PayloadTooLarge(
                f"the file's fields change over {MAX_BULK:,} times: sort it, or split it"
            )
        pickled.append(pickle.dumps(section))

    submissions = []
    for number, section in enumerate(map(pickle.loads, pickled), 1):
        file_batch = _with_advice(upload.file.batch_of(section))
        job = file_batch.to_store()
        part = f" (part {number} of {len(pickled)})" if len(pickled) > 1 else ""
        ref = (job.ref or job.id or file_batch.source)[: MAX_REF_LENGTH - len(part)] + part
        job = check_notify(parse_job(job, ref=ref or None), uploader.has_webhook)
        submission = make_submission(job, id_for_key(uploader.idempotency_key, number))
        if by := upload.options.by:
            groups = Groups(by, groups_of(file_batch, upload.options))
            submission = submission.with_field("groups", groups.packed())
        submissions.append(submission)
    return upload.contents(), submissions


def preview_of(path: Path, query: FileQuery) -> FilePreview:
    """Return a summary of the file, and its first board as a job.

    Raises MalformedJob if that board is malformed.
    """
    upload = _Upload(path, query)
    sections = upload.sections()
    first_section, _ = next(sections)
    first = _with_advice(upload.file.batch_of(first_section.slice(0, 1)))
    for _ in sections:  # The rest is read only to count its boards.
        pass
    if error := first.section.errors.get(0):
        raise MalformedJob(f"line {first.section.lines[0]}: {error.message}")
    job_json = first.job.as_single_job(first.job.items()[0])
    if ref := ref_of(first.section.items[0]):
        job_json["ref"] = ref
    return FilePreview(**dict(upload.contents()), first=job_json)


class _Upload:
    """Reads an uploaded file within the limits of an upload, and keeps a summary for the reply."""

    def __init__(self, path: Path, query: FileQuery) -> None:
        flags = parse_flags(dict(query))
        self.file, self.options = InputFile(str(path), query.name, flags), flags.read_options
        self._readings: list[FileReading] = []
        self._boards = self._bytes = 0
        self._error: ErrorInfo | None = None

    def sections(self) -> Iterator[tuple[Section, int]]:
        """Yield each section of the file, with its size in bytes as JSON.

        Raises MalformedJob if reading fails before any board. If it fails later, the error is
        yielded as one last row, so that someone who reads only the results learns of it too.
        """
        try:
            for section in self.file.sections(DEFAULT_SECTION_BOARDS, self._record_reading):
                size = len(as_json([section.items, section.fields]))
                self._count(len(section.items), size)
                yield (section if section.is_batch else _id_as_ref(section)), size
        except MalformedJob as error:
            if not self._boards:
                raise
            self._error = ErrorInfo.of(error)
            yield _error_row_after(section, f"the rest of the file could not be read: {error}"), 0

    def contents(self) -> FileContents:
        """Return the summary of what `sections` has read so far."""
        return FileContents(boards=self._boards, readings=self._readings, error=self._error)

    def _record_reading(self, reading: Reading) -> None:
        """Keep the decisions on how the file is read, with `--ref-column` spelt `ref_column`."""
        choices = {
            flag.lstrip("-").replace("-", "_"): choice for flag, choice in reading.choices.items()
        }
        self._readings.append(FileReading(form=reading.form, sheet=reading.sheet, choices=choices))

    def _count(self, boards: int, size: int) -> None:
        """Add to the totals, and raise PayloadTooLarge if they pass the limits of an upload."""
        self._boards += boards
        self._bytes += size
        if self._boards > MAX_BOARDS or self._bytes > MAX_BYTES:
            raise PayloadTooLarge(
                f"the file holds over {MAX_BOARDS:,} boards, or over {MAX_BYTES >> 20} MiB "
                "of them: split it, or use sudokuq submit"
            )


def _error_row_after(last: Section, message: str) -> Section:
    """Return a section of one malformed row, with the fields that let it join the `last` one."""
    fields = {} if last.is_batch else _id_as_ref(last).fields
    errors = {0: ErrorInfo.of(MalformedJob(message))}
    return Section([None], [last.lines[-1] + 1], errors, fields=fields, sheet=last.sheet)


def _id_as_ref(section: Section) -> Section:
    """Return the section with its job's `id`, if it has one, used as the `ref` of its board.

    The board is about to share a batch with others, so the ID can only name its row.
    """
    if not (job_id := section.fields.get("id")):
        return section
    (item,) = section.items
    item = item if isinstance(item, dict) else {"board": item}
    fields = {name: value for name, value in section.fields.items() if name != "id"}
    return replace(section, items=[item | {"ref": item.get("ref") or job_id}], fields=fields)


def _join_sections(sections: Iterator[tuple[Section, int]], max_boards: int) -> Iterator[Section]:
    """Regroup sections into as few as possible, so that most files become one job.

    None has more than `max_boards` boards, except a JSON batch, which is never split or joined.
    """
    joined, joined_size = Section([], []), 0
    for whole, size in sections:
        step = len(whole.items) if whole.is_batch else max_boards
        for start in range(0, len(whole.items), step):
            section = whole.slice(start, start + step)
            boards_fit = len(joined.items) + len(section.items) <= max_boards
            bytes_fit = joined_size + size <= _MAX_JOINED_BYTES
            if boards_fit and bytes_fit and joined.can_join(section):
                joined.extend(section)
                joined_size += size
            else:
                if joined.items:
                    yield joined
                joined, joined_size = section, size
    yield joined


def _with_advice(file_batch: FileBatch) -> FileBatch:
    """Find the batch's malformed boards, and add to each error the flag that would fix it.

    A worker would find the same errors, but it knows nothing about flags.
    """
    job, section = file_batch.job, file_batch.section
    items, refs = job.items(), dict(section.refs)
    errors = {
        position: add_advice(error, items[position], job.symbols)
        for position, error in section.errors.items()
    }
    for position, item in enumerate(items):
        # Plain boards are left to the workers' faster parser. A lone board is always parsed here,
        # because it may be a preview, which no worker sees.
        if position in errors or (len(items) > 1 and _is_plain(item)):
            continue
        try:
            job.case_of(item)
        except MalformedJob as error:
            errors[position] = add_advice(ErrorInfo.of(error), item, job.symbols)
            if ref := ref_of(item):
                refs[position] = ref
    return replace(file_batch, section=replace(section, errors=errors, refs=refs))


def _is_plain(item: Any) -> bool:
    """Return whether the item's board and puzzle are strings of only digits and dots."""
    boards = (item.get("board"), item.get("puzzle", "")) if type(item) is dict else (item,)
    return all(type(board) is str and _DIGITS_AND_DOTS.fullmatch(board) for board in boards)
