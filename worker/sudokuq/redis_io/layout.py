"""Which partitions there are, and which of them holds a job.

A partition is the keys that share one prefix, and so can be changed together by one Lua script.
A single Redis is one partition. A Cluster has 128, each with a hash tag of its own, and beside them
the coordinator, which holds Celery's queues and whatever all partitions share. Stored data depends
on these prefixes and on `partition_of`, so no release may change them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple, TypeVar
from zlib import crc32

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from sudokuq.settings import Settings

PARTITIONS = 128

_Item = TypeVar("_Item")


class Partition(NamedTuple):
    prefix: str

    @property
    def unused_key(self) -> str:
        """A key that never exists. Each script is given it, and takes the prefix from it."""
        return f"{self.prefix}nothing"

    @property
    def slot(self) -> int:
        return key_slot(self.prefix.encode())


class Layout(NamedTuple):
    """The partitions of a deployment. On a single Redis, the only one is its own coordinator."""

    coordinator: Partition
    partitions: tuple[Partition, ...]

    @property
    def is_cluster(self) -> bool:
        return len(self.partitions) > 1

    @property
    def with_coordinator(self) -> tuple[Partition, ...]:
        """The coordinator and then the partitions, each once."""
        return (self.coordinator, *self.partitions) if self.is_cluster else self.partitions

    @property
    def celery_prefix(self) -> str:
        """What stands before the names of Celery's keys."""
        return self.coordinator.prefix if self.is_cluster else ""

    def partition_of(self, job_id: str) -> Partition:
        return self.partitions[crc32(job_id.encode()) % len(self.partitions)]

    def group(
        self, job_ids: Iterable[str], items: Sequence[_Item]
    ) -> Mapping[Partition, Sequence[_Item]]:
        """Group `items`, of which there is one for each job, by the jobs' partitions."""
        if not self.is_cluster:
            return {self.coordinator: items}
        groups = defaultdict(list)
        for job_id, item in zip(job_ids, items, strict=True):
            groups[self.partition_of(job_id)].append(item)
        return groups


def layout_of(settings: Settings) -> Layout:
    if settings.redis.topology == "cluster":
        return Layout(Partition("sudokuq:{hub}:"), _cluster_partitions())
    whole = Partition("sudokuq:")
    return Layout(whole, (whole,))


@cache
def _cluster_partitions() -> tuple[Partition, ...]:
    """Return one partition in each range of 128 slots, by trying the hash tags 0, 1, 2 and so on.

    With this even spacing, a primary's share of the jobs is its share of the slots.
    """
    by_range: dict[int, Partition] = {}
    tags = count()
    while len(by_range) < PARTITIONS:
        partition = Partition(f"sudokuq:{{{next(tags)}}}:")
        by_range.setdefault(partition.slot * PARTITIONS // REDIS_CLUSTER_HASH_SLOTS, partition)
    return tuple(by_range[index] for index in range(PARTITIONS))
