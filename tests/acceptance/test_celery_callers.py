"""Services that already have Celery, and Celery's own tools."""

import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from celery import Celery, chord
from celery.exceptions import TaskRevokedError

from sudokuq import Client, validate
from sudokuq.cli.local import free_port
from tests.support.boards import CLASHING, PUZZLE, SMALL
from tests.support.deployment import Deployment
from tests.support.faulty import GATED, KILLS, KILLS_ITS_READER
from tests.support.processes import answers, eventually
from tests.support.servers import DURABLE, RedisServer
from tests.support.their_app import make_app

CELERY = [sys.executable, "-m", "celery"]
OUR_APP = [*CELERY, "-A", "sudokuq.queue.app"]


def start_their_worker(live):
    flags = ["-A", "tests.support.their_app", "-b", live.url, "--result-backend", live.url]
    return live.spawn([*CELERY, *flags, "worker", "-P", "solo", "--without-mingle"])


def validation(app, *args, **options):
    return app.signature("sudokuq.validate", args, queue="sudokuq", **options)


@pytest.fixture(scope="module")
def shared(real_redis, tmp_path_factory):
    """Their worker and ours, started by Celery's own command, on one Redis database."""
    with Deployment(tmp_path_factory.mktemp("shared")) as live, make_app(live.url) as live.theirs:
        start_their_worker(live)
        live.worker("-l", "info", program=OUR_APP)
        yield live


@pytest.mark.parametrize("job", [{"board": CLASHING}, {"board": PUZZLE, "check": "solutions"}])
def test_the_result_is_there_by_async_result_and_by_job_id(shared, job):
    sent = shared.theirs.send_task("sudokuq.validate", args=[job], queue="sudokuq")
    assert sent.get(30) == validate(job).model_dump(mode="json")
    assert shared.client.get(sent.id).result == validate(job)


def test_a_batch_answers_with_its_status(shared):
    status = validation(shared.theirs, {"boards": [SMALL, CLASHING]}).delay().get(30)
    assert (status["counts"]["valid"], status["counts"]["invalid"]) == (1, 1)
    assert [row.valid for row in shared.client.results(status["id"])] == [True, False]


@pytest.mark.parametrize(("option", "seconds"), [("eta", 0.3), ("expires", 60)])
def test_a_later_step_may_have_a_datetime(shared, option, seconds):
    when = {option: datetime.now(UTC) + timedelta(seconds=seconds)}
    label = shared.theirs.signature("theirs.label", ["timed"], **when)
    assert (validation(shared.theirs, SMALL) | label).delay().get(20) == "timed: fine"


def test_it_is_a_step_in_chains_links_and_chords(shared):
    theirs = shared.theirs
    label = theirs.signature("theirs.label", ["daily"])
    steps = theirs.signature("theirs.fetch", [CLASHING]) | validation(theirs) | label
    assert steps.delay().get(30) == "daily: wrong"

    linked = theirs.signature("theirs.label", ["linked"], task_id="the-link")
    validation(theirs, SMALL).apply_async(link=linked)
    assert theirs.AsyncResult("the-link").get(30) == "linked: fine"

    header = [validation(theirs, board) for board in (SMALL, CLASHING, PUZZLE)]
    assert chord(header, theirs.signature("theirs.count_valid"), app=theirs).delay().get(30) == 2


@pytest.mark.parametrize(
    ("args", "options", "words"),
    [
        ([{"board": "x" * 16}], {}, "r1c1"),
        ([{"board": SMALL, "id": "other"}], {}, "task's ID"),
        ([{"board": SMALL, "__type__": "nothing", "__value__": 1}], {}, "__type__"),
        ([{"board": "\ud800" * 16}], {}, "r1c1"),
        ([], {}, "one argument"),
        ([SMALL], {"serializer": "pickle"}, "json serializer"),
    ],
)
def test_a_malformed_job_ends_failed_with_the_reason(shared, args, options, words):
    sent = shared.theirs.send_task("sudokuq.validate", args, queue="sudokuq", **options)
    with pytest.raises(Exception, match=words):
        sent.get(30)
    status = shared.client.get(sent.id)
    assert (status.state, status.error.code) == ("failed", "malformed")


def test_a_failure_reaches_the_end_of_its_chain(shared):
    steps = validation(shared.theirs, "bad") | shared.theirs.signature("theirs.label", ["x"])
    with pytest.raises(Exception, match="3 cells"):
        steps.delay().get(30)


def test_celerys_own_options_are_honoured(shared):
    job = validation(shared.theirs, SMALL)
    assert job.apply_async(countdown=0.2, compression="gzip", priority=5).get(30)["solved"]
    expired = job.apply_async(countdown=0.3, expires=0.1)
    with pytest.raises(TaskRevokedError):
        expired.get(30)
    assert shared.client.get(expired.id).state == "cancelled"


def test_a_task_id_of_another_job_fails_and_leaves_that_job_alone(shared):
    ours = shared.client.wait(shared.client.submit(SMALL, id="taken"))
    with pytest.raises(Exception, match="different job"):
        validation(shared.theirs, CLASHING, task_id="taken").delay().get(30)
    assert shared.client.get("taken") == ours


def test_our_own_clients_pay_nothing_for_the_result_backend(service):
    service.client.wait(service.client.submit(SMALL))
    assert not service.redis.raw.keys("celery-task-meta*")


def test_neither_app_disturbs_the_other(shared):
    ping = subprocess.run(
        [*OUR_APP, "inspect", "ping", "-t", "2"], env=shared.env(), capture_output=True, text=True
    )
    assert "1 node online" in ping.stdout
    assert len(shared.theirs.control.ping(timeout=1)) == 1
    assert shared.client.status().workers[0].queues == ["sudokuq", "sudokuq.bulk"]


def test_flower_sees_the_worker_and_its_tasks(shared, monkeypatch):
    monkeypatch.setenv("FLOWER_UNAUTHENTICATED_API", "true")
    port = free_port()
    flower = shared.spawn([*OUR_APP, "flower", "--address=127.0.0.1", f"--port={port}"])
    api = f"http://127.0.0.1:{port}/api"
    flower.wait_until(lambda: answers(f"{api}/workers"))

    def tasks_seen():
        shared.client.wait(shared.client.submit(SMALL))
        tasks = httpx.get(f"{api}/tasks", trust_env=False).json().values()
        return {(task["name"], task["state"]) for task in tasks}

    eventually(lambda: ("sudokuq.run", "SUCCESS") in tasks_seen())
    assert len(httpx.get(f"{api}/workers?refresh=1", trust_env=False).json()) == 1
    flower.kill()


def test_a_full_queue_and_a_cancel_both_reach_the_caller(deploy):
    live = deploy(queue_limit=1)
    live.worker("-Q", "sudokuq")  # So solver jobs are recorded, and then wait.
    with make_app(live.url) as theirs:
        job = validation(theirs, {"board": SMALL, "check": "solutions"})
        waiting, refused = job.delay(), job.delay()
        with pytest.raises(Exception, match="queue is full"):
            refused.get(30)
        assert live.client.get(refused.id).error.code == "queue_full"
        live.client.cancel(waiting.id)
        with pytest.raises(TaskRevokedError):
            waiting.get(30)


def test_a_chain_goes_on_though_the_worker_died_in_its_step(quick, faulty_worker, gate):
    live = quick(max_attempts=2)
    start_their_worker(live)
    victim = faulty_worker(live)
    with make_app(live.url) as theirs:
        result = (validation(theirs, GATED) | theirs.signature("theirs.label", ["x"])).delay()
        eventually(gate.arrivals)
        victim.kill()
        gate.open()
        faulty_worker(live)
        assert result.get(30) == "x: fine"
        with pytest.raises(Exception, match="too_many_attempts"):
            validation(theirs, KILLS).delay().get(30)


def test_a_message_that_kills_the_process_that_reads_it_ends_failed(quick, faulty_worker):
    live = quick(max_attempts=2)
    worker = faulty_worker(live)
    with make_app(live.url) as theirs:
        sent = validation(theirs, KILLS_ITS_READER).delay()
        with pytest.raises(Exception, match="kills a worker's process"):
            sent.get(30)
    assert live.client.get(sent.id).state == "failed"
    assert worker.output.count("will be read again") == 2


def test_a_backlog_of_callers_holds_up_no_other_tenant(deploy):
    live = deploy()
    with make_app(live.url) as theirs:
        for number in range(300):
            validation(theirs, SMALL, task_id=f"c{number}").apply_async(ignore_result=True)
    with Client(live.url, tenant="other") as other:
        job_id = other.submit(SMALL)
        live.worker()
        status = other.wait(job_id)
    eventually(lambda: live.client.get_many(["c299"]) != [None])
    assert status.finished_at < live.client.get("c100").submitted_at


def test_a_backend_that_hangs_delays_the_reply_and_starts_the_next_step_once(quick, tmp_path):
    live = quick(max_attempts=1, timeout=0.2)
    backend = RedisServer(tmp_path)
    live.processes.append(backend)
    worker = live.worker(celery_result_backend=backend.url)
    with Celery(broker=live.url, backend=backend.url, set_as_current=False) as theirs:
        worker.freeze()
        sent = validation(theirs, SMALL).apply_async(link=theirs.signature("theirs.label"))
        backend.freeze()
        worker.thaw()
        eventually(lambda: worker.output.count("will be tried again") >= 2)
        backend.thaw()
        assert sent.get(30)["solved"]
    eventually(lambda: "replied" in worker.output)
    assert live.redis.raw.llen("celery") == 1


@pytest.mark.parametrize("countdown", [None, 3])
def test_a_message_outlives_the_worker_that_was_waiting_for_it(quick, countdown):
    live = quick()
    victim = live.worker()
    with make_app(live.url) as theirs:
        if not countdown:
            victim.freeze()  # Redis still answers the blocking command that it had sent.
        sent = validation(theirs, SMALL).apply_async(countdown=countdown)
        time.sleep(1)
        victim.kill()
        live.worker()
        assert sent.get(30)["solved"]


def test_waiting_messages_count_in_the_queues_age_even_with_no_worker(deploy):
    live = deploy()
    with make_app(live.url) as theirs:
        validation(theirs, SMALL).apply_async(ignore_result=True)
    time.sleep(2.1)
    checks, _ = live.client.status().queues
    assert (checks.messages, checks.oldest_age >= 1) == (1, True)


def test_a_countdown_ends_in_time_though_the_clock_was_set_back(deploy):
    live, hour = deploy(), 3_600_000
    worker, raw = live.worker(), live.redis.raw
    with make_app(live.url) as theirs:
        sent = validation(theirs, SMALL).apply_async(countdown=4)
        eventually(lambda: raw.hget("sudokuq:totals", "inbox_checked"))
        (delayed,) = eventually(lambda: raw.zrange("sudokuq:inbox-delayed", 0, -1))
        worker.freeze()
        raw.zincrby("sudokuq:inbox-delayed", hour, delayed)
        raw.hincrby("sudokuq:totals", "inbox_checked", hour)
        worker.thaw()
        assert sent.get(30)["solved"]


def test_a_worker_of_the_bulk_queue_leaves_callers_messages_alone(deploy):
    """During an upgrade, the workers that are to read them may know nothing of the inbox."""
    live = deploy()
    live.worker("-Q", "sudokuq.bulk")
    with make_app(live.url) as theirs:
        validation(theirs, SMALL).apply_async(ignore_result=True)
    time.sleep(1.5)
    assert live.redis.raw.llen("sudokuq") == 1


def test_a_message_held_for_a_countdown_outlives_a_restart_of_redis(deploy):
    live = deploy(DURABLE)
    live.worker()
    with make_app(live.url) as theirs:
        validation(theirs, SMALL, task_id="later").apply_async(countdown=3, ignore_result=True)
    eventually(lambda: live.redis.raw.exists("sudokuq:inbox-delayed"))
    live.redis.kill()
    time.sleep(0.5)
    live.redis.start()
    eventually(lambda: live.client.get_many(["later"]) != [None])
    assert live.client.wait("later").result.solved
