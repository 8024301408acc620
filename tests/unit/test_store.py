"""The record's changes of state, one script at a time, on fakeredis."""

import json
import time

import fakeredis
import pytest
from redis import RedisError

from sudokuq import ErrorInfo, IdConflict, validate
from sudokuq.client import waiting
from sudokuq.judge import judge_jobs
from sudokuq.models import parse_job
from sudokuq.queue.envelopes import screen
from sudokuq.settings import Settings
from sudokuq.store import jobs, tasks
from sudokuq.store.overview import overview
from sudokuq.store.steps import Link
from sudokuq.store.submissions import make_submission
from sudokuq.store.tasks import Ticket
from tests.support.boards import CLASHING, SMALL

(FINDINGS,) = judge_jobs([parse_job(CLASHING)], [1])


class Store:
    """Plays producer, broker and worker by hand. Grace and lease end almost at once."""

    def __init__(self):
        self.redis = fakeredis.FakeRedis(protocol=2)
        self.redis.response_callbacks.clear()
        self.link = Link(Settings(grace=0.001, time_limit=0.001))

    def do(self, operation, *args):
        op = operation(self.link, *args)
        try:
            step = next(op)
            while True:
                try:
                    answer = self.redis.execute_command(*step.words)
                except RedisError as error:
                    step = op.throw(error)
                else:
                    step = op.send(answer)
        except StopIteration as stop:
            return stop.value

    def submit(self, *job_ids, board=CLASHING):
        return self.do(
            jobs.accept, [make_submission(parse_job(board), job_id) for job_id in job_ids]
        )

    def take(self):
        message = screen(self.redis.rpop("sudokuq"), "sudokuq")
        return Ticket(*json.loads(message["body"])[0])

    def claim(self, ticket):
        claimed = self.do(tasks.claim, ticket)
        return claimed and [job_id.decode() for job_id in claimed[1][::2]]

    def sweep(self, saw_outage=False):
        """Twice: once to notice, and once more after the grace period."""
        recovered = 0
        for _ in range(2):
            time.sleep(0.01)
            recovered += self.do(tasks.sweep, saw_outage)[0]
        return recovered

    def state(self, job_id):
        status = self.do(waiting.get, job_id)
        return status.state, status.attempts


@pytest.fixture
def store():
    return Store()


def test_a_job_goes_from_queued_to_running_to_done(store):
    store.submit("a")
    assert store.state("a") == ("queued", 0)
    ticket = store.take()
    assert (store.claim(ticket), store.state("a")) == (["a"], ("running", 1))
    store.do(tasks.finish_jobs, ticket, {"a": FINDINGS})
    assert store.do(waiting.get, "a").result == validate(CLASHING)


def test_the_first_result_wins_and_is_counted_once(store):
    store.submit("a")
    store.claim(ticket := store.take())
    assert store.do(tasks.finish_jobs, ticket, {"a": FINDINGS}) == []
    late = {"a": ErrorInfo(code="late", message="")}
    assert store.do(tasks.finish_jobs, ticket, late) is None
    assert store.do(overview).totals.jobs == {"done": 1, "failed": 0, "cancelled": 0}


def test_an_id_is_taken_within_one_call_too(store):
    first, again = store.submit("a", "a")
    (other,) = store.submit("a", board=SMALL)
    assert again.status() == first.status()
    assert isinstance(other, IdConflict)
    assert store.claim(store.take()) == ["a"]


def test_a_job_never_joins_a_message_that_has_left_the_queue(store):
    store.submit("a")
    store.submit("b")
    ticket = store.take()
    store.submit("c")
    assert (store.claim(ticket), store.claim(store.take())) == (["a", "b"], ["c"])


def test_only_a_message_that_left_the_queue_is_published_again_and_goes_first(store):
    store.submit("lost")
    stale = store.take()
    store.submit("waiting")
    assert store.sweep() == 1
    assert store.sweep() == 0
    assert store.claim(stale) is None
    assert [store.claim(store.take()) for _ in range(2)] == [["lost"], ["waiting"]]


def test_a_few_callers_messages_at_the_head_hide_no_loss(store):
    store.submit("lost")
    store.take()
    store.redis.lpush("sudokuq", *["from a Celery caller"] * 5)
    assert store.sweep() == 1


def test_an_endless_backlog_of_callers_hides_no_loss_and_raises_no_false_alarm(store):
    def backlog_moves_on(messages):
        for number in range(messages):
            store.redis.rpoplpush("sudokuq", "sudokuq")
            submission = make_submission(parse_job(SMALL), f"caller-{messages}-{number}")
            for ticket in store.do(tasks.adopt, submission, "{}", ("cancelled", None)):
                store.do(tasks.finish_reply, ticket)

    store.submit("lost")
    store.take()
    store.redis.lpush("sudokuq", *["from a Celery caller"] * 40)
    assert store.sweep() == 0
    backlog_moves_on(39)
    assert store.sweep() == 0
    backlog_moves_on(1)
    assert store.sweep() == 1


@pytest.mark.parametrize(("saw_outage", "attempts"), [(False, 2), (True, 1)])
def test_an_ended_lease_uses_an_attempt_unless_redis_was_away(store, saw_outage, attempts):
    store.submit("a")
    store.claim(stale := store.take())
    store.sweep(saw_outage)
    assert store.state("a") == ("queued", 1)
    assert store.do(tasks.finish_jobs, stale, {"a": FINDINGS}) is None
    store.claim(store.take())
    assert store.state("a") == ("running", attempts)


def test_a_shared_message_that_fails_is_split_in_order_and_blames_nobody(store):
    store.submit("a", "b", "c")
    store.claim(ticket := store.take())
    store.do(jobs.cancel, "b")
    store.do(tasks.abandon, ticket, "it died")
    assert [store.claim(store.take()) for _ in range(2)] == [["a"], ["c"]]
    assert store.state("a") == store.state("c") == ("running", 1)
    assert store.do(overview).queues[0].boards == 2
