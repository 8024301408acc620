"""From a file to the batches that hold its boards. This runs in a process of its own."""

import pickle
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sudokuq.errors import MalformedJob
from sudokuq.formats import Reading, Section, read_blocks
from sudokuq.formats.advice import advised
from sudokuq.formats.file_batch import FileBatch
from sudokuq.formats.flags import apply_flags
from sudokuq.http.errors import TooLarge
from sudokuq.http.files.query import FileQuery
from sudokuq.http.idempotency import id_for_key
from sudokuq.http.schemas import MAX_BULK, FileContents, FilePreview, FileReading
from sudokuq.judge.parsing import ref_of
from sudokuq.models import ErrorInfo, parse_job
from sudokuq.models.job import MAX_BATCH, MAX_JOB_BYTES, MAX_REF
from sudokuq.store.chunks import as_json
from sudokuq.store.submissions import Submission, make_submission
from sudokuq.store.webhooks import check_notify

MAX_BOARDS = 1_000_000
MAX_BYTES = 128 * 2**20
_PLAIN = re.compile(r"[0-9.]*")


class Admission(NamedTuple):
    """What the batches must suit. Their IDs are made from `key`."""

    key: str
    most_boards: int
    has_webhook: bool


def submissions_in(
    path: Path, flags: FileQuery, admission: Admission
) -> tuple[FileContents, list[Submission]]:
    file, packed = _File(path, flags), list[bytes]()
    # Each batch's ref says how many there are. As objects, they would take far more memory.
    for section in _joined(file.sections(), min(admission.most_boards, MAX_BATCH)):
        if len(packed) == MAX_BULK:
            raise TooLarge(
                f"the file's fields change over {MAX_BULK:,} times: sort it, or split it"
            )
        packed.append(pickle.dumps(section))
    submissions = []
    for number, section in enumerate(map(pickle.loads, packed), 1):
        batch = _with_advice(FileBatch.of(flags.name, section)).to_store()
        name = f"{flags.name}[{section.sheet}]" if section.sheet else flags.name
        part = f" (part {number} of {len(packed)})" if len(packed) > 1 else ""
        ref = (batch.ref or batch.id or name)[: MAX_REF - len(part)] + part
        batch = check_notify(parse_job(batch, ref=ref or None), admission.has_webhook)
        submissions.append(make_submission(batch, id_for_key(admission.key, number)))
    return file.contents(), submissions


def preview_of(path: Path, flags: FileQuery) -> FilePreview:
    file = _File(path, flags)
    sections = file.sections()
    file_batch = _with_advice(FileBatch.of(flags.name, next(sections)[0].slice(0, 1)))
    for _ in sections:
        pass
    (item,), batch = file_batch.section.items, file_batch.job
    if error := file_batch.section.errors.get(0):
        raise MalformedJob(f"line {file_batch.section.lines[0]}: {error.message}")
    job = batch.alone(batch.items()[0]) | ({"ref": ref} if (ref := ref_of(item)) else {})
    return FilePreview(**dict(file.contents()), first=job)


class _File:
    def __init__(self, path: Path, flags: FileQuery) -> None:
        self._path, self._options, self._fields = path, flags.for_reading(), flags.for_jobs()
        self._readings: list[FileReading] = []
        self._boards = self._bytes = 0
        self._fault: ErrorInfo | None = None

    def sections(self) -> Iterator[tuple[Section, int]]:
        """Each with its size as JSON. Raises MalformedJob if the file fails before any board.

        If it fails later, a last row says so, for whoever reads only the results.
        """
        try:
            for section in read_blocks(str(self._path), self._options, explain=self._note):
                apply_flags(section, self._fields)
                size = len(as_json([section.items, section.fields]))
                self._count(len(section.items), size)
                yield (section if section.is_batch else _id_as_ref(section)), size
        except MalformedJob as error:
            if not self._boards:
                raise
            self._fault = ErrorInfo.of(error)
            yield _row_after(section, f"the rest of the file could not be read: {error}"), 0

    def contents(self) -> FileContents:
        return FileContents(boards=self._boards, readings=self._readings, error=self._fault)

    def _note(self, reading: Reading) -> None:
        choices = {flag.lstrip("-").replace("-", "_"): it for flag, it in reading.choices.items()}
        self._readings.append(FileReading(form=reading.form, sheet=reading.sheet, choices=choices))

    def _count(self, boards: int, size: int) -> None:
        self._boards, self._bytes = self._boards + boards, self._bytes + size
        if self._boards > MAX_BOARDS or self._bytes > MAX_BYTES:
            raise TooLarge(
                f"the file holds over {MAX_BOARDS:,} boards, or over {MAX_BYTES >> 20} MiB "
                "of them: split it, or use sudokuq submit"
            )


def _row_after(last: Section, message: str) -> Section:
    fields = {} if last.is_batch else _id_as_ref(last).fields
    errors = {0: ErrorInfo.of(MalformedJob(message))}
    return Section([None], [last.lines[-1] + 1], errors, fields=fields, sheet=last.sheet)


def _id_as_ref(section: Section) -> Section:
    """Its boards share a batch with others, so a job's own ID can only name its row."""
    if not (job_id := section.fields.get("id")):
        return section
    (item,) = section.items
    item = item if isinstance(item, dict) else {"board": item}
    fields = {name: value for name, value in section.fields.items() if name != "id"}
    return replace(section, items=[item | {"ref": item.get("ref") or job_id}], fields=fields)


def _joined(sections: Iterator[tuple[Section, int]], most_boards: int) -> Iterator[Section]:
    """As few as can be, so that most files are one job."""
    joined, weight = Section([], []), 0
    for whole, size in sections:
        step = len(whole.items) if whole.is_batch else most_boards
        for start in range(0, len(whole.items), step):
            section = whole.slice(start, start + step)
            fits = len(joined.items) + len(section.items) <= most_boards
            if fits and weight + size <= MAX_JOB_BYTES // 2 and joined.goes_on_in(section):
                joined.extend(section)
                weight += size
            else:
                if joined.items:
                    yield joined
                joined, weight = section, size
    yield joined


def _with_advice(file_batch: FileBatch) -> FileBatch:
    """A worker knows no flags, so the errors that one would mend are found here."""
    items, symbols = file_batch.job.items(), file_batch.job.symbols
    errors = {
        at: advised(error, items[at], symbols) for at, error in file_batch.section.errors.items()
    }
    refs = {**file_batch.section.refs}
    for at, item in enumerate(items):
        # Plain boards are left to the workers' faster parser. A preview's one board has no worker.
        if at in errors or (len(items) > 1 and _is_plain(item)):
            continue
        try:
            file_batch.job.case_of(item)
        except MalformedJob as error:
            errors[at] = advised(ErrorInfo.of(error), item, symbols)
            refs |= {at: ref} if (ref := ref_of(item)) else {}
    return replace(file_batch, section=replace(file_batch.section, errors=errors, refs=refs))


def _is_plain(item: Any) -> bool:
    spellings = (item.get("board"), item.get("puzzle", "")) if type(item) is dict else (item,)
    return all(type(each) is str and _PLAIN.fullmatch(each) for each in spellings)
