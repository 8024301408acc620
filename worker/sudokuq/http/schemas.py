"""The request and response bodies that only the gateway uses.

The bodies that it shares with the Python client, such as `Job` and `JobStatus`, are in `models/`.
The docstrings of these classes appear in the OpenAPI document.
"""

from typing import Any

from pydantic import Field, StrictStr

from sudokuq.models import Counts, ErrorInfo, JobStatus, Row
from sudokuq.models.gateway import MAX_BULK
from sudokuq.schema import Reply, Request

# An error repeats the ID that the caller sent, cut to the length of the longest valid ID.
MAX_ECHOED_ID_LENGTH = 128


class BulkRequest(Request):
    """A request to submit many jobs, each of which gets its own ID."""

    # Each job is validated on its own, so that a malformed one is refused alone.
    jobs: list[Any] = Field(max_length=MAX_BULK)


class LookupRequest(Request):
    """A request that names jobs by their IDs."""

    ids: list[StrictStr] = Field(max_length=MAX_BULK, examples=[["daily-2031-01-05"]])


class FileReading(Reply):
    """How a file, or one sheet of it, was read."""

    form: str
    sheet: str | None = None
    choices: dict[str, str] = Field(
        description="What the reader chose for each parameter that the request left out"
    )


class FileContents(Reply):
    """How many boards a file holds, and how it was read."""

    boards: int
    readings: list[FileReading]
    error: ErrorInfo | None = Field(
        default=None, description="Set if the file could not be read past these boards"
    )


class FileJobs(FileContents):
    """The batches that were submitted for a file's boards, in the file's order."""

    jobs: list[JobStatus]


class FilePreview(FileContents):
    """What a file holds, without any of it being submitted."""

    first: dict[str, Any] = Field(description="The first board, as a job with rows of numbers")


class DrawnRow(Reply):
    """One board's result, with a drawing and a description for people to read."""

    row: Row
    is_problem: bool
    headline: str = Field(examples=["invalid, 1 conflict"])
    sentences: list[str]
    svg: str | None = Field(description="Null if the board is malformed, or was not kept")


class DrawnPage(Reply):
    """One page of a job's results with their drawings, in input order."""

    drawings: list[DrawnRow]
    next: int | None = Field(
        description="The next page's offset. Null once the job has ended and no rows are left"
    )


class JobSummary(Reply):
    """The summary of jobs that have ended, such as the batches of one file."""

    headline: str = Field(examples=["2 problems in 30 boards (checked: rules and duplicates)"])
    lines: list[str] = Field(description="The details, as the command prints them")
    checks: list[str] = Field(
        description="Those that ran, of rules, solutions, mistakes, duplicates and difficulty"
    )
    problems: int = Field(description="The boards with a problem, duplicates included")
    unjudged: int = Field(description="The boards that a cancelled or failed job left out")
    complete: bool = Field(description="Every board was judged, and no part of a file is missing")
    counts: Counts
    duplicates: int = Field(description="The boards whose puzzle came earlier")
    with_mistakes: int
    difficulty: dict[str, int] = Field(description="The boards of each level")
    table: list[list[str]] | None = Field(
        description="For a file sent with `by`: a header, and a row for each of the first groups"
    )


class Limits(Reply):
    """What a caller should know before it sends a large body."""

    max_body: int = Field(description="The largest request body, in bytes")


class Health(Reply):
    """The reply to a health check that passed."""

    status: str = "ok"
