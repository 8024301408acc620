"""A tenant's jobs, newest first, from the lists that lua/lib/listing.lua keeps."""

import heapq
import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple, Self, get_args

from sudokuq.errors import MalformedJob
from sudokuq.models import JobPage, JobStatus
from sudokuq.models.job import JOB_ID
from sudokuq.models.status import State
from sudokuq.redis_io.steps import Op
from sudokuq.store import jobs
from sudokuq.store.keys import id_in
from sudokuq.store.link import Link, milliseconds

MAX_LISTED = 1000
CURSOR = re.compile(rf"([0-9]{{1,16}})-({JOB_ID.pattern})")
_IDS_A_READ = 200


class _Entry(NamedTuple):
    """As text, an entry is the cursor of the page that follows it."""

    position: int
    id: str

    @classmethod
    def parse(cls, cursor: str) -> Self:
        if not (found := CURSOR.fullmatch(cursor)):
            raise MalformedJob("cursor must be the `next` of an earlier page")
        return cls(int(found[1]), found[2])

    def __str__(self) -> str:
        return f"{self.position}-{self.id}"

    def is_of(self, status: JobStatus) -> bool:
        """Or it is of an earlier job that had the same ID."""
        return self.position // 1000 >= milliseconds(status.submitted_at.timestamp())


def list_jobs(link: Link, state: State | None, limit: int, cursor: str | None) -> Op[JobPage]:
    if state is not None and state not in get_args(State):
        raise MalformedJob(f"state must be one of {', '.join(get_args(State))}")
    if type(limit) is not int or not 1 <= limit <= MAX_LISTED:
        raise MalformedJob(f"limit must be 1 to {MAX_LISTED:,}")
    last = _Entry.parse(cursor) if cursor else _Entry(2**53, "")
    kinds = ("listed",) if state == "failed" else ("listed", "recent")
    statuses: list[JobStatus] = []
    members, has_more = 2 + limit // len(link.layout.partitions), True
    while has_more:
        entries, has_more = yield from _entries_after(link, kinds, last, members)
        while some := list(islice(entries, _IDS_A_READ if state else limit + 1)):
            found = yield from jobs.read_lazily(link, [entry.id for entry in some])
            for entry, status in zip(some, found, strict=True):
                if status and entry.is_of(status) and state in (None, status.state):
                    if len(statuses) == limit:
                        return JobPage(jobs=statuses, next=str(last))
                    statuses.append(status)
                last = entry
        members *= 2
    return JobPage(jobs=statuses, next=None)


def _entries_after(
    link: Link, kinds: tuple[str, ...], last: _Entry, members: int
) -> Op[tuple[Iterator[_Entry], bool]]:
    """Read that many members of each list. Returns what they settle, and whether there is more."""
    bounds = (last.position, "-inf", "WITHSCORES", "LIMIT", 0, members)
    lists = yield from link.send(
        [
            (partition, ("ZREVRANGEBYSCORE", partition.listing(kind, link.tenant), *bounds))
            for partition in link.layout.partitions
            for kind in kinds
        ]
    )
    # A list that was cut short may have more at its last position, and at any before it.
    horizon = max((float(each[-1]) for each in lists if len(each) == 2 * members), default=-1)
    merged = heapq.merge(*map(_entries_of, lists), reverse=True)
    settled = takewhile(lambda entry: entry.position > horizon, merged)
    return (entry for entry in settled if entry < last), horizon >= 0


def _entries_of(members_and_scores: list[bytes]) -> Iterator[_Entry]:
    for member, score in zip(members_and_scores[::2], members_and_scores[1::2], strict=True):
        words, first = member.decode().split(), int(float(score))
        for position, name in reversed([*enumerate(words[1:] or words, first)]):
            if name != "-":
                yield _Entry(position, id_in(name))
