"""The Celery app and its configuration.

Celery wakes idle workers and runs their processes. Which work is waiting, running or done is kept
in the store, so a lost or repeated Celery message does no harm.
"""

import gc
import logging
from typing import Any
from urllib.parse import urlsplit

import billiard.util
from celery import Celery, signals
from kombu import Exchange, Queue

from sudokuq import tracing
from sudokuq.judge.library import warm_up
from sudokuq.logs import set_up_logging
from sudokuq.queue.progress import announce_shutdown
from sudokuq.queue.receiver import Receiver
from sudokuq.queue.runtime import link, log, settings
from sudokuq.queue.sweeper import Sweeper
from sudokuq.queue.webhooks import Webhooks
from sudokuq.secret_files import reread
from sudokuq.store.keys import QUEUES


def _shown_url() -> str:
    """Return a URL with no secrets, for Celery's banner and Flower. It is not used to connect."""
    url = urlsplit(settings.redis.redis_py_url)
    return f"redis://{url.netloc.rpartition('@')[2]}{url.path}" if url.hostname else "redis://"


_callers_backend = settings.celery_result_backend


class _App(Celery):
    """A Celery app that ignores CELERY_BROKER_URL and CELERY_RESULT_BACKEND.

    Those variables are meant for another app that shares an image or a shell with this one. Celery
    lets them override `conf`, but not the attribute and the methods below.
    """

    backend_cls: Any = (
        _callers_backend.get_secret_value()
        if _callers_backend
        else f"sudokuq.queue.backend:Backend+{_shown_url()}"
    )

    def reread_backend_url(self) -> None:
        """Make this thread's result backend anew from its URL's file, as for a new password."""
        if url := reread(_callers_backend):
            self.backend_cls = url
            self._backend = self._get_backend()

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(_shown_url(), **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(_shown_url(), **options)

    def connection(self, hostname: str | None = None, *args: Any, **options: Any) -> Any:
        return super().connection(_shown_url(), *args, **options)


# A program that imports this may have a Celery app of its own, and Django's settings are not ours.
app = _App("sudokuq", include=["sudokuq.queue.tasks"], set_as_current=False, fixups=[])
app.conf.update(
    result_backend=_App.backend_cls,
    broker_url=_shown_url(),
    broker_transport="sudokuq.queue.transport:Transport",
    broker_transport_options={
        # The sweeper recovers lost messages. kombu's way costs two more writes a message, still
        # loses some, fails when Redis is full, and shares its keys with other apps.
        "ack_emulation": False,
        # Within how many seconds a connection that has died silently is noticed.
        "health_check_interval": 2,
        "global_keyprefix": link.layout.celery_prefix,
    },
    result_backend_transport_options={
        "global_keyprefix": "" if _callers_backend else link.layout.celery_prefix
    },
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Redis that is loading, full or a replica answers with errors, which must not end a worker.
    broker_channel_error_retry=True,
    task_queues=[Queue(name, Exchange(name), name) for name in QUEUES],
    # Keeps `celery inspect`, `revoke` and Flower apart from other apps on the same Redis.
    control_exchange="sudokuq",
    event_exchange="sudokuq.events",
    # A process for each core that affinity and the CPU quota leave to this worker.
    worker_concurrency="auto",
    worker_consumer="sudokuq.queue.consumer:Consumer",
    # Take a message only for a free process, so that none sits unseen in a slow worker.
    worker_disable_prefetch=True,
    # With no prefetching there is nothing to reduce after a reconnect.
    worker_enable_prefetch_count_reduction=False,
    # A running task outlives an outage: it stores its result when Redis is back.
    worker_cancel_long_running_tasks_on_connection_loss=False,
    # How long a dead process's task goes unreported. The default is 10 s.
    worker_lost_wait=0.1,
    # A new process may start slowly on a busy machine. The default is 4 s.
    worker_proc_alive_timeout=30,
    # A last resort for a frozen process. watchdog.py enforces the real time limit.
    task_time_limit=40 * settings.time_limit,
    # A caller's own result backend that hangs must count as an outage, not as a slow task.
    redis_socket_timeout=settings.timeout,
    redis_socket_connect_timeout=settings.timeout,
    result_expires=max(round(settings.result_ttl), 1),
)
app.steps["consumer"].update({Receiver, Sweeper, Webhooks})


@signals.setup_logging.connect
def _use_our_logs(**_: Any) -> None:
    set_up_logging(settings)
    pool_log = billiard.util.get_logger()  # It would write bare lines, even among JSON ones.
    pool_log.propagate, pool_log.level = True, logging.ERROR


@signals.worker_init.connect
def _get_ready_to_judge(sender: Any, **_: Any) -> None:
    """Load the judging code before the pool forks, so that all processes share it at once."""
    if sender.app is app and not warm_up(waits_for="cache"):
        log.warning("Numba is not installed, so judging will be slower: install sudokuq[fast]")
    gc.freeze()  # Otherwise each process's collector would touch, and so copy, Numba's objects.


@signals.worker_shutting_down.connect
def _put_back_long_tasks(**_: Any) -> None:
    announce_shutdown()


@signals.worker_process_shutdown.connect
def _send_the_last_spans(**_: Any) -> None:
    tracing.flush()


@signals.celeryd_init.connect
def _serve_only_our_queues(instance: Any, options: dict[str, Any], **_: Any) -> None:
    """Consume only sudokuq's queues. The default queue, "celery", is for callers' chained tasks."""
    if instance.app is app and not options.get("queues"):
        app.select_queues(QUEUES)
