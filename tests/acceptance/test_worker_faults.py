"""Workers that freeze, die, overrun or are told to stop. See docs/reliability.md."""

import json
import os
import signal
import time

import pytest

from sudokuq import WaitTimeout, validate
from tests.support.boards import CLASHING, SMALL, mixed_boards, tangled_rules
from tests.support.faulty import GATED, HANGS, KILLS, KILLS_ITS_READER, RAISES
from tests.support.processes import eventually


def lose_a_message(live):
    """Have a frozen worker's open BRPOP take a job's message, and kill that worker."""
    victim = live.worker()
    while True:
        eventually(lambda: live.redis.raw.info("clients")["blocked_clients"] == 2)
        victim.freeze()
        job_id = live.client.submit(CLASHING)
        if not live.redis.raw.llen("sudokuq:messages:sudokuq"):
            victim.kill()
            return job_id
        victim.thaw()  # Its BRPOP had just timed out.
        live.client.wait(job_id)


def test_a_message_that_died_with_a_frozen_worker_is_replaced(quick):
    live = quick()
    job_id = lose_a_message(live)
    live.worker()
    status = live.client.wait(job_id, 30)
    assert (status.result, status.attempts) == (validate(CLASHING), 1)


def test_without_the_sweeper_that_job_waits_for_the_next_message(quick):
    live = quick(sweep_interval=0)
    job_id = lose_a_message(live)
    live.worker()
    with pytest.raises(WaitTimeout):
        live.client.wait(job_id, 3)
    live.client.submit(SMALL, check="solutions")
    assert live.client.wait(job_id).state == "done"


def test_a_killed_workers_job_ends_within_30_seconds_on_default_settings(
    deploy, faulty_worker, gate
):
    live = deploy()
    victim = faulty_worker(live)
    job_id = live.client.submit(GATED)
    eventually(gate.arrivals)
    victim.kill()
    live.worker(wait=False)
    status = live.client.wait(job_id, 30)
    assert (status.state, status.attempts) == ("done", 2)


def test_a_killed_workers_job_ends_though_the_clock_was_set_back(quick, faulty_worker, gate):
    live = quick()
    victim = faulty_worker(live)
    job_id = live.client.submit(GATED)
    eventually(gate.arrivals)
    victim.kill()
    # To Redis, this is the same as a clock that has gone back an hour since the lease began.
    raw, hour = live.redis.raw, 3_600_000
    (task_id,) = raw.zrange("sudokuq:timers", 0, -1)
    raw.zincrby("sudokuq:timers", hour, task_id)
    task = json.loads(raw.hget("sudokuq:tasks:default/sudokuq", task_id))
    task |= {"claimed": task["claimed"] + hour, "submitted": task["submitted"] + hour}
    raw.hset("sudokuq:tasks:default/sudokuq", task_id, json.dumps(task))
    live.worker()
    assert live.client.wait(job_id, 30).state == "done"


def test_a_pool_process_killed_before_its_worker_is_ready_is_replaced(quick):
    live = quick()
    live.redis.kill()
    worker = live.worker(wait=False)
    worker.wait_until(lambda: "is unavailable" in worker.output)
    worker.family()[1].kill()
    live.redis.start()
    assert live.client.wait(live.client.submit(SMALL), 20).state == "done"
    assert worker.alive


@pytest.mark.parametrize("victim", ["worker", "pool process"])
def test_a_job_killed_midway_goes_ahead_of_a_long_queue(quick, faulty_worker, gate, victim):
    live = quick()
    worker = faulty_worker(live, time_limit=60 if victim == "pool process" else 2)
    job_id = live.client.submit(GATED)
    (pool_process,) = eventually(gate.arrivals)
    if victim == "worker":
        worker.kill()
    else:
        worker.freeze()
    behind = live.client.submit_many([SMALL] * 50_000)

    if victim == "worker":
        time.sleep(2.5)  # The lease.
        live.worker()
    else:
        os.kill(pool_process, signal.SIGKILL)
        gate.open()
        worker.thaw()
    status = live.client.wait(job_id, 30)
    assert (status.state, status.attempts) == ("done", 2)
    assert status.finished_at < live.client.wait(behind[-1]).finished_at


@pytest.mark.parametrize("job", [GATED, {"boards": [GATED, CLASHING]}], ids=["job", "batch"])
def test_a_worker_that_wakes_too_late_changes_nothing(quick, faulty_worker, gate, job):
    live = quick()
    sleeper = faulty_worker(live)
    job_id = live.client.submit(job)
    (pool_process,) = eventually(gate.arrivals)
    sleeper.freeze()
    live.worker()
    status, totals = live.client.wait(job_id, 30), live.client.status().totals
    rows = list(live.client.results(job_id))

    gate.open()
    os.kill(pool_process, signal.SIGCONT)  # It first, or its parent would end it for overrunning.
    eventually(lambda: "discarded" in sleeper.output)
    sleeper.thaw()
    assert live.client.get(job_id) == status
    assert list(live.client.results(job_id)) == rows
    assert live.client.status().totals == totals


def test_sigterm_lets_running_jobs_end_and_gives_back_the_rest_at_once(deploy, faulty_worker, gate):
    live = deploy(sweep_interval=0)
    leaving = faulty_worker(live, processes=2)
    running = live.client.submit(GATED)
    eventually(gate.arrivals)
    eventually(lambda: live.redis.raw.info("clients")["blocked_clients"] == 2)

    leaving.popen.terminate()
    held = live.client.submit(SMALL)  # Caught by the BRPOP that the free process still has out.
    live.worker()
    assert live.client.wait(held, 10).attempts == 1
    assert live.client.get(running).state == "running"

    gate.open()
    assert leaving.popen.wait(30) == 0
    assert (live.client.get(running).state, live.client.get(running).attempts) == ("done", 1)
    assert len(live.client.status().workers) == 1


@pytest.mark.parametrize(
    ("poison", "reason"),
    [(KILLS, "its process died"), (HANGS, "time limit of 0.7 s"), (RAISES, "RuntimeError")],
)
def test_a_poison_job_fails_alone_with_its_reason(quick, faulty_worker, poison, reason):
    live = quick(time_limit=0.7, grace=10, max_attempts=2)
    boards = mixed_boards(12)
    job_ids = live.client.submit_many([*boards[:5], poison, *boards[5:]])
    assert live.redis.raw.llen("sudokuq:messages:sudokuq") == 1
    worker = faulty_worker(live)
    statuses = live.client.wait_many(job_ids)

    failed = statuses.pop(5)
    assert (failed.state, failed.attempts, failed.result) == ("failed", 2, None)
    assert failed.error.code == "too_many_attempts"
    assert reason in failed.error.message
    assert [(s.result, s.attempts) for s in statuses] == [(validate(b), 1) for b in boards]
    assert worker.alive


def test_a_poison_board_spoils_only_its_own_row(quick, faulty_worker):
    live = quick(max_attempts=2)
    boards = mixed_boards(5_000)
    boards[1_234] = {"board": KILLS, "ref": "poison"}
    faulty_worker(live, processes=2)
    job_id = live.client.submit({"boards": boards})
    rows = list(live.client.results(job_id))
    assert [row.index for row in rows] == list(range(5_000))
    assert [(row.index, row.ref) for row in rows if row.error] == [(1_234, "poison")]
    counts = live.client.get(job_id).counts
    assert (counts.valid, counts.invalid, counts.failed) == (4_499, 500, 1)


def test_a_batch_that_kills_whoever_parses_it_ends_all_the_same(quick, faulty_worker):
    live = quick(max_attempts=1)
    faulty_worker(live)
    (row,) = live.client.results(live.client.submit({"boards": [KILLS_ITS_READER]}))
    assert row.error.code == "too_many_attempts"


@pytest.mark.parametrize("worker_is", ["absent", "slow"])
def test_a_long_wait_publishes_nothing_twice_and_uses_no_attempt(
    quick, faulty_worker, gate, worker_is
):
    live = quick(time_limit=120, grace=0.5)
    if worker_is == "slow":
        faulty_worker(live)
        live.client.submit(GATED)
        eventually(gate.arrivals)
    else:
        live.worker("-Q", "sudokuq.bulk")  # It sweeps, but takes nothing from this queue.
    job_ids = live.client.submit_many([SMALL] * 50_000)
    messages = live.redis.raw.llen("sudokuq:messages:sudokuq")
    time.sleep(2)
    assert live.redis.raw.llen("sudokuq:messages:sudokuq") == messages > 0

    gate.open()
    if worker_is == "absent":
        live.worker()
    assert {(s.state, s.attempts) for s in live.client.wait_many(job_ids)} == {("done", 1)}
    assert live.client.status().totals.redeliveries == 0


def test_a_job_that_makes_progress_outlasts_the_time_limit_and_its_lease(quick):
    """As one at the largest budget does on a busy machine."""
    live = quick(time_limit=1, grace=0.2, max_attempts=1)
    live.worker(processes=2)
    job = {"board": "." * 625, "rules": tangled_rules(25, 100, 25), "check": "solutions"}
    status = live.client.wait(live.client.submit(job, budget=1_000_000), 120)
    assert (status.state, status.attempts, status.result.solutions) == ("done", 1, "unknown")
    assert (status.finished_at - status.submitted_at).total_seconds() > 1.2
    assert live.client.status().totals.redeliveries == 0


def test_a_cancel_that_races_the_worker_gives_one_ending(service):
    client, cancelled = service.client, {}
    delay = 0.001
    for _ in range(400):
        job_id = client.submit(SMALL)
        time.sleep(delay)
        cancelled[job_id] = client.cancel(job_id)
        delay *= 1.2 if cancelled[job_id].state == "cancelled" else 0.8  # Home in on the race.
    client.wait(client.submit(SMALL))
    assert client.get_many(cancelled) == list(cancelled.values())
    outcomes = {(status.state, status.result is not None) for status in cancelled.values()}
    assert outcomes == {("cancelled", False), ("done", True)}


def test_a_job_cancelled_while_it_runs_stays_cancelled(deploy, faulty_worker, gate):
    live = deploy()
    doomed, spared = live.client.submit_many([GATED, SMALL])
    faulty_worker(live)
    eventually(gate.arrivals)
    cancelled = live.client.cancel(doomed)
    gate.open()
    assert live.client.wait(spared).state == "done"
    assert live.client.get(doomed) == cancelled
    service = live.client.status()
    assert service.totals.jobs == {"done": 1, "failed": 0, "cancelled": 1}
    assert [queue.boards for queue in service.queues] == [0, 0]
