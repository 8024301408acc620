"""A worker's settings and its way to the store. Pool processes inherit them by fork."""

import logging

from sudokuq.redis_io.driver import Driver
from sudokuq.settings import Settings
from sudokuq.store import tasks
from sudokuq.store.link import Link
from sudokuq.tenants import DEFAULT_TENANT

log = logging.getLogger("sudokuq.worker")
settings = Settings.load()
link = Link(settings).for_tenant(DEFAULT_TENANT)  # Which owns all jobs of Celery callers.
run = Driver(settings).run


def set_aside(reason: str, content: bytes, extra: dict[str, object] | None = None) -> None:
    log.error("set aside: %s", reason, extra=extra)
    run(tasks.set_aside(link, reason, content))
