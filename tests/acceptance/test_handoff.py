"""A lone check that is handed straight to a process. See docs/architecture.md."""

import pytest

from sudokuq import validate
from tests.support.boards import CLASHING, SMALL, SOLVED
from tests.support.faulty import KILLS, RAISES
from tests.support.processes import eventually


def wait_until_parked(live):
    def is_parked():
        live.client.wait(live.client.submit(SOLVED))
        return live.redis.raw.zcard("sudokuq:parked")

    eventually(is_parked)


def hand_to_a_frozen_process(live, worker):
    while True:
        wait_until_parked(live)
        worker.freeze()
        job_id = live.client.submit(CLASHING)
        if live.redis.raw.zcard("sudokuq:timers"):
            return job_id
        worker.thaw()  # It had just stopped waiting.
        live.client.wait(job_id)


def test_checks_one_after_another_need_hardly_a_claim_or_a_subscription(deploy):
    live = deploy()
    live.worker()
    wait_until_parked(live)
    live.redis.raw.config_resetstat()
    for board in [SOLVED, CLASHING] * 100:
        status = live.client.wait(live.client.submit(board))
        assert (status.result, status.attempts) == (validate(board), 1)
    calls = live.redis.raw.info("commandstats")
    assert calls["cmdstat_blpop"]["calls"] > 150
    assert calls.get("cmdstat_lpop", {"calls": 0})["calls"] < 50
    assert live.client.status().totals.boards >= 200


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_check_handed_to_a_process_that_is_gone_goes_to_another(deploy, fault):
    live = deploy()
    victim = live.worker()
    job_id = hand_to_a_frozen_process(live, victim)
    getattr(victim, fault)()
    live.worker()
    status = live.client.wait(job_id, 15)  # An ordinary lease would last 20 s.
    assert status.result == validate(CLASHING)


def test_a_handed_check_can_be_cancelled(deploy):
    live = deploy()
    worker = live.worker()
    job_id = hand_to_a_frozen_process(live, worker)
    assert live.client.cancel(job_id).state == "cancelled"
    worker.thaw()
    assert live.client.wait(live.client.submit(SOLVED)).result.valid
    assert live.client.wait(job_id).state == "cancelled"
    assert all(queue.boards == 0 for queue in live.client.status().queues)


@pytest.mark.parametrize("board", [KILLS, RAISES])
def test_a_handed_check_that_always_fails_is_given_up(quick, faulty_worker, board):
    live = quick()
    faulty_worker(live)
    wait_until_parked(live)
    status = live.client.wait(live.client.submit(board))
    assert (status.error.code, status.attempts) == ("too_many_attempts", 3)


def test_a_parked_process_takes_other_work_and_lets_its_worker_stop(deploy):
    live = deploy()
    worker = live.worker()
    for job in ({"board": SMALL, "check": "solutions"}, {"boards": [SOLVED] * 3}):
        wait_until_parked(live)
        assert live.client.wait(live.client.submit(job), 10).state == "done"
    wait_until_parked(live)
    assert worker.terminate() == 0
    assert not live.redis.raw.zcard("sudokuq:parked")


def test_checks_submitted_in_a_loop_share_tasks(deploy):
    live = deploy()
    live.worker(processes=2)
    statuses = live.client.wait_many([live.client.submit(SOLVED) for _ in range(1_000)])
    assert all(status.result.valid for status in statuses)
    assert int(live.redis.raw.hget("sudokuq:totals", "tasks")) < 800
