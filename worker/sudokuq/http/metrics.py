"""Prometheus metrics. They come from Redis, so every gateway reports the whole deployment."""

from collections.abc import Iterator, Mapping

from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from sudokuq.models import ServiceStatus

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def render(status: ServiceStatus) -> bytes:
    return generate_latest(_Snapshot(status))


class _Snapshot(Collector):
    def __init__(self, status: ServiceStatus) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status, totals = self._status, self._status.totals
        ended = CounterMetricFamily("sudokuq_jobs", "Ended jobs", labels=["outcome"])
        for state, count in totals.jobs.items():
            ended.add_metric([state], count)
        yield ended
        yield CounterMetricFamily("sudokuq_jobs_submitted", "Recorded jobs", totals.submitted)
        yield CounterMetricFamily("sudokuq_boards_judged", "Boards with a verdict", totals.boards)
        yield CounterMetricFamily(
            "sudokuq_redeliveries", "Messages sent again after a fault", totals.redeliveries
        )
        yield CounterMetricFamily(
            "sudokuq_set_aside", "Messages and records that could not be read", totals.set_aside
        )
        buckets = [(str(bound), count) for bound, count in totals.ended_within.items()]
        yield HistogramMetricFamily(
            "sudokuq_time_to_result_seconds",
            "From a job's acceptance to its end",
            [*buckets, ("+Inf", sum(totals.jobs.values()))],
            totals.seconds_to_result,
        )

        queues = {queue.name: queue for queue in status.queues}
        yield _by_queue(
            "sudokuq_queue_boards",
            "Boards accepted and not yet judged",
            {name: queue.boards for name, queue in queues.items()},
        )
        yield _by_queue(
            "sudokuq_queue_messages",
            "Celery messages waiting",
            {name: queue.messages for name, queue in queues.items()},
        )
        yield _by_queue(
            "sudokuq_queue_oldest_age_seconds",
            "How long the oldest waiting job has waited",
            {name: queue.oldest_age for name, queue in queues.items()},
        )
        yield _by_queue(
            "sudokuq_queue_processes",
            "Live worker processes that serve the queue",
            {name: sum(w.processes for w in status.workers if name in w.queues) for name in queues},
        )
        yield GaugeMetricFamily("sudokuq_workers", "Live workers", len(status.workers))


def _by_queue(name: str, meaning: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(name, meaning, labels=["queue"])
    for queue, value in values.items():
        gauge.add_metric([queue], value)
    return gauge
