"""Hand submissions to Redis, which accepts or refuses each on its own."""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from sudokuq.errors import IdConflict, QueueFull, SubmitError, Unavailable
from sudokuq.models import ErrorInfo, JobStatus
from sudokuq.models.status import State
from sudokuq.redis_io.steps import Command, Op
from sudokuq.store import coordinator
from sudokuq.store.keys import Partition
from sudokuq.store.link import Call, Link, milliseconds
from sudokuq.store.records import VERSION, read_status
from sudokuq.store.submissions import Submission

# Redis answers after each trip, so the timeout is for silence however slow the link is.
_BYTES_A_TRIP = 2**19
_UPLOAD_KEPT = 60_000  # Milliseconds from its latest trip.
_MOST_UPLOADS = 2  # A restart of Redis can lose one.


class Receipt(NamedTuple):
    """A job is recorded: just now, or earlier, in which case `record` is its record."""

    submission: Submission
    at: int
    record: bytes | None

    def status(self) -> JobStatus:
        start = b'{"v":%d,"state":"queued","attempts":0,"submitted":%d,' % (VERSION, self.at)
        return read_status(self.submission.id, self.record or start + self.submission.record)


class Ending(NamedTuple):
    """How a job ends that is never to run."""

    state: State
    error: ErrorInfo | None = None


Outcome: TypeAlias = Receipt | SubmitError


def accept(link: Link, submissions: Sequence[Submission]) -> Op[list[Outcome]]:
    """Record jobs and queue their tasks. For each job that is one step."""
    return _Admission(link, "accept", {}, submissions, durably=True).run()


def adopt(link: Link, submission: Submission, caller: str, ending: Ending | None) -> Op[Outcome]:
    """Accept a Celery caller's job, and note that `caller` is owed a reply."""
    args: dict[str, object] = {"caller": caller, "ttl": milliseconds(link.settings.result_ttl)}
    if ending:
        args["outcome"] = {name: value for name, value in ending._asdict().items() if value}
    # Nobody is waiting to hear that it was accepted, so replicas are not waited for.
    return (yield from _Admission(link, "adopt", args, [submission], durably=False).run())[0]


class _Admission:
    """Submissions on their way in, each known by its place in the call.

    A batch takes two rounds: Redis asks for its boards only if it would accept them.
    """

    def __init__(
        self,
        link: Link,
        script: str,
        args: Mapping[str, object],
        submissions: Sequence[Submission],
        durably: bool,
    ) -> None:
        self._link, self._script, self._jobs, self._durably = link, script, submissions, durably
        tenant_limit = link.tenants.current.queue_limit(link.tenant)
        self._limits = _Limits(link.settings.queue_limit, tenant_limit)
        self._args = {**args, "tenant": link.tenant}
        self._id = secrets.token_hex(16)
        self._outcomes: dict[int, Outcome] = {}
        self._reports: list[bytes | None] = []

    def run(self) -> Op[list[Outcome]]:
        todo, uploads = list(range(len(self._jobs))), Counter[int]()
        try:
            while todo:
                wanted = yield from self._round(todo)
                todo = [place for place in todo if place not in self._outcomes]
                uploads.update(wanted)
                if any(uploads[place] > _MOST_UPLOADS for place in wanted):
                    raise Unavailable("Redis keeps losing the boards that are sent to it")
                for trip in self._uploads(wanted):
                    yield from self._link.send(trip)
        except SubmitError as error:
            if not self._outcomes:
                if not isinstance(error, Unavailable):  # Or its jobs may be there, and need it.
                    yield from coordinator.tell(self._link, self._reports, self._id)
                raise
            self._outcomes.update(dict.fromkeys(todo, error))
        yield from coordinator.tell(self._link, self._reports, self._id)
        return [self._outcomes[place] for place in range(len(self._jobs))]

    def _round(self, todo: Sequence[int]) -> Op[list[int]]:
        """Note the outcomes that this round decides, and return the batches to upload."""
        link, jobs = self._link, [self._jobs[place] for place in todo]
        limits = self._args | self._limits.as_args()
        refusals = yield from coordinator.reserve(link, self._id, limits, jobs, self._reports)
        refused = {place: limit for place, limit in zip(todo, refusals, strict=True) if limit}
        groups = link.layout.group([job.id for job in jobs], todo)
        calls = [self._call(partition, places, refused) for partition, places in groups.items()]
        answers = yield from link.run_each(self._script, calls, self._durably)
        self._reports = [answer.report for answer in answers]

        wanted, has_spare_room = [], False
        for places, ((at, words), _) in zip(groups.values(), answers, strict=True):
            for place, word in zip(places, words, strict=True):
                job = self._jobs[place]
                if word == b"new":
                    self._outcomes[place] = Receipt(job, at, None)
                elif word == b"upload":
                    wanted.append(place)
                else:
                    self._outcomes[place] = self._limits.refusal(job, word) or Receipt(
                        job, at, word
                    )
                    has_spare_room |= place not in refused
        if has_spare_room:  # The hub held it for jobs that were there already. Others may fit now.
            for place in refused:
                if isinstance(self._outcomes[place], QueueFull):
                    del self._outcomes[place]
        return wanted

    def _call(
        self, partition: Partition, places: Sequence[int], refused: Mapping[int, str]
    ) -> Call:
        """What lua/lib/admission.lua reads."""
        link, jobs = self._link, [self._jobs[place] for place in places]
        args = self._args | {
            "names": [link.name(job.id) for job in jobs],
            "queues": [job.queue for job in jobs],
            "weights": [job.weight for job in jobs],
            "batches": [
                bool(job.chunks)
                and {
                    "boards": job.boards,
                    "chunks": [chunk.boards for chunk in job.chunks],
                    "bytes": sum(len(chunk.text) for chunk in job.chunks),
                    "upload": f"{self._id}-{place}",
                }
                for place, job in zip(places, jobs, strict=True)
            ],
        }
        if not link.layout.is_spread:
            args |= self._limits.as_args()
        elif refused:
            args["refusals"] = [refused.get(place, False) for place in places]
        return Call(partition, args, [job.record for job in jobs])

    def _uploads(self, places: Sequence[int]) -> Iterator[list[tuple[Partition, Command]]]:
        trip: list[tuple[Partition, Command]] = []
        size = 0
        for place in places:
            partition = self._link.layout.partition_of(self._jobs[place].id)
            key, first = partition.upload(f"{self._id}-{place}"), 0
            for chunk in self._jobs[place].chunks:
                if trip and size + len(chunk.text) > _BYTES_A_TRIP:
                    yield trip
                    trip, size = [], 0
                writes = [("HSET", key, first, chunk.text), ("PEXPIRE", key, _UPLOAD_KEPT)]
                trip += [(partition, command) for command in (("MULTI",), *writes, ("EXEC",))]
                first, size = first + chunk.boards, size + len(chunk.text)
        if trip:
            yield trip


class _Limits(NamedTuple):
    queue_limit: int
    tenant_limit: int | None

    def as_args(self) -> dict[str, int]:
        return {name: limit for name, limit in self._asdict().items() if limit}

    def refusal(self, job: Submission, answer: bytes) -> SubmitError | None:
        """The error that admission's answer stands for, if it is not a record."""
        if answer == b"conflict":
            return IdConflict(f"the ID {job.id} already belongs to a different job")
        if answer in (b"queue", b"tenant"):
            limit = self.tenant_limit if answer == b"tenant" else self.queue_limit
            whose = "this tenant's" if answer == b"tenant" else "its"
            cause = f"the queue is full: {whose} limit is {limit:,} boards"
            never_fits = job.boards > min(self.as_args().values())
        elif answer in (b"memory", b"size"):
            cause, never_fits = "Redis has no room left for more work", answer == b"size"
        else:
            return None
        advice = "this can never fit: split the batch" if never_fits else "try again later"
        error = QueueFull(f"{cause}; {advice}")
        error.is_tenants_limit, error.never_fits = answer == b"tenant", never_fits
        return error
