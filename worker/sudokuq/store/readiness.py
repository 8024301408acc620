"""Whether a job could be accepted now, and which settings of Redis could lose one."""

from typing import Any

from redis import ResponseError

from sudokuq.errors import QueueFull
from sudokuq.redis_io.layout import Partition
from sudokuq.redis_io.steps import Operation, Send
from sudokuq.store.link import Call, Link


def check_ready(link: Link) -> Operation[None]:
    """Raise the error that submitting one board would raise now, apart from a tenant's limit."""
    link, limit = link.failing_fast(), link.settings.queue_limit
    # One partition of each primary is enough to try that primary.
    targets = {
        link.layout.coordinator,
        *(group[0] for group in (yield from link.partitions_by_primary())),
    }
    calls = [Call(partition, {"queue_limit": limit}) for partition in targets]
    for refusal, _ in (yield from link.run_each("ready", calls, durably=True)):
        if refusal == b"queue":
            raise QueueFull(f"the queue is full: its limit is {limit:,} boards")
        if refusal:
            raise QueueFull("Redis has no room left for more work")


def warnings(link: Link) -> Operation[list[str]]:
    """Return a warning for each setting under which Redis can lose jobs, if it reveals them."""
    found = []
    for partitions in (yield from link.partitions_by_primary()):
        found += yield from _warnings_at(link, partitions[0])
    return list(dict.fromkeys(found))


def _warnings_at(link: Link, partition: Partition) -> Operation[list[str]]:
    text = (
        yield from _try_command(link, partition, "INFO", "memory", "persistence", "replication")
    ) or b""
    info = dict(line.partition(":")[::2] for line in text.decode(errors="replace").splitlines())
    found = []
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        found.append(f"Redis may evict jobs ({policy}): set maxmemory-policy noeviction")
    if link.settings.redis.topology == "sentinel" and text and "min_slaves_good_slaves" not in info:
        found.append("workers can stay on a primary that was replaced: set min-replicas-to-write 1")
    if link.settings.replicas:  # Then a job outlives its primary, with or without a disk.
        return found
    if info.get("connected_slaves", "0") != "0":
        found.append("a failover can lose Redis's latest jobs: set SUDOKUQ_REPLICAS=1")
    elif info.get("aof_enabled") == "0":
        found.append(
            "Redis does not log writes to disk, so a restart loses jobs: set appendonly yes"
        )
    else:
        fsync = yield from _try_command(link, partition, "CONFIG", "GET", "appendfsync")
        if fsync and fsync[1] != b"always":
            found.append("a power cut can lose Redis's latest jobs: set appendfsync always")
    return found


def _try_command(link: Link, partition: Partition, *command: str) -> Operation[Any]:
    """Return a command's reply, or None if it is refused, as INFO and CONFIG are on some hosts."""
    try:
        return (yield from link.perform(Send([(partition, command)])))[0]
    except ResponseError:
        return None
