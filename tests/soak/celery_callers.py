"""Stock Celery producers for the soak, with none of sudokuq's code."""

import json
import time
from contextlib import suppress
from uuid import uuid4

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from sudokuq import validate

COUNTDOWNS = (None, None, 2, 6, 15)


class CeleryCallers:
    def __init__(self, live, ledger, replicas):
        self.live, self.ledger, self.replicas = live, ledger, replicas
        self.prefix = "sudokuq:{hub}:" if "+cluster" in live.url else ""
        self.sent = {}

    def send(self, boards):
        jobs = {f"celery-{uuid4()}": {"board": board} for board in boards}
        while not self._try_to_send(jobs):
            assert time.monotonic() < self.ledger.deadline, "Redis never came back"
            time.sleep(0.5)
        self.sent |= jobs
        self.ledger.jobs.update(jobs)

    def _try_to_send(self, jobs):
        """Celery does not wait for replicas. A message counts as in Redis once they have it."""
        options = {"global_keyprefix": self.prefix, "socket_timeout": 3, "max_retries": 0}
        with suppress(OperationalError, RedisError):
            url = self.live.topology.primary().url
            with (
                Redis.from_url(url, socket_timeout=3, single_connection_client=True) as raw,
                Celery(broker=url, set_as_current=False, broker_transport_options=options) as app,
            ):
                history = raw.info("replication")["master_replid"]
                for number, (job_id, job) in enumerate(jobs.items()):
                    how = {"countdown": COUNTDOWNS[number % len(COUNTDOWNS)], "retry": False}
                    app.send_task("sudokuq.validate", [job], task_id=job_id, queue="sudokuq", **how)
                raw.set(f"{self.prefix}soak", 1, px=1000)
                is_replicated = raw.wait(self.replicas, 2000) == self.replicas
                return is_replicated and (
                    not self.replicas or raw.info("replication")["master_replid"] == history
                )
        return False

    def without_the_right_reply(self):
        """Return how many callers find no verdict, or a wrong one, in Celery's result backend."""
        raw = self.live.topology.primary().raw
        replies = [raw.get(f"{self.prefix}celery-task-meta-{job_id}") for job_id in self.sent]
        return sum(
            json.loads(reply or "{}").get("result") != validate(job).model_dump(mode="json")
            for reply, job in zip(replies, self.sent.values(), strict=True)
        )
