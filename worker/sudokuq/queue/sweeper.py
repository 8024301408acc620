"""The heartbeat and the sweep, on the timer of every worker's main process."""

from contextlib import suppress
from typing import Any

from celery import bootsteps

from sudokuq.errors import SudokuqError
from sudokuq.models.status import WorkerStatus
from sudokuq.queue.runtime import link, log, run, settings
from sudokuq.store import tasks
from sudokuq.store.readiness import warnings

_HEARTBEAT = 2.0
_MISSED_HEARTBEATS = 3
_SWEEPS_A_TICK = 10

_link = link.in_haste()  # While it tries, the worker takes no message.


class Sweeper(bootsteps.StartStopStep):
    """Celery stops this step when it loses Redis, and starts it again on reconnecting."""

    requires = ("celery.worker.consumer.tasks:Tasks",)  # type: ignore[assignment]

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent, **options)
        self._timers: list[Any] = []
        self._saw_outage = False
        self._worker: WorkerStatus | None = None

    def start(self, parent: Any) -> None:
        self._saw_outage = parent.restart_count > 0
        self._worker = _describe(parent)
        self._timers = [parent.timer.call_repeatedly(_HEARTBEAT, self._beat, (parent,))]
        if settings.sweep_interval:
            self._timers.append(parent.timer.call_repeatedly(settings.sweep_interval, self._sweep))
            self._sweep()
        with suppress(SudokuqError):
            for warning in run(warnings(_link)):
                log.warning("%s", warning)
        self._beat(parent)

    def stop(self, parent: Any) -> None:
        while self._timers:
            self._timers.pop().cancel()

    def shutdown(self, parent: Any) -> None:
        if parent.connection and self._worker:
            with suppress(SudokuqError):
                run(tasks.heartbeat(link, self._worker, None))

    def _beat(self, consumer: Any) -> None:
        with suppress(SudokuqError):
            run(tasks.heartbeat(_link, _describe(consumer), _HEARTBEAT * _MISSED_HEARTBEATS))

    def _sweep(self) -> None:
        for done in range(_SWEEPS_A_TICK):
            try:
                more = run(tasks.sweep(_link, self._saw_outage, goes_on=done > 0)).more_to_do
            except SudokuqError as error:
                log.warning("could not sweep: %s", error)
                self._saw_outage = True
                return
            self._saw_outage = False
            if not more:
                return


def _describe(consumer: Any) -> WorkerStatus:
    queues = sorted(consumer.app.amqp.queues.consume_from)
    return WorkerStatus(
        name=consumer.hostname, queues=queues, processes=consumer.pool.num_processes
    )
