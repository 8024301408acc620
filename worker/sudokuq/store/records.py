"""The stored forms of a job's record and findings. Every later release must read them."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from sudokuq.core.board import SYMBOLS, to_text, translate
from sudokuq.core.solutions import Count
from sudokuq.errors import Unavailable
from sudokuq.models import ErrorInfo, JobStatus
from sudokuq.models.verdict import Findings

FORMAT = 1
CORRUPT = ErrorInfo(code="corrupt_record", message="the record of this job could not be read")

_build_status = JobStatus.__pydantic_validator__.validate_python


def pack_findings(findings: Findings) -> bytes:
    """[size, complete, [[rule, index, value, cells], ...]], then the solutions and solution."""
    size, complete, clashes, counted = findings
    if counted is None:
        return to_json((size, complete, clashes))
    solution = counted.solution and to_text(counted.solution)
    return to_json((size, complete, clashes, counted.solutions, solution))


def read_status(job_id: str, text: bytes | str) -> JobStatus:
    """Read a record. One that is corrupt reads as failed, which is how a worker will end it."""
    try:
        record = from_json(text)
        if record["v"] > FORMAT:
            raise Unavailable(f"job {job_id} was stored by a newer sudokuq: upgrade this one")
        return status_of(job_id, record)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
        return JobStatus(
            id=job_id, state="failed", attempts=0, error=CORRUPT, submitted_at=time_of(0)
        )


def status_of(job_id: str, record: dict[str, Any]) -> JobStatus:
    fields = {
        "id": job_id,
        "state": record["state"],
        "ref": record.get("ref"),
        "attempts": record["attempts"],
        "error": record.get("error"),
        "submitted_at": time_of(record["submitted"]),
    }
    if "finished" in record:
        fields["finished_at"] = time_of(record["finished"])
        fields["expires_at"] = time_of(record["expires"])
    if "findings" in record:
        fields["result"] = _verdict_fields(record["findings"])
    if "total" in record:
        counts = record["counts"]
        fields["progress"] = {"done": record["done"], "total": record["total"]}
        fields["counts"] = counts | {
            "solutions": counts if record["check"] == "solutions" else None
        }
    status: JobStatus = _build_status(fields)
    return status


@lru_cache(maxsize=256)
def time_of(milliseconds: int) -> datetime:
    """Cached because jobs that shared a message share their times."""
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def _verdict_fields(text: str) -> Any:
    size, complete, clashes, *counted = from_json(text)
    count = None
    if counted:
        solutions, solution = counted
        count = Count(solutions, solution and translate(solution, SYMBOLS[:size]))
    return Findings(size, complete, clashes, count).verdict()
