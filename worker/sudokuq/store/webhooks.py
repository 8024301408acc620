"""What a sender of webhooks does to the store: find pending ones, lease them, note the outcome."""

from collections import defaultdict
from contextlib import suppress
from typing import Literal, NamedTuple

from sudokuq.errors import MalformedJob, Unavailable
from sudokuq.models import Job, JobStatus
from sudokuq.redis_io.layout import Partition
from sudokuq.redis_io.steps import Operation
from sudokuq.store import jobs
from sudokuq.store.keys import id_in, key
from sudokuq.store.link import Call, Link, milliseconds
from sudokuq.store.records import read_status


class LeasedWebhook(NamedTuple):
    """A webhook that a sender has leased. The time `lease_ends` also identifies the lease."""

    job_id: str
    lease_ends: int  # In Unix milliseconds.
    record: bytes | None  # The job's, as it was when the lease began.


def check_notify(job: Job, has_webhook: bool) -> Job:
    """Return the job, or raise MalformedJob if it asks for a webhook and its tenant has none."""
    if job.notify and not has_webhook:
        raise MalformedJob(
            "notify needs a webhook for this tenant, in SUDOKUQ_TENANTS_FILE", "/notify"
        )
    return job


def find(link: Link) -> Operation[dict[str, list[Partition]]]:
    """Return the tenants that have pending webhooks, each with the partitions that hold them."""
    found = defaultdict(list)
    for partitions in (yield from link.partitions_by_primary()):
        with suppress(Unavailable):  # The other primaries are still asked.
            replies = yield from link.send(
                [(each, ("HKEYS", key(each, "webhooks"))) for each in partitions]
            )
            for partition, tenants in zip(partitions, replies, strict=True):
                for tenant in tenants:
                    found[tenant.decode()].append(partition)
    return found


def take(link: Link, partition: Partition, limit: int) -> Operation[list[LeasedWebhook]]:
    """Lease up to `limit` of the tenant's webhooks that are due in this partition."""
    lease = milliseconds(link.settings.webhook_timeout + link.settings.grace)
    call = Call(partition, {"tenant": link.tenant, "limit": limit, "lease": lease})
    lease_ends, names, records = (yield from link.run("webhooks/take", call)).reply
    return [
        LeasedWebhook(id_in(name.decode()), lease_ends, record)
        for name, record in zip(names, records, strict=True)
    ]


def read_outcome(link: Link, leased: LeasedWebhook) -> Operation[JobStatus | None]:
    """Return the status that a webhook is to carry, or None if its job is no longer kept."""
    if not leased.record:
        return None
    submitted_at = read_status(leased.job_id, leased.record).submitted_at
    (status,) = yield from jobs.read(link.pinning({leased.job_id: submitted_at}), [leased.job_id])
    return status if status and status.ended else None


def settle(
    link: Link, leased: LeasedWebhook, status: JobStatus | None, cause: str = ""
) -> Operation[None]:
    """Record that a webhook was delivered or, with a `cause`, that it failed and is to be retried.

    A `status` of None means that the job's result has expired, so the webhook is dropped.
    """
    outcome: Literal["expired", "failed", "delivered"] = "expired"
    args = {"name": link.name(leased.job_id), "lease_ends": leased.lease_ends, "cause": cause}
    if status and status.finished_at:
        outcome = "failed" if cause else "delivered"
        args["finished"] = milliseconds(status.finished_at.timestamp())
    call = Call(link.layout.partition_of(leased.job_id), {**args, "outcome": outcome})
    yield from link.run("webhooks/settle", call)
