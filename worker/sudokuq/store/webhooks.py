"""What a sender of webhooks does to the store: find those that are owed, take them, settle them."""

from collections import defaultdict
from contextlib import suppress
from typing import Literal, NamedTuple

from sudokuq.errors import MalformedJob, Unavailable
from sudokuq.models import Job, JobStatus
from sudokuq.redis_io.steps import Op
from sudokuq.store.keys import Partition, id_in
from sudokuq.store.link import Call, Link, milliseconds


class Owed(NamedTuple):
    """A leased webhook. The end of its lease is its sender's proof."""

    job_id: str
    lease_ends: int


def check_notify(job: Job, has_webhook: bool) -> Job:
    """Refuse a job whose caller would wait for a webhook in vain."""
    if job.notify and not has_webhook:
        raise MalformedJob(
            "notify needs a webhook for this tenant, in SUDOKUQ_TENANTS_FILE", "/notify"
        )
    return job


def find(link: Link) -> Op[dict[str, list[Partition]]]:
    """The tenants that are owed webhooks, and where."""
    found = defaultdict(list)
    for partitions in (yield from link.by_primary()):
        with suppress(Unavailable):  # The other primaries are still asked.
            answers = yield from link.send(
                [(each, ("HKEYS", each.webhooks)) for each in partitions]
            )
            for partition, tenants in zip(partitions, answers, strict=True):
                for tenant in tenants:
                    found[tenant.decode()].append(partition)
    return found


def take(link: Link, partition: Partition, most: int) -> Op[list[Owed]]:
    lease = milliseconds(link.settings.webhook_timeout + link.settings.grace)
    call = Call(partition, {"tenant": link.tenant, "limit": most, "lease": lease})
    lease_ends, names = (yield from link.run("webhooks/take", call)).reply
    return [Owed(id_in(name.decode()), lease_ends) for name in names]


def settle(link: Link, owed: Owed, status: JobStatus | None, cause: str = "") -> Op[None]:
    """With no `status` its result has expired. With a `cause` it failed, and will come again."""
    outcome: Literal["expired", "failed", "delivered"] = "expired"
    args = {"name": link.name(owed.job_id), "lease_ends": owed.lease_ends, "cause": cause}
    if status and status.finished_at:
        outcome = "failed" if cause else "delivered"
        args["finished"] = milliseconds(status.finished_at.timestamp())
    call = Call(link.layout.partition_of(owed.job_id), {**args, "outcome": outcome})
    yield from link.run("webhooks/settle", call)
