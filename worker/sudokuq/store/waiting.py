"""Wait for jobs to end. These functions deal in records, and leave their parsing to the caller."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from math import inf
from time import monotonic
from typing import TypeAlias

from redis import ResponseError

from sudokuq.errors import BadSettings, Unavailable, WaitTimeout
from sudokuq.operations import Operation, Sleep, T
from sudokuq.redis_io.layout import Partition
from sudokuq.redis_io.steps import Listen, Subscribe
from sudokuq.store import jobs
from sudokuq.store.keys import key, notifications_channel
from sudokuq.store.link import Link
from sudokuq.store.records import is_final

# A Pub/Sub message wakes a waiter at once. It also polls, in case its connection dies silently.
_POLL_SECONDS = 5.0
_POLL_SECONDS_UNSUBSCRIBED = 0.2
_IDS_PER_POLL = 200
# An idle Redis may block for 0.1 s longer than it is asked to, or even more if its `hz` is low.
_SIGNAL_SECONDS, _MIN_TIMEOUT_FOR_SIGNAL = "0.02", 0.5
_MAX_AGE_FOR_SIGNAL = 0.5  # Redis keeps a signal for a second.

# Returns the records of as many of the first jobs as it likes, and None for any that is not found.
Read: TypeAlias = Callable[[Link, Sequence[str]], Operation[list[bytes | None]]]
Found: TypeAlias = tuple[str, bytes | None]


def timed_out(job_id: str) -> WaitTimeout:
    return WaitTimeout(f"job {job_id} had not ended when the wait ran out")


def deadline_in(timeout: float | None) -> float:
    return inf if timeout is None else monotonic() + timeout


class Waiter:
    """One wait, with its deadline. Once it has reached Redis, it goes on through an outage."""

    def __init__(self, link: Link, timeout: float | None) -> None:
        self._link, self._deadline = link, deadline_in(timeout)
        self._last_reply = monotonic() if link.pins else None  # A pin comes from an earlier reply.

    @property
    def seconds_left(self) -> float:
        return self._deadline - monotonic()

    def until(self, job_id: str, check: Callable[[], Operation[T | None]]) -> Operation[T]:
        """Run `check` until it returns something, again after each notification about the job."""
        found = yield from self.outlast_outage(check)  # Many jobs need no subscription.
        while found is None:
            if self.seconds_left <= 0:
                raise timed_out(job_id)
            # A new subscription is followed by a check, so that no notification can be missed.
            is_new = yield from self.subscribe(channels_of(self._link, [job_id]))
            if not is_new:
                yield from self.listen(
                    _POLL_SECONDS_UNSUBSCRIBED if is_new is None else _POLL_SECONDS
                )
            found = yield from self.outlast_outage(check)
        return found

    def for_signal(self, job_id: str) -> Operation[bytes | None]:
        """Return the record of a job that the link has just handed off, if it ends in a moment.

        See lua/lib/handoff.lua. For any other job, return None at once.
        """
        link, partition = self._link, self._link.layout.coordinator
        has_time = min(self.seconds_left, link.settings.timeout) > _MIN_TIMEOUT_FOR_SIGNAL
        task_id, time = link.known.handed.pop(link.name(job_id), ("", -inf))  # It is sent once.
        if not has_time or monotonic() > time + _MAX_AGE_FOR_SIGNAL:
            return None
        block = ("BLPOP", key(partition, "signal", task_id), _SIGNAL_SECONDS)
        read = partial(jobs.read_records, link, [job_id], [(partition, block)])
        record = (yield from self.outlast_outage(read)).get(job_id)
        return record if record and is_final(job_id, record) else None

    def outlast_outage(self, attempt: Callable[[], Operation[T]]) -> Operation[T]:
        while True:
            try:
                result = yield from attempt()
            except Unavailable as error:
                if isinstance(error, BadSettings) or not self._may_keep_waiting():
                    raise
                yield Sleep(_POLL_SECONDS_UNSUBSCRIBED)
            else:
                self._last_reply = monotonic()
                return result

    def subscribe(self, channels: Mapping[Partition, Sequence[bytes]]) -> Operation[bool | None]:
        """Return whether the subscription is new, or None if Redis refuses it."""
        with suppress(ResponseError):  # Redis is full, or an ACL forbids the channel.
            step = Subscribe(channels)
            return bool((yield from self.outlast_outage(partial(self._link.perform, step))))
        return None

    def listen(self, seconds: float) -> Operation[Sequence[bytes]]:
        notified: Sequence[bytes] = yield Listen(max(min(seconds, self.seconds_left), 0))
        self._last_reply = monotonic()
        return notified

    def _may_keep_waiting(self) -> bool:
        if self._last_reply is None:
            return False
        outage_timeout = self._link.settings.outage_patience
        return monotonic() < min(self._deadline, self._last_reply + outage_timeout)


def channels_of(link: Link, job_ids: Sequence[str]) -> dict[Partition, Sequence[bytes]]:
    return {
        partition: [notifications_channel(partition, link.name(each)).encode() for each in group]
        for partition, group in link.layout.group(job_ids, job_ids).items()
    }


def wait_for_all(
    link: Link,
    job_ids: Sequence[str],
    timeout: float | None,
    on_ended: Callable[[str, bytes | None], None],
    read: Read = jobs.read_first_records,
) -> Operation[None]:
    """Call `on_ended` with the record of each job that has ended, or None if it is not found.

    This subscribes to just one job at a time, which costs far less than a `Watch`.
    """
    link, waiter = link.pinning(), Waiter(link, timeout)
    if len(job_ids) == 1 and (record := (yield from waiter.for_signal(job_ids[0]))):
        on_ended(job_ids[0], record)
        return

    def still_open(ids: Sequence[str]) -> Operation[list[str]]:
        open_ids, start = [], 0
        while some := ids[start : start + jobs.IDS_PER_READ]:
            records = yield from waiter.outlast_outage(partial(read, link, some))
            for job_id, record in zip(some, records, strict=False):
                if record is None or is_final(job_id, record):
                    on_ended(job_id, record)
                else:
                    open_ids.append(job_id)
            start += len(records)
        return open_ids

    def has_ended(job_id: str) -> Operation[bool | None]:
        return not (yield from still_open([job_id])) or None

    # Reading them all first pins each one, though its turn may be long in coming.
    pending = job_ids if len(job_ids) == 1 else (yield from still_open(job_ids))
    for start in range(0, len(pending), jobs.IDS_PER_READ):
        group = pending[start : start + jobs.IDS_PER_READ]
        while group:
            # Jobs end roughly in order, so when the last has, most of the others have too.
            yield from waiter.until(group[-1], partial(has_ended, group[-1]))
            group = yield from still_open(group[:-1])


class Watch:
    """Finds each of many jobs as soon as it has ended, through a subscription to all of them."""

    def __init__(
        self,
        link: Link,
        job_ids: Iterable[str],
        timeout: float | None,
        read: Read = jobs.read_first_records,
    ) -> None:
        self.pending = dict.fromkeys(job_ids)  # The jobs that `next` has not yet returned.
        self._link, self._read, self._waiter = link.pinning(), read, Waiter(link, timeout)
        self._to_read = list(self.pending)
        self._channels: dict[Partition, Sequence[bytes]] = {}
        self._id_of: dict[bytes, str] = {}
        self._polling_order = cycle(list(self.pending))
        self._is_last_round = False

    def next(self) -> Operation[list[Found]]:
        """Return some jobs that have ended or are not found. There may be none after a few seconds.

        All the calls of one watch must be part of one operation. Raises WaitTimeout.
        """
        if not self._to_read:
            self._to_read = yield from self._wait_for_notifications()
        if not (job_ids := self._to_read[: jobs.IDS_PER_READ]):
            return []
        records = yield from self._waiter.outlast_outage(partial(self._read, self._link, job_ids))
        del self._to_read[: len(records)]
        ended = []
        for job_id, record in zip(job_ids, records, strict=False):
            if job_id in self.pending and (record is None or is_final(job_id, record)):
                del self.pending[job_id]
                ended.append((job_id, record))
        return ended

    def _wait_for_notifications(self) -> Operation[list[str]]:
        """Return the jobs that may have ended since they were last read."""
        if self._is_last_round:
            raise timed_out(next(iter(self.pending)))
        if self._waiter.seconds_left <= 0:
            self._is_last_round = True
            return list(self.pending)
        if not self._channels:
            self._list_channels()
        if is_new := (yield from self._waiter.subscribe(self._channels)):
            return list(self.pending)
        seconds = _POLL_SECONDS_UNSUBSCRIBED if is_new is None else _POLL_SECONDS
        if len(self.pending) > _IDS_PER_POLL:
            seconds /= 5  # Polling all jobs at once would delay notifications, so they take turns.
        if notified := (yield from self._waiter.listen(seconds)):
            return [self._id_of[channel] for channel in notified if channel in self._id_of]
        in_turn = (job_id for job_id in self._polling_order if job_id in self.pending)
        return list(islice(in_turn, min(len(self.pending), _IDS_PER_POLL)))

    def _list_channels(self) -> None:
        job_ids = list(self.pending)
        self._channels = channels_of(self._link, job_ids)
        for partition, group in self._link.layout.group(job_ids, job_ids).items():
            self._id_of.update(zip(self._channels[partition], group, strict=True))
