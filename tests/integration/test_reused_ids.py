"""A reader gets all the rows of one submission, or an error."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from sudokuq import AsyncClient, Client, JobNotFound
from tests.support.boards import CLASHING, SMALL, mixed_boards
from tests.support.processes import eventually

pytestmark = pytest.mark.on_cluster
MANY_CHUNKS = mixed_boards(1000) * 80  # More than one read returns.


def replace(client, job_id, job):
    client.forget(job_id)
    client.wait(client.submit(job, id=job_id))


@pytest.mark.parametrize("method", ["results", "parts"])
def test_a_reader_of_rows_does_not_go_on_into_the_next_job_with_the_id(service, method):
    client = service.client
    job_id = client.wait(client.submit({"boards": MANY_CHUNKS})).id
    reader = getattr(client, method)(job_id)
    next(reader)
    replace(client, job_id, {"boards": [CLASHING] * len(MANY_CHUNKS)})
    with pytest.raises(JobNotFound):
        list(reader)


def test_later_pages_are_of_the_submission_that_the_first_page_names(service, http):
    client = service.client
    job_id = client.wait(client.submit({"boards": [SMALL] * 3})).id
    first = client.page(job_id, limit=1)
    query = {"offset": first.next, "submitted_at": first.submitted_at.isoformat()}
    assert len(http.get(f"/v1/jobs/{job_id}/results", params=query).json()["rows"]) == 2
    replace(client, job_id, {"boards": [CLASHING] * 3})
    with pytest.raises(JobNotFound):
        client.page(job_id, first.next, submitted_at=first.submitted_at)
    for route in ("results", "drawings"):
        assert http.get(f"/v1/jobs/{job_id}/{route}", params=query).status_code == 404


def test_no_wait_returns_the_next_job_with_the_id(deploy):
    live = deploy()
    others = live.client.submit_many([SMALL] * 600)
    job_id, gateway = live.client.submit(SMALL, id="reused"), live.gateway()
    holder = live.holder(job_id)
    with ThreadPoolExecutor() as threads:
        waits = [
            threads.submit(live.client.wait, job_id),
            threads.submit(asyncio.run, AsyncClient(live.url).wait(job_id)),
            threads.submit(Client(live.url).wait_many, [*others, job_id]),
        ]
        reply = threads.submit(httpx.get, f"{gateway.url}/v1/jobs/{job_id}?wait=60", timeout=70)
        command = threads.submit(live.run, "result", "--wait", job_id)
        eventually(lambda: holder.subscribers(job_id) == 4)
        eventually(lambda: live.holder(others[511]).subscribers(others[511]))
        # The waiters are not told of the cancel, as if they had been slow to look.
        holder.raw.execute_command("ACL", "SETUSER", "default", "-publish", "-spublish")
        live.client.forget(job_id)
        live.client.submit(CLASHING, id=job_id)
        holder.raw.execute_command("ACL", "SETUSER", "default", "+@all")
        live.worker()
    assert [type(wait.exception()) for wait in waits] == [JobNotFound] * 3
    assert (reply.result().status_code, command.result().returncode) == (404, 4)


def test_every_reader_of_evicted_rows_gets_an_error(service, http, tmp_path):
    client = service.client
    job_id = client.wait(client.submit({"boards": [CLASHING] * 50})).id
    service.holder(job_id).evict(f"rows:{job_id}")
    readers = [client.results, client.parts, client.collect, lambda each: client.page(each).rows]
    for read in readers:
        with pytest.raises(JobNotFound, match=r"rows of job .* are gone"):
            list(read(job_id))
    assert http.get(f"/v1/jobs/{job_id}/results?only=problems").status_code == 404
    assert http.post("/v1/reports", json={"ids": [job_id]}).status_code == 404
    command = service.run("result", job_id, "--output", tmp_path / "report.csv")
    assert (command.returncode, "are gone" in command.stderr) == (4, True)


@pytest.mark.parametrize("job", [{"board": SMALL}, {"boards": [SMALL] * 2}], ids=["one", "batch"])
def test_rows_that_outlive_their_evicted_record_are_not_the_next_jobs(service, job):
    client = service.client
    job_id = client.wait(client.submit({"boards": [CLASHING]})).id
    service.holder(job_id).evict(f"job:{job_id}")
    client.submit(job, id=job_id)
    assert {row.valid for row in client.results(job_id)} == {True}
