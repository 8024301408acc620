"""Send what is owed. Each tenant has its own connections and pace, so none waits for another."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

import httpx

from sudokuq.errors import SudokuqError
from sudokuq.logs import about
from sudokuq.models import JobStatus
from sudokuq.redis_io.async_driver import AsyncDriver
from sudokuq.settings import Settings
from sudokuq.store import jobs, webhooks
from sudokuq.store.keys import Partition
from sudokuq.store.link import Link
from sudokuq.store.webhooks import Owed
from sudokuq.tenants import Webhook
from sudokuq.webhooks.request import post

log = logging.getLogger("sudokuq.webhooks")

_SECONDS_TO_FINISH = 3  # For those under way at a stop. Others come again when their leases end.
_AT_ONCE = 16  # For each tenant.
_LOOK_AGAIN, _LOOK_AGAIN_ON_A_CLUSTER = 0.1, 0.5
# Once this many have failed in a row, each failure holds its place for a while. So a receiver that
# is down gets a few requests a second, however many it is owed.
_FAILURES_IN_A_ROW, _HOLD = 2 * _AT_ONCE, 2


async def send_webhooks(settings: Settings, goes_on: Callable[[], bool]) -> None:
    link, driver = Link(settings), AsyncDriver(settings)
    senders: dict[str, _Sender] = {}
    while goes_on():
        with suppress(SudokuqError):  # The worker reports an outage.
            for tenant, partitions in (await driver.run(webhooks.find(link.in_haste()))).items():
                if link.tenants.current.webhook(tenant):
                    if tenant not in senders:
                        senders[tenant] = _Sender(link.for_tenant(tenant), driver)
                    senders[tenant].look_in(partitions)
        await asyncio.sleep(_LOOK_AGAIN_ON_A_CLUSTER if link.layout.is_spread else _LOOK_AGAIN)
    await asyncio.gather(*(sender.stop() for sender in senders.values()))
    await driver.close()


class _Sender:
    """One tenant's."""

    def __init__(self, link: Link, driver: AsyncDriver) -> None:
        self._link, self._driver = link, driver
        self._http: httpx.AsyncClient | None = None
        self._partitions: deque[Partition] = deque()
        self._taking: asyncio.Task[None] | None = None
        self._under_way: set[asyncio.Task[None]] = set()
        self._failures = 0

    def look_in(self, partitions: Sequence[Partition]) -> None:
        self._partitions += set(partitions).difference(self._partitions)
        if not self._taking or self._taking.done():
            self._taking = asyncio.create_task(self._take_all())

    async def stop(self) -> None:
        self._partitions.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_FINISH):
                await asyncio.gather(*filter(None, [self._taking]))
                await asyncio.gather(*self._under_way)
        if self._http:
            await self._http.aclose()

    async def _take_all(self) -> None:
        while self._partitions:
            if not (room := _AT_ONCE - len(self._under_way)):
                await asyncio.wait(self._under_way, return_when=asyncio.FIRST_COMPLETED)
                continue
            partition, taken = self._partitions[0], []
            with suppress(SudokuqError):
                taken = await self._driver.run(
                    webhooks.take(self._link.in_haste(), partition, room)
                )
            if len(taken) == room:
                self._partitions.rotate(-1)
            elif self._partitions:
                self._partitions.popleft()
            for owed in taken:
                self._under_way.add(task := asyncio.create_task(self._send(owed)))
                task.add_done_callback(self._under_way.discard)

    async def _send(self, owed: Owed) -> None:
        """Whatever goes wrong, the webhook is due again when its lease ends."""
        extra = about(self._link.tenant, [owed.job_id])
        try:
            if cause := await self._try(owed):
                log.warning("a webhook failed: %s", cause, extra=extra)
        except SudokuqError as error:
            log.warning("a webhook is delayed: %s", error, extra=extra)
        except Exception:
            log.exception("a webhook could not be sent", extra=extra)
        if self._failures >= _FAILURES_IN_A_ROW:
            await asyncio.sleep(_HOLD)

    async def _try(self, owed: Owed) -> str:
        """Returns why it was not delivered, or nothing."""
        link, run = self._link, self._driver.run
        if not (webhook := link.tenants.current.webhook(link.tenant)):
            return "the tenant has no webhook any more"
        # Like any reader, the receiver is shown no ending that a failover could take back.
        (status,) = await run(jobs.read(link, [owed.job_id]))
        if not (status and status.finished_at):
            await run(webhooks.settle(link, owed, None))
            return "its job's result is no longer kept"
        cause = await self._post(webhook, status)
        self._failures = self._failures + 1 if cause else 0
        await run(webhooks.settle(link, owed, status, cause))
        return cause

    async def _post(self, webhook: Webhook, status: JobStatus) -> str:
        try:
            self._http = self._http or httpx.AsyncClient(timeout=None)
        except (OSError, ImportError, ValueError, httpx.InvalidURL) as error:
            return f"a worker's proxy or certificate variables are unusable: {type(error).__name__}"
        timeout = self._link.settings.webhook_timeout
        return await post(self._http, webhook, self._link.tenant, status, timeout)
