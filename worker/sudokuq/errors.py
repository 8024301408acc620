"""Every error that sudokuq raises on purpose."""

from collections.abc import Sequence
from copy import copy
from typing import Self


class SudokuqError(Exception):
    """The base of all sudokuq errors. `code` is the name that other services see."""

    code = "error"


class MalformedJob(SudokuqError, ValueError):
    """The input is not a job. `pointer` is a JSON Pointer to the field or cell at fault."""

    code = "malformed"

    def __init__(self, message: str, pointer: str = "") -> None:
        super().__init__(message)
        self.pointer = pointer


class BadSettings(SudokuqError, ValueError):
    """A setting has a value that cannot be used."""

    code = "bad_settings"


class JobNotFound(SudokuqError, LookupError):
    """No job has this ID: it was never accepted, or its result has expired."""

    code = "not_found"


class WaitTimeout(SudokuqError, TimeoutError):
    """The job had not ended when the wait ran out. The job itself goes on."""

    code = "timeout"


class JobFailed(SudokuqError):
    """What a Celery caller's `AsyncResult.get()` raises for a job that ended `failed`."""

    code = "failed"


class SubmitError(SudokuqError):
    """An error that can cut a submission short.

    `job_ids` holds an ID for each job of the call, in order. Submitting the same jobs again
    under these IDs makes no second job. `accepted` holds those known to be recorded.
    """

    def __init__(
        self, message: str, job_ids: Sequence[str] = (), accepted: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.job_ids = list(job_ids)
        self.accepted = list(accepted)

    def about(self, job_ids: Sequence[str], accepted: Sequence[str] = ()) -> Self:
        """The same error, as that of a call with these jobs."""
        error = copy(self)
        error.job_ids, error.accepted = list(job_ids), list(accepted)
        return error


class IdConflict(SubmitError):
    """The ID already belongs to a different job."""

    code = "id_conflict"


class QueueFull(SubmitError):
    """The queue or the tenant is at its limit, or Redis has no room.

    `is_tenants_limit` tells the tenant's own limit from the service's. With `never_fits`, waiting
    is of no use: the batch must be split.
    """

    code = "queue_full"
    is_tenants_limit = False
    never_fits = False


class Unavailable(SubmitError):
    """Redis did not answer in time. A job being submitted may or may not have been recorded."""

    code = "unavailable"


class WrongUrl(Unavailable, BadSettings):
    """SUDOKUQ_REDIS_URL leads to a Cluster, and does not say so."""


class NoPermission(Unavailable, BadSettings):
    """Redis's ACL forbids what sudokuq needs. It is no outage, so waiting is of no use."""

    code = "no_permission"
