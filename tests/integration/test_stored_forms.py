"""What any release stored in Redis opens whole in this one."""

import json
from operator import itemgetter

import pytest

from sudokuq import Client
from tests.support import snapshot
from tests.support.boards import SMALL, SOLVED
from tests.support.processes import CAPPED, eventually
from tests.support.their_app import make_app


def sample_of(version):
    return json.loads((snapshot.FOLDER / f"format-{version}.json").read_text())


def with_new_fields(rows):
    """Return a release's rows as they are read now: with no rating, and no steps in a hint."""
    defaults = {"difficulty": {"rating": None}, "hint": {"steps": []}}
    return [
        row | {name: defaults[name] | row[name] for name in defaults if row.get(name)}
        for row in rows
    ]


def without_advice(rows):
    """Leave out the answers that a later release may give in another way."""
    return [row | {"difficulty": None, "hint": None, "canonical": None} for row in rows]


def assert_nothing_is_left_open(live):
    eventually(live.redis.holds_only_results)
    eventually(lambda: not any(queue.boards for queue in live.client.status().queues))


@pytest.mark.parametrize("version", range(1, snapshot.FORMAT + 1))
def test_a_sample_of_each_format_is_read_and_its_open_jobs_end(deploy, version):
    sample = sample_of(version)
    live = deploy(time_limit=2, grace=1)
    client = live.client
    snapshot.restore(live.redis.raw, sample["keys"])

    for job_id, then in sample["ended"].items():
        now = snapshot.read_job(client, job_id)
        if counts := then["status"]["counts"]:
            counts.setdefault("solved", None if counts["valid"] else 0)
        if result := then["status"]["result"]:
            (then["status"]["result"],) = with_new_fields([result])
        assert then["status"].items() <= now["status"].items()
        assert now["rows"] == with_new_fields(then["rows"])
    for name, job in sample["jobs"].items():
        client.submit(job, id=f"open-{name}")  # Its digest still matches, or this would raise.

    live.worker()
    for tenant in sample.get("tenants", ["default"]):
        with Client(live.url, tenant=tenant) as owner:
            for name in sample["jobs"]:
                rows = snapshot.read_job(owner, f"open-{name}")["rows"]
                expected = sample["ended"][f"ended-{name}"]["rows"]
                assert without_advice(rows) == without_advice(expected)
    with make_app(live.url) as theirs:
        assert theirs.AsyncResult("caller").get(60)["valid"]
    service = client.status()
    assert service.totals.set_aside == 0
    assert sum(tenant.boards_judged for tenant in service.tenants) == service.totals.boards
    assert_nothing_is_left_open(live)


def test_jobs_that_a_producer_writes_in_format_1_after_the_upgrade_end_too(deploy):
    sample, live = sample_of(1), deploy()
    live.worker()
    keys = {key: value for key, value in sample["keys"].items() if key != "sudokuq:totals"}
    with live.redis.raw.pipeline() as transaction:
        snapshot.restore(transaction, keys)
        transaction.execute()
    for name in sample["jobs"]:
        rows = snapshot.read_job(live.client, f"open-{name}")["rows"]
        assert rows == sample["ended"][f"ended-{name}"]["rows"]
    assert_nothing_is_left_open(live)


def test_a_long_backlog_in_format_1_is_migrated_in_steps_and_keeps_its_order(deploy):
    keys, live = sample_of(1)["keys"], deploy()
    parcel, _ = min(keys["sudokuq:waiting:sudokuq"][1], key=itemgetter(1))
    job_ids, raw = [f"job-{number}" for number in range(200)], live.redis.raw
    for place, job_id in enumerate(job_ids):
        raw.set(f"sudokuq:job:{job_id}", keys["sudokuq:job:open-plain"][1])
        raw.set(f"sudokuq:parcel:{job_id}", keys[f"sudokuq:parcel:{parcel}"][1])
        raw.rpush(f"sudokuq:parcel-jobs:{job_id}", job_id)
        raw.zadd("sudokuq:waiting:sudokuq", {job_id: place})
    live.worker()
    statuses = live.client.wait_many(job_ids)
    assert {status.result.solved for status in statuses} == {True}
    assert statuses == sorted(statuses, key=lambda status: status.finished_at)
    assert_nothing_is_left_open(live)


def test_a_job_in_format_1_can_be_cancelled_before_it_is_migrated(deploy):
    live = deploy()
    snapshot.restore(live.redis.raw, sample_of(1)["keys"])
    cancelled = [live.client.cancel(job_id) for job_id in ("open-plain", "open-batch")]
    live.worker()
    assert_nothing_is_left_open(live)
    assert live.client.get_many(["open-plain", "open-batch"]) == cancelled
    assert {status.state for status in cancelled} == {"cancelled"}
    assert live.client.get("open-every-rule").state == "done"


def test_a_huge_item_or_a_long_number_in_format_1_spoils_its_own_row_and_no_worker(deploy):
    live = deploy(time_limit=30)
    snapshot.restore(live.redis.raw, sample_of(1)["keys"])
    huge_item, long_numbers = ",".join(["[]"] * 8_000_000), ",".join(["1" + "0" * 5000] * 16)
    chunk = f'["{SMALL}",[{huge_item}],"{SMALL}",[{long_numbers}],"{SOLVED}"]'
    live.redis.raw.hset("sudokuq:chunks:open-batch", "0", chunk)
    live.worker(program=CAPPED)
    rows = live.client.results("open-batch")
    assert [row.valid for row in rows] == [True, None, True, None, True]
    status = live.client.get("open-batch")
    assert (status.counts.malformed, status.attempts) == (2, 1)


def test_corrupt_open_work_in_format_1_leaves_no_job_open(deploy):
    live = deploy()
    snapshot.restore(live.redis.raw, sample_of(1)["keys"])
    live.redis.raw.mset(dict.fromkeys(live.redis.raw.keys("sudokuq:parcel:*"), "junk"))
    live.worker()
    assert live.client.wait("open-plain").result.solved
    assert live.client.wait("open-batch").error.code == "corrupt_record"
    assert_nothing_is_left_open(live)
