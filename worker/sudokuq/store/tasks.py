"""What a worker does to the store. lua/lib/keys.lua says what a parcel is."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from sudokuq.models import ErrorInfo
from sudokuq.models.status import State, WorkerStatus
from sudokuq.models.verdict import Findings
from sudokuq.store import jobs
from sudokuq.store.records import pack_findings
from sudokuq.store.result_chunks import ResultChunk
from sudokuq.store.steps import Link, Op, milliseconds
from sudokuq.store.submissions import Submission


class Ticket(NamedTuple):
    """What a message says: a parcel, and the place that proves the message is its latest."""

    parcel: str
    place: int


class Parcel(BaseModel, frozen=True):
    kind: Literal["jobs", "chunk", "reply"]
    failures: int
    reason: str = ""
    # A chunk: rows `start` to `stop` of `batch`, from the stored chunk that begins at `chunk`.
    batch: str = ""
    chunk: int = 0
    start: int = 0
    stop: int = 0
    # A reply: the ended `record` of `job`, and the message of the `caller` who is owed it.
    job: str = ""
    record: str = ""
    caller: str = ""


def claim(link: Link, ticket: Ticket) -> Op[tuple[Parcel, list[bytes]] | None]:
    """Lease a parcel and fetch its work, as lua/claim.lua lays it out. None if it is stale."""
    found = yield from _run(link, "claim", ticket._asdict())
    return found and (Parcel.model_validate_json(found[0]), found[1])


def finish_jobs(
    link: Link, ticket: Ticket, outcomes: Mapping[str, Findings | ErrorInfo]
) -> Op[list[Ticket] | None]:
    endings = [
        {"id": job_id, "error": outcome.model_dump(exclude_none=True)}
        if isinstance(outcome, ErrorInfo)
        else {"id": job_id, "findings": pack_findings(outcome)}
        for job_id, outcome in outcomes.items()
    ]
    return _run_taking_parcels(link, "finish", {**ticket._asdict(), "endings": endings})


def finish_chunk(link: Link, ticket: Ticket, part: ResultChunk) -> Op[list[Ticket] | None]:
    args = {**ticket._asdict(), "rows": len(part.table), "counts": part.table.counts()}
    return _run_taking_parcels(link, "finish", args, part.pack())


def finish_reply(link: Link, ticket: Ticket) -> Op[list[Ticket] | None]:
    return _run_taking_parcels(link, "finish", ticket._asdict())


def abandon(link: Link, ticket: Ticket, reason: str | None) -> Op[None]:
    """Give a parcel back. With no `reason`, Redis was at fault and no attempt is used up."""
    yield from _run(link, "abandon", {**ticket._asdict(), **({"reason": reason} if reason else {})})


def adopt(
    link: Link,
    submission: Submission,
    caller: str,
    ending: tuple[State, ErrorInfo | None] | None = None,
) -> Op[list[Ticket] | None]:
    """Record a Celery caller's job, as already ended if `ending` is given. None: ID conflict."""
    limit = link.settings.queue_limit
    refusals = {name: ErrorInfo.of(error) for name, error in jobs.refusals(limit).items()}
    args = {"entry": submission.fields, "caller": caller, "limit": limit, "refusals": refusals}
    if ending:
        state, error = ending
        args["ending"] = {"state": state, **({"error": error} if error else {})}
    return _run_taking_parcels(link, "adopt", args, *submission.chunks)


def sweep(link: Link, saw_outage: bool) -> Op[tuple[int, bool]]:
    """Returns how many parcels were recovered, and whether there is more to do."""
    recovered, more = yield from _run(link, "sweep", {"saw_outage": saw_outage})
    return recovered, bool(more)


def heartbeat(link: Link, worker: WorkerStatus, alive_for: float | None) -> Op[None]:
    args = {"worker": worker, "alive_for": alive_for is not None and milliseconds(alive_for)}
    yield from link.run("heartbeat", args)


def set_aside(link: Link, reason: str, content: bytes) -> Op[None]:
    yield from link.run("set_aside", {"reason": " ".join(reason.split())}, content[:4096])


def _run(link: Link, name: str, args: Mapping[str, object], *values: bytes) -> Op[Any]:
    settings = link.settings
    policy = {
        "ttl": milliseconds(settings.result_ttl),
        "lease": milliseconds(settings.lease),
        "grace": milliseconds(settings.grace),
        "max_attempts": settings.max_attempts,
    }
    return link.run(name, {**policy, **args}, *values)


def _run_taking_parcels(
    link: Link, name: str, args: Mapping[str, object], *values: bytes
) -> Op[list[Ticket] | None]:
    """Follow-up work comes back as tickets for this worker, which spares it a message each."""
    flat: Sequence[Any] | None = yield from _run(
        link, name, {**args, "takes_parcels": True}, *values
    )
    if flat is None:
        return None
    return [Ticket(flat[i].decode(), flat[i + 1]) for i in range(0, len(flat), 2)]
