"""What a worker does to the store: claim a task, and finish or abandon it."""

from collections.abc import Mapping, Sequence
from itertools import compress
from time import monotonic
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field
from pydantic_core import to_json

from sudokuq.errors import Unavailable
from sudokuq.models import Results
from sudokuq.models.status import WorkerStatus
from sudokuq.redis_io.failures import SlotIsMoving
from sudokuq.redis_io.steps import Op
from sudokuq.store import coordinator, result_chunks
from sudokuq.store.keys import Partition, id_in, job_name
from sudokuq.store.link import Call, Link, milliseconds
from sudokuq.store.migration import migrate_open_work
from sudokuq.store.replicas import note_confirmed

_TIMES_BYTES = 64  # What Redis adds to an ending.
_MOST_TURNS = 8  # That a claim may be given, and find nothing.


class Task(BaseModel, frozen=True):
    """A leased task. `token` is the worker's proof of the lease."""

    id: str
    token: str
    prefix: str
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

    @property
    def partition(self) -> Partition:
        return Partition(self.prefix)


class Claimed(NamedTuple):
    """A task, and by ID the record of each of its single jobs, or of its batch."""

    task: Task
    records: dict[str, bytes]


class Finished(NamedTuple):
    """`stale`: the lease had ended. `stalled`: Redis had no room, and the task will come again.

    On a Cluster more may wait in other partitions. The hub knows, and is to be given the `report`.
    """

    outcome: Literal["stored", "stale", "stalled"]
    more_are_waiting: bool
    report: bytes | None


class Swept(NamedTuple):
    leases_ended: int
    more_to_do: bool


def claim(
    link: Link,
    token: str,
    queues: Sequence[str],
    message_from: str | None,
    turns: coordinator.Turns,
) -> Op[Claimed | None]:
    """Lease the next task of `queues` in fair order. A message was taken from `message_from`."""
    args = {"token": token, "pool": queues[0] if len(queues) == 1 else "both"}
    message = {"message_from": message_from} if message_from else {}
    for _ in range(_MOST_TURNS):
        if not (turn := (yield from turns.next(link, args | message))):
            return None
        call = _call(link, turn.partition, {**args, **message, **turn.choice})
        found, report = yield from link.run("claim", call)
        if found:
            task, names, texts = found
            records = {id_in(name.decode()): text for name, text in zip(names, texts, strict=True)}
            return Claimed(Task.model_validate_json(task), records)
        if not report:
            return None
        turns.note(report, has_more=False)  # The hub was behind the times. This puts it right.
        message = {}
    return None


def read_chunk(link: Link, task: Task, job_id: str) -> Op[bytes | None]:
    """The chunk that holds a task's rows. It is too long to pass through a script."""
    chunks = task.partition.chunks(job_name(task.tenant, job_id))
    return link.call(task.partition, ("HGET", chunks, task.chunk))


def renew(link: Link, task: Task) -> Op[None]:
    yield from link.run("renew", _call(link, task.partition, {"token": task.token}))


def finish_jobs(link: Link, claimed: Claimed, endings: Mapping[str, bytes]) -> Op[Finished]:
    """`endings` are by job ID, as `records.pack_ending` makes them."""
    task, records = claimed
    names = [job_name(task.tenant, job_id) for job_id in endings]
    growth = sum(
        _TIMES_BYTES + len(text) - len(records[job_id]) for job_id, text in endings.items()
    )
    return _finish(link, task, {"names": names, "growth": growth}, *endings.values())


def finish_rows(link: Link, task: Task, results: Results) -> Op[Finished]:
    args = {"rows": len(results), "counts": results.tally()}
    return _finish(link, task, args, result_chunks.pack(results.starting_at(task.start)))


def finish_reply(link: Link, task: Task) -> Op[Finished]:
    """On a Cluster the reply went to another primary, and must be safe before the task goes."""
    hub_partition = link.layout.hub
    if link.layout.is_spread and link.settings.replicas:
        yield from link.send([(hub_partition, ("DEL", hub_partition.nothing))], durably=True)
    return (yield from _finish(link, task, {}))


def abandon(link: Link, token: str, reason: str | None) -> Op[bool]:
    """Give back the task that `token` holds, and return whether there was one.

    With no `reason`, Redis was at fault and no attempt is used up.
    """
    if not (partition := (yield from coordinator.last_turn(link, token))):
        return False
    args = {"token": token, **({"reason": reason} if reason else {})}
    task_id, report = yield from link.run("abandon", _call(link, partition, args))
    yield from coordinator.tell(link, [report])
    return bool(task_id)


def sweep(link: Link, saw_outage: bool, goes_on: bool = False) -> Op[Swept]:
    """`goes_on`: this worker's last sweep had more to do."""
    if (busy := (yield from coordinator.sweep(link, anyway=saw_outage or goes_on))) is None:
        return Swept(0, False)
    replies, failure = [(0, int((yield from migrate_open_work(link))))], None
    for partitions in (yield from link.by_primary()):
        try:
            replies += yield from _sweep(link, partitions, busy, saw_outage)
        except Unavailable as error:  # The other primaries are still swept.
            failure = error
    if failure:
        raise failure
    return Swept(sum(ended for ended, _ in replies), any(more for _, more in replies))


def heartbeat(link: Link, worker: WorkerStatus, alive_for: float | None) -> Op[None]:
    args = {"name": worker.name, "alive_for": alive_for is not None and milliseconds(alive_for)}
    yield from link.run("heartbeat", Call(link.layout.hub, args, [to_json(worker)]))


def set_aside(link: Link, reason: str, content: bytes) -> Op[None]:
    call = Call(link.layout.partitions[0], {"reason": " ".join(reason.split())}, [content[:4096]])
    yield from link.run("dead_letter", call)


def _sweep(
    link: Link, partitions: Sequence[Partition], busy: set[Partition], saw_outage: bool
) -> Op[list[tuple[int, int]]]:
    """Sweep one primary. Most partitions have no work, and asking costs far less than a script."""
    others = [partition for partition in partitions if partition not in busy]
    try:
        found = yield from link.send([(each, ("EXISTS", *each.signs_of_work)) for each in others])
        due = [*busy.intersection(partitions), *compress(others, found)]
        calls = [_call(link, partition, {"saw_outage": saw_outage}) for partition in due]
        answers = yield from link.run_each("sweep", calls)
    except SlotIsMoving:  # Go round it.
        replies = []
        for half in (partitions[::2], partitions[1::2]) if len(partitions) > 1 else ():
            replies += yield from _sweep(link, half, busy, saw_outage)
        return replies
    yield from coordinator.tell(link, [answer.report for answer in answers])
    yield from note_confirmed(link, partitions)
    return [answer.reply for answer in answers]


def _finish(link: Link, task: Task, args: Mapping[str, object], *values: bytes) -> Op[Finished]:
    worked = milliseconds(monotonic() - task.started)
    args = {**args, "token": task.token, "task": task.id, "worked": worked}
    call = _call(link, task.partition, args, *values)
    (outcome, more_are_waiting), report = yield from link.run("finish", call)
    return Finished(outcome.decode(), bool(more_are_waiting), report)


def _call(link: Link, partition: Partition, args: Mapping[str, object], *values: bytes) -> Call:
    settings = link.settings
    policy = {
        "ttl": milliseconds(settings.result_ttl),
        "lease": milliseconds(settings.lease),
        "max_attempts": settings.max_attempts,
        "memory_patience": milliseconds(settings.memory_patience),
    }
    return Call(partition, {**policy, **args}, values)
