"""What a worker does to the store: claim a task, and finish or abandon it."""

from collections.abc import Mapping, Sequence
from time import monotonic
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field
from pydantic_core import to_json

from sudokuq.models.status import WorkerStatus
from sudokuq.store.keys import WHOLE, id_in, job_name
from sudokuq.store.link import Link, milliseconds
from sudokuq.store.result_chunks import ResultChunk
from sudokuq.store.steps import Op

_TIMES_BYTES = 64  # What Redis adds to an ending.


class Task(BaseModel, frozen=True):
    """A leased task. `token` is the worker's proof of the lease."""

    id: str
    token: str
    tenant: str
    kind: Literal["jobs", "rows", "reply"]
    failures: int
    reason: str = ""
    started: float = Field(default_factory=monotonic)  # On this process's clock.
    # Rows: those from `start` to `stop` of a batch, from the chunk that begins at `chunk`.
    chunk: int = 0
    start: int = 0
    stop: int = 0
    # A reply: the ended `record` of `job`, and the message of the `caller` who is owed it.
    job: str = ""
    record: str = ""
    caller: str = ""


class Claimed(NamedTuple):
    """A task, and by ID the record of each of its single jobs, or of its batch."""

    task: Task
    records: dict[str, bytes]


class Finished(NamedTuple):
    """`stale`: the lease had ended. `stalled`: Redis had no room, and the task will come again."""

    outcome: Literal["stored", "stale", "stalled"]
    more_are_waiting: bool


class Swept(NamedTuple):
    leases_ended: int
    more_to_do: bool


def claim(
    link: Link, token: str, queues: Sequence[str], message_from: str | None
) -> Op[Claimed | None]:
    """Lease the next task of `queues` in fair order. A message was taken from `message_from`."""
    args = {"token": token, "pool": queues[0] if len(queues) == 1 else "both"}
    if message_from:
        args["message_from"] = message_from
    if not (found := (yield from _run(link, "claim", args))):
        return None
    task, names, texts = found
    records = {id_in(name.decode()): text for name, text in zip(names, texts, strict=True)}
    return Claimed(Task.model_validate_json(task), records)


def read_chunk(link: Link, task: Task, job_id: str) -> Op[bytes | None]:
    """The chunk that holds a task's rows. It is too long to pass through a script."""
    return link.call(("HGET", WHOLE.chunks(job_name(task.tenant, job_id)), task.chunk))


def finish_jobs(link: Link, claimed: Claimed, endings: Mapping[str, bytes]) -> Op[Finished]:
    """`endings` are by job ID, as `records.pack_ending` makes them."""
    task, records = claimed
    names = [job_name(task.tenant, job_id) for job_id in endings]
    growth = sum(
        _TIMES_BYTES + len(text) - len(records[job_id]) for job_id, text in endings.items()
    )
    return _finish(link, task, {"names": names, "growth": growth}, *endings.values())


def finish_rows(link: Link, task: Task, results: ResultChunk) -> Op[Finished]:
    args = {"rows": len(results.table), "counts": results.table.counts()}
    return _finish(link, task, args, results.pack())


def finish_reply(link: Link, task: Task) -> Op[Finished]:
    return _finish(link, task, {})


def abandon(link: Link, token: str, reason: str | None) -> Op[bool]:
    """Give back the task that `token` holds, and return whether there was one.

    With no `reason`, Redis was at fault and no attempt is used up.
    """
    args = {"token": token, **({"reason": reason} if reason else {})}
    return bool((yield from _run(link, "abandon", args)))


def sweep(link: Link, saw_outage: bool) -> Op[Swept]:
    leases_ended, more_to_do = yield from _run(link, "sweep", {"saw_outage": saw_outage})
    return Swept(leases_ended, bool(more_to_do))


def heartbeat(link: Link, worker: WorkerStatus, alive_for: float | None) -> Op[None]:
    args = {"name": worker.name, "alive_for": alive_for is not None and milliseconds(alive_for)}
    yield from link.run("heartbeat", args, to_json(worker))


def set_aside(link: Link, reason: str, content: bytes) -> Op[None]:
    yield from link.run("set_aside", {"reason": " ".join(reason.split())}, content[:4096])


def _finish(link: Link, task: Task, args: Mapping[str, object], *values: bytes) -> Op[Finished]:
    worked = milliseconds(monotonic() - task.started)
    args = {**args, "token": task.token, "task": task.id, "worked": worked}
    outcome, more_are_waiting = yield from _run(link, "finish", args, *values)
    return Finished(outcome.decode(), bool(more_are_waiting))


def _run(link: Link, name: str, args: Mapping[str, object], *values: bytes) -> Op[Any]:
    settings = link.settings
    policy = {
        "ttl": milliseconds(settings.result_ttl),
        "lease": milliseconds(settings.lease),
        "max_attempts": settings.max_attempts,
        "memory_patience": milliseconds(settings.memory_patience),
    }
    return link.run(name, {**policy, **args}, *values)
