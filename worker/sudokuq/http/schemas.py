"""The bodies that only HTTP has."""

from typing import Any

from pydantic import Field, StrictStr

from sudokuq.models import ErrorInfo, JobStatus, Row
from sudokuq.schema import Reply, Request

MAX_BULK = 10_000


class BulkRequest(Request):
    """Many jobs, each of which gets its own ID."""

    # Each job is validated on its own, so that a malformed one is refused alone.
    jobs: list[Any] = Field(max_length=MAX_BULK)


class LookupRequest(Request):
    """The IDs of jobs."""

    ids: list[StrictStr] = Field(max_length=MAX_BULK, examples=[["daily-2031-01-05"]])


class Refusal(Reply):
    """In place of a status: the job was refused, or not found. It has no `state`."""

    id: str | None = None
    error: ErrorInfo


class JobList(Reply):
    """An answer for each job or ID of the request, in order."""

    jobs: list[JobStatus | Refusal]


class FileReading(Reply):
    """How a file, or one sheet of it, was read."""

    form: str
    sheet: str | None = None
    choices: dict[str, str] = Field(description="What was decided in place of each parameter")


class FileContents(Reply):
    boards: int
    readings: list[FileReading]
    error: ErrorInfo | None = Field(
        default=None, description="Set if the file could not be read past these boards"
    )


class FileJobs(FileContents):
    """The batches that hold a file's boards, in its order."""

    jobs: list[JobStatus]


class FilePreview(FileContents):
    """What a file holds."""

    first: dict[str, Any] = Field(description="Its first board, as a job with rows of numbers")


class DrawnRow(Reply):
    """A row, for people."""

    row: Row
    is_problem: bool
    headline: str = Field(examples=["invalid, 1 conflict"])
    sentences: list[str]
    svg: str | None = Field(description="Null if the board is malformed, or was not kept")


class DrawnPage(Reply):
    """Some rows of a job, in input order."""

    drawings: list[DrawnRow]
    next: int | None = Field(description="The next offset; null past the end of an ended job")


class Health(Reply):
    status: str = "ok"


class Problem(Reply):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["r3c7: 10 is out of range for a 9×9 board"])
    code: str = Field(examples=["malformed"])
    pointer: str | None = Field(
        default=None, description="A JSON Pointer into the body", examples=["/board/2/6"]
    )
    job_ids: list[str] | None = Field(
        default=None, description="Retry under these IDs, and no job is made twice"
    )
