"""Dramatiq with its Redis result backend. A thread a process suits work that never blocks."""

import os

import dramatiq
from dramatiq.brokers.redis import RedisBroker
from dramatiq.results import Results
from dramatiq.results.backends import RedisBackend

from benchmarks.peers.plain import is_valid

WORKER = ["-m", "dramatiq", __name__, "--processes", "2", "--threads", "1"]
# Its default of two messages a thread would leave a worker sleeping between polls.
os.environ.setdefault("dramatiq_queue_prefetch", "100")

url = os.environ["SUDOKUQ_REDIS_URL"]
broker = RedisBroker(url=url)
broker.add_middleware(Results(backend=RedisBackend(url=url)))
dramatiq.set_broker(broker)
check = dramatiq.actor(is_valid, store_results=True)


def each(boards):
    sent = [check.send(board) for board in boards]
    return [message.get_result(block=True, timeout=60_000) for message in sent]
