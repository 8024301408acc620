"""Reading statuses and waiting for them, for both clients."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import inf
from time import monotonic

from redis import ResponseError

from sudokuq.errors import BadSettings, Unavailable, WaitTimeout
from sudokuq.models import JobStatus
from sudokuq.redis_io.steps import Op, Pause, T, Watch
from sudokuq.store import jobs
from sudokuq.store.link import Link

DEFAULT_WAIT = 60.0
_IDS_A_READ = 512
# News wakes a waiter at once. This only covers a connection that died without a word.
_LOOK_AGAIN = 5.0
_WITHOUT_NEWS = 0.2


class Waiter:
    """One wait, with its deadline. Having reached Redis once, it carries on through outages."""

    def __init__(self, link: Link, timeout: float | None, after: "Waiter | None" = None) -> None:
        self._link = link
        self._deadline = inf if timeout is None else monotonic() + timeout
        self._last_answer: float | None = monotonic() if after else None

    def until(self, job_id: str, look: Callable[[], Op[T | None]]) -> Op[T]:
        """Return the first thing that `look` finds, looking again at each news of the job."""
        pause = 0.0
        first_look = True  # Many jobs have ended already, and need no subscription.
        while True:
            try:
                if not first_look:
                    # Subscribe first, look second: an ending cannot fall between the two.
                    pause = yield from self._watch(job_id)
                found = yield from look()
            except Unavailable as error:
                if isinstance(error, BadSettings) or not self._is_patient():
                    raise
                yield Pause(_WITHOUT_NEWS)
                continue
            self._last_answer = monotonic()
            if found is not None:
                return found
            left = self._deadline - monotonic()
            if left <= 0:
                raise WaitTimeout(f"job {job_id} had not ended when the wait ran out")
            if pause:
                yield Pause(min(left, pause))
                self._last_answer = monotonic()
            first_look = False

    def _watch(self, job_id: str) -> Op[float]:
        """Subscribe, and return how long to sleep between looks."""
        partition = self._link.layout.partition_of(job_id)
        try:
            yield from self._link.take(Watch(partition, partition.news(self._link.name(job_id))))
        except ResponseError:  # Redis is full, or an ACL forbids the channel.
            return _WITHOUT_NEWS
        return _LOOK_AGAIN

    def _is_patient(self) -> bool:
        if self._last_answer is None:
            return False
        patience = self._link.settings.outage_patience
        return monotonic() < min(self._deadline, self._last_answer + patience)


def get(link: Link, job_id: str) -> Op[JobStatus]:
    (status,) = yield from jobs.read(link, [job_id])
    if status is None:
        raise jobs.not_found(job_id)
    return status


def get_many(link: Link, job_ids: Iterable[str]) -> Op[list[JobStatus | None]]:
    statuses = []
    for some in _pages(job_ids):
        statuses += yield from jobs.read(link, some)
    return statuses


def wait(link: Link, job_id: str, timeout: float | None) -> Op[JobStatus]:
    return _wait(link, Waiter(link, timeout), job_id)


def wait_many(link: Link, job_ids: Iterable[str], timeout: float | None) -> Op[list[JobStatus]]:
    waiter = Waiter(link, timeout)
    statuses = []
    for some in _pages(job_ids):
        ended: dict[str, JobStatus] = {}
        pending = some
        while pending:
            found = yield from waiter.until(pending[0], partial(jobs.read, link, pending))
            for job_id, status in zip(pending, found, strict=True):
                if status is None:
                    raise jobs.not_found(job_id)
                if status.ended:
                    ended[job_id] = status
            pending = [job_id for job_id in pending if job_id not in ended]
            if pending:
                # Jobs end roughly in order, so when the last has, most of the others have too.
                last = pending.pop()
                ended[last] = yield from _wait(link, waiter, last)
        statuses += [ended[job_id] for job_id in some]
    return statuses


def _wait(link: Link, waiter: Waiter, job_id: str) -> Op[JobStatus]:
    def ended() -> Op[JobStatus | None]:
        status = yield from get(link, job_id)
        return status if status.ended else None

    return waiter.until(job_id, ended)


def _pages(job_ids: Iterable[str]) -> list[Sequence[str]]:
    if isinstance(job_ids, str):
        raise TypeError("expected a list of job IDs, not one ID")
    ids = list(job_ids)
    return [ids[start : start + _IDS_A_READ] for start in range(0, len(ids), _IDS_A_READ)]
