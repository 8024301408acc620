"""Keep a sender of webhooks running beside the worker, once any tenant has a webhook."""

import os
import subprocess
import sys
from contextlib import suppress
from time import monotonic
from typing import Any

from celery import bootsteps

from sudokuq.queue.runtime import link, log

_SECONDS_BETWEEN_CHECKS = 1
_SECONDS_TO_STOP = 5
_SECONDS_BETWEEN_STARTS = 10


class Webhooks(bootsteps.StartStopStep):
    """A Celery bootstep that starts the sender, and starts it again if it dies.

    The sender is a process, because a thread would compete for the GIL with the loop that hands out
    work. When Celery loses Redis and stops this step, the sender runs on and reconnects by itself.
    """

    _timer: Any = None
    _next_start = 0.0
    _sender: subprocess.Popen[bytes] | None = None

    def start(self, parent: Any) -> None:
        self._keep_running()
        self._timer = parent.timer.call_repeatedly(_SECONDS_BETWEEN_CHECKS, self._keep_running)

    def stop(self, parent: Any) -> None:
        if self._timer:
            self._timer.cancel()

    def shutdown(self, parent: Any) -> None:
        self.stop(parent)
        if self._sender:
            self._sender.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._sender.wait(_SECONDS_TO_STOP)
            self._sender.kill()

    def _keep_running(self) -> None:
        if self._sender and self._sender.poll() is None:
            return
        if self._sender and self._sender.returncode:
            log.error("the sender of webhooks ended with status %d", self._sender.returncode)
        self._sender = None
        tenants = link.tenants.current.tenants.values()
        if monotonic() >= self._next_start and any(tenant.webhook for tenant in tenants):
            self._next_start = monotonic() + _SECONDS_BETWEEN_STARTS
            # -P keeps the files of the working folder from being taken for modules.
            command = [sys.executable, "-P", "-m", "sudokuq.webhooks", str(os.getpid())]
            self._sender = subprocess.Popen(command, stdin=subprocess.DEVNULL)
