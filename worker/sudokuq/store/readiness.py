"""Whether a job could be accepted now."""

from sudokuq.errors import QueueFull
from sudokuq.redis_io.steps import Operation
from sudokuq.store.durability import check_durable
from sudokuq.store.link import Call, Link
from sudokuq.store.memory_usage import with_memory_usage


def check_ready(link: Link) -> Operation[None]:
    """Raise the error that submitting one board would raise now, apart from a tenant's limit."""
    link, limit = link.failing_fast(), link.settings.queue_limit
    # One partition of each primary is enough to try that primary.
    targets = {
        link.layout.coordinator,
        *(group[0] for group in (yield from link.partitions_by_primary())),
    }
    yield from check_durable(link, targets)
    calls = [Call(partition, {"queue_limit": limit}) for partition in targets]
    measured = yield from with_memory_usage(link, calls)
    for refusal, _ in (yield from link.run_each("ready", measured, durably=True)):
        if refusal == b"queue":
            raise QueueFull(f"the queue is full: its limit is {limit:,} boards")
        if refusal:
            raise QueueFull("Redis has no room left for more work")
