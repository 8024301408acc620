"""The first release's data, producers and workers, beside today's workers."""

import json
import pickle
import subprocess
import time
from itertools import product

import pytest

from sudokuq import Client, validate
from tests.support import corpus, release, snapshot
from tests.support.boards import CLASHING, PUZZLE, SMALL, mixed_boards
from tests.support.command import objects, sudokuq
from tests.support.files import FORMS, SAVINGS
from tests.support.processes import CAPPED, eventually
from tests.support.their_app import make_app

_EVALUATE = """
import pickle, sys
from pydantic_core import to_json
from sudokuq import Client
client, given = Client(), pickle.load(sys.stdin.buffer)
sys.stdout.buffer.write(to_json(eval(sys.argv[1])))
"""
READ = "[{'status': client.wait(i), 'rows': list(client.results(i))} for i in given]"
JOBS = [*snapshot.JOBS.values(), *mixed_boards(600), {"boards": mixed_boards(9_000)}]


@pytest.fixture(scope="session")
def old_python(tmp_path_factory):
    if not release.is_in_history():
        pytest.skip(f"fetch the project's history, with {release.COMMIT}, to run these tests")
    return release.install(tmp_path_factory.mktemp("release"))


@pytest.fixture
def live(quick):
    return quick(time_limit=5)


@pytest.fixture
def old(live, old_python):
    """The value of an expression on the first release's `client`, as JSON."""

    def evaluate(expression, given=None):
        command = [*old_python, "-c", _EVALUATE, expression]
        return json.loads(
            subprocess.check_output(command, input=pickle.dumps(given), env=live.env())
        )

    return evaluate


def read(live, job_ids):
    """As far as the first release has the fields."""
    live.client.wait_many(job_ids)
    jobs = [snapshot.read_job(live.client, job_id) for job_id in job_ids]
    return [job | {"status": without_new_fields(job["status"])} for job in jobs]


def without_new_fields(status):
    if status["counts"]:
        del status["counts"]["solved"]
    return status


def rows(jobs):
    return [job["rows"] for job in jobs]


def assert_nothing_is_left_open(live):
    eventually(lambda: live.redis.holds_only_results())
    eventually(lambda: not any(queue.boards for queue in live.client.status().queues))
    totals = live.client.status().totals
    assert totals.submitted == sum(totals.jobs.values())


def test_what_it_stored_opens_and_what_it_queued_ends(live, old, old_python):
    worker = live.worker(program=[*old_python, "-m", "sudokuq"])
    ended = old("client.submit_many(given)", JOBS)
    as_it_read_them = old(READ, ended)
    worker.freeze()
    slow = old("client.submit(given)", {"boards": ["." * 625] * 60, "check": "solutions"})
    worker.thaw()
    eventually(lambda: live.client.get(slow).state == "running")
    worker.kill()
    queued = old("client.submit_many(given)", JOBS)
    assert live.client.status().tenants[0].boards > 9_600

    live.worker()
    assert read(live, ended) == as_it_read_them
    assert rows(read(live, queued)) == rows(as_it_read_them)
    assert live.client.wait(slow).counts.solutions.many == 60
    assert live.client.submit_many(JOBS, ids=queued) == queued  # The digests are the same.
    assert_nothing_is_left_open(live)


def test_its_client_and_its_command_submit_to_new_workers_and_read_the_results(
    live, old, old_python
):
    live.worker(processes=2)
    theirs, ours = old("client.submit_many(given)", JOBS), live.client.submit_many(JOBS)
    assert old(READ, theirs + ours) == read(live, theirs + ours)
    assert rows(read(live, theirs)) == rows(read(live, ours))
    assert old("client.submit_many(given[0], ids=given[1])", (JOBS, ours)) == ours
    assert old("client.wait(client.submit(given)).result", CLASHING) == (
        validate(CLASHING).model_dump(mode="json")
    )
    totals = live.client.status().totals.model_dump(mode="json", exclude={"failed_rows"})
    assert old("client.status()")["totals"] == totals

    command = [*old_python, "-m", "sudokuq", "submit", "--wait", "--solutions", PUZZLE]
    assert b"exactly one solution" in subprocess.check_output(command, env=live.env())
    assert_nothing_is_left_open(live)


def test_the_files_that_it_read_give_the_same_rows(old_python, tmp_path):
    collections = [[PUZZLE], [PUZZLE, CLASHING, "." * 80 + "1"], ["1.G" + "." * 253] * 2]
    for at, (write, save, boards) in enumerate(
        product(FORMS.values(), SAVINGS.values(), collections)
    ):
        (tmp_path / str(at)).write_bytes(save(write(boards)))
    files = [*tmp_path.iterdir(), *corpus.board_files("answers.csv", "drawn.txt", "jobs.jsonl")]
    command = [*old_python, "-m", "sudokuq", "check", "--json", *files]
    theirs = subprocess.run(command, capture_output=True, text=True)
    refused = {row["file"] for row in objects(theirs) if "error" in row}
    assert len(refused) < len(files) / 4
    assert [
        row for row in objects(sudokuq("check", "--json", *files)) if row["file"] not in refused
    ] == [row for row in objects(theirs) if row["file"] not in refused]


def test_its_client_reads_the_verdicts_of_jobs_with_answers(live, old):
    live.worker()
    jobs = [{"board": PUZZLE}, {"boards": [PUZZLE, CLASHING]}]
    plain = live.client.submit_many([job | {"check": "solutions"} for job in jobs])
    asked = live.client.submit_many([job | {"include": ["hint", "culprits"]} for job in jobs])
    assert rows(old(READ, asked)) == rows(read(live, plain))


def test_either_client_cancels_what_the_other_submitted(live, old):
    live.worker("-Q", "sudokuq")  # It takes over their work, and runs none of it.
    jobs = [{"board": SMALL, "check": "solutions"}, {"boards": mixed_boards(9_000)}] * 2
    theirs, ours = old("client.submit_many(given)", jobs), live.client.submit_many(jobs)
    with make_app(live.url) as app:
        caller = app.send_task("sudokuq.validate", [jobs[0]], queue="sudokuq")
        eventually(lambda: live.client.get_many([caller.id]) != [None])
        eventually(lambda: not live.redis.raw.keys("sudokuq:parcel:*"))
        cancelled = old("[client.cancel(i) for i in given]", [*theirs[:2], *ours[:2], caller.id])
        for job_id in theirs[2:]:
            cancelled.append(without_new_fields(live.client.cancel(job_id).model_dump(mode="json")))
        with pytest.raises(Exception, match="cancelled"):
            caller.get(30)

    live.worker()
    assert [status.state for status in live.client.wait_many(ours[2:])] == ["done", "done"]
    assert_nothing_is_left_open(live)
    assert [job["status"] for job in read(live, [s["id"] for s in cancelled])] == cancelled
    assert {status["state"] for status in cancelled} == {"cancelled"}


def test_its_workers_and_ours_serve_side_by_side_during_an_upgrade(live, old, old_python):
    workers = [live.worker(program=[*old_python, "-m", "sudokuq"]), live.worker()]
    with Client(live.url, tenant="other") as other:
        ours = other.submit_many(JOBS)
        theirs = [old("client.submit_many(given)", JOBS) for _ in range(3)]
        other.wait_many(ours)
        expected = [snapshot.read_job(other, job_id)["rows"] for job_id in ours]
    assert [rows(read(live, job_ids)) for job_ids in theirs] == [expected] * 3
    assert workers[0].terminate() == 0
    assert live.client.status().totals.set_aside == 0
    assert_nothing_is_left_open(live)


def test_its_huge_item_and_its_long_number_spoil_their_own_rows_and_no_worker(live, old):
    job_id = old(
        "client.submit({'boards': [given, [[]] * 8_000_000, given, [10**5000] * 16]})", SMALL
    )
    live.worker(program=CAPPED, time_limit=30)
    assert [row.valid for row in live.client.results(job_id)] == [True, None, True, None]
    service = live.client.status()
    assert (live.client.get(job_id).counts.malformed, service.totals.redeliveries) == (2, 0)


def test_the_messages_of_a_batch_that_it_cancelled_hold_up_no_job(live, old):
    heavy = {"board": "1" * 625, "rules": {"anti_king": True, "anti_knight": True}}
    old("client.cancel(client.submit({'boards': [given] * 30_000, 'check': 'solutions'}))", heavy)
    stale = live.redis.raw.llen("sudokuq.bulk")
    job_id = live.client.submit(SMALL, check="solutions")
    live.worker(wait=False)
    assert live.client.wait(job_id).state == "done"
    assert live.redis.raw.llen("sudokuq.bulk") > stale / 2 > 1_000


def test_newer_parcels_hide_no_other_and_a_newer_record_is_not_stranded(live, old):
    raw = live.redis.raw
    for index in ("sudokuq:waiting:sudokuq", "sudokuq:due"):
        newer = {f"newer-{index}-{number}": -number for number in range(150)}
        raw.zadd(index, newer)
        raw.mset({f"sudokuq:parcel:{name}": '{"v": 2}' for name in newer})
    old("client.submit_many([given] * 2, ids=['sound', 'future'])", SMALL)
    raw.delete("sudokuq")
    readable = raw.getset("sudokuq:job:future", '{"v": 2}')
    live.worker()
    assert live.client.wait("sound").state == "done"
    time.sleep(0.5)
    assert raw.mget(raw.keys("sudokuq:parcel:*")) == [b'{"v": 2}'] * 300
    assert raw.getset("sudokuq:job:future", readable) == b'{"v": 2}'
    assert live.client.wait("future").state == "done"


def test_a_corrupt_parcel_leaves_no_job_open(live, old):
    job_id, batch = old("client.submit_many(given)", [SMALL, {"boards": [SMALL] * 9_000}])
    live.redis.raw.mset(dict.fromkeys(live.redis.raw.keys("sudokuq:parcel:*"), "junk"))
    live.worker()
    assert live.client.wait(job_id).result.solved
    assert live.client.wait(batch).error.code == "corrupt_record"
    assert_nothing_is_left_open(live)
