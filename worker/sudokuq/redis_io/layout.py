"""Which partitions there are, and which of them holds a job.

A single Redis has one. A Cluster has many, each under a hash tag of its own, and beside them the
*hub*, which has Celery's keys and what all partitions share. What is stored depends on these
names and on `partition_of`, so no release may change them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple
from zlib import crc32

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from sudokuq.redis_io.steps import T
from sudokuq.settings import Settings
from sudokuq.store.keys import Partition

PARTITIONS = 128


class Layout(NamedTuple):
    hub: Partition
    partitions: tuple[Partition, ...]

    @property
    def is_spread(self) -> bool:
        """Otherwise the one partition is its own hub."""
        return len(self.partitions) > 1

    @property
    def with_hub(self) -> tuple[Partition, ...]:
        return (self.hub, *self.partitions) if self.is_spread else self.partitions

    @property
    def celery_prefix(self) -> str:
        return self.hub.prefix if self.is_spread else ""

    def partition_of(self, job_id: str) -> Partition:
        return self.partitions[crc32(job_id.encode()) % len(self.partitions)]

    def group(self, job_ids: Iterable[str], items: Sequence[T]) -> Mapping[Partition, Sequence[T]]:
        """Sort `items`, one for each job, by its partition."""
        if not self.is_spread:
            return {self.hub: items}
        groups = defaultdict(list)
        for job_id, item in zip(job_ids, items, strict=True):
            groups[self.partition_of(job_id)].append(item)
        return groups


def layout_of(settings: Settings) -> Layout:
    if settings.redis.topology == "cluster":
        return Layout(Partition("sudokuq:{hub}:"), _evenly_spaced())
    whole = Partition("sudokuq:")
    return Layout(whole, (whole,))


def slot_of(partition: Partition) -> int:
    return key_slot(partition.prefix.encode())


@cache
def _evenly_spaced() -> tuple[Partition, ...]:
    """One in each run of 128 slots, so that a primary's share of jobs is its share of slots."""
    found: dict[int, Partition] = {}
    tags = count()
    while len(found) < PARTITIONS:
        partition = Partition(f"sudokuq:{{{next(tags)}}}:")
        found.setdefault(slot_of(partition) * PARTITIONS // REDIS_CLUSTER_HASH_SLOTS, partition)
    return tuple(found[place] for place in range(PARTITIONS))
