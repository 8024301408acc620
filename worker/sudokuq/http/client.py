"""The gateway's client, in which submissions that arrive together share one trip to Redis."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from copy import copy
from typing import Self

from sudokuq.client import AsyncClient, submitting
from sudokuq.errors import SubmitError
from sudokuq.logs import about
from sudokuq.models import JobStatus
from sudokuq.settings import Settings
from sudokuq.store.admission import Receipt
from sudokuq.store.jobs import read_lazily
from sudokuq.store.readiness import check_ready
from sudokuq.store.submissions import Submission

log = logging.getLogger("sudokuq.gateway")

_IDS_A_READ = 200


class GatewayClient(AsyncClient):
    """There is no timer: a job leaves at once or, if a trip is under way, on the next one."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(**dict(settings))
        self._boarding: list[tuple[Submission, asyncio.Future[Receipt | SubmitError]]] = []
        self._shuttle: asyncio.Task[None] | None = None
        self._by_tenant: dict[str, Self] = {}
        self.tenants = self._link.tenants

    def for_tenant(self, tenant: str) -> Self:
        """That tenant's client, on the same connections."""
        if tenant not in self._by_tenant:
            client = self._by_tenant[tenant] = copy(self)
            client._link, client._boarding = self._link.for_tenant(tenant), []
        return self._by_tenant[tenant]

    def has_webhook(self) -> bool:
        return self._link.has_webhook()

    def most_boards(self) -> int:
        """That the tenant may have waiting, and so the largest batch that could be accepted."""
        own, shared = self.tenants.current.queue_limit(self._link.tenant), self._link.settings
        return min(own or shared.queue_limit, shared.queue_limit)

    async def accept(self, submission: Submission) -> Receipt:
        """Return once the job is recorded."""
        if submission.chunks:  # A batch may be megabytes long, so nobody waits behind one.
            (outcome,) = await self.accept_many([submission])
        else:
            seat = asyncio.get_running_loop().create_future()
            self._boarding.append((submission, seat))
            if not self._shuttle or self._shuttle.done():
                self._shuttle = asyncio.create_task(self._make_trips())
            outcome = await seat
        if isinstance(outcome, SubmitError):
            raise outcome.about([submission.id])
        return outcome

    async def accept_many(self, submissions: Sequence[Submission]) -> list[Receipt | SubmitError]:
        outcomes = await self._driver.run(submitting.accept(self._link, submissions))
        job_ids = [outcome.submission.id for outcome in outcomes if isinstance(outcome, Receipt)]
        log.info(
            "accepted %d of %d jobs",
            len(job_ids),
            len(submissions),
            extra=about(self._link.tenant, job_ids),
        )
        if len(job_ids) < len(submissions):
            self._log_refusals(submissions, outcomes)
        return outcomes

    async def look_up(self, job_ids: Sequence[str]) -> AsyncIterator[tuple[str, JobStatus | None]]:
        for start in range(0, len(job_ids), _IDS_A_READ):
            some = job_ids[start : start + _IDS_A_READ]
            statuses = await self._driver.run(read_lazily(self._link, some))
            for pair in zip(some, statuses, strict=True):
                yield pair

    async def check_ready(self) -> None:
        await self._driver.run(check_ready(self._link))

    def _log_refusals(
        self, submissions: Sequence[Submission], outcomes: Sequence[Receipt | SubmitError]
    ) -> None:
        refused = defaultdict(list)
        for submission, outcome in zip(submissions, outcomes, strict=True):
            if isinstance(outcome, SubmitError):
                refused[str(outcome)].append(submission.id)
        for cause, job_ids in refused.items():
            log.warning("refused: %s", cause, extra=about(self._link.tenant, job_ids))

    async def _make_trips(self) -> None:
        while self._boarding:
            aboard, self._boarding = self._boarding, []
            try:
                outcomes = await self.accept_many([submission for submission, _ in aboard])
                for (_, seat), outcome in zip(aboard, outcomes, strict=True):
                    if not seat.done():
                        seat.set_result(outcome)
            except Exception as error:  # A bug must fail these requests, not hang them.
                for _, seat in aboard:
                    if not seat.done():
                        seat.set_exception(error)
