"""The names of the queues and keys that Python code uses. lua/lib/keys.lua describes all keys."""

from sudokuq.redis_io.layout import Partition
from sudokuq.tenants import DEFAULT_TENANT

QUEUE = "sudokuq"
BULK_QUEUE = "sudokuq.bulk"
QUEUES = (QUEUE, BULK_QUEUE)
INBOX = "inbox"  # Like a queue, it has a list of messages that wake workers.

# The Celery tasks: one does the next task, and the other records a job from a Celery app.
RUN_TASK = "sudokuq.run"
VALIDATE_TASK = "sudokuq.validate"


def key(partition: Partition, *parts: str | int) -> str:
    """Return a key of the partition: `key(partition, "job", name)` is PREFIXjob:NAME."""
    return partition.prefix + ":".join(map(str, parts))


def messages_key(coordinator: Partition, queue: str) -> str:
    return key(coordinator, "messages", queue)


def notifications_channel(partition: Partition, name: str) -> str:
    return f"{partition.prefix}news:{name}"


def job_name(tenant: str, job_id: str) -> str:
    """Return the name under which a job is stored. No ID has a slash, so names never collide."""
    return job_id if tenant == DEFAULT_TENANT else f"{tenant}/{job_id}"


def id_in(name: str) -> str:
    """Return the job ID in a job's name."""
    return name.rpartition("/")[2]
